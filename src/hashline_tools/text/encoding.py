"""Which encoding a file is in, and how new text gets into it."""

import codecs
import re
from collections.abc import Callable, Iterable, Sequence
from contextlib import suppress
from typing import Literal, NamedTuple

from ..errors import Code, HashlineError, invalid, quoted

BINARY_PROBE = 8192

# UTF-32 first: its little-endian mark starts with UTF-16's.
_MARKS = {
    codecs.BOM_UTF32_LE: "utf-32-le",
    codecs.BOM_UTF32_BE: "utf-32-be",
    codecs.BOM_UTF16_LE: "utf-16-le",
    codecs.BOM_UTF16_BE: "utf-16-be",
    codecs.BOM_UTF8: "utf-8",
}
BOMS = tuple(_MARKS)
_ASCII = "a+b \\u0041~\r\n"
_XML_PROLOG = rb"<\?xml\s(?:[^>]*?\bencoding\s*=\s*[\"']([\w.:-]+))?"

Blocks = Iterable[bytes | memoryview]


class Encoding(NamedTuple):
    name: str
    basis: Literal["known", "assumed", "guessed"] = "known"  # assumed: the file is all ASCII so far

    @property
    def guessed(self) -> bool:
        return self.basis == "guessed"

    @property
    def wide(self) -> bool:
        """UTF-16 and UTF-32 are held as UTF-8, which maps to them one to one."""
        return self.name.startswith(("utf-16", "utf-32"))

    @property
    def codec(self) -> str:
        """The codec of the bytes that a `Text` holds."""
        return "utf-8" if self.name == "utf-8" or self.wide else self.name

    def encode(self, text: str) -> bytes:
        if text.isascii():
            return text.encode()
        data = text.encode(self.codec, "replace")
        # Some codecs swap in a look-alike without raising, so only a round trip tells.
        if (back := data.decode(self.codec, "replace")) != text:
            missing = next((ours for ours, kept in zip(text, back, strict=False) if ours != kept), text[-1])
            message = f'{self.name} has no character "{missing}" (U+{ord(missing):04X}).'
            if self.guessed:
                raise HashlineError(Code.NOT_TEXT, f'{message} It is only a guess: read the file with "encoding" set.')
            raise invalid(message)
        return data


UTF8 = Encoding("utf-8")


class Hints(NamedTuple):
    """What is known of a file's encoding besides its bytes."""

    named: Encoding | None = None
    project: Encoding | None = None  # the project's legacy encoding, if it covers this file
    is_python: bool = False
    earlier_guess: Encoding | None = None
    is_confirmed: Callable[[str], bool] = lambda guess: False
    must_declare: bool = False  # its format is UTF-8 unless it says otherwise

    def for_ascii(self, head: bytes) -> Encoding:
        stated = self._stated(head)
        return Encoding(stated.name, "assumed") if stated else self._earlier() or Encoding("utf-8", "assumed")

    def for_foreign(self, head: bytes, sample: bytes, blocks: Sequence[bytes | memoryview]) -> Encoding:
        """`sample` is the first part of `blocks` that is not UTF-8."""
        if b"\0" in sample:
            raise _binary()
        if _garbled_share(UTF8, blocks) <= 0.1:
            return self._settled("utf-8")  # with a few stray bytes
        if (stated := self._stated(head)) and _garbled_share(stated, [sample]) <= 0.5:
            return stated
        return self._earlier() or self._settled(_guess(sample, blocks))

    def _earlier(self) -> Encoding | None:
        return self.earlier_guess and self._settled(self.earlier_guess.name)

    def _settled(self, guess: str) -> Encoding:
        return Encoding(guess, "known" if self.is_confirmed(guess) else "guessed")

    def declared(self, head: bytes) -> Encoding | None:
        name = None
        if head.startswith(b"<?xml") and (prolog := re.match(_XML_PROLOG, head)):
            name = (prolog[1] or b"utf-8").decode()
        elif self.is_python and b"coding" in head[:1024]:
            name = _coding_line(head[:1024].splitlines(keepends=True))
        with suppress(HashlineError):
            return named(name) if name else None
        return None

    def _stated(self, head: bytes) -> Encoding | None:
        declared = self.declared(head)
        return declared if declared and not declared.wide else self.project


