"""A formatter's pass over what the session wrote counts as part of those edits.

It is known by two things: the file differs in layout alone, and only at places where the session has been at work.
Any other change is an outside one.
"""

from collections.abc import Sequence
from typing import NamedTuple

from ..text.intervals import Span
from ..text.lines import Text, digest_of
from ..text.splice import Run

_LAYOUT = b" \t\r\n\"',;()\\"
REACH = 2  # formatters also settle the blank lines around what was written


class Gap(NamedTuple):
    """Old lines that did not survive, and the lines in their place."""

    old: Span
    new: Span


def substance_of(text: Text) -> bytes:
    """A digest that layout does not affect."""
    return digest_of(bytes(block).translate(None, _LAYOUT) for block in text.blocks)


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
