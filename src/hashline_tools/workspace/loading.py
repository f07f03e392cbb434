"""A file on the host as contents: held or streamed, and in the encoding that holds for it."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from functools import partial
from itertools import chain

from ..config import MAX_FILE_BYTES
from ..errors import Code, HashlineError, naming
from ..ledger.ledger import Ledger
from ..text.encoding import BINARY_PROBE, Hints
from ..text.lines import Block, Text, digest_of, text_of
from ..text.splice import Run
from ..text.stream import chunks_of, streamed_text
from . import memory
from .host import Entry, Host, Target
from .transaction import Contents, Opaque

_LARGE_BYTES = 10 << 20


class Loader:
    def __init__(self, host: Host, target: Target, ledger: Ledger, hints: Callable[[bytes], Hints]) -> None:
        """`hints` takes the file's first bytes."""
        self._host, self._target, self._ledger, self._hints = host, target, ledger, hints

    def text(self, stream_from: int | None) -> Text:
        size, ledger = file_size(self._host, self._target), self._ledger
        if size < min(stream_from or _LARGE_BYTES, _LARGE_BYTES):
            return self._held()
        hints = self._hints(self._read(0, BINARY_PROBE))
        # One pass in a small buffer costs less than loading the file again.
        if ledger.text and self._still_holds(hints) and size == ledger.size and self._digest(size) == ledger.digest:
            return ledger.text
        is_followed = (ledger.text or ledger.has_changed_outside) and size <= memory.CONTENT_BYTES
        if not stream_from or size < stream_from or is_followed:
            return self._held()
        if (remembered := self._with_remembered(hints)) != hints and size == ledger.size:
            # What is on record holds only if the file turns out to be unchanged.
            with suppress(HashlineError):
                if (text := streamed_text(self._read, size, remembered)).digest == ledger.digest:
                    return text
        with self._named():
            return streamed_text(self._read, size, hints)

    def any_kind(self) -> Contents:
        entry = self._host.stat(self._target)
        if entry.kind == "link":
            return Opaque.of(self._host.read_link(self._target), is_link=True)
        _require_file(self._target, entry)
        if entry.size <= memory.CONTENT_BYTES:
            try:
                return self.text(None)
            except HashlineError as error:
                if error.code is not Code.NOT_TEXT:
                    raise
        return Opaque(self._digest(entry.size), entry.size, partial(chunks_of, self._read, entry.size))

    def _held(self) -> Text:
        data, ledger = self._host.read(self._target), self._ledger
        # Size and mtime can both survive a change, so only the bytes can tell.
        digest, hints = digest_of([data]), self._hints(data)
        if digest == ledger.digest:
            if ledger.text and self._still_holds(hints):
                return ledger.text
            hints = self._with_remembered(hints)
        elif (known := ledger.encoding) and known.basis == "known" and not known.wide and not hints.must_declare:
            # A change that leaves the file all ASCII says nothing against what was known.
            hints = self._with_remembered(hints) if known.name != "utf-8" and data.isascii() else hints
        with self._named():
            return text_of(data, hints, digest)

    def _still_holds(self, hints: Hints) -> bool:
        """Whether the encoding of the ledger's text does."""
        assert self._ledger.text
        encoding = self._ledger.text.form.encoding
        if hints.named:
            return hints.named == encoding
        if encoding.basis == "assumed":
            return hints.for_ascii(bytes(self._ledger.text.blocks[0][:1024])) == encoding
        return not (encoding.guessed and hints.is_confirmed(encoding.name))

    def _with_remembered(self, hints: Hints) -> Hints:
        if hints.named or not (encoding := self._ledger.encoding) or encoding.basis == "assumed":
            return hints
        return hints._replace(earlier_guess=encoding) if encoding.guessed else hints._replace(named=encoding)

    def _read(self, offset: int, length: int) -> bytes:
        self._host.cancel.check()
        return self._host.read(self._target, offset, length)

    def _digest(self, size: int) -> bytes:
        return digest_of(chunks_of(self._read, size))

    @contextmanager
    def _named(self) -> Iterator[None]:
        try:
            yield
        except HashlineError as error:
            lacks_subject = error.code in (Code.NOT_TEXT, Code.INVALID_ARGS)
            raise naming(self._target.name, error) if lacks_subject else error from None


def file_size(host: Host, target: Target, most: int = MAX_FILE_BYTES) -> int:
    _require_file(target, entry := host.stat(target), most)
    return entry.size


def unchanged_start(ledger: Ledger, text: Text) -> list[Run]:
    """With no old version to compare, a file that has only grown still keeps its lines."""
    left, last = ledger.size, b""
    if left >= text.size or text.form.encoding.wide or not ledger.identity.count:
        return []

    def first_bytes() -> Iterator[Block]:
        nonlocal left, last
        for block in chain([text.form.bom], text.blocks):
            if part := block[:left]:
                left, last = left - len(part), bytes(part[-1:])
                yield part
            if not left:
                return

    if digest_of(first_bytes()) != ledger.digest:
        return []
    return [(0, 0, min(ledger.identity.count - (last != text.form.newline), text.count))]


def _require_file(target: Target, entry: Entry, most: int = MAX_FILE_BYTES) -> None:
    if entry.kind != "file":
        kind = "a directory" if entry.kind == "directory" else "a symlink"
        raise HashlineError(Code.NOT_REGULAR_FILE, f"{target.name} is {kind}, not a regular file.")
    if entry.size > most:
        limit = f"{most >> 30} GiB" if most >> 30 else f"{most >> 20} MiB"
        raise HashlineError(Code.TOO_LARGE, f"{target.name} is {entry.size} bytes, over the limit of {limit} a file.")
