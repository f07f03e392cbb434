"""A formatter's pass over what the session wrote counts as part of those edits.

It is known by two things: the file differs in layout alone, and only at places where the session has been at work.
Any other change is an outside one. What is left of a text without its layout is its substance.
"""

import re
from collections.abc import Callable, Iterator, Sequence
from functools import partial
from itertools import accumulate, chain, pairwise
from typing import Literal, NamedTuple

from ..text.intervals import Span
from ..text.lines import Block, Text, digest_of
from ..text.splice import Run
from .tokens import Fingerprint, are_same, fingerprint

_LAYOUT = b" \t\r\"',;()\\"
_LEADING_ZERO = rb"0(?<![\w.]0)(?=\.\d)"  # formatters write 0.5 for .5
REACH = 2  # formatters also settle the blank lines around what was written

Tokens = Literal["strict", "loose", None]  # as a language has it


class Earlier(NamedTuple):
    """The version that a ledger last took in."""

    text: Text  # or a stand-in for it
    substance: Callable[[], bytes]
    weights: Callable[[int, int], Sequence[int]]  # of these lines
    fingerprint: Callable[[int], Fingerprint | None]  # of a line, if it is still known

    @classmethod
    def of(cls, text: Text) -> "Earlier":
        return cls(
            text,
            partial(substance_of, text),
            lambda start, stop: weights_of(text.joined(start, stop)),
            lambda line: fingerprint(text.contents(line, line + 1)[0]),
        )


class Gap(NamedTuple):
    """Old lines that did not survive, and the lines in their place."""

    old: Span
    new: Span
    is_blank: bool = False
    is_one_line: bool = False  # the new lines are that line, and start as far in
    is_whole: bool = False  # it opens, closes and indents nothing anew, so no other change depends on it
    is_exact: bool = False  # nor can it have changed what the code means

    def surroundings(self, old_count: int) -> Span:
        return max(self.old[0] - REACH, 0), min(self.old[1] + REACH, old_count)


def substance_of(text: Text) -> bytes:
    """As a digest. How the file is saved counts as substance."""
    form = text.form.bom, text.form.newline, bytes([bool(text.form.absent_ending), bool(text.crlf_count)])
    return digest_of(chain(form, (_without(_LAYOUT + b"\n", block) for block in text.blocks)))


def weights_of(lines: bytes) -> list[int]:
    """How much substance each line has."""
    return list(map(len, _without(_LAYOUT, lines).split(b"\n")[:-1]))


def _without(layout: bytes, lines: Block) -> bytes:
    return re.sub(_LEADING_ZERO, b"", lines).translate(None, layout)


def gaps_between(runs: Sequence[Run], earlier: Earlier, new: Text, tokens: Tokens) -> list[Gap]:
    """For versions with the same substance. None at all if lines have changed places."""
    gaps, old_end, new_end = list[Gap](), 0, 0
    for old, now, length in [*runs, (earlier.text.count, new.count, 0)]:
        if old < old_end:
            return []
        if old > old_end or now > new_end:
            gaps += _parts(Gap((old_end, old), (new_end, now)), earlier, new, tokens)
        old_end, new_end = old + length, now + length
    return gaps


def _parts(gap: Gap, earlier: Earlier, new: Text, tokens: Tokens) -> Iterator[Gap]:
    """Cut wherever both versions start or end a line at the same substance."""
    olds = _statements(earlier.text, gap.old, earlier.weights(*gap.old))
    news = _statements(new, gap.new, weights_of(new.joined(*gap.new)))
    cuts = {(gap.old[0], gap.new[0]), (gap.old[1], gap.new[1])}
    if is_aligned := bool(olds and news and olds[-1][1] == news[-1][1]):
        starts, stops = {start: lines[0] for start, _, lines in news}, {end: lines[1] for _, end, lines in news}
        cuts |= {(lines[0], starts[start]) for start, _, lines in olds if start in starts}
        cuts |= {(lines[1], stops[end]) for _, end, lines in olds if end in stops}
    for (old, now), (old_stop, stop) in pairwise(sorted(cuts)):
        before, after = earlier.text.contents(old, old_stop), new.contents(now, stop)
        is_blank = not any(map(bytes.strip, [*before, *after]))
        is_level = is_aligned and bool(before and after) and _indent(before[0]) == _indent(after[0])
        is_whole, is_exact = is_blank, is_blank and bool(tokens)
        if is_level and not is_blank:
            known = list(filter(None, map(earlier.fingerprint, range(old, old_stop))))
            is_whole = len(known) == len(before) and are_same(known, after, is_loose=True)
            if is_whole and tokens:
                is_exact = tokens == "loose" or are_same(known, after, is_loose=False)
        is_one_line = is_level and not is_blank and len(before) == 1
        yield Gap((old, old_stop), (now, stop), is_blank, is_one_line, is_whole, is_exact)


def _indent(line: bytes) -> bytes:
    return line[: len(line) - len(line.lstrip())]


def _statements(text: Text, span: Span, weights: Sequence[int]) -> list[tuple[int, int, Span]]:
    """Where the substance of each line starts and ends. Brackets on lines of their own go with the line inside them."""
    found: list[tuple[int, int, Span]] = []
    opened = None
    for line, weight, end in zip(range(*span), weights, accumulate(weights), strict=True):
        if weight:
            found.append((end - weight, end, (line if opened is None else opened, line + 1)))
            opened = None
        elif (code := text.head(line, 512).strip()).startswith(b")") and found and opened is None:
            found[-1] = *found[-1][:2], (found[-1][2][0], line + 1)
        elif code.startswith(b"("):
            opened = line if opened is None else opened
        elif code:  # such as the quotes of a long string, which could go with either side
            return []
    return found
