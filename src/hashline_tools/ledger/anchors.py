"""The anchor formula: `LINE#HASH`, hashed over a line and its two neighbours.

Inside, an anchor is one number, its code: the line, then a 1 that marks the hash's length, then the hash.
"""

import re
from collections.abc import Iterable, Iterator, Sequence
from functools import cache, lru_cache
from itertools import chain, count
from typing import NamedTuple

from fnv_hash_fast import fnv1a_32

ALPHABET = "ZPMQVRWSNKTXJBYH"
LONGEST = 4
HASH_BITS = 4 * LONGEST + 1
_HASH = (1 << HASH_BITS) - 1
ANCHOR_PATTERN = rf"[0-9]{{1,10}}#?[{ALPHABET}]{{2,8}}"

_PARTS = rf"([0-9]{{1,10}})(#?)([{ALPHABET}]{{2,8}})"
_WRITTEN = re.compile(
    rf"\s*{_PARTS}(?:\s*\.\.\s*{_PARTS})?(?:\s*(?::(.*))?| (.*))",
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
    def code(self) -> int:
        return self.line << HASH_BITS | hash_of(letters_in(self.name))

    @property
    def key(self) -> str:
        """The same for both spellings."""
        return key_of(self.name)


def letters_in(name: str) -> str:
    return name.lstrip("#0123456789")


def key_of(name: str) -> str:
    return name.replace("#", "")


def codes(lines: Iterable[int], contexts: Iterable[Sequence[bytes]], length: int) -> list[int]:
    """A line's context is its text between that of its two neighbours."""
    mask, marker = 16**length - 1, 16**length
    digests = map(fnv1a_32, map(b"\n".join, contexts))
    return [line << HASH_BITS | marker | digest & mask for line, digest in zip(lines, digests, strict=False)]


def after(code: int) -> Iterator[int]:
    """Every anchor of that line in turn, and then those that are one character longer."""
    for length in range((code & _HASH).bit_length() // 4, LONGEST + 1):
        first = code & ~_HASH | 16**length
        start = first | code % 16**length
        yield from chain(range(start, first + 16**length), range(first, start))


@lru_cache(4096)
def hash_of(letters: str) -> int:
    """0 for a length that is never issued."""
    if len(letters) > LONGEST:
        return 0
    return sum(digit << 4 * place for place, digit in enumerate([*map(ALPHABET.index, letters), 1]))


class _Spellings(dict[int, str]):
    """Each hash as it stands between a row's number and its text."""

    def __init__(self, form: RowForm) -> None:
        self._form = form

    def __missing__(self, hash_: int) -> str:
        letters = "".join(ALPHABET[hash_ >> 4 * place & 15] for place in range(hash_.bit_length() // 4))
        return self.setdefault(hash_, letters.join(self._form))


@cache
def _spellings(mark: str, gap: str = "") -> _Spellings:
    return _Spellings(RowForm(mark, gap))


def name_of(code: int, mark: str) -> str:
    return f"{(code >> HASH_BITS) + 1}{_spellings(mark)[code & _HASH]}"


def rows(line_codes: Sequence[int], texts: Sequence[str], form: RowForm) -> list[str]:
    """For consecutive lines."""
    spelled, numbers = _spellings(*form), count((line_codes[0] >> HASH_BITS) + 1)
    return [f"{n}{spelled[code & _HASH]}{text}" for n, code, text in zip(numbers, line_codes, texts, strict=False)]


def parse(written: str) -> tuple[Anchor, Anchor | None] | None:
    """An anchor or an `A..B` range, in any case, padded, or with its row's text attached."""
    if not (match := _WRITTEN.fullmatch(written)):
        return None
    number, mark, letters, last, last_mark, last_letters, after_colon, after_space = match.groups()
    if mark and after_space is not None:
        return None
    first = _anchor(int(number), mark, letters, after_colon or after_space or "")
    return first, _anchor(int(last), last_mark, last_letters, "") if last else None


def _anchor(number: int, mark: str, letters: str, text: str) -> Anchor:
    return Anchor(f"{number}{mark}{letters.upper()}", number - 1, text)
