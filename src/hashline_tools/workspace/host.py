"""The one seam below the tools. The local disk is one host and DSH the other."""

import time
from collections.abc import Callable, Collection, Iterator, Sequence
from typing import TYPE_CHECKING, Literal, NamedTuple, Protocol

from ..errors import Code, HashlineError
from . import signals

if TYPE_CHECKING:
    from .transaction import Contents, FileChange, Transaction

PATIENCE_SECONDS = 30.0


class Target:
    """A resolved path, with the host's notes on what it last found or wrote there."""

    def __init__(self, key: str, name: str) -> None:
        self.key = key  # the same for all paths to one file
        self.name = name  # what a model is shown
        self.version: object = None
        self.inode: tuple[int, int] | None = None
        self.links = 1
        self.mode: int | None = None  # for a file that is put back
        self.own_directories = 0  # parents that were made for it, and go with it


class Entry(NamedTuple):
    kind: Literal["file", "directory", "link"]
    size: int


class RipgrepRun(NamedTuple):
    output: bytes
    errors: str
    status: int | None  # None if it was stopped at a limit


class Recovery(NamedTuple):
    """What became of a call that a kill had cut short."""

    message: str
    is_whole: bool
    completed_call: bytes = b""  # its fingerprint


class Conflict(Exception):
    """A file is no longer what was loaded, so nothing was written."""


class PartlyWritten(HashlineError):
    """The one refusal after which files have changed. Its message says which."""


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
        if self.requested or signals.waiting:
            raise HashlineError(Code.ABORTED, "The call was cancelled.")


def patiently(what: str, cancel: Cancel | None = None) -> Iterator[None]:
    """A turn for each try at a lock, with a pause between them."""
    deadline, pause = time.monotonic() + PATIENCE_SECONDS, 0.0002
    while True:
        yield
        if cancel:
            cancel.check()
        if time.monotonic() > deadline:
            raise HashlineError(Code.IO_ERROR, f"Another call holds {what}. Call again.")
        time.sleep(pause)
        pause = min(2 * pause, 0.004)


class Host(Protocol):
    """Failures are `HashlineError`s that name the file."""

    cancel: Cancel
    directory: str  # where relative paths, and ripgrep, start
    is_confined: bool  # whether some paths are out of bounds for reading
    manages_files: bool  # whether it can create, rename and delete them
    call_id: str = ""  # where the host may later take this call's result away from the model
    serves_program: bool = False  # which takes a page or a list of hits for whole

    def resolve(self, path: str, follow: bool = True) -> Target:
        """Without `follow`, a symlink in last place stands for itself."""

    def resolve_plain(self, path: str) -> Target:
        """Only a file inside the root, with one name and no symlink on the way to it."""

    def stat(self, target: Target) -> Entry:
        """Any other kind of thing is refused."""

    def read(self, target: Target, offset: int = 0, length: int | None = None) -> bytes: ...

    def read_link(self, target: Target) -> bytes: ...

    def entries(self, target: Target) -> list[str]:
        """The names in a directory, with a slash after each directory's. Empty where the host cannot tell."""

    def in_repository(self, target: Target) -> bool:
        """Whether it lies in a git work tree, as far as the host can tell."""

    def ripgrep(
        self, arguments: Sequence[str], most_lines: int, stdin: bytes | None = None, seconds: float | None = None
    ) -> RipgrepRun:
        """Stop it once it has printed `most_lines`, or has run for `seconds`."""

    def recover(self, target: Target) -> Recovery | None:
        """Finish any call on this file that a kill cut short."""

    def check_writable(self, target: Target, contents: "Contents | None", is_seen: bool = True) -> None: ...

    def commit(self, transaction: "Transaction") -> None:
        """Make every change or none. Raises `Conflict` if a file does not hold its `before`."""

    # The rest is for a host that has guards and tools of its own.

    def admit_read(self, target: Target) -> None:
        """Raises if the model may not read the file."""
        return

    def admit_search(self, target: Target, pattern: str) -> None:
        return

    def admit_rows(self, target: Target, contents: "Contents", is_news: bool) -> None:
        """Raises if a tool other than `read` may not show this text. `is_news`: no read has shown it yet."""
        return

    def admit_write(self, change: "FileChange") -> object:
        """For a write that does not go through `commit`."""
        return None

    def observed(self, target: Target, contents: "Contents") -> None:
        """The model has read the file."""
        return

    def is_own_write(self, target: Target) -> bool:
        """Whether the model typed all that the file holds, with another tool."""
        return False

    def compacted(self, call_ids: Collection[str]) -> list[str]:
        """Those whose results the model no longer has."""
        return []
