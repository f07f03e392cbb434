"""New text that the model cannot have meant as content. It is refused, never repaired; `confirm` lets it through."""

import re
from collections.abc import Callable, Iterator, Sequence
from functools import cache

from ...errors import Code, quoted
from ...ledger import anchors
from ...ledger.anchors import ALPHABET, ANCHOR_PATTERN, Anchor
from ...text.intervals import Span
from ..reply import is_truncated_row
from .draft import Draft
from .op import Op
from .plan import Plan

_COMMENT = r"\s*(?:#|//|/\*|\*|--|;|<!--|\{/\*|%)[#/*!\s]*(.*?)[\s*/}>-]*"
_DOTS = r"\.\.\.|…"
_KEPT = r"unchanged|(?:remains?|stays?|kept|is|are) (?:the same|as is|as before)|same as (?:before|above)|omitted"
_KEPT_IN_CHINESE = r"不变|省略|同上"
_WHAT = r"code|method|function|implementation|file|class|logic|import|content|line|test|case|field|body|config\w*"
_LEFT_OUT = r"rest|remainder|existing|other|remaining|previous"
# The whole text of a comment.
_OMISSIONS = (
    rf"(?:{_DOTS})+",
    rf"(?:{_DOTS})\s*[(\[]?(?:the )?(?:{_LEFT_OUT}|more|same|keep|unchanged|其[他余它]|原有|现有).*",
    rf"(?=.*(?:{_DOTS})).{{0,60}}(?:{_KEPT}|{_KEPT_IN_CHINESE}|\b(?:rest of|existing)\b).{{0,30}}",
    rf"[(\[]?(?:keep )?(?:the |all )?(?:{_LEFT_OUT})\b.{{0,50}}(?:{_KEPT})(?: for brevity)?[.)\]]*",
    rf"[(\[]?(?:the )?(?:rest of (?:the |your )?|existing |unchanged )(?:{_WHAT})s?(?: goes)?(?: here)?[.)\]]*",
    rf"(?:{_WHAT})s? (?:{_KEPT})(?: for brevity)?\.?",
    rf"[（(]?(?:此处|其[他余它]|以[上下]|原有).{{0,20}}(?:{_KEPT_IN_CHINESE}).{{0,10}}",
)
_MARKUP = (
    r"</?[｜|]+\s?DSML|<[｜|](?:tool[▁_]|im_(?:start|end)|end[▁_]of[▁_])"
    r"|</(?:\w+:)?(parameter|invoke|function_calls|tool_call|arg_value)>"
)
# Any text that a check below could suspect has one of these.
_TRIGGER = rf"(?m)^[ \t]*+(?:[-+@#/*;%<{{]|[0-9]+[#:\t→{ALPHABET}]|[{ALPHABET}]{{2,4}}:)|chars\)$|</|<[｜|]"


def check_typed(
    plan: Plan, op: Op, draft: Draft, new: Sequence[str], span: Span | None, old: Sequence[str] | None = None
) -> None:
    """`new` takes the place of `span`, if that is known, or of just the text `old` in it."""
    if op.literal or not _trigger().search("\n".join(new)):
        return

    @cache
    def replaced() -> Sequence[str]:
        return old if old is not None else [draft.text.line(line) for line in range(*(span or (0, 0)))]

    # What the replaced text does too is the file's own habit.
    if (cause := next(_causes(draft, new, span, replaced), None)) and not any(_causes(draft, replaced(), None, list)):
        plan.problems.add(Code.INVALID_PATCH, cause, draft.file, doubt=("content", op.number))


@cache
def _trigger() -> re.Pattern[str]:
    return re.compile(_TRIGGER)


