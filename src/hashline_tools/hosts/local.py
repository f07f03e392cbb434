"""The local disk as a host."""

import os
import stat
from collections.abc import Sequence
from contextlib import AbstractContextManager, suppress
from io import FileIO

from ..errors import Code, HashlineError
from ..text.lines import Text
from ..workspace.host import Cancel, Search, Target
from . import paths
from .locks import locked
from .replace import replace


class LocalHost:
    def __init__(self, directory: str, root: str | None, cancel: Cancel | None = None) -> None:
        """Relative paths start at `directory`. Both are real paths; with no `root` nothing is confined."""
        self.directory = directory
        self.root = root
        self.cancel = cancel or Cancel()

    def resolve(self, path: str) -> Target:
        real = paths.real_path(os.path.join(self.directory, path), path)
        if self.root:
            paths.require_inside(real, self.root, path)
        return Target(real, path)

    def resolve_plain(self, path: str) -> Target:
        return Target(paths.plain_file(self.root or self.directory, self.directory, path), path)

    def is_directory(self, target: Target) -> bool:
        try:
            status = os.lstat(target.key)
        except OSError as error:
            raise paths.refusal_for(error, target.name) from None
        if not stat.S_ISDIR(status.st_mode):
            paths.require_regular(status, target.name)
        return stat.S_ISDIR(status.st_mode)

    def search_path(self, target: Target) -> str:
        return paths.search_path(target.key, self.directory)

    def in_repository(self, target: Target) -> bool:
        return any(os.path.lexists(os.path.join(path, ".git")) for path in paths.and_parents(target.key))

    def load(self, target: Target, below: int) -> bytes | int:
        try:
            # Before opening, since to open a device can act on it.
            paths.require_regular(os.lstat(target.key), target.name)
            with FileIO(target.key, opener=paths.open_real) as file:
                status = os.fstat(file.fileno())
                paths.require_regular(status, target.name)
                # Some Windows drives number every file 0.
                target.inode = (status.st_dev, status.st_ino) if status.st_ino else None
                return status.st_size if status.st_size >= below else file.readall()
        except OSError as error:
            raise paths.refusal_for(error, target.name) from None

    def read_range(self, target: Target, offset: int, length: int) -> bytes:
        try:
            with FileIO(target.key, opener=paths.open_real) as file:
                file.seek(offset)
                return file.read(length)
        except OSError as error:
            raise paths.refusal_for(error, target.name) from None

    def lock(self, targets: Sequence[Target]) -> AbstractContextManager[object]:
        held = [os.path.dirname(target.key) for target in targets]
        for target in targets:
            with suppress(OSError):
                # Its other names may be in other directories.
                if (status := os.lstat(target.key)).st_nlink > 1 and stat.S_ISREG(status.st_mode):
                    held.append(target.key)
        return locked(held, self.cancel)

    def check_writable(self, target: Target, text: Text) -> None:
        if self.root:
            paths.require_outside_git(target.key, target.name)
        with suppress(OSError):
            # The mode too, since the superuser has access to anything.
            if not (os.lstat(target.key).st_mode & 0o222 and os.access(target.key, os.W_OK)):
                raise HashlineError(Code.PERMISSION_DENIED, f"{target.name} is read-only.")

    def write(self, target: Target, before: Text, after: Text) -> None:
        # A rename changes the inode, so a write that puts the file back goes by its bytes alone.
        inode, target.inode = target.inode, None
        try:
            replace(target.key, inode, before, after)
        except OSError as error:
            raise paths.refusal_for(error, target.name) from None

    def ripgrep(self, arguments: Sequence[str], most_lines: int, stdin: bytes | None = None) -> Search:
        from .packaged_ripgrep import run

        try:
            return run(arguments, self.directory, most_lines, stdin, self.cancel)
        except OSError as error:
            raise HashlineError(Code.IO_ERROR, f"ripgrep could not run: {error}.") from None

    def observed(self, target: Target) -> None:
        """Only DSH keeps such a record."""
