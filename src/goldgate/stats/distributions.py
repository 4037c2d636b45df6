"""The few distributions that the statistics need, without the start-up cost of SciPy."""

import math
from collections.abc import Callable
from functools import lru_cache

_TINY = 1e-300


def normal_tail(z: float) -> float:
    """The chance that a standard normal variable exceeds `z`."""
    return math.erfc(z / math.sqrt(2)) / 2


@lru_cache(maxsize=1024)
def normal_critical_value(tail: float) -> float:
    """The z that a standard normal variable exceeds with chance `tail`."""
    return bisect_decreasing(normal_tail, tail, -40, 40)


def student_tail(t: float, freedom: float) -> float:
    """The chance that Student's t exceeds `t`."""
    half = beta_cdf(freedom / (freedom + t * t), freedom / 2, 0.5) / 2
    return half if t >= 0 else 1 - half


@lru_cache(maxsize=1024)
def student_critical_value(tail: float, freedom: float) -> float:
    """The t that is exceeded with chance `tail`."""
    return bisect_decreasing(lambda t: student_tail(t, freedom), tail, -1e6, 1e6)


def bisect_decreasing(
    function: Callable[[float], float], target: float, low: float, high: float, steps: int = 60
) -> float:
    """Where a falling function reaches `target`, by bisection."""
    for _ in range(steps):
        middle = (low + high) / 2
        if function(middle) > target:
            low = middle
        else:
            high = middle
    return (low + high) / 2


def log_beta(a: float, b: float) -> float:
    return math.lgamma(a) + math.lgamma(b) - math.lgamma(a + b)


def beta_cdf(x: float, a: float, b: float) -> float:
    """The regularised incomplete beta function."""
    if x <= 0 or x >= 1:
        return float(x >= 1)
    if x > (a + 1) / (a + b + 2):  # the fraction converges quickly only below the mode
        return 1 - beta_cdf(1 - x, b, a)
    front = math.exp(a * math.log(x) + b * math.log1p(-x) - log_beta(a, b)) / a
    return front / _beta_fraction(x, a, b)


def _beta_fraction(x: float, a: float, b: float) -> float:
    """The continued fraction 1 + d1/(1 + d2/(1 + ...)), by Lentz's method."""
    value, upper, lower = 1.0, 1.0, 0.0
    for step in range(1, 10_000):
        m = step // 2
        top = -(a + m) * (a + b + m) if step % 2 else m * (b - m)
        term = top * x / ((a + step - 1) * (a + step))
        lower = 1 / (1 + term * lower or _TINY)
        upper = 1 + term / upper or _TINY
        value *= upper * lower
        if abs(upper * lower - 1) < 1e-14:
            break
    return value
