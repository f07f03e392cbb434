"""The local disk as a host."""

from __future__ import annotations

import os
import stat
import sys
from collections.abc import Sequence
from contextlib import suppress
from io import FileIO
from itertools import islice

from ..errors import Code, HashlineError
from ..workspace.host import Cancel, Entry, Host, Recovery, RipgrepRun, Target
from ..workspace.long_paths import plain
from ..workspace.transaction import Contents, Transaction
from . import paths
from .stage import Stage

_MOST_ENTRIES = 20_000


class LocalHost(Host):
    manages_files = True

    def __init__(self, directory: str, root: str | None, cancel: Cancel | None = None) -> None:
        """Relative paths start at `directory`. Both are real paths; with no `root` nothing is confined."""
        self.directory = plain(directory)
        self.root = root and plain(root)
        self.is_confined = root is not None
        self.cancel = cancel or Cancel()
        self._spellings: dict[str, str] = {}

    def resolve(self, path: str, follow: bool = True) -> Target:
        full = os.path.join(self.directory, paths.native(path))
        parent, name = os.path.split(full)
        if sys.platform == "win32":
            real = self._resolve_on_windows(full, path, follow)
        elif follow or name in ("", ".", ".."):
            real = paths.real_path(full, path)
        else:
            real = os.path.join(paths.real_path(parent, path), name)
        if self.root:
            paths.require_inside(real, self.root, path)
        return Target(real, paths.readable(path))

    if sys.platform == "win32":

        def _resolve_on_windows(self, full: str, path: str, follow: bool) -> str:
            """Names that differ in case share a key: the disk's spelling or, for a new file, the call's first."""
            from .windows.names import is_on_another_share

            if self.root and is_on_another_share(full, self.root):
                # Before any look at it, which would log the user on to that machine.
                paths.require_inside(full, self.root, path)
            if not follow and os.path.islink(full):
                return os.path.join(paths.real_path(os.path.dirname(full), path), os.path.basename(full))
            real, missing = paths.real_path(full, path), list[str]()
            while not os.path.lexists(real) and os.path.basename(real):
                real, name = os.path.split(real)
                missing.append(name)
            for name in reversed(missing):
                real = os.path.join(real, name)
                real = self._spellings.setdefault(os.path.normcase(real), real)
            return real

    def resolve_plain(self, path: str) -> Target:
        return Target(paths.plain_file(self.root or self.directory, self.directory, paths.native(path)), path)

    def stat(self, target: Target) -> Entry:
        try:
            status = paths.persistently(lambda: os.lstat(target.key))
        except OSError as error:
            raise paths.refusal_for(error, target.name) from None
        if stat.S_ISDIR(status.st_mode) or stat.S_ISLNK(status.st_mode):
            return Entry("directory" if stat.S_ISDIR(status.st_mode) else "link", 0)
        # Before any open, which can act on a device.
        paths.require_regular(status, target.name)
        # Some Windows drives number every file 0.
        target.inode = (status.st_dev, status.st_ino) if status.st_ino else None
        target.links, target.mode = status.st_nlink, paths.mode_of(status)
        return Entry("file", status.st_size)

    def read(self, target: Target, offset: int = 0, length: int | None = None) -> bytes:
        try:
            with FileIO(target.key, opener=paths.open_real) as file:
                paths.require_regular(os.fstat(file.fileno()), target.name)
                if length is None:
                    return file.readall()
                file.seek(offset)
                return file.read(length)
        except OSError as error:
            raise paths.refusal_for(error, target.name) from None

    def read_link(self, target: Target) -> bytes:
        with paths.as_refusal(target.name):
            return os.readlink(os.fsencode(target.key))

    def entries(self, target: Target) -> list[str]:
        with suppress(OSError), os.scandir(target.key) as listing:
            found = islice(listing, _MOST_ENTRIES)
            return sorted(paths.readable(entry.name) + "/" * entry.is_dir(follow_symlinks=False) for entry in found)
        return []

    def in_repository(self, target: Target) -> bool:
        return any(os.path.lexists(os.path.join(path, ".git")) for path in paths.and_parents(target.key))

    def ripgrep(
        self, arguments: Sequence[str], most_lines: int, stdin: bytes | None = None, seconds: float | None = None
    ) -> RipgrepRun:
        from .packaged_ripgrep import run

        try:
            return run(arguments, self.directory, most_lines, stdin, seconds, self.cancel)
        except OSError as error:
            raise HashlineError(Code.IO_ERROR, f"ripgrep could not run: {error}.") from None

    def recover(self, target: Target) -> Recovery | None:
        if not (stage := Stage.existing(target.key)):
            return None
        from .recovery import recover

        return recover(target, stage, self)

    def check_writable(self, target: Target, contents: Contents | None, is_seen: bool = True) -> None:
        if self.root:
            paths.require_outside_git(target.key, target.name)
        if not (nearest := next(filter(os.path.lexists, paths.and_parents(target.key)), None)):
            raise HashlineError(Code.NOT_FOUND, f"The drive of {target.name} does not exist.")
        if nearest != target.key and not os.path.isdir(nearest):
            message = f"{target.name} cannot be created: {os.path.basename(nearest)} is not a directory."
            raise HashlineError(Code.NOT_REGULAR_FILE, message)
        with suppress(OSError):
            if paths.is_read_only(nearest):
                subject = target.name if nearest == target.key else f"The directory for {target.name}"
                raise HashlineError(Code.PERMISSION_DENIED, f"{subject} is read-only.")

    def commit(self, transaction: Transaction) -> None:
        from .commit import commit

        commit(transaction, self.cancel)
