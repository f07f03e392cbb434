"""A number for every line that never changes and is never reused.

Lines with consecutive numbers form a piece, so the cost follows the changes, not the file's size.
"""

from bisect import bisect_left, bisect_right
from collections.abc import Iterator, Sequence
from operator import itemgetter

from ..text.intervals import Intervals, Span
from ..text.splice import Run

HEIRS_KEPT = 4096


class Identity:
    def __init__(self) -> None:
        self.starts = [0]  # the line at which each piece starts, then the number of lines
        self.firsts: list[int] = []  # the id of each piece's first line
        self.next_id = 0
        # Where lost lines stood, oldest first: their ids, then the ids of what took their place.
        self.heirs: list[tuple[int, int, int, int]] = []
        self._by_id: list[int] | None = None

    def id_at(self, line: int) -> int:
        index = bisect_right(self.starts, line) - 1
        return self.firsts[index] + line - self.starts[index]

    def pieces(self, start: int, stop: int) -> Iterator[Span]:
        """The ids of lines `start..stop`."""
        index = bisect_right(self.starts, start) - 1
        while start < stop:
            end = min(self.starts[index + 1], stop)
            first = self.firsts[index] + start - self.starts[index]
            yield first, first + end - start
            start, index = end, index + 1

    def ids(self, start: int, stop: int) -> list[int]:
        ids: list[int] = []
        for piece in self.pieces(start, stop):
            ids += range(*piece)
        return ids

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
        for first, stop, heir, last_heir in self.heirs:
            if first <= lost_id < stop:
                lost_id = min(heir + lost_id - first, last_heir)
        return self.line_of(lost_id)

    def lines_in(self, marked: Intervals, start: int, stop: int) -> Iterator[Span]:
        """The lines of `start..stop` whose ids are in `marked`."""
        for first, end in self.pieces(start, stop) if marked else ():
            for low, high in marked.within(first, end):
                yield start + low - first, start + high - first
            start += end - first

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
        after.heirs = [*self.heirs, *self._heirs_in(after, runs)][-HEIRS_KEPT:]
        return after

    def _heirs_in(self, after: "Identity", runs: Sequence[Run]) -> Iterator[tuple[int, int, int, int]]:
        count, old_end, new_end = after.starts[-1], 0, 0
        if not count or sum(map(itemgetter(2), runs)) == self.starts[-1]:
            return
        for old, new, length in [*sorted(runs, key=itemgetter(0)), (self.starts[-1], count, 0)]:
            if old > old_end:
                heir, end = next(after.pieces(min(new_end, count - 1), count))
                last_heir = end - 1 if heir >= self.next_id else heir
                for first, stop in self.pieces(old_end, old):
                    yield first, stop, min(heir, last_heir), last_heir
                    heir += stop - first
            old_end, new_end = old + length, new + length
