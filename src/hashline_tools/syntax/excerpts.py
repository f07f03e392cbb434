"""Small excerpts around a change that should parse on their own if the whole file does.

Layout is the only guide, so an excerpt may well be nonsense: trust a pair only if both halves parse.
"""

import re
from collections.abc import Callable, Iterable, Iterator
from functools import lru_cache

from .difference import Difference
from .records import Layout

_MAX_INDENT = 120
# Skips lines that say nothing about nesting: blanks, comments, preprocessor directives.
_CODE = rb"(?![\s#]|//|/\*|\*[\s/]|-- )"
_ANY_CODE = re.compile(rb"^([ \t]*+)" + _CODE + rb".", re.M)
# Lines that carry on or close a statement which began earlier in the same column.
_CONTINUES = (
    rb"[)\]{}>]|</|/>|(?:else|elif|elsif|elseif|except|finally|catch|rescue|ensure|when|where|case|default"
    rb"|end|then|do|done|fi|esac)\b(?! *[=.])"
)


def valid_nearby(layout: Layout, difference: Difference, parses: Callable[[bytes], bool]) -> bool:
    """Whether the statements around the difference parse on their own, both before and after."""
    return any_valid(layout, difference, _blocks(layout, difference), parses)


def any_valid(
    layout: Layout, difference: Difference, surroundings: Iterable[tuple[bytes, bytes]], parses: Callable[[bytes], bool]
) -> bool:
    """The same for given surroundings: ever larger texts to put before and after the changed lines."""
    before, old, new = difference.before, difference.old, difference.new
    if 2 * max(len(old), len(new)) > len(before):
        return False
    inside = [before.count(quote, 0, difference.start) % 2 for quote in layout.long_quotes]
    tried = 0
    for head, tail in surroundings:
        size = len(head) + len(old) + len(tail)
        # Growing fast and stopping early keeps all the failures together cheaper than one whole parse.
        if 3 * size > len(before):
            break
        if size > 2 * tried and [head.count(quote) % 2 for quote in layout.long_quotes] == inside:
            tried = size
            if parses(head + new + tail) and parses(head + old + tail):
                return True
    return False


def _blocks(layout: Layout, difference: Difference) -> Iterator[tuple[bytes, bytes]]:
    """Text for before and after the change: the statements beside it, then each enclosing statement in turn.

    The blocks further out give only their opening and closing lines.
    """
    text, start, end = difference.before, difference.start, difference.old_end
    lines = _Indentation(text, b"|".join((_CONTINUES, *layout.continuations)))
    following = _ANY_CODE.search(text, end)
    width = min(
        lines.width(lines.last_line(start, _MAX_INDENT)),
        len(following[1]) if following else 0,
        *map(len, _ANY_CODE.findall(difference.old + b"\n" + difference.new)),
    )
    first = lines.statement_start(start, width)
    last = lines.next_statement(following.end() if following else end, lines.width(first))
    levels, openers, closers = [(first, last)], [], []
    while first and (width := lines.width(first)):
        opener = lines.last_line(first, width - 1)
        body = text.find(b"\n", opener) + 1
        closer = lines.next_line(last, lines.width(opener))
        first = lines.statement_start(body, min(width - 1, lines.width(opener)))
        last = lines.next_statement(closer, lines.width(first))
        levels.append((first, last))
        openers.append(text[first:body])
        closers.append(text[closer:last])
    prelude = layout.prelude if first else b""
    for level, (first, last) in enumerate(levels):
        head = b"".join((prelude, *reversed(openers[level:]), text[first:start]))
        yield head, b"".join((text[end:last], *closers[level:]))


class _Indentation:
    """Finds lines of code that are indented `width` at most. Failing that, the text's start or end."""

    def __init__(self, text: bytes, continues: bytes) -> None:
        self._text = text
        self._continues = continues

    def width(self, line_start: int) -> int:
        head = self._text[line_start : line_start + _MAX_INDENT]
        return len(head) - len(head.lstrip(b" \t"))

    def last_line(self, offset: int, width: int, condition: bytes = b"") -> int:
        # A greedy `.*` jumps to the offset and backs up, which makes this a search in reverse.
        match = _line_pattern(rb"(?s:.*)", width, condition).match(self._text, 0, offset)
        return match.end() if match else 0

    def next_line(self, offset: int, width: int) -> int:
        match = _line_pattern(b"", width, b"").search(self._text, max(offset - 1, 0))
        return match.end() if match else len(self._text)

    def statement_start(self, offset: int, width: int) -> int:
        return self.last_line(offset, width, b"(?!%s)" % self._continues)

    def next_statement(self, offset: int, width: int) -> int:
        """The next line that starts a statement in this column, or is indented less."""
        continuation = re.compile(self._continues)
        found = self.next_line(offset, width)
        while self.width(found) == width and continuation.match(self._text, found + width):
            found = self.next_line(found + 1, width)
        return found


@lru_cache(maxsize=512)
def _line_pattern(lead: bytes, width: int, condition: bytes) -> re.Pattern[bytes]:
    return re.compile(rb"%s\n(?=[ \t]{0,%d}+%s%s.)" % (lead, width, _CODE, condition))
