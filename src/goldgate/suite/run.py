"""The loop: make the planned runs, ask the gate, rerun what it doubts."""

import contextlib
from collections import Counter
from collections.abc import AsyncIterator, Callable, Collection, Mapping
from dataclasses import dataclass, replace
from functools import partial
from importlib.util import find_spec
from typing import TYPE_CHECKING

from goldgate.core.case import Case
from goldgate.core.results import Results
from goldgate.core.run import STAND_IN
from goldgate.core.verdict import MoreRuns, Verdict
from goldgate.gate import Baseline, GateSettings, decide
from goldgate.gate.older_baseline import decide_without_near_misses, is_older
from goldgate.recordings.results_file import Footer, Line, Purpose
from goldgate.runner.journal import Journal
from goldgate.runner.scheduler import DriverProtocol, Job, Progress, Scheduler
from goldgate.suite.baseline_rescore import RescoredBaseline, rescore_baseline
from goldgate.suite.provenance import shown_options
from goldgate.suite.results_journal import open_journal, resume_warnings
from goldgate.suite.run_diffs import add_differences
from goldgate.suite.selection import Selection
from goldgate.suite.suite import Suite
from goldgate.suite.ungradable_cases import UngradableCaseGuard, ungradable_cases
from goldgate.tracing.context import is_export_enabled

if TYPE_CHECKING:
    from goldgate.suite.replay import ReplayEstimate

DriverSource = Callable[
    [Suite, Collection[Case]], contextlib.AbstractAsyncContextManager[DriverProtocol]
]


@dataclass(frozen=True, slots=True)
class RunPlan:
    """What a run would do."""

    results: Results
    runs: int
    has_baseline: bool
    warnings: list[str]
    replay: "ReplayEstimate | None" = None


async def plan_suite(suite: Suite, selection: Selection, base: str | None = None) -> RunPlan:
    """Load and vet all that a run needs, without calling the target."""
    with suite.model_access():
        results, warnings = suite.select(selection)
        baseline = (await load_baseline(suite, base, ())).baseline
        await suite.driver(results.cases.values()).aclose()
    _ = suite.redactor
    runs, allowed = len(planned_jobs(results)), suite.settings.budget.runs
    if allowed is not None and allowed < runs:
        warnings.append(f"the budget of {allowed} runs is less than the {runs} that are planned")
    plan = RunPlan(results, runs, baseline is not None, warnings)
    if suite.replay_mode:
        from goldgate.suite.replay import estimate

        return replace(plan, replay=estimate(results, baseline, suite))
    return plan


async def run_suite(
    suite: Suite,
    selection: Selection,
    *,
    resume: bool = False,
    progress: Progress | None = None,
    source: DriverSource | None = None,
    purpose: Purpose = "run",
    base: str | None = None,
) -> tuple[Verdict, Results]:
    """The whole of `goldgate run`, between reading the suite file and printing the report."""
    async with contextlib.AsyncExitStack() as stack:
        stack.enter_context(suite.model_access())
        on_import: list[str] = []
        with _loading(suite, on_import):
            results, warnings = suite.select(selection)
        rescored = await load_baseline(suite, base, results.cases.values())
        baseline = rescored.baseline
        opened = open_scheduler(suite, results, purpose, resume, progress, source)
        with _loading(suite, on_import):
            scheduler, journal = await stack.enter_async_context(opened)
        warnings += on_import
        await scheduler.run(paired_jobs(suite, results, baseline), "Running")
        if suite.replay_mode:
            from goldgate.suite.replay import add_replay, option_changes, passing_replays

            passes = passing_replays(results, baseline)
            await scheduler.run(passes[: scheduler.runs_left], "Replaying recorded passes")
            if unchecked := passing_replays(results, baseline):
                warnings.append(
                    f"the budget left no run to replay a recorded pass of {len(unchecked)} of the "
                    f"cases, such as {unchecked[0].case.id}, so a break in them may be missed"
                )
        while isinstance(
            answer := apply_gate(suite, results, baseline, scheduler.runs_left), MoreRuns
        ):
            await scheduler.run(rerun_jobs(results, answer.runs), answer.why)
        rescored.describe(answer)
        answer.warnings += warnings + resume_warnings(results) + budget_warnings(suite, results)
        add_differences(answer, results, baseline)
        if suite.replay_mode:
            add_replay(answer, results, is_live=suite.replay_mode == "live")
            answer.changes += option_changes(shown_options(suite), results, baseline)
        journal.append(Line(ending=Footer.of(answer, results)))
    return answer, results


def _loading(suite: Suite, warnings: list[str]) -> contextlib.AbstractContextManager[None]:
    if suite.replay_mode is None:
        return contextlib.nullcontext()
    from goldgate.suite.replay import calls_on_import

    return calls_on_import(warnings)


async def load_baseline(
    suite: Suite, base: str | None, cases: Collection[Case]
) -> RescoredBaseline:
    if base is None:
        return await rescore_baseline(suite, suite.baseline(), cases)
    from goldgate.suite.base_ref import BaseRef

    return await BaseRef(suite, base).baseline(cases)


