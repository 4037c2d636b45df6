"""95% intervals that hold at small sizes. Give them one value for each independent unit."""

import math
from collections.abc import Sequence

from goldgate.stats.distributions import student_critical_value

Interval = tuple[float, float]

_Z = 1.959963984540054
_PADDING = _Z * _Z / 2


def mean(values: Sequence[float]) -> float:
    return math.fsum(values) / len(values)


def variance(values: Sequence[float]) -> float:
    """The unbiased sample variance; zero for a single value."""
    if len(values) < 2:
        return 0.0
    centre = mean(values)
    return sum([(value - centre) * (value - centre) for value in values]) / (len(values) - 1)


def rate_interval(shares: Sequence[float]) -> Interval:
    """For the mean of values from 0 to 1, such as each case's share of passing runs.

    About two imaginary units are added at each end of the scale, so a sample with no spread
    still gets a width. On zeros and ones this is the interval of Agresti and Coull.
    """
    return _padded(sum(shares), sum([share * share for share in shares]), len(shares))


def proportion_interval(successes: int, trials: int) -> Interval:
    """The Agresti-Coull interval. Wilson's covers under 90% near the ends of the scale."""
    return _padded(successes, successes, trials)


def _padded(total: float, squares: float, count: int) -> Interval:
    size = count + 2 * _PADDING
    centre = (total + _PADDING) / size
    half = _Z * math.sqrt(((squares + _PADDING) / size - centre * centre) / size)
    return max(0.0, centre - half), min(1.0, centre + half)


def mean_interval(values: Sequence[float]) -> Interval | None:
    """Student's interval for the mean of unbounded values; None for fewer than two."""
    if len(values) < 2:
        return None
    centre = mean(values)
    half = student_critical_value(0.025, len(values) - 1) * math.sqrt(
        variance(values) / len(values)
    )
    return centre - half, centre + half


def paired_rate_interval(differences: Sequence[float]) -> Interval:
    """For the mean of paired differences from -1 to 1, padded with one unit at each end.

    On pass-or-fail pairs this is the interval of Bonett and Price.
    """
    size = len(differences) + 2
    centre = sum(differences) / size
    squares = sum([each * each for each in differences]) + 2
    half = _Z * math.sqrt((squares / size - centre * centre) / size)
    return max(-1.0, centre - half), min(1.0, centre + half)


def rate_gap_interval(first: Sequence[float], second: Sequence[float]) -> Interval:
    """For the first mean less the second, of separate samples, by Newcombe's combination."""
    a, b = mean(first), mean(second)
    (a_low, a_high), (b_low, b_high) = rate_interval(first), rate_interval(second)
    return a - b - math.hypot(a - a_low, b_high - b), a - b + math.hypot(a_high - a, b - b_low)
