"""What it takes to reverse a change, byte for byte, without keeping the old file."""

from collections.abc import Sequence

from .affixes import common_prefix, common_suffix
from .lines import Form, Text
from .splice import Change, Splice, apply

# A splice with its lines joined, which is far smaller than a list of them: start, stop, lines, origin,
# and how many bytes to take from each end of the line that it replaces. Plain, so that it can be stored.
Packed = tuple[int, int, bytes, int | None, int, int]

_LONG_LINE = 4096


def packed_inverse(change: Change) -> list[Packed]:
    before, placed, after = change
    moved_to = {(s.origin, len(s.lines)): new for s, new in placed if s.origin is not None}
    packed = list[Packed]()
    for (start, stop, lines, *_), new in placed:
        origin = moved_to.get((start, stop - start))
        if len(lines) == stop - start == 1 and len(lines[0]) > _LONG_LINE:
            (old,) = before.raw(start, stop)
            head = common_prefix(old, lines[0])
            tail = common_suffix(old, lines[0], head)
            packed.append((new, new + 1, old[head : len(old) - tail] + before.form.newline, origin, head, tail))
        else:
            packed.append((new, new + len(lines), before.span(start, stop), origin, 0, 0))
    if after.form.absent_ending and (runs := change.runs()):
        # If an untouched line became the last, the file no longer records its terminator.
        old_line, new, length = runs[-1]
        line, last = old_line + length - 1, after.count - 1
        rewritten = any(start <= last < stop for start, stop, *_ in packed)
        if new + length == after.count and not rewritten and (line < before.count - 1 or not before.form.absent_ending):
            at = sum(stop <= last for _, stop, *_ in packed)
            packed.insert(at, (last, last + 1, before.span(line, line + 1), last, 0, 0))
    return packed


def apply_packed(text: Text, packed: Sequence[Packed], form: Form) -> Change:
    splices = []
    for start, stop, data, origin, head, tail in packed:
        lines = data.split(form.newline)[:-1]
        if head or tail:
            now = memoryview(text.raw(start, stop)[0])
            lines = [b"".join([now[:head], *lines, now[len(now) - tail :]])]
        splices.append(Splice(start, stop, lines, origin))
    return apply(text, splices, form)
