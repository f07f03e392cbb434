"""From anchors to lines, or to the reason why not."""

import re
from collections.abc import Hashable
from enum import Enum, auto
from typing import NamedTuple

from ...errors import Code, quoted
from ...ledger.anchors import Anchor, key_of
from ...ledger.issued import Issue
from ...text.intervals import Span
from ...workspace.open_file import OpenFile
from ..reply import TRUNCATION_NOTE
from . import directions
from .problems import UNTIL_SHOWN, Problems

RETIRED = "retired"
_INSERTED_ROWS = 6


class Use(Enum):
    """What an op does with the lines of a range."""

    KEEPS = auto()  # it moves, copies, wraps or patches them as they are now
    DELETES = auto()
    REWRITES = auto()  # from what the model last saw, which could also bring back what has been deleted since


class Spot(NamedTuple):
    line: int  # without an issue, only a guess
    issue: Issue | None

    @property
    def known_since(self) -> int:
        """When the model last learned what stands around the line."""
        assert self.issue
        return max(self.issue.first, self.issue.looked)


class Locator:
    """Resolves the anchors of one call in one file."""

    def __init__(self, file: OpenFile, problems: Problems, recover: bool) -> None:
        self.file = file
        self.aims: list[Span] = []  # the lines that the call points at, right or wrong
        self.used: list[Anchor] = []
        self.line_ids: list[int] = []
        self.matched: list[int] = []  # the lines that ops without anchors found
        self.recovered: list[tuple[Anchor, int]] = []
        self.never_issued: set[Anchor] = set()
        self._problems = problems
        self._recover = recover

    def line(self, anchor: Anchor, use: Use = Use.KEEPS, *, above: bool = False, below: bool = False) -> int | None:
        """`above`, `below`: the op depends on what stands on that side."""
        spot = self._spot(anchor)
        if not spot.issue:
            return None
        self._check_text(anchor, spot.line, spot.line + 1)
        if use is Use.REWRITES:
            self._check_unpatched(anchor, spot)
        if above or below:
            self._check_side(anchor, spot, below)
        return spot.line

    def span(self, pos: Anchor, end: Anchor | None, use: Use) -> Span | None:
        """The line at `pos`, or the range `pos..end`, checked whole."""
        if not end:
            return None if (line := self.line(pos, use)) is None else (line, line + 1)
        first = self._spot(pos)
        last = first if end.key == pos.key else self._spot(end)
        start, stop, name = first.line, last.line + 1, f"{pos.name}..{end.name}"
        if end.line < pos.line and not (first.issue and last.issue and start < stop):
            self._problems.add(Code.INVALID_ARGS, f"end {end.name} is before pos {pos.name}.")
            return None
        if first.issue and last.issue and (pos.line, end.line) != (first.line, last.line) and self._torn(first, last):
            message = f"the ends of {name} have been moved apart."
            self._problems.add(Code.STALE_ANCHOR, message, self.file, [(start, start + 1), (stop - 1, stop)])
            return None
        if last is not first and start < stop <= self.file.text.count:
            self._check_inside(name, first, last, use, from_elsewhere=not self.never_issued.isdisjoint((pos, end)))
        if not (first.issue and last.issue):
            return None
        if last is first and use is Use.REWRITES:
            self._check_unpatched(pos, first)
        self._check_side(pos, first, below=False)
        self._check_side(end, last, below=True)
        self._check_text(pos, start, stop)
        self._check_text(end, stop - 1, stop)
        return start, stop

    @property
    def binding(self) -> Hashable:
        """For `confirm`, which must find those very lines."""
        return "matched", self.file.target.key, *map(self.file.ledger.identity.id_at, self.matched)

    def _spot(self, anchor: Anchor) -> Spot:
        file, ledger = self.file, self.file.ledger
        if not (issue := ledger.issued.find(anchor)):
            self.never_issued.add(anchor)
            directions.never_issued(self._problems, file, anchor)
            self.aims.append((anchor.line, anchor.line + 1))
            return Spot(max(anchor.line, 0), None)
        self.used.append(anchor)
        self.line_ids.append(issue.line_id)
        in_place = anchor.line < file.text.count and ledger.identity.id_at(anchor.line) == issue.line_id
        if (line := anchor.line if in_place else ledger.identity.line_of(issue.line_id)) is None:
            return Spot(directions.lost(self._problems, file, anchor, issue.line_id), None)
        self.aims.append((line, line + 1))
        if issue.latest < ledger.retired[issue.line_id] and key_of(now := file.anchor(line)) != anchor.key:
            if self._recover:
                self.recovered.append((anchor, line))
            else:
                rows, message = [(line, line + 1)], f"{anchor.name} is now {now}."
                self._problems.add(Code.STALE_ANCHOR, message, file, helpful=rows, named=[line], doubt=RETIRED)
        return Spot(line, issue)

    def _torn(self, first: Spot, last: Spot) -> bool:
        assert first.issue and last.issue
        own, top, bottom = self.file.ledger.own, first.issue.line_id, last.issue.line_id
        return (
            first.line > last.line
            or own.parted(top, bottom, first.known_since)
            or own.parted(bottom, top, last.known_since)
        )

    def _check_inside(self, name: str, first: Spot, last: Spot, use: Use, from_elsewhere: bool) -> None:
        ledger, (start, stop) = self.file.ledger, (first.line, last.line + 1)

        def doubt(message: str, places: list[Span]) -> None:
            if places:
                rows = [(start, start + 1), (stop - 1, stop), *places]
                self._problems.add(Code.STALE_ANCHOR, message, self.file, rows, doubt=UNTIL_SHOWN)

        unseen = ledger.unseen.between(ledger.identity, start, stop, keeps_them=use is Use.KEEPS)
        # With the lines beside them, between which others may have gone.
        framed = [(max(top - 1, start), min(bottom + 1, stop)) for top, bottom in unseen]
        doubt(f"lines inside {name} changed outside this session{directions.at_lines(unseen)}.", framed)
        if use is Use.KEEPS:
            return
        if first.issue and last.issue:
            date = max(first.issue.first, last.issue.first)
            places = ledger.own.newer(ledger.identity, (start, stop), date, ledger.looked, use is Use.REWRITES)
            doubt(f"{name} would discard what your later edit did inside it.", places)
        elif from_elsewhere and ledger.is_seen:
            # Fresh anchors for its ends must not make good a range from before the session's memory.
            unshown = ledger.identity.unmarked(ledger.looked, start, stop, 0)
            doubt(f"this session has not shown all that {name} would discard.", unshown)

    def _check_unpatched(self, anchor: Anchor, spot: Spot) -> None:
        assert spot.issue
        ledger, (line_id, issued, *_) = self.file.ledger, spot.issue
        if ledger.own.arrivals and ledger.own.patched_since(line_id, issued, ledger.looked[line_id]):
            message = f"{anchor.name} would discard what your replace_hits did to that line."
            self._problems.add(Code.STALE_ANCHOR, message, self.file, [(spot.line, spot.line + 1)], doubt=UNTIL_SHOWN)

    def _check_side(self, anchor: Anchor, spot: Spot, below: bool) -> None:
        assert spot.issue
        ledger, count, beside = self.file.ledger, self.file.text.count, spot.line + (1 if below else -1)
        if not 0 <= beside < count:
            return
        neighbour = ledger.identity.id_at(beside)
        if ledger.own.inserted_beside(spot.issue.line_id, neighbour, below, spot.known_since):
            first, stop = ledger.identity.piece_around(beside)
            first, stop = (beside, stop) if below else (first, beside + 1)
            rows = [(spot.line, spot.line + 1), (first, min(first + _INSERTED_ROWS, stop))]
            rows.append((max(stop - _INSERTED_ROWS, first), stop))
            lines = f"line {stop}" if stop - first == 1 else f"lines {first + 1}-{stop}"
            message = (
                f"you have since inserted {lines} {'below' if below else 'above'} {anchor.name}."
                f" This op would stop {'before' if below else 'after'} that."
            )
            self._problems.add(Code.STALE_ANCHOR, message, self.file, rows, doubt=("side", anchor.key, neighbour))

    def _check_text(self, anchor: Anchor, start: int, stop: int) -> None:
        """Text attached to an anchor must be its row's, or the label of its outline row."""
        if not (text := anchor.text.strip()):
            return
        part = re.sub(rf"^\.\.\.|\.\.\.(?:{TRUNCATION_NOTE})?$", "", text)
        lines = (self.file.text.line(line).strip() for line in range(start, stop))
        if not any(line == text or (part != text and part and part in line) for line in lines):
            message = f"the line at {anchor.name} is not {quoted(anchor.text)}."
            self._problems.add(Code.STALE_ANCHOR, message, self.file, [(start, start + 1)])
