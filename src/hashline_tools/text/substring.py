"""Edits inside lines: match on the text as UTF-8, then splice the file's own bytes, so the rest is never re-encoded."""

from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from itertools import accumulate, pairwise, takewhile
from typing import NamedTuple

from ..errors import Code, HashlineError
from .affixes import common_prefix, common_suffix
from .compose import encoded, with_endings
from .lines import Block, Text
from .splice import Splice


class Patch(NamedTuple):
    line: int
    column: int  # in bytes of UTF-8
    old: bytes  # as UTF-8, with LF for each line end
    new: str

    @property
    def stop(self) -> int:
        """After the line that holds its last character, which may be that line's terminator."""
        return self.line + self.old.count(b"\n", 0, -1) + 1

    @property
    def end(self) -> tuple[int, int]:
        """The line and column just after it."""
        passed = self.old.count(b"\n")
        return self.line + passed, len(self.old) - self.old.rfind(b"\n") - 1 + (0 if passed else self.column)

    @property
    def joins_next_line(self) -> bool:
        whole_lines_deleted = not self.new and not self.column
        return self.old.endswith(b"\n") and not self.new.endswith("\n") and not whole_lines_deleted


def matches(text: Text, start: int, stop: int, old: bytes, *, overlapping: bool) -> Iterator[tuple[int, int]]:
    """The line and column of each occurrence in `start..stop`."""
    haystack = text.plain(start, stop)
    limit = len(haystack) - bool(stop == text.count and text.form.absent_ending)

    def offsets() -> Iterator[int]:
        found = haystack.find(old, 0, limit)
        while found >= 0:
            yield found
            found = haystack.find(old, found + (1 if overlapping else len(old)), limit)

    return places_of(haystack, start, offsets())


def places_of(source: bytes, line: int, offsets: Iterable[int]) -> Iterator[tuple[int, int]]:
    """The line and column of each of the sorted `offsets`, in a `source` that starts at `line`."""
    counted = line_start = 0
    for offset in offsets:
        if passed := source.count(b"\n", counted, offset):
            line, line_start = line + passed, source.rfind(b"\n", counted, offset) + 1
        yield line, offset - line_start
        counted = offset


def groups(text: Text, patches: Sequence[Patch]) -> Iterator[tuple[int, int, list[Patch]]]:
    """Sorted patches that do not overlap, gathered by the lines that they share or join."""
    group, stop = list[Patch](), 0
    for patch in patches:
        if group and patch.line >= stop:
            yield group[0].line, stop, group
            group = []
        # Whole lines that go after a join leave it open.
        joins = patch.joins_next_line or bool(group and patch.old.endswith(b"\n") and not patch.new)
        group.append(patch)
        stop = min(patch.stop + joins, text.count)
    if group:
        yield group[0].line, stop, group


def rewritten(text: Text, start: int, stop: int, patches: Sequence[Patch]) -> tuple[Splice, bool]:
    """What one group of patches does to its lines, and whether it takes the final newline away."""
    contents = text.contents(start, stop)
    lines = _patched(text, start, contents, patches).split(b"\n")
    if len(contents) == len(lines) == 1 and lines != contents and not patches[-1].old.endswith(b"\n"):
        return Splice(start, stop, with_endings(text, lines, start), None, "patched"), False
    takes_last_ending = patches[-1].end[0] == stop
    unterminated = takes_last_ending and bool(lines[-1])
    lines = lines[:-1] if takes_last_ending and not unterminated else lines
    same, same_after = _context(contents, lines)
    first, last, inside = start + same, stop - same_after, lines[same : len(lines) - same_after]
    above, below = _with_twins(contents, lines, same, same_after)
    inner = with_endings(text, inside[:-1], first, last) if inside[1:] else []
    inner += with_endings(text, inside[-1:], max(last - 1, first))
    lines = [*text.raw(first - above, first), *inner, *text.raw(last, last + below)]
    return Splice(first - above, last + below, lines, author="patched"), unterminated


def _context(old: list[bytes], new: list[bytes]) -> tuple[int, int]:
    """How many lines the two share at their start and at their end. Those stay as they are."""
    head, tail = common_prefix(old, new), common_suffix(old, new, 0)
    return (0, tail) if head < tail == min(len(old), len(new)) else (head, common_suffix(old, new, head))


def _with_twins(old: list[bytes], new: list[bytes], head: int, tail: int) -> tuple[int, int]:
    """How many context lines, above and below the change, could as well be an equal line in it. They count as new."""
    if not head and not tail:
        return 0, 0
    gone, added = (Counter(lines[head : len(lines) - tail]) for lines in (old, new))
    twins, above, below = (gone - added) + (added - gone), old[:head][::-1], old[len(old) - tail :]
    if min(len(old), len(new)) in (head, tail) and not all(line in twins for line in above + below):
        return 0, 0  # one text is the other with more at an end
    # A closing bracket goes with the lines above it, and a blank line tells nothing.
    return (
        len([*takewhile(lambda line: line in twins and line.strip()[:1] not in b")]}", above)]),
        len([*takewhile(lambda line: line in twins and line.strip(), below)]),
    )


def _patched(text: Text, start: int, contents: list[bytes], patches: Sequence[Patch]) -> bytes:
    """Without the last terminator, which spares a copy of a huge line."""
    codec, source = text.form.encoding.codec, b"\n".join(contents)
    as_utf8 = contents if codec == "utf-8" else text.utf8(start, start + len(contents))
    line_starts, cuts, news = [0, *accumulate(map(len, as_utf8))], [0], []
    for line, column, old, new in patches:
        at = line_starts[line - start] + line - start + column
        cuts += at, at + len(old)
        news.append(b"\n".join(encoded(text, new.split("\n"))))
    if codec == "utf-8":
        return _woven(source, cuts, news)
    plain, characters = b"\n".join(as_utf8), source.decode(codec, "surrogateescape")
    character_cuts = [0, *accumulate(len(plain[a:b].decode()) for a, b in pairwise(cuts))]
    sizes = (len(characters[a:b].encode(codec, "surrogateescape")) for a, b in pairwise(character_cuts))
    result = _woven(source, [0, *accumulate(sizes)], news)
    if result.decode(codec, "replace").encode() != _woven(plain, cuts, [new.decode(codec).encode() for new in news]):
        raise HashlineError(Code.NOT_TEXT, f"this line cannot be cut in {codec}. Replace it whole.")
    return result


def _woven(source: bytes, cuts: Sequence[int], news: Sequence[bytes]) -> bytes:
    """`cuts` holds 0, then where each old part starts and stops."""
    view = memoryview(source)
    parts: list[Block] = []
    for index, new in enumerate(news):
        parts += view[cuts[2 * index] : cuts[2 * index + 1]], new
    return b"".join([*parts, view[cuts[-1] :]])
