"""An edit call's arguments as ops. A bad op does not stop the rest, so one refusal can report them all."""

import re
from typing import Any, NamedTuple

from ...config import MAX_OPS
from ...errors import HashlineError, invalid, quoted
from ...ledger import anchors
from ...ledger.anchors import Anchor
from ..arguments import checked, coerced, from_json, given, string, within
from ..schemas import INPUTS, OP, OP_KINDS
from .ops import BadOp, Op

MAX_INDENT = 256

# op: the fields that it needs, then those that it may have.
_FIELDS = {
    "replace": (("pos", "lines"), ("end",)),
    "append": (("lines",), ("pos",)),
    "prepend": (("lines",), ("pos",)),
    "replace_text": (("old_text", "new_text"), ("pos", "end", "at")),
    "move": (("pos",), ("end", "to", "to_file", "indent")),
    "copy": (("pos",), ("end", "to", "to_file", "indent")),
    "wrap": (("pos",), ("end", "indent", "before", "after")),
    "undo": ((), ()),
}
_TAKES = {kind: {"op", "file_path", "literal", *needs, *may} for kind, (needs, may) in _FIELDS.items()}
_NEWLINE = re.compile(r"\r?\n")
_CALL = {**INPUTS["edit"], "required": []}


class EditCall(NamedTuple):
    ops: list[Op | BadOp]
    file_path: str | None
    dry_run: bool


class _Garbled(Exception):
    """Its arguments are the field's name and what stood in place of an anchor."""


def parse_edit(arguments: object) -> EditCall:
    fields = given(arguments, _CALL)
    edits = fields.pop("edits", None)
    if edits is None and "old_string" in fields:
        edits = _stock_call(fields)
    if edits is None:
        raise invalid('"edits" is required: a list such as [{"op":"replace","pos":"12#PK","lines":["new"]}].')
    fields = checked(fields, _CALL)
    if isinstance(edits, str):
        edits = from_json(edits, '"edits"')
    if isinstance(edits, dict):
        edits = [edits]
    if not isinstance(edits, list | tuple) or not edits:
        raise invalid('"edits" must be a list of at least one op.')
    if len(edits) > MAX_OPS:
        raise invalid(f"{len(edits)} ops are over the limit of 10,000 ops a call. Split the call.")
    ops = [_op(number, edit, fields.get("file_path"), len(edits) == 1) for number, edit in enumerate(edits)]
    if sum(len(op.at) for op in ops if isinstance(op, Op)) > MAX_OPS:
        raise invalid('The anchors in "at" are over the limit of 10,000 ops a call. Split the call.')
    return EditCall(ops, fields.get("file_path"), fields.get("dry_run", False))


def split_lines(text: str) -> list[str]:
    """One final newline adds no line."""
    if "\n" not in text:
        return [text]
    lines = _NEWLINE.split(text)
    return lines if lines[-1] else lines[:-1]


def _stock_call(fields: dict[str, Any]) -> dict[str, Any]:
    if coerced("replace_all", fields.pop("replace_all", False), {"type": "boolean"}):
        raise invalid('There is no replace_all. Grep, then send replace_text with the anchors in "at".')
    return {
        "op": "replace_text",
        "old_text": fields.pop("old_string"),
        "new_text": fields.pop("new_string", None),
    }


def _op(number: int, edit: object, file_path: str | None, alone: bool) -> Op | BadOp:
    try:
        fields = given(edit, OP)
        if "file_path" in fields:
            file_path = coerced("file_path", fields["file_path"], OP["properties"]["file_path"])
        kind = _kind(fields)
        if file_path is None:
            raise invalid('"file_path" is required.')
        if kind == "undo" and not alone:
            raise invalid("undo must be alone in its call.")
        op = Op(number, kind, file_path, **_values(fields))
        _check_combination(op)
        return op
    except _Garbled as error:
        name, written = error.args
        return BadOp(number, file_path, f'"{name}" is {quoted(written)}, not a LINE#HASH anchor.', written)
    except HashlineError as error:
        return BadOp(number, None, error.message)


