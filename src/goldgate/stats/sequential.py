"""Limits for tests that may stop early, derived from the false alarms that they may raise."""

import math
from dataclasses import dataclass
from functools import lru_cache

from goldgate.stats.distributions import bisect_decreasing, normal_critical_value, normal_tail
from goldgate.stats.exact import fisher_p_value

_GRID = 40
_SLACKS = (4, 3, 2, 1.5, 1, 0.5, 0.25)

_Paths = list[tuple[float, float]]
"""Where the undecided tests' running sums stand, each with its chance."""


@dataclass(frozen=True, slots=True)
class InterimAnalysis:
    """At or above `alarm` the test finds a change; below `clear` it stops without one."""

    clear: float
    alarm: float


@lru_cache(maxsize=256)
def plan_interim_analyses(
    information: tuple[float, ...], level: float, pursued: float
) -> tuple[InterimAnalysis, ...]:
    """A one-sided group-sequential test of a z score, with `level` false alarms in all.

    The level is spent in step with the square of the information. Without a change, the share
    `pursued` of tests goes past the first look, and the bar for going on rises at each later one.
    """
    looks = []
    paths: _Paths = [(0.0, 1.0)]
    spent = reached = 0.0
    for number, amount in enumerate(information, 1):
        step, scale = math.sqrt(amount - reached), math.sqrt(amount)
        allowed = level * (amount / information[-1]) ** 2
        alarm = _crossed_with_chance(allowed - spent, paths, step, scale)
        clear = (
            alarm
            if number == len(information)
            else min(alarm, normal_critical_value(pursued / number))
        )
        looks.append(InterimAnalysis(clear, alarm))
        paths = _advance(paths, step, clear * scale, alarm * scale)
        spent, reached = allowed, amount
    return tuple(looks)


def _crossed_with_chance(chance: float, paths: _Paths, step: float, scale: float) -> float:
    def crossing(z: float) -> float:
        return sum(weight * normal_tail((z * scale - at) / step) for at, weight in paths)

    return bisect_decreasing(crossing, chance, 0, 10, steps=24)


def _advance(paths: _Paths, step: float, low: float, high: float) -> _Paths:
    width = (high - low) / _GRID
    edges = [low + width * i for i in range(_GRID + 1)]
    above = [
        sum(weight * normal_tail((edge - at) / step) for at, weight in paths) for edge in edges
    ]
    return [(edges[i] + width / 2, above[i] - above[i + 1]) for i in range(_GRID)]


@lru_cache(maxsize=256)
def failure_streak_limits(attempts: int, level: float, longest: int) -> dict[int, int]:
    """For each count of earlier passes, the straight failures that show a case to be worse.

    Records are ranked by Fisher's test, which is then loosened as far as the false alarms stay
    within `level` at every true pass rate. Records that need over `longest` are left out.
    """
    for slack in _SLACKS:
        streaks = {}
        needed = 1
        for passes in range(attempts, 0, -1):
            while (
                needed <= longest and fisher_p_value((passes, attempts, 0, needed)) > level * slack
            ):
                needed += 1
            if needed <= longest:
                streaks[passes] = needed
        if max(_false_alarms(streaks, attempts, i / 200) for i in range(1, 200)) <= level:
            return streaks
    return {}


def _false_alarms(streaks: dict[int, int], attempts: int, rate: float) -> float:
    return sum(
        math.exp(
            math.log(math.comb(attempts, passes))
            + passes * math.log(rate)
            + (attempts - passes + failures) * math.log1p(-rate)
        )
        for passes, failures in streaks.items()
    )
