"""Lines that move to another file take along their anchors, and the dates that say how those may be used.

To the file that receives them it is then a move like one within it.
"""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from operator import attrgetter
from typing import NamedTuple

from ..text.intervals import Marks, Span
from .ledger import Ledger
from .own_edits import Arrival, News, Retouch

DEPARTURES_KEPT = 1000


class Block(NamedTuple):
    """Lines that one op moved."""

    kept: Sequence[tuple[int, int, int]]  # the old ids of those that it did not patch, and how far in they are
    receiver: Ledger
    file_name: str
    span: Span
    is_indented: bool

    def pieces(self) -> Iterator[tuple[Span, int]]:
        """Old ids, and the line where they start now. A last blank line can have been dropped."""
        start, end = self.span
        for first, stop, offset in self.kept:
            if (line := start + offset) < end:
                yield (first, min(stop, first + end - line)), line


def hand_over(source: Ledger, blocks: Sequence[Block]) -> None:
    """Straight after each receiver's `commit`. Before that, its clock must have caught up with the source's."""
    moved = _Moved(blocks, source)
    for block in blocks:
        source.departures += [(*ids, block.file_name) for ids, _ in block.pieces()]
        _arrive(block)
    del source.departures[:-DEPARTURES_KEPT]
    for index, marks in enumerate(source.all_marks):
        for receiver, ids, value in moved.stretches_of(marks):
            receiver.all_marks[index].set([ids], value)
    for receiver, arrival in moved.parts_of(source.own.arrivals):
        receiver.own.arrivals.append(arrival)
    for receiver, retouch in moved.parts_of(source.own.retouches):
        receiver.own.retouches.append(retouch)
    for receiver in {block.receiver for block in blocks}:
        receiver.own.arrivals.sort(key=attrgetter("date"))
        receiver.own.retouches.sort(key=attrgetter("date"))
        for call_id, dates in source.shown_by.items():
            receiver.shown_by[call_id] = sorted({*receiver.shown_by.get(call_id, ()), *dates})
    for line_id, is_whole in source.long_lines.items():
        if home := moved.home_of(line_id):
            home[0].long_lines[home[1]] = is_whole
    for code, (line_id, date) in source.namesakes.items():
        if date > source.retired[line_id] and (home := moved.home_of(line_id)):
            home[0].namesakes[code] = home[1], home[0].clock
    for code, issue in source.issued.everything():
        if home := moved.home_of(issue.line_id):
            receiver, line_id = home
            is_live = issue.latest >= source.retired[issue.line_id]
            if not receiver.issued.adopt(code, issue._replace(line_id=line_id)) and is_live:
                receiver.namesakes[code] = line_id, receiver.clock


def _arrive(block: Block) -> None:
    """The receiver took them for newly written lines."""
    own, identity, date = block.receiver.own, block.receiver.identity, block.receiver.clock
    ids = identity.pieces(*block.span)
    for (first, stop), line in block.pieces():
        identity.start_piece_at(line)
        identity.start_piece_at(line + stop - first)
        own.written.set(identity.pieces(line, line + stop - first), 0)
    for marks in own.inserted_below, own.inserted_above:
        marks.set(ids, 0)
    if not own.arrivals or own.arrivals[-1].date != date:
        own.arrivals.append(Arrival(0, date, True, Marks()))
    own.arrivals[-1].lines.set(ids, -1 - block.span[0])  # apart from the numbers of that call's other blocks
    if block.is_indented:
        if not own.retouches or own.retouches[-1][1:3] != (date, None):
            own.retouches.append(Retouch(0, date, None, Marks()))
        own.retouches[-1].lines.set(ids, 1)


class _Moved:
    """From the source's ids to the receivers'."""

    def __init__(self, blocks: Sequence[Block], source: Ledger) -> None:
        self._numbers = Marks()
        self._ways: dict[int, tuple[Ledger, int]] = {}  # by number: the receiver, and how far the ids shift
        for block in blocks:
            for ids, line in block.pieces():
                self._add(ids, block.receiver, block.receiver.identity.id_at(line))
        # A line that a formatter has made others of needs an id there too, which no line has.
        for line_id, (first, count) in source.reflowed.items():
            if (home := self.home_of(first)) and self._numbers[first] == self._numbers[first + count - 1]:
                receiver, new_first = home
                receiver.reflowed[spare := receiver.identity.next_id] = new_first, count
                receiver.identity.next_id += 1
                self._add((line_id, line_id + 1), receiver, spare)

    def _add(self, ids: Span, receiver: Ledger, new_first: int) -> None:
        self._numbers.set([ids], number := len(self._ways) + 1)
        self._ways[number] = receiver, new_first - ids[0]

    def home_of(self, line_id: int) -> tuple[Ledger, int] | None:
        way = self._ways.get(self._numbers[line_id])
        return way and (way[0], line_id + way[1])

    def stretches_of(self, marks: Marks) -> Iterator[tuple[Ledger, Span, int]]:
        for start, end, value in marks.stretches():
            for first, stop, number in self._numbers.within(start, end):
                receiver, shift = self._ways[number]
                yield receiver, (first + shift, stop + shift), value

    def parts_of(self, all_news: Sequence[News]) -> Iterator[tuple[Ledger, News]]:
        for news in all_news:
            parts = defaultdict[Ledger, Marks](Marks)
            for receiver, ids, value in self.stretches_of(news.lines):
                parts[receiver].set([ids], value)
            for receiver, marks in parts.items():
                yield receiver, news._replace(lines=marks)
