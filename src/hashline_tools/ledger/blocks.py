"""An outside change never carries a line into another block.

A line's ancestors are the less-indented lines above that enclose it, and in a config file its `[header]`.
Of the lines that survive, it must have the same ancestors before and after. Only those above its run can differ.
A line inside triple quotes is no ancestor, whatever its column.
A head that was rewritten counts as surviving by its name, so a new signature does not hide which function it is.
"""

import re
from bisect import bisect_left, bisect_right
from collections.abc import Hashable, Iterable, Iterator, Sequence
from functools import cache
from itertools import repeat
from operator import itemgetter

import stringzilla

from ..text.lines import Text
from ..text.splice import Run

HEADER = rb"\[[^\n]*\][ \t]*(?:[#;][^\n]*)?$"
# What a line such as `def f(`, `public int f(`, `func (r R) f(` or `const f = async (` defines, or `it("f", `.
_NAME = (
    rb"[ \t]*+(?!(?:(?:el)?if|else|for|while|switch|catch|return|with|await|new)\b)"
    rb"(?:func \([^()\n]*+\) |[\w \t<>,.:*&~@?\[\]]{0,200}?)"
    rb"(?<![\w.@])(\w++)(?:<[^(\n]*>)?(?: ?[:=] ?(?:async )?(?:function)?)? ?\("
    rb"(?:['\"`]([^\n]*)['\"`],[^'\"`\n]*\{\s*$)?"
)
# The same for `class A`, `pub(crate) fn f` or `export const f =`.
_DECLARED_NAME = (
    rb"[ \t]*+(?:pub\(\w+\) )?(?:\w++ ){0,6}?"
    rb"(?:class|interface|type|struct|enum|trait|fn|function|const(?= \w+ =)) (\w++)"
)
COMMENT_STARTS = b"#/*;"
# These go on with the statement above in their own column, as `) -> None:` does with `def f(`.
CONTINUATIONS = b")]>{}"
LIST_ITEM = b"-"
_TRIPLE_QUOTE = rb"\"\"\"|'''"
# A line up to a quote that opens a string: one that is in no comment and no other string.
_CODE = rb"""(?:[^"'#]|"(?:\\.|[^"\\])*+"|'(?:\\.|[^'\\])*+')*+"""

_HEADER_DEPTH = -1
_HEAD_BYTES = 512
_IN_STRING = 2 * 8 * _HEAD_BYTES  # deeper than any indentation, so such a line heads nothing
_PAGE_LINES = 32
_MOST_ACQUITTED = 2000  # more runs than these have strayed only in a shuffle, which is not worth a second pass

Open = list[tuple[int, int]]  # the depth and line of each open block's head, outermost first


class Nesting:
    def __init__(self, text: Text, is_config: bool, strings: Sequence[tuple[int, int]] = ()) -> None:
        self._text = text
        self._continuations = CONTINUATIONS + LIST_ITEM * is_config
        self._headers = _headers(text) if is_config else []
        self._strings = strings
        self._depths: dict[int, list[int | None]] = {}  # by page

    def depth(self, line: int) -> int | None:
        """None for a blank line or a comment, which go with the line below."""
        page, index = divmod(line, _PAGE_LINES)
        return (self._depths.get(page) or self._measure(page))[index]

    def name(self, line: int) -> bytes | None:
        return name_in(self._text.raw(line, line + 1)[0])

    def open_above(self, lines: Iterable[int]) -> Iterator[Open]:
        """For each of the sorted `lines`. No line of the file is visited twice."""
        heads, done = Open(), 0
        for line in lines:
            found, limit = Open(), _IN_STRING
            for above in range(line - 1, done - 1, -1):
                if (depth := self.depth(above)) is not None and depth < limit and not self._only_closes(above, depth):
                    found.append((limit := depth, above))
                    if (
                        limit == 0
                        and (count := bisect_right(self._headers, above))
                        and self._headers[count - 1] >= done
                    ):
                        found.append((limit := _HEADER_DEPTH, self._headers[count - 1]))
                    if limit <= 0:
                        break
            heads, done = [head for head in heads if head[0] < limit] + found[::-1], line
            yield heads

    def heads_of(self, lines: Sequence[int]) -> Iterator[int]:
        """For each of the sorted `lines` that lies in a block: the line that heads it, and the definition around."""
        for line, heads in zip(lines, self.open_above(lines), strict=True):
            depth = self.depth(line)
            telling = [at for level, at in heads if (depth is None or level < depth) and (level < 0 or not level % 2)]
            yield from {*telling[:2], *telling[-1:]}

    def named_heads(self, runs: Iterable[tuple[int, int]]) -> set[bytes]:
        """The name of each line outside `runs`, given as start and length, that may head a block."""
        found, start = set(), 0
        for stop, length in [*runs, (self._text.count, 0)]:
            for line in range(start, stop):
                if (depth := self.depth(line)) is not None and (name := self.name(line)) and self._opens(line, depth):
                    found.add(name)
            start = stop + length
        return found

    def inside(self, start: int, length: int, level: int) -> int:
        """How many lines from `start` lie in the block of that depth which is open there."""
        inside = 0
        for offset in range(length):
            if (depth := self.depth(start + offset)) is not None:
                if depth <= level:
                    break
                inside = offset + 1
        return inside

    def _measure(self, page: int) -> list[int | None]:
        start, continuations = page * _PAGE_LINES, self._continuations
        stop = min(start + _PAGE_LINES, self._text.count)
        depths = self._depths[page] = [
            2 * len(head[: len(head) - len(code)].expandtabs()) + (code[0] in continuations)
            if (code := (head := line[:_HEAD_BYTES]).lstrip()) and code[0] not in COMMENT_STARTS
            else None
            for line in self._text.raw(start, stop)
        ]
        for line in self._headers[bisect_left(self._headers, start) : bisect_left(self._headers, stop)]:
            depths[line - start] = _HEADER_DEPTH
        strings = self._strings
        for first, last in strings[bisect_left(strings, start, key=itemgetter(1)) : bisect_left(strings, (stop,))]:
            for line in range(max(first + 1, start), min(last + 1, stop)):
                depths[line - start] = _IN_STRING
        return depths

    def _only_closes(self, line: int, depth: int) -> bool:
        """Such a line heads nothing itself, unlike `} else {` or a list's item."""
        return depth > 0 and depth % 2 == 1 and self._text.raw(line, line + 1)[0][:_HEAD_BYTES].lstrip()[0] in b")]>{"

    def _opens(self, line: int, depth: int) -> bool:
        below = (self.depth(at) for at in range(line + 1, self._text.count))
        return next((each for each in below if each is not None), depth) > depth


