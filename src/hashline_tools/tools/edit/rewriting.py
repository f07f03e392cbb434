"""The matches of a structural search as patches, for `replace_hits`."""

import re
from bisect import bisect_left
from collections import defaultdict
from collections.abc import Iterator, Sequence
from functools import cached_property

from ...errors import Code, HashlineError, quoted
from ...syntax.positions import Lines, before_space
from ...syntax.strings import continued_lines
from ...syntax.structural import Group, Match, unnamed_parts
from ...text.intervals import merged
from ...text.substring import Patch, places_of
from .directions import at_lines
from .draft import Draft
from .fitting import Piece, fitted, open_bracket, with_semicolon
from .plan import Plan
from .precedence import Operators
from .template import Template

# New text that needs no semicolon: it has one, or is a block statement, or is nothing.
_ENDS_ITSELF = r"(?s).*;|(?:(?:if|for|foreach|while|try|switch|match|loop|function|fn|class|using)\b|\{).*\}|"
_ROWS = 20
_REACH = 1000  # of a longer line, only this much beside a match is looked at


def patches(plan: Plan, draft: Draft, matches: Sequence[Match], template: Template) -> Iterator[Patch]:
    source = draft.text.plain()
    _check_unnamed(plan, draft, matches, template.pattern, source)
    rewriter = _Rewriter(draft, source, matches, template)
    chosen = list(rewriter.outermost(0, len(source), -1))
    try:
        for index, place in zip(chosen, places_of(source, 0, (matches[at].start for at in chosen)), strict=True):
            start, end, _ = matches[index]
            yield Patch(*place, source[start:end], rewriter.new_text(index, rewriter.lead_of(start)))
    except RecursionError:
        raise HashlineError(Code.TOO_LARGE, f"the matches in {draft.file.name} nest too deeply.") from None
    for cause, offsets in rewriter.doubts.items():
        lines = merged((line, line + 1) for line, _ in places_of(source, 0, sorted(offsets)))
        doubt = (cause, draft.file.target.key, *(draft.file.ledger.identity.id_at(line) for line, _ in lines))
        message = f"{at_lines(lines).removeprefix(', ')}, {cause}, or skip those hits."
        plan.problems.add(Code.INVALID_PATCH, message, draft.file, helpful=lines[:_ROWS], doubt=doubt)


