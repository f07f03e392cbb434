"""A session's ledgers on disk, for the command line and DSH. A cache: what is damaged reads as missing."""

import marshal
import os
import stat
import sys
import time
from collections.abc import Callable, Iterable
from contextlib import AbstractContextManager, nullcontext, suppress
from typing import Any

from ..text.lines import Block, Text, digest_of
from .locks import locked
from .paths import OPEN_FLAGS
from .state import state_directory

TOTAL_BYTES = 256 << 20
KEPT_SECONDS = 30 * 24 * 3600
CONTENTS_BYTES = 10 << 20
_PRUNE_EVERY_BYTES = 32 << 20
_TICK_BYTES = 64 << 10
# Raise the number when Ledger.dump changes shape: older entries then fail their checksum.
_FORMAT = f"hashline 1 marshal {marshal.version} {sys.implementation.name}".encode()


class DiskStore:
    """A file's contents are saved only up to `contents_bytes`."""

    def __init__(self, session: str, warn: Callable[[str], object], contents_bytes: int = CONTENTS_BYTES - 1) -> None:
        self._name = _file_name(session)
        self._warn = warn
        self._contents_bytes = contents_bytes
        self._directory: str | None = None

    def lock(self) -> AbstractContextManager[object]:
        try:
            self._directory = state_directory("sessions", self._name)
        except OSError as error:
            self._directory = None
            self._cannot_save(error)
            return nullcontext()
        return locked([self._directory])

    def load(self, key: str) -> Any:
        data = self._read(key, ".ledger")
        if data and data[:16] == digest_of([_FORMAT, memoryview(data)[16:]]):
            return marshal.loads(memoryview(data)[16:])
        return None

    def save(self, key: str, value: object) -> None:
        data = marshal.dumps(value)  # type: ignore[arg-type]
        self._write(key, ".ledger", [digest_of([_FORMAT, data]), data], len(data))

    def load_contents(self, key: str, digest: bytes) -> bytes | None:
        data = self._read(key, ".contents")
        return data if data is not None and digest_of([data]) == digest else None

    def save_contents(self, key: str, text: Text) -> None:
        if text.size <= self._contents_bytes:
            self._write(key, ".contents", text.chunks(), text.size)

    def _read(self, key: str, suffix: str) -> bytes | None:
        if self._directory:
            path = os.path.join(self._directory, _file_name(key) + suffix)
            with suppress(OSError), open(path, "rb", opener=_open) as file:
                return file.read() if os.fstat(file.fileno()).st_size <= TOTAL_BYTES else None
        return None

    def _write(self, key: str, suffix: str, chunks: Iterable[Block], size: int) -> None:
        if not self._directory:
            return
        path = os.path.join(self._directory, _file_name(key) + suffix)
        try:
            # Checksums catch a torn entry, so it is written in place: a rename would cost a flush.
            with open(_open(path, os.O_WRONLY | os.O_CREAT), "wb", buffering=256 << 10) as file:
                file.writelines(chunks)
                file.truncate()
        except OSError as error:
            self._cannot_save(error)
        with suppress(OSError):
            _prune_now_and_then(os.path.dirname(self._directory), size)

    def _cannot_save(self, error: OSError) -> None:
        self._warn(
            f"anchors cannot be remembered, so edits may be refused ({error})."
            " Point HASHLINE_STATE_DIR at a writable directory."
        )


def _file_name(key: str) -> str:
    return digest_of([key.encode("utf-8", "surrogatepass")]).hex()


def _open(path: str, flags: int) -> int:
    """Whatever stands in an entry's place and is not a file gives way to it."""
    with suppress(FileNotFoundError):
        if not stat.S_ISREG(mode := os.lstat(path).st_mode):
            (os.rmdir if stat.S_ISDIR(mode) else os.unlink)(path)
    return os.open(path, flags | OPEN_FLAGS, 0o600)


def _prune_now_and_then(sessions: str, written: int) -> None:
    """The tally file grows by a byte for each tick written, so most calls never list the store."""
    with open(os.path.join(sessions, "tally"), "ab", opener=_open) as tally:
        tally.write(b"." * (written // _TICK_BYTES + 1))
        if tally.tell() * _TICK_BYTES < _PRUNE_EVERY_BYTES:
            return
        tally.truncate(0)
    prune(sessions)


def prune(sessions: str) -> None:
    """Drop what is too old; then, while the store is too large, old contents before any ledger."""
    directories = [entry.path for entry in os.scandir(sessions) if entry.is_dir(follow_symlinks=False)]
    entries = []
    # Another process may be pruning too, and one bad entry must not keep the rest.
    for directory in directories:
        with suppress(OSError), os.scandir(directory) as listing:
            for entry in listing:
                if entry.name.endswith((".ledger", ".contents")):
                    status = entry.stat(follow_symlinks=False)
                    entries.append(
                        (entry.name.endswith(".ledger"), status.st_mtime, max(status.st_size, 4096), entry.path)
                    )
    total, oldest = sum(size for _, _, size, _ in entries), time.time() - KEPT_SECONDS
    for _, modified, size, path in sorted(entries):
        if modified < oldest or total > TOTAL_BYTES:
            with suppress(OSError):
                os.unlink(path)
            total -= size
    for directory in directories:
        with suppress(OSError):
            if os.stat(directory).st_mtime < oldest:
                os.rmdir(directory)
