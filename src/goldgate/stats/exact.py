"""Exact tests of whether passes fell, conditional on each case's total of passes."""

import math
from collections import Counter
from collections.abc import Iterable, Sequence
from functools import lru_cache
from operator import mul
from statistics import NormalDist

Table = tuple[int, int, int, int]
"""One case's passes and attempts before, then its passes and attempts after."""

_Margins = tuple[int, int, int]
_Spread = tuple[int, list[float]]
"""The lowest possible count, and the chances of it and of each count above it."""

_NEGLIGIBLE = 1e-40
_SMOOTH_VARIANCE = 9


@lru_cache(maxsize=4096)
def fisher_p_value(table: Table) -> float:
    """Fisher's one-sided test: the chance of this few passes after, were nothing changed."""
    return _tails([table])[0]


def paired_p_value(tables: Iterable[Table]) -> float:
    """Two-sided, stratified by case. With one attempt a side it is McNemar's exact test."""
    at_most, at_least = _tails(tables)
    return min(1.0, 2 * min(at_most, at_least))


def drop_z_score(tables: Iterable[Table]) -> float:
    """The evidence of a fall over all cases, as a standard normal score.

    A few failures of reliable cases are far from normal, so the exact mid-p value is used until
    the variance is large, and then the Mantel-Haenszel score corrected for skew.
    """
    counts = Counter(tables)
    fall = variance = third = 0.0
    for (passed, before, passes, after), times in counts.items():
        total, runs = passed + passes, before + after
        fall += times * (after * total / runs - passes)
        each = times * before * after * total * (runs - total) / (runs * runs * (runs - 1))
        variance += each
        if runs > 2:
            third += each * (2 * total - runs) * (before - after) / (runs * (runs - 2))
    if not variance:
        return 0.0
    if variance > _SMOOTH_VARIANCE:
        z, skew = fall / math.sqrt(variance), third / math.sqrt(variance) ** 3
        return z - skew * (min(z * z, 25) - 1) / 6
    at_most, at_least = _tails(counts.elements())
    mid = at_most - max(0.0, at_most + at_least - 1) / 2
    return -NormalDist().inv_cdf(min(max(mid, 1e-15), 1 - 1e-15))


def drop_variance(tables: Sequence[Table]) -> float:
    """The variance of the change in the mean share of passes, were nothing changed."""
    total = 0.0
    for passed, before, passes, after in tables:
        runs, both = before + after, passed + passes
        total += both * (runs - both) / ((runs - 1) * before * after)
    return total / len(tables) ** 2


def _tails(tables: Iterable[Table]) -> tuple[float, float]:
    """The chances of at most, and of at least, as many passes after as were seen."""
    margins: Counter[_Margins] = Counter()
    seen = 0
    for (passed, before, passes, after), times in Counter(tables).items():
        if 0 < passed + passes < before + after:
            margins[before, after, passed + passes] += times
            seen += times * passes
    spread: _Spread = (0, [1.0])
    for margin, times in sorted(margins.items()):
        spread = _add(spread, _repeated(margin, times))
    lowest, chances = spread
    place = min(max(seen - lowest, 0), len(chances) - 1)
    return min(1.0, sum(chances[: place + 1])), min(1.0, sum(chances[place:]))


@lru_cache(maxsize=4096)
def _repeated(margins: _Margins, times: int) -> _Spread:
    """The sum of so many hypergeometric counts."""
    if times > 1:
        return _add(_repeated(margins, times // 2), _repeated(margins, times - times // 2))
    before, after, total = margins
    counts = range(max(0, total - before), min(after, total) + 1)
    ways = math.comb(before + after, total)
    return counts[0], [math.comb(after, k) * math.comb(before, total - k) / ways for k in counts]


def _add(first: _Spread, second: _Spread) -> _Spread:
    short, long = sorted((first[1], second[1]), key=len)
    width, edge = len(short), [0.0] * (len(short) - 1)
    padded, flipped = edge + long + edge, short[::-1]
    chances = [sum(map(mul, flipped, padded[i : i + width])) for i in range(len(long) + width - 1)]
    kept = [i for i, chance in enumerate(chances) if chance > _NEGLIGIBLE]
    return first[0] + second[0] + kept[0], chances[kept[0] : kept[-1] + 1]
