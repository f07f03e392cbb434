"""The anchor formula: `LINE#HASH`, hashed over a line and its two neighbours."""

import re
from collections.abc import Mapping, Sequence
from functools import cache
from typing import NamedTuple

from fnv_hash_fast import fnv1a_32

ALPHABET = "ZPMQVRWSNKTXJBYH"
LONGEST = 4
ANCHOR_PATTERN = rf"[0-9]{{1,10}}#?[{ALPHABET}]{{2,8}}"

_WRITTEN = re.compile(
    rf"\s*({ANCHOR_PATTERN})(?:\s*\.\.\s*({ANCHOR_PATTERN}))?(?:\s*(?::(.*))?| (.*))",
    re.IGNORECASE | re.DOTALL | re.ASCII,
)


class RowForm(NamedTuple):
    mark: str  # between the number and the hash
    gap: str  # between the anchor and the text

    def example(self, text: str) -> str:
        """A text whose examples are in the standard form, put in this one."""
        for anchor in "12#PK", "LINE#HASH":
            text = text.replace(f"{anchor}:", anchor + self.gap).replace(anchor, anchor.replace("#", self.mark))
        return text


ROW_FORMS = {"standard": RowForm("#", ":"), "compact": RowForm("", " ")}


class Anchor(NamedTuple):
    name: str  # as the caller spelled it, such as "12#PK" or "12PK"
    line: int  # zero-based, like every line number in the engine
    text: str = ""  # the row's text, if the caller attached it

    @property
    def letters(self) -> str:
        return letters_in(self.name)

    @property
    def key(self) -> str:
        """The same for both spellings."""
        return key_of(self.name)


def letters_in(name: str) -> str:
    return name.lstrip("#0123456789")


def key_of(name: str) -> str:
    return name.replace("#", "")


def digests(lines: Sequence[bytes]) -> list[int]:
    """The digest of each of `lines` but the first and last, which are only neighbours."""
    return list(map(fnv1a_32, map(b"\n".join, zip(lines, lines[1:], lines[2:], strict=False))))


def packed(line_digests: Sequence[int], length: int) -> str:
    """One character a hash, so that a page of them is searched and stored as one string. NUL is no hash."""
    top = 16**length
    return "".join([chr(top | digest & top - 1) for digest in line_digests])


def spread(hashes: Mapping[int, str]) -> tuple[int, str]:
    """Packed hashes by line, as one string from the first of those lines."""
    start = min(hashes)
    slots = ["\0"] * (max(hashes) + 1 - start)
    for line, hash_ in hashes.items():
        slots[line - start] = hash_
    return start, "".join(slots)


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


def names(start: int, hashes: str, mark: str) -> list[str]:
    """The anchors of consecutive lines from `start`."""
    return [f"{number}{mark}{letters}" for number, letters in enumerate(map(letters_of, hashes), start + 1)]


def parse(written: str) -> tuple[Anchor, Anchor | None] | None:
    """An anchor or an `A..B` range, in any case, padded, or with its row's text attached."""
    match = _WRITTEN.fullmatch(written)
    if not match or (match[4] is not None and "#" in match[1]):
        return None
    first, last, after_colon, after_space = match.groups()
    return _anchor(first, after_colon or after_space or ""), _anchor(last, "") if last else None


def _anchor(written: str, text: str) -> Anchor:
    letters = letters_in(written)
    number = int(written[: -len(letters)].rstrip("#"))
    return Anchor(f"{number}{'#' * ('#' in written)}{letters.upper()}", number - 1, text)
