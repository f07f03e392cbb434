"""`replace_text`: match on characters, then splice bytes, so the rest of each line is never re-encoded."""

from collections.abc import Iterator
from typing import NamedTuple

from ..errors import Code, HashlineError, invalid
from .affixes import common_prefix, common_suffix
from .compose import encoded, ended
from .lines import Text
from .splice import Splice


class Match(NamedTuple):
    line: int
    column: int
    last: int  # the line that holds its last character, which may be that line's terminator


def characters(text: Text, start: int, stop: int) -> str:
    """Lines `start..stop`, each ended by LF if it is ended in the file."""
    codec = text.form.encoding.codec
    if codec == "utf-8" and text.form.newline == b"\n":
        decoded = text.span(start, stop).replace(b"\r\n", b"\n").decode(codec, "surrogateescape")
    else:
        decoded = "".join(line.decode(codec, "surrogateescape") + "\n" for line in text.contents(start, stop))
    return decoded[:-1] if stop == text.count and text.form.lacking else decoded


def matches(haystack: str, start: int, old: str) -> Iterator[Match]:
    """Every occurrence, overlapping ones too, in a `haystack` that starts at line `start`."""
    line, counted, line_start, inside = start, 0, 0, old.count("\n", 0, -1)
    found = haystack.find(old)
    while found >= 0:
        if passed := haystack.count("\n", counted, found):
            line, line_start = line + passed, haystack.rfind("\n", counted, found) + 1
        yield Match(line, found - line_start, line + inside)
        counted, found = found, haystack.find(old, found + 1)


def substitute(text: Text, match: Match, old: str, new: str, limit: int) -> Splice:
    """Rewrite the lines that `match` touches. No line from `limit` on may change."""
    start, stop = match.line, match.last + 1
    if old.endswith("\n"):
        if not new and not match.column:
            return Splice(start, stop, [])
        if new.endswith("\n"):
            old, new = old[:-1], new[:-1]
        elif stop < limit:
            stop += 1
        else:
            raise invalid("new_text drops the newline that old_text ends with. To join lines, anchor both.")
    return _rewritten(text, start, stop, match.column, len(old), new)


def _rewritten(text: Text, start: int, stop: int, column: int, length: int, new: str) -> Splice:
    encoding, contents = text.form.encoding, text.contents(start, stop)
    if not all(map(bytes.isascii, contents)):
        encoding.require_known("replace_text on a non-ASCII line")
    whole = characters(text, start, stop).removesuffix("\n")
    head, tail = whole[:column], whole[column + length :]
    kept_head, kept_tail = (len(part.encode(encoding.codec, "surrogateescape")) for part in (head, tail))
    lines = encoded(text, new.split("\n"))
    lines[0] = contents[0][:kept_head] + lines[0]
    lines[-1] += contents[-1][len(contents[-1]) - kept_tail :]
    if text.form.newline == b"\r":
        new = new.replace("\r", "\n")
    if b"\n".join(lines).decode(encoding.codec, "surrogateescape") != head + new + tail:
        raise HashlineError(Code.NOT_TEXT, f"this line cannot be cut in {encoding.name}. Replace it whole.")
    # Lines that old_text and new_text share at either end are context, and stay as they are.
    same = common_prefix(contents[:-1], lines[:-1])
    same_after = common_suffix(contents, lines, same + 1)
    start, stop, lines = start + same, stop - same_after, lines[same : len(lines) - same_after]
    lines = [*ended(text, lines[:-1], start, stop), *ended(text, lines[-1:], stop - 1)]
    return Splice(start, stop, lines, author="patched")
