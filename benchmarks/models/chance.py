"""How far a sample can be trusted."""

from math import comb, sqrt

_Z = 1.96  # 95%


def wilson(successes: int, trials: int) -> tuple[float, float]:
    middle = successes + _Z**2 / 2
    spread = _Z * sqrt(successes * (trials - successes) / trials + _Z**2 / 4)
    return max(middle - spread, 0) / (trials + _Z**2), (middle + spread) / (trials + _Z**2)


def sign_test(wins: int, losses: int) -> float:
    """The chance of a split at least this uneven between two equal editors."""
    tail = sum(comb(wins + losses, count) for count in range(min(wins, losses) + 1))
    return min(2 * tail / 2 ** (wins + losses), 1)
