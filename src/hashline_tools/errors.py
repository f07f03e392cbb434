"""The one exception, and its stable codes."""

from collections.abc import Callable, Sequence
from enum import StrEnum
from typing import TypeVar

T = TypeVar("T")

_QUOTED_WIDTH = 60


class Code(StrEnum):
    """In order of precedence: a refusal with several causes carries the first."""

    INVALID_ARGS = "INVALID_ARGS"
    SANDBOX_DENIED = "FS_SANDBOX_DENIED"
    NOT_FOUND = "FS_NOT_FOUND"
    NOT_REGULAR_FILE = "FS_NOT_REGULAR_FILE"
    PERMISSION_DENIED = "FS_PERMISSION_DENIED"
    TOO_LARGE = "FS_TOO_LARGE"
    NOT_TEXT = "FS_NOT_TEXT"
    IO_ERROR = "FS_IO_ERROR"
    ABORTED = "FS_ABORTED"
    NOT_OBSERVED = "FS_NOT_OBSERVED"
    STALE_VERSION = "FS_STALE_VERSION"
    INVALID_PATCH = "HASHLINE_INVALID_PATCH"
    STALE_ANCHOR = "HASHLINE_STALE_ANCHOR"
    AMBIGUOUS = "HASHLINE_AMBIGUOUS"
    NOOP_LOOP = "HASHLINE_NOOP_LOOP"


class HashlineError(Exception):
    """A refused call. `str(error)` is what a model should see."""

    name = "HashlineError"

    def __init__(self, code: Code, message: str) -> None:
        super().__init__(code, message)
        self.code = code
        # File names and arguments can hold lone surrogates, which no transport can carry.
        self.message = printable(message)

    @property
    def text(self) -> str:
        return f"[{self.code}] {self.message}"

    def __str__(self) -> str:
        return self.text


def invalid(message: str) -> HashlineError:
    return HashlineError(Code.INVALID_ARGS, message)


def printable(text: str) -> str:
    return text.encode("utf-8", "backslashreplace").decode()


def quoted(value: object) -> str:
    """A caller's value, short enough to repeat in a message."""
    if not isinstance(value, str):
        return f"a value of type {type(value).__name__}"
    short = value if len(value) <= _QUOTED_WIDTH else value[:_QUOTED_WIDTH] + "..."
    return '"' + short.replace("\n", "\\n").replace("\r", "\\r").replace("\0", "\\0") + '"'


def naming(subject: str, error: HashlineError) -> HashlineError:
    """Give a subject to an error from a layer that does not know file names."""
    return HashlineError(error.code, f"{subject} {error.message}")


def first_few(items: Sequence[T], most: int, spell: Callable[[T], str] = str, width: int | None = None) -> str:
    return ", ".join(map(spell, items[:most]))[:width] + f" and {len(items) - most} more" * (len(items) > most)


def counted(number: int, noun: str, plural: str = "s") -> str:
    return f"{number:,} {noun}{plural * (number != 1)}"
