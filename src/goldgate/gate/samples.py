"""The runs that one look of a test weighs, and the noise that independent runs would not have."""

from collections.abc import Sequence

from goldgate.core.results import Outcome
from goldgate.gate.paired_cases import PairedCase
from goldgate.stats import Table, between_group_variance

Sample = list[tuple[PairedCase, list[Outcome]]]
"""Each case with some of its runs, and never with none."""

SHORTEST_BURST = 7
CHANCE_OF_A_BURST = 0.05


def first_runs(pairs: Sequence[PairedCase], size: int = 0) -> Sample:
    """The planned runs, and as many reruns as it takes to make `size` a case."""
    return [(pair, pair.first(size)) for pair in pairs]


def first_reruns(pairs: Sequence[PairedCase], size: int) -> Sample:
    """An exact pair has none, and its planned runs stand."""
    return [
        (pair, pair.runs if pair.is_exact else pair.runs[pair.planned : pair.planned + size])
        for pair in pairs
    ]


def pass_tables(sample: Sample) -> list[Table]:
    return [
        (
            pair.before.passes,
            pair.before.attempts,
            [r.status for r in runs].count("pass"),
            len(runs),
        )
        for pair, runs in sample
    ]


def find_burst(pairs: Sequence[PairedCase]) -> set[int]:
    """The `id` of each run in the longest streak of failures, if it ended and defies chance.

    Runs are started round by round, so that is the order of time. Cases that truly got worse fail
    again in the next round, which is no part of the streak.
    """
    ordered = [run for runs in zip(*(pair.runs for pair in pairs), strict=False) for run in runs]
    failures = length = longest = end = 0
    for at, run in enumerate(ordered, 1):
        length = length + 1 if run.status == "fail" else 0
        failures += length > 0
        if length > longest:
            longest, end = length, at
    chance = len(ordered) * (failures / len(ordered)) ** longest
    if longest < SHORTEST_BURST or chance > CHANCE_OF_A_BURST or end == len(ordered):
        return set()
    return set(map(id, ordered[end - longest : end]))


def without(burst: set[int], sample: Sample) -> Sample:
    kept = ((pair, [run for run in runs if id(run) not in burst]) for pair, runs in sample)
    return [(pair, runs) for pair, runs in kept if runs]


def invocation_variance(pairs: Sequence[PairedCase]) -> float:
    """What a shift shared by a whole invocation adds to the variance of a change in pass rate.

    Only a pooled baseline shows it, as measurements that differ by more than their runs explain.
    """
    alike: dict[tuple[int, ...], list[list[tuple[int, int]]]] = {}
    for pair in pairs:
        if len(counts := pair.before.measurements) > 1:
            numbers = tuple(sorted(counts))
            alike.setdefault(numbers, []).append([counts[number] for number in numbers])
    if not alike:
        return 0.0
    cases = max(alike.values(), key=len)
    return between_group_variance(cases) * (1 + 1 / len(cases[0]))
