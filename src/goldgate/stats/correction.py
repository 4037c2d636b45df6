"""A pass rate as it would be without the errors of the judge that measured it."""

import math
from collections.abc import Sequence

from goldgate.stats.distributions import bisect_decreasing
from goldgate.stats.intervals import Interval, mean, proportion_interval, rate_interval

Share = tuple[int, int]
"""Passes given by the judge, and the items that it judged."""


def beats_chance(of_good: Share, of_bad: Share) -> bool:
    """Whether the judge is known to pass good answers more often than bad ones."""
    if not (of_good[1] and of_bad[1]):
        return False
    (good, good_low, _), (bad, _, bad_high) = _estimate(of_good), _estimate(of_bad)
    return good - bad > math.hypot(good - good_low, bad_high - bad)


def corrected_rate(
    shares: Sequence[float], of_good: Share, of_bad: Share
) -> tuple[float, Interval] | None:
    """Rogan and Gladen's estimate from each case's share of passes, for a judge that beats chance.

    The interval holds every true rate at which the judge could have passed as many as it did,
    given the uncertainty of all three proportions. None when there is no such rate.
    """
    seen, (seen_low, seen_high) = mean(shares), rate_interval(shares)
    (good, good_low, good_high), (bad, bad_low, bad_high) = _estimate(of_good), _estimate(of_bad)

    def surplus(rate: float) -> float:
        return seen - rate * good - (1 - rate) * bad

    def least(rate: float) -> float:
        doubts = seen - seen_low, rate * (good_high - good), (1 - rate) * (bad_high - bad)
        return surplus(rate) - math.hypot(*doubts)

    def most(rate: float) -> float:
        doubts = seen_high - seen, rate * (good - good_low), (1 - rate) * (bad - bad_low)
        return surplus(rate) + math.hypot(*doubts)

    if least(1) > 0 or most(0) < 0:
        return None
    # Past either end of the scale few rates fit, which must not pass for precision.
    overshoot = seen - min(good, max(bad, seen))
    value = min(1.0, max(0.0, (seen - bad) / (good - bad)))
    low = 0.0 if least(0) <= overshoot else bisect_decreasing(least, overshoot, 0, value)
    high = 1.0 if most(1) >= overshoot else bisect_decreasing(most, overshoot, value, 1)
    return value, (low, high)


def _estimate(share: Share) -> tuple[float, float, float]:
    return share[0] / share[1], *proportion_interval(*share)
