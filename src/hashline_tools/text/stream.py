"""A `Text` for a file too large to hold: one pass indexes it, and blocks are fetched again on use."""

import codecs
from collections.abc import Callable, Iterator, Sequence
from typing import Any, NamedTuple

import stringzilla

from ..errors import Code, HashlineError
from . import encoding as encodings
from .encoding import Encoding, Hints
from .lines import LINE_BYTES, Form, Text, absent_ending_of, count_of, digest_of

Read = Callable[[int, int], bytes]  # (offset, length)

CHUNK_BYTES = 256 << 10


class _Chunk(NamedTuple):
    offset: int
    length: int
    digest: bytes


class StreamedText(Text):
    """For reading only: a line past LINE_BYTES comes back with its middle left out."""

    split_blocks_kept = 3


class _Blocks(Sequence[bytes]):
    """Block i runs from the last terminator of chunk `ends[i - 1]` to the last one of chunk `ends[i]`."""

    def __init__(self, read: Read, chunks: list[_Chunk], ends: list[int], form: Form) -> None:
        self._read, self._chunks, self._ends, self._form = read, chunks, ends, form

    def __len__(self) -> int:
        return len(self._ends)

    def __getitem__(self, index: Any) -> Any:
        newline, last = self._form.newline, self._ends[index]
        first = self._ends[index - 1] if index else -1
        parts = [self._fetch(first).rpartition(newline)[2]] if index else []
        kept = 0
        for middle in range(first + 1, last):
            parts.append(self._fetch(middle))
            if (kept := kept + len(parts[-1])) > LINE_BYTES:
                break
        tail = self._fetch(last)
        return b"".join([*parts, tail[: tail.rfind(newline) + 1]])

    def _fetch(self, index: int) -> bytes:
        if index == len(self._chunks):
            return self._form.absent_ending
        chunk = self._chunks[index]
        data = self._read(chunk.offset, chunk.length)
        if digest_of([data]) != chunk.digest:
            raise HashlineError(Code.STALE_VERSION, "The file changed while it was being read. Call again.")
        return _held(data, self._form.encoding)


def streamed_text(read: Read, size: int, hints: Hints) -> Text:
    head = read(0, encodings.BINARY_PROBE)
    bom, encoding = encodings.from_head(head, hints.named)
    aligned = encoding if encoding and encoding.wide else encodings.UTF8
    newline = _newline(_held(data, aligned) for _, data in _pass(read, len(bom), size, aligned))
    chunks, ends, counts = list[_Chunk](), list[int](), list[int]()
    foreign: tuple[bytes, list[bytes]] | None = None  # the first part that is not UTF-8, and its chunk
    tail, is_ascii, crlf_count = b"", True, 0

    def indexed() -> Iterator[bytes]:
        nonlocal foreign, tail, is_ascii, crlf_count
        yield bom
        for offset, data in _pass(read, len(bom), size, aligned):
            held = _held(data, aligned)
            if not encoding and foreign is None and not held.isascii():
                foreign, is_ascii = (sample, [held]) if (sample := encodings.foreign_part(held)) else None, False
            crlf_count += stringzilla.count(held, b"\r\n") + (tail[-1:] + held[:1] == b"\r\n")
            if count := count_of(held, newline):
                ends.append(len(chunks))
                counts.append(count)
                last = held.rfind(newline)
                tail = (tail[-1:] + held[max(last - 1, 0) : last])[-1:] + newline + held[last + 1 :][-1:]
            else:
                tail = tail[:2] + held[-1:]
            chunks.append(_Chunk(offset, len(data), digest_of([data])))
            yield data

    digest = digest_of(indexed())
    absent = absent_ending_of(tail, newline) if tail and not tail.endswith(newline) else b""
    if absent or not ends:
        ends.append(len(chunks))
        counts.append(1 if absent else 0)
    if not encoding and foreign:
        encoding = hints.for_foreign(head, *foreign)
    form = Form(encoding or (hints.for_ascii(head) if is_ascii else encodings.UTF8), bom, newline, absent)
    text = StreamedText(_Blocks(read, chunks, ends, form), counts, form)
    text.digest, text.size, text.crlf_count = digest, size, crlf_count + (absent == b"\r\n")
    return text


def chunks_of(read: Read, size: int) -> Iterator[bytes]:
    return (read(at, min(CHUNK_BYTES, size - at)) for at in range(0, size, CHUNK_BYTES))


def _pass(read: Read, offset: int, size: int, encoding: Encoding) -> Iterator[tuple[int, bytes]]:
    """The file in chunks that cut no character of `encoding`."""
    while offset < size and (data := read(offset, min(CHUNK_BYTES, size - offset))):
        if offset + len(data) < size:
            decoder = codecs.getincrementaldecoder(encoding.name)("replace")
            decoder.decode(data[-4:])
            data = data[: len(data) - len(decoder.getstate()[0])] or data
        yield offset, data
        offset += len(data)


def _held(data: bytes, encoding: Encoding) -> bytes:
    return encodings.narrow(data, encoding) if encoding.wide else data


def _newline(chunks: Iterator[bytes]) -> bytes:
    newline = b"\n"
    for chunk in chunks:
        if b"\n" in chunk:
            return b"\n"
        if b"\r" in chunk:
            newline = b"\r"
    return newline
