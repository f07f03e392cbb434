"""Ops that change part of a line."""

from itertools import islice
from typing import Any

from ....errors import Code, invalid, quoted
from ....text import substring
from ....text.intervals import Span
from ....text.substring import Patch
from ...arguments import BOOLEAN, defaulting, listed, optional, required, several
from ...tool import Offer
from .. import look_alikes
from ..draft import Draft
from ..op import ANCHOR, TEXT, Op
from ..plan import Plan
from ..suspects import check_typed
from ..use import Use

CANDIDATES = 10
_ECHOED_CHARACTERS = 400


class ReplaceText(Op):
    name = "replace_text"
    old_text = required(TEXT, keeps_empty=True)
    new_text = required(TEXT, keeps_empty=True)
    pos = optional(ANCHOR)
    end = optional(ANCHOR)
    at = listed(several(ANCHOR))
    all = defaulting(BOOLEAN, False)

    @classmethod
    def describe(cls, offer: Offer) -> str:
        verb, anywhere = ("Give", "; neither means the file") if offer.config.replace_text else ("It needs", "")
        where = f"{verb} pos (and end, for a range) or at (a list of anchors){anywhere}."
        return f"Best for part of a line. {where} old_text must occur once in each, or set all."

    def check(self) -> None:
        if not self.old_text:
            raise invalid('"old_text" is empty.')
        if (self.at and self.pos) or (self.end and not self.pos):
            raise invalid('replace_text takes either "pos" (with "end" for a range) or "at".')

    def unplaced(self) -> tuple[str, dict[str, Any]]:
        return self.name, {"file_path": self.file_path, "old": self.old_text, "new": self.new_text}

    def lower(self, plan: Plan) -> None:
        draft = plan.draft(self.file_path)
        search = _TextMatcher(plan, self, draft, "old_text", self.old_text, self.new_text, self.all, "all")
        # Old text of several lines matches only with their present indentation.
        added_lines = [] if "\n" in self.old_text else self.new_text.split("\n")[1:]
        for pos in [self.pos] if self.pos else self.at:
            if span := draft.find.span(pos, self.end, Use.KEEPS, added_lines):
                patches = search.within(span)
                if patches and patches[-1].joins_next_line and patches[-1].stop == span[1] < draft.text.count:
                    raise invalid("new_text drops the newline that old_text ends with. To join lines, anchor both.")
                search.apply(patches)
        if self.pos or self.at:
            return
        if plan.workspace.config.replace_text:
            draft.needs_read = True
            search.apply(search.anywhere() if draft.file.ledger.is_seen else [])
        elif patches := search.anywhere():
            self._offer_anchored(plan, draft, patches)
            search.apply(patches)
        else:
            raise invalid('replace_text needs "pos" or "at".')

    def _offer_anchored(self, plan: Plan, draft: Draft, patches: list[Patch]) -> None:
        stop = min(patches[-1].stop + patches[-1].joins_next_line, draft.text.count)
        named = sorted({patches[0].line, stop - 1})
        op = {**dict(zip(("pos", "end"), map(draft.file.anchor, named), strict=False)), **self.as_sent()}
        if is_long := len(self.old_text) + len(self.new_text) > _ECHOED_CHARACTERS:
            del op["old_text"], op["new_text"]
        call = plan.wording.edit(self.file_path, {"op": self.name, **op}) + " with old_text and new_text" * is_long
        message, rows = f"replace_text needs an anchor. With one, this op is {call}", [(n, n + 1) for n in named]
        doubt = ("unanchored", *map(draft.file.ledger.identity.id_at, (patch.line for patch in patches)))
        plan.problems.add(Code.INVALID_ARGS, message, draft.file, helpful=rows, named=named, doubt=doubt)


class StockEdit(Op):
    """The call that models know from other editors. It has no `op`, and is not advertised."""

    name = ""
    old_string = required(TEXT)
    new_string = required(TEXT, keeps_empty=True)
    replace_all = defaulting(BOOLEAN, False)

    def unplaced(self) -> tuple[str, dict[str, Any]]:
        return ReplaceText.name, {"file_path": self.file_path, "old": self.old_string, "new": self.new_string}

    def lower(self, plan: Plan) -> None:
        draft = plan.draft(self.file_path)
        draft.needs_read = True
        if draft.file.ledger.is_seen or not draft.file.contents:
            old, new = self.old_string, self.new_string
            search = _TextMatcher(plan, self, draft, "old_string", old, new, self.replace_all, "replace_all")
            search.apply(search.anywhere())


class _TextMatcher:
    def __init__(
        self, plan: Plan, op: Op, draft: Draft, field: str, old: str, new: str, every: bool, switch: str
    ) -> None:
        self._plan, self._op, self._draft = plan, op, draft
        self._field, self._old, self._new, self._every, self._switch = field, old, new, every, switch
        self._line_ids: list[int] = []  # of the matches so far
        if not old.isascii():
            draft.rely_on_encoding(f"matching a non-ASCII {field}")
        draft.encode([new])

    def anywhere(self) -> list[Patch]:
        patches = self.within((0, self._draft.text.count), anchored=False)
        self._draft.find.matched += [patch.line for patch in patches]
        self._draft.find.aims += [(patch.line, patch.line + 1) for patch in patches[:CANDIDATES]]
        return patches

    def within(self, span: Span, anchored: bool = True) -> list[Patch]:
        """The patches, or none and a problem."""
        old, (start, stop), draft = self._old.encode(), span, self._draft
        # A stock call counts matches as DSH's own edit does.
        overlapping = not self._every and isinstance(self._op, ReplaceText)
        places = substring.matches(draft.text, start, stop, old, overlapping=overlapping)
        found = [Patch(*place, old, self._new) for place in islice(places, None if self._every else CANDIDATES + 1)]
        if len(found) == 1 or (found and self._every):
            return found
        where = "the file" if not anchored else f"lines {start + 1}-{stop}" if stop - start > 1 else f"line {stop}"
        if found:
            times = f"more than {CANDIDATES}" if len(found) > CANDIDATES else len(found)
            anchoring = ", use replace_text on one line's anchor," if stop - start > 1 else ""
            switch = self._plan.wording.switch(self._switch)
            message = f"{self._field} occurs {times} times in {where}. Lengthen it{anchoring} or add {switch}."
            rows = [(line, line + 1) for patch in found[:CANDIDATES] for line in (patch.line, patch.stop - 1)]
            focus = {patch.line: patch.column for patch in reversed(found)}
            self._plan.problems.add(Code.AMBIGUOUS, message, draft.file, rows, focus=focus)
            return []
        rows, advice = ([span], "Copy it exactly from the rows.") if anchored else ([], "Find it with grep or read.")
        if len(self._plan.problems) < CANDIDATES and (
            near := look_alikes.unseen_difference(draft.text, span, self._old)
        ):
            rows, advice = [(near[0], near[0] + 1)], near[1]
        message = f"{self._field} {quoted(self._old)} is not in {where}. {advice}"
        self._plan.problems.add(Code.STALE_ANCHOR, message, draft.file, rows)
        return []

    def apply(self, patches: list[Patch]) -> None:
        if patches and not self._line_ids:
            first = patches[0]
            new, old = self._new.split("\n"), self._old.split("\n")
            check_typed(self._plan, self._op, self._draft, new, (first.line, first.stop), old)
        for patch in patches:
            self._plan.patch(self._draft, patch)
            self._line_ids.append(self._draft.file.ledger.identity.id_at(patch.line))
        self._draft.find.line_ids[self._op.number] = [*self._line_ids]
