"""Doubts about lines that kept their anchors through `replace_hits` or a change of indentation.

There is none where the new text shows that the model has that change in mind.
"""

import re
from collections.abc import Iterable, Iterator, Sequence
from functools import cached_property

from ...text.intervals import Span
from ...text.lines import Text
from ...workspace.open_file import OpenFile
from .use import Use


class Typed:
    """All the new lines of a call, since one op can retype what another deletes."""

    def __init__(self, ops: Iterable[object]) -> None:
        self._ops = ops
        self._found: dict[tuple[str, str], bool] = {}

    def holds(self, words: str, outside: str = "") -> bool:
        """As whole words, and not as a part of `outside`."""
        if (words, outside) not in self._found:
            text = self._text.replace(outside, "\0") if outside else self._text
            pattern = rf"(?:(?<!\w)|(?!\w)){re.escape(words)}(?:(?!\w)|(?<!\w))"
            self._found[words, outside] = words in text and bool(re.search(pattern, text))
        return self._found[words, outside]

    @cached_property
    def _text(self) -> str:
        return "\n".join(line for op in self._ops for line in getattr(op, "lines", ()))


def doubts(
    file: OpenFile, name: str, span: Span, issued: int, use: Use, typed: Sequence[str], in_call: Typed
) -> Iterator[tuple[str, list[Span]]]:
    """Each with the rows that settle it. `typed` is the op's own new text."""
    ledger, (start, stop) = file.ledger, span
    for (_, _, swaps, lines), places in ledger.own.retouched(ledger.identity, span, issued, ledger.looked):
        if swaps is None and lines[ledger.identity.id_at(start)]:
            if places[0][0] == start and (use is Use.SHIFTS or not _is_indented_like(typed, file.text, span, use)):
                yield f"you have since changed the indentation at {name}.", [(start, start + 1)]
        elif use.discards and not _keeps(swaps or (), file.text, places, in_call):
            yield f"{name} would discard what your newer edit did {'inside' if stop - start > 1 else 'to'} it.", places


def _is_indented_like(typed: Sequence[str], text: Text, span: Span, use: Use) -> bool:
    """At the edge of a block, an insert that was typed for the old indentation can match its line by chance."""

    def indent(lines: Iterable[str]) -> str | None:
        return next((line.removesuffix(line.lstrip()) for line in lines if line.strip()), None)

    def from_line(first: int, step: int) -> str | None:
        return indent(text.line(line) for line in range(first, first + 4 * step, step) if 0 <= line < text.count)

    start, stop = span
    beside = from_line(stop, 1) if use is Use.APPENDS else from_line(start - 1, -1) if use is Use.PREPENDS else None
    return (new := indent(typed)) is None or (new == from_line(start, 1) and beside in (new, None))


def _keeps(swaps: Sequence[tuple[str, str]], text: Text, places: Sequence[Span], typed: Typed) -> bool:
    """Whether the call has every new text that these places hold, and none of the old."""
    discarded = b"".join(text.plain(*place) for place in places).decode(errors="replace")

    def is_kept(old: str, new: str) -> bool:
        forms = _in_their_words(new, old, discarded)
        stale = {form: form.replace(new, old) for form in {new, *forms}}
        dropped = {word for form, was in stale.items() for word in _words(was) - _words(form)}
        # Stale text holds a part of itself too, so then only the words that went can tell.
        if (new in old and not dropped) or any(map(typed.holds, dropped)) or not any(map(typed.holds, forms)):
            return False
        return not any(typed.holds(was, form * (old in new)) for form, was in stale.items())

    held = [(old, new) for old, new in swaps if new in discarded]
    return bool(held) and all(new.strip() and is_kept(old, new) for old, new in held)


def _in_their_words(new: str, old: str, text: str) -> set[str]:
    """Each occurrence of `new`, with the rest of any word that it or `old` begins or ends in."""
    head, tail = (r"\w*" * bool(_words(edges)) for edges in (new[0] + old[:1], new[-1] + old[-1:]))
    return set(re.findall(r"(?<!\w)" * bool(head) + head + re.escape(new) + tail, text))


def _words(text: str) -> set[str]:
    return set(re.findall(r"\w+", text))
