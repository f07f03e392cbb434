"""A change as a unified diff."""

from collections.abc import Iterator
from typing import NamedTuple

from .affixes import common_prefix, common_suffix
from .lines import Text
from .splice import Change

CONTEXT = 3


class Hunk(NamedTuple):
    old_start: int
    new_start: int
    lines: list[str]  # each with its sign and, if it has one, its terminator

    def side(self, sign: str) -> list[str]:
        """The lines before (-) or after (+)."""
        return [line[1:] for line in self.lines if line[0] in (" ", sign)]


def hunks(change: Change) -> Iterator[Hunk]:
    before, after = change.before, change.after
    hunk, old, new = None, 0, 0

    def advance(old_stop: int, new_stop: int) -> None:
        nonlocal old, new
        assert hunk
        hunk.lines.extend(_compared(_lines(before, old, old_stop), _lines(after, new, new_stop)))
        old, new = old_stop, new_stop

    for splice, start in change.placed:
        if hunk and splice.start - old > 2 * CONTEXT:
            advance(old + CONTEXT, new + CONTEXT)
            yield hunk
            hunk = None
        if not hunk:
            lead = min(CONTEXT, splice.start)
            old, new = splice.start - lead, start - lead
            hunk = Hunk(old, new, [])
        advance(splice.start, start)
        advance(splice.stop, start + len(splice.lines))
    if hunk:
        advance(min(old + CONTEXT, before.count), min(new + CONTEXT, after.count))
        yield hunk


def unified(name: str, change: Change) -> Iterator[str]:
    yield f"--- {name}\n"
    yield f"+++ {name}\n"
    for hunk in hunks(change):
        if all(line[0] == " " for line in hunk.lines):
            continue
        old, new = len(hunk.side("-")), len(hunk.side("+"))
        yield f"@@ -{hunk.old_start + bool(old)},{old} +{hunk.new_start + bool(new)},{new} @@\n"
        for line in hunk.lines:
            yield line if line.endswith("\n") else line + "\n\\ No newline at end of file\n"


def _lines(text: Text, start: int, stop: int) -> list[str]:
    lines = [line.decode(text.form.encoding.codec, "replace") + "\n" for line in text.raw(start, stop)]
    if lines and stop == text.count and text.form.lacking:
        lines[-1] = lines[-1][: -len(text.form.lacking)]
    if lines and start == 0 and text.form.bom:
        lines[0] = "\ufeff" + lines[0]
    return lines


def _compared(old: list[str], new: list[str]) -> list[str]:
    """Lines equal at both ends are context; the rest is removed and added."""
    head = common_prefix(old, new)
    tail = common_suffix(old, new, head)
    return [
        *(" " + line for line in old[:head]),
        *("-" + line for line in old[head : len(old) - tail]),
        *("+" + line for line in new[head : len(new) - tail]),
        *(" " + line for line in old[len(old) - tail :]),
    ]
