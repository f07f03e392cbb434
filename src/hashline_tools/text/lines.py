"""The only definition of a line.

A line ends at LF or CRLF, or at CR in a file that has no LF. A `Text` holds a file as blocks of
whole, terminated lines, and splits a block only when one of its lines is asked for. So a call
costs one pass over the bytes plus the lines that it touches, and versions share their blocks.
"""

from bisect import bisect_right
from collections.abc import Iterable, Iterator, Sequence
from functools import cached_property
from itertools import accumulate
from typing import NamedTuple

import stringzilla
import xxhash

from . import encoding as encodings
from .encoding import Encoding

Block = bytes | memoryview

BLOCK_BYTES = 16 << 10
# A longer line is hashed, and streamed, by this much of its start.
LINE_BYTES = 8 << 20

_ONE_AT = {newline: bytes(byte == newline[0] for byte in range(256)) for newline in (b"\n", b"\r")}


class Form(NamedTuple):
    """What a file has besides its lines."""

    encoding: Encoding
    bom: bytes
    newline: bytes  # LF, or CR
    lacking: bytes  # the terminator that the last block has and the file does not


class Text:
    split_blocks_kept = 512

    def __init__(self, blocks: Sequence[Block], counts: Sequence[int], form: Form) -> None:
        self.blocks = blocks
        self.counts = counts
        self.form = form
        self.starts = [0, *accumulate(counts)]
        self.count = self.starts[-1]
        self._split: dict[int, list[bytes]] = {}
        self._latest: tuple[int, list[bytes]] = (0, [])  # the block last used, which is nearly always the next

    @cached_property
    def digest(self) -> bytes:
        return digest_of(self.chunks())

    @cached_property
    def size(self) -> int:
        return sum(map(len, self.chunks()))

    def chunks(self) -> Iterable[Block]:
        """The file's bytes."""
        form = self.form
        last = self.blocks[-1]
        body = [*self.blocks[:-1], last[: len(last) - len(form.lacking)]]
        if form.encoding.wide:
            body = [encodings.widen(block, form.encoding) for block in body]
        return [form.bom, *body]

    def block_at(self, line: int) -> int:
        return min(bisect_right(self.starts, line), len(self.counts)) - 1

    def raw(self, start: int, stop: int) -> list[bytes]:
        """Lines as stored: the CR of a CRLF is still on them."""
        first, lines = self._latest
        if first <= start <= stop <= first + len(lines):
            return lines[start - first : stop - first]
        lines = []
        while start < stop:
            index = bisect_right(self.starts, start) - 1
            self._latest = first, block = self.starts[index], self._lines_of(index)
            lines += block[start - first : stop - first]
            start = self.starts[index + 1]
        return lines

    def contents(self, start: int, stop: int) -> list[bytes]:
        return [line.removesuffix(b"\r") for line in self.raw(start, stop)]

    def utf8(self, start: int, stop: int) -> list[bytes]:
        """Contents as UTF-8. A line outside the file is empty."""
        if start < 0 or stop > self.count:
            inside = self.utf8(min(max(start, 0), self.count), max(min(stop, self.count), 0))
            return [b""] * -start + inside + [b""] * (stop - self.count)
        lines = self.contents(start, stop)
        if (codec := self.form.encoding.codec) != "utf-8":
            return [line.decode(codec, "replace").encode() for line in lines]
        return lines

    def line(self, number: int) -> str:
        return self.utf8(number, number + 1)[0].decode(errors="replace")

    def carriage(self, line: int) -> bytes:
        """The CR that a line written in place of, or beside, this one must end with."""
        line = min(max(line, 0), self.count - 1)
        return b"\r" if line >= 0 and self.raw(line, line + 1)[0].endswith(b"\r") else b""

    def span(self, start: int, stop: int) -> bytes:
        """Lines with their terminators, without splitting the blocks that lie wholly inside."""
        if stop - start < 3 or (last := self.block_at(stop)) - (first := self.block_at(start)) < 2:
            return terminated(self.raw(start, stop), self.form.newline)
        head, tail = self.raw(start, self.starts[first + 1]), self.raw(self.starts[last], stop)
        inner = [self.blocks[index] for index in range(first + 1, last)]
        return b"".join([terminated(head, self.form.newline), *inner, terminated(tail, self.form.newline)])

    def plain(self) -> bytes:
        """The whole file as UTF-8 with LF endings, for parsers and ripgrep."""
        if self.form.encoding.codec != "utf-8" or self.form.newline != b"\n":
            return terminated(self.utf8(0, self.count), b"\n")
        data = b"".join(self.blocks)
        return data.replace(b"\r\n", b"\n") if b"\r" in data else data

    def is_utf8(self) -> bool:
        """Whether the file's bytes are UTF-8, and new text would be too."""
        return self.form.encoding == encodings.UTF8 and first_foreign(self.blocks) is None

    def rest(self) -> None:
        """Free the split blocks between calls."""
        self._split.clear()
        self._latest = (0, [])

    def _lines_of(self, index: int) -> list[bytes]:
        lines = self._split.get(index)
        if lines is None:
            if len(self._split) >= self.split_blocks_kept:
                del self._split[next(iter(self._split))]
            lines = self._split[index] = bytes(self.blocks[index]).split(self.form.newline)
            lines.pop()
        return lines


