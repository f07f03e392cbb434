"""Slow and obvious versions of the rules, for the fast ones to be checked against."""

import re
from itertools import product


def split(text):
    """(content, ending) for each line."""
    endings = r"\r?\n" if "\n" in text else r"\r"
    parts = re.split(f"({endings})", text)
    return [
        (content, ending) for content, ending in zip(parts[::2], [*parts[1::2], ""], strict=True) if content or ending
    ]


def hashes(lines, length):
    found = []
    for context in zip(["", *lines], lines, [*lines[1:], ""], strict=False):
        digest = 0x811C9DC5
        for byte in "\n".join(context).encode():
            digest = (digest ^ byte) * 0x01000193 % 2**32
        found.append("".join("ZPMQVRWSNKTXJBYH"[digest >> 4 * place & 15] for place in range(length)))
    return found


def survivors(old, new):
    """{new line: old line} for the lines that keep their identity through an outside change."""
    claims = set()
    for line, content in enumerate(new):
        if new.count(content) == old.count(content) == 1:
            for step in -1, 1:
                here, there = line, old.index(content)
                while 0 <= here < len(new) and 0 <= there < len(old) and new[here] == old[there]:
                    claims.add((here, there))
                    here, there = here + step, there + step
    new_claimed, old_claimed, edges = {here for here, _ in claims}, {there for _, there in claims}, set()
    for here, there, step in (0, 0, 1), (len(new) - 1, len(old) - 1, -1):
        while 0 <= here < len(new) and 0 <= there < len(old) and new[here] == old[there]:
            if not (here in new_claimed and there in old_claimed):
                edges.add((here, there))
            here, there = here + step, there + step
    rivals = claims | edges
    kept = {here: there for here, there in claims if sum(here == n or there == o for n, o in rivals) == 1}
    travellers = _travellers(old, new, kept)
    kept = {here: there for here, there in kept.items() if here not in travellers}

    def stays_in_its_block(here):
        now = [kept[line] for line in _ancestors(new, here) if line in kept]
        return now == [line for line in _ancestors(old, kept[here]) if line in kept.values()]

    def decider(here):
        """A blank line goes with the next line of its run."""
        while not new[here].strip() and kept.get(here + 1) == kept[here] + 1:
            here += 1
        return here

    return {
        here: there
        for here, there in kept.items()
        if not new[decider(here)].strip() or stays_in_its_block(decider(here))
    }


def _ancestors(lines, at):
    def depth(line):
        return -1 if line[:1] in ("[", b"[") else len(line) - len(line.lstrip())

    found = [at]
    for above in reversed(range(at)):
        if lines[above].strip() and depth(lines[above]) < depth(lines[found[-1]]):
            found.append(above)
    return found[1:]


def _travellers(old, new, kept):
    """Lines at a run's end that stand beside the same unclaimed line somewhere else."""
    old_free = {at: content for at, content in enumerate(old) if at not in kept.values()}
    new_free = {at: content for at, content in enumerate(new) if at not in kept}
    found = set()
    for (here, there), step in product(kept.items(), (-1, 1)):
        was, now = old_free.get(there + step), new_free.get(here + step)
        in_new = any(line == new[here] and new_free.get(at + step, ...) == was for at, line in enumerate(new))
        in_old = any(line == new[here] and old_free.get(at + step, ...) == now for at, line in enumerate(old))
        while was != now and (in_new or in_old) and old.count(new[here]) + new.count(new[here]) > 2:
            found.add(here)
            here -= step
    return found
