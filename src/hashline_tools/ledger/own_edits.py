"""When the session's own edits did what, by line id. Anchors last through these edits; this finds the exceptions."""

from collections.abc import Collection, Iterable, Iterator, Sequence
from itertools import chain
from operator import itemgetter
from typing import Any, NamedTuple, TypeVar

from ..text.intervals import Marks, Span, merged
from ..text.lines import Text
from ..text.splice import Change
from .identity import Identity
from .tidying import Gap


class Arrival(NamedTuple):
    """Old lines that came to their places by one call's moves or one undo.

    It is news to anchors from `since` up to `date`.
    """

    since: int
    date: int
    is_move: bool
    lines: Marks  # by id: a number for each block that came as one

    def brought_without(self, line_id: int, other_id: int) -> bool:
        return self.lines[line_id] not in (0, self.lines[other_id])


class Retouch(NamedTuple):
    """Lines that one call changed without printing them all, so that they keep their ids. Dated like an `Arrival`."""

    since: int
    date: int
    swaps: list[tuple[str, str]] | None  # each old and new text, if they are few; None for a change of indentation
    lines: Marks


News = TypeVar("News", Arrival, Retouch)


def dumped(news: Arrival | Retouch) -> tuple[Any, ...]:
    return *news[:3], news.lines.bounds, news.lines.values


def restored(kind: type[News], since: int, date: int, detail: Any, bounds: list[int], values: list[int]) -> News:
    marks = Marks()
    marks.bounds, marks.values = bounds, values
    return kind(since, date, detail, marks)


