"""A change as a unified diff."""

import os
from collections.abc import Iterator
from typing import NamedTuple

from .affixes import common_prefix, common_suffix
from .lines import Text
from .splice import Change

CONTEXT = 3
# Matching lines costs their product; past that, their number times the differences.
_MOST_PAIRS = 400_000_000
_MOST_DIFFERENCES = 2000

_Difference = tuple[int, int, int, int]  # old start and stop, new start and stop


class Hunk(NamedTuple):
    old_start: int
    new_start: int
    lines: list[str]  # each with its sign and, if it has one, its terminator

    def side(self, sign: str) -> list[str]:
        """The lines before (-) or after (+)."""
        return [line[1:] for line in self.lines if line[0] in (" ", sign)]


def hunks(change: Change, width: int | None = None) -> Iterator[Hunk]:
    """With `width`, no more than that many bytes of a line are decoded."""
    before, _, after = change
    hunk, done = None, 0

    def signed(sign: str, text: Text, start: int, stop: int) -> list[str]:
        return [sign + line for line in _decoded(text, start, min(stop, text.count), width)]

    for old, old_stop, new, new_stop in _differences(change):
        if hunk and old - done > 2 * CONTEXT:
            yield hunk._replace(lines=hunk.lines + signed(" ", before, done, done + CONTEXT))
            hunk = None
        if not hunk:
            done = max(old - CONTEXT, 0)
            hunk = Hunk(done, new - (old - done), [])
        hunk.lines.extend(signed(" ", before, done, old) + signed("-", before, old, old_stop))
        hunk.lines.extend(signed("+", after, new, new_stop))
        done = old_stop
    if hunk:
        yield hunk._replace(lines=hunk.lines + signed(" ", before, done, done + CONTEXT))


def unified(old_name: str, new_name: str, change: Change, width: int | None = None) -> Iterator[str]:
    yield f"--- {old_name.replace(os.sep, '/')}\n"
    yield f"+++ {new_name.replace(os.sep, '/')}\n"
    for hunk in hunks(change, width):
        old, new = len(hunk.side("-")), len(hunk.side("+"))
        yield f"@@ -{hunk.old_start + bool(old)},{old} +{hunk.new_start + bool(new)},{new} @@\n"
        for line in hunk.lines:
            yield line if line.endswith("\n") else line + "\n\\ No newline at end of file\n"


def _differences(change: Change) -> Iterator[_Difference]:
    before, placed, after = change
    stretches: list[_Difference] = []
    for splice, new in placed:
        # With a neighbour on each side, which can gain or lose a BOM or the final newline.
        lead, trail = min(splice.start, 1), min(before.count - splice.stop, 1)
        old_start, new_start = splice.start - lead, new - lead
        if stretches and old_start <= stretches[-1][1]:
            old_start, _, new_start, _ = stretches.pop()
        stretches.append((old_start, splice.stop + trail, new_start, new + len(splice.lines) + trail))
    for old, old_stop, new, new_stop in stretches:
        for a, b, c, d in _compared(_comparable(before, old, old_stop), _comparable(after, new, new_stop)):
            yield old + a, old + b, new + c, new + d


def _compared(old: list[object], new: list[object]) -> list[_Difference]:
    head = common_prefix(old, new)
    tail = common_suffix(old, new, head)
    old, new = old[head : len(old) - tail], new[head : len(new) - tail]
    whole = [(head, head + len(old), head, head + len(new))] if old or new else []
    if set(old).isdisjoint(new):
        return whole
    from rapidfuzz.distance import Indel, Levenshtein

    numbers: dict[object, int] = {}
    a, b = ([numbers.setdefault(line, len(numbers)) for line in lines] for lines in (old, new))
    if len(a) * len(b) <= _MOST_PAIRS:
        blocks = Indel.opcodes(a, b).as_matching_blocks()
    elif (distance := Levenshtein.distance(a, b, score_cutoff=_MOST_DIFFERENCES)) <= _MOST_DIFFERENCES:
        blocks = Levenshtein.opcodes(a, b, score_hint=distance).as_matching_blocks()
    else:
        return whole
    ends = [(0, 0), *((block.a + block.size, block.b + block.size) for block in blocks)]
    gaps = zip(ends, blocks, strict=False)
    return [
        (head + i, head + block.a, head + j, head + block.b) for (i, j), block in gaps if (i, j) != (block.a, block.b)
    ]


def _comparable(text: Text, start: int, stop: int) -> list[object]:
    lines = list[object](text.raw(start, stop))
    if lines and stop == text.count and text.form.absent_ending:
        lines[-1] = text.contents(stop - 1, stop)[0], "unterminated"
    if lines and start == 0 and text.form.bom:
        lines[0] = "marked", lines[0]
    return lines


def _decoded(text: Text, start: int, stop: int, width: int | None) -> list[str]:
    codec = text.form.encoding.codec
    lines = [line[:width].decode(codec, "replace") + "\n" for line in text.raw(start, stop)]
    if lines and stop == text.count and text.form.absent_ending:
        lines[-1] = lines[-1][: -len(text.form.absent_ending)]
    if lines and start == 0 and text.form.bom:
        lines[0] = "\ufeff" + lines[0]
    return lines
