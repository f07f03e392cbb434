"""An edit op as a value, and what can be wrong with one."""

import re
from collections.abc import Mapping, Sequence
from typing import Literal, NamedTuple

from ...errors import Code, quoted
from ...ledger.anchors import ANCHOR_PATTERN, Anchor
from ...text.intervals import Span
from ...workspace.open_file import TRUNCATION_NOTE, View

_ECHOED_ROW = re.compile(rf"\s*{ANCHOR_PATTERN}(?:\.\.{ANCHOR_PATTERN})?:")
_TRUNCATED_ROW = re.compile(rf"\.\.\.{TRUNCATION_NOTE}")
_HUNK_HEADER = re.compile(r"@@ -\d+(?:,\d+)? \+\d+(?:,\d+)? @@")


class Op(NamedTuple):
    number: int  # its index in the call
    kind: str
    file_path: str
    pos: Anchor | None = None
    end: Anchor | None = None
    at: Sequence[Anchor] = ()
    lines: Sequence[str] = ()
    old_text: str = ""
    new_text: str = ""
    to: Anchor | Literal["start"] | None = None
    to_file: str | None = None
    indent: int = 0
    before: Sequence[str] = ()
    after: Sequence[str] = ()
    literal: bool = False


class BadOp(NamedTuple):
    """An op that could not be read."""

    number: int
    file_path: str | None
    message: str
    garbled: str | None = None  # what stood in place of an anchor


class Problem(NamedTuple):
    code: Code
    message: str
    op: int | None = None
    view: View | None = None
    rows: Sequence[Span] = ()  # what the retry needs to see
    named: Sequence[int] = ()  # lines whose current anchors the message gives
    focus: Mapping[int, int] = {}  # line: the column that matters, should it be long


def not_literal(op: Op) -> str | None:
    """Why the op's new text looks like tool output or a diff rather than content."""
    if op.literal or (op.old_text and _pasted(op.old_text.split("\n"))):
        return None
    return _pasted([*op.lines, *op.before, *op.after, *op.new_text.split("\n")])


def is_truncated_row(line: str) -> bool:
    return line.endswith("chars)") and bool(_TRUNCATED_ROW.fullmatch(line, line.rfind("... (")))


def _pasted(lines: Sequence[str]) -> str | None:
    previous = ""
    for line in lines:
        if _ECHOED_ROW.match(line):
            return f"{quoted(line)} is a row of output. Send the text without its anchor"
        if is_truncated_row(line):
            return f"{quoted(line)} is a truncated row. Use replace_text, move or copy on the line itself"
        if _HUNK_HEADER.match(line) or (line.startswith("+++ ") and previous.startswith("--- ")):
            return f"{quoted(line)} is part of a diff. Send only the new lines"
        previous = line
    return None