class OwnEdits:
    def __init__(self) -> None:
        self.written = Marks()
        # Lines that were inserted, not put in place of others, as seen from the line above and the one below.
        self.inserted_below, self.inserted_above = Marks(), Marks()
        self.above_cut, self.below_cut = Marks(), Marks()  # the lines beside a deletion
        self.tidied = Marks()  # the lines that a formatter has made of them
        self.arrivals: list[Arrival] = []
        self.retouches: list[Retouch] = []

    @property
    def marks(self) -> tuple[Marks, ...]:
        return self.written, self.inserted_below, self.inserted_above, self.above_cut, self.below_cut, self.tidied

    @property
    def _in_news(self) -> list[Marks]:
        return [arrival.lines for arrival in self.arrivals] + [retouch.lines for retouch in self.retouches]

    def record(self, before: Identity, change: Change, after: Identity, date: int) -> None:
        self.written.set([(before.next_id, after.next_id)], date)
        moves, patches = Arrival(0, date, True, Marks()), Retouch(0, date, [], Marks())
        shifts = Retouch(0, date, None, Marks())
        for block, ((start, stop, lines, origin, _, is_indented, _), at) in enumerate(change.placed, 1):
            ids = after.pieces(at, at + len(lines))
            if origin is not None:
                if start == stop:
                    moves.lines.set(ids, block)
                if is_indented:
                    shifts.lines.set(ids, 1)
                for line in _patched(change.before.raw(origin, origin + len(lines)), lines, is_indented):
                    patches.lines.set(after.pieces(at + line, at + line + 1), 1)
            elif not lines and start < stop:
                self.above_cut.set(after.pieces(max(at - 1, 0), at), date)
                self.below_cut.set(after.pieces(at, min(at + 1, after.count)), date)
            elif lines:
                for marks, edge in (self.inserted_below, 0), (self.inserted_above, -1):
                    if _adds_at_edge(change.before, (start, stop), lines, edge):
                        marks.set(ids, date)
                    # An inserted line that is rewritten is still an inserted one.
                    elif marks and (inserted := marks[before.id_at(stop - 1 if edge else start)]):
                        marks.set(ids, inserted)
        self.arrivals += [moves] if moves.lines else []
        self.retouches += [retouch for retouch in (shifts, patches) if retouch.lines]

    def note_swaps(self, swaps: Collection[tuple[str, str]], date: int) -> None:
        """What the edit of that date replaced with what."""
        if self.retouches and (latest := self.retouches[-1]).date == date and latest.swaps is not None:
            latest.swaps.extend(swaps)

    def record_undo(self, undone: int, change: Change, after: Identity, date: int) -> None:
        """To anchors from before the edit of date `undone`, nothing has happened."""
        self.arrivals = [arrival for arrival in self.arrivals if arrival.date != undone]
        for marks in self.above_cut, self.below_cut:
            marks.set([cut[:2] for cut in marks.stretches() if cut[2] == undone], 0)
        reverted = [retouch for retouch in self.retouches if retouch.date == undone]
        self.retouches = [retouch for retouch in self.retouches if retouch.date != undone]
        for _, _, swaps, lines in reverted:
            self.retouches.append(Retouch(undone, date, swaps and [(new, old) for old, new in swaps], lines))
        returned, moved = (Arrival(undone, date, is_move, Marks()) for is_move in (False, True))
        for block, (splice, at) in enumerate(change.placed, 1):
            if splice.lines and splice.origin != splice.start:
                arrival = returned if splice.origin is None else moved
                arrival.lines.set(after.pieces(at, at + len(splice.lines)), block)
        self.arrivals += [arrival for arrival in (returned, moved) if arrival.lines]

    def worked(self) -> Marks:
        """The lines that the session has changed or moved, or has deleted others beside."""
        return _newest(chain(*map(Marks.stretches, [self.written, self.above_cut, self.below_cut, *self._in_news])))

    def record_tidying(self, before: Identity, gaps: Sequence[Gap], after: Identity) -> None:
        """What a formatter makes of some lines has their history."""
        moved = ((*ids[:2], move.date) for move in self.arrivals if move.is_move for ids in move.lines.stretches())
        added = _newest(chain(self.inserted_below.stretches(), self.inserted_above.stretches(), moved))
        gone = _newest((*ids, 1) for gap in gaps for ids in before.pieces(*gap.old))
        inherited = [self.written, self.inserted_below, self.inserted_above]
        inherited += [marks for marks in self._in_news if marks.overlaps(gone)]
        for gap in gaps:
            old, (start, stop) = gap.old, gap.new
            ids = after.pieces(start, stop)
            self.tidied.set(ids, 1)
            for marks in inherited:
                if value := before.highest(marks, old):
                    marks.set(ids, value)
            # Blank lines beside an insert are there for its sake.
            for marks in (self.inserted_below, self.inserted_above) if gap.is_blank else ():
                marks.set(ids, before.highest(added, gap.surroundings(before.count)))
            emptied = 0 if ids else before.highest(self.written, old)
            for marks, line in (self.above_cut, stop - 1), (self.below_cut, start):
                if 0 <= line < after.count and (date := max(emptied, before.highest(marks, old))):
                    marks.set(after.pieces(line, line + 1), max(date, marks[after.id_at(line)]))

    def inserted_beside(self, line_id: int, neighbour_id: int, below: bool, issued: int) -> int:
        """When the neighbour was put there, if that was after an anchor of the line was issued and the line moved."""
        moved = 0
        for move in _news_to(issued, self.arrivals):
            if move.is_move and move.brought_without(line_id, neighbour_id):
                issued = move.date
                break
            moved = moved or move.date * (move.is_move and move.brought_without(neighbour_id, line_id))
        date = max(moved, (self.inserted_below if below else self.inserted_above)[neighbour_id])
        return date if date > issued else 0

    def parted(self, line_id: int, other_id: int, issued: int) -> bool:
        """Whether a move took the line away from the other after its anchor was issued."""
        return any(move.brought_without(line_id, other_id) for move in _news_to(issued, self.arrivals))

    def retouched(
        self, identity: Identity, span: Span, issued: int, looked: Marks
    ) -> Iterator[tuple[Retouch, list[Span]]]:
        """Each retouch in `span` since `issued`, with its places that have not been looked at since."""
        for retouch in _news_to(issued, self.retouches):
            stretches = identity.marked(retouch.lines, *span)
            places = [at for *each, _ in stretches for at in identity.unmarked(looked, each[0], each[1], retouch.date)]
            if places:
                yield retouch, places

    def newer(self, identity: Identity, span: Span, issued: int, looked: Marks, with_cuts: bool) -> list[Span]:
        """The places in `span` that have changed since `issued`, and have not been looked at since."""
        start, stop = span
        changed = list(identity.marked(self.written, start, stop))
        if with_cuts:
            changed += identity.marked(self.above_cut, start, stop - 1)
            changed += identity.marked(self.below_cut, start + 1, stop)
        for arrival in _news_to(issued, self.arrivals):
            own_block, arrived = arrival.lines[identity.id_at(start)], identity.marked(arrival.lines, start, stop)
            changed += [(first, end, arrival.date) for first, end, block in arrived if block != own_block]
        news = (stretch for stretch in changed if stretch[2] > issued)
        return merged(place for stretch in news for place in identity.unmarked(looked, *stretch))


def _newest(dated: Iterable[tuple[int, int, int]]) -> Marks:
    marks = Marks()
    for first, stop, date in sorted(dated, key=itemgetter(2)):
        marks.set([(first, stop)], date)
    return marks


def _adds_at_edge(text: Text, span: Span, new: Sequence[bytes], edge: int) -> bool:
    """A rewrite is an insert too where it fills a blank line, or retypes the old line there further in."""
    start, stop = span
    line = stop - 1 if edge else start
    if start == stop or (not text.raw(line, line + 1)[0].strip() and new[edge].strip()):
        return True
    if len(new) <= stop - start:
        return False
    old = text.raw(start, stop)
    retyped = new[: len(old)] if edge else new[-len(old) :]
    return list(retyped) == old or (old[edge] != new[edge] and old[edge] in new)


def _patched(before: Sequence[bytes], after: Sequence[bytes], is_indented: bool) -> list[int]:
    """Which lines have changed in more than their ending and a new indentation."""
    ignored = b"\r \t" if is_indented else b"\r"
    pairs = enumerate(zip(before, after, strict=True))
    return [at for at, (old, new) in pairs if old != new and old.strip(ignored) != new.strip(ignored)]


def _news_to(issued: int, all_news: Sequence[News]) -> Iterator[News]:
    for news in reversed(all_news):
        if news.date <= issued:
            return
        if news.since <= issued:
            yield news
