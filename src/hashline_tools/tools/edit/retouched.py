"""Doubts about lines that kept their anchors through `replace_hits` or a change of indentation.

There is none where the new text shows that the model has that change in mind.
"""

import re
from collections.abc import Callable, Iterable, Iterator, Sequence

from ...text.intervals import Span
from ...text.lines import Text
from ...workspace.open_file import OpenFile
from .use import Use


def doubts(
    file: OpenFile, name: str, span: Span, issued: int, use: Use, typed: Sequence[str], is_typed: Callable[[str], bool]
) -> Iterator[tuple[str, list[Span]]]:
    """Each with the rows that settle it. `typed` is the op's new text; `is_typed` asks about the whole call's."""
    ledger, (start, stop) = file.ledger, span
    for (_, _, swaps, lines), places in ledger.own.retouched(ledger.identity, span, issued, ledger.looked):
        if swaps is None and lines[ledger.identity.id_at(start)]:
            if places[0][0] == start and (use is Use.SHIFTS or not _is_indented_like(typed, file.text, start, use)):
                yield f"you have since changed the indentation at {name}.", [(start, start + 1)]
        elif use.discards and not _keeps(swaps or (), file.text, places, "\n".join(typed), is_typed):
            yield f"{name} would discard what your newer edit did {'inside' if stop - start > 1 else 'to'} it.", places


def holds_words(text: str, words: str) -> bool:
    return bool(re.search(rf"(?:(?<!\w)|(?!\w)){re.escape(words)}(?:(?!\w)|(?<!\w))", text))


def _is_indented_like(typed: Sequence[str], text: Text, start: int, use: Use) -> bool:
    """At the edge of a block, an insert that was typed for the old indentation can match its line by chance."""

    def indent(lines: Iterable[str]) -> str | None:
        return next((line.removesuffix(line.lstrip()) for line in lines if line.strip()), None)

    def from_line(first: int, step: int) -> str | None:
        return indent(text.line(line) for line in range(first, first + 4 * step, step) if 0 <= line < text.count)

    step = {Use.APPENDS: 1, Use.PREPENDS: -1}.get(use, 0)
    beside = from_line(start + step, step) if step else None
    return (new := indent(typed)) is None or (new == from_line(start, 1) and beside in (new, None))


def _keeps(
    swaps: Sequence[tuple[str, str]], text: Text, places: Sequence[Span], typed: str, is_typed: Callable[[str], bool]
) -> bool:
    """Whether the call has every new text that these places hold, and this op none of the old."""
    discarded = b"".join(text.plain(*place) for place in places).decode(errors="replace")
    held = [(old, new) for old, new in swaps if new in discarded]
    return bool(held) and all(
        new.strip() and is_typed(new) and old not in (typed.replace(new, "\0") if old in new else typed)
        for old, new in held
    )
