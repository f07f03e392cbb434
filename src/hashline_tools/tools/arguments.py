"""Arguments as typed classes. A field is declared once; its schema and its check derive from that.

Schemas are flat, since several providers reject anyOf and $ref.
"""

import os
import re
from collections.abc import Callable, Mapping, Sequence
from typing import Any, ClassVar, Generic, NamedTuple, TypeVar, cast

from ..config import MAX_ARGUMENT_BYTES
from ..errors import HashlineError, invalid, quoted

MAX_PATH = 4096

Schema = dict[str, Any]
T = TypeVar("T")

_WHOLE_NUMBER = r"\s*[+-]?[0-9]{1,18}\s*"
_SURROGATE = "[\ud800-\udfff]"


class Kind(NamedTuple, Generic[T]):
    schema: Schema
    parse: Callable[[str, Any], T]  # takes the field's name and its value


class Field(NamedTuple):
    kind: Kind[Any]
    description: str = ""
    is_required: bool = False
    default: object = None
    keeps_empty: bool = False  # an empty value has a meaning, and is not the field left out

    @property
    def schema(self) -> Schema:
        return {**self.kind.schema, **({"description": self.description} if self.description else {})}


def required(kind: Kind[T], description: str = "", *, keeps_empty: bool = False) -> T:
    return cast(T, Field(kind, description, True, None, keeps_empty))


def optional(kind: Kind[T], description: str = "", *, keeps_empty: bool = False) -> T | None:
    return cast(T, Field(kind, description, False, None, keeps_empty))


def defaulting(kind: Kind[T], default: T, description: str = "", *, keeps_empty: bool = False) -> T:
    return cast(T, Field(kind, description, False, default, keeps_empty))


def listed(kind: Kind[Sequence[T]], description: str = "") -> Sequence[T]:
    """Left out, it is empty."""
    return cast(Sequence[T], Field(kind, description, False, ()))


class Arguments:
    fields: ClassVar[dict[str, Field]] = {}
    needed: ClassVar[list[str]] = []

    def __init_subclass__(cls) -> None:
        own = {name: value for name, value in vars(cls).items() if isinstance(value, Field)}
        cls.fields = {**cls.fields, **own}
        cls.needed = [name for name, field in cls.fields.items() if field.is_required]
        for name, field in own.items():
            setattr(cls, name, field.default)

    def __init__(self, values: Mapping[str, object]) -> None:
        """`values` has only fields of this class."""
        for name, value in values.items():
            setattr(self, name, self.fields[name].kind.parse(name, value))
        for name in self.needed:
            if name not in values:
                raise invalid(f'"{name}" is required.')

    @classmethod
    def schema(cls) -> Schema:
        properties = {name: field.schema for name, field in cls.fields.items()}
        return {"type": "object", "properties": properties, "required": list(cls.needed)}


def record_of(**properties: Schema) -> Schema:
    return {"type": "object", "properties": properties, "required": list(properties)}


def list_of(items: Schema) -> Schema:
    return {"type": "array", "items": items}


def from_json(text: str | bytes, what: str) -> Any:
    import json

    if len(text) > MAX_ARGUMENT_BYTES:
        raise _too_large()
    try:
        return json.loads(text, strict=False)  # models leave raw newlines in strings
    except (ValueError, RecursionError) as error:
        raise invalid(f"{what} is not valid JSON: {error}.") from None


def check_size(arguments: object) -> None:
    size, waiting = 0, [arguments]
    for value in waiting:
        if isinstance(value, str):
            size += len(value) if value.isascii() else len(value.encode("utf-8", "replace"))
        elif isinstance(value, (list, dict, tuple)):
            # A JSON item takes two bytes at the least.
            size += 2 * len(value)
            if size <= MAX_ARGUMENT_BYTES:
                waiting += value.values() if isinstance(value, dict) else value
        if size > MAX_ARGUMENT_BYTES:
            raise _too_large()


def items_of(name: str, value: object) -> Sequence[object]:
    if isinstance(value, (list, tuple)):
        return value
    if isinstance(value, Mapping) and list(value) == ["item"] and not isinstance(value["item"], Mapping):
        return items_of(name, value["item"])
    if not isinstance(value, str | os.PathLike):
        raise invalid(f'"{name}" must be a list of strings, not {quoted(value)}.')
    return [value]


def _string(name: str, value: object) -> str:
    if not isinstance(value, str):
        raise invalid(f'"{name}" must be a string, not {quoted(value)}.')
    if "\0" in value:
        raise invalid(f'"{name}" holds a NUL character, which is not text.')
    if not value.isascii() and (half := re.search(_SURROGATE, value)):
        raise invalid(f'"{name}" holds U+{ord(half[0]):04X}, which is half a character or a stray byte.')
    return str.__str__(value)


def _path(name: str, value: object) -> str:
    path = os.fspath(value) if not isinstance(value, str) and isinstance(value, os.PathLike) else value
    if not isinstance(path, str) or not 0 < len(path) <= MAX_PATH or "\0" in path:
        raise invalid(f'"{name}" must be a path, not {quoted(path)}.')
    try:
        path.encode("utf-8", "surrogateescape")
    except UnicodeError:
        raise invalid(f'"{name}" holds a character that no file name can.') from None
    return str.__str__(path)


def _integer(name: str, value: object) -> int:
    if isinstance(value, str) and re.fullmatch(_WHOLE_NUMBER, value):
        return int(value.strip())
    if isinstance(value, (int, float)) and not isinstance(value, bool) and abs(value) < 1e18 and value % 1 == 0:
        return int(value)
    raise invalid(f'"{name}" must be a whole number, not {quoted(value)}.')


def _boolean(name: str, value: object) -> bool:
    if isinstance(value, str) and value.lower() in ("true", "false"):
        return value.lower() == "true"
    if not isinstance(value, bool):
        raise invalid(f'"{name}" must be true or false, not {quoted(value)}.')
    return value


STRING = Kind({"type": "string"}, _string)
PATH = Kind({"type": "string"}, _path)
INTEGER = Kind({"type": "integer"}, _integer)
BOOLEAN = Kind({"type": "boolean"}, _boolean)


def integer(least: int, most: int | None = None) -> Kind[int]:
    def parse(name: str, value: object) -> int:
        return within(name, _integer(name, value), least, most)

    return Kind(INTEGER.schema, parse)


def one_of(*choices: str) -> Kind[str]:
    def parse(name: str, value: object) -> str:
        if (text := _string(name, value)) not in choices:
            raise invalid(f'"{name}" must be one of {", ".join(choices)}, not {quoted(value)}.')
        return text

    return Kind({"type": "string", "enum": list(choices)}, parse)


def several(kind: Kind[T]) -> Kind[Sequence[T]]:
    def parse(name: str, value: object) -> Sequence[T]:
        if isinstance(value, str) and re.match(r'\[\s*"', value):
            value = from_json(value, f'"{name}"')
        return [kind.parse(name, item) for item in items_of(name, value)]

    return Kind(list_of(kind.schema), parse)


def within(name: str, value: int, least: int, most: int | None = None) -> int:
    if value < least or (most is not None and value > most):
        bounds = f"at least {least}" if most is None else f"from {least} to {most}"
        raise invalid(f'"{name}" must be {bounds}, not {value}.')
    return value


def _too_large() -> HashlineError:
    return invalid("The arguments are over the limit of 16 MiB. Split the call.")
