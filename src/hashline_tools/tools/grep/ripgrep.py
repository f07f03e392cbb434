"""Ripgrep's command line and output. A caller's text only ever follows `--flag=` or `--`."""

import os
import re
from bisect import bisect_right
from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from typing import Any, NamedTuple, TypeVar

from ...errors import Code, HashlineError, invalid
from ...text.lines import Text
from ...workspace.host import Host, RipgrepRun

ALL = 1 << 62
HEAD_BYTES = 1024  # of a line, by which a hit is known again
PIECE_BYTES = 4 << 20
_PIECE_LINES = 20_000

_COMMON = ("--no-config", "--no-messages", "--no-mmap", "--color=never", "--null")
_HITS = (
    *("--with-filename", "--no-heading", "--line-number", "--column", r"--field-match-separator=\x1F"),
    *(f"--max-columns={2 * HEAD_BYTES}", "--max-columns-preview"),
)
_OWN_BYTES = ("--text", "--encoding=none", "--", "-")
_BINARY_NOTICE = rb'(?s).*\(found "\\0" byte around offset \d+\)\r?'

K = TypeVar("K")


class Query(NamedTuple):
    pattern: str
    literal: bool = False
    ignore_case: bool = False
    structural: bool = False

    def flags(self) -> list[str]:
        switches = ["--fixed-strings"] * self.literal + ["--ignore-case"] * self.ignore_case
        return ["--crlf", *switches, f"--regexp={self.pattern}"]


class Hit(NamedTuple):
    """The lines of one match, or of several that start on one line."""

    line: int
    stop: int
    column: int  # of the first match, in bytes
    head: bytes  # the start of the lines, as UTF-8


GAVE_UP = Hit(0, 0, 0, b"\0")  # after a file's other hits: ripgrep stopped at a NUL


class Match(NamedTuple):
    line: int
    column: int
    text: bytes
    groups: Sequence[bytes]


def on_disk(host: Host, query: Query, flags: Sequence[str], path: str, most: int) -> tuple[bytes, bool]:
    """The output, and whether that is all. It stops at `most` hits."""
    arguments = [*_COMMON, *_HITS, *query.flags(), *flags, f"--max-count={most}", "--line-buffered", "--", path]
    search = _checked(host.ripgrep(arguments, most))
    return search.output, search.status is not None


def counts_in(output: bytes) -> dict[str, int]:
    """Of the hits, by file. A name with a newline in it is cut short."""
    counts = Counter([record.partition(b"\0")[0] for record in output.split(b"\n")[:-1] if b"\0" in record])
    return {os.fsdecode(name): count for name, count in counts.items()}


def names(host: Host, flags: Sequence[str], path: str, seconds: float | None = None) -> tuple[list[str], bool]:
    """What `--files` or `--files-with-matches` lists, and whether that is all."""
    search = _checked(host.ripgrep([*_COMMON, *flags, "--", path], ALL, None, seconds))
    return list(map(os.fsdecode, search.output.split(b"\0")[:-1])), search.status is not None


def in_texts(host: Host, query: Query, texts: Iterable[tuple[K, Text]], most: int) -> Iterator[tuple[K, Hit]]:
    """The first `most` hits in our own decoding of files."""
    for piece in _pieces(texts):
        arguments = [*_COMMON, *_HITS, *query.flags(), f"--max-count={most}", *_OWN_BYTES]
        for hit in next(iter(hits_in(_checked(host.ripgrep(arguments, ALL, piece.data)).output).values()), []):
            key, line = piece.place(hit.line)
            yield key, Hit(line, line + 1, hit.column, hit.head)
            most -= 1
        if most <= 0:
            return


def matches(
    host: Host, query: Query, texts: Iterable[tuple[K, Text]], groups: Sequence[str]
) -> Iterator[tuple[K, Match]]:
    """Every match, with the text of each of `groups`."""
    import json

    # No group can hold a newline.
    replacing = ["--replace=" + "".join(f"${{{group}}}\n" for group in groups)] if groups else []
    for piece in _pieces(texts):
        search = _checked(host.ripgrep([*_COMMON, "--json", *replacing, *query.flags(), *_OWN_BYTES], ALL, piece.data))
        for message in map(json.loads, search.output.decode().split("\n")[:-1]):
            if message["type"] == "match":
                key, line = piece.place(message["data"]["line_number"] - 1)
                for found in _on_characters(message["data"]):
                    captured = _bytes(found["replacement"]).split(b"\n")[:-1] if groups else []
                    yield key, Match(line, found["start"], _bytes(found["match"]), captured)