def name_in(line: bytes) -> bytes | None:
    """What the line defines, if it looks like a definition."""
    found = _naming().match(line, 0, _HEAD_BYTES)
    return found[found.lastindex or 0] if found else None


@cache
def _naming() -> re.Pattern[bytes]:
    return re.compile(_DECLARED_NAME + b"|" + _NAME)


def _headers(text: Text) -> list[int]:
    mark = text.form.newline + b"["
    blocks = (at for at, block in enumerate(text.blocks) if block[:1] == b"[" or stringzilla.contains(block, mark))
    return [
        line
        for at in blocks
        for line, content in enumerate(text.raw(text.starts[at], text.starts[at + 1]), text.starts[at])
        if content[:1] == b"[" and re.match(HEADER, content[:_HEAD_BYTES].removesuffix(b"\r"))
    ]


def _long_strings(text: Text) -> list[tuple[int, int]]:
    """The first and last line of each string in triple quotes, whose text may stand in any column.

    None at all if one is left open.
    """
    data, found, line, counted, done = text.joined(0, text.count), [], 0, 0, 0
    opening = re.compile(_TRIPLE_QUOTE)
    while quote := opening.search(data, done):
        start = max(data.rfind(b"\n", done, quote.start()) + 1, done)
        if not re.compile(_CODE).fullmatch(data, start, quote.start()):
            done = data.find(b"\n", quote.start())
            continue
        if (done := data.find(quote[0], quote.end()) + 3) < 3:
            return []
        first = line + data.count(b"\n", counted, start)
        line, counted = first + data.count(b"\n", start, done), done
        if line > first:
            found.append((first, line))
    return found


def within_their_blocks(runs: Sequence[Run], old: Text, new: Text, is_config: bool) -> list[Run]:
    """`runs` without the lines that have changed blocks."""
    runs = [run for run in runs if run[2] > 0]
    cuts = list(_strays(runs, Nesting(old, is_config), Nesting(new, is_config)))
    if not any(cuts):
        return runs
    # One lost quote turns strings and code inside out, so this view can only acquit.
    if sum(map(bool, cuts)) <= _MOST_ACQUITTED and any(strings := [_long_strings(old), _long_strings(new)]):
        cuts = list(map(min, cuts, _strays(runs, *map(Nesting, (old, new), repeat(is_config), strings))))
    return [(was + cut, now + cut, size - cut) for (was, now, size), cut in zip(runs, cuts, strict=True) if cut < size]


def _strays(runs: Sequence[Run], before: Nesting, after: Nesting) -> Iterator[int]:
    """For each run, how many of its first lines have changed blocks."""
    by_old = sorted(runs)
    olds, news = list(map(itemgetter(0), by_old)), list(map(itemgetter(1), runs))
    rewritten: list[set[bytes]] = []  # worked out only if needed

    def by_name(nesting: Nesting, line: int) -> Hashable:
        if not (name := nesting.name(line)):
            return None
        if not rewritten:
            rewritten.append(before.named_heads(map(itemgetter(0, 2), by_old)))
            rewritten[0] &= after.named_heads(map(itemgetter(1, 2), runs))
        return name if name in rewritten[0] else None

    @cache
    def old_head(line: int) -> Hashable:
        first, now, length = by_old[bisect_right(olds, line) - 1]
        return now + line - first if first <= line < first + length else by_name(before, line)

    @cache
    def new_head(line: int) -> Hashable:
        _, first, length = runs[bisect_right(news, line) - 1]
        return line if first <= line < first + length else by_name(after, line)

    open_before = dict(zip(olds, before.open_above(olds), strict=True))
    for (old_line, new_line, length), heads in zip(runs, after.open_above(news), strict=True):
        was = {(depth, old_head(line)) for depth, line in open_before[old_line]}
        now = {(depth, new_head(line)) for depth, line in heads}
        differing = [depth for depth, who in was ^ now if who is not None]
        yield after.inside(new_line, length, min(differing)) if differing else 0
