"""Gating against records that an earlier version graded, and that cannot be graded again."""

from collections.abc import Callable, Mapping
from dataclasses import replace

from goldgate._util.phrasing import format_list
from goldgate.core.judge import GRADING_VERSION
from goldgate.core.results import Outcome, Results
from goldgate.core.score import Score, run_status
from goldgate.core.verdict import MoreRuns, Verdict
from goldgate.gate.baseline import Baseline, CaseRecord, current_record
from goldgate.gate.decision import with_diagnosis
from goldgate.gate.outcomes import outcomes_by_case
from goldgate.gate.summary import held_out_gap, summarise


def is_older(baseline: Baseline) -> bool:
    return any(record.grading < GRADING_VERSION for record in baseline.cases.values())


def decide_without_near_misses(
    results: Results, baseline: Baseline, decide: Callable[[Results], Verdict | MoreRuns]
) -> Verdict | MoreRuns:
    """A near miss is taken to be as the baseline had it. The figures shown stay the true ones."""
    records = {
        case.id: record
        for case in results.cases.values()
        if (record := current_record(baseline, case)) and record.grading < GRADING_VERSION
    }
    taken, uncompared = without_near_misses(results, records)
    verdict = decide(taken)
    if isinstance(verdict, MoreRuns):
        return verdict
    if uncompared:
        _show_true_figures(verdict, results)
    if uncompared or (records and baseline.earlier_judge):
        warning = older_grading_warning("the baseline", uncompared)
        verdict.warnings.append(f"{warning} Run `goldgate baseline`")
    return verdict


def without_near_misses(
    results: Results, records: Mapping[str, CaseRecord]
) -> tuple[Results, list[str]]:
    """The results with each near miss as its case's record had it, and the ids of those cases."""
    outcomes = [_as_recorded(run, records.get(run.case_id)) for run in results.outcomes]
    pairs = zip(results.outcomes, outcomes, strict=True)
    changed = {now.case_id for now, taken in pairs if now is not taken}
    return replace(results, outcomes=outcomes), [key for key in results.cases if key in changed]


def _as_recorded(run: Outcome, record: CaseRecord | None) -> Outcome:
    if record is None:
        return run
    changed = {
        name: taken
        for name, score in run.scores.items()
        if score.near_miss and (taken := _score_as_recorded(name, score, record)) != score
    }
    if not changed:
        return run
    scores = run.scores | changed
    return replace(run, scores=scores, status=run_status(scores) or run.status)


def _score_as_recorded(name: str, score: Score, record: CaseRecord) -> Score:
    before = record.metrics[name].mean if name in record.metrics else 0.0
    status = "pass" if record.passes and score.decides else score.status
    return replace(score, status=status, value=max(before, score.value or 0.0))


def _show_true_figures(verdict: Verdict, results: Results) -> None:
    taken, verdict.summary = verdict.summary, summarise(results)
    for name in taken.metrics.keys() & verdict.summary.metrics.keys():
        metric = verdict.summary.metrics[name]
        verdict.summary.metrics[name] = replace(metric, direction=taken.metrics[name].direction)
    verdict.held_out_gap = held_out_gap(outcomes_by_case(results))
    if verdict.decision == "pass":
        passed = verdict.summary.counts.passed
        verdict.reasons[0] = verdict.reasons[0].replace(
            f"{taken.counts.passed:,}", f"{passed:,}", 1
        )
    with_diagnosis(verdict)


def older_grading_warning(subject: str, uncompared: list[str]) -> str:
    named = ""
    if uncompared:
        named = f" These fell short only narrowly, and are not gated: {format_list(uncompared)}."
    return (
        f"{subject} was graded by an earlier version of Goldgate, whose judge and matching have "
        f"changed, so only clear failures count against it.{named}"
    )
