"""A number for every line that never changes and is never reused.

Lines with consecutive numbers form a piece, so the cost follows the changes, not the file's size.
"""

import re
from bisect import bisect_left, bisect_right
from collections.abc import Iterator, Sequence
from itertools import accumulate
from operator import itemgetter

from ..text.intervals import Marks, Span
from ..text.splice import Run

REPLACEMENTS_KEPT = 4096


class Identity:
    def __init__(self) -> None:
        self.starts = [0]  # the line at which each piece starts, then the number of lines
        self.firsts: list[int] = []  # the id of each piece's first line
        self.next_id = 0
        # Where lost lines stood, oldest first: their ids, then the ids of what took their place.
        self.replacements: list[tuple[int, int, int, int]] = []
        self._by_id: list[int] | None = None

    @property
    def count(self) -> int:
        return self.starts[-1]

    def id_at(self, line: int) -> int:
        index = bisect_right(self.starts, line) - 1
        return self.firsts[index] + line - self.starts[index]

    def pieces(self, start: int, stop: int) -> list[Span]:
        """The ids of lines `start..stop`."""
        starts, index, pieces = self.starts, bisect_right(self.starts, start), []
        while start < stop:
            end = starts[index] if starts[index] < stop else stop
            shift = self.firsts[index - 1] - starts[index - 1]
            pieces.append((start + shift, end + shift))
            start, index = end, index + 1
        return pieces

    def line_of(self, line_id: int) -> int | None:
        if self._by_id is None:
            self._by_id = sorted(range(len(self.firsts)), key=self.firsts.__getitem__)
        found = bisect_right(self._by_id, line_id, key=self.firsts.__getitem__)
        if not found:
            return None
        index = self._by_id[found - 1]
        line = self.starts[index] + line_id - self.firsts[index]
        return line if line < self.starts[index + 1] else None

    def place_of(self, lost_id: int) -> int | None:
        """Roughly where a lost line stood. This only picks rows to show; it never aims an edit."""
        for first, stop, successor, last_successor in self.replacements:
            if first <= lost_id < stop:
                lost_id = min(successor + lost_id - first, last_successor)
        return self.line_of(lost_id)

    def marked(self, marks: Marks, start: int, stop: int) -> Iterator[tuple[int, int, int]]:
        """The stretches of lines `start..stop` whose ids are marked, each with its value."""
        for first, end in self.pieces(start, stop) if marks else ():
            for low, high, value in marks.within(first, end):
                yield start + low - first, start + high - first, value
            start += end - first

    def highest(self, marks: Marks, span: Span) -> int:
        """0 if none of these lines is marked."""
        return max((value for *_, value in self.marked(marks, *span)), default=0)

    def unmarked(self, marks: Marks, start: int, stop: int, above: int) -> list[Span]:
        """The stretches of lines `start..stop` whose ids have no mark higher than `above`."""
        edges = [edge for *stretch, value in self.marked(marks, start, stop) if value > above for edge in stretch]
        return [span for span in zip([start, *edges[1::2]], [*edges[::2], stop], strict=True) if span[0] < span[1]]

    def piece_around(self, line: int) -> Span:
        """The lines that came with this one and are still together."""
        index = bisect_right(self.starts, line)
        return self.starts[index - 1], self.starts[index]

    def start_piece_at(self, line: int) -> None:
        if self.starts[(index := bisect_right(self.starts, line)) - 1] < line:
            self.firsts.insert(index, self.id_at(line))
            self.starts.insert(index, line)
            self._by_id = None

    def flagged(self, flags: bytearray) -> Iterator[Span]:
        """The ids of the lines whose flag is 1. Flags suit a shuffle, where sorting a span a line is slow."""
        return (piece for found in re.finditer(b"\1\1*", flags) for piece in self.pieces(*found.span()))

    def with_lines(self, ids: Sequence[Span]) -> "Identity":
        """As if lines with these ids followed the last, from where a run can bring them back."""
        longer = Identity()
        longer.starts = [*self.starts[:-1], *accumulate((stop - first for first, stop in ids), initial=self.count)]
        longer.firsts = [*self.firsts, *(first for first, _ in ids)]
        longer.next_id, longer.replacements = self.next_id, self.replacements
        return longer

    def inner(self, start: int, stop: int) -> Span:
        """`start..stop` without the pieces that hold its first and last line."""
        return self.starts[bisect_right(self.starts, start)], self.starts[bisect_left(self.starts, stop) - 1]

    def following(self, runs: Sequence[Run], count: int) -> "Identity":
        """The next version, of `count` lines: those in `runs` keep their ids and the rest are new."""
        after = Identity()
        starts, firsts, next_id, line = list[int](), after.firsts, self.next_id, 0
        for old, new, length in [*runs, (0, count, 0)]:
            if new > line:
                starts.append(line)
                firsts.append(next_id)
                next_id += new - line
            if length:
                inside = bisect_right(self.starts, old)
                starts.append(new)
                firsts.append(self.firsts[inside - 1] + old - self.starts[inside - 1])
                if self.starts[inside] < old + length:
                    end, shift = bisect_left(self.starts, old + length, inside), new - old
                    starts += [start + shift for start in self.starts[inside:end]]
                    firsts += self.firsts[inside:end]
            line = new + length
        after.starts, after.next_id = [*starts, count], next_id
        after.replacements = self.replacements + list(self._replacements_in(after, runs))
        del after.replacements[:-REPLACEMENTS_KEPT]
        return after

    def _replacements_in(self, after: "Identity", runs: Sequence[Run]) -> Iterator[tuple[int, int, int, int]]:
        count, old_end, new_end = after.count, 0, 0
        if not count or sum(map(itemgetter(2), runs)) == self.count:
            return
        for old, new, length in [*sorted(runs, key=itemgetter(0)), (self.count, count, 0)]:
            if old > old_end:
                at = min(new_end, count - 1)
                ((successor, end),) = after.pieces(at, after.piece_around(at)[1])
                last_successor = end - 1 if successor >= self.next_id else successor
                for first, stop in self.pieces(old_end, old):
                    yield first, stop, min(successor, last_successor), last_successor
                    successor += stop - first
            old_end, new_end = old + length, new + length
