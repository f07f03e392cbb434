"""Hides valid code that a grammar cannot read."""

import re
from collections.abc import Callable, Iterable

Gap = tuple[bytes, Callable[[bytes], bytes]]
"""A regex, whose group is the part to hide, and what makes a text of the same length to put there."""


def bridged(source: bytes, gaps: Iterable[Gap]) -> bytes:
    """Every line, the first too, follows a newline: a regex that starts with one is faster than with `^`."""
    text = bytearray(b"\n" + source)
    for pattern, hide in gaps:
        for match in re.finditer(pattern, bytes(text)):
            text[match.start(1) : match.end(1)] = hide(match[1])
    return bytes(text[1:])
