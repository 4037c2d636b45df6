"""How well two raters agree, and how well scores separate two classes."""

import math
import statistics
from bisect import bisect_left, bisect_right
from collections.abc import Sequence

from goldgate.stats.distributions import bisect_decreasing, normal_critical_value
from goldgate.stats.exact import paired_p_value
from goldgate.stats.intervals import Interval

Matrix = Sequence[Sequence[float]]
"""Square counts: one rater's classes down, and the other's across."""

_IMAGINARY_ITEMS = 3


def kappa(matrix: Matrix) -> float | None:
    """Cohen's kappa. None when both raters keep to one class, as chance then explains it all."""
    total = sum(map(sum, matrix))
    rows, columns = _margins(matrix)
    chance = sum(row * column for row, column in zip(rows, columns, strict=True))
    if chance == total * total:
        return None
    agreed = sum(matrix[i][i] for i in range(len(matrix)))
    return (agreed * total - chance) / (total * total - chance)


def kappa_interval(matrix: Matrix) -> Interval | None:
    """The large-sample interval of Fleiss, Cohen and Everitt, on counts with a few items added.

    Without them a perfect score on ten items would have no width at all.
    """
    seen = kappa(matrix)
    if seen is None:
        return None
    used = [i for i, margins in enumerate(zip(*_margins(matrix), strict=True)) if any(margins)]
    padding = _IMAGINARY_ITEMS / len(used) ** 2
    padded = [[matrix[i][j] + padding for j in used] for i in used]
    centre = kappa(padded) or 0.0
    half = normal_critical_value(0.025) * math.sqrt(_kappa_variance(padded, centre))
    half += 0.5 / sum(map(sum, padded))  # Counts move in steps.
    return max(-1.0, min(seen, centre) - half), min(1.0, max(seen, centre + half))


def _kappa_variance(matrix: Matrix, value: float) -> float:
    total = sum(map(sum, matrix))
    shares = [[cell / total for cell in row] for row in matrix]
    rows, columns = _margins(shares)
    chance = sum(row * column for row, column in zip(rows, columns, strict=True))
    squares = sum(
        share * ((i == j) - (columns[i] + rows[j]) * (1 - value)) ** 2
        for i, row in enumerate(shares)
        for j, share in enumerate(row)
    )
    return max(0.0, squares - (value - chance * (1 - value)) ** 2) / total / (1 - chance) ** 2


def _margins(matrix: Matrix) -> tuple[list[float], list[float]]:
    return [sum(row) for row in matrix], [sum(column) for column in zip(*matrix, strict=True)]


def auroc(positives: Sequence[float], negatives: Sequence[float]) -> float:
    """The chance that a positive outscores a negative, a tie counting half."""
    return sum(_placements(positives, negatives)) / len(positives)


def auroc_interval(positives: Sequence[float], negatives: Sequence[float]) -> Interval:
    """Newcombe's score interval, widened to DeLong's variance where that is the larger.

    The first keeps a width when the classes separate perfectly; the second allows for scores
    that spread far more in one class than in the other.
    """
    m, n = len(positives), len(negatives)
    sides = _placements(positives, negatives), _placements(negatives, positives)
    seen = sum(sides[0]) / m

    def modelled(area: float) -> float:
        shape = (1 - area) / (2 - area) + area / (1 + area)
        return area * (1 - area) * (1 + ((m + n) / 2 - 1) * shape) / (m * n)

    delong = sum(statistics.variance(side) / len(side) for side in sides if len(side) > 1)
    widening = max(1.0, delong / modelled(seen)) if 0 < seen < 1 else 1.0

    def reach(area: float) -> float:
        return normal_critical_value(0.025) * math.sqrt(widening * modelled(area))

    low = bisect_decreasing(lambda area: seen - area - reach(area), 0, 0, seen)
    high = bisect_decreasing(lambda area: seen - area + reach(area), 0, seen, 1)
    return min(low, seen), max(high, seen)


def _placements(values: Sequence[float], among: Sequence[float]) -> list[float]:
    """For each value, the share of `among` that lies below it."""
    ordered = sorted(among)
    return [(bisect_left(ordered, x) + bisect_right(ordered, x)) / 2 / len(among) for x in values]


def rank_correlation(first: Sequence[float], second: Sequence[float]) -> float | None:
    """Spearman's. None unless both sides vary."""
    if len(set(first)) < 2 or len(set(second)) < 2:
        return None
    return statistics.correlation(_placements(first, first), _placements(second, second))


def sign_p_value(ups: int, downs: int) -> float:
    """The exact two-sided sign test; on the discordant pairs of two raters, McNemar's."""
    return paired_p_value([(0, 1, 1, 1)] * ups + [(1, 1, 0, 1)] * downs)
