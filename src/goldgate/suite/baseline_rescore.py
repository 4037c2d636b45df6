"""Scoring a baseline's stored runs again, after a check, an expectation or the judge changed."""

import asyncio
from collections.abc import Collection
from dataclasses import dataclass, field, replace

from goldgate._util.phrasing import format_list, one_line, pluralize
from goldgate.core.case import Case
from goldgate.core.judge import GRADING_VERSION, judges_differ
from goldgate.core.results import Outcome, Results
from goldgate.core.score import Score, run_status
from goldgate.core.verdict import Base, Verdict
from goldgate.gate.baseline import (
    Baseline,
    CaseRecord,
    StoredRun,
    baseline_mismatch,
    case_fingerprint,
    case_record,
    inputs_fingerprint,
)
from goldgate.suite.settings import DEFAULT_CONCURRENCY
from goldgate.suite.suite import HOW_TO_KEEP_RUNS, Suite


@dataclass(slots=True)
class RescoredBaseline:
    """A baseline under today's checks. A record that cannot be compared has no fingerprint."""

    baseline: Baseline | None
    cases: list[str] = field(default_factory=list)
    """The ids of the rescored cases."""
    uncertain: list[str] = field(default_factory=list)
    """Those whose redacted runs now score otherwise, and which kept their measured scores."""
    never_pass: list[str] = field(default_factory=list)
    """Those whose stored runs used to pass, and no longer do."""
    failed: dict[str, str] = field(default_factory=dict)
    """Why a case's runs could not be rescored."""
    without_runs: list[str] = field(default_factory=list)
    base: Base | None = None
    warnings: list[str] = field(default_factory=list)

    def add(self, case_id: str, other: "RescoredBaseline") -> None:
        """Take this case's record and runs from another, which rescored no other case."""
        assert self.baseline
        assert other.baseline
        if case_id in other.baseline.cases:
            self.baseline.cases[case_id] = other.baseline.cases[case_id]
            self.baseline.unsaved_runs[case_id] = other.baseline.runs(case_id)
        self.cases += other.cases
        self.uncertain += other.uncertain
        self.never_pass += other.never_pass
        self.failed |= other.failed
        self.without_runs += other.without_runs

    def describe(self, verdict: Verdict) -> None:
        verdict.base = self.base
        verdict.warnings += self.warnings
        verdict.rescored += self.cases
        if self.cases:
            hint = "" if self.base else ". `goldgate baseline --update` saves that"
            verdict.warnings.append(
                f"the stored runs of {pluralize(len(self.cases), 'case')} were rescored, as their"
                f" checks, expectations or judge changed{hint}"
            )
        if self.never_pass:
            verdict.warnings.append(
                "no stored run passes the changed checks, so these cases block only if they now"
                " fail in another way: " + format_list(self.never_pass)
            )
        if self.uncertain:
            verdict.warnings.append(
                "redaction may have removed what the checks look for, so the scores that were"
                f" measured stand for {format_list(self.uncertain)}"
            )
        if self.failed:
            verdict.warnings.append(
                f"the stored runs of {format_list(list(self.failed))} could not be rescored, so"
                f" they are not compared ({one_line(next(iter(self.failed.values())))})"
            )
        if self.without_runs:
            where = " on the base branch" if self.base else ""
            verdict.warnings.append(
                f"the baseline has no runs to rescore for {format_list(self.without_runs)}. Run"
                f" `goldgate baseline`{where}."
                f" {HOW_TO_KEEP_RUNS.removesuffix('.')}"
            )


class _RescoreError(Exception):
    """A case's stored runs give no counts that could be trusted."""


async def rescore_baseline(
    suite: Suite, stored: Baseline | None, cases: Collection[Case]
) -> RescoredBaseline:
    """Calls no target, and opens only the files of those `cases` whose scoring has changed."""
    if stored is None:
        return RescoredBaseline(None)
    checks, judge = suite.checks_fingerprint, suite.judge_fingerprint
    all_stale = baseline_mismatch(stored, checks=checks, judge=judge) is not None
    records = {
        key: replace(record, fingerprint="") if all_stale else record
        for key, record in stored.cases.items()
    }
    baseline = replace(stored, cases=records, checks=checks, judge=judge, unsaved_runs={})
    rescored, pending = RescoredBaseline(baseline), []
    for case in cases:
        record = records.get(case.id)
        if record is None:
            continue
        is_edited = record.fingerprint != case_fingerprint(case)
        if not record.runs:
            if is_edited and not case.held_out and suite.settings.gate.keep_runs:
                rescored.without_runs.append(case.id)
            continue
        is_stale = record.scoring != suite.scoring_fingerprint(case) or is_edited
        is_stale |= record.grading < GRADING_VERSION
        if is_stale and record.inputs == inputs_fingerprint(case):
            pending.append(case)
    if pending:
        await _Rescorer(suite, stored, baseline, rescored).rescore_all(pending)
    return rescored


