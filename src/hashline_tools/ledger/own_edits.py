"""When the session's own edits did what, by line id. Anchors last through these edits; this finds the exceptions."""

from collections.abc import Iterator, Sequence
from typing import Any, Literal, NamedTuple

from ..text.intervals import Marks, Span, merged
from ..text.splice import Change
from .identity import Identity


class Arrival(NamedTuple):
    """Old lines that came to their places by one call's moves or one undo, or that one call patched in place.

    It is news to anchors from `since` up to `date`.
    """

    since: int
    date: int
    kind: Literal["moved", "restored", "patched"]
    blocks: Marks  # by line id: a number for each block that came as one

    def brought_without(self, line_id: int, other_id: int) -> bool:
        return self.kind != "patched" and self.blocks[line_id] not in (0, self.blocks[other_id])

    def dump(self) -> tuple[Any, ...]:
        return *self[:3], self.blocks.bounds, self.blocks.values

    @classmethod
    def restore(cls, dumped: tuple[Any, ...]) -> "Arrival":
        since, date, kind, bounds, values = dumped
        arrival = cls(since, date, kind, Marks())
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
        moves, patches = Arrival(0, date, "moved", Marks()), Arrival(0, date, "patched", Marks())
        for block, ((start, stop, lines, origin, _), at) in enumerate(change.placed, 1):
            ids = after.pieces(at, at + len(lines))
            if origin is not None:
                (patches if start < stop else moves).blocks.set(ids, block)
            elif not lines and start < stop and 0 < at < after.count:
                self.above_cut.set(after.pieces(at - 1, at), date)
                self.below_cut.set(after.pieces(at, at + 1), date)
            elif len(lines) > stop - start or (lines and (self.inserted_below or self.inserted_above)):
                # Retyping the old lines after or before new ones is an insert too.
                old = change.before.raw(start, stop) if len(lines) > stop - start else None
                sides = (self.inserted_below, start, lines[start - stop :]), (self.inserted_above, stop - 1, lines)
                for marks, edge, retyped in sides:
                    is_insert = old is not None and list(retyped[: len(old)]) == old
                    # An inserted line that is rewritten is still an inserted one.
                    if inserted := date if is_insert else marks[before.id_at(edge)]:
                        marks.set(ids, inserted)
        self.arrivals += [arrival for arrival in (moves, patches) if arrival.blocks]

    def record_undo(self, undone: int, change: Change, after: Identity, date: int) -> None:
        """To anchors from before the edit of date `undone`, nothing has happened."""
        self.arrivals = [arrival for arrival in self.arrivals if arrival.date != undone]
        for marks in self.above_cut, self.below_cut:
            marks.set([cut[:2] for cut in marks.within(0, after.next_id) if cut[2] == undone], 0)
        restored, moved, patched = (Arrival(undone, date, kind, Marks()) for kind in ("restored", "moved", "patched"))
        for block, (splice, at) in enumerate(change.placed, 1):
            arrival = restored if splice.origin is None else patched if splice.start < splice.stop else moved
            if splice.lines and (arrival is not moved or splice.origin != splice.start):
                arrival.blocks.set(after.pieces(at, at + len(splice.lines)), block)
        self.arrivals += [arrival for arrival in (restored, moved, patched) if arrival.blocks]

    def latest(self, identity: Identity, span: Span) -> tuple[int, int]:
        """When the session last did anything to these lines, and when it last inserted one of them."""

        def date_in(*all_marks: Marks) -> int:
            return max((date for marks in all_marks for *_, date in identity.marked(marks, *span)), default=0)

        arrived = [arrival for arrival in self.arrivals if date_in(arrival.blocks)]
        moved = [arrival.date for arrival in arrived if arrival.kind == "moved"]
        inserted = max([date_in(self.inserted_below, self.inserted_above), *moved])
        return max([date_in(*self.marks), *(arrival.date for arrival in arrived)]), inserted

    def record_tidied(self, ids: Sequence[Span], written: int, inserted: int) -> None:
        for marks, date in (self.written, written), (self.inserted_below, inserted), (self.inserted_above, inserted):
            marks.set(ids, date)

    def inserted_beside(self, line_id: int, neighbour_id: int, below: bool, issued: int) -> bool:
        """Whether the neighbour was put there after an anchor of the line was issued."""
        if (self.inserted_below if below else self.inserted_above)[neighbour_id] > issued:
            return True
        return any(
            move.kind == "moved" and move.brought_without(neighbour_id, line_id) for move in self._news_to(issued)
        )

    def parted(self, line_id: int, other_id: int, issued: int) -> bool:
        """Whether a move took the line away from the other after its anchor was issued."""
        return any(move.brought_without(line_id, other_id) for move in self._news_to(issued))

    def patched_since(self, line_id: int, issued: int, looked: int) -> bool:
        patches = (arrival for arrival in self._news_to(issued) if arrival.kind == "patched")
        return any(patch.date > looked and patch.blocks[line_id] for patch in patches)

    def newer(self, identity: Identity, span: Span, issued: int, looked: Marks, with_cuts: bool) -> list[Span]:
        """The places in `span` that have changed since `issued`, and have not been looked at since."""
        start, stop = span
        changed = list(identity.marked(self.written, start, stop))
        if with_cuts:
            changed += identity.marked(self.above_cut, start, stop - 1)
            changed += identity.marked(self.below_cut, start + 1, stop)
        for arrival in self._news_to(issued):
            own_block = arrival.kind != "patched" and arrival.blocks[identity.id_at(start)]
            arrived = identity.marked(arrival.blocks, start, stop)
            changed += [(first, end, arrival.date) for first, end, block in arrived if block != own_block]
        news = (stretch for stretch in changed if stretch[2] > issued)
        return merged(place for stretch in news for place in identity.unmarked(looked, *stretch))

    def _news_to(self, issued: int) -> Iterator[Arrival]:
        for arrival in reversed(self.arrivals):
            if arrival.date <= issued:
                return
            if arrival.since <= issued:
                yield arrival
