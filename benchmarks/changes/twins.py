"""Each change as an outside change: is a line ever followed into another function or section?

The oracle is a parser, which the ledger never uses. A line is carried off if the definition that held it is still
there, by name, and the line is now in one that neither is that definition, nor lies in it, nor holds it.
"""

import re
from collections import Counter

from hashline_tools.ledger.align import align
from hashline_tools.ledger.sketch import sketch_of, stand_in
from hashline_tools.ledger.survivors import surviving
from hashline_tools.syntax.languages import Unparsable, language_of
from hashline_tools.syntax.outline import definitions
from hashline_tools.text.lines import text_of

from .releases import FileChange

Homes = list[tuple[str, ...]]


def measure(change: FileChange, verbose: bool, stored: bool = False) -> Counter[str]:
    """`stored`: as the command does, which has only a sketch of the old version."""
    language = language_of(change.path, b"")
    is_config = language.is_data if language else change.path.endswith((".ini", ".cfg"))
    if not is_config and not (language and language.is_code and language.outlines):
        return Counter()
    try:
        before, after = (_homes(change.path, data, is_config) for data in change[1:])
    except Unparsable:
        return Counter()
    old, new = text_of(change.before), text_of(change.after)
    lines, still_there = old.contents(0, old.count), {home[:depth] for home in after for depth in range(len(home) + 1)}
    markers = (*(language.line_comments if language else (b"#", b";")), b"/*", b"*")
    known = stand_in(sketch_of(old, []), new) if stored else old
    with_rule, without = (
        {(was + step, now + step) for was, now, length in runs for step in range(length)}
        for runs in (surviving(known, new, is_config), align(lines, new.contents(0, new.count)))
    )

    def is_carried_off(was: int, now: int) -> bool:
        home, other = before[was], after[now]
        is_related = home[: len(other)] == other or other[: len(home)] == home
        return (
            not is_related
            and home in still_there
            and bool(lines[was].strip())
            and not lines[was].lstrip().startswith(markers)
        )

    kind = "config" if is_config else "code"
    carried = sorted(pair for pair in with_rule if is_carried_off(*pair))
    lost = [pair for pair in without - with_rule if before[pair[0]] == after[pair[1]]]
    if verbose and carried:
        was, now = carried[0]
        print(change.path, len(carried), was + 1, before[was], now + 1, after[now], lines[was])
    count = {
        "changes": 1,
        "carried off": len(carried),
        "changes with one": bool(carried),
        "carried off without the rule": sum(is_carried_off(*pair) for pair in without),
        "followed": len(without),
        "lost in their own block": len(lost),
    }
    return Counter({f"{kind}: {name}": number for name, number in count.items()})


def _homes(path: str, data: bytes, is_config: bool) -> Homes:
    """For each line, the names of the definitions around it. In a config file, only the outermost two."""
    lines = data.split(b"\n")
    homes: Homes = [()] * len(lines)
    if not (language := language_of(path, b"")):
        for at, line in enumerate(lines):
            homes[at] = (line.decode(),) if re.fullmatch(rb"\[.*\]", line) else homes[at - 1]
        return homes
    found = definitions(language, data) if language.outlines else []
    if language.name == "C" and any(
        each.depth and each.whole_lines and lines[each.label][:7] == b"static " for each in found
    ):
        raise Unparsable("macros have made one function hold the next")
    for name, depth, first, last, label, _ in found:
        # A list item's number, and a key with one line, name no section.
        if not is_config or (depth < 2 and last > label and not re.search(r"(?:^|\.)\d+(?:\.|$)", name)):
            homes[label : last + 1] = [(*homes[first][:depth], name)] * (last + 1 - label)
    return homes
