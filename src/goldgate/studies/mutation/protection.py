"""Which cases fail because a part of the prompt is gone, and not by chance."""

from collections import defaultdict
from collections.abc import Awaitable, Callable, Mapping, Sequence
from dataclasses import dataclass, field

from goldgate.core.results import Outcome
from goldgate.stats import Table, fisher_p_value
from goldgate.studies.mutation.findings import Evidence

LEVEL = 0.05
"""The most chance that a part which no case depends on has of being called protected."""
LOOKS = (4, 8, 16)
"""The runs on each side at which a suspect case is tested."""
SMALLEST_FALL = 0.25
"""A case whose pass rate falls by no more is a poor guard, and costly to tell from noise."""

MakeRuns = Callable[[Mapping[str, int]], Awaitable[Sequence[Outcome]]]
"""Makes so many runs of each case, or fewer once the budget is spent."""


class Sample:
    """Runs of cases under one prompt, made as they are needed. An error is no evidence."""

    def __init__(self, make_runs: MakeRuns) -> None:
        self._make_runs = make_runs
        self.passed: dict[str, list[bool]] = defaultdict(list)
        self.errors: dict[str, str] = {}

    async def fill(self, ids: Sequence[str], size: int) -> None:
        """Runs that were errors are made once more."""
        for _ in range(2):
            wanted = {key: short for key in ids if (short := size - len(self.passed[key])) > 0}
            for outcome in await self._make_runs(wanted) if wanted else ():
                if outcome.status == "error":
                    self.errors[outcome.case_id] = outcome.error or ""
                else:
                    self.passed[outcome.case_id].append(outcome.status == "pass")


@dataclass(slots=True)
class Protection:
    evidence: list[Evidence] = field(default_factory=list)
    errors: dict[str, str] = field(default_factory=dict)
    """By case, where errors left too few runs."""
    undecided: list[str] = field(default_factory=list)
    """Worse, but within chance."""
    not_run: list[str] = field(default_factory=list)


async def find_protection(
    ids: Sequence[str], repeats: int, control: Sample, drop: MakeRuns
) -> Protection:
    """Screen every case, then test those that failed on fresh runs, which luck has not chosen.

    The level is divided among the suspects and the looks. `control` holds runs with the whole
    prompt, and serves every part.
    """
    found, screen, fresh = Protection(), Sample(drop), Sample(drop)

    async def measured(sample: Sample, ids: Sequence[str], size: int) -> list[str]:
        await sample.fill(ids, size)
        for key in ids:
            if len(sample.passed[key]) < size and key in sample.errors:
                found.errors[key] = sample.errors[key]
            elif len(sample.passed[key]) < size:
                found.not_run.append(key)
        return [key for key in ids if len(sample.passed[key]) >= size]

    suspects = [key for key in await measured(screen, ids, repeats) if not all(screen.passed[key])]
    level = LEVEL / len(LOOKS) / max(1, len(suspects))
    for size in LOOKS:
        failing = [
            key
            for key in await measured(fresh, suspects, size)
            if fresh.passed[key].count(False) > SMALLEST_FALL * size
        ]
        suspects = []
        for key in await measured(control, failing, size):
            before, after = control.passed[key], fresh.passed[key]
            table: Table = sum(before), len(before), sum(after), len(after)
            if (p_value := fisher_p_value(table)) <= level:
                found.evidence.append(Evidence(key, *table, p_value))
            elif sum(before) / len(before) - sum(after) / size > SMALLEST_FALL:
                suspects.append(key)
    found.undecided = suspects
    return found