class _Rewriter:
    """A match inside a group of another is replaced as well, within that group.

    A `lead` is what stands on the line before some text.
    """

    def __init__(self, draft: Draft, source: bytes, matches: Sequence[Match], template: Template) -> None:
        self._source, self._matches, self._template = source, matches, template
        self._starts = [match.start for match in matches]
        # A statement matches with its semicolon, even if neither the pattern nor the new text speaks of one.
        is_named = template.pattern.rstrip().endswith(";")
        self._keeps_semicolon = not (is_named or re.fullmatch(_ENDS_ITSELF, template.text.strip()))
        self._language = language = draft.file.language
        self._operators = (
            Operators(language.line_comments) if language and language.name not in ("Bash", "CSS") else None
        )
        self.doubts = defaultdict[str, list[int]](list)  # by cause: where the matches start

    def outermost(self, start: int, stop: int, after: int) -> Iterator[int]:
        for index in range(max(bisect_left(self._starts, start), after + 1), bisect_left(self._starts, stop)):
            if start <= self._matches[index].start and self._matches[index].end <= stop:
                start = self._matches[index].end
                yield index

    def lead_of(self, offset: int) -> str:
        return self._source[max(offset - _REACH, 0) : offset].rpartition(b"\n")[2].decode(errors="replace")

    def new_text(self, index: int, lead: str, ends_group: bool = False) -> str:
        """`ends_group`: what will follow it is not what does now."""
        (start, end, groups), source, names = self._matches[index], self._source, self._template.groups
        texts = self._template.texts(_indent(lead))
        if self._keeps_semicolon and source.endswith(b";", start, end) and all(g.end < end for g in groups.values()):
            texts[-1] = with_semicolon(texts[-1], self._language)
        text, rest = texts[0], self._rest_of(end)
        for number, name in enumerate(names, 1):
            group, line = groups[name], (lead + text).rpartition("\n")[2]
            body, tail = self._copied(group, index, line), source[group.stop : group.end].decode()
            following = rest if number == len(names) and not ends_group else "$"
            if group.kind == "code" and self._splits_group(start, group, body, text, line, texts[number] + following):
                self.doubts[f"${name} may be split by the code around it. Write (${name})"].append(start)
            piece = Piece(line, body, tail, following, group.kind == "generator")
            text, doubt = fitted(text, piece, texts[number], self._language)
            if doubt:
                self.doubts[f"${name} {doubt}. Edit there by hand"].append(start)
        if self._splits_match(source[start:end].decode(errors="replace"), text, lead, rest):
            self.doubts["the new text may be split by an operator beside it. Put it in parentheses"].append(start)
        return text

    def _splits_group(self, match_start: int, group: Group, body: str, before: str, lead: str, rest: str) -> bool:
        """Only what is new beside it counts: in its old place it was right, whatever a grammar made of it."""
        if not (operators := self._operators):
            return False
        if any(sides := operators.beside(lead, rest)):
            (left, right), old = sides, operators.beside(self.lead_of(group.start), self._rest_of(group.stop))
            if operators.would_split(body, (left * (left != old[0]), right * (right != old[1]))):
                return True
        was_item = self._source.endswith((b"(", b"[", b"{", b","), match_start, before_space(self._source, group.start))
        is_python = self._language is not None and self._language.name == "Python"
        return is_python and was_item and open_bracket(before) is None and operators.breaks_outside_brackets(body)

    def _splits_match(self, old: str, new: str, lead: str, rest: str) -> bool:
        if not (operators := self._operators) or not any(sides := operators.beside(lead, rest)):
            return False
        return operators.would_split(new, sides) and operators.loosest(new) != operators.loosest(old)

    def _rest_of(self, offset: int) -> str:
        """Of its line, or the next one if that carries on a chain."""
        text = self._source[offset : offset + _REACH].decode(errors="replace")
        return text.lstrip() if re.match(r"\s*\??\.\w", text) else text.partition("\n")[0]

    def _copied(self, group: Group, around: int, lead: str) -> str:
        """Its later lines shift as its first does, unless that is pulled up beside other code."""
        old_lead, done, language = self.lead_of(group.start), group.start, self._language
        if old_lead.strip() and language and self._source.startswith(language.line_comments, group.start):
            below = re.compile(rb"\n([ \t]*+)\S").search(self._source, group.start, group.stop)
            old_lead = below[1].decode() if below else old_lead  # a comment on a block's head
        shift = ("", "") if lead.strip() and not old_lead.strip() else (_indent(old_lead), _indent(lead))
        parts = []
        for index in self.outermost(group.start, group.stop, around):
            start, end, _ = self._matches[index]
            parts.append(text := self._shifted(done, start, *shift))
            lead = (lead + text).rpartition("\n")[2][-_REACH:]
            parts.append(text := self.new_text(index, lead, end == group.stop))
            lead, done = (lead + text).rpartition("\n")[2][-_REACH:], end
        return "".join([*parts, self._shifted(done, group.stop, *shift)])

    def _shifted(self, start: int, stop: int, old: str, new: str) -> str:
        def shift(found: re.Match[bytes]) -> bytes:
            return found[0] if start + found.start() + 1 in self._in_strings else b"\n" + new.encode()

        part = self._source[start:stop]
        return (part if old == new else re.sub(b"\n%s(?!\n)" % old.encode(), shift, part)).decode()

    @cached_property
    def _in_strings(self) -> set[int]:
        """Where the lines start whose indentation is part of a value."""
        language, starts = self._language, Lines(self._source).starts
        return {starts[line] for line in continued_lines(language, self._source)} if language else set()


def _indent(lead: str) -> str:
    return lead[: len(lead) - len(lead.lstrip(" \t"))]


def _check_unnamed(plan: Plan, draft: Draft, matches: Sequence[Match], pattern: str, source: bytes) -> None:
    losses = [(match, parts) for match in matches if (parts := unnamed_parts(pattern, match, source))]
    places = places_of(source, 0, (match.start for match, _ in losses))
    for (match, parts), (line, _) in zip(losses, places, strict=True):
        message = (
            f"the match at line {line + 1} also holds {quoted(' '.join(parts))}, which the pattern does not name,"
            " so it would be dropped. Skip that hit, or name it in the pattern."
        )
        rows = [(line, line + 1 + source.count(b"\n", match.start, match.end - 1))]
        doubt = ("unnamed", draft.file.ledger.identity.id_at(line), draft.file.target.key, *parts)
        plan.problems.add(Code.INVALID_PATCH, message, draft.file, helpful=rows, doubt=doubt)
