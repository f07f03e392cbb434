"""Ops that take existing lines elsewhere, or further in, so that the model need not retype them."""

from typing import ClassVar

from ....errors import Code, invalid
from ....ledger.anchors import Anchor
from ....text.compose import indented, transferred, with_endings
from ....text.intervals import Span
from ....text.splice import Splice
from ...arguments import PATH, defaulting, listed, optional, required
from ..draft import Claim, Departure, Draft, Lean
from ..op import ANCHOR, DESTINATION, INDENT, LINES, Op
from ..plan import Plan
from ..suspects import check_typed
from ..use import Use
from ..warnings import for_indent
from .files import exists, new_file

# A missing `to_file` this like an existing name is more likely a slip than a new file.
_SLIP_LIKENESS, _SLIP_TYPOS = 0.9, 1


class _Transfer(Op):
    takes_away: ClassVar[bool]
    pos = required(ANCHOR)
    end = optional(ANCHOR)
    to = optional(DESTINATION)
    to_file = optional(PATH)
    indent = defaulting(INDENT, 0)
    usage = 'Goes after anchor to ("start": the top; none: the end); to_file is created if missing.'

    def lower(self, plan: Plan) -> None:
        source = plan.draft(self.file_path)
        span = source.find.span(self.pos, self.end, Use.SHIFTS if self.indent else Use.KEEPS)
        if span and self.takes_away:
            source.claims.append(Claim(*span, self.number, is_carried=True))
        destination = self._destination(plan, source, span or (0, 0))
        if destination is not source and (self.takes_away or source.is_deleted):
            plan.moves.add((source, destination))
        if isinstance(self.to, Anchor):
            gap = None if (line := destination.find.line(self.to, below=True)) is None else line + 1
        else:
            gap = destination.edge(at_end=self.to != "start")
        if gap is not None:
            destination.claims.append(Claim(gap, gap, self.number, to=gap - 1 if isinstance(self.to, Anchor) else None))
            if span:
                plan.later(lambda: self._carry(plan, source, *span, destination, gap))

    def _destination(self, plan: Plan, source: Draft, span: Span) -> Draft:
        path, host = self.to_file, plan.workspace.host
        if not path:
            return source
        if not host.manages_files or isinstance(self.to, Anchor) or exists(plan, path):
            return plan.draft(path)
        from ...missing import near_names

        if names := [
            name
            for name in near_names(host, path, _SLIP_LIKENESS, _SLIP_TYPOS)
            if host.resolve(name).key not in plan.drafts
        ]:
            message = f"{path} does not exist and would be created. Did you mean {' or '.join(names)}?"
            plan.problems.add(Code.NOT_FOUND, message, doubt=("new file", plan.keys[path]))
        return new_file(plan, path, [source.text.line(line) for line in range(*span)[:2]], source)

    def _carry(self, plan: Plan, source: Draft, start: int, stop: int, destination: Draft, gap: int) -> None:
        if leaves_file := self.takes_away and destination is not source:
            source.departures.append(Departure(self.number, destination, source.unpatched(start, stop)))
        origin = start if self.takes_away and not leaves_file and source.keeps_lines(start, stop) else None
        patched = source.take_lines(start, stop) if self.takes_away else None
        raw = source.text.raw(start, stop) if patched is None else patched
        contents = [line.removesuffix(b"\r") for line in raw]
        if destination is not source:
            if not all(map(bytes.isascii, contents)):
                source.rely_on_encoding("taking non-ASCII lines to another file")
                if destination.text.form.encoding != source.text.form.encoding:
                    destination.rely_on_encoding("writing non-ASCII text")
            contents = transferred(source.text, contents, destination.text)
        plan.warnings += for_indent(source.file, start, stop, self.indent)
        lines = with_endings(destination.text, indented(contents, self.indent), gap - 1)
        lean = Lean.DOWN if self.to in (None, "end") else Lean.UP
        splice = Splice(gap, gap, lines, origin, None, bool(self.indent), self.number if leaves_file else None)
        plan.splice(destination, gap, gap, splice, lean=lean)
        if self.takes_away and not source.is_deleted:
            plan.splice(source, start, stop, Splice(start, stop, []))


class Move(_Transfer):
    name = "move"
    takes_away = True


class Copy(_Transfer):
    name = "copy"
    takes_away = False


class Wrap(Op):
    name = "wrap"
    usage = (
        "Shifts the range by indent spaces (tabs, if it uses them; may be negative)"
        " and adds the before and after lines as given."
    )
    pos = required(ANCHOR)
    end = optional(ANCHOR)
    indent = defaulting(INDENT, 0)
    before = listed(LINES)
    after = listed(LINES)

    def check(self) -> None:
        if not (self.indent or self.before or self.after):
            raise invalid('wrap needs "indent", "before" or "after".')

    def lower(self, plan: Plan) -> None:
        draft = plan.draft(self.file_path)
        span = draft.find.span(self.pos, self.end, Use.SHIFTS if self.indent else Use.KEEPS, self.before)
        check_typed(plan, self, draft, [*self.before, *self.after], None)
        before, after = draft.encode(self.before), draft.encode(self.after)
        if span:
            draft.claims.append(Claim(*span, self.number, is_carried=True))
            plan.later(lambda: self._wrap(plan, draft, *span, before, after))

    def _wrap(self, plan: Plan, draft: Draft, start: int, stop: int, before: list[bytes], after: list[bytes]) -> None:
        origin = start if draft.keeps_lines(start, stop) else None
        text, patched = draft.text, draft.take_lines(start, stop)
        plan.warnings += for_indent(draft.file, start, stop, self.indent)
        splices = [Splice(start, start, with_endings(text, before, start))] if before else []
        if self.indent or patched is not None:
            lines = indented(text.raw(start, stop) if patched is None else patched, self.indent)
            splices.append(Splice(start, stop, lines, origin, is_indented=bool(self.indent)))
        splices += [Splice(stop, stop, with_endings(text, after, stop - 1))] if after else []
        plan.splice(draft, start, stop, *splices)
