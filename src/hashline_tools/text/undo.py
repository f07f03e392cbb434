"""What it takes to reverse a change, byte for byte, without keeping the old file."""

from collections.abc import Sequence
from typing import NamedTuple

from .lines import Form, Text
from .splice import Change, Splice, apply

_PATCH_BYTES = 150


class Undo(NamedTuple):
    call: bytes  # the same in every file that the call wrote
    files: Sequence[tuple[str, str]]  # those files' keys and names, in the order written
    left: tuple[bytes, int]  # digest and line count of what the call left
    found: bytes  # digest of what it found
    form: Form
    # Splices with their lines joined, which is far smaller than a list of them.
    patches: Sequence[tuple[int, int, bytes, int | None]]
    size: int  # roughly, in bytes
    others: Sequence[str]  # the keys of files that the call named but did not write

    def change(self, text: Text) -> Change:
        newline = self.form.newline
        splices = [Splice(a, b, data.split(newline)[:-1], origin) for a, b, data, origin in self.patches]
        return apply(text, splices, self.form)


def undo_of(change: Change, call: bytes, files: Sequence[tuple[str, str]], others: Sequence[str]) -> Undo:
    before, placed, after = change
    moved_to = {(s.origin, len(s.lines)): new for s, new in placed if s.origin is not None}
    patches = [
        (new, new + len(s.lines), before.span(s.start, s.stop), moved_to.get((s.start, s.stop - s.start)))
        for s, new in placed
    ]
    if after.form.lacking and (runs := change.runs()):
        # If an untouched line became the last, the file no longer records its terminator.
        old, new, length = runs[-1]
        line, last = old + length - 1, after.count - 1
        rewritten = any(start <= last < stop for start, stop, _, _ in patches)
        if new + length == after.count and line < before.count - 1 and not rewritten:
            at = sum(stop <= last for _, stop, _, _ in patches)
            patches.insert(at, (last, last + 1, before.span(line, line + 1), last))
    size = sum(len(data) + _PATCH_BYTES for _, _, data, _ in patches)
    return Undo(call, files, (after.digest, after.count), before.digest, before.form, patches, size, others)
