"""What a model is told about the tools. Arguments are checked against these same schemas.

Schemas are flat, since several providers reject anyOf and $ref. Every word is paid for on each turn.
"""

from typing import Any

from ..config import Config

Schema = dict[str, Any]

OP_KINDS = ("replace", "append", "prepend", "replace_text", "move", "copy", "wrap", "undo")
ANCHORED = ("read", "edit", "grep")
REVISION = ("hashline_read", "hashline_edit")
OFFERED = {"anchored": ANCHORED, "revision": REVISION, "both": ANCHORED + REVISION}
WRITING = ("edit", "hashline_edit")


def _field(kind: str, description: str = "", **more: Any) -> Schema:
    return {"type": kind, **({"description": description} if description else {}), **more}


def _object(required: list[str], **properties: Schema) -> Schema:
    return {"type": "object", "properties": properties, "required": required}


_STRING, _INTEGER, _BOOLEAN = _field("string"), _field("integer"), _field("boolean")
_STRINGS = _field("array", items=_STRING)

OP = _object(
    ["op"],
    op=_field("string", enum=list(OP_KINDS)),
    pos=_STRING,
    end=_STRING,
    lines=_STRINGS,
    old_text=_STRING,
    new_text=_STRING,
    at=_STRINGS,
    to=_STRING,
    to_file=_STRING,
    indent=_INTEGER,
    before=_STRINGS,
    after=_STRINGS,
    file_path=_STRING,
    literal=_field("boolean", "Only if a refusal suggests it"),
)

INPUTS: dict[str, Schema] = {
    "read": _object(
        ["file_path"],
        file_path=_STRING,
        offset=_field("integer", "First line, from 1"),
        limit=_field("integer", "Lines; 1 shows a long line whole"),
        outline=_field("boolean", "List definitions as POS..END ranges (no blank lines around), editable unread"),
        symbol=_field("string", "Read one definition, e.g. Parser.load"),
        raw=_field("boolean", "No anchors"),
        encoding=_STRING,
    ),
    "edit": _object(
        ["file_path", "edits"],
        file_path=_STRING,
        edits=_field("array", items=OP),
        dry_run=_field("boolean", "Only return the diff"),
    ),
    "grep": _object(
        ["pattern"],
        pattern=_field("string", "Regex, matched within one line"),
        path=_field("string", "File or directory"),
        glob=_field("string", "e.g. *.py"),
        ignore_case=_BOOLEAN,
        literal=_field("boolean", "pattern is plain text"),
        context=_field("integer", "0-5 lines"),
        block=_field("boolean", "Show each match's enclosing definition"),
        limit=_field("integer", "Default 50, most 200"),
    ),
    "hashline_read": _object(
        ["path"],
        path=_STRING,
        offset=_field("integer", "First line, from 1"),
        limit=_field("integer", "Default 200, most 1000"),
    ),
    "hashline_edit": _object(
        ["path", "revision", "operation", "start", "text"],
        path=_STRING,
        revision=_field("string", "From the latest hashline_read or hashline_edit of this file"),
        operation=_field("string", enum=["replace", "insert_after"]),
        start=_field("string", "LINE:HASH"),
        end=_field("string", "LINE:HASH of the last line to replace"),
        text=_field("string", "New lines; empty deletes"),
    ),
}

_EDIT = """\
Edit existing files by anchor (12#PK), copied from read, grep or an earlier edit. Put all changes in one \
call: every anchor means the file before the call, and one bad op writes nothing. A line takes one op; inserts at one \
place keep their order. Ops:
- replace: pos, end?, lines. pos..end is inclusive; lines:[] deletes.
- append, prepend: pos?, lines. After or before pos; no pos means the file's end or start.
- replace_text: old_text, new_text, and pos (end?) or at (anchors, to rename in many lines). old_text must \
occur once in each{anywhere}. Best for a small change in a line.
- move, copy: pos, end?, to?, to_file?, indent?. Goes after anchor to ("start": the top; none: the end); \
to_file must exist.
- wrap: pos, end?, indent?, before?, after?. Shifts the range by indent spaces (tabs, if it uses tabs; \
negative removes) and adds the before and after lines as given.
- undo: alone; reverses your last edit call on the file, in all its files.
An op with its own file_path edits that file. lines is exact content with its indentation, without anchors.
Example: {{"file_path":"a.py","edits":[{{"op":"replace","pos":"12#PK","lines":["    return 1"]}}]}}"""

_DESCRIPTIONS = {
    "read": "Read a text file as rows LINE#HASH:text, such as 12#PK:x = 1. 12#PK is the line's anchor for edit.",
    "grep": "Search files with ripgrep, skipping hidden and git-ignored ones. Hits are anchored rows: edit them "
    "with no read.",
    "hashline_read": "Read a UTF-8 file of up to 1 MiB. Returns its revision and lines as LINE:HASH|text. "
    "nextOffset 0 means no more.",
    "hashline_edit": "Replace lines start..end, or insert after start, by the anchors and revision from "
    "hashline_read. Refused if the file has changed at all since: read again.",
}

GUIDANCE = {
    "read": "Use read, not shell commands, to look at files. Each row starts with its anchor (12#PK), which is "
    "not part of the file. In a large source file, start with outline or symbol.",
    "edit": "Use edit to change existing files. Copy anchors exactly; never guess or compute one. Send all the "
    "changes of a step, in any number of files, as one call. After an edit, anchors of lines that moved or "
    "stand beside a change are stale; the result has the new ones for changed lines. A refusal writes nothing "
    "and shows the current rows: check them, then resend the whole call with their anchors.",
    "grep": "Use grep to search file contents. Its rows can be edited with no read. To rename, grep, then send "
    "one replace_text with at for each file.",
    "hashline_read": "hashline_read gives a file's revision and LINE:HASH anchors.",
    "hashline_edit": "hashline_edit needs both. Line numbers shift with each edit, so read again after one.",
}


def definition(name: str, config: Config) -> Schema:
    from copy import deepcopy

    anywhere = "; with no anchor, once in the file" if config.replace_text else ""
    description = _DESCRIPTIONS.get(name) or _EDIT.format(anywhere=anywhere)
    return {"name": name, "description": description, "input_schema": deepcopy(INPUTS[name])}
