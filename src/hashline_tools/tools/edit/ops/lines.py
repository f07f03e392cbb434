"""Ops that write whole lines."""

from typing import ClassVar

from ....errors import Code
from ....text.compose import with_endings
from ....text.splice import Splice
from ...arguments import optional, required
from ..draft import Claim, Draft, Lean
from ..op import ANCHOR, LINES, Op
from ..plan import Plan
from ..suspects import check_typed
from ..use import Use


class Replace(Op):
    name = "replace"
    usage = "pos..end is inclusive; lines:[] deletes."
    pos = required(ANCHOR)
    end = optional(ANCHOR)
    lines = required(LINES, keeps_empty=True)

    def lower(self, plan: Plan) -> None:
        draft = plan.draft(self.file_path)
        span = draft.find.span(self.pos, self.end, Use.REWRITES if self.lines else Use.DELETES, self.lines)
        check_typed(plan, self, draft, self.lines, span)
        contents = draft.encode(self.lines)
        if span:
            draft.claims.append(Claim(*span, self.number))
            if contents and not self.literal:
                _check_shown_whole(plan, draft, *span)
            plan.splice(draft, *span, Splice(*span, with_endings(draft.text, contents, *span), author="typed"))


class _Insert(Op):
    usage = (
        "After or before pos; no pos means the file's end or start. To add below your last append, use its last row."
    )
    goes_below: ClassVar[bool]
    pos = optional(ANCHOR)
    lines = required(LINES)

    def lower(self, plan: Plan) -> None:
        draft, below = plan.draft(self.file_path), self.goes_below
        line = draft.find.line(self.pos, below=below, typed=self.lines) if self.pos else None
        gap = draft.edge(at_end=below) if not self.pos else None if line is None else line + below
        check_typed(plan, self, draft, self.lines, None if gap is None else (gap, gap))
        contents = draft.encode(self.lines)
        if gap is not None:
            draft.claims.append(Claim(gap, gap, self.number, beside=line))
            lean = Lean.UP if below == bool(self.pos) else Lean.DOWN
            lines = with_endings(draft.text, contents, gap - below)
            plan.splice(draft, gap, gap, Splice(gap, gap, lines, author="typed"), lean=lean)


class Append(_Insert):
    name = "append"
    goes_below = True


class Prepend(_Insert):
    name = "prepend"
    goes_below = False


def _check_shown_whole(plan: Plan, draft: Draft, start: int, stop: int) -> None:
    ledger = draft.file.ledger
    for line_id, is_whole in ledger.long_lines.items():
        if not is_whole and (line := ledger.identity.line_of(line_id)) is not None and start <= line < stop:
            message = (
                f"line {line + 1} was only shown truncated. Change part of it with replace_text, or read"
                f" {plan.wording.read(draft.file.name, offset=line + 1, limit=1)} to see it whole, or add"
                f" {plan.wording.switch('literal')} to overwrite it."
            )
            plan.problems.add(Code.INVALID_PATCH, message, draft.file)
            return
