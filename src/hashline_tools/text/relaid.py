"""An undo, carried across a later change of layout. It takes back the edit's own lines and leaves all others."""

from bisect import bisect_right
from collections.abc import Sequence

from .undo import Packed

# Old start and stop, new start and stop, whether all its lines are blank, and whether it is whole by itself.
# Plain, so that it can be stored.
Relaid = tuple[int, int, int, int, bool, bool]

_NEAR = 3  # a change of indentation or brackets this close may not fit the lines that come back


def rebased(
    packed: Sequence[Packed], places: Sequence[Relaid], newline: bytes, blank: bytes
) -> tuple[list[Packed], list[Relaid]] | None:
    """The undo as it applies after those places changed, and the places that it leaves, as they will then lie.

    None if a place holds both lines of the edit and others, or if half of a change could stay, such as one bracket.
    """
    spliced, left = list[Packed](), list[Relaid]()
    index = shift = old_growth = new_growth = 0
    last_stop = -_NEAR - 1
    for start, stop, data, origin, head, tail in [*packed, (1 << 62, 1 << 62, b"", None, 0, 0)]:
        while index < len(places) and _lies_above(places[index], start):
            old, old_stop, new, new_stop, _, _ = place = places[index]
            if _count_partial([place]) and min(old - last_stop, start - old_stop) <= _NEAR:
                return None
            left.append((old + old_growth, old_stop + old_growth, new + new_growth, new_stop + new_growth, *place[4:]))
            index, shift = index + 1, new_stop - old_stop
        size, first, low, high, earliest = data.count(newline), start + shift, start, stop, index
        # Blank lines beside the edit were settled for its sake, so they go back with it.
        while index < len(places) and not _lies_below(places[index], stop):
            old, old_stop, _, new_stop, is_blank, _ = places[index]
            if head or tail or not (is_blank or start <= old <= old_stop <= stop):
                return None
            low, high = min(low, old), max(high, old_stop)
            index, shift = index + 1, new_stop - old_stop
        first -= start - low
        if spliced and first < spliced[-1][1]:
            return None
        data = blank * (start - low) + data + blank * (high - stop)
        origin = _block_after(origin, size, places) if origin is not None and index == earliest else None
        spliced.append((first, high + shift, data, origin, head, tail))
        last_stop = stop
        old_growth += size - (stop - start)
        new_growth += data.count(newline) - (high + shift - first)
    return None if 0 < _count_partial(left) < _count_partial(places) else (spliced[:-1], left)


def line_after(line: int, places: Sequence[Relaid]) -> int:
    """For one that lies in none of them."""
    index = bisect_right(places, line, key=lambda place: place[1])
    return line + (places[index - 1][3] - places[index - 1][1] if index else 0)


def _count_partial(places: Sequence[Relaid]) -> int:
    return sum(not is_whole for *_, is_whole in places)


def _lies_above(place: Relaid, line: int) -> bool:
    _, old_stop, _, _, is_blank, _ = place
    return old_stop + is_blank <= line


def _lies_below(place: Relaid, line: int) -> bool:
    old, _, _, _, is_blank, _ = place
    return old - is_blank >= line


def _block_after(start: int, size: int, places: Sequence[Relaid]) -> int | None:
    """None if one of the places lies in it."""
    index = bisect_right(places, start, key=lambda place: place[1])
    return None if index < len(places) and places[index][0] < start + size else line_after(start, places)
