"""The one kind of change. Every op lowers to splices; new bytes, line identity and undo derive from them.

A list of splices is in file order, does not overlap, and counts lines as they were before any of it.
"""

from collections.abc import Sequence
from itertools import accumulate
from typing import Literal, NamedTuple

from .encoding import BOMS, Encoding, Hints
from .lines import Block, Form, Text, text_from, text_of


class Splice(NamedTuple):
    start: int
    stop: int
    lines: Sequence[bytes]  # as Text.raw gives them
    origin: int | None = None  # where the lines stood, if they are the same lines, moved or patched in place
    author: Literal["typed", "patched", None] = None  # the caller wrote out these lines, or part of them
    is_indented: bool = False  # the lines from `origin` have been shifted
    mover: int | None = None  # the op that brings the lines from another file


# Lines that two versions share: old start, new start, length. Plain, since a shuffle makes one for each line.
Run = tuple[int, int, int]


class Change(NamedTuple):
    before: Text
    placed: Sequence[tuple[Splice, int]]  # each splice, with the line at which it starts in `after`
    after: Text

    def runs(self) -> list[Run]:
        """The lines that stay what they were, in their new order."""
        runs, old = [], 0
        for splice, new in self.placed:
            if length := splice.start - old:
                runs.append((old, new - length, length))
            if splice.origin is not None and splice.lines:
                runs.append((splice.origin, new, len(splice.lines)))
            old = splice.stop
        if length := self.before.count - old:
            runs.append((old, self.after.count - length, length))
        return runs


def apply(before: Text, splices: Sequence[Splice], form: Form | None = None) -> Change:
    """`form` is for a change to what the file has besides its lines."""
    form = form or before.form
    if form.encoding.basis == "assumed" and not all(all(map(bytes.isascii, splice.lines)) for splice in splices):
        form = form._replace(encoding=Encoding(form.encoding.name))
    after = _spliced(before, splices, form)
    if form.absent_ending:
        splices, after = _settle_last_line(before, splices, after)
    if after.count <= 1 or (not form.bom and _starts_with_bom(after)):
        return _reread(before, splices, after)
    return Change(before, _placed(splices), after)


def _placed(splices: Sequence[Splice]) -> list[tuple[Splice, int]]:
    shifts = accumulate((len(s.lines) - (s.stop - s.start) for s in splices), initial=0)
    return [(splice, splice.start + shift) for splice, shift in zip(splices, shifts, strict=False)]


def _spliced(text: Text, splices: Sequence[Splice], form: Form) -> Text:
    blocks, counts = list[Block](), list[int]()
    copied, index, rebuilt_at, may_have_cr = 0, 0, [], text.may_have_cr
    while index < len(splices):
        first = text.block_at(splices[index].start)
        blocks += text.blocks[copied:first]
        counts += text.counts[copied:first]
        lines, line, copied = list[bytes](), text.starts[first], first + 1
        while index < len(splices) and (splices[index].start < text.starts[copied] or copied == len(text.counts)):
            start, stop, new = splices[index][:3]
            lines += text.raw(line, start)
            lines += new
            line, copied, index = stop, text.block_at(stop) + 1, index + 1
        lines += text.raw(line, text.starts[copied])
        if lines:
            rebuilt = text_from(lines, form)
            rebuilt_at.append((len(blocks), lines))
            may_have_cr |= rebuilt.may_have_cr
            blocks += rebuilt.blocks
            counts += rebuilt.counts
    blocks += text.blocks[copied:]
    counts += text.counts[copied:]
    after = Text(blocks or [b""], counts or [0], form)
    after.may_have_cr = may_have_cr
    for block, lines in rebuilt_at:
        after.keep_split(block, lines)
    return after


def _settle_last_line(before: Text, splices: Sequence[Splice], after: Text) -> tuple[Sequence[Splice], Text]:
    """Keep a file without a final newline that way, whichever line is now its last."""
    if after.count and after.contents(after.count - 1, after.count)[0]:
        after.form = after.form._replace(absent_ending=after.carriage_return(after.count - 1) + after.form.newline)
        return splices, after
    # A blank line without a terminator is no line at all.
    if after.count:
        splices = _without_last_line(splices, before.count)
    return splices, _spliced(before, splices, after.form._replace(absent_ending=b""))


def _without_last_line(splices: Sequence[Splice], end: int) -> list[Splice]:
    index = len(splices)
    while index and splices[index - 1].stop == end:
        index -= 1
        if (last := splices[index]).lines:
            return [*splices[:index], last._replace(lines=last.lines[:-1]), *splices[index + 1 :]]
        end = last.start
    return [*splices[:index], Splice(end - 1, end, []), *splices[index:]]


def _starts_with_bom(text: Text) -> bool:
    return not text.form.encoding.wide and bytes(text.blocks[0][:4]).startswith(BOMS)


def _reread(before: Text, splices: Sequence[Splice], after: Text) -> Change:
    """Bytes can read back as other lines: a CR ends lines once no LF is left, a leading U+FEFF is a BOM."""
    ends_in_lf = after.form.newline == b"\n" and not (after.form.absent_ending and b"\r" in after.utf8(0, 1)[0])
    if ends_in_lf and not _starts_with_bom(after):
        return Change(before, _placed(splices), after)
    reread = text_of(b"".join(after.chunks()), Hints(after.form.encoding))
    if reread.form.bom == after.form.bom and (reread.form.newline == b"\n" or after.form.newline == b"\r"):
        return Change(before, _placed(splices), after)
    return Change(before, [(Splice(0, before.count, reread.raw(0, reread.count)), 0)], reread)
