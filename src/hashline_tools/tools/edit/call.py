"""An edit call's arguments as ops. A bad op does not stop the rest, so one refusal can report them all."""

from collections.abc import Container, Mapping, Sequence
from typing import Any, NamedTuple

from ...config import MAX_OPS
from ...errors import HashlineError, invalid, quoted
from ...ledger import anchors
from ...syntax.languages import language_of
from ..arguments import BOOLEAN, PATH, Arguments, Field, Kind, defaulting, from_json, list_of, required
from ..slips import OTHER_OPS, field_for, normalised, stray_zeros, unwrapped
from .op import OPS, Garbled, Op, lines_in_json, split_range

_OF_LINES = ("lines", "before", "after")


def _listed_ops(name: str, value: object) -> Sequence[object]:
    if isinstance(value, str):
        value = from_json(value, f'"{name}"')
    if isinstance(value, Mapping) and list(value) == ["item"]:
        value = value["item"]
    edits = [value] if isinstance(value, Mapping) else value
    if not isinstance(edits, list | tuple) or not edits:
        raise invalid('"edits" must be a list of at least one op.')
    if len(edits) > MAX_OPS:
        raise invalid(f"{len(edits)} ops are over the limit of 10,000 ops a call. Split the call.")
    return edits


class EditArguments(Arguments):
    file_path = defaulting(PATH, "")
    edits = required(Kind(list_of({"type": "object"}), _listed_ops))
    dry_run = defaulting(BOOLEAN, False, "Only return the diff")


class BadOp(NamedTuple):
    """An op that could not be read."""

    number: int
    message: str
    file_path: str = ""
    garbled: str | None = None  # what stood in place of an anchor


class UnknownKey(NamedTuple):
    op: int | None
    key: object
    takes: str
    holds_anchor: bool


class EditCall(NamedTuple):
    ops: Sequence[Op | BadOp]
    file_path: str
    dry_run: bool
    unknown: Sequence[UnknownKey] = ()


def every_field() -> dict[str, Field]:
    return {name: field for op in OPS.values() for name, field in op.fields.items()}


def parse_edit(arguments: object) -> EditCall:
    sent = unwrapped(arguments)
    values, others = normalised(sent, EditArguments.fields)
    if "edits" not in values:
        if not others:
            raise invalid('"edits" is required: a list such as [{"op":"replace","pos":"12#PK","lines":["new"]}].')
        # One op's fields at the top level.
        values["edits"] = [{key: value for key, value in sent.items() if not field_for(key, EditArguments.fields)}]
        others = {}
    call = EditArguments(values)
    unknown = _unknown_keys(None, others, ", ".join(EditArguments.fields))
    ops = [_op(number, edit, call, unknown) for number, edit in enumerate(call.edits)]
    if sum(len(getattr(op, "at", ())) for op in ops) > MAX_OPS:
        raise invalid('The anchors in "at" are over the limit of 10,000 ops a call. Split the call.')
    return EditCall(ops, call.file_path, call.dry_run, unknown)


def _op(number: int, edit: object, call: EditArguments, unknown: list[UnknownKey]) -> Op | BadOp:
    path = ""
    try:
        sent = dict(unwrapped(from_json(edit, "The op") if isinstance(edit, str) and edit[:1] == "{" else edit))
        kind = _kind(sent)
        values, others = normalised(sent, kind.fields)
        others |= stray_zeros(sent, every_field()) if 0 in sent.values() else {}
        if path := PATH.parse("file_path", values["file_path"]) if "file_path" in values else call.file_path:
            values["file_path"] = path
        _check_fields(kind, sent, values, others)
        if kind.is_alone and len(call.edits) > 1:
            raise invalid(f"{kind.name} must be alone in its call.")
        if "end" in kind.fields:
            split_range(values)
        _read_spelled_arrays(values, path)
        unknown += _unknown_keys(number, others, kind.signature()) if others else []
        return kind(number, values)
    except Garbled as error:
        return BadOp(number, error.message, path, error.written)
    except HashlineError as error:
        return BadOp(number, error.message)


def _kind(sent: dict[Any, Any]) -> type[Op]:
    """It takes `op` out of `sent`."""
    name = sent.pop("op", None) or ""
    if not name and "old_string" in (stock := normalised(sent, OPS[""].fields)).values:
        return OPS["replace_text" if stock.unknown.keys() & {"pos", "at"} else ""]
    if isinstance(name, str) and name in OTHER_OPS:
        other, (name, implied) = name, OTHER_OPS[name]
        if any(normalised(sent, OPS[name].fields).values.get(key) for key in implied):
            raise invalid(f"{other} does not take {', '.join(implied)}. Use {name}.")
        sent |= implied
    if not name or not isinstance(name, str) or name not in OPS:
        deleting = ' To delete lines, use replace with "lines":[].' if name == "remove" else ""
        raise invalid(f'"op" must be one of {", ".join(filter(None, OPS))}.{deleting}')
    return OPS[name]


def _check_fields(
    kind: type[Op], sent: Container[Any], values: Mapping[str, object], others: Mapping[Any, Any]
) -> None:
    faults = [f'needs "{name}"' + ", not empty" * (name in sent) for name in kind.needed if name not in values]
    # Another op's field is a mix-up, not a key that could be ignored.
    if others:
        faults += [f"does not take {quoted(key)}" for key in others if faults or field_for(key, every_field())][:5]
    if faults:
        raise invalid(f"{kind.name or 'The call'} {' and '.join(faults)}. Its fields: {kind.signature() or 'none'}.")
    if kind.needs_file and "file_path" not in values:
        raise invalid('"file_path" is required.')


def _read_spelled_arrays(values: dict[str, Any], path: str) -> None:
    for name in _OF_LINES:
        if isinstance(value := values.get(name), str) and value.startswith("["):
            language = language_of(path, b"")
            values[name] = lines_in_json(name, value, bool(language and language.is_data)) or value


def _unknown_keys(op: int | None, others: Mapping[Any, Any], takes: str) -> list[UnknownKey]:
    return [
        UnknownKey(op, key, takes, isinstance(value, str) and bool(anchors.parse(value)))
        for key, value in list(others.items())[:5]
    ]
