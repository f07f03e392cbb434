"""`hashline_read` and `hashline_edit`: stateless, confined, and guarded by the whole file's SHA-256."""

import json
import re
from collections.abc import Iterable
from hashlib import sha256
from typing import Any, NamedTuple

from ..errors import Code, HashlineError, invalid, printable, quoted
from ..text.compose import encoded, ended
from ..text.encoding import UTF8, foreign_part
from ..text.lines import Block, Text, scan
from ..text.splice import Splice, apply
from ..workspace.host import Conflict, Damaged, Target
from ..workspace.open_file import truncate
from ..workspace.workspace import Context
from .arguments import checked, within
from .edit.call import split_lines
from .edit.ops import is_truncated_row
from .schemas import INPUTS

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


def hashline_read(context: Context, arguments: object) -> RevisionResult:
    fields = checked(arguments, INPUTS["hashline_read"])
    limit = within("limit", fields.get("limit", DEFAULT_LIMIT), 1, MOST_LIMIT)
    target = context.host.resolve_plain(fields["path"])
    text = _load(context, target)
    total = max(text.count, 1)
    offset = within("offset", fields.get("offset", 1), 1, total)
    contents = text.utf8(offset - 1, min(offset - 1 + limit, total))
    lines = [f"{number}:{_hash(line)}|{line.decode()}" for number, line in enumerate(contents, offset)]
    value = {"path": printable(fields["path"]), "revision": _revision(text.chunks()), "totalLines": total}
    room = min(PAGE_CHARACTERS, context.config.read_max_bytes) - len(_to_json(value)) - 100
    if len(_to_json(lines)) > room:
        lines = _fitting(lines, room)
    following = offset + len(lines)
    context.host.observed(target)
    return _result({**value, "lines": lines, "nextOffset": following if following <= total else 0})


def hashline_edit(context: Context, arguments: object) -> RevisionResult:
    try:
        return _edit(context, checked(arguments, INPUTS["hashline_edit"]))
    except Damaged:
        raise
    except HashlineError as error:
        raise HashlineError(error.code, f"Nothing was written. {error.message}") from None


def _edit(context: Context, fields: dict[str, Any]) -> RevisionResult:
    host, inserting = context.host, fields["operation"] == "insert_after"
    if inserting and "end" in fields:
        raise invalid('insert_after does not take "end".')
    first, last = _anchor("start", fields["start"]), _anchor("end", fields.get("end", fields["start"]))
    if last[0] < first[0]:
        raise invalid('"end" is before "start".')
    lines = split_lines(fields["text"]) if fields["text"] else []
    if any("\r" in line for line in lines):
        raise invalid('"text" holds a CR that is not part of a CRLF.')
    target = host.resolve_plain(fields["path"])
    stale = HashlineError(Code.STALE_VERSION, f"{target.name} has changed since that revision. Read it again.")
    with host.lock([target]):
        before = _load(context, target)
        if _revision(before.chunks()) != fields["revision"].strip().lower():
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
        after = apply(before, [Splice(start, stop, ended(before, encoded(before, lines), first[0]))]).after
        if changed := after.digest != before.digest:
            if after.size > FILE_BYTES:
                raise HashlineError(Code.TOO_LARGE, f"{target.name} would grow past the limit of 1 MiB.")
            host.check_writable(target, before)
            host.cancel.check()
            try:
                host.write(target, before, after)
            except Conflict:
                raise stale from None
    host.observed(target)
    return _result({"path": printable(fields["path"]), "revision": _revision(after.chunks()), "changed": changed})


def _require_whole(new: list[str], old: Iterable[str]) -> None:
    """A truncated row that is written back over its line would lose the rest of it."""
    if any(map(is_truncated_row, new)) and not any(map(is_truncated_row, old)):
        raise HashlineError(Code.INVALID_PATCH, '"text" holds a truncated row. Send the whole line.')


def _load(context: Context, target: Target) -> Text:
    data = context.host.load(target, FILE_BYTES + 1)
    if isinstance(data, int):
        raise HashlineError(Code.TOO_LARGE, f"{target.name} is {data} bytes, over the limit of 1 MiB.")
    if b"\0" in data:
        raise HashlineError(Code.NOT_TEXT, f"{target.name} holds NUL bytes.")
    if foreign_part(data) is not None:
        raise HashlineError(Code.NOT_TEXT, f"{target.name} is not UTF-8.")
    if b"\r" in data and 0 < data.count(b"\r\n") < data.count(b"\n"):
        raise HashlineError(Code.NOT_TEXT, f"{target.name} has mixed line endings.")
    return scan(data, UTF8)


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


def _result(value: dict[str, Any]) -> RevisionResult:
    return RevisionResult(value, _to_json(value))