def _kind(fields: dict[str, Any]) -> str:
    kind = fields.get("op")
    if not isinstance(kind, str) or kind not in _FIELDS:
        deleting = ' To delete, use replace with "lines":[].' if kind in ("delete", "remove") else ""
        raise invalid(f'"op" must be one of {", ".join(OP_KINDS)}.{deleting}')
    needs, may = _FIELDS[kind]
    faults = [f'needs "{name}"' for name in needs if name not in fields]
    faults += [f"does not take {quoted(name)}" for name in fields if name not in _TAKES[kind]][:5]
    if faults:
        takes = ", ".join([*needs, *(name + "?" for name in may)]) or "none"
        raise invalid(f"{kind} {' and '.join(faults)}. Its fields: {takes}.")
    return kind


def _values(fields: dict[str, Any]) -> dict[str, Any]:
    values: dict[str, Any] = {}
    for name, value in fields.items():
        if name == "pos":
            values["pos"], end = _range(name, value)
            if end and "end" not in fields:
                values["end"] = end
            elif end and _anchor("end", fields["end"]).name != end.name:
                raise invalid('"pos" is a range, and "end" disagrees with it.')
        elif name in ("lines", "before", "after"):
            values[name] = _lines(name, value)
        elif name == "to" and isinstance(value, str) and value.lower() in ("start", "end"):
            values[name] = "start" if value.lower() == "start" else None
        elif name in ("end", "to"):
            values[name] = _anchor(name, value)
        elif name == "at":
            value = from_json(value, '"at"') if isinstance(value, str) and value.startswith("[") else value
            values[name] = [_anchor(name, item) for item in _listed(name, value)]
            if not values[name]:
                raise invalid('"at" needs at least one anchor.')
        elif name in ("old_text", "new_text"):
            values[name] = string(name, value).replace("\r\n", "\n")
        elif name not in ("op", "file_path"):
            values[name] = coerced(name, value, OP["properties"][name])
    return values


def _check_combination(op: Op) -> None:
    if op.kind in ("append", "prepend"):
        if op.end:
            raise invalid(f'{op.kind} takes one anchor as "pos", not a range.')
        if not op.lines:
            raise invalid(f'{op.kind} needs at least one line in "lines".')
    elif op.kind == "replace_text":
        if not op.old_text:
            raise invalid('"old_text" is empty.')
        if (op.at and op.pos) or (op.end and not op.pos):
            raise invalid('replace_text takes either "pos" (with "end" for a range) or "at".')
    elif op.kind == "wrap" and not (op.indent or op.before or op.after):
        raise invalid('wrap needs "indent", "before" or "after".')
    within("indent", op.indent, -MAX_INDENT, MAX_INDENT)


def _range(name: str, value: object) -> tuple[Anchor, Anchor | None]:
    written = str(value) if type(value) is int and abs(value) < 1e18 else string(name, value)
    if not written.strip():
        raise invalid(f'"{name}" is empty. Give an anchor, or leave it out.')
    if (parsed := anchors.parse(written)) is None:
        raise _Garbled(name, written)
    return parsed


def _anchor(name: str, value: object) -> Anchor:
    anchor, end = _range(name, value)
    if end:
        raise invalid(f'"{name}" takes one anchor, not a range.')
    return anchor


def _listed(name: str, value: object) -> list[Any] | tuple[Any, ...]:
    if isinstance(value, str):
        return [value]
    if not isinstance(value, list | tuple):
        raise invalid(f'"{name}" must be a list of strings, not {quoted(value)}.')
    return value


def _lines(name: str, value: object) -> list[str]:
    if value == "":
        raise invalid(f'"{name}" is "", which is ambiguous. Send [] for no lines, or [""] for a blank one.')
    return [line for item in _listed(name, value) for line in split_lines(string(name, item))]
