"""A session's memory on disk, for the command line and DSH. A cache: what is damaged or old reads as missing."""

import marshal
import os
import stat
import sys
import time
from collections.abc import Callable
from contextlib import suppress
from typing import Any

from ..text.lines import digest_of
from .locks import Release, try_lock_name
from .paths import OPEN_FLAGS
from .state import state_directory

TOTAL_BYTES = 256 << 20
KEPT_SECONDS = 30 * 24 * 3600
SKETCH_BYTES = 2 << 20
_PRUNE_EVERY_SECONDS = 24 * 3600
_PRUNE_EVERY_BYTES = 32 << 20
_TICK_BYTES = 16 << 10
_KINDS = ("sketch", "record", "ledger")  # in the order that they go when the store is too large
# Raise the number when a stored value changes shape: older entries then fail their checksum.
_FORMAT = f"hashline 7 marshal {marshal.version} {sys.implementation.name}".encode()


class DiskStore:
    def __init__(
        self,
        session: str,
        warn: Callable[[str], object],
        sketch_bytes: int = SKETCH_BYTES,
        *,
        sketches_later: bool = False,
    ) -> None:
        self.sketch_bytes, self.sketches_later = sketch_bytes, sketches_later
        self._name = _file_name(session)
        self._warn = warn
        self._directory: str | None = None
        self._releases: dict[str, Release] = {}

    def try_lock(self, key: str) -> bool:
        if directory := self._opened(again=not self._releases):
            with suppress(OSError):
                if not (release := try_lock_name(os.path.join(os.path.dirname(directory), "lock"), self._name + key)):
                    return False
                self._releases[key] = release
        return True

    def unlock(self, key: str) -> None:
        if release := self._releases.pop(key, None):
            release()

    def load(self, kind: str, key: str) -> Any:
        if path := self._path(kind, key):
            with suppress(OSError), open(path, "rb", opener=_open) as file:
                data = memoryview(file.read() if os.fstat(file.fileno()).st_size <= TOTAL_BYTES else b"")
                return marshal.loads(data[16:]) if data[:16] == digest_of([_FORMAT, data[16:]]) else None
        return None

    def save(self, kind: str, key: str, value: object) -> None:
        if not (path := self._path(kind, key)):
            return
        if value is None:
            with suppress(OSError):
                os.unlink(path)
            return
        data = marshal.dumps(value)  # type: ignore[arg-type]
        try:
            # Checksums catch a torn entry, so it is written in place: a rename would cost a flush.
            with open(_open(path, os.O_WRONLY | os.O_CREAT), "wb") as file:
                growth = len(data) + 16 - os.fstat(file.fileno()).st_size
                file.writelines([digest_of([_FORMAT, data]), data])
                file.truncate()
        except OSError as error:
            self._cannot_save(error)
        else:
            with suppress(OSError):
                _count_growth(os.path.dirname(os.path.dirname(path)), growth)

    def _path(self, kind: str, key: str) -> str | None:
        directory = self._opened()
        return directory and os.path.join(directory, f"{_file_name(key)}.{kind}")

    def _opened(self, again: bool = False) -> str:
        """Each call looks `again`, since the directory can be deleted at any time."""
        if again or self._directory is None:
            try:
                with suppress(OSError):
                    _prune_daily(state_directory("sessions"))
                self._directory = state_directory("sessions", self._name)
            except OSError as error:
                self._directory = ""
                self._cannot_save(error)
        return self._directory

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


def _prune_daily(sessions: str) -> None:
    stamp = os.path.join(sessions, "pruned")
    with suppress(FileNotFoundError):
        if abs(time.time() - os.lstat(stamp).st_mtime) < _PRUNE_EVERY_SECONDS:
            return
    os.close(_open(stamp, os.O_WRONLY | os.O_CREAT))
    os.utime(stamp)
    prune(sessions)


def _count_growth(sessions: str, growth: int) -> None:
    """The tally file grows by a byte for each tick that the store does, so most calls never list the store."""
    if growth > 0:
        with open(os.path.join(sessions, "tally"), "ab", opener=_open) as tally:
            tally.write(b"." * (growth // _TICK_BYTES + 1))
            if tally.tell() * _TICK_BYTES < _PRUNE_EVERY_BYTES:
                return
            tally.truncate(0)
        prune(sessions)


def prune(sessions: str) -> None:
    """Drop what is too old or of no kind that is kept; then more, while the store is too large."""
    directories = [entry.path for entry in os.scandir(sessions) if entry.is_dir(follow_symlinks=False)]
    entries = []
    # Another process may be pruning too, and one bad entry must not keep the rest.
    for directory in directories:
        with suppress(OSError), os.scandir(directory) as listing:
            for entry in listing:
                name, _, kind = entry.name.partition(".")
                if len(name) == 32 and name.isalnum():
                    status = entry.stat(follow_symlinks=False)
                    rank = _KINDS.index(kind) if kind in _KINDS else -1
                    entries.append((rank, status.st_mtime, max(status.st_size, 4096), entry.path))
    total, oldest = sum(size for _, _, size, _ in entries), time.time() - KEPT_SECONDS
    for rank, modified, size, path in sorted(entries):
        if rank < 0 or modified < oldest or total > TOTAL_BYTES:
            with suppress(OSError):
                os.unlink(path)
            total -= size
    for directory in directories:
        with suppress(OSError):
            if os.stat(directory).st_mtime < oldest:
                os.rmdir(directory)
