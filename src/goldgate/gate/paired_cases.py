"""Each case's runs beside its baseline record.

A case's measured runs form one sequence, planned runs first, and every test reads a prefix whose
length it fixes beforehand. So tests share reruns without biasing each other, and the decision can
be replayed from the outcomes alone.
"""

from collections.abc import Sequence
from dataclasses import dataclass, field

from goldgate.core.results import Outcome, Results
from goldgate.gate.baseline import Baseline, CaseRecord, current_record
from goldgate.gate.outcomes import CaseOutcomes, measured_outcomes
from goldgate.stats import Table


@dataclass(slots=True)
class PairedCase:
    """A case that was measured in the baseline and in the planned runs."""

    id: str
    tally: CaseOutcomes
    before: CaseRecord
    runs: list[Outcome]
    planned: int
    """How many of `runs` were planned."""
    is_exact: bool = False
    """Its runs replayed those of `before`, so no test asks for more of them."""

    def first(self, size: int) -> list[Outcome]:
        """The planned runs, and as many reruns as it takes to make `size`."""
        return self.runs[: size if size > self.planned else self.planned]

    def table(self, size: int = 0) -> Table:
        passes, attempts = self.tally.passes, self.planned
        if size > attempts:
            statuses = [run.status for run in self.runs[:size]]
            passes, attempts = statuses.count("pass"), len(statuses)
        return self.before.passes, self.before.attempts, passes, attempts


@dataclass(slots=True)
class PairedCases:
    pairs: list[PairedCase] = field(default_factory=list)
    added: list[CaseOutcomes] = field(default_factory=list)
    edited: list[CaseOutcomes] = field(default_factory=list)
    removed: list[str] = field(default_factory=list)
    unmeasured: list[CaseOutcomes] = field(default_factory=list)
    """Cases that passed in the baseline, and whose planned runs were all errors."""
    ref: str | None = None


def pair_with_baseline(record: CaseRecord, tally: CaseOutcomes) -> PairedCase:
    runs = measured_outcomes(tally.planned + tally.reruns)
    return PairedCase(tally.case.id, tally, record, runs, tally.passes + tally.failures)


def pair_cases(
    results: Results, tallies: Sequence[CaseOutcomes], baseline: Baseline
) -> PairedCases:
    pairing = PairedCases(
        removed=sorted(baseline.cases.keys() - results.cases.keys() - results.left_out),
        ref=baseline.ref,
    )
    for tally in tallies:
        record = current_record(baseline, tally.case)
        if record is None:
            (pairing.edited if tally.case.id in baseline.cases else pairing.added).append(tally)
        elif tally.passes or tally.failures:
            pairing.pairs.append(pair_with_baseline(record, tally))
        elif record.passes and tally.planned:
            pairing.unmeasured.append(tally)
    return pairing


def median_run_counts(pairs: Sequence[PairedCase]) -> tuple[int, int]:
    """The median number of runs a case, in the baseline and as planned."""
    middle = len(pairs) // 2
    return (
        sorted([pair.before.attempts for pair in pairs])[middle],
        sorted([pair.planned for pair in pairs])[middle],
    )
