"""The anchor formula: `LINE#HASH`, hashed over a line and its two neighbours."""

import re
from collections.abc import Sequence
from typing import NamedTuple

from fnv_hash_fast import fnv1a_32

ALPHABET = "ZPMQVRWSNKTXJBYH"
ANCHOR_PATTERN = rf"[0-9]{{1,10}}#[{ALPHABET}]{{2,8}}"

_PAIRS = [low + high for high in ALPHABET for low in ALPHABET]
_WRITTEN = re.compile(
    rf"\s*({ANCHOR_PATTERN})(?:\s*\.\.\s*({ANCHOR_PATTERN}))?\s*(?::(.*))?",
    re.IGNORECASE | re.DOTALL | re.ASCII,
)


class Anchor(NamedTuple):
    name: str  # as issued, such as "12#PK"
    line: int  # zero-based, like every line number in the core
    text: str = ""  # the row's text, if the caller attached it


def digest(context: Sequence[bytes]) -> int:
    """Of a line between its two neighbours."""
    return fnv1a_32(b"\n".join(context))


def digests(lines: Sequence[bytes]) -> list[int]:
    """The digest of each of `lines` but the first and last, which are only neighbours."""
    return list(map(fnv1a_32, map(b"\n".join, zip(lines, lines[1:], lines[2:], strict=False))))


def spell(digest: int, length: int) -> str:
    if length <= 4:
        return (_PAIRS[digest & 255] + _PAIRS[digest >> 8 & 255])[:length]
    return spell(digest, 4) + spell(digest >> 16, length - 4)


def names(start: int, line_digests: Sequence[int], length: int) -> list[str]:
    """The formula's anchors for consecutive lines from `start`."""
    numbered = enumerate(line_digests, start + 1)
    if length == 2:
        return [f"{number}#{_PAIRS[digest & 255]}" for number, digest in numbered]
    return [f"{number}#{spell(digest, length)}" for number, digest in numbered]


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
