"""Offsets and lines, and ways to hide text that leave them as they are."""

import re
from bisect import bisect_right
from collections.abc import Iterable
from itertools import accumulate

_SPACES = bytes(byte if byte == ord("\n") else ord(" ") for byte in range(256))
_WINDOW = 256


class Lines:
    def __init__(self, source: bytes) -> None:
        self.texts = source.split(b"\n")
        self.starts = list(accumulate((len(text) + 1 for text in self.texts), initial=0))

    def at(self, offset: int) -> int:
        return bisect_right(self.starts, offset) - 1

    def inside(self, start: int, end: int) -> range:
        """The lines that start after `start` and before `end`."""
        return range(self.at(start) + 1, self.at(end - 1) + 1)

    def with_comments(self, line: int, floor: int, marker: bytes) -> int:
        """Where the comments directly above a line start. `floor` is the first line that may be one."""
        indent, first = indent_of(self.texts[line]), line
        while first > floor and (text := self.texts[first - 1]).startswith(marker, min(indent_of(text), indent)):
            first -= 1
        return line if first == 0 and is_file_header(b"\n".join(self.texts[:line])) else first


def is_file_header(comment: bytes) -> bool:
    """Whether a comment at the top of a file is about the file, and not about what follows it."""
    return bool(re.search(rb"(?i)copyright|licen[cs]e|\(c\)|@file|coding[:=]|schema[ =]|generated", comment))


def indent_of(line: bytes) -> int:
    head = line[:1000]  # so that no step costs the length of a minified line
    return len(head) - len(head.lstrip())


def before_space(source: bytes, offset: int) -> int:
    """Where the white space that ends at `offset` starts."""
    while True:
        floor = max(offset - _WINDOW, 0)
        offset = floor + len(source[floor:offset].rstrip())
        if offset > floor or not floor:
            return offset


def blank(text: bytes) -> bytes:
    return text.translate(_SPACES)


def word(text: bytes) -> bytes:
    return b"x" * len(text)


def code_only(source: bytes, spans: Iterable[tuple[int, int]]) -> bytes:
    """Blanks all but the spans. Semicolons stand for the tags around each, so that a shared line is seen to be."""
    text = bytearray(blank(source))
    for start, end in spans:
        text[start - 1 : end] = b";" + source[start:end]
        text[end : end + 2] = b";" * len(text[end : end + 2])
    return bytes(text)
