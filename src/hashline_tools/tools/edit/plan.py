"""Check a whole edit call and lower it to splices. The outcome is problems or changes, never both."""

from collections.abc import Mapping, Sequence
from itertools import islice
from typing import NamedTuple

from ...errors import Code, HashlineError, quoted
from ...ledger.anchors import Anchor
from ...text import substring
from ...text.compose import encoded, ended, indented, transferred
from ...text.splice import Splice
from ...workspace.open_file import View
from .locate import Locator, Place, Trust
from .ops import BadOp, Op, Problem, not_literal

CANDIDATES = 10
GROWTH_BYTES = 64 << 20
_LINE_BYTES = 16  # charged for a line besides its text
_ECHOED_CHARACTERS = 400


class Step(NamedTuple):
    """What one op does at one place."""

    op: Op
    start: int
    stop: int
    splices: Sequence[Splice]


class Plan(Locator):
    def __init__(self, ops: Sequence[Op | BadOp], views: Mapping[str, View]) -> None:
        """`views` has a file for each usable path. Paths to one file share a view."""
        super().__init__()
        self.steps: dict[View, list[Step]] = {view: [] for view in views.values()}
        self.moves: set[tuple[View, View]] = set()  # source and destination, where they differ
        self._views = views
        self._claims: dict[View, list[tuple[int, int, int]]] = {view: [] for view in self.steps}
        self._whole: dict[View, str] = {}
        self._room = GROWTH_BYTES + 2 * sum(view.text.size + _LINE_BYTES * view.text.count for view in self.steps)
        for op in ops:
            if self._room >= 0:
                self._add(op)
        for view, steps in self.steps.items():
            self._check_overlaps(view)
            self._check_version(view)
            _order(steps)

    def writes_to(self, view: View) -> bool:
        """False for a file that is only copied from."""
        return bool(self.steps[view] or self._claims[view])

    def _add(self, op: Op | BadOp) -> None:
        view = self._views.get(op.file_path or "")
        if isinstance(op, BadOp):
            if op.garbled is not None and view and view.text.count:
                self.garbled(op, view)
            else:
                self.problems.append(Problem(Code.INVALID_ARGS, op.message, op.number))
            return
        if pasted := not_literal(op):
            message = f'{pasted}, or add "literal":true if the file should hold exactly this.'
            self.problems.append(Problem(Code.INVALID_PATCH, message, op.number))
        try:
            if view:
                _LOWER[op.kind](self, op, view)
        except HashlineError as error:
            self.problems.append(Problem(error.code, error.message, op.number, view))
        except UnicodeError:
            message = "these lines hold bytes that are not valid in the file's encoding. Use replace."
            self.problems.append(Problem(Code.NOT_TEXT, message, op.number, view))

    def _occupy(self, op: Op, view: View, pos: Anchor | None, end: Anchor | None = None) -> Place:
        assert pos
        place = self.place(op.number, view, pos, end)
        if place.trust > Trust.LOST:
            self._claims[view].append((place.start, place.stop, op.number))
        return place

    def _edge(self, view: View, at_start: bool) -> Place:
        gap = 0 if at_start else view.text.count
        self.aim(view, gap - 1, gap + 1)
        return Place(gap, gap, Trust.USABLE)

    def _take(self, op: Op, view: View, start: int, stop: int, *splices: Splice) -> None:
        """Copies and `at` multiply their text, so a small call could otherwise fill the memory."""
        self._room -= sum(sum(map(len, splice.lines)) + _LINE_BYTES * len(splice.lines) for splice in splices)
        if self._room < 0:
            raise HashlineError(Code.TOO_LARGE, "the call would add over twice its files' size plus 64 MiB. Split it.")
        self.steps[view].append(Step(op, start, stop, splices))

    def _replace(self, op: Op, view: View) -> None:
        start, stop, trust = self._occupy(op, view, op.pos, op.end)
        contents = encoded(view.text, op.lines)
        if trust < Trust.FOLLOWED:
            return
        if contents and not op.literal and (line := view.truncated_in(start, stop)) is not None:
            message = (
                f"line {line + 1} was only shown truncated. Change part of it with replace_text, read it whole"
                f' with offset={line + 1} limit=1, or add "literal":true to overwrite it.'
            )
            self.problems.append(Problem(Code.INVALID_PATCH, message, op.number, view))
        self._take(op, view, start, stop, Splice(start, stop, ended(view.text, contents, start, stop), author="typed"))

    def _insert(self, op: Op, view: View) -> None:
        before = op.kind == "prepend"
        start, stop, trust = self._occupy(op, view, op.pos) if op.pos else self._edge(view, before)
        gap, contents = start if before else stop, encoded(view.text, op.lines)
        if trust is Trust.USABLE:
            lines = ended(view.text, contents, gap if before else gap - 1)
            self._take(op, view, gap, gap, Splice(gap, gap, lines, author="typed"))

    def _wrap(self, op: Op, view: View) -> None:
        text = view.text
        start, stop, trust = self._occupy(op, view, op.pos, op.end)
        before, after = encoded(text, op.before), encoded(text, op.after)
        if trust is Trust.USABLE:
            splices = [Splice(start, start, ended(text, before, start))] if before else []
            splices += [Splice(start, stop, indented(text.raw(start, stop), op.indent))] if op.indent else []
            splices += [Splice(stop, stop, ended(text, after, stop - 1))] if after else []
            self._take(op, view, start, stop, *splices)

    def _transfer(self, op: Op, view: View) -> None:
        assert op.pos
        moving = op.kind == "move"
        source = self._occupy(op, view, op.pos, op.end) if moving else self.place(op.number, view, op.pos, op.end)
        start, stop, trust = source
        if not (destination := self._views.get(op.to_file or op.file_path)):
            return
        if moving and destination is not view:
            self.moves.add((view, destination))
        if isinstance(op.to, Anchor):
            _, gap, gap_trust = self.place(op.number, destination, op.to)
        else:
            _, gap, gap_trust = self._edge(destination, op.to == "start")
        if gap_trust > Trust.LOST:
            self._claims[destination].append((gap, gap, op.number))
        if trust is gap_trust is Trust.USABLE:
            contents = transferred(view.text, view.text.contents(start, stop), destination.text)
            lines = ended(destination.text, indented(contents, op.indent), gap - 1)
            origin = start if moving and destination is view and not op.indent else None
            self._take(op, destination, gap, gap, Splice(gap, gap, lines, origin))
            if moving:
                self._take(op, view, start, stop, Splice(start, stop, []))

    def _replace_text(self, op: Op, view: View) -> None:
        if not op.pos and not op.at:
            self._replace_anywhere(op, view)
            return
        for pos in [op.pos] if op.pos else op.at:
            start, stop, trust = self._occupy(op, view, pos, op.end)
            where = f"lines {start + 1}-{stop}" if stop - start > 1 else f"line {stop}"
            if trust >= Trust.FOLLOWED and (match := self._only_match(op, view, start, stop, where)):
                self._take(
                    op, view, start, stop, substring.substitute(view.text, match, op.old_text, op.new_text, stop)
                )

    def _replace_anywhere(self, op: Op, view: View) -> None:
        count, allowed = view.text.count, view.config.replace_text
        if match := self._only_match(op, view, 0, count, "the file"):
            splice = substring.substitute(view.text, match, op.old_text, op.new_text, count)
            start, stop = match.line, max(match.last + 1, splice.stop)
            self.aim(view, start, start + 1)
            if allowed:
                self._claims[view].append((start, stop, op.number))
                self._take(op, view, start, stop, splice)
            else:
                self.problems.append(_anchored_call(op, view, start, stop))
        elif not allowed:
            self.problems.append(Problem(Code.INVALID_ARGS, 'replace_text needs "pos" or "at".', op.number))

    def _only_match(self, op: Op, view: View, start: int, stop: int, where: str) -> substring.Match | None:
        if not op.old_text.isascii():
            view.text.form.encoding.require_known("matching non-ASCII old_text")
        if stop - start < view.text.count:
            haystack = substring.characters(view.text, start, stop)
        elif (haystack := self._whole.get(view, "")) == "":
            haystack = self._whole[view] = substring.characters(view.text, start, stop)
        found = list(islice(substring.matches(haystack, start, op.old_text), CANDIDATES + 1))
        if len(found) == 1:
            return found[0]
        if found:
            times = f"more than {CANDIDATES}" if len(found) > CANDIDATES else len(found)
            message = f"old_text occurs {times} times in {where}. Anchor one line, or lengthen old_text."
            rows = [(line, line + 1) for match in found[:CANDIDATES] for line in (match.line, match.last)]
            focus = {match.line: match.column for match in reversed(found)}
            self.problems.append(Problem(Code.AMBIGUOUS, message, op.number, view, rows, focus=focus))
        else:
            anchored = op.pos or op.at
            advice = "Copy it exactly from the rows." if anchored else "Find the place with grep or read."
            message = f"old_text {quoted(op.old_text)} is not in {where}. {advice}"
            rows = [(start, stop)] if anchored else []
            self.problems.append(Problem(Code.STALE_ANCHOR, message, op.number, view, rows))
        return None

    def _check_overlaps(self, view: View) -> None:
        reach, holder = 0, 0
        for start, stop, op in sorted(self._claims[view]):
            if start < reach:
                other = "this op itself" if holder == op else f"edits[{holder}]"
                message = (
                    f'"to" lies inside the lines of {other}. Pick a place outside them.'
                    if start == stop
                    else f"line {start + 1} is also taken by {other}. Give each line to one op."
                )
                self.problems.append(Problem(Code.INVALID_PATCH, message, op, view))
            if stop > reach:
                reach, holder = stop, op

    def _check_version(self, view: View) -> None:
        ledger, aims = view.ledger, self.aims.get(view, [])
        if not ledger.observed:
            message = f"{view.name} has not been read in this session."
            self.problems.append(Problem(Code.NOT_OBSERVED, message, None, view, aims))
        elif ledger.outdated and not ledger.retrying and not view.config.recover:
            message = f"{view.name} changed outside this session since you last saw it."
            self.problems.append(Problem(Code.STALE_VERSION, message, None, view, aims))


