"""Sets of whole numbers, held as half-open intervals."""

from bisect import bisect_left, bisect_right
from collections.abc import Iterable, Iterator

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


class Intervals:
    def __init__(self) -> None:
        self.bounds: list[int] = []  # start, stop, start, stop, ...

    def __bool__(self) -> bool:
        return bool(self.bounds)

    def __contains__(self, number: int) -> bool:
        return bisect_right(self.bounds, number) % 2 == 1

    def add(self, spans: Iterable[Span]) -> None:
        held = zip(self.bounds[::2], self.bounds[1::2], strict=True)
        self.bounds = [bound for span in merged([*held, *spans]) for bound in span]

    def remove(self, start: int, stop: int) -> None:
        left, right = bisect_left(self.bounds, start), bisect_right(self.bounds, stop)
        self.bounds[left:right] = [start] * (left % 2) + [stop] * (right % 2)

    def within(self, start: int, stop: int) -> Iterator[Span]:
        if start >= stop:
            return iter(())
        left, right = bisect_right(self.bounds, start), bisect_left(self.bounds, stop)
        inner = [start] * (left % 2) + self.bounds[left:right] + [stop] * (right % 2)
        return zip(inner[::2], inner[1::2], strict=True)
