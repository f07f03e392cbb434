"""When the session's own edits did what, by line id. Anchors last through these edits; this finds the exceptions."""

from collections.abc import Iterator, Sequence
from typing import NamedTuple

from ..text.intervals import Marks, Span, merged
from ..text.splice import Change
from .identity import Identity


class Arrival(NamedTuple):
    """Old lines that came to a place, by a move or an undo. It is news to anchors from `since` up to `date`."""

    since: int
    date: int
    ids: Sequence[Span]
    is_move: bool

    def holds(self, line_id: int) -> bool:
        return any(first <= line_id < stop for first, stop in self.ids)


class OwnEdits:
    def __init__(self) -> None:
        self.written = Marks()
        # Lines that were inserted, not put in place of others, as seen from the line above and the one below.
        self.inserted_below, self.inserted_above = Marks(), Marks()
        self.above_cut, self.below_cut = Marks(), Marks()  # the lines beside a deletion
        self.arrivals: list[Arrival] = []

    @property
    def marks(self) -> tuple[Marks, ...]:
        return self.written, self.inserted_below, self.inserted_above, self.above_cut, self.below_cut

    def record(self, before: Identity, change: Change, after: Identity, date: int) -> None:
        self.written.set([(before.next_id, after.next_id)], date)
        for (start, stop, lines, origin, _), at in change.placed:
            ids = list(after.pieces(at, at + len(lines)))
            if origin is not None:
                self.arrivals += [Arrival(0, date, ids, True)] if ids else []
            elif not lines and start < stop and 0 < at < after.count:
                self.above_cut.set(after.pieces(at - 1, at), date)
                self.below_cut.set(after.pieces(at, at + 1), date)
            elif lines:
                # An inserted line that is rewritten is still an inserted one.
                for marks, edge in (self.inserted_below, start), (self.inserted_above, stop - 1):
                    if inserted := date if start == stop else marks[before.id_at(edge)]:
                        marks.set(ids, inserted)

    def record_undo(self, undone: int, change: Change, after: Identity, date: int) -> None:
        """To anchors from before the edit of date `undone`, nothing has happened."""
        self.arrivals = [arrival for arrival in self.arrivals if arrival.date != undone]
        for marks in self.above_cut, self.below_cut:
            marks.set([cut[:2] for cut in marks.within(0, after.next_id) if cut[2] == undone], 0)
        for splice, at in change.placed:
            if splice.lines and splice.origin != splice.start:
                ids = list(after.pieces(at, at + len(splice.lines)))
                self.arrivals.append(Arrival(undone, date, ids, splice.origin is not None))

    def inserted_beside(self, line_id: int, neighbour_id: int, below: bool, issued: int) -> bool:
        """Whether the neighbour was put there after an anchor of the line was issued."""
        if (self.inserted_below if below else self.inserted_above)[neighbour_id] > issued:
            return True
        return any(move.is_move and move.holds(neighbour_id) > move.holds(line_id) for move in self._news_to(issued))

    def parted(self, line_id: int, other_id: int, issued: int) -> bool:
        """Whether a move took the line away from the other after its anchor was issued."""
        return any(move.holds(line_id) > move.holds(other_id) for move in self._news_to(issued))

    def newer(self, identity: Identity, span: Span, issued: int, looked: Marks, with_cuts: bool) -> list[Span]:
        """The places in `span` that have changed since `issued`, and have not been looked at since."""
        start, stop = span
        changed = list(identity.marked(self.written, start, stop))
        if with_cuts:
            changed += identity.marked(self.above_cut, start, stop - 1)
            changed += identity.marked(self.below_cut, start + 1, stop)
        for arrival in self._news_to(issued):
            if not arrival.holds(identity.id_at(start)):
                arrived = Marks()
                arrived.set(arrival.ids, arrival.date)
                changed += identity.marked(arrived, start, stop)
        news = (stretch for stretch in changed if stretch[2] > issued)
        return merged(place for stretch in news for place in identity.unmarked(looked, *stretch))

    def _news_to(self, issued: int) -> Iterator[Arrival]:
        for arrival in reversed(self.arrivals):
            if arrival.date <= issued:
                return
            if arrival.since <= issued:
                yield arrival
