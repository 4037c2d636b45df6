"""A Baseline: how each case behaved when the system was last accepted."""

import math
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field
from typing import NamedTuple

from goldgate._util.serialization import to_data
from goldgate.core.case import Case
from goldgate.core.errors import Fault, InputError
from goldgate.core.fingerprint import fingerprint
from goldgate.core.judge import judges_differ
from goldgate.core.metrics import MetricKind
from goldgate.core.results import Outcome, Results
from goldgate.gate.outcomes import amount_kinds, measured_outcomes, outcomes_by_case, score_values
from goldgate.gate.settings import GateSettings

_LABELS = frozenset(
    ("id", "group", "held_out", "critical", "known_failure", "origin", "tags", "notes", "metadata")
)


class ScoreSample(NamedTuple):
    """One score over one case's runs."""

    mean: float
    deviation: float
    size: int


@dataclass(slots=True)
class CaseRecord:
    """One case's measured runs. Errors are not among the attempts."""

    fingerprint: str
    group: str
    passes: int
    attempts: int
    metrics: dict[str, ScoreSample]
    kinds: dict[str, MetricKind] = field(default_factory=dict)
    """Of the metrics that are amounts."""


@dataclass(slots=True)
class Baseline:
    """Records by case id, with fingerprints of the checks and the judge that scored them."""

    cases: dict[str, CaseRecord]
    checks: str = ""
    judge: str = ""


def case_fingerprint(case: Case) -> str:
    """Covers the inputs and the expectations, so relabelling a case keeps its record."""
    return fingerprint({key: value for key, value in to_data(case).items() if key not in _LABELS})


def baseline_mismatch(baseline: Baseline, *, checks: str, judge: str) -> Fault | None:
    """Why runs scored by these checks and this judge cannot be compared with the baseline."""
    sides = {"judge": judges_differ(judge, baseline.judge), "checks": checks != baseline.checks}
    changed = " and the ".join(name for name, differs in sides.items() if differs)
    if not changed:
        return None
    return Fault(
        f"the {changed} changed since the baseline was measured, so the two cannot be compared",
        "Run `goldgate baseline` to measure it again.",
    )


def stale_cases(
    baseline: Baseline,
    cases: Iterable[Case],
    *,
    checks: str | None = None,
    judge: str | None = None,
) -> list[Case]:
    """The new and the edited cases; all of them if the checks or the judge given have changed."""
    other_judge = judge is not None and judges_differ(judge, baseline.judge)
    if other_judge or checks not in (None, baseline.checks):
        return list(cases)
    return [case for case in cases if current_record(baseline, case) is None]


def current_record(baseline: Baseline, case: Case) -> CaseRecord | None:
    """The case's record, unless it has none or was edited since."""
    record = baseline.cases.get(case.id)
    return record if record and record.fingerprint == case_fingerprint(case) else None


def build_baseline(
    results: Results,
    *,
    checks: str,
    judge: str,
    previous: Baseline | None = None,
    settings: GateSettings | None = None,
) -> Baseline:
    """Record the measured runs, keeping `previous` records of cases that were not measured.

    Reruns only stand in for planned runs that were errors: the gate chooses them by how earlier
    runs went, so any more would bias the record. With `settings`, ungated metrics are left out,
    which keeps timings from changing every line of the file.
    """
    if previous is None or baseline_mismatch(previous, checks=checks, judge=judge):
        previous = Baseline({})
    records = {key: record for key, record in previous.cases.items() if key in results.left_out}
    for tally in outcomes_by_case(results):
        runs = measured_outcomes(tally.planned + tally.reruns)[
            : results.repeats or len(tally.planned)
        ]
        if runs:
            records[tally.case.id] = case_record(tally.case, runs, settings)
        elif kept := current_record(previous, tally.case):
            records[tally.case.id] = kept
    if not records:
        raise InputError(
            Fault("no run was measured, so there is no baseline to write", "Fix the errors first.")
        )
    return Baseline(dict(sorted(records.items())), checks, judge)


def case_record(case: Case, runs: Sequence[Outcome], settings: GateSettings | None) -> CaseRecord:
    samples = {
        name: score_sample(values)
        for name, values in score_values(runs).items()
        if settings is None or settings.gates(name)
    }
    passes = [run.status for run in runs].count("pass")
    kinds = {name: kind for name, kind in amount_kinds(runs).items() if name in samples}
    return CaseRecord(case_fingerprint(case), case.group, passes, len(runs), samples, kinds)


def score_sample(values: Sequence[float]) -> ScoreSample:
    size = len(values)
    if values.count(values[0]) == size:
        return ScoreSample(values[0], 0.0, size)
    centre = sum(values) / size
    return ScoreSample(centre, math.dist(values, [centre] * size) / math.sqrt(size - 1), size)
