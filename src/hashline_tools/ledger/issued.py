"""Every anchor that a session has printed for one file. An anchor names one line for good.

A page of rows is one dated entry, with a NUL for each line that it leaves out.
It is cut only where it crosses into the next shelf of line numbers.
"""

import struct
from bisect import bisect_right
from collections.abc import Iterable, Iterator
from functools import cache
from itertools import groupby
from typing import NamedTuple

from ..text.intervals import Span
from . import anchors
from .anchors import Anchor
from .identity import Identity

SHELF_LINES = 128
ENTRY_WEIGHT = 8  # what an entry costs by itself, in anchors
_BARRED = -1  # the owner of an anchor that must never be issued

# First line, a packed hash for each line, their packed ids, then the three dates of `Issue`. Plain, to be stored.
Entry = tuple[int, str, bytes, int, int, int]


class Issue(NamedTuple):
    line_id: int
    first: int  # when it was first printed
    latest: int
    looked: int  # when a read, grep or refusal last printed it


class Issued:
    def __init__(self) -> None:
        self.shelves: dict[int, list[Entry]] = {}  # each in order of printing
        self.weight = 0

    def find(self, anchor: Anchor) -> Issue | None:
        entries = self._holding(anchor)
        if not entries or (line_id := _owner(entries[0], anchor.line)) == _BARRED:
            return None
        _, _, _, firsts, latests, lookeds = zip(*entries, strict=True)
        return Issue(line_id, min(firsts), max(latests), max(lookeds))

    def with_letters(self, letters: str) -> Iterator[Anchor]:
        """The anchors that have this hash, whatever their line number."""
        hash_ = anchors.pack(letters)
        for entries in self.shelves.values() if hash_ else ():
            for start, hashes, *_ in entries:
                at = -1
                while (at := hashes.find(hash_ or "", at + 1)) >= 0:
                    yield Anchor(f"{start + at + 1}#{letters}", start + at)

    def free_of_clashes(self, start: int, hashes: str, identity: Identity) -> str:
        """The formula's hashes, but where another line has had an anchor, the next one that none has."""
        return "".join(
            self._settled(first, hashes[first - start : stop - start], identity)
            for first, stop in _by_shelf(start, start + len(hashes))
        )

    def record(self, start: int, hashes: str, identity: Identity, date: int, looked: bool) -> None:
        for first, stop in _by_shelf(start, start + len(hashes)):
            if not (held := hashes[first - start : stop - start]).strip("\0"):
                continue
            entries = self.shelves.setdefault(first // SHELF_LINES, [])
            page = first, held, _packed_ids(first, identity.pieces(first, stop))
            if same := next((entry for entry in entries if entry[0] == first and entry[:3] == page), None):
                entries.remove(same)
                entries.append((*page, same[3], date, date if looked else same[5]))
            else:
                entries.append((*page, date, date, date if looked else 0))
                self.weight += stop - first + ENTRY_WEIGHT

    def bar(self, anchor: Anchor, date: int) -> None:
        """See to it that an anchor which was never issued never will be."""
        if (hash_ := anchors.pack(anchor.letters)) and not self._holding(anchor):
            entry = anchor.line, hash_, _packed_ids(anchor.line, [(_BARRED, _BARRED + 1)]), date, date, 0
            self.shelves.setdefault(anchor.line // SHELF_LINES, []).insert(0, entry)
            self.weight += 1 + ENTRY_WEIGHT

    def forget_older_half(self) -> None:
        everything = sorted((entry for entries in self.shelves.values() for entry in entries), key=lambda e: e[4])
        self.shelves, excess = {}, self.weight // 2
        for entry in everything:
            if excess > 0:
                excess -= len(entry[1]) + ENTRY_WEIGHT
                self.weight -= len(entry[1]) + ENTRY_WEIGHT
            else:
                self.shelves.setdefault(entry[0] // SHELF_LINES, []).append(entry)

    def _holding(self, anchor: Anchor) -> list[Entry]:
        line, hash_ = anchor.line, anchors.pack(anchor.letters)
        entries = self.shelves.get(line // SHELF_LINES, ())
        return [entry for entry in entries if (at := line - entry[0]) >= 0 and entry[1][at : at + 1] == hash_]

    def _settled(self, start: int, hashes: str, identity: Identity) -> str:
        width, stop = len(hashes), start + len(hashes)
        shelf = self.shelves.get(start // SHELF_LINES, ())
        entries = [entry for entry in shelf if entry[0] < stop and entry[0] + len(entry[1]) > start]
        page = entries and (start, hashes, _packed_ids(start, identity.pieces(start, stop)))
        if not entries or any(entry[0] == start and entry[:3] == page for entry in entries):
            return hashes
        # A row for each entry, so that a column holds every hash that one line number has had.
        grid = "".join(
            [
                ("\0" * (at - start) + held[max(start - at, 0) : stop - at]).ljust(width, "\0")
                for at, held, *_ in entries
            ]
        )
        columns = [grid[offset::width] for offset in range(width)]
        settled, line = list(hashes), start
        for holder, rows in groupby(map(str.rfind, columns, hashes)):
            first, line = line, line + len(list(rows))
            for clash in _owned_by_others(entries[holder], first, line, identity) if holder >= 0 else ():
                if hashes[clash - start] == "\0":
                    continue
                column = columns[clash - start]
                newest = len(column.rstrip("\0")) - 1
                own = column[newest] if _owner(entries[newest], clash) == identity.id_at(clash) else ""
                settled[clash - start] = _next_free(hashes[clash - start], column.replace(own, "") if own else column)
        return "".join(settled)


def _next_free(hash_: str, taken: str) -> str:
    """One character longer once all of a length are taken."""
    for length in range(anchors.length_of(hash_), anchors.LONGEST + 1):
        at = ord(hash_) % 16**length
        if free := _in_turn(length)[at : at + min(len(taken) + 1, 16**length)].lstrip(taken):
            return free[0]
    raise AssertionError("a session forgets old anchors before one line number has had them all")


@cache
def _in_turn(length: int) -> str:
    """Every hash of a length, twice over, so that any of them starts a slice that holds all."""
    return anchors.packed(range(16**length), length) * 2


def _by_shelf(start: int, stop: int) -> Iterator[Span]:
    while start < stop:
        yield start, (start := min(stop, (start // SHELF_LINES + 1) * SHELF_LINES))


def _packed_ids(line: int, pieces: Iterable[Span]) -> bytes:
    """The line at which each piece starts, then for each how far its ids are from its lines."""
    starts, shifts = [], []
    for first, stop in pieces:
        starts.append(line)
        shifts.append(first - line)
        line += stop - first
    return struct.pack(f"{2 * len(starts)}q", *starts, *shifts)


def _owner(entry: Entry, line: int) -> int:
    numbers = memoryview(entry[2]).cast("q")
    pieces = len(numbers) // 2
    return line + numbers[pieces + bisect_right(numbers, line, 0, pieces) - 1]


def _owned_by_others(entry: Entry, start: int, stop: int, identity: Identity) -> Iterator[int]:
    breaks = memoryview(entry[2]).cast("q")[: len(entry[2]) // 16]
    for first, end in identity.pieces(start, stop):
        lines = range(start, start := start + end - first)
        one_piece = bisect_right(breaks, lines[0]) == bisect_right(breaks, lines[-1])
        if not one_piece or _owner(entry, lines[0]) != first:
            yield from (line for line in lines if _owner(entry, line) != first + line - lines[0])
