"""How much of the spread in pass rates is shared by all the runs of a group."""

from collections.abc import Sequence

from goldgate.stats.intervals import mean, variance


def between_group_variance(cases: Sequence[Sequence[tuple[int, int]]]) -> float:
    """The variance of the groups' true pass rates, by the method of moments.

    Each case gives its passes and attempts in each of the same two or more groups.
    """
    sampling = 0.0
    for groups in cases:
        passes, attempts = map(sum, zip(*groups, strict=True))
        of_one_run = passes * (attempts - passes) / (attempts * (attempts - 1))
        sampling += of_one_run * mean([1 / size for _, size in groups])
    rates = [mean([passes / size for passes, size in group]) for group in zip(*cases, strict=True)]
    return max(0.0, variance(rates) - sampling / len(cases) ** 2)