def apply_gate(
    suite: Suite, results: Results, baseline: Baseline | None, runs_left: int | None
) -> Verdict | MoreRuns:
    if not suite.replay_mode:
        return _decide(suite, baseline, runs_left, results, suite.settings.gate)
    from goldgate.gate.replay import decide_with_replay

    runs_left = 0 if suite.replay_mode == "offline" else runs_left
    gate = partial(_decide, suite, baseline, runs_left)
    return decide_with_replay(results, suite.settings.gate, gate)


def _decide(
    suite: Suite,
    baseline: Baseline | None,
    runs_left: int | None,
    results: Results,
    settings: GateSettings,
) -> Verdict | MoreRuns:
    gate = partial(
        decide,
        settings=settings,
        baseline=baseline,
        checks=suite.checks_fingerprint,
        judge=suite.judge_fingerprint,
        calibrations=suite.calibrations,
        runs_left=0 if results.stopped else runs_left,
    )
    if baseline and is_older(baseline):
        answer = decide_without_near_misses(results, baseline, gate)
    else:
        answer = gate(results)
    if isinstance(answer, Verdict) and answer.trust:
        from goldgate.gate.judge_reliability import reliability_warnings

        answer.warnings += reliability_warnings(answer, suite.settings.gate)
    return answer


@contextlib.asynccontextmanager
async def open_scheduler(
    suite: Suite,
    results: Results,
    purpose: Purpose,
    resume: bool,
    progress: Progress | None,
    source: DriverSource | None = None,
    *,
    study: str = "",
) -> AsyncIterator[tuple[Scheduler, Journal]]:
    """Open the target and the journal; on a resume, `results` gains the runs already made."""
    settings, cases = suite.settings, results.cases.values()
    _ = suite.redactor  # A fault in it is found before a cluster is started.
    opened = source(suite, cases) if source else contextlib.aclosing(suite.driver(cases))
    async with opened as driver:
        journal = open_journal(suite, purpose, results, resume=resume, study=study)
        async with contextlib.AsyncExitStack() as closing:
            closing.callback(journal.close)
            recorder = suite.recorder(results, journal, resumable=True)
            spared = ungradable_cases(suite.scorer, cases)
            progress = progress or Progress()
            for warning in suite.judge_warnings(results.cases[key] for key in spared):
                progress.warn(warning)
            driving: DriverProtocol = UngradableCaseGuard(driver, spared) if spared else driver
            if is_export_enabled():
                from goldgate.suite.span_export import ExportingDriver

                driving = exporting = ExportingDriver(driving)
                recorder.export = exporting.export
                closing.push_async_callback(exporting.aclose)
            at_once = settings.runs_at_once
            yield Scheduler(driving, recorder, settings.budget, at_once, progress), journal


def planned_jobs(results: Results) -> list[Job]:
    """Round by round, so that a budget that runs out has at least seen every case."""
    done = {(outcome.case_id, outcome.attempt) for outcome in results.outcomes}
    return [
        Job(case, attempt)
        for attempt in range(results.repeats or 1)
        for case in results.cases.values()
        if (case.id, attempt) not in done
    ]


def paired_jobs(suite: Suite, results: Results, baseline: Baseline | None) -> list[Job]:
    """The planned jobs, each with a recording to replay if the suite asks for that."""
    if suite.replay_mode is None:
        return planned_jobs(results)
    from goldgate.suite.replay import with_recordings

    return with_recordings(planned_jobs(results), baseline, is_live=suite.replay_mode == "live")


def rerun_jobs(results: Results, wanted: Mapping[str, int]) -> list[Job]:
    """Round by round, so that a short outage does not fall on all the reruns of one case."""
    next_attempt: Counter[str] = Counter()
    for outcome in results.outcomes:
        next_attempt[outcome.case_id] = max(next_attempt[outcome.case_id], outcome.attempt + 1)
    return [
        Job(results.cases[case_id], next_attempt[case_id] + offset, "rerun")
        for offset in range(max(wanted.values(), default=0))
        for case_id, count in wanted.items()
        if offset < count
    ]


def _price_warnings(results: Results) -> list[str]:
    """Say so where only the missing price list keeps the cost from being shown."""
    unpriced = (each for each in results.outcomes if each.cost is None and each.models)
    names = {name for each in unpriced if "input_tokens" in each.scores for name in each.models}
    if all(name.startswith(STAND_IN) for name in names) or find_spec("genai_prices"):
        return []
    from goldgate.targets.pricing import missing_price_list

    return [f"the cost is unknown, as {missing_price_list()}, or give the suite a `price`"]


def budget_warnings(suite: Suite, results: Results) -> list[str]:
    if suite.settings.budget.cost is None:
        return _price_warnings(results)
    unknown = sum(outcome.cost is None or outcome.partly_priced for outcome in results.outcomes)
    if not unknown:
        return []
    return [
        *_price_warnings(results),
        f"the cost of {unknown} of {len(results.outcomes)} runs is unknown, so the budget could "
        "not count them; have the target report `cost` in its model_calls, or give the model a "
        "`price`",
    ]
