"""The anchor formula: `LINE#HASH`, hashed over a line and its two neighbours."""

import re
from collections.abc import Sequence
from functools import cache
from typing import NamedTuple

from fnv_hash_fast import fnv1a_32

ALPHABET = "ZPMQVRWSNKTXJBYH"
LONGEST = 4
ANCHOR_PATTERN = rf"[0-9]{{1,10}}#[{ALPHABET}]{{2,8}}"

_WRITTEN = re.compile(
    rf"\s*({ANCHOR_PATTERN})(?:\s*\.\.\s*({ANCHOR_PATTERN}))?\s*(?::(.*))?",
    re.IGNORECASE | re.DOTALL | re.ASCII,
)


class Anchor(NamedTuple):
    name: str  # as issued, such as "12#PK"
    line: int  # zero-based, like every line number in the engine
    text: str = ""  # the row's text, if the caller attached it

    @property
    def letters(self) -> str:
        return self.name.partition("#")[2]


def digests(lines: Sequence[bytes]) -> list[int]:
    """The digest of each of `lines` but the first and last, which are only neighbours."""
    return list(map(fnv1a_32, map(b"\n".join, zip(lines, lines[1:], lines[2:], strict=False))))


def packed(line_digests: Sequence[int], length: int) -> str:
    """One character a hash, so that a page of them is searched and stored as one string. NUL is no hash."""
    top = 16**length
    return "".join([chr(top | digest & top - 1) for digest in line_digests])


def pack(letters: str) -> str | None:
    """None for a length that is never issued."""
    if len(letters) > LONGEST:
        return None
    return packed([sum(ALPHABET.index(letter) << 4 * place for place, letter in enumerate(letters))], len(letters))


def length_of(hash_: str) -> int:
    return ord(hash_).bit_length() // 4


@cache
def letters_of(hash_: str) -> str:
    return "".join(ALPHABET[ord(hash_) >> 4 * place & 15] for place in range(length_of(hash_)))


def names(start: int, hashes: str) -> list[str]:
    """The anchors of consecutive lines from `start`."""
    return [f"{number}#{letters}" for number, letters in enumerate(map(letters_of, hashes), start + 1)]


def parse(written: str) -> tuple[Anchor, Anchor | None] | None:
    """An anchor or an `A..B` range, in any case, padded, or with its row's text attached."""
    match = _WRITTEN.fullmatch(written)
    if not match:
        return None
    first, last, text = match.groups()
    return _anchor(first, text or ""), _anchor(last, "") if last else None


def _anchor(written: str, text: str) -> Anchor:
    number, _, letters = written.partition("#")
    return Anchor(f"{int(number)}#{letters.upper()}", int(number) - 1, text)