def _passed_checks(runs: list[StoredRun]) -> set[str]:
    scores = (each for run in runs for each in run.outcome.scores.items())
    return {name for name, score in scores if score.status == "pass" and score.decides}


class _Rescorer:
    def __init__(
        self, suite: Suite, stored: Baseline, baseline: Baseline, rescored: RescoredBaseline
    ) -> None:
        self._suite, self._stored = suite, stored
        self._baseline, self._rescored = baseline, rescored
        self._recorder = suite.recorder(Results({}), scheduled=False)
        self._other_judge = judges_differ(baseline.judge, stored.judge)

    async def rescore_all(self, cases: list[Case]) -> None:
        settings, queue, found = self._suite.settings, iter(cases), self._rescored

        async def work() -> None:
            for case in queue:
                await self._rescore_case(case)

        at_once = 1 if settings.judge == "rules" else settings.concurrency or DEFAULT_CONCURRENCY
        await asyncio.gather(*(work() for _ in range(at_once)))
        for ids in (found.cases, found.uncertain, found.never_pass):
            ids.sort()

    async def _rescore_case(self, case: Case) -> None:
        before, stored = self._baseline.cases[case.id], self._stored.runs(case.id)
        if not stored:
            self._rescored.without_runs.append(case.id)
            return
        runs: list[StoredRun] = []
        try:
            for index, each in enumerate(stored):
                is_repeat = index and each.run is stored[index - 1].run
                outcome = runs[-1].outcome if is_repeat else await self._rescore_run(case, each)
                runs.append(replace(each, outcome=replace(outcome, attempt=index)))
        except _RescoreError as error:
            self._rescored.failed[case.id] = str(error)
            self._baseline.cases[case.id] = replace(before, fingerprint="")
            return
        record = self._baseline.cases[case.id] = self._record(case, before, runs)
        self._baseline.unsaved_runs[case.id] = runs
        self._rescored.cases.append(case.id)
        if before.passes and not record.passes:
            self._rescored.never_pass.append(case.id)
        if record.passes < before.passes:
            record.expected_failures = self._expected_failures(case, stored, runs)

    def _expected_failures(
        self, case: Case, measured: list[StoredRun], rescored: list[StoredRun]
    ) -> frozenset[tuple[str, str | None]]:
        """An edited expectation that no stored run meets is a new demand on the target.

        So it excuses only the very failure that a stored run has, and not any wrong answer.
        """
        is_edited = self._stored.cases[case.id].fingerprint != case_fingerprint(case)
        scores = [each for run in rescored for each in run.outcome.scores.items()]
        demands = _passed_checks(measured) - _passed_checks(rescored) if is_edited else set()
        return frozenset(
            (name, score.reason)
            if name in demands and not (score.judged and self._other_judge)
            else (name, None)
            for name, score in scores
            if score.status == "fail" and score.decides
        )

    async def _rescore_run(self, case: Case, stored: StoredRun) -> Outcome:
        outcome = await self._recorder.record(case, stored.run, 0, "planned")
        self._recorder.results.outcomes.clear()
        scores = dict(outcome.scores)
        if stored.run.latency is None:
            scores.pop("latency", None)
        if stored.run.metadata.get("redacted"):
            scores |= self._measured_scores(case, stored.outcome.scores, scores)
        gate, status = self._suite.settings.gate, run_status(scores)
        for name, score in scores.items():
            # A gated metric that went missing here would drop out of the comparison unseen.
            is_needed = status == "error" if score.decides else gate.gates(name)
            if score.status == "error" and is_needed:
                raise _RescoreError(f"{name}: {score.reason}")
        if status is None:
            raise _RescoreError(outcome.error or "no check applies to a stored run")
        return replace(stored.outcome, status=status, scores=scores)

    def _measured_scores(
        self, case: Case, measured: dict[str, Score], now: dict[str, Score]
    ) -> dict[str, Score]:
        """Those that must stand for a redacted run, which was first scored while it was whole.

        Redaction can remove an expected fact as well as a leak, so a changed status proves nothing.
        """
        kept = {}
        for name, score in now.items():
            old = measured.get(name)
            if score.status == (old.status if old else "pass") or score.status == "skip":
                continue
            if old and not (old.judged and self._other_judge):
                kept[name] = old
            elif score.decides:
                raise _RescoreError(f"{name} may depend on text that was redacted")
        if kept and case.id not in self._rescored.uncertain:
            self._rescored.uncertain.append(case.id)
        return kept

    def _record(self, case: Case, before: CaseRecord, runs: list[StoredRun]) -> CaseRecord:
        record = case_record(case, [each.outcome for each in runs], self._suite.settings.gate)
        for number in before.measurements:
            statuses = [each.outcome.status for each in runs if each.measurement == number]
            record.measurements[number] = (statuses.count("pass"), len(statuses))
        return replace(
            record,
            calls=before.calls,
            runs=before.runs,
            inputs=before.inputs,
            scoring=self._suite.scoring_fingerprint(case),
            accepted=before.accepted,
        )
