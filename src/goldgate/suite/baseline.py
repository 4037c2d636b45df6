"""Measuring a baseline."""

import contextlib
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from itertools import chain
from pathlib import Path

from goldgate._util.phrasing import format_list, pluralize
from goldgate.core.case import Case
from goldgate.core.errors import Fault, InputError
from goldgate.core.results import Results
from goldgate.gate import (
    Baseline,
    baseline_warnings,
    build_baseline,
    read_baseline,
    stale_cases,
    suggest_floors,
)
from goldgate.gate.baseline import baseline_outcomes
from goldgate.gate.metric_units import mixed_units
from goldgate.gate.rules import describe_metric_error, metric_errors
from goldgate.recordings.results_file import Footer, Line
from goldgate.runner.journal import Journal
from goldgate.runner.scheduler import Progress
from goldgate.suite.baseline_rescore import RescoredBaseline, rescore_baseline
from goldgate.suite.baseline_store import attach_runs, save_baseline
from goldgate.suite.provenance import shown_options
from goldgate.suite.results_journal import resume_warnings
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
    rescored: list[str] = field(default_factory=list)


async def measure_baseline(
    suite: Suite,
    selection: Selection,
    *,
    repeats: int | None = None,
    update: bool = False,
    pool: bool = False,
    resume: bool = False,
    progress: Progress | None = None,
) -> BaselineResult:
    """With `update`, only new and edited cases are run. Cases not chosen keep their records."""
    suite = suite.with_flags(live=True)
    path, stored = _destination(suite)
    results, warnings = suite.select(selection)
    rescored = await _rescore_kept(suite, stored, results, keeps_all=update or pool)
    previous = rescored.baseline
    usual = 1 if suite.settings.gate.deterministic else DEFAULT_REPEATS
    results.repeats = repeats or max(usual, suite.settings.repeats)
    if update and previous:
        stale = stale_cases(previous, results.cases.values())
        stale += [results.cases[key] for key in rescored.uncertain if key in results.cases]
        results.left_out |= results.cases.keys() - {case.id for case in stale}
        results.cases = {case.id: case for case in stale}
    if rescored.never_pass:
        warnings.append(
            "no stored run passes the changed checks, so these cases are no longer gated: "
            + format_list(rescored.never_pass)
        )
    measured = BaselineResult(path, results, warnings, rescored=rescored.cases)
    if not results.cases:
        return _written(measured, suite, previous, pool)
    async with open_scheduler(suite, results, "baseline", resume, progress) as (scheduler, journal):
        await scheduler.run(planned_jobs(results), "Measuring")
        for _ in range(RETRY_ROUNDS):
            await scheduler.run(rerun_jobs(results, _shortfall(results)), "Retrying errors")
        measured.warnings += resume_warnings(results) + budget_warnings(suite, results)
        if problem := _problem(suite, results):
            # With no ending in the journal, --resume takes up the runs that are still owed.
            measured.problem = f"{problem}. Fix that, then add --resume: finished runs are kept"
            return measured
        if problem := _metric_problem(suite, results):
            # Scoring again costs no call of the target, and replacing the runs could bias them.
            measured.problem = f"{problem}. Fix that, then add --from {results.path}"
            journal.append(Line(ending=Footer("broken", [problem])))
            return measured
        _written(measured, suite, previous, pool)
        journal.append(Line(ending=Footer("pass", ["the baseline was written"])))
    return measured


async def adopt_baseline(
    suite: Suite, selection: Selection, recordings: Sequence[Path], *, pool: bool = False
) -> BaselineResult:
    """Write the baseline from recorded runs, scored again by the suite as it is now."""
    path, stored = _destination(suite)
    scored = await score_runs(recordings, suite, selection, keep=True)
    if not scored.has_checks:
        raise InputError(Fault("nothing is checked", "Give the suite cases.", suite.path))
    problem = _problem(suite, scored.results) or _metric_problem(suite, scored.results)
    measured = BaselineResult(path, scored.results, scored.warnings, problem)
    if not problem:
        rescored = await _rescore_kept(suite, stored, scored.results, keeps_all=pool)
        measured.rescored = rescored.cases
        _written(measured, suite, rescored.baseline, pool)
    assert scored.results.path
    with contextlib.closing(Journal(scored.results.path)) as journal:
        ending = Footer("broken" if problem else "pass", [problem or "the baseline was written"])
        journal.append(Line(ending=ending))
    return measured


async def _rescore_kept(
    suite: Suite, stored: Baseline | None, results: Results, *, keeps_all: bool
) -> RescoredBaseline:
    """Records that are about to be replaced are not worth a judge's fee."""
    for case in results.cases.values():
        suite.scoring_fingerprint(case)  # Taken before a check has run, and changed its own state.
    cases = list(results.cases.values()) if keeps_all else []
    return await rescore_baseline(suite, stored, cases + _left_out_cases(suite, results))


def _left_out_cases(suite: Suite, results: Results) -> list[Case]:
    if not (results.left_out and suite.settings.cases):
        return []
    return [case for case in suite.golden_set().cases if case.id in results.left_out]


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


def _written(
    measured: BaselineResult, suite: Suite, previous: Baseline | None, pool: bool
) -> BaselineResult:
    results = measured.results
    comparable = previous and replace(
        previous, cases={key: each for key, each in previous.cases.items() if each.fingerprint}
    )
    baseline = measured.baseline = build_baseline(
        results,
        checks=suite.checks_fingerprint,
        judge=suite.judge_fingerprint,
        previous=comparable,
        settings=suite.settings.gate,
        pool=pool,
    )
    every = [*results.cases.values(), *_left_out_cases(suite, results)]
    held_out = {case.id for case in every if case.held_out}
    if previous and not baseline.cases.keys() <= results.cases.keys() | held_out:
        baseline.options = previous.options  # Of the recordings that were kept.
    elif suite.replay_mode:
        baseline.options = shown_options(suite)
    counted = chain.from_iterable(baseline_outcomes(results).values())
    attach_runs(suite, baseline, results, counted, comparable)
    save_baseline(suite, baseline, held_out)
    bare = [key for key, each in baseline.cases.items() if not each.runs and key not in held_out]
    if bare and suite.settings.gate.keep_runs:
        measured.warnings.append(
            f"no runs are stored for {pluralize(len(bare), 'case')} ({format_list(bare)}). To keep"
            " them, run `goldgate baseline` without --update or --pool"
        )
    if suite.replay_mode:
        from goldgate.suite.replay import recording_warnings

        measured.warnings += recording_warnings(results, keeps_runs=suite.settings.gate.keep_runs)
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
