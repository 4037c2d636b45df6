"""The real runs that mutants are made from, and the suite's checks and gate that score them."""

import contextlib
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from pathlib import Path

from goldgate.core.case import Case
from goldgate.core.errors import Fault, InputError
from goldgate.core.results import Outcome, Results
from goldgate.core.run import Run
from goldgate.core.verdict import MoreRuns, Verdict
from goldgate.gate import Baseline
from goldgate.recordings.results_file import read_recorded
from goldgate.runner.scheduler import DriverProtocol, Progress, Scheduler
from goldgate.suite import Selection, Suite
from goldgate.suite.run import apply_gate, planned_jobs, rerun_jobs
from goldgate.suite.score import score_runs


@dataclass(slots=True)
class OriginalRuns:
    results: Results
    runs: list[tuple[Case, Run, Outcome | None]]
    """A recorded run has no outcome yet: it is scored as it was stored."""
    warnings: list[str]


@dataclass(slots=True)
class _RunCollector:
    """Holds the runs as they were, since the checks must see mutants unredacted too."""

    driver: DriverProtocol
    runs: dict[str, Run] = field(default_factory=dict)

    async def run(self, case: Case, run_id: str) -> Run:
        run = self.runs[case.id] = await self.driver.run(case, run_id)
        return run


async def live_originals(suite: Suite, selection: Selection, progress: Progress) -> OriginalRuns:
    """One run of each case, and no more."""
    results, warnings = suite.select(selection)
    results.repeats = 1
    suite.baseline()  # A fault in it is found before anything is spent.
    settings = suite.settings
    async with contextlib.aclosing(suite.driver(results.cases.values())) as driver:
        keeping, recorder = _RunCollector(driver), suite.recorder(results)
        scheduler = Scheduler(keeping, recorder, settings.budget, settings.runs_at_once, progress)
        await scheduler.run(planned_jobs(results), "Running")
    outcomes = {outcome.case_id: outcome for outcome in results.outcomes}
    runs: list[tuple[Case, Run, Outcome | None]] = [
        (case, keeping.runs[key], outcomes[key])
        for key, case in results.cases.items()
        if key in outcomes
    ]
    return OriginalRuns(results, runs, warnings)


async def recorded_originals(
    suite: Suite, selection: Selection, paths: Sequence[Path]
) -> OriginalRuns:
    """A recorded reward cannot follow a mutant, so only the case's expectations decide here."""
    scored = await score_runs(paths, suite, selection, keep=True)
    if not scored.has_checks:
        raise InputError(Fault("nothing is checked", "Give a suite that has cases.", paths[0]))
    results = scored.results
    assert results.path
    runs: list[tuple[Case, Run, Outcome | None]] = [
        (results.cases[each.outcome.case_id], replace(each.run, reward=None), None)
        for each in read_recorded(results.path)
        if each.outcome and each.outcome.phase == "planned" and each.outcome.status == "pass"
    ]
    return OriginalRuns(results, runs, scored.warnings)


class MutantScorer:
    def __init__(
        self,
        suite: Suite,
        cases: Mapping[str, Case],
        left_out: frozenset[str],
        baseline: Baseline | None,
    ) -> None:
        self._suite = suite
        self._cases = cases
        self._left_out = left_out
        self._baseline = baseline
        self._recorder = suite.recorder(Results({}), scheduled=False)

    async def score(self, case: Case, run: Run) -> Outcome:
        outcome = await self._recorder.record(case, run, 0, "planned")
        self._recorder.results.outcomes.clear()
        return outcome

    def gate(self, outcomes: Mapping[str, Outcome]) -> Verdict:
        """The verdict if each case behaved so every time: repeats and reruns replay its outcome."""
        settings = self._suite.settings
        results = Results(
            {case_id: self._cases[case_id] for case_id in outcomes},
            [
                replace(each, attempt=n)
                for n in range(settings.repeats)
                for each in outcomes.values()
            ],
            settings.repeats,
            self._left_out.union(self._cases).difference(outcomes),
        )
        while True:
            left = settings.budget.runs and max(0, settings.budget.runs - len(results.outcomes))
            answer = apply_gate(self._suite, results, self._baseline, left)
            if not isinstance(answer, MoreRuns):
                return answer
            results.outcomes += [
                replace(outcomes[job.case.id], attempt=job.attempt, phase=job.phase)
                for job in rerun_jobs(results, answer.runs)
            ]
