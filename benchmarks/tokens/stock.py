"""A model of DSH's stock tools. In their favour, paths are relative and the shortest unique string is always known."""

import re
from bisect import bisect_left
from collections.abc import Iterator, Sequence
from itertools import accumulate

from hashline_tools.text.affixes import common_prefix, common_suffix

WORDS, LINES = r"\w+|\W", r"[^\n]*\n"
REACH = 4000  # characters on each side that a string may grow into


def page(path: str, lines: Sequence[str], start: int, stop: int) -> str:
    rows = "".join(f"{number}: {line}\n" for number, line in enumerate(lines[start:stop], start + 1))
    footer = f"Showing lines {start + 1}-{stop} of {len(lines)}. Use offset={stop + 1} to continue."
    footer = footer if stop < len(lines) else f"End of file - total {stop} lines"
    return f"<path>{path}</path>\n<type>file</type>\n<content>\n{rows}\n({footer})\n</content>"


def matches(files: Sequence[tuple[str, Sequence[tuple[int, str]]]]) -> str:
    listed = ["\n".join([path, *(f"Line {number}: {text}" for number, text in hits)]) for path, hits in files]
    count = sum(len(hits) for _, hits in files)
    return "\n\n".join([f"Found {count} match{'es' * (count > 1)}", *listed])


def updated(path: str) -> str:
    return f"The file {path} has been updated successfully."


def smallest_unique(head: str, old: str, new: str, tail: str, unit: str) -> tuple[str, str]:
    """The shortest run of whole units that turns `old`, between `head` and `tail`, into `new`."""
    before, after = re.findall(unit, old), re.findall(unit, new)
    same = common_prefix(before, after)
    end = common_suffix(before, after, same)
    text, start = head + old + tail, len(head) + len("".join(before[:same]))
    stop = len(head + old) - len("".join(before[len(before) - end :]))
    written = "".join(after[same : len(after) - end])
    lefts = [start, *(start - size for size in _sizes(re.findall(unit, text[max(start - REACH, 0) : start])[::-1]))]
    rights = [stop, *(stop + size for size in _sizes(re.findall(unit, text[stop : stop + REACH])))]

    def is_unique(left: int, right: int) -> bool:
        quoted = text[left:right]
        return bool(quoted) and text.find(quoted) == left == text.rfind(quoted)

    best = 0, len(text)
    for left in lefts:
        if stop - left >= best[1] - best[0]:
            break
        # A string that is unique stays so as it grows, so the right end can be bisected.
        right = bisect_left(rights, True, key=lambda right, left=left: is_unique(left, right))
        if right < len(rights) and rights[right] - left < best[1] - best[0]:
            best = left, rights[right]
    return text[best[0] : best[1]], text[best[0] : start] + written + text[stop : best[1]]


def _sizes(units: Sequence[str]) -> Iterator[int]:
    return accumulate(map(len, units))
