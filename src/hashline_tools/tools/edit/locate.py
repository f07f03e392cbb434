"""From anchors to lines, or to the reason why not."""

import re
from enum import IntEnum
from typing import NamedTuple

from ...errors import Code, quoted
from ...ledger.anchors import Anchor
from ...text.intervals import Span
from ...workspace.open_file import TRUNCATION_NOTE, View
from .ops import BadOp, Problem

NEARBY = 2
AMBIGUOUS_WITHIN = 5
# No refusal has room for more problems than this, so later ones skip the search for rows.
_EXPLAINED = 400
_TRUNCATION = re.compile(rf"^\.\.\.|\.\.\.(?:{TRUNCATION_NOTE})?$")


class Trust(IntEnum):
    LOST = 0  # the line is only a guess at where to look
    CLAIMED = 1  # by an anchor that was never issued
    FOLLOWED = 2  # the right line, though the op is refused
    USABLE = 3


class Spot(NamedTuple):
    line: int
    trust: Trust


class Place(NamedTuple):
    start: int
    stop: int
    trust: Trust


class Locator:
    """Resolves the anchors of one call, and gathers its problems."""

    def __init__(self) -> None:
        self.problems: list[Problem] = []
        self.aims: dict[View, list[Span]] = {}  # the lines that the call points at, right or wrong
        self.recovered: list[tuple[Anchor, int]] = []

    def aim(self, view: View, start: int, stop: int) -> None:
        self.aims.setdefault(view, []).append((start, stop))

    def place(self, op: int, view: View, pos: Anchor, end: Anchor | None = None) -> Place:
        """The line at `pos`, or the range `pos..end`, checked whole."""
        problems = len(self.problems)
        first = self._spot(op, view, pos)
        last = first if end is None or end.name == pos.name else self._spot(op, view, end)
        start, stop, trust = first.line, last.line + 1, min(first.trust, last.trust)
        if end and end.line < pos.line and not (trust is Trust.USABLE and start < stop):
            self.problems.append(Problem(Code.INVALID_ARGS, f"end {end.name} is before pos {pos.name}.", op))
        elif end and last is not first:
            recovered = trust is Trust.USABLE and (pos.line, end.line) != (first.line, last.line)
            self._check_range(op, view, f"{pos.name}..{end.name}", start, stop, recovered)
        if start >= stop:
            return Place(start, stop, Trust.LOST)
        if trust is Trust.USABLE:
            self._check_text(op, view, pos, start, stop)
            self._check_text(op, view, end, stop - 1, stop)
        return Place(start, stop, trust if len(self.problems) == problems else min(trust, Trust.FOLLOWED))

    def _check_range(self, op: int, view: View, name: str, start: int, stop: int, recovered: bool) -> None:
        ledger, ends = view.ledger, [(start, start + 1), (stop - 1, stop)]
        if recovered and self._torn(view, start, stop):
            self.problems.append(
                Problem(Code.STALE_ANCHOR, f"the ends of {name} have been moved apart.", op, view, ends)
            )
        if start < stop <= view.text.count and (unseen := ledger.unseen.between(ledger.identity, start, stop)):
            message = f"lines inside {name} changed outside this session."
            self.problems.append(Problem(Code.STALE_ANCHOR, message, op, view, [*ends, *unseen]))

    def garbled(self, op: BadOp, view: View) -> None:
        """Report something that is no anchor, with the real one that was probably meant."""
        number, _, letters = (op.garbled or "").strip().upper().partition("#")
        digits = re.match(r"[0-9]{1,10}", number)
        line = int(digits[0]) - 1 if digits else None
        if line is None and len(self.problems) < _EXPLAINED:
            ledger, ending = view.ledger, "#" + letters.partition(":")[0]
            owners = (line_id for name, line_id in reversed(ledger.issued.items()) if name.endswith(ending))
            line = ledger.identity.line_of(next(owners, -1))
        line = max(min(line or 0, view.text.count - 1), 0)
        hint = "; a range is POS..END" if (op.garbled or "").count("#") > 1 else ""
        message = f"{op.message} Copy one from a row, such as {view.current(line)}{hint}."
        self.problems.append(Problem(Code.INVALID_ARGS, message, op.number, view, [(line, line + 1)], [line]))

    def _spot(self, op: int, view: View, anchor: Anchor) -> Spot:
        ledger = view.ledger
        line_id = ledger.issued.get(anchor.name)
        if line_id is None:
            self.aim(view, anchor.line, anchor.line + 1)
            if ledger.observed:
                self.problems.append(self._never_issued(op, view, anchor))
            return Spot(max(anchor.line, 0), Trust.CLAIMED)
        in_place = anchor.line < view.text.count and ledger.identity.id_at(anchor.line) == line_id
        line = anchor.line if in_place else ledger.identity.line_of(line_id)
        if line is None:
            near = ledger.identity.place_of(line_id) if len(self.problems) < _EXPLAINED else None
            near = max(min(anchor.line if near is None else near, view.text.count - 1), 0)
            message = f"the line of {anchor.name} has changed or cannot be found again."
            rows = [(near - NEARBY, near + NEARBY + 1)]
            self.problems.append(Problem(Code.STALE_ANCHOR, message, op, view, rows))
            return Spot(near, Trust.LOST)
        self.aim(view, line, line + 1)
        if (now := view.current(line)) == anchor.name:
            return Spot(line, Trust.USABLE)
        if view.config.recover:
            self.recovered.append((anchor, line))
            return Spot(line, Trust.USABLE)
        message = f"{anchor.name} is now {now}."
        self.problems.append(Problem(Code.STALE_ANCHOR, message, op, view, [(line, line + 1)], [line]))
        return Spot(line, Trust.FOLLOWED)

    def _never_issued(self, op: int, view: View, anchor: Anchor) -> Problem:
        count, line = view.text.count, anchor.line
        around = range(max(line - AMBIGUOUS_WITHIN, 0), min(line + AMBIGUOUS_WITHIN + 1, count))
        ending = anchor.name[anchor.name.index("#") :]
        fits = [near for near in around if view.current(near).endswith(ending)]
        if fits and line not in fits:
            numbers = ", ".join(str(near + 1) for near in fits)
            message = f"{anchor.name} was never issued, and its hash fits line {numbers}, not {line + 1}."
            return Problem(Code.AMBIGUOUS, message, op, view, [(near, near + 1) for near in (*fits, line)])
        beyond = f", and the file has {count} lines" if line >= count else ""
        line = min(line, count - 1)
        message = f"{anchor.name} was never issued in this session{beyond}."
        return Problem(Code.STALE_ANCHOR, message, op, view, [(line, line + 1)])

    def _check_text(self, op: int, view: View, anchor: Anchor | None, start: int, stop: int) -> None:
        """Text attached to an anchor must be its row's, or the label of its outline row."""
        if not anchor or not (text := anchor.text.strip()):
            return
        part = _TRUNCATION.sub("", text)
        lines = (view.text.line(line).strip() for line in range(start, stop))
        if not any(line == text or (part != text and part and part in line) for line in lines):
            message = f"the line at {anchor.name} is not {quoted(anchor.text)}."
            self.problems.append(Problem(Code.STALE_ANCHOR, message, op, view, [(start, start + 1)]))

    @staticmethod
    def _torn(view: View, start: int, stop: int) -> bool:
        """Whether a move may have taken one end of an old range away from the other."""
        identity, carried = view.ledger.identity, view.ledger.carried
        if start >= stop:
            return True
        moved = identity.id_at(start) in carried or identity.id_at(stop - 1) in carried
        return moved and len([*identity.pieces(start, stop)]) > 1
