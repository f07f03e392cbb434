"""An outside change never carries a line into another block.

A line's ancestors are the less-indented lines above that enclose it, and in a config file its `[header]`.
Of the lines that survive, it must have the same ancestors before and after. Only those above its run can differ.
"""

import re
from bisect import bisect_right
from collections.abc import Iterable, Iterator, Sequence
from operator import itemgetter

from ..text.lines import Text
from ..text.splice import Run

HEADER = rb"\[[^\n]*\][ \t]*(?:[#;][^\n]*)?$"
COMMENT_STARTS = b"#/*;"
# These go on with the statement above in their own column, as `) -> None:` does with `def f(`.
CONTINUATIONS = b")]{}"
LIST_ITEM = b"-"

_HEADER_DEPTH = -1
_INDENT_BYTES = 512

Open = list[tuple[int, int]]  # the depth and line of each open block's head, outermost first


class Nesting:
    def __init__(self, text: Text, is_config: bool) -> None:
        self._text = text
        self._continuations = CONTINUATIONS + LIST_ITEM * is_config
        has_headers = is_config and any(re.search(rb"(?:^|[\r\n])\[", block) for block in text.blocks)
        self._outermost = _HEADER_DEPTH if has_headers else 0

    def depth(self, line: int) -> tuple[int | None, bool]:
        """None for a blank line; and whether the line can head a block, as a comment cannot."""
        head = self._text.raw(line, line + 1)[0][:_INDENT_BYTES]
        if not (code := head.lstrip()):
            return None, False
        if self._outermost and head[0] == 91 and re.match(HEADER, head.removesuffix(b"\r")):
            return _HEADER_DEPTH, True
        indent = len(head[: len(head) - len(code)].expandtabs())
        return 2 * indent + (code[0] in self._continuations), code[0] not in COMMENT_STARTS

    def open_above(self, lines: Iterable[int]) -> Iterator[Open]:
        """For each of the sorted `lines`. No line of the file is visited twice."""
        heads, done = Open(), 0
        for line in lines:
            found, limit = Open(), 2 * 8 * _INDENT_BYTES
            for above in range(line - 1, done - 1, -1):
                depth, can_head = self.depth(above)
                if can_head and depth is not None and depth < limit:
                    found.append((limit := depth, above))
                    if limit == self._outermost:
                        break
            heads, done = [head for head in heads if head[0] < limit] + found[::-1], line
            yield heads

    def heads_of(self, lines: Sequence[int]) -> Iterator[int]:
        """For each of the sorted `lines` that lies in a block: the line that heads it, and the definition around."""
        for line, heads in zip(lines, self.open_above(lines), strict=True):
            depth = self.depth(line)[0]
            telling = [at for level, at in heads if (depth is None or level < depth) and (level < 0 or not level % 2)]
            yield from {*telling[:2], *telling[-1:]}


def within_their_blocks(runs: Sequence[Run], old: Text, new: Text, is_config: bool) -> list[Run]:
    """`runs` without the lines that have changed blocks."""
    runs = [run for run in runs if run[2] > 0]
    by_old, before, after = sorted(runs), Nesting(old, is_config), Nesting(new, is_config)
    olds, news = list(map(itemgetter(0), by_old)), list(map(itemgetter(1), runs))

    def successor(line: int) -> int | None:
        first, now, length = by_old[bisect_right(olds, line) - 1]
        return now + line - first if first <= line < first + length else None

    def has_survived(line: int) -> bool:
        _, first, length = runs[bisect_right(news, line) - 1]
        return first <= line < first + length

    open_before, kept = dict(zip(olds, before.open_above(olds), strict=True)), []
    for (old_line, new_line, length), heads in zip(runs, after.open_above(news), strict=True):
        was = {(depth, now) for depth, line in open_before[old_line] if (now := successor(line)) is not None}
        cut = 0
        if differing := was.symmetric_difference(head for head in heads if has_survived(head[1])):
            cut = _inside(after, new_line, length, min(differing)[0])
        if cut < length:
            kept.append((old_line + cut, new_line + cut, length - cut))
    return kept


def _inside(nesting: Nesting, start: int, length: int, level: int) -> int:
    """How many lines from `start` lie in the block of that depth which is open there."""
    inside = 0
    for offset in range(length):
        depth, can_head = nesting.depth(start + offset)
        if depth is not None and depth > level:
            inside = offset + 1
        elif can_head:
            break
    return inside
