"""When the session's own edits did what, by line id. Anchors last through these edits; this finds the exceptions."""

from collections.abc import Iterator
from typing import Any, NamedTuple

from ..text.intervals import Marks, Span, merged
from ..text.splice import Change
from .identity import Identity


class Arrival(NamedTuple):
    """Old lines that came to their places by one call's moves or one undo.

    It is news to anchors from `since` up to `date`.
    """

    since: int
    date: int
    is_move: bool
    blocks: Marks  # by line id: a number for each block that came as one

    def brought_without(self, line_id: int, other_id: int) -> bool:
        return self.blocks[line_id] not in (0, self.blocks[other_id])

    def dump(self) -> tuple[Any, ...]:
        return *self[:3], self.blocks.bounds, self.blocks.values

    @classmethod
    def restore(cls, dumped: tuple[Any, ...]) -> "Arrival":
        since, date, is_move, bounds, values = dumped
        arrival = cls(since, date, is_move, Marks())
        arrival.blocks.bounds, arrival.blocks.values = bounds, values
        return arrival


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
        moves = Arrival(0, date, True, Marks())
        for block, ((start, stop, lines, origin, _), at) in enumerate(change.placed, 1):
            ids = list(after.pieces(at, at + len(lines)))
            if origin is not None:
                moves.blocks.set(ids, block)
            elif not lines and start < stop and 0 < at < after.count:
                self.above_cut.set(after.pieces(at - 1, at), date)
                self.below_cut.set(after.pieces(at, at + 1), date)
            elif lines:
                # Retyping the old lines after or before new ones is an insert too.
                old = change.before.raw(start, stop) if len(lines) > stop - start else None
                sides = (self.inserted_below, start, lines[start - stop :]), (self.inserted_above, stop - 1, lines)
                for marks, edge, retyped in sides:
                    is_insert = old is not None and list(retyped[: len(old)]) == old
                    # An inserted line that is rewritten is still an inserted one.
                    if inserted := date if is_insert else marks[before.id_at(edge)]:
                        marks.set(ids, inserted)
        self.arrivals += [moves] if moves.blocks else []

    def record_undo(self, undone: int, change: Change, after: Identity, date: int) -> None:
        """To anchors from before the edit of date `undone`, nothing has happened."""
        self.arrivals = [arrival for arrival in self.arrivals if arrival.date != undone]
        for marks in self.above_cut, self.below_cut:
            marks.set([cut[:2] for cut in marks.within(0, after.next_id) if cut[2] == undone], 0)
        restored, moved = (Arrival(undone, date, is_move, Marks()) for is_move in (False, True))
        for block, (splice, at) in enumerate(change.placed, 1):
            if splice.lines and splice.origin != splice.start:
                (restored if splice.origin is None else moved).blocks.set(
                    after.pieces(at, at + len(splice.lines)), block
                )
        self.arrivals += [arrival for arrival in (restored, moved) if arrival.blocks]

    def inserted_beside(self, line_id: int, neighbour_id: int, below: bool, issued: int) -> bool:
        """Whether the neighbour was put there after an anchor of the line was issued."""
        if (self.inserted_below if below else self.inserted_above)[neighbour_id] > issued:
            return True
        return any(move.is_move and move.brought_without(neighbour_id, line_id) for move in self._news_to(issued))

    def parted(self, line_id: int, other_id: int, issued: int) -> bool:
        """Whether a move took the line away from the other after its anchor was issued."""
        return any(move.brought_without(line_id, other_id) for move in self._news_to(issued))

    def newer(self, identity: Identity, span: Span, issued: int, looked: Marks, with_cuts: bool) -> list[Span]:
        """The places in `span` that have changed since `issued`, and have not been looked at since."""
        start, stop = span
        changed = list(identity.marked(self.written, start, stop))
        if with_cuts:
            changed += identity.marked(self.above_cut, start, stop - 1)
            changed += identity.marked(self.below_cut, start + 1, stop)
        for arrival in self._news_to(issued):
            own_block, arrived = arrival.blocks[identity.id_at(start)], identity.marked(arrival.blocks, start, stop)
            changed += [(first, end, arrival.date) for first, end, block in arrived if block != own_block]
        news = (stretch for stretch in changed if stretch[2] > issued)
        return merged(place for stretch in news for place in identity.unmarked(looked, *stretch))

    def _news_to(self, issued: int) -> Iterator[Arrival]:
        for arrival in reversed(self.arrivals):
            if arrival.date <= issued:
                return
            if arrival.since <= issued:
                yield arrival
