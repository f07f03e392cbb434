"""Lines that move to another file take along their anchors, and the dates that say how those may be used.

To the file that receives them it is then a move like one within it.
"""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from itertools import accumulate
from operator import attrgetter
from typing import NamedTuple

from ..text.intervals import Marks, Span
from .ledger import Ledger
from .own_edits import Arrival, News, Retouch

DEPARTURES_KEPT = 1000


class Block(NamedTuple):
    """Lines that one op moved."""

    ids: Sequence[Span]  # in the file that they left
    receiver: Ledger
    file_name: str
    line: int  # where they start now
    is_indented: bool


def hand_over(source: Ledger, blocks: Sequence[Block]) -> None:
    """Straight after each receiver's `commit`. Before that, its clock must have caught up with the source's."""
    moved = _Moved(blocks)
    for block in blocks:
        source.departures += [(*ids, block.file_name) for ids in block.ids]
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
    for code, issue in source.issued.everything():
        if (home := moved.home_of(issue.line_id)) and issue.latest >= source.retired[issue.line_id]:
            receiver, line_id = home
            if not receiver.issued.adopt(code, issue._replace(line_id=line_id)):
                receiver.namesakes[code] = line_id, receiver.clock


def _arrive(block: Block) -> None:
    """The receiver took them for newly written lines."""
    own, identity, date = block.receiver.own, block.receiver.identity, block.receiver.clock
    *starts, stop = accumulate((stop - first for first, stop in block.ids), initial=block.line)
    for line in *starts, stop:
        identity.start_piece_at(line)
    ids = identity.pieces(block.line, stop)
    for marks in own.marks:
        marks.set(ids, 0)
    if not own.arrivals or own.arrivals[-1].date != date:
        own.arrivals.append(Arrival(0, date, True, Marks()))
    own.arrivals[-1].lines.set(ids, -1 - block.line)  # apart from the numbers of that call's other blocks
    if block.is_indented:
        own.retouches.append(shift := Retouch(0, date, None, Marks()))
        shift.lines.set(ids, 1)


class _Moved:
    """From the source's ids to the receivers'."""

    def __init__(self, blocks: Sequence[Block]) -> None:
        self._numbers = Marks()
        self._ways: dict[int, tuple[Ledger, int]] = {}  # by number: the receiver, and how far the ids shift
        for block in blocks:
            new_id = block.receiver.identity.id_at(block.line)
            for first, stop in block.ids:
                self._numbers.set([(first, stop)], number := len(self._ways) + 1)
                self._ways[number] = block.receiver, new_id - first
                new_id += stop - first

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
