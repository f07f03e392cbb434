"""A formatter's pass over what the session wrote counts as part of those edits.

It is known by two things: the file differs in layout alone, and only at places where the session has been at work.
Any other change is an outside one. What is left of a text without its layout is its substance.
"""

from collections.abc import Callable, Iterator, Sequence
from functools import partial
from itertools import accumulate
from typing import NamedTuple

from ..text.intervals import Span
from ..text.lines import Text, digest_of
from ..text.splice import Run

_LAYOUT = b" \t\r\"',;()\\"
REACH = 2  # formatters also settle the blank lines around what was written


class Earlier(NamedTuple):
    """The version that a ledger last took in."""

    text: Text  # or a stand-in for it
    substance: Callable[[], bytes]
    weights: Callable[[int, int], Sequence[int]]  # of these lines

    @classmethod
    def of(cls, text: Text) -> "Earlier":
        return cls(text, partial(substance_of, text), lambda start, stop: weights_of(text.joined(start, stop)))


class Gap(NamedTuple):
    """Old lines that did not survive, and the lines in their place."""

    old: Span
    new: Span


def substance_of(text: Text) -> bytes:
    """As a digest."""
    return digest_of(bytes(block).translate(None, _LAYOUT + b"\n") for block in text.blocks)


def weights_of(lines: bytes) -> list[int]:
    """How much substance each line has."""
    return list(map(len, lines.translate(None, _LAYOUT).split(b"\n")[:-1]))


def gaps_between(runs: Sequence[Run], old_count: int, new_count: int) -> list[Gap]:
    """None at all if lines have changed places."""
    gaps, old_end, new_end = [], 0, 0
    for old, new, length in [*runs, (old_count, new_count, 0)]:
        if old < old_end:
            return []
        if old > old_end or new > new_end:
            gaps.append(Gap((old_end, old), (new_end, new)))
        old_end, new_end = old + length, new + length
    return gaps


def reflowed(gap: Gap, earlier: Earlier, new: Text) -> Iterator[tuple[int, Span]]:
    """Each old line of the gap that has become whole new lines, with those. One that was joined to another has not."""
    olds = _statements(earlier.text, gap.old, earlier.weights(*gap.old))
    news = _statements(new, gap.new, Earlier.of(new).weights(*gap.new))
    if not olds or not news or olds[-1][1] != news[-1][1]:
        return
    firsts, lasts = {start: lines for start, _, lines in news}, {end: lines for _, end, lines in news}
    for start, end, (line, stop) in olds:
        if stop == line + 1 and start in firsts and end in lasts:
            yield line, (firsts[start][0], lasts[end][1])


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
