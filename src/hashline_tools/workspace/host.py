"""The one seam below the tools. The local disk is one host and DSH the other."""

from collections.abc import Callable, Sequence
from contextlib import AbstractContextManager
from typing import NamedTuple, Protocol

from ..errors import Code, HashlineError
from ..text.lines import Text


class Target:
    """A resolved path."""

    def __init__(self, key: str, name: str) -> None:
        self.key = key  # the same for all paths to one file
        self.name = name  # what a model is shown
        self.version: object = None  # the host's own note of what it last loaded or wrote
        self.inode: tuple[int, int] | None = None  # where the host can tell hard links


class Search(NamedTuple):
    output: bytes
    errors: str
    status: int | None  # None if it was stopped at the limit


class Conflict(Exception):
    """The file is no longer what was loaded, so it was not written."""


class Damaged(HashlineError):
    """A write failed halfway and could not be reversed. The message says where the old bytes are."""

    def __init__(self, message: str) -> None:
        super().__init__(Code.IO_ERROR, message)


class Cancel:
    """Lets another thread stop a call. A call that has begun to write finishes."""

    def __init__(self) -> None:
        self.requested = False
        self.interrupt: Callable[[], object] | None = None

    def request(self) -> None:
        self.requested = True
        if interrupt := self.interrupt:
            interrupt()

    def check(self) -> None:
        if self.requested:
            raise HashlineError(Code.ABORTED, "The call was cancelled.")


class Host(Protocol):
    """Failures are `HashlineError`s that name the file."""

    cancel: Cancel

    def resolve(self, path: str) -> Target: ...

    def resolve_plain(self, path: str) -> Target:
        """Only a file inside the root, with one name and no symlink on the way to it."""

    def is_directory(self, target: Target) -> bool:
        """False for a regular file; anything else is refused."""

    def search_path(self, target: Target) -> str:
        """The target as ripgrep should be given it, from the working directory."""

    def in_repository(self, target: Target) -> bool:
        """Whether it lies in a git work tree, as far as the host can tell."""

    def load(self, target: Target, below: int) -> bytes | int:
        """A regular file's bytes, or only its size if that is `below` or more."""

    def read_range(self, target: Target, offset: int, length: int) -> bytes: ...

    def lock(self, targets: Sequence[Target]) -> AbstractContextManager[object]:
        """Keep other writers out, as far as the host can."""

    def check_writable(self, target: Target, text: Text) -> None: ...

    def write(self, target: Target, before: Text, after: Text) -> None:
        """Replace the file if it still holds `before`; otherwise raise `Conflict`."""

    def ripgrep(self, arguments: Sequence[str], most_lines: int, stdin: bytes | None = None) -> Search:
        """Run ripgrep in the working directory, and stop it once it has printed `most_lines`."""

    def observed(self, target: Target) -> None:
        """The model now knows the file as it was last loaded or written."""
