"""What a call does to files, as one value; and how its writes are made, and taken back if one fails."""

from collections.abc import Callable, Iterable, Sequence
from typing import NamedTuple

from ..errors import Code, HashlineError
from ..text.lines import EMPTY, Block, Text, digest_of
from ..text.splice import Change, Splice
from .host import Conflict, PartlyWritten, Target


class Opaque(NamedTuple):
    """Contents that are not lines: a binary file's bytes, or where a symlink points."""

    digest: bytes
    size: int
    chunks: Callable[[], Iterable[Block]]
    is_link: bool = False

    @classmethod
    def of(cls, data: bytes, is_link: bool = False) -> "Opaque":
        return cls(digest_of([b"link\0" * is_link, data]), len(data), lambda: [data], is_link)


Contents = Text | Opaque


class FileChange(NamedTuple):
    target: Target
    before: Contents | None  # None where there is no file
    after: Contents | None
    placed: Sequence[tuple[Splice, int]] = ()  # how one text became the other, where that is known
    renamed_from: Target | None = None  # where `before` stood
    receives: bool = False  # it gains text that a later change takes from another file

    @property
    def source(self) -> Target:
        return self.renamed_from or self.target

    @property
    def lines(self) -> Change:
        """No file, like one that is not text, has no lines."""
        before, after = (side if isinstance(side, Text) else EMPTY for side in (self.before, self.after))
        return Change(before, self.placed, after)

    def inverse(self) -> "FileChange":
        if self.renamed_from and self.before:
            return FileChange(self.renamed_from, self.after, self.before, renamed_from=self.target)
        return FileChange(self.target, self.after, self.before)


class Transaction(NamedTuple):
    """Destinations come before sources, so that no text is ever missing from all the files."""

    changes: tuple[FileChange, ...]
    call: bytes = b""  # the fingerprint by which a resend of it is known

    def inverse(self) -> "Transaction":
        return Transaction(tuple(change.inverse() for change in reversed(self.changes)))

    def writes(self) -> list[FileChange]:
        """One path each: a rename makes the new file, like the old, and then deletes that."""
        writes = []
        for change in self.changes:
            if change.renamed_from:
                writes += [change._replace(before=None, receives=True), FileChange(change.source, change.before, None)]
            else:
                writes.append(change)
        return writes


class Torn(HashlineError):
    """A write in place failed halfway, and so did putting the old bytes back."""


def write_in_turn(
    writes: Sequence[FileChange],
    write: Callable[[FileChange], None],
    before_reversing: Callable[[Transaction], None] = lambda inverse: None,
) -> None:
    """Raises `Conflict` only if every file is as it was."""
    for done, change in enumerate(writes):
        try:
            write(change)
        except Torn as error:
            raise PartlyWritten(error.code, error.message) from error
        except BaseException as error:
            # An interrupt can come just after the rename, so only a plain refusal means that nothing happened.
            unsure = not isinstance(error, Conflict | HashlineError)
            kept = _put_back(writes[: done + unsure], unsure, write, before_reversing)
            if unsure or not kept:
                raise
            changed = HashlineError(Code.STALE_VERSION, f"{change.target.name} changed during the call.")
            cause = error if isinstance(error, HashlineError) else changed
            outcome = f"Already written, and not put back: {', '.join(kept)[:4000]}. Read them before you go on."
            raise PartlyWritten(cause.code, f"{cause.message} {outcome}") from None


def _put_back(
    written: Sequence[FileChange],
    last_is_unsure: bool,
    write: Callable[[FileChange], None],
    before_reversing: Callable[[Transaction], None],
) -> list[str]:
    """The names of the files that stay changed."""
    inverse, kept = Transaction(tuple(written)).inverse(), list[str]()
    try:
        if written:
            before_reversing(inverse)
    except (Conflict, HashlineError):
        return [change.target.name for change in written]
    for change, reversal in zip(reversed(written), inverse.changes, strict=True):
        try:
            # While a source stays cut, its destination holds the only copy.
            if kept and change.receives:
                raise Conflict
            write(reversal)
        except (Conflict, HashlineError) as error:
            if not (last_is_unsure and change is written[-1] and isinstance(error, Conflict)):
                kept.append(change.target.name)
    return kept[::-1]