_LOWER = {
    "replace": Plan._replace,
    "append": Plan._insert,
    "prepend": Plan._insert,
    "replace_text": Plan._replace_text,
    "move": Plan._transfer,
    "copy": Plan._transfer,
    "wrap": Plan._wrap,
}


def _order(steps: list[Step]) -> None:
    """File order. In one gap, call order, except that what follows line N precedes what leads N+1 or ends."""
    trailing: dict[int, int] = {}
    for op, gap, _, _ in steps:
        if op.kind == ("prepend" if op.pos else "append"):
            trailing.setdefault(gap, op.number)

    def rank(step: Step) -> tuple[int, int, float]:
        op = step.op
        hoisted = op.kind == "append" and op.pos and trailing.get(step.start, op.number) < op.number
        return step.start, step.stop, trailing[step.start] - 0.5 if hoisted else op.number

    steps.sort(key=rank)


def _anchored_call(op: Op, view: View, start: int, stop: int) -> Problem:
    import json

    named = sorted({start, stop - 1})
    fields: dict[str, object] = dict(zip(("pos", "end"), map(view.current, named), strict=False))
    fields |= {"file_path": op.file_path, **({"literal": True} if op.literal else {})}
    texts = {"old_text": op.old_text, "new_text": op.new_text}
    short = len(op.old_text) + len(op.new_text) <= _ECHOED_CHARACTERS
    call = json.dumps({"op": op.kind, **fields, **(texts if short else {})}, ensure_ascii=False, separators=(",", ":"))
    message = f'replace_text needs an anchor. Send in "edits": {call}{"" if short else " with old_text and new_text"}'
    return Problem(Code.INVALID_ARGS, message, op.number, view, [(line, line + 1) for line in named], named)
