"""What outside changes did that the session has not been shown yet, by line id."""

from collections.abc import Iterator, Sequence
from itertools import accumulate, compress
from operator import itemgetter, ne

from ..text.intervals import Marks, Span, merged
from ..text.splice import Run
from .identity import Identity

CHANGED, TIDIED = 1, 2


class Unseen:
    def __init__(self) -> None:
        self.added = Marks()  # an altered line is an added one
        self.above_cut = Marks()  # lines just above a removal
        self.below_cut = Marks()  # and just below one
        self.reordered = Marks()  # lines that changed places with others

    @property
    def marks(self) -> tuple[Marks, ...]:
        return self.added, self.above_cut, self.below_cut, self.reordered

    def record(self, before: Identity, runs: Sequence[Run], after: Identity) -> None:
        self.added.set([(before.next_id, after.next_id)], CHANGED)
        if not runs:
            return
        above, below, reordered = (bytearray(before.count) for _ in range(3))
        old_end = new_end = 0
        for old, new, length in [*runs, (before.count, after.count, 0)]:
            if not 0 <= old - old_end <= new - new_end:
                if old_end:
                    above[old_end - 1] = 1
                if length:
                    below[old] = 1
            old_end, new_end = old + length, new + length
        for old, _, length in _crossing(runs):
            reordered[old : old + length] = b"\1" * length
        for marks, flags in (self.above_cut, above), (self.below_cut, below), (self.reordered, reordered):
            marks.set(before.flagged(flags), CHANGED)

    def record_tidied(self, identity: Identity, start: int, stop: int) -> None:
        if start < stop:
            self.added.set(identity.pieces(start, stop), TIDIED)
        else:
            self.above_cut.set(identity.pieces(max(start - 1, 0), start), TIDIED)
            self.below_cut.set(identity.pieces(start, min(start + 1, identity.count)), TIDIED)

    def clear(self, ids: Sequence[Span]) -> None:
        for marks in filter(None, self.marks):
            marks.set(ids, 0)

    def take(self, other: "Unseen", ids: Sequence[Span]) -> None:
        """Add what `other` holds for these lines."""
        for mine, theirs in zip(self.marks, other.marks, strict=True):
            mine.set([stretch[:2] for span in ids for stretch in theirs.within(*span)], CHANGED)

    def between(self, identity: Identity, start: int, stop: int, keeps_them: bool = False) -> list[Span]:
        """The lines that must be shown before `start..stop` can be edited as a range."""
        found = [
            *identity.marked(self.added, start, stop),
            *identity.marked(self.above_cut, start, stop - 1),
            *identity.marked(self.below_cut, start + 1, stop),
            # A block that holds an end of the range moved with that end, not into the range.
            *identity.marked(self.reordered, *identity.inner(start, stop)),
        ]
        return merged((first, end) for first, end, kind in found if kind == CHANGED or not keeps_them)

    def touches(self, identity: Identity, span: Span) -> bool:
        return any(kind == CHANGED for marks in self.marks for *_, kind in identity.marked(marks, *span))

    def everywhere(self, identity: Identity) -> list[Span]:
        return merged(stretch[:2] for marks in self.marks for stretch in identity.marked(marks, 0, identity.count))

    def anywhere(self, identity: Identity) -> bool:
        return any(next(identity.marked(marks, 0, identity.count), None) for marks in self.marks)


def _crossing(runs: Sequence[Run]) -> Iterator[Run]:
    """Each run that is out of order with another."""
    olds = list(map(itemgetter(0), runs))
    highest_so_far, lowest_to_come = accumulate(olds, max), reversed([*accumulate(reversed(olds), min)])
    return compress(runs, map(ne, highest_so_far, lowest_to_come))
