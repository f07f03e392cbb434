"""The only definition of a line.

A line ends at LF or CRLF, or at CR in a file that has no LF. A `Text` holds a file as blocks of
whole, terminated lines, and splits a block only when one of its lines is asked for. So a call
costs one pass over the bytes plus the lines that it touches, and versions share their blocks.
"""

from bisect import bisect_left, bisect_right
from collections.abc import Iterable, Iterator, Sequence
from functools import cached_property
from itertools import accumulate, repeat
from typing import NamedTuple

import stringzilla
import xxhash

from . import encoding as encodings
from .encoding import NO_HINTS, Encoding, Hints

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
    absent_ending: bytes  # of a file with no final newline: the terminator that only its last block has


class Text:
    split_blocks_kept = 512
    first_ending = b""  # the CR, if any, for lines that go into it while it has none
    may_have_cr = True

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

    @cached_property
    def crlf_count(self) -> int:
        return sum(stringzilla.count(block, b"\r\n") for block in self.blocks) if self.may_have_cr else 0

    def chunks(self) -> Iterable[Block]:
        """The file's bytes."""
        form = self.form
        last = self.blocks[-1]
        body = [*self.blocks[:-1], last[: len(last) - len(form.absent_ending)]]
        if form.encoding.wide:
            body = [encodings.widen(block, form.encoding) for block in body]
        return [form.bom, *body]

    def block_at(self, line: int) -> int:
        return bisect_right(self.starts, line, 0, len(self.counts)) - 1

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
        lines = self.raw(start, stop)
        return list(map(bytes.removesuffix, lines, repeat(b"\r"))) if self.may_have_cr else lines

    def utf8(self, start: int, stop: int) -> list[bytes]:
        """Contents as UTF-8. A line outside the file is empty."""
        if start < 0 or stop > self.count:
            inside = self.utf8(min(max(start, 0), self.count), max(min(stop, self.count), 0))
            return [b""] * -start + inside + [b""] * (stop - self.count)
        lines = self.contents(start, stop)
        return lines if (codec := self.form.encoding.codec) == "utf-8" else _as_utf8(lines, codec)

    def line(self, number: int) -> str:
        return self.head(number, LINE_BYTES).decode(errors="replace")

    def carriage_return(self, line: int) -> bytes:
        """The CR that a line written in place of, or beside, this one must end with."""
        if not (self.count and self.may_have_cr):
            return self.first_ending
        line = min(max(line, 0), self.count - 1)
        return b"\r" if self.raw(line, line + 1)[0].endswith(b"\r") else b""

    def span(self, start: int, stop: int) -> bytes:
        """Lines with their terminators, without splitting the blocks that lie wholly inside."""
        first, last = bisect_left(self.starts, start), bisect_right(self.starts, stop) - 1
        if stop - start < 3 or first >= last:
            return terminated(self.raw(start, stop), self.form.newline)
        head, tail = self.raw(start, self.starts[first]), self.raw(self.starts[last], stop)
        inner = [self.blocks[index] for index in range(first, last)]
        return b"".join([terminated(head, self.form.newline), *inner, terminated(tail, self.form.newline)])

    def joined(self, start: int, stop: int) -> bytes:
        """Contents, each ended by LF."""
        data = self.span(start, stop)
        return data.replace(b"\r\n" if self.form.newline == b"\n" else b"\r", b"\n") if b"\r" in data else data

    def plain(self, start: int = 0, stop: int | None = None) -> bytes:
        """The same as UTF-8, for parsers and searches."""
        data, codec = self.joined(start, self.count if stop is None else stop), self.form.encoding.codec
        return data if codec == "utf-8" else terminated(_as_utf8(data.split(b"\n")[:-1], codec), b"\n")

    def head(self, line: int, size: int) -> bytes:
        """The start of a line, as UTF-8."""
        return self.utf8(line, line + 1)[0][:size]

    def opening(self) -> bytes:
        """The lines in which a file can declare its encoding."""
        return b"\n".join([self.head(line, 1024) for line in range(min(self.count, 2))])

    def keep_split(self, block: int, lines: list[bytes]) -> None:
        """These are the lines of the blocks from that one on, which then need no splitting."""
        first = self.starts[block]
        while self.starts[block] < first + len(lines) and len(self._split) < self.split_blocks_kept:
            self._split[block] = lines[self.starts[block] - first : self.starts[block + 1] - first]
            block += 1

    def release_lines(self) -> None:
        """Free the split blocks between calls."""
        self._split.clear()
        self._latest = (0, [])

    def _lines_of(self, index: int) -> list[bytes]:
        lines = self._split.get(index)
        if lines is None:
            if len(self._split) >= self.split_blocks_kept:
                del self._split[next(iter(self._split))]
            block = self.blocks[index]
            # A line that is alone may be huge, so it is copied only once.
            lines = [bytes(block[:-1])] if self.counts[index] == 1 else bytes(block).split(self.form.newline)[:-1]
            self._split[index] = lines
        return lines