NO_HINTS = Hints()


def named(name: str) -> Encoding:
    try:
        encoding = Encoding(codecs.lookup(name).name.removesuffix("-sig"))
        if encoding.wide or _ASCII.encode().decode(encoding.name, "replace") == _ASCII:
            return encoding
    except (LookupError, ValueError):
        pass
    raise invalid(f"encoding {quoted(name)} is not supported. Name one such as utf-8, gbk, cp932 or cp1252.")


def from_head(head: bytes, asked: Encoding | None) -> tuple[bytes, Encoding | None]:
    """A file's BOM, and its encoding as far as that and the caller settle it."""
    bom = next(mark for mark in BOMS if head.startswith(mark)) if head.startswith(BOMS) else b""
    if bom:
        marked = Encoding(_MARKS[bom])
        if asked and asked.name not in (marked.name, marked.name[:6]):
            raise invalid(f'is marked as {marked.name}, not {asked.name}. Leave "encoding" out.')
        return bom, marked
    if asked and asked.wide:
        if not asked.name.endswith(("-le", "-be")):
            raise invalid(f"has no {asked.name} byte order mark. Name {asked.name}-le or {asked.name}-be.")
    elif head.find(b"\0", 0, BINARY_PROBE) >= 0:
        # Naming the encoding vouches for a few NULs. Many mean UTF-16 or a true binary.
        probe = head[:BINARY_PROBE]
        if not asked or 4 * probe.count(0) > len(probe):
            raise _binary()
    return bom, asked


def require_fit(asked: Encoding, blocks: Blocks) -> None:
    """A few stray bytes are fine. Mostly garbage means a wrong name, in which new text must not be written."""
    if _garbled_share(asked, blocks) > 0.5:
        raise HashlineError(Code.NOT_TEXT, f'is not {asked.name}. Leave "encoding" out to get a guess.')


def foreign_part(block: bytes | memoryview) -> bytes | None:
    """The lines around the first bytes of `block` that are not UTF-8, if there are any."""
    try:
        codecs.utf_8_decode(block, "strict", True)
    except UnicodeDecodeError as error:
        before = bytes(block[max(error.start - 4096, 0) : error.start])
        return before[before.find(b"\n") + 1 :] + bytes(block[error.start : error.start + 32_768])
    return None


def narrow(data: bytes, encoding: Encoding) -> bytes:
    """UTF-16 or UTF-32 as UTF-8."""
    try:
        return data.decode(encoding.name, "surrogatepass").encode("utf-8", "surrogatepass")
    except UnicodeDecodeError:
        raise HashlineError(Code.NOT_TEXT, f"is not valid {encoding.name}.") from None


def widen(data: bytes | memoryview, encoding: Encoding) -> bytes:
    return str(data, "utf-8", "surrogatepass").encode(encoding.name, "surrogatepass")


def _garbled_share(encoding: Encoding, blocks: Blocks) -> float:
    """Of the characters that are not ASCII."""
    garbled = non_ascii = 0
    for block in blocks:
        decoded = str(block, encoding.codec, "replace")
        garbled += decoded.count("\ufffd")
        non_ascii += len(decoded) - len(decoded.encode("ascii", "ignore"))
    return garbled / max(non_ascii, 1)


def _coding_line(lines: Sequence[bytes]) -> str | None:
    from tokenize import detect_encoding

    try:
        return detect_encoding((line.decode("ascii", "ignore").encode() for line in lines).__next__)[0]
    except SyntaxError:
        return None


def _guess(sample: bytes, blocks: Blocks) -> str:
    import chardet

    try:
        found = chardet.detect(sample, encoding_era=chardet.EncodingEra.MODERN_WEB, prefer_superset=True)
        name = named(found["encoding"] or "").name
    except HashlineError:
        raise HashlineError(Code.NOT_TEXT, 'is binary, or text that needs "encoding" named.') from None
    # GB18030 can write characters that a GBK project's other tools cannot read.
    return "gbk" if name == "gb18030" and not _garbled_share(Encoding("gbk"), blocks) else name


def _binary() -> HashlineError:
    return HashlineError(
        Code.NOT_TEXT, 'is a binary file (it holds NUL bytes). If it is text, read it with "encoding" set.'
    )
