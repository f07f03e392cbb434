"""Calls that have one meaning though they do not fit the schema. They are put right here, before any checking."""

import re
from collections.abc import Mapping
from typing import Any, NamedTuple, TypeVar

from ..errors import invalid, quoted
from .arguments import Arguments, Field, from_json

_ENVELOPES = ("arguments", "input")
# A key, in snake case: the fields that it may stand for. The first that the call has is meant.
_OTHER_NAMES = {
    "path": ("file_path",),
    "file_path": ("path",),
    "include": ("glob",),
    "start": ("pos",),
    "content": ("lines",),
    "text": ("lines",),
    "old_text": ("old_string",),
    "new_text": ("new_string",),
    "old_string": ("old_text",),
    "new_string": ("new_text",),
    "replace_all": ("all",),
    "all": ("replace_all",),
}
# An op's other name: its own, and the fields that the other name implies.
OTHER_OPS: dict[str, tuple[str, dict[str, object]]] = {
    "delete": ("replace", {"lines": []}),
    "insert_after": ("append", {}),
    "insert_before": ("prepend", {}),
}
# Keys that cannot be an address, content or a mode.
_REMARKS = (
    r"[_$].*|wait_for_\w+|unique|(?:tool_)?call_id|request_id|justification|rationale|intent|purpose|goal|why|title"
    r"|(?:\w+_)?(?:description|explanation|reason|reasoning|summary|instruction|thought|thinking|note|remark)s?"
)
_EMPTY = {"string": "", "array": [], "integer": 0, "boolean": False}

A = TypeVar("A", bound=Arguments)


class Normalised(NamedTuple):
    values: dict[str, Any]  # by field
    unknown: dict[Any, Any]  # keys that may have meant something


def unwrapped(arguments: object) -> Mapping[Any, Any]:
    if not isinstance(arguments, (dict, Mapping)):
        raise invalid(f"expected an object, not {quoted(arguments)}.")
    for envelope in _ENVELOPES:
        if (inner := arguments.get(envelope)) is None:
            continue
        if isinstance(inner, str) and inner.lstrip().startswith("{"):
            inner = from_json(inner, f'"{envelope}"')
        if isinstance(inner, Mapping):
            outer = {key: value for key, value in arguments.items() if key not in (envelope, "name")}
            if all(outer.get(key, value) == value for key, value in inner.items()):
                return {**outer, **inner}
    return arguments


def normalised(sent: Mapping[Any, Any], fields: Mapping[str, Field]) -> Normalised:
    values: dict[str, Any] = {}
    unknown = {}
    for key, value in sent.items():
        if value is None:
            continue
        if not (name := key if key in fields else field_for(key, fields)):
            if not is_empty(value) and not re.fullmatch(_REMARKS, _snake_case(key)):
                unknown[key] = value
        elif is_empty(value) and (name in values or _is_left_out(value, fields[name])):
            continue
        elif name in values and not is_empty(values[name]) and values[name] != value:
            raise invalid(f'"{name}" is given twice, by two of its names, and they disagree.')
        else:
            values[name] = value
    return Normalised(values, unknown)


def stray_zeros(sent: Mapping[Any, Any], fields: Mapping[str, Field]) -> dict[Any, Any]:
    """Under a key that no schema has, 0 was not filled in: it may well be a line's number."""
    zeros = [key for key, value in sent.items() if type(value) is int and not value and not field_for(key, fields)]
    return {key: 0 for key in zeros if not re.fullmatch(_REMARKS, _snake_case(key))}


def parsed(kind: type[A], arguments: object) -> A:
    values, unknown = normalised(unwrapped(arguments), kind.fields)
    if unknown:
        raise invalid(f"unknown argument {quoted(next(iter(unknown)))}. The arguments are {', '.join(kind.fields)}.")
    return kind(values)


def field_for(key: object, fields: Mapping[str, Field]) -> str | None:
    name = _snake_case(key)
    return next((each for each in (name, *_OTHER_NAMES.get(name, ())) if each in fields), None)


def is_empty(value: object) -> bool:
    return isinstance(value, (str, list, tuple, int, dict)) and not value


def _is_left_out(empty: object, field: Field) -> bool:
    """Strict schemas make a model fill every field."""
    own = _EMPTY[field.kind.schema["type"]]
    return not field.keeps_empty and type(own) is (list if isinstance(empty, tuple) else type(empty))


def _snake_case(key: object) -> str:
    return re.sub("(?<=[a-z])[A-Z]", r"_\g<0>", key[:100]).lower() if isinstance(key, str) else ""
