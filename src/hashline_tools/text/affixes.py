"""How much two strings, byte strings or lists have in common at their start or end."""

from collections.abc import Sequence

_STEP = 4096  # slices compare at native speed, and this size stays in the cache


def common_prefix(a: Sequence[object], b: Sequence[object]) -> int:
    return _common(a, b, min(len(a), len(b)), from_end=False)


def common_suffix(a: Sequence[object], b: Sequence[object], after: int = 0) -> int:
    """It never reaches into the first `after` items of either."""
    return _common(a, b, min(len(a), len(b)) - after, from_end=True)


def _common(a: Sequence[object], b: Sequence[object], limit: int, from_end: bool) -> int:
    done, step = 0, min(_STEP, limit)
    while step > 0:
        stop = done + step
        part = slice(-stop, -done or None) if from_end else slice(done, stop)
        if stop <= limit and a[part] == b[part]:
            done = stop
        else:
            step //= 2
    return done
