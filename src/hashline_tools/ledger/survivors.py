"""`align` on two versions of a file, without splitting all of it when one small place has changed."""

import stringzilla

from ..text.affixes import common_prefix, common_suffix
from ..text.lines import Text, count_of
from ..text.splice import Run
from .align import align
from .blocks import within_their_blocks

MARGIN_LINES = 40
WINDOW_LINES = 400


def surviving(old: Text, new: Text, is_config: bool) -> list[Run]:
    """The lines that keep their identity, in their new order."""
    runs = _around_one_change(old, new) if old.count > WINDOW_LINES else None
    return within_their_blocks(
        runs or align(old.contents(0, old.count), new.contents(0, new.count)), old, new, is_config
    )


def _around_one_change(old: Text, new: Text) -> list[Run] | None:
    """The same runs from a window alone, if all that changed lies in it and a run reaches each of its edges."""
    before, after = (b"\n" + text.joined(0, text.count) for text in (old, new))
    view, head = memoryview(before), common_prefix(before, after)
    tail = common_suffix(before, after, head)
    # Widened to the newlines that stand MARGIN_LINES further out.
    opening, closing = head, len(before) - tail - 1
    for _ in range(MARGIN_LINES + 1):
        opening = max(before.rfind(b"\n", 0, opening), 0)
        closing = before.find(b"\n", closing + 1) % len(before)
    start, beyond = count_of(view[:opening], b"\n"), count_of(view[closing + 1 :], b"\n")
    old_stop, new_stop = old.count - beyond, new.count - beyond
    if max(old_stop, new_stop) - start > WINDOW_LINES:
        return None
    outside = [part for part in (view[: opening + 1], view[closing:]) if len(part) > 1]
    runs = align(
        old.contents(start, old_stop),
        new.contents(start, new_stop),
        lambda content: any(stringzilla.contains(part, b"\n" + content + b"\n") for part in outside),
    )
    if not runs or (start and runs[0][:2] != (0, 0)):
        return None
    runs = [(start + old_line, start + new_line, length) for old_line, new_line, length in runs]
    if start:
        runs[0] = 0, 0, start + runs[0][2]
    old_line, new_line, length = runs[-1]
    if beyond and (old_line + length, new_line + length) != (old_stop, new_stop):
        return None
    return [*runs[:-1], (old_line, new_line, length + beyond)]
