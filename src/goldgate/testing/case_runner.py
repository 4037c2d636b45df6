"""A suite kept open, to run its cases one at a time as a test runner asks for them."""

from collections.abc import Collection
from typing import NamedTuple

from goldgate._util.concurrency import run_on_shared_loop
from goldgate.core.case import Case
from goldgate.core.results import Results
from goldgate.core.run import Run
from goldgate.core.verdict import CaseResult, Verdict
from goldgate.gate import GateSettings, decide
from goldgate.gate.metric_units import mixed_units
from goldgate.recordings.results_file import Line
from goldgate.runner.scheduler import Progress, Scheduler
from goldgate.suite import Suite
from goldgate.suite.run import load_baseline, paired_jobs
from goldgate.suite.ungradable_cases import UngradableCaseGuard, ungradable_cases
from goldgate.testing.shared_limits import SharedLimits


class CaseTestResult(NamedTuple):
    result: CaseResult
    blocks: bool
    """Whether the gate would stop this case, taken alone and with no baseline or floor, or a
    check that decides it could not be made."""
    run: Run | None
    """The first that has the case's status, redacted."""


class CaseRunner:
    """One event loop serves every case, since a target's connections are bound to theirs."""

    def __init__(self, suite: Suite, cases: Collection[Case], sharing: SharedLimits) -> None:
        self._suite, self._sharing = suite, sharing
        self._baseline = None
        with suite.model_access():
            self._driver = suite.driver(cases)
            if suite.replay_mode in ("auto", "offline"):
                self._baseline = run_on_shared_loop(load_baseline(suite, None, cases)).baseline
        self._driving = UngradableCaseGuard(self._driver, ungradable_cases(suite.scorer, cases))
        self._stopped: str | None = None

    def run(self, case: Case) -> CaseTestResult:
        return run_on_shared_loop(self._run(case))

    def close(self) -> None:
        run_on_shared_loop(self._driver.aclose())

    async def _run(self, case: Case) -> CaseTestResult:
        suite, settings = self._suite, self._suite.settings
        results = Results({case.id: case}, repeats=settings.repeats, stopped=self._stopped)
        lines: list[Line] = []
        recorder = suite.recorder(results, lines)
        async with self._sharing.turn(settings.runs_at_once) as at_once:
            scheduler = Scheduler(self._driving, recorder, settings.budget, at_once, Progress())
            scheduler.charge(*self._sharing.spent())
            with suite.model_access():
                await scheduler.run(paired_jobs(suite, results, self._baseline), "Running")
            self._sharing.spend(results.outcomes)
        self._stopped = results.stopped
        verdict = decide(results, GateSettings(), runs_left=0)
        assert isinstance(verdict, Verdict)
        [result] = verdict.summary.cases
        if result.status == "error" and result.attempts < settings.repeats:
            result.error = results.stopped
        if result.status == "pass" and (mixed := mixed_units(results.outcomes)):
            result.status, result.error = "error", next(iter(mixed.values()))
        runs = (each.run for each in lines if each.outcome and each.outcome.status == result.status)
        scores = (score for outcome in results.outcomes for score in outcome.scores.values())
        is_unmeasured = any(score.decides and score.status == "error" for score in scores)
        return CaseTestResult(result, verdict.decision != "pass" or is_unmeasured, next(runs, None))
