"""What every op is. A new one is a subclass with its fields and `lower`: its schema, checks, flags and help follow."""

from __future__ import annotations

import re
from collections.abc import Mapping, Sequence
from typing import TYPE_CHECKING, Any, ClassVar

from ...errors import HashlineError, invalid, quoted
from ...ledger import anchors
from ...ledger.anchors import Anchor
from ...text.compose import split_lines
from ..arguments import BOOLEAN, PATH, STRING, Arguments, Kind, defaulting, from_json, integer, items_of, list_of
from ..tool import Offer

if TYPE_CHECKING:
    from .plan import Plan

MAX_INDENT = 256
COMMON_FIELDS = ("file_path", "literal")

OPS: dict[str, type[Op]] = {}


class Garbled(Exception):
    """Something that is no anchor stood in place of one."""

    def __init__(self, field: str, written: str) -> None:
        self.message = f'"{field}" is {quoted(written)}, not an anchor.'
        self.written = written


class Op(Arguments):
    name: ClassVar[str]
    usage: ClassVar[str] = ""  # for the tool's description, after the fields. Ops with the same share a line
    is_alone: ClassVar[bool] = False  # in its call
    needs_file: ClassVar[bool] = True
    manages_files: ClassVar[bool] = False  # it creates, renames or deletes one, so it is lowered first

    file_path = defaulting(PATH, "")
    literal = defaulting(BOOLEAN, False, "Only if a refusal asks for it")

    def __init_subclass__(cls) -> None:
        super().__init_subclass__()
        if "name" in vars(cls):
            OPS[cls.name] = cls

    def __init__(self, number: int, values: Mapping[str, object]) -> None:
        self.number = number  # its index in the call
        super().__init__(values)
        self.check()

    def check(self) -> None:
        """Refuse fields that do not go together."""

    def lower(self, plan: Plan) -> None:
        """Tell the plan what the op does to which files."""
        raise NotImplementedError

    @classmethod
    def is_offered(cls, offer: Offer) -> bool:
        return bool(cls.name)

    @classmethod
    def describe(cls, offer: Offer) -> str:
        return cls.usage

    @classmethod
    def signature(cls) -> str:
        own = [(name, field) for name, field in cls.fields.items() if name not in COMMON_FIELDS]
        return ", ".join(name + "?" * (not field.is_required) for name, field in own)

    def values(self) -> dict[str, Any]:
        """The fields that were given."""
        fields = vars(self).copy()
        del fields["number"]
        return fields

    def unplaced(self) -> tuple[str, dict[str, Any]]:
        """Its name and fields, without what only says where it applies."""
        return self.name, {name: value for name, value in self.values().items() if not isinstance(value, Anchor)}

    def as_sent(self) -> dict[str, Any]:
        """Plain values that parse to this op again."""
        return {"op": self.name, **{name: _written(value) for name, value in self.values().items()}}

    def __str__(self) -> str:
        named = [value.name for value in self.values().values() if isinstance(value, Anchor)]
        return f"{self.name or 'old_string'} {'..'.join(named[: 1 + ('end' in self.values())])}".strip()


def split_range(values: dict[str, Any]) -> None:
    """`pos` written as `A..B` is `pos` and `end`."""
    if isinstance(pos := values.get("pos"), str) and ".." in pos and (parsed := anchors.parse(pos)) and parsed[1]:
        if "end" in values and ANCHOR.parse("end", values["end"]).key != parsed[1].key:
            raise invalid('"pos" is a range, and "end" disagrees with it.')
        values["pos"], values["end"] = _written(parsed[0]), values.get("end", parsed[1].name)


def lines_in_json(name: str, value: str, is_data_file: bool) -> list[str] | None:
    """The array that a string for `lines` spells, if it is exactly one."""
    if not re.match(r'\[\s*["\]]', value) or not value.rstrip().endswith("]"):
        return None
    try:
        items = from_json(value, name)
    except HashlineError:
        return None
    if not all(isinstance(item, str) for item in items):
        return None
    if len(items) < 2 or is_data_file:
        raise invalid(f'"{name}" is a string that spells a JSON array, which is ambiguous. Send a list of the lines.')
    return list(items)


def _anchor(name: str, value: object) -> Anchor:
    written = str(value) if type(value) is int and abs(value) < 1e18 else STRING.parse(name, value)
    if not written.strip():
        raise invalid(f'"{name}" is empty. Give an anchor, or leave it out.')
    if (parsed := anchors.parse(written)) is None:
        raise Garbled(name, written)
    if parsed[1]:
        raise invalid(f'"{name}" takes one anchor, not a range.')
    return parsed[0]


def _destination(name: str, value: object) -> Anchor | str:
    return value.lower() if isinstance(value, str) and value.lower() in ("start", "end") else _anchor(name, value)


def _lines(name: str, value: object) -> Sequence[str]:
    if value == "":
        raise invalid(f'"{name}" is "", which is ambiguous. Send [] for no lines, or [""] for a blank one.')
    return [line for item in items_of(name, value) for line in split_lines(STRING.parse(name, item))]


def _written(value: object) -> object:
    if isinstance(value, Anchor):
        return f"{value.name}:{value.text}" if value.text else value.name
    return list(map(_written, value)) if isinstance(value, list) else value


ANCHOR = Kind(STRING.schema, _anchor)
DESTINATION = Kind(STRING.schema, _destination)
LINES = Kind(list_of(STRING.schema), _lines)
TEXT = Kind(STRING.schema, lambda name, value: STRING.parse(name, value).replace("\r\n", "\n"))
INDENT = integer(-MAX_INDENT, MAX_INDENT)
