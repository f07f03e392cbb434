"""Doubts about lines that kept their anchors through `replace_hits` or a change of indentation.

There is none where the new text shows that the model has that change in mind.
"""

from collections.abc import Callable, Iterator, Sequence

from ...text.intervals import Span
from ...text.lines import Text
from ...workspace.open_file import OpenFile
from .use import Use


def doubts(
    file: OpenFile, name: str, span: Span, issued: int, use: Use, typed: Sequence[str], all_typed: Callable[[], str]
) -> Iterator[tuple[str, list[Span]]]:
    """Each with the rows that settle it. `typed` is the op's new text, and `all_typed` the whole call's."""
    ledger, (start, stop) = file.ledger, span
    for (_, _, swaps, lines), places in ledger.own.retouched(ledger.identity, span, issued, ledger.looked):
        if swaps is None and lines[ledger.identity.id_at(start)]:
            if places[0][0] == start and (use is Use.SHIFTS or not _is_indented_like(typed, file.text, start)):
                yield f"you have since changed the indentation at {name}.", [(start, start + 1)]
        elif use.discards and (typed or stop - start > 1) and not _holds_swaps(typed, all_typed(), swaps):
            yield f"{name} would discard what your newer edit did {'inside' if stop - start > 1 else 'to'} it.", places


def _is_indented_like(typed: Sequence[str], text: Text, start: int) -> bool:
    if (new := next(filter(str.strip, typed), None)) is None:
        return True
    old = next(filter(str.strip, map(text.line, range(start, min(start + 4, text.count)))), "")
    return new.removesuffix(new.lstrip()) == old.removesuffix(old.lstrip())


def _holds_swaps(typed: Sequence[str], all_typed: str, swaps: Sequence[tuple[str, str]] | None) -> bool:
    """Whether the call has some new text of a replacement, and this op none of the old."""
    news = sorted((new for _, new in swaps or () if new.strip() and new in all_typed), key=len, reverse=True)
    rest = whole = "\n".join(typed)
    for new in news:
        rest = rest.replace(new, "\0")
    return bool(news) and not any(old in (rest if old in new else whole) for old, new in swaps or ())
