"""The matches of a structural search as patches, for `replace_hits`."""

from bisect import bisect_left
from collections.abc import Iterator, Sequence

from ...errors import Code, HashlineError, quoted
from ...syntax.structural import Match, unnamed_parts
from ...text.substring import Patch, places_of
from .draft import Draft
from .plan import Plan
from .template import Template


def patches(plan: Plan, draft: Draft, matches: Sequence[Match], template: Template) -> Iterator[Patch]:
    """A match inside a group of another is replaced as well, within that group."""
    source, starts = draft.text.plain(), [match.start for match in matches]
    line_comments = draft.file.language.line_comments if draft.file.language else ()

    def outermost(start: int, stop: int, after: int) -> Iterator[int]:
        for index in range(max(bisect_left(starts, start), after + 1), bisect_left(starts, stop)):
            if start <= matches[index].start and matches[index].end <= stop:
                start = matches[index].end
                yield index

    def rewritten(start: int, stop: int, around: int) -> str:
        parts = list[str]()
        for index in outermost(start, stop, around):
            parts += source[start : matches[index].start].decode(), new_text(index)
            start = matches[index].end
        return "".join([*parts, source[start:stop].decode()])

    def new_text(index: int) -> str:
        start, end, groups = matches[index]
        values = [rewritten(*groups.get(name, (0, 0)), index) for name in template.groups]
        semicolon = ";" * (keeps_semicolon and ends_loosely(index))
        for group, value in enumerate(values):
            ends_in_comment = value.rstrip(" \t").endswith("\n")
            if ends_in_comment and template.ends_line(group, semicolon.encode() + source[end : end + 200]):
                values[group], ends_in_comment = value.rstrip(), False
            starts_with_comment = "\n" in value and value.encode().startswith((*line_comments, b"/*"))
            breaks_line = ends_in_comment or (starts_with_comment and not template.starts_line(group, lead_of(start)))
            if breaks_line and not template.is_in_brackets(group):
                _doubt_comment(plan, draft, source.count(b"\n", 0, start), template.groups[group])
        lead = lead_of(start) if "\n" in template.text else b""
        return template.filled(values, lead[: len(lead) - len(lead.lstrip(b" \t"))].decode()) + semicolon

    def lead_of(start: int) -> bytes:
        return source[source.rfind(b"\n", 0, start) + 1 : start]

    def ends_loosely(index: int) -> bool:
        """With a semicolon that is in no group."""
        start, end, groups = matches[index]
        return source.endswith(b";", start, end) and all(stop < end for _, stop in groups.values())

    # A statement matches with its semicolon, even if neither the pattern nor the new text speaks of one.
    keeps_semicolon = template.text.strip()[-1:] not in ("", ";", "}") and not template.pattern.rstrip().endswith(";")
    _check_unnamed(plan, draft, matches, template.pattern, source)
    chosen = list(outermost(0, len(source), -1))
    try:
        for index, place in zip(chosen, places_of(source, 0, map(starts.__getitem__, chosen)), strict=True):
            yield Patch(*place, source[starts[index] : matches[index].end], new_text(index))
    except RecursionError:
        raise HashlineError(Code.TOO_LARGE, f"the matches in {draft.file.name} nest too deeply.") from None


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


def _doubt_comment(plan: Plan, draft: Draft, line: int, name: str) -> None:
    message = (
        f"in the match at line {line + 1}, a comment in ${name} would break the line outside brackets. Skip that hit."
    )
    doubt = ("comment", draft.file.ledger.identity.id_at(line), draft.file.target.key)
    plan.problems.add(Code.INVALID_PATCH, message, draft.file, helpful=[(line, line + 3)], doubt=doubt)
