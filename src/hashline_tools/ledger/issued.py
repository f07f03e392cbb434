"""Every anchor that a session has printed for one file. An anchor names one line for good.

They lie on shelves by line number. A stored shelf stays packed until it is used, so a call pays for the lines that it
touches and not for the length of the session. The rows of a page share one record.
"""

import marshal
from bisect import bisect_left, bisect_right
from collections.abc import Iterator, Sequence
from itertools import chain
from typing import NamedTuple

from . import anchors
from .anchors import HASH_BITS, Anchor
from .identity import Identity

SHELF_LINES = 128
# What a record costs by itself, in anchors. So a session forgets old ones before one line number has had them all.
RECORD_WEIGHT = 8
_BARRED = -1  # the owner of an anchor that must never be issued

# How far the line's id is from the anchor's line, then the three dates of `Issue`. Plain, to be stored.
Record = tuple[int, int, int, int]
Shelf = dict[int, Record]  # by the anchor's code


class Issue(NamedTuple):
    line_id: int
    first: int  # when it was first printed
    latest: int
    looked: int  # when a read, grep or refusal last printed it


class Issued:
    def __init__(self, packed: dict[int, bytes] | None = None, weight: int = 0) -> None:
        self.weight = weight
        self._packed = packed or {}  # the shelves that have not changed since `dump`
        self._shelves: dict[int, Shelf] = {}

    def dump(self) -> tuple[dict[int, bytes], int]:
        for number in self._shelves.keys() - self._packed.keys():
            self._packed[number] = marshal.dumps(self._shelves[number])
        return self._packed, self.weight

    def find(self, anchor: Anchor) -> Issue | None:
        record = self._shelf(anchor.line // SHELF_LINES).get(anchor.code)
        if not record or (line_id := anchor.line + record[0]) == _BARRED:
            return None
        return Issue(line_id, *record[1:])

    def everything(self) -> Iterator[tuple[int, Issue]]:
        for code, (shift, first, latest, looked) in self._records():
            yield code, Issue((code >> HASH_BITS) + shift, first, latest, looked)

    def with_letters(self, letters: str) -> Iterator[Anchor]:
        """The anchors that have this hash, whatever their line number."""
        hash_, size = anchors.hash_of(letters), SHELF_LINES << HASH_BITS
        for number in self._numbers():
            codes = range(number * size + hash_, (number + 1) * size, 1 << HASH_BITS)
            for code in filter(self._shelf(number).__contains__, codes):
                yield Anchor(anchors.name_of(code, "#"), code >> HASH_BITS)

    def settle_clashes(self, codes: list[int], identity: Identity) -> None:
        """Where another line has had one of these anchors, put the next one that no other has."""
        for number, first, stop, shift in _stretches(codes, identity) if self.weight else ():
            shelf = self._shelf(number)
            for at in range(first, stop) if shelf else ():
                if (record := shelf.get(codes[at])) and record[0] != shift:
                    others = anchors.after(codes[at])
                    codes[at] = next(code for code in others if code not in shelf or shelf[code][0] == shift)

    def record(self, codes: Sequence[int], identity: Identity, date: int, looked: bool) -> None:
        for number, first, stop, shift in _stretches(codes, identity):
            shelf, was, now = self._changing(number), None, (shift, date, date, date * looked)
            size = len(shelf)
            for code in codes[first:stop]:
                if (old := shelf.get(code)) is not was:
                    was, now = old, (shift, old[1] if old else date, date, date if looked else old[3] if old else 0)
                shelf[code] = now
            if len(shelf) > size:
                self.weight += len(shelf) - size + RECORD_WEIGHT

    def adopt(self, code: int, issue: Issue) -> bool:
        """An anchor from another file, unless it is taken here."""
        line = code >> HASH_BITS
        if is_free := code not in (shelf := self._changing(line // SHELF_LINES)):
            shelf[code] = issue.line_id - line, *issue[1:]
            self.weight += 1
        return is_free

    def bar(self, anchor: Anchor, date: int) -> None:
        """See to it that an anchor which was never issued never will be."""
        if anchors.hash_of(anchor.letters) and anchor.code not in (shelf := self._changing(anchor.line // SHELF_LINES)):
            shelf[anchor.code] = _BARRED - anchor.line, date, date, 0
            self.weight += 1 + RECORD_WEIGHT

    def forget_older_half(self) -> None:
        by_age = sorted(self._records(), key=lambda item: item[1][2])
        kept = by_age[len(by_age) // 2 :]
        self.weight = len(kept) + RECORD_WEIGHT * len({record for _, record in kept})
        self._packed, self._shelves = {}, {}
        for code, record in kept:
            self._shelves.setdefault((code >> HASH_BITS) // SHELF_LINES, {})[code] = record

    def _records(self) -> Iterator[tuple[int, Record]]:
        return chain.from_iterable(self._shelf(number).items() for number in self._numbers())

    def _numbers(self) -> list[int]:
        return sorted(self._shelves.keys() | self._packed.keys())

    def _shelf(self, number: int) -> Shelf:
        if number not in self._shelves:
            if number not in self._packed:
                return {}
            self._shelves[number] = marshal.loads(self._packed[number])
        return self._shelves[number]

    def _changing(self, number: int) -> Shelf:
        shelf = self._shelves[number] = self._shelf(number)
        self._packed.pop(number, None)
        return shelf


def _stretches(codes: Sequence[int], identity: Identity) -> Iterator[tuple[int, int, int, int]]:
    """Sorted anchors that share a shelf and a piece: the shelf, their span, and how far their lines' ids are."""
    first, starts = 0, identity.starts
    while first < len(codes):
        line = codes[first] >> HASH_BITS
        number, piece = line // SHELF_LINES, bisect_right(starts, line) - 1
        stop = bisect_left(codes, min(starts[piece + 1], (number + 1) * SHELF_LINES) << HASH_BITS, first)
        yield number, first, stop, identity.firsts[piece] - starts[piece]
        first = stop
