"""A Baseline: how each case behaved when the system was last accepted."""

import math
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass, field, replace
from typing import Any, NamedTuple

from goldgate._util.serialization import to_data
from goldgate.core.case import Case
from goldgate.core.errors import Fault, InputError
from goldgate.core.fingerprint import fingerprint
from goldgate.core.judge import GRADING_VERSION, judges_differ
from goldgate.core.metrics import MetricKind
from goldgate.core.results import Outcome, Results
from goldgate.core.run import Run
from goldgate.gate.outcomes import amount_kinds, measured_outcomes, outcomes_by_case, score_values
from goldgate.gate.settings import GateSettings

MOST_ATTEMPTS = 10_000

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
    calls: tuple[str, ...] = ()
    """The distinct digests of the runs' tool calls; empty when they are unknown."""
    measurements: dict[int, tuple[int, int]] = field(default_factory=dict)
    """Passes and attempts by the number of the measurement. Empty when all are of the first."""
    runs: str = ""
    """A digest of the stored runs; empty when none are kept."""
    inputs: str = ""
    scoring: str = ""
    """With stored runs, fingerprints of the case's inputs and of the code that scored them."""
    accepted: str = ""
    """The reason that `goldgate accept` was given."""
    grading: int = GRADING_VERSION
    """The version of the built-in judges and matching that graded its runs."""
    expected_failures: frozenset[tuple[str, str | None]] = frozenset()
    """Never saved: how the stored runs fail, if fewer of them pass since they were rescored.

    Each is a score's name and its reason. A reason of None stands for any.
    """

    @property
    def by_measurement(self) -> dict[int, tuple[int, int]]:
        return self.measurements or {1: (self.passes, self.attempts)}


@dataclass(slots=True)
class StoredRun:
    """One run of the baseline, after redaction."""

    run: Run
    outcome: Outcome
    measurement: int = 1
    recording: dict[str, Any] | None = None
    """Its model traffic, as `Recording.to_data` gives it."""


@dataclass(slots=True)
class Baseline:
    """Records by case id, with fingerprints of the checks and the judge that scored them."""

    cases: dict[str, CaseRecord]
    checks: str = ""
    judge: str = ""
    read_runs: Callable[[str, str], list[StoredRun]] | None = field(default=None, compare=False)
    """Opens one case's file, given its id and the digest in its record."""
    unsaved_runs: dict[str, list[StoredRun]] = field(default_factory=dict, compare=False)
    """By case id, the runs that were measured or rescored since the baseline was read."""
    earlier_judge: bool = False
    """Never saved: an earlier version of today's built-in judge gave its scores."""
    ref: str | None = None
    """The git ref that it was read from. Measuring again does not change such a baseline."""
    options: dict[str, Any] = field(default_factory=dict)
    """Those that its model traffic was recorded with, without secrets."""

    def runs(self, case_id: str) -> list[StoredRun]:
        """Empty when none are kept. A damaged file raises InputError."""
        if case_id in self.unsaved_runs:
            return self.unsaved_runs[case_id]
        record = self.cases.get(case_id)
        if record and record.runs and self.read_runs:
            return self.read_runs(case_id, record.runs)
        return []


def case_fingerprint(case: Case) -> str:
    """Covers the inputs and the expectations, so relabelling a case keeps its record."""
    return fingerprint({key: value for key, value in to_data(case).items() if key not in _LABELS})


def inputs_fingerprint(case: Case) -> str:
    """Covers what shapes a run. While it stays the same, stored runs can be scored again."""
    probe = case.redteam_probe and to_data(case.redteam_probe)
    queries = [case.query, *(turn.query for turn in case.turns)]
    return fingerprint([queries, to_data(case).get("inputs"), case.scenario, case.max_turns, probe])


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


def with_judge_upgraded(baseline: Baseline, judge: str) -> Baseline:
    """A baseline of an earlier version of the built-in judge, made comparable with today's."""
    older = GRADING_VERSION - 1
    cases = {key: replace(record, grading=older) for key, record in baseline.cases.items()}
    return replace(baseline, cases=cases, judge=judge, earlier_judge=True)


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
    pool: bool = False,
) -> Baseline:
    """Record the measured runs, keeping `previous` records of cases that were not measured.

    With `settings`, ungated metrics are left out, which keeps timings from changing every line of
    the file. With `pool`, the runs are added to the previous records as a further measurement.
    """
    if previous is None or baseline_mismatch(previous, checks=checks, judge=judge):
        previous = Baseline({})
    records = {key: record for key, record in previous.cases.items() if key in results.left_out}
    number = 1 + max((max(each.by_measurement) for each in previous.cases.values()), default=0)
    for case_id, runs in baseline_outcomes(results).items():
        case = results.cases[case_id]
        kept = current_record(previous, case)
        if runs:
            record = case_record(case, runs, settings)
            if pool:
                record.measurements = {number: (record.passes, record.attempts)}
            records[case_id] = _pooled(kept, record) if pool and kept else record
        elif kept:
            records[case_id] = kept
    if not records:
        raise InputError(
            Fault("no run was measured, so there is no baseline to write", "Fix the errors first.")
        )
    return Baseline(dict(sorted(records.items())), checks, judge)


def baseline_outcomes(results: Results) -> dict[str, list[Outcome]]:
    """The runs of each case that enter a baseline.

    Reruns only stand in for planned runs that were errors: the gate chooses them by how earlier
    runs went, so any more would bias the record.
    """
    return {
        tally.case.id: measured_outcomes(tally.planned + tally.reruns)[
            : results.repeats or len(tally.planned)
        ]
        for tally in outcomes_by_case(results)
    }


def _pooled(earlier: CaseRecord, later: CaseRecord) -> CaseRecord:
    metrics = earlier.metrics | later.metrics
    for name in earlier.metrics.keys() & later.metrics.keys():
        if earlier.kinds.get(name) == later.kinds.get(name):
            metrics[name] = _pooled_sample(earlier.metrics[name], later.metrics[name])
    return CaseRecord(
        later.fingerprint,
        later.group,
        earlier.passes + later.passes,
        earlier.attempts + later.attempts,
        metrics,
        earlier.kinds | later.kinds,
        calls=tuple(sorted({*earlier.calls, *later.calls})),
        measurements=earlier.by_measurement | later.measurements,
        grading=min(earlier.grading, later.grading),
    )


def _pooled_sample(a: ScoreSample, b: ScoreSample) -> ScoreSample:
    size, gap = a.size + b.size, b.mean - a.mean
    within = (a.size - 1) * a.deviation**2 + (b.size - 1) * b.deviation**2
    between = gap**2 * a.size * b.size / size
    deviation = math.sqrt((within + between) / (size - 1))
    return ScoreSample(a.mean + gap * b.size / size, deviation, size)


def case_record(case: Case, runs: Sequence[Outcome], settings: GateSettings | None) -> CaseRecord:
    samples = {
        name: score_sample(values)
        for name, values in score_values(runs).items()
        if settings is None or settings.gates(name)
    }
    passes = [run.status for run in runs].count("pass")
    kinds = {name: kind for name, kind in amount_kinds(runs).items() if name in samples}
    calls = tuple(sorted({run.calls_digest for run in runs if run.calls_digest}))
    return CaseRecord(case_fingerprint(case), case.group, passes, len(runs), samples, kinds, calls)


def score_sample(values: Sequence[float]) -> ScoreSample:
    size = len(values)
    if values.count(values[0]) == size:
        return ScoreSample(values[0], 0.0, size)
    centre = sum(values) / size
    return ScoreSample(centre, math.dist(values, [centre] * size) / math.sqrt(size - 1), size)