def _causes(draft: Draft, new: Sequence[str], span: Span | None, old: Callable[[], Sequence[str]]) -> Iterator[str]:
    for previous, line in zip(["", *new], new, strict=False):
        if (row := _row_of(line)) and _is_pasted(row, _row_of(previous), draft):
            yield f"{quoted(line)} is a row of output. Send the text without its anchor."
        elif is_truncated_row(line):
            yield f"{quoted(line)} is a truncated row. Use replace_text, move or copy on the line itself."
        elif re.match(r"@@ -\d+(?:,\d+)? \+\d+(?:,\d+)? @@", line) or (line[:4], previous[:4]) == ("+++ ", "--- "):
            yield f"{quoted(line)} is part of a diff. Send only the new lines."
        elif "<" in line and (markup := re.search(_MARKUP, line)) and _is_stray(markup, draft, new):
            yield f"{quoted(line[markup.start() :])} is tool-call markup, not content. Send the text without it."
        elif _stands_for_omitted_code(line, new, old):
            yield f"{quoted(line.strip())} stands for lines that this op would delete. Replace only what changes."
    if span and (pasted := _with_a_column(draft, new, span)):
        yield f"{quoted(pasted)} starts with part of its anchor. Send only the text after it."
    if _is_a_diff(new, old):
        yield 'the lines are a diff of the text that they replace. Send only the new lines, without "+" and "-".'


def _row_of(line: str) -> Anchor | None:
    found = re.match(rf"\s*({ANCHOR_PATTERN})(?:\.\.{ANCHOR_PATTERN})?(:| |$)", line)
    parsed = anchors.parse(found[1]) if found and (found[2] == ":") == ("#" in found[1]) else None
    return parsed[0] if parsed else None


def _is_pasted(row: Anchor, above: Anchor | None, draft: Draft) -> bool:
    """Ordinary text can look like a compact row ("16KB pages"), so that needs more than its look."""
    if "#" in row.name:
        return True
    is_compact = not draft.file.row_form.mark
    return is_compact and bool(draft.file.ledger.issued.find(row) or (above and above.line + 1 == row.line))


def _is_stray(markup: re.Match[str], draft: Draft, new: Sequence[str]) -> bool:
    """Ordinary XML has such tags too, but then something opens them."""
    if not markup[1]:
        return markup[0].encode() not in draft.text.plain()
    opening = rf"<(?:\w+:)?{markup[1]}\b"
    return not re.search(opening, "\n".join(new)) and not re.search(opening.encode(), draft.text.plain())


def _stands_for_omitted_code(line: str, new: Sequence[str], old: Callable[[], Sequence[str]]) -> bool:
    if len(line) > 200 or not re.search(r"(?i)\.\.\.|…|rest|exist|unchang|same|remain|omit|不变|省略", line):
        return False
    comment = re.fullmatch(_COMMENT, line)
    if not comment or not re.fullmatch("|".join(_OMISSIONS), comment[1], re.IGNORECASE):
        return False
    before, after = ({each.strip() for each in lines if each.strip()} for lines in (old(), new))
    dropped, fresh = len(before - after), len(after - before)
    return line.strip() not in before and (dropped > fresh or (dropped > 1 and len(old()) > len(new)) or dropped > 4)


def _with_a_column(draft: Draft, new: Sequence[str], span: Span) -> str | None:
    """A row with only the hash, or only the number, of its anchor: most lines must have that of a line here."""
    column = rf"\s*(?:#?([{ALPHABET}]{{2,4}}):|([0-9]+)(?:[:\t→]|[{ALPHABET}]{{2,4}}(?: |$)))"
    found = [match for line in new if (match := re.match(column, line))]
    if not found or 2 * len(found) < sum(map(bool, new)):
        return None
    here = range(max(span[0] - 1, 0), min(span[1] + 1, span[0] + 2000, draft.text.count))
    if any(re.match(column, draft.text.line(line)) for line in here):
        return None
    hashes = {anchors.letters_in(draft.file.anchor(line)) for line in here}
    hashes |= {anchor.letters for anchor in draft.find.used}
    fitting = [match for match in found if (match[1] in hashes if match[1] else int(match[2][:12]) - 1 in here)]
    return fitting[0].string if 2 * len(fitting) > len(found) else None


def _is_a_diff(new: Sequence[str], old: Callable[[], Sequence[str]]) -> bool:
    removed = [line[1:].strip() for line in new if line.startswith("-")]
    has_both_sides = any(removed) and any(line.startswith("+") for line in new)
    return has_both_sides and set(removed) <= {line.strip() for line in old()}