class _Piece:
    """Parts of several files, searched as one."""

    def __init__(self) -> None:
        self.parts: list[bytes] = []
        self.size = 0
        self._firsts = [0]
        self._sources: list[tuple[Any, int]] = []

    @property
    def data(self) -> bytes:
        return b"".join(self.parts)

    def add(self, key: object, text: Text, start: int, stop: int) -> None:
        self.parts.append(text.plain(start, stop))
        self.size += len(self.parts[-1])
        self._firsts.append(self._firsts[-1] + stop - start)
        self._sources.append((key, start))

    def place(self, line: int) -> tuple[Any, int]:
        index = bisect_right(self._firsts, line) - 1
        key, start = self._sources[index]
        return key, start + line - self._firsts[index]


def _pieces(texts: Iterable[tuple[object, Text]]) -> Iterator[_Piece]:
    piece = _Piece()
    for key, text in texts:
        for start in range(0, text.count, _PIECE_LINES):
            piece.add(key, text, start, min(start + _PIECE_LINES, text.count))
            if piece.size >= PIECE_BYTES:
                yield piece
                piece = _Piece()
    if piece.parts:
        yield piece


def _on_characters(line: dict[str, Any]) -> Iterator[dict[str, Any]]:
    """Ripgrep finds an empty match between any two bytes."""
    content = _bytes(line["lines"])
    is_ascii = content.isascii()
    for found in line["submatches"]:
        start, end = found["start"], found["end"]
        if is_ascii or not any(b"\x80" <= content[at : at + 1] < b"\xc0" for at in (start, end)):
            yield found
        elif start < end:
            raise invalid("The pattern matches part of a character. Search for whole ones.")


def _bytes(field: dict[str, str]) -> bytes:
    if "text" in field:
        return field["text"].encode()
    from base64 import b64decode

    return b64decode(field["bytes"])


def _checked(search: RipgrepRun) -> RipgrepRun:
    """Status 1 is no match. Status 2 without a message is a file that could not be read."""
    message = search.errors.strip().removeprefix("rg: ")[:1000]
    first_line = message.partition("\n")[0]
    if search.status == 2 and message and not search.output:
        if "glob" in first_line:
            raise invalid(message)
        cause = message.partition("\n\nConsider")[0]
        raise invalid(f'{cause}\nFix the pattern, which must match within one line, or set "literal":true.')
    # On Windows a killed process also ends with status 1.
    found_some = search.output and not search.output.startswith(b'{"data"')  # the summary alone, as JSON
    if search.status not in (None, 0, 1, 2) or (search.status == 1 and found_some):
        raise HashlineError(Code.IO_ERROR, f"ripgrep stopped with status {search.status}. Call again. {first_line}")
    return search


def hits_in(output: bytes) -> dict[str, list[Hit]]:
    files: dict[bytes, list[Hit]] = {}
    unfinished = b""  # a file name can hold a newline
    for record in output.split(b"\n")[:-1]:
        name, nul, rest = record.partition(b"\0")
        if nul:
            number, _, rest = rest.partition(b"\x1f")
            column, separator, content = rest.partition(b"\x1f")
            if not (separator and column.isdigit()):  # it has none for a match at the very end of a file
                column, content = b"1", rest
            hit = Hit(int(number) - 1, int(number), int(column) - 1, content.removesuffix(b"\r")[:HEAD_BYTES])
            files.setdefault(unfinished + name, []).append(hit)
        elif not re.fullmatch(_BINARY_NOTICE, record):
            unfinished += record + b"\n"
            continue
        elif files:
            files[next(reversed(files))].append(GAVE_UP)
        unfinished = b""
    return {os.fsdecode(name): hits for name, hits in files.items()}
