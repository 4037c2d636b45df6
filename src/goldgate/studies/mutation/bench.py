"""The suite's own checks and gate, fed with runs that no target made."""

from collections.abc import Mapping
from dataclasses import replace

from goldgate.core.case import Case
from goldgate.core.results import Outcome, Results
from goldgate.core.run import Run
from goldgate.core.verdict import MoreRuns, Verdict
from goldgate.suite import Suite
from goldgate.suite.running import apply_gate, rerun_jobs


class MutantScorer:
    def __init__(self, suite: Suite, cases: Mapping[str, Case], left_out: frozenset[str]) -> None:
        self._suite = suite
        self._cases = cases
        self._left_out = left_out
        self._baseline = suite.baseline()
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
