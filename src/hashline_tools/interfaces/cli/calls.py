"""A command line, and its standard input, as a tool call."""

import argparse
import os
import re
import sys
from collections.abc import Callable
from typing import Any

from ...config import MAX_ARGUMENT_BYTES
from ...errors import invalid
from ...tools.arguments import from_json
from ..terminal import complain
from .grammar import FIELD_PREFIX, UsageError

Call = tuple[str, Any]


def tool_call(arguments: argparse.Namespace, try_out: Callable[[Call], None]) -> Call:
    """`try_out` gets an edit whose text is still to be typed, and raises if it would be refused."""
    if arguments.command == "call":
        written = _standard_input("the arguments as JSON") if arguments.arguments == "-" else arguments.arguments
        return arguments.tool, from_json(written, "The call")
    given = {name: value for name, value in vars(arguments).items() if value is not None}
    fields = {name.removeprefix(FIELD_PREFIX): value for name, value in given.items() if name.startswith(FIELD_PREFIX)}
    if arguments.command == "edit":
        return "edit", _edit(arguments, fields, try_out)
    if arguments.command == "grep":
        fields |= _search(arguments, fields)
    return arguments.command, fields


def _search(arguments: argparse.Namespace, fields: dict[str, Any]) -> dict[str, Any]:
    patterns, paths = (
        (arguments.regexp, arguments.words) if arguments.regexp else (arguments.words[:1], arguments.words[1:])
    )
    if not patterns:
        raise UsageError("grep needs a PATTERN.")
    search = {"pattern": patterns[0], "path": paths, "glob": ",".join(arguments.globs or ())}
    if arguments.margins:
        search["context"] = max(fields.get("context", 0), *arguments.margins)
    if arguments.word or patterns[1:]:
        if fields.get("structural"):
            raise UsageError("--structural takes one pattern, and no -w.")
        escaped = [re.sub(r"[\\.+*?()|\[\]{}^$]", r"\\\g<0>", each) for each in patterns]
        either = "|".join(escaped if fields.get("literal") else patterns)
        search |= {"pattern": rf"\b{{start-half}}(?:{either})\b{{end-half}}" if arguments.word else either}
        search["literal"] = False
    return search


def _edit(arguments: argparse.Namespace, fields: dict[str, Any], try_out: Callable[[Call], None]) -> Any:
    call = {name: fields.pop(name) for name in ("file_path", "dry_run") if name in fields}
    if arguments.words:
        op, reads_lines = _plain_op(*arguments.words)
        op |= fields
        if reads_lines:
            if "pos" in op and sys.stdin and sys.stdin.isatty():
                try_out(("edit", {**call, "edits": [{**op, "lines": [""]}], "dry_run": True}))
            op["lines"] = _typed_lines(op["op"])
        return {**call, "edits": [op]}
    if fields:
        raise UsageError(f"--{next(iter(fields)).replace('_', '-')} needs an OP. In JSON, put it in the op itself.")
    edits = from_json(_standard_input("the ops as JSON"), "Standard input")
    if not (isinstance(edits, dict) and "op" not in edits):
        return {**call, "edits": edits}
    # A whole call was sent. The command's own FILE and --dry-run still hold.
    named = edits.pop("path", None) or edits.pop("filePath", None) or edits.get("file_path") or call["file_path"]
    if os.path.abspath(str(named)) != os.path.abspath(call["file_path"]):
        raise UsageError("the JSON names another file than FILE.")
    return {**edits, **call}


def _plain_op(name: str, *words: str) -> tuple[dict[str, Any], bool]:
    """The op, and whether its lines come on standard input."""
    from ...tools.edit.op import OPS
    from ...tools.slips import OTHER_OPS

    own_name, implied = OTHER_OPS.get(name, (name, {}))
    if not name or own_name not in OPS:
        raise UsageError(f"OP must be one of {', '.join(filter(None, OPS))}, delete; not {name!r}.")
    fields = OPS[own_name].fields
    op: dict[str, Any] = {"op": name}
    place = next((field for field in ("id", "pos", "to_file") if field in fields), None)
    if words[1:] and "at" in fields:
        op["at"] = words
    elif words[1:] or (words and not place):
        raise UsageError(
            f"{name} takes one POS, or a range written POS..END." if place == "pos" else f"unexpected {words[-1]!r}."
        )
    elif words:
        op[place or ""] = words[0]
    elif place == "pos" and fields[place].is_required:
        raise UsageError(f"{name} needs a POS.")
    return op, "lines" in fields and "lines" not in implied


def _typed_lines(op: str) -> list[str]:
    """As a list, so that the text is always taken as it is."""
    if not (text := _standard_input("the new lines")) and op != "create_file":
        raise invalid("Nothing was written: standard input has no lines. To delete, use the OP delete.")
    return [text] if text else []


def _standard_input(what: str) -> str:
    if sys.stdin is None:
        raise UsageError(f"{what} must come on standard input.")
    if sys.stdin.isatty():
        complain(f"type {what}, then end the input (Ctrl-D; on Windows, Ctrl-Z).")
    data = sys.stdin.buffer.read(MAX_ARGUMENT_BYTES + 1)
    if len(data) > MAX_ARGUMENT_BYTES:
        raise invalid("Standard input is over the limit of 16 MiB of arguments.")
    try:
        return data.decode("utf-8-sig")
    except UnicodeDecodeError as error:
        raise invalid(f"Standard input is not UTF-8 (at byte {error.start}).") from None
