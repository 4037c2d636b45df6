"""Runs whose every reply was replayed. Chance had no part in them, so they need no test.

Each is held against the recorded run that it replayed, and never against its case's pass rate.
"""

from collections.abc import Sequence
from dataclasses import replace

from goldgate._util.phrasing import case_name, one_line
from goldgate.core.results import Outcome
from goldgate.core.traffic import RecordedResult
from goldgate.gate.baseline import score_sample
from goldgate.gate.findings import Findings, limit_reasons
from goldgate.gate.metric_changes import metric_change, pairs_by_metric
from goldgate.gate.outcomes import outcome_error
from goldgate.gate.paired_cases import PairedCase
from goldgate.gate.rules import failure_reason
from goldgate.gate.samples import first_runs
from goldgate.gate.settings import GateSettings


def _recorded(run: Outcome) -> RecordedResult | None:
    return run.traffic.recorded if run.traffic and run.traffic.is_exact else None


def against_recording(pair: PairedCase) -> PairedCase:
    """The pair itself if any planned run was a sample, since only all of them are a fair one."""
    if not (pair.planned and pair.runs[0].traffic):
        return pair
    planned = pair.runs[: pair.planned]
    recorded = list(filter(None, map(_recorded, planned)))
    if len(recorded) < len(planned):
        return pair
    metrics = {
        name: score_sample(values)
        for name in pair.before.metrics
        if (values := [each.values[name] for each in recorded if name in each.values])
    }
    passes = sum(each.status == "pass" for each in recorded)
    before = replace(
        pair.before, passes=passes, attempts=len(recorded), metrics=metrics, measurements={}
    )
    return replace(pair, before=before, runs=planned, is_exact=True)


def check_exact_cases(pairs: Sequence[PairedCase], findings: Findings) -> list[str]:
    """The ids of the cases in which replies that used to pass now fail."""
    reasons = {}
    for pair in pairs:
        for run in pair.runs:
            if run.status == "fail" and (then := _recorded(run)) and then.status == "pass":
                reasons[pair.id] = (
                    f"{case_name(pair.id)} regressed: it fails on the model replies that it passed"
                    f" with{failure_reason([run], '; ')}"
                )
    findings.failures += limit_reasons(list(reasons.values()), "cases regressed")
    crashes = [
        f"{case_name(pair.id)} ends in an error on the model replies that it passed with:"
        f" {one_line(outcome_error(run))}"
        for pair in pairs
        for run in pair.tally.reruns
        if run.status == "error" and run.traffic and run.traffic.is_replayed
    ]
    findings.breakages += limit_reasons(crashes, "such cases ended in errors")
    return list(reasons)


def lost_its_pass(pair: PairedCase) -> bool:
    """Its planned runs replayed failures, and then a recorded pass went live and did not pass.

    That makes it a suspect. It is no sample for the tests over many cases, having been chosen.
    """
    first = next((run.traffic for run in pair.tally.reruns), None)
    if not (first and first.recorded and (first.live_calls or first.replayed_calls)):
        return False
    return not first.is_exact and all(run.status == "fail" for run in pair.runs)


def check_exact_metrics(
    pairs: Sequence[PairedCase], settings: GateSettings, findings: Findings
) -> None:
    """A margin is on the whole suite's mean, so the exact cases count for their share of it."""
    reasons = []
    for name, having in pairs_by_metric(pairs, settings).items():
        exact = [pair for pair in having if pair.is_exact]
        shift = metric_change(name, first_runs(exact), settings)
        if shift and (shift.excess + shift.margin) * len(exact) > shift.margin * len(having):
            reasons.append(f"{shift}, on the same model replies")
    findings.failures += limit_reasons(reasons, "metrics worsened")
