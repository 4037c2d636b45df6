"""Measuring a baseline."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, field
from pathlib import Path

from goldgate.core.errors import Fault, InputError
from goldgate.core.results import Results
from goldgate.gate import (
    Baseline,
    baseline_warnings,
    build_baseline,
    read_baseline,
    stale_cases,
    suggest_floors,
    write_baseline,
)
from goldgate.gate.metric_units import mixed_units
from goldgate.gate.rules import describe_metric_error, metric_errors
from goldgate.recordings.results_file import Footer, Line
from goldgate.runner.scheduler import Progress
from goldgate.suite.run import budget_warnings, open_scheduler, planned_jobs, rerun_jobs
from goldgate.suite.score import score_runs
from goldgate.suite.selection import Selection
from goldgate.suite.suite import Suite

DEFAULT_REPEATS = 5
RETRY_ROUNDS = 3


@dataclass(slots=True)
class BaselineResult:
    """What became of measuring. When there is a `problem`, the file was left as it was."""

    path: Path
    results: Results
    warnings: list[str]
    problem: str | None = None
    baseline: Baseline | None = None
    floors: dict[str, float] = field(default_factory=dict)


async def measure_baseline(
    suite: Suite,
    selection: Selection,
    *,
    repeats: int | None = None,
    update: bool = False,
    resume: bool = False,
    progress: Progress | None = None,
) -> BaselineResult:
    """With `update`, only new and edited cases are run. Cases not chosen keep their records."""
    path, previous = _destination(suite)
    results, warnings = suite.select(selection)
    usual = 1 if suite.settings.gate.deterministic else DEFAULT_REPEATS
    results.repeats = repeats or max(usual, suite.settings.repeats)
    if update and previous:
        stale = stale_cases(
            previous,
            results.cases.values(),
            checks=suite.checks_fingerprint,
            judge=suite.judge_fingerprint,
        )
        results.left_out |= results.cases.keys() - {case.id for case in stale}
        results.cases = {case.id: case for case in stale}
    measured = BaselineResult(path, results, warnings)
    if not results.cases:
        return _written(measured, suite, previous)
    async with open_scheduler(suite, results, "baseline", resume, progress) as (scheduler, journal):
        await scheduler.run(planned_jobs(results), "Measuring")
        for _ in range(RETRY_ROUNDS):
            await scheduler.run(rerun_jobs(results, _shortfall(results)), "Retrying errors")
        measured.warnings += budget_warnings(suite, results)
        if problem := _problem(suite, results):
            # With no ending in the journal, --resume takes up the runs that are still owed.
            measured.problem = f"{problem}. Fix that, then add --resume: finished runs are kept"
            return measured
        if problem := _metric_problem(suite, results):
            # Scoring again costs no call of the target, and replacing the runs could bias them.
            measured.problem = f"{problem}. Fix that, then add --from {results.path}"
            journal.append(Line(ending=Footer("broken", [problem])))
            return measured
        _written(measured, suite, previous)
        journal.append(Line(ending=Footer("pass", ["the baseline was written"])))
    return measured


async def adopt_baseline(
    suite: Suite, selection: Selection, recordings: Sequence[Path]
) -> BaselineResult:
    """Write the baseline from recorded runs, scored again by the suite as it is now."""
    path, previous = _destination(suite)
    scored = await score_runs(recordings, suite, selection, keep=False)
    if not scored.has_checks:
        raise InputError(Fault("nothing is checked", "Give the suite cases.", suite.path))
    problem = _problem(suite, scored.results) or _metric_problem(suite, scored.results)
    measured = BaselineResult(path, scored.results, scored.warnings, problem)
    return measured if measured.problem else _written(measured, suite, previous)


def _destination(suite: Suite) -> tuple[Path, Baseline | None]:
    path = suite.baseline_path
    assert path, "a suite that was read from a file has a place for its baseline"
    path.parent.mkdir(parents=True, exist_ok=True)
    return path, read_baseline(path) if path.exists() else None


def _measured_runs(results: Results) -> Counter[str]:
    return Counter(outcome.case_id for outcome in results.outcomes if outcome.status != "error")


def _shortfall(results: Results) -> dict[str, int]:
    made, wanted = _measured_runs(results), results.repeats or 1
    return {case_id: wanted - made[case_id] for case_id in results.cases if made[case_id] < wanted}


def _problem(suite: Suite, results: Results) -> str | None:
    shortfall = _shortfall(results)
    owed, planned = sum(shortfall.values()), len(results.cases) * (results.repeats or 1)
    if owed <= suite.settings.gate.errors_allowed(planned) and owed < planned:
        return None
    errors = (
        f"{o.case_id}: {o.error}" for o in results.outcomes if o.error and o.case_id in shortfall
    )
    cause = results.stopped or next(errors, f"{next(iter(shortfall))} has no run")
    return f"{owed} of {planned} runs could not be measured ({cause})"


def _metric_problem(suite: Suite, results: Results) -> str | None:
    """A metric that the baseline lacks, or holds in several units, would never be gated."""
    gate = suite.settings.gate
    allowed = gate.errors_allowed(len(results.cases) * (results.repeats or 1))
    for name, runs in metric_errors(results.outcomes).items():
        if gate.gates(name) and len(runs) > allowed:
            return describe_metric_error(name, runs)
    return next(iter(mixed_units(results.outcomes).values()), None)


def _written(measured: BaselineResult, suite: Suite, previous: Baseline | None) -> BaselineResult:
    results = measured.results
    baseline = measured.baseline = build_baseline(
        results,
        checks=suite.checks_fingerprint,
        judge=suite.judge_fingerprint,
        previous=previous,
        settings=suite.settings.gate,
    )
    write_baseline(measured.path, baseline)
    measured.warnings += baseline_warnings(
        baseline, results.cases.values(), previous, deterministic=suite.settings.gate.deterministic
    )
    if previous and (lost := (results.left_out & previous.cases.keys()) - baseline.cases.keys()):
        measured.warnings.append(
            f"{len(lost)} held-out or filtered cases were dropped, as other checks or another "
            "judge had scored them; measure them with --update --release"
        )
    measured.floors = suggest_floors(baseline, repeats=suite.settings.repeats)
    return measured
