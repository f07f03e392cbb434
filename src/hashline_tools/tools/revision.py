"""`hashline_read` and `hashline_edit`: stateless, confined, and guarded by the whole file's SHA-256."""

import json
import re
from collections.abc import Iterable
from hashlib import sha256
from typing import Any, NamedTuple

from ..errors import Code, HashlineError, invalid, printable, quoted
from ..text.compose import encoded, split_lines, with_endings
from ..text.encoding import UTF8, Encoding, Hints, foreign_part
from ..text.lines import Block, text_of
from ..text.splice import Splice, apply
from ..workspace import history
from ..workspace.host import Conflict, Target
from ..workspace.loading import file_size
from ..workspace.open_file import OpenFile
from ..workspace.transaction import FileChange, Transaction
from ..workspace.workspace import Workspace
from .arguments import (
    BOOLEAN,
    INTEGER,
    PATH,
    STRING,
    Arguments,
    defaulting,
    integer,
    list_of,
    one_of,
    optional,
    record_of,
    required,
    within,
)
from .reply import is_truncated_row, truncate
from .slips import parsed
from .tool import Tool
from .wording import Wording

FILE_BYTES = 1 << 20
PAGE_CHARACTERS = 48_000
DEFAULT_LIMIT, MOST_LIMIT = 200, 1000

_ANCHOR = re.compile(r"\s*([0-9]{1,10}):([0-9a-f]{16})\s*", re.IGNORECASE | re.ASCII)
_to_json = json.JSONEncoder(ensure_ascii=False, separators=(",", ":")).encode


class RevisionResult(NamedTuple):
    value: dict[str, Any]
    text: str  # `value` as JSON

    def data(self) -> dict[str, Any]:
        return self.value


class RevisionRead(Arguments):
    path = required(PATH)
    offset = defaulting(integer(1), 1, "First line, from 1", keeps_empty=True)
    limit = defaulting(integer(1, MOST_LIMIT), DEFAULT_LIMIT, "Default 200, most 1000", keeps_empty=True)


class RevisionEdit(Arguments):
    path = required(PATH)
    revision = required(STRING, "From the latest hashline_read or hashline_edit of this file", keeps_empty=True)
    operation = required(one_of("replace", "insert_after"))
    start = required(STRING, "LINE:HASH")
    end = optional(STRING, "LINE:HASH of the last line to replace")
    text = required(STRING, "New lines; empty deletes", keeps_empty=True)


def hashline_read(workspace: Workspace, arguments: object, wording: Wording) -> RevisionResult:
    call = parsed(RevisionRead, arguments)
    target = workspace.host.resolve_plain(call.path)
    text = _open(workspace, target).text
    workspace.host.admit_rows(target, text, is_news=True)
    total = max(text.count, 1)
    offset = within("offset", call.offset, 1, total)
    contents = text.utf8(offset - 1, min(offset - 1 + call.limit, total))
    lines = [f"{number}:{_hash(line)}|{line.decode()}" for number, line in enumerate(contents, offset)]
    value = {"path": printable(call.path), "revision": _revision(text.chunks()), "totalLines": total}
    room = min(PAGE_CHARACTERS, workspace.config.read_max_bytes) - len(_to_json(value)) - 100
    if len(_to_json(lines)) > room:
        lines = _fitting(lines, room)
    following = offset + len(lines)
    workspace.host.observed(target, text)
    return _result(workspace, {**value, "lines": lines, "nextOffset": following if following <= total else 0})