def scan(data: bytes, asked: Encoding | None = None, digest: bytes | None = None) -> Text:
    """Index a file's bytes. Errors lack their subject, which is the file's name."""
    bom, encoding = encodings.from_head(data, asked)
    body, start = data, len(bom)
    if encoding and encoding.wide:
        body, start = encodings.narrow(data[start:], encoding), 0
    newline = b"\n" if b"\n" in body or b"\r" not in body else b"\r"
    blocks = cut(body, newline, start)
    encoding = encoding or encodings.guess(None if body.isascii() else first_foreign(blocks))
    lacking = b""
    if len(body) > start and not body.endswith(newline):
        lacking = lacking_terminator(body, newline)
        blocks[-1] = bytes(blocks[-1]) + lacking
    counts = [count_of(block, newline) for block in blocks]
    text = Text(blocks, counts, Form(encoding, bom, newline, lacking))
    text.size, text.digest = len(data), digest or digest_of([data])
    return text


def cut(data: bytes, newline: bytes, start: int = 0) -> list[Block]:
    """At least one block, each but the last ending in `newline`."""
    view, blocks = memoryview(data), list[Block]()
    while 0 < (stop := data.find(newline, start + BLOCK_BYTES) + 1) < len(data):
        blocks.append(view[start:stop])
        start = stop
    return [*blocks, view[start:]]


def count_of(block: Block, newline: bytes) -> int:
    # Two SIMD passes, twenty times as fast as bytes.count.
    return stringzilla.bytesum(stringzilla.translate(block, _ONE_AT[newline])) if block else 0


def lacking_terminator(tail: bytes, newline: bytes) -> bytes:
    """What an unterminated last line would end with: as the line before, but a stray CR stays content."""
    last = tail.rfind(b"\n")
    return b"\r\n" if tail.endswith(b"\r") or (last > 0 and tail[last - 1] == 13) else newline


def first_foreign(blocks: Iterable[Block]) -> bytes | None:
    return next(filter(None, map(encodings.foreign_part, blocks)), None)


def terminated(lines: Iterable[bytes], newline: bytes) -> bytes:
    return newline.join([*lines, b""])


def digest_of(chunks: Iterable[Block]) -> bytes:
    digest = xxhash.xxh3_128()
    for chunk in chunks:
        digest.update(chunk)
    return digest.digest()


def spans_of(text: Text, start: int, stop: int) -> Iterator[tuple[int, int]]:
    """`start..stop` cut at block ends, so that a caller holds few lines at a time."""
    while start < stop:
        end = min(text.starts[text.block_at(start) + 1], stop)
        yield start, end
        start = end
