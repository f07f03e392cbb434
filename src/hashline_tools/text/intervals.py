"""Half-open intervals of whole numbers."""

from bisect import bisect_left, bisect_right
from collections.abc import Iterable, Iterator
from itertools import compress
from typing import cast

Span = tuple[int, int]


def merged(spans: Iterable[Span]) -> list[Span]:
    """Sorted, with empty spans dropped and those that touch joined."""
    result: list[Span] = []
    for start, stop in sorted(spans):
        if result and start <= result[-1][1]:
            result[-1] = (result[-1][0], max(result[-1][1], stop))
        elif start < stop:
            result.append((start, stop))
    return result


class Marks:
    """A value for every number, 0 until it is set, at a cost that follows the intervals."""

    # Shared until something is set, since a ledger has many marks and most stay empty.
    bounds: list[int] = cast(list[int], ())
    values: list[int] = cast(list[int], ())  # each holds from its bound to the next

    def __bool__(self) -> bool:
        return bool(self.bounds)

    def __getitem__(self, number: int) -> int:
        index = bisect_right(self.bounds, number)
        return self.values[index - 1] if index else 0

    def set(self, spans: Iterable[Span], value: int) -> None:
        if not self.bounds:
            self.bounds, self.values = [], []
        bounds, values = self.bounds, self.values
        for start, stop in spans:
            if start < stop:
                left, right = bisect_left(bounds, start), bisect_right(bounds, stop)
                before, after = values[left - 1] if left else 0, values[right - 1] if right else 0
                first, last = before == value, 1 + (after != value)
                bounds[left:right], values[left:right] = (start, stop)[first:last], (value, after)[first:last]

    def stretches(self) -> Iterator[tuple[int, int, int]]:
        """All that are set, with their values."""
        return compress(zip(self.bounds, self.bounds[1:], self.values, strict=False), self.values)

    def overlaps(self, other: "Marks") -> bool:
        return any(next(other.within(start, stop), None) for start, stop, _ in self.stretches())

    def within(self, start: int, stop: int) -> Iterator[tuple[int, int, int]]:
        """Each stretch of `start..stop` that is set, with its value."""
        index, value = bisect_right(self.bounds, start), self[start]
        while start < stop:
            end = min(self.bounds[index], stop) if index < len(self.bounds) else stop
            if value:
                yield start, end, value
            start, value, index = end, self.values[index] if end < stop else 0, index + 1