def hashline_edit(workspace: Workspace, arguments: object, wording: Wording) -> RevisionResult:
    call = parsed(RevisionEdit, arguments)
    inserting = call.operation == "insert_after"
    if inserting and call.end:
        raise invalid('insert_after does not take "end".')
    first, last = _anchor("start", call.start), _anchor("end", call.end or call.start)
    if last[0] < first[0]:
        raise invalid('"end" is before "start".')
    lines = split_lines(call.text) if call.text else []
    if any("\r" in line for line in lines):
        raise invalid('"text" holds a CR that is not part of a CRLF.')
    target = workspace.host.resolve_plain(call.path)
    file = _open(workspace, target)
    workspace.require_whole_calls()
    before = file.text
    stale = HashlineError(Code.STALE_VERSION, f"{target.name} has changed since that revision. Read it again.")
    if _revision(before.chunks()) != call.revision.strip().lower():
        raise stale
    for line, digest in first, last:
        if not 0 <= line < max(before.count, 1) or _hash(before.utf8(line, line + 1)[0]) != digest:
            raise HashlineError(
                Code.STALE_ANCHOR, f"{line + 1}:{digest} is not a line of this revision. Read it again."
            )
    stop = min(last[0] + 1, before.count)
    start = stop if inserting else first[0]
    if start < stop:
        _require_whole(lines, map(before.line, range(start, stop)))
    _, placed, after = apply(before, [Splice(start, stop, with_endings(before, encoded(before, lines), first[0]))])
    if changed := after.digest != before.digest:
        if after.size > FILE_BYTES:
            raise HashlineError(Code.TOO_LARGE, f"{target.name} would grow past the limit of 1 MiB.")
        workspace.host.check_writable(target, after)
        file.catch_up()
        try:
            history.commit(workspace, Transaction((FileChange(target, before, after, placed),)), [], "hashline_edit")
        except Conflict:
            raise stale from None
    workspace.host.observed(target, after)
    return _result(workspace, {"path": printable(call.path), "revision": _revision(after.chunks()), "changed": changed})


def _require_whole(new: list[str], old: Iterable[str]) -> None:
    """A truncated row that is written back over its line would lose the rest of it."""
    if any(map(is_truncated_row, new)) and not any(map(is_truncated_row, old)):
        raise HashlineError(Code.INVALID_PATCH, '"text" holds a truncated row. Send the whole line.')


def _open(workspace: Workspace, target: Target) -> OpenFile:
    workspace.ledger(target.key)
    workspace.recover(target)
    file_size(workspace.host, target, FILE_BYTES)
    data = workspace.host.read(target)
    if b"\0" in data:
        raise HashlineError(Code.NOT_TEXT, f"{target.name} holds NUL bytes.")
    if foreign_part(data) is not None:
        raise HashlineError(Code.NOT_TEXT, f"{target.name} is not UTF-8.")
    if b"\r" in data and 0 < data.count(b"\r\n") < data.count(b"\n"):
        raise HashlineError(Code.NOT_TEXT, f"{target.name} has mixed line endings.")
    text = text_of(data, Hints(UTF8))
    if data.isascii():
        text.form = text.form._replace(encoding=Encoding("utf-8", "assumed"))
    return workspace.holding(target, text)


def _fitting(lines: list[str], room: int) -> list[str]:
    """The lines that fit as JSON; the first always does, truncated if it must be."""
    for count, line in enumerate(lines):
        if (cost := len(_to_json(line)) + 1) > room:
            # An escape takes up to six characters.
            return lines[:count] or [truncate(line, max((room - 50) // 6, 40))]
        room -= cost
    return lines


def _anchor(name: str, written: str) -> tuple[int, str]:
    if not (match := _ANCHOR.fullmatch(written.partition("|")[0])):
        raise invalid(f'"{name}" is {quoted(written)}, not a LINE:HASH anchor from hashline_read.')
    return int(match[1]) - 1, match[2].lower()


def _hash(content: bytes) -> str:
    return sha256(content).hexdigest()[:16]


def _revision(chunks: Iterable[Block]) -> str:
    return sha256(b"".join(chunks)).hexdigest()


def _result(workspace: Workspace, value: dict[str, Any]) -> RevisionResult:
    if workspace.recoveries:
        value["note"] = " ".join(recovery.message for recovery in workspace.recoveries)
    return RevisionResult(value, _to_json(value))


HASHLINE_READ = Tool(
    "hashline_read",
    RevisionRead,
    hashline_read,
    lambda _: (
        "Read a UTF-8 file of up to 1 MiB. Returns its revision and lines as LINE:HASH|text."
        " nextOffset 0 means no more."
    ),
    lambda _: "hashline_read gives a file's revision and LINE:HASH anchors.",
    record_of(
        path=STRING.schema,
        revision=STRING.schema,
        totalLines=INTEGER.schema,
        lines=list_of(STRING.schema),
        nextOffset=INTEGER.schema,
    ),
)
HASHLINE_EDIT = Tool(
    "hashline_edit",
    RevisionEdit,
    hashline_edit,
    lambda _: (
        "Replace lines start..end, or insert after start, by the anchors and revision from hashline_read."
        " Refused if the file has changed at all since: read again."
    ),
    lambda _: "hashline_edit needs both. Line numbers shift with each edit, so read again after one.",
    record_of(path=STRING.schema, revision=STRING.schema, changed=BOOLEAN.schema),
    writes=True,
)