def text_of(data: bytes, hints: Hints = NO_HINTS, digest: bytes | None = None) -> Text:
    """Index a file's bytes. Errors lack their subject, which is the file's name."""
    bom, encoding = encodings.from_head(data, hints.named)
    body, start = data, len(bom)
    if encoding and encoding.wide:
        body, start = encodings.narrow(data[start:], encoding), 0
    has_cr = b"\r" in body
    newline = b"\r" if has_cr and b"\n" not in body else b"\n"
    blocks = cut(body, newline, start)
    if not encoding and body.isascii():
        encoding = hints.for_ascii(data)
    elif not encoding:
        foreign = first_foreign(blocks)
        encoding = hints.for_foreign(data, foreign, blocks) if foreign else encodings.UTF8
    absent = b""
    if len(body) > start and not body.endswith(newline):
        absent = absent_ending_of(body, newline)
        blocks[-1] = memoryview(b"".join([blocks[-1], absent]))
    counts = [count_of(block, newline) for block in blocks]
    text = Text(blocks, counts, Form(encoding, bom, newline, absent))
    text.size, text.digest, text.may_have_cr = len(data), digest or digest_of([data]), has_cr
    return text


def text_from(lines: Sequence[bytes], form: Form) -> Text:
    """`lines` are as `Text.raw` gives them."""
    blocks = cut(data := terminated(lines, form.newline), form.newline)
    text = Text(blocks, [count_of(block, form.newline) for block in blocks] if blocks[1:] else [len(lines)], form)
    text.may_have_cr = b"\r" in data
    return text


def cut(data: bytes, newline: bytes, start: int = 0) -> list[Block]:
    """At least one block, each but the last ending in `newline`. A line longer than a block is alone in its own."""
    view, blocks = memoryview(data), list[Block]()
    while start + BLOCK_BYTES < len(data):
        end = start + BLOCK_BYTES
        # At a blank line if one is near. An edit then moves few later cuts, and what is kept by block stays good.
        near_end = data.rfind(newline * 2, end - BLOCK_BYTES // 8, end) + 1
        stop = near_end or data.rfind(newline, start, end) + 1 or data.find(newline, start) + 1
        if not 0 < stop < len(data):
            break
        blocks.append(view[start:stop])
        start = stop
    return [*blocks, view[start:]]


def count_of(block: Block, newline: bytes) -> int:
    if len(block) > LINE_BYTES:
        return int(stringzilla.count(block, newline))  # the way below would copy it
    # Two SIMD passes, twenty times as fast as bytes.count.
    return stringzilla.bytesum(stringzilla.translate(block, _ONE_AT[newline])) if block else 0


def absent_ending_of(tail: bytes, newline: bytes) -> bytes:
    """What an unterminated last line would end with: as the line before, but a stray CR stays content."""
    last = tail.rfind(b"\n")
    return b"\r\n" if tail.endswith(b"\r") or (last > 0 and tail[last - 1] == 13) else newline


def _as_utf8(lines: Iterable[bytes], codec: str) -> list[bytes]:
    return [line.decode(codec, "replace").encode() for line in lines]


def first_foreign(blocks: Iterable[Block]) -> bytes | None:
    return next(filter(None, map(encodings.foreign_part, blocks)), None)


def terminated(lines: Iterable[bytes], newline: bytes) -> bytes:
    return newline.join([*lines, b""])


def digest_of(chunks: Iterable[Block]) -> bytes:
    digest = xxhash.xxh3_128()
    for chunk in chunks:
        digest.update(chunk)
    return digest.digest()


EMPTY = text_of(b"")


def spans_of(text: Text, start: int, stop: int) -> Iterator[tuple[int, int]]:
    """`start..stop` cut at block ends, so that a caller holds few lines at a time."""
    while start < stop:
        end = min(text.starts[text.block_at(start) + 1], stop)
        yield start, end
        start = end
