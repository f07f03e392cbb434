"""From anchors to lines, or to the reason why not."""

import re
from collections.abc import Hashable, Sequence
from typing import NamedTuple

from ...errors import Code, quoted
from ...ledger.anchors import Anchor, key_of
from ...ledger.issued import Issue
from ...ledger.unseen import CHANGED
from ...text.intervals import Span
from ...workspace.open_file import OpenFile
from ..reply import TRUNCATION_NOTE
from . import directions, retouched, sides
from .problems import UNTIL_SHOWN, Problems
from .use import Use

RETIRED = "retired"
_INSERTED_ROWS = 6


class Spot(NamedTuple):
    line: int  # without an issue, only a guess
    issue: Issue | None
    reflowed: int = 0  # how many lines a formatter has made of it
    successor: Issue | None = None  # of the anchor that a refusal offers instead, if that was issued before

    @property
    def stop(self) -> int:
        return self.line + (self.reflowed or 1)

    @property
    def known_since(self) -> int:
        """When the model last learned what stands around the line."""
        assert self.issue
        return max(self.issue.first, self.issue.looked)


class Locator:
    """Resolves the anchors of one call in one file."""

    def __init__(self, file: OpenFile, problems: Problems, recover: bool, typed: retouched.Typed) -> None:
        self.file = file
        self.aims: list[Span] = []  # the lines that the call points at, right or wrong
        self.used: list[Anchor] = []
        self.line_ids: dict[int | None, list[int]] = {}  # by op: the lines that it is aimed at
        self.matched: list[int] = []  # the lines that ops without anchors found
        self.recovered: list[tuple[Anchor, int]] = []
        self.never_issued: set[Anchor] = set()
        self._problems = problems
        self._recover = recover
        self._typed = typed

    def line(self, anchor: Anchor, *, below: bool = True, typed: Sequence[str] = ()) -> int | None:
        """The line that an insert goes below, or above. `typed` is its text."""
        if (spot := self._single(anchor, Use.APPENDS if below else Use.PREPENDS, typed)) is None:
            return None
        beside = spot.stop if below else spot.line - 1
        if (date := self._inserted_at(beside, spot)) and (
            not sides.is_emptied(self.file, beside) if below else sides.leads_into(self.file, spot.line, True)
        ):
            self._doubt_side(anchor, spot, beside, date, ", and this would go in between.")
        if not below and self._is_unseen(beside) and sides.is_about(self.file, spot.line):
            self._doubt_outside(anchor, spot, beside)
        return spot.stop - 1 if below else spot.line

    def span(self, pos: Anchor, end: Anchor | None, use: Use, typed: Sequence[str] = ()) -> Span | None:
        """The line at `pos`, or the range `pos..end`, checked whole."""
        if not end:
            return (spot.line, spot.stop) if (spot := self._single(pos, use, typed)) else None
        first = self._spot(pos)
        last = first if end.key == pos.key else self._spot(end)
        start, stop, name = first.line, last.stop, f"{pos.name}..{end.name}"
        if end.line < pos.line and not (first.issue and last.issue and start < stop):
            self._problems.add(Code.INVALID_ARGS, f"end {end.name} is before pos {pos.name}.")
            return None
        if first.issue and last.issue and self._torn(first, last):
            message = f"the ends of {name} have been moved apart."
            self._problems.add(Code.STALE_ANCHOR, message, self.file, [(start, start + 1), (stop - 1, stop)])
            return None
        if (last is not first or first.reflowed) and start < stop <= self.file.text.count:
            self._check_inside(name, first, last, use, from_elsewhere=not self.never_issued.isdisjoint((pos, end)))
        if not (first.issue and last.issue):
            return None
        self._check_retouched(name, (start, stop), max(first.issue.first, last.issue.first), use, typed)
        self._check_edges(pos, first, end, last, use)
        self._check_text(pos, start, stop)
        self._check_text(end, last.line, stop)
        return start, stop

    @property
    def binding(self) -> Hashable:
        """For `confirm`, which must find those very lines."""
        return "matched", self.file.target.key, *map(self.file.ledger.identity.id_at, self.matched)

    def _single(self, anchor: Anchor, use: Use, typed: Sequence[str]) -> Spot | None:
        if not (spot := self._spot(anchor)).issue:
            return None
        if spot.reflowed and use.discards:
            self._check_inside(anchor.name, spot, spot, use, from_elsewhere=False)
        self._check_text(anchor, spot.line, spot.stop)
        self._check_retouched(anchor.name, (spot.line, spot.stop), spot.issue.first, use, typed)
        return spot

    def _spot(self, anchor: Anchor) -> Spot:
        file, ledger = self.file, self.file.ledger
        if not (issue := ledger.issued.find(anchor)):
            self.never_issued.add(anchor)
            directions.never_issued(self._problems, file, anchor)
            self.aims.append((anchor.line, anchor.line + 1))
            return Spot(max(anchor.line, 0), None)
        self.used.append(anchor)
        in_place = anchor.line < file.text.count and ledger.identity.id_at(anchor.line) == issue.line_id
        retired = ledger.retired[issue.line_id]
        if (line := anchor.line if in_place else ledger.identity.line_of(issue.line_id)) is not None:
            spot = Spot(line, issue)
        elif span := ledger.reflowed_as(issue.line_id):
            line, line_id = span[0], ledger.identity.id_at(span[0])
            spot, retired = (
                Spot(line, issue._replace(line_id=line_id), span[1] - line),
                max(retired, ledger.retired[line_id]),
            )
        else:
            return Spot(directions.lost(self._problems, file, anchor, issue.line_id), None)
        self.line_ids.setdefault(self._problems.op, []).append(ledger.identity.id_at(line))
        self.aims.append((line, spot.stop))
        if issue.latest < retired and key_of(file.anchor(line)) != anchor.key:
            if self._recover:
                self.recovered.append((anchor, line))
            else:
                rows, named = [(line, spot.stop)], sorted({line, spot.stop - 1})
                message = f"{anchor.name} is now {'..'.join(map(file.anchor, named))}."
                self._problems.add(Code.STALE_ANCHOR, message, file, helpful=rows, named=named, doubt=RETIRED)
                spot = spot._replace(successor=ledger.issued.find(Anchor(file.anchor(line), line)))
        if ledger.namesakes and (other := ledger.namesake_of(anchor.code, issue.looked)) is not None:
            message = f"{anchor.name} is line {line + 1}. The line that you moved here with it is {file.anchor(other)}."
            rows = [(line, line + 1), (other, other + 1)]
            self._problems.add(Code.STALE_ANCHOR, message, file, rows, doubt=("namesake", ledger.identity.id_at(other)))
        return spot

    def _torn(self, first: Spot, last: Spot) -> bool:
        assert first.issue and last.issue
        own, top, bottom = self.file.ledger.own, first.issue.line_id, last.issue.line_id
        return (
            first.line > last.line
            or own.parted(top, bottom, first.known_since)
            or own.parted(bottom, top, last.known_since)
        )

    def _check_inside(self, name: str, first: Spot, last: Spot, use: Use, from_elsewhere: bool) -> None:
        ledger, (start, stop) = self.file.ledger, (first.line, last.stop)

        def doubt(message: str, places: list[Span]) -> None:
            if places:
                rows = [(start, start + 1), (stop - 1, stop), *places]
                self._problems.add(Code.STALE_ANCHOR, message, self.file, rows, doubt=UNTIL_SHOWN)

        unseen = ledger.unseen.between(ledger.identity, start, stop, keeps_them=not use.discards)
        # With the lines beside them, between which others may have gone.
        framed = [(max(top - 1, start), min(bottom + 1, stop)) for top, bottom in unseen]
        is_layout = unseen and not ledger.unseen.touches(ledger.identity, (start, stop))
        what = "have been reformatted" if is_layout else "changed outside this session"
        doubt(f"lines inside {name} {what}{directions.at_lines(unseen)}.", framed)
        if not use.discards:
            return
        if first.issue and last.issue:
            # A line that has moved back has an older anchor again, and a resend with that must pass too.
            resent = max((first.successor or first.issue).first, (last.successor or last.issue).first)
            date = min(resent, max(first.issue.first, last.issue.first))
            places = ledger.own.newer(ledger.identity, (start, stop), date, ledger.looked, use is Use.REWRITES)
            doubt(f"{name} would discard what your newer edit did inside it.", places)
        elif from_elsewhere and ledger.is_seen:
            # Fresh anchors for its ends must not make good a range from before the session's memory.
            unshown = ledger.identity.unmarked(ledger.looked, start, stop, 0)
            doubt(f"this session has not shown all that {name} would discard.", unshown)

    def _check_retouched(self, name: str, span: Span, issued: int, use: Use, typed: Sequence[str]) -> None:
        if self.file.ledger.own.retouches:
            for message, rows in retouched.doubts(self.file, name, span, issued, use, typed, self._typed):
                ends = [(span[0], span[0] + 1), (span[1] - 1, span[1])]
                self._problems.add(Code.STALE_ANCHOR, message, self.file, rows, helpful=ends, doubt=UNTIL_SHOWN)

    def _check_edges(self, pos: Anchor, first: Spot, end: Anchor, last: Spot, use: Use) -> None:
        """Whether lines that belong with the range have come to stand outside it."""
        file, start, stop, leaves_out = self.file, first.line, last.stop, ", which the range leaves out."
        if (date := self._inserted_at(start - 1, first)) and sides.leads_into(file, start, False):
            self._doubt_side(pos, first, start - 1, date, leaves_out)
        elif self._is_unseen(start - 1) and sides.is_about(file, start):
            self._doubt_outside(pos, first, start - 1)
        if (date := self._inserted_at(stop, last)) and sides.carries_on(file, start, stop):
            self._doubt_side(end, last, stop, date, leaves_out)
        elif (line := sides.continuation(file, start, stop)) is not None:
            # New text in the range's place is still followed by those lines.
            if use is not Use.REWRITES and (date := self._inserted_at(line, last)):
                self._doubt_side(end, last, line, date, leaves_out)
            elif self._is_unseen(line):
                self._doubt_outside(end, last, line)

    def _inserted_at(self, line: int, spot: Spot) -> int:
        """When the session put that line beside the spot, if the spot's anchor is older."""
        assert spot.issue
        ledger, below = self.file.ledger, line > spot.line
        if not 0 <= line < self.file.text.count:
            return 0
        return ledger.own.inserted_beside(spot.issue.line_id, ledger.identity.id_at(line), below, spot.known_since)

    def _is_unseen(self, line: int) -> bool:
        ledger = self.file.ledger
        return line >= 0 and ledger.unseen.added[ledger.identity.id_at(line)] == CHANGED

    def _doubt_outside(self, anchor: Anchor, spot: Spot, line: int) -> None:
        message = f"line {line + 1} is new from outside this session, and seems to belong with {anchor.name}."
        rows = [(min(line, spot.line), max(line + 1, spot.stop))]
        self._problems.add(Code.STALE_ANCHOR, message, self.file, rows, doubt=UNTIL_SHOWN)

    def _doubt_side(self, anchor: Anchor, spot: Spot, line: int, date: int, consequence: str) -> None:
        (first, stop), below = self.file.ledger.identity.piece_around(line), line > spot.line
        first, stop = (line, stop) if below else (first, spot.line)
        rows = [(spot.line, spot.stop), (first, min(first + _INSERTED_ROWS, stop))]
        rows.append((max(stop - _INSERTED_ROWS, first), stop))
        lines = f"line {stop}" if stop - first == 1 else f"lines {first + 1}-{stop}"
        message = f"you have since inserted {lines} just {'below' if below else 'above'} {anchor.name}{consequence}"
        self._problems.add(Code.STALE_ANCHOR, message, self.file, rows, doubt=("side", anchor.key, below, date))

    def _check_text(self, anchor: Anchor, start: int, stop: int) -> None:
        """Text attached to an anchor must be its row's, or the label of its outline row."""
        if not (text := anchor.text.strip()):
            return
        part = re.sub(rf"^\.\.\.|\.\.\.(?:{TRUNCATION_NOTE})?$", "", text)
        lines = (self.file.text.line(line).strip() for line in range(start, stop))
        if not any(line == text or (part != text and part and part in line) for line in lines):
            message = f"the line at {anchor.name} is not {quoted(anchor.text)}."
            self._problems.add(Code.STALE_ANCHOR, message, self.file, [(start, start + 1)])
