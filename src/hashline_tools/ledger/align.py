"""Which lines survive a change that we did not make.

A line keeps its identity only inside an unbroken run of unchanged lines that holds a line unique
in both versions, and only if nothing else claims it. A best alignment would not do: swap two
sections with equal bodies and it leaves the bodies in place. Three things can claim a line:

- another such run;
- the file's start or end, if the twin there is unclaimed: after `u a` becomes `u a a`, either `a`
  could be the old one;
- an unclaimed neighbour that it may have travelled with: after `u { x` becomes `u { y ... { x`.

A run cannot grow across another run's unique line, so each line is visited only a few times.
"""

from collections.abc import Callable, Iterable, Sequence
from itertools import compress, count, islice, pairwise, repeat, takewhile
from operator import eq, itemgetter, ne

from ..text.splice import Run

_OLD, _NEW = 0, 1


def align(
    old_lines: Sequence[bytes], new_lines: Sequence[bytes], elsewhere: Callable[[bytes], bool] | None = None
) -> list[Run]:
    """`elsewhere` tells whether a content also stands in a part of the file that was left out."""
    # Each content becomes a number: its last place in the old version, or one past them all.
    place, old_count, new_count = dict(zip(old_lines, count())), len(old_lines), len(new_lines)
    old = list(map(place.__getitem__, old_lines) if len(place) < old_count else range(old_count))
    new = list(map(place.get, new_lines, repeat(old_count)))
    common = _not_unique(old, new)

    def is_common(line: int) -> bool:
        return bool(common[new[line]] or (elsewhere and elsewhere(new_lines[line])))

    runs: list[Run] = []
    line = 0
    while line < new_count:
        twin, back, ahead = new[line], 0, 1
        if not is_common(line):
            while back < twin and back < line and old[twin - back - 1] == new[line - back - 1]:
                back += 1
            while twin + ahead < old_count and line + ahead < new_count and old[twin + ahead] == new[line + ahead]:
                ahead += 1
            runs.append((twin - back, line - back, back + ahead))
        line += ahead
    if runs:
        _drop_contested(runs, old, new)
        _drop_travellers(runs, old, new, is_common)
    return runs


def _not_unique(old: list[int], new: list[int]) -> bytearray:
    """For each content, whether it fails to stand exactly once in both versions."""
    common, seen = bytearray(len(old)) + b"\1", bytearray(len(old) + 1)
    for content in compress(old, map(ne, old, count())):
        common[content] = 1
    for content in new:
        if seen[content]:
            common[content] = 1
        seen[content] = 1
    return common


def _drop_contested(runs: list[Run], old: list[int], new: list[int]) -> None:
    """Cut from each run the lines that its neighbour in either version, or the file's edge, claims too."""
    heads, tails, lengths = dict[int, int](), dict[int, int](), list(map(itemgetter(2), runs))
    firsts, lasts = [], []
    for side, size in (_OLD, len(old)), (_NEW, len(new)):
        starts = list(map(itemgetter(side), runs))
        order = sorted(range(len(runs)), key=starts.__getitem__)
        firsts.append((starts[order[0]], order[0]))
        lasts.append((size - starts[order[-1]] - lengths[order[-1]], order[-1]))
        for left, right in pairwise(order):
            if (overlap := starts[left] + lengths[left] - starts[right]) > 0:
                tails[left] = max(overlap, tails.get(left, 0))
                heads[right] = max(overlap, heads.get(right, 0))
    _contest_from_edge(heads, firsts, old, new)
    _contest_from_edge(tails, lasts, reversed(old), reversed(new))
    for index in heads.keys() | tails.keys():
        (old_line, new_line, length), head = runs[index], heads.get(index, 0)
        runs[index] = old_line + head, new_line + head, length - head - tails.get(index, 0)


def _contest_from_edge(
    cuts: dict[int, int], outermost: list[tuple[int, int]], old: Iterable[int], new: Iterable[int]
) -> None:
    """`outermost` has, for each version, how far its nearest run is from the edge, and that run's index."""
    (near, index), (far, _) = sorted(outermost)
    unmoved = sum(takewhile(bool, map(eq, islice(old, far), new)))
    cuts[index] = max(unmoved - near, cuts.get(index, 0))


def _drop_travellers(runs: list[Run], old: list[int], new: list[int], is_common: Callable[[int], bool]) -> None:
    """Cut a run back to a unique line if its end line also stands beside the same unclaimed line elsewhere."""
    old_free, new_free = bytearray(b"\1") * len(old), bytearray(b"\1") * len(new)
    for old_line, new_line, length in runs:
        old_free[old_line : old_line + length] = new_free[new_line : new_line + length] = bytes(length)
    long_runs = [index for index, run in enumerate(runs) if run[2] > 1]
    for step in (-1, 1) if long_runs else ():
        old_pairs, new_pairs = _beside_free(old, old_free, step), _beside_free(new, new_free, step)
        for index in long_runs:
            old_line, new_line, length = runs[index]
            inside = length - 1 if step > 0 else 0
            end, old_next, new_next = new_line + inside, old_line + inside + step, new_line + inside + step
            was = old[old_next] if 0 <= old_next < len(old) and old_free[old_next] else None
            now = new[new_next] if 0 <= new_next < len(new) and new_free[new_next] else None
            if was != now and ((new[end], was) in new_pairs or (new[end], now) in old_pairs):
                cut = sum(takewhile(bool, map(is_common, count(end, -step))))
                runs[index] = old_line + cut * (step < 0), new_line + cut * (step < 0), length - cut


def _beside_free(lines: list[int], free: bytearray, step: int) -> set[tuple[int, int | None]]:
    """Each line whose neighbour, `step` away, is unclaimed, with that neighbour."""
    lines, free = lines[::step], free[::step]
    return set(compress(pairwise(lines), free[1:]))
