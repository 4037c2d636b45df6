"""The gate: results in; a verdict, or a request for more runs, out."""

import math
from collections.abc import Sequence
from dataclasses import replace

from goldgate._util.phrasing import pluralize
from goldgate.core.calibration import Calibration, JudgeReliability
from goldgate.core.judge import NO_JUDGE
from goldgate.core.results import Outcome, Results
from goldgate.core.verdict import MoreRuns, Verdict
from goldgate.gate.baseline import Baseline, baseline_mismatch
from goldgate.gate.findings import Findings
from goldgate.gate.metric_units import changed_units, mixed_units
from goldgate.gate.outcomes import CaseOutcomes, amount_kinds, outcomes_by_case
from goldgate.gate.rules import (
    check_errors,
    check_every_case,
    check_hard_rules,
    check_limits,
    note_known_failures,
    note_metric_errors,
    note_no_baseline,
)
from goldgate.gate.settings import GateSettings
from goldgate.gate.summary import held_out_gap, summarise_cases

OF_RAG = ("recall", "context_recall", "context_precision", "answer_relevancy")
"""The metrics that show a suite to be one of retrieval."""


def decide(
    results: Results,
    settings: GateSettings,
    *,
    baseline: Baseline | None = None,
    checks: str = "",
    judge: str = "",
    calibrations: Sequence[Calibration] = (),
    runs_left: int | None = 0,
    every_case_must_pass: bool = True,
) -> Verdict | MoreRuns:
    """Keeps no state: add the reruns that it asks for to the results, and ask again.

    `runs_left` is None for no limit, and 0 to insist on a verdict. `checks` and `judge` are
    fingerprints to hold against the baseline's. With `every_case_must_pass` off, as for recordings
    that have no cases, neither a failing case nor a hard rule blocks by itself.
    """
    tallies = outcomes_by_case(results)
    findings = Findings()
    breached = check_hard_rules(tallies, findings) if every_case_must_pass else set()
    if every_case_must_pass and baseline is None and "pass_rate" not in settings.floors:
        check_every_case(tallies, breached, findings)
    check_errors(results, tallies, settings, findings)
    mixed = mixed_units(results.outcomes)
    findings.breakages += mixed.values()
    check_limits(tallies, settings, findings, mixed)
    note_known_failures(tallies, findings)
    note_metric_errors(tallies, findings)
    trust: list[JudgeReliability] = []
    if judge not in ("", NO_JUDGE) or settings.min_kappa is not None:
        from goldgate.gate.judge_reliability import check_kappa, judge_reliability

        trust = judge_reliability(tallies, calibrations, judge)
        check_kappa(trust, settings.min_kappa, bool(results.left_out), findings)
    if baseline is None:
        note_no_baseline(settings, findings)
    if baseline is None or mixed:
        return with_diagnosis(_verdict(tallies, settings, findings, trust))
    if mismatch := baseline_mismatch(baseline, checks=checks, judge=judge):
        findings.breakages.append(str(mismatch))
        return with_diagnosis(_verdict(tallies, settings, findings, trust))

    # Only a suite with a baseline pays for importing the statistical tests.
    from goldgate.gate.case_regressions import check_unmeasured
    from goldgate.gate.comparability import check_enough_compared, describe_compared
    from goldgate.gate.declines import warn_of_more_declines
    from goldgate.gate.paired_cases import pair_cases
    from goldgate.gate.power import detectable_drop
    from goldgate.gate.regression import (
        check_any_pass,
        compare_with_baseline,
        describe_changes,
        warn_of_possible_rises,
    )
    from goldgate.gate.reruns import request_reruns

    pairing = pair_cases(results, tallies, baseline)
    if changed := changed_units([pair.before for pair in pairing.pairs], results.outcomes):
        hint = "Run `goldgate baseline` to measure it again"
        findings.breakages += [f"{reason}. {hint}" for reason in changed.values()]
        return with_diagnosis(_verdict(tallies, settings, findings, trust))

    check_any_pass(tallies, baseline, findings)
    check_enough_compared(pairing, baseline, results.left_out, findings)
    inquiry = compare_with_baseline(pairing, baseline, settings, findings)
    reruns = _fresh_reruns(tallies)
    left = _reruns_left(settings, runs_left, len(reruns))
    questions = [each for each in inquiry.questions if each.case_id not in breached]
    if left:
        questions += check_unmeasured(pairing.unmeasured + pairing.added + pairing.edited)
    named = len(inquiry.regressed)
    allowed = 0 if breached or inquiry.is_certain else left
    if request := request_reruns(questions, reruns, named, allowed, findings):
        # In the order of the planned runs, which is how a burst of failures is recognised.
        return replace(
            request, runs={k: request.runs[k] for k in results.cases if k in request.runs}
        )
    findings.assurances.append(describe_compared(len(inquiry.gated), baseline, results.left_out))
    if not findings.failures:
        warn_of_possible_rises(inquiry.gated, settings, findings)
    verdict = _verdict(tallies, settings, findings, trust)
    describe_changes(inquiry, verdict)
    verdict.detectable_drop = detectable_drop(inquiry.gated, settings, left + len(reruns))
    warn_of_more_declines(verdict)
    return with_diagnosis(verdict)


def with_diagnosis(verdict: Verdict) -> Verdict:
    if not verdict.summary.metrics.keys().isdisjoint(OF_RAG):
        from goldgate.gate.rag_diagnosis import diagnose

        verdict.diagnosis = diagnose(verdict)
    return verdict


def _fresh_reruns(tallies: Sequence[CaseOutcomes]) -> list[Outcome]:
    """A recorded pass that was replayed whole cost nothing, and is no look into a doubt."""
    reruns = (run for tally in tallies for run in tally.reruns)
    return [run for run in reruns if not (run.traffic and run.traffic.is_replayed)]


def _reruns_left(settings: GateSettings, runs_left: int | None, made: int) -> float:
    own = math.inf if settings.max_reruns is None else settings.max_reruns - made
    return max(0, own if runs_left is None else min(own, runs_left))


def _verdict(
    tallies: Sequence[CaseOutcomes],
    settings: GateSettings,
    findings: Findings,
    trust: list[JudgeReliability],
) -> Verdict:
    summary = summarise_cases(tallies)
    capped = settings.ceilings.keys() & summary.metrics.keys()
    amounts = amount_kinds(run for tally in tallies for run in tally.planned) if capped else {}
    for name in capped:
        direction = settings.direction_of(name, amounts.get(name))
        summary.metrics[name] = replace(summary.metrics[name], direction=direction)
    counts = summary.counts
    findings.assurances.insert(0, f"{counts.passed:,} of {pluralize(counts.cases, 'case')} passed")
    return Verdict(
        findings.decision,
        findings.reasons,
        summary,
        findings.warnings,
        reruns=len(_fresh_reruns(tallies)),
        held_out_gap=held_out_gap(tallies),
        trust=trust,
    )
