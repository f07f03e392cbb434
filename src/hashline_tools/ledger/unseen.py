"""What outside changes did that the session has not been shown yet, by line id."""

import re
from collections.abc import Iterator, Sequence
from itertools import accumulate, compress
from operator import itemgetter, ne

from ..text.intervals import Intervals, Span, merged
from ..text.splice import Run
from .identity import Identity


class Unseen:
    def __init__(self) -> None:
        self.added = Intervals()  # an altered line is an added one
        self.above_cut = Intervals()  # lines just above a removal
        self.below_cut = Intervals()  # and just below one
        self.reordered = Intervals()  # lines that changed places with others

    @property
    def marks(self) -> tuple[Intervals, ...]:
        return self.added, self.above_cut, self.below_cut, self.reordered

    def record(self, before: Identity, runs: Sequence[Run], after: Identity) -> None:
        self.added.add([(before.next_id, after.next_id)])
        if not runs:
            return
        # A flag for each old line: a shuffle marks them all, and sorting that many spans is slow.
        above, below, reordered = (bytearray(before.starts[-1]) for _ in range(3))
        old_end = new_end = 0
        for old, new, length in [*runs, (before.starts[-1], after.starts[-1], 0)]:
            if not 0 <= old - old_end <= new - new_end:
                if old_end:
                    above[old_end - 1] = 1
                if length:
                    below[old] = 1
            old_end, new_end = old + length, new + length
        for old, _, length in _crossing(runs):
            reordered[old : old + length] = b"\1" * length
        for marks, flags in (self.above_cut, above), (self.below_cut, below), (self.reordered, reordered):
            marks.add(piece for found in re.finditer(b"\1\1*", flags) for piece in before.pieces(*found.span()))

    def clear(self, identity: Identity, start: int, stop: int) -> None:
        for marks in self.marks:
            for piece in identity.pieces(start, stop) if marks else ():
                marks.remove(*piece)

    def between(self, identity: Identity, start: int, stop: int) -> list[Span]:
        """The lines that must be shown before `start..stop` can be edited as a range."""
        return merged(
            [
                *identity.lines_in(self.added, start, stop),
                *identity.lines_in(self.above_cut, start, stop - 1),
                *identity.lines_in(self.below_cut, start + 1, stop),
                # A block that holds an end of the range moved with that end, not into the range.
                *identity.lines_in(self.reordered, *identity.inner(start, stop)),
            ]
        )

    def anywhere(self, identity: Identity) -> bool:
        return any(next(identity.lines_in(marks, 0, identity.starts[-1]), None) for marks in self.marks)


def _crossing(runs: Sequence[Run]) -> Iterator[Run]:
    """Each run that is out of order with another."""
    olds = list(map(itemgetter(0), runs))
    highest_so_far, lowest_to_come = accumulate(olds, max), reversed([*accumulate(reversed(olds), min)])
    return compress(runs, map(ne, highest_so_far, lowest_to_come))
