"""Any two sets of results, compared case by case with no reruns."""

from collections.abc import Collection, Sequence
from dataclasses import replace

from goldgate._util.phrasing import format_list, one_line, pluralize
from goldgate.core.metrics import MetricKind
from goldgate.core.rag import coverage_beside_faithfulness, names_from_ids
from goldgate.core.results import Results
from goldgate.core.score import HARD_RULES
from goldgate.core.verdict import Comparison, Difference
from goldgate.gate.baseline import case_fingerprint, case_record
from goldgate.gate.case_metrics import check_case_metrics
from goldgate.gate.case_regressions import check_cases
from goldgate.gate.comparability import note_lost_values
from goldgate.gate.declines import discount_new_declines
from goldgate.gate.findings import Findings, limit_reasons
from goldgate.gate.metric_changes import describe_possible_rise, metric_change, pairs_by_metric
from goldgate.gate.metric_units import changed_units, mixed_units
from goldgate.gate.outcomes import (
    CaseOutcomes,
    amount_kinds,
    measured_outcomes,
    outcomes_by_case,
    score_values,
)
from goldgate.gate.paired_cases import PairedCase, pair_with_baseline
from goldgate.gate.reruns import METRICS_SHARE
from goldgate.gate.rules import check_errors, check_hard_rules, metric_errors
from goldgate.gate.samples import first_runs
from goldgate.gate.settings import GateSettings
from goldgate.gate.summary import estimate_metric
from goldgate.stats import (
    mean,
    mean_interval,
    normal_critical_value,
    paired_p_value,
    paired_rate_interval,
)

LEANING_P_VALUE = 0.2


def compare(a: Results, b: Results, settings: GateSettings | None = None) -> Comparison:
    """Whether `b` is worse than `a`. Only planned runs that were measured are compared."""
    settings = settings or GateSettings()
    findings = Findings()
    before, after = _side("first", a, settings, findings), _side("second", b, settings, findings)
    shared = [case_id for case_id in after if case_id in before]
    pairs = [
        pair_with_baseline(case_record(before[key].case, runs, None), after[key])
        for key in shared
        if (runs := measured_outcomes(before[key].planned))
        and measured_outcomes(after[key].planned)
    ]
    paired = {pair.id for pair in pairs}
    earlier = [run for pair in pairs for run in measured_outcomes(before[pair.id].planned)]
    later = [run for pair in pairs for run in pair.runs]
    unlike = changed_units([pair.before for pair in pairs], later)
    unlike |= mixed_units(earlier) | mixed_units(later)
    findings.breakages += unlike.values()
    comparison = Comparison(
        verdict="pass",
        reasons=[],
        regressed=[pair.id for pair in pairs if _change(pair) < 0],
        improved=[pair.id for pair in pairs if _change(pair) > 0],
        p_value=paired_p_value(pair.table() for pair in pairs),
        paired=len(pairs),
        metrics=_differences(pairs, settings, unlike),
        only_before=[case_id for case_id in before if case_id not in after],
        only_after=[case_id for case_id in after if case_id not in before],
        unmeasured=[case_id for case_id in shared if case_id not in paired],
        warnings=findings.warnings,
    )
    for name in names_from_ids((run.scores for run in earlier + later), comparison.metrics):
        comparison.metrics[name] = replace(comparison.metrics[name], from_ids=True)
    discount_new_declines(pairs, comparison, settings, findings)
    _compare_passes(pairs, comparison, settings, findings)
    gated = [pair for pair in pairs if not pair.tally.case.known_failure]
    check_cases(gated, settings, findings)
    check_hard_rules([pair.tally for pair in pairs if _kept_hard_rules(pair)], findings)
    _compare_metrics(gated, settings, findings, unlike)
    _check_enough_paired(a, b, len(shared), findings)
    _note_mismatches(pairs, comparison, findings)
    comparison.verdict, comparison.reasons = findings.decision, findings.reasons
    return comparison


def _side(
    name: str, results: Results, settings: GateSettings, findings: Findings
) -> dict[str, CaseOutcomes]:
    tallies = outcomes_by_case(results)
    for tally in tallies:
        tally.reruns.clear()
    own = Findings()
    erring = metric_errors(run for tally in tallies for run in tally.planned)
    check_errors(results, tallies, settings, own, list(filter(settings.gates, erring)))
    findings.breakages += [f"in the {name} results, {reason}" for reason in own.breakages]
    findings.warnings += [f"in the {name} results, {reason}" for reason in own.warnings]
    return {tally.case.id: tally for tally in tallies}


def _change(pair: PairedCase) -> float:
    passed, before, passes, after = pair.table()
    return passes / after - passed / before


def _kept_hard_rules(pair: PairedCase) -> bool:
    """Whether the first side broke none, so that a breach on the second is a change."""
    record = pair.before
    if pair.tally.case.critical and record.passes < record.attempts:
        return False
    return all(record.metrics[name].mean == 1 for name in HARD_RULES if name in record.metrics)


def _compare_passes(
    pairs: Sequence[PairedCase], comparison: Comparison, settings: GateSettings, findings: Findings
) -> None:
    if not pairs:
        findings.breakages.append("no case was measured on both sides; cases are paired by id")
        return
    p_value, worse = comparison.p_value, comparison.metrics["pass_rate"].change < 0
    gave_up = sum(_change(pair) > 0 for pair in pairs) - len(comparison.improved)
    declining = f", besides {gave_up} passing only by declining" if gave_up else ""
    told = (
        f"{len(comparison.regressed)} of {pluralize(len(pairs), 'case')} regressed"
        f" and {len(comparison.improved)} improved{declining} (p = {p_value:.2g})"
    )
    if p_value <= settings.false_blocks:
        (findings.failures if worse else findings.assurances).append(told)
    elif worse and p_value <= LEANING_P_VALUE:
        findings.doubts.append(f"{told}: more repeats would settle it")
    else:
        moved = comparison.regressed or comparison.improved
        findings.assurances.append(f"{told}, which chance could explain" if moved else told)


def _compare_metrics(
    pairs: Sequence[PairedCase], settings: GateSettings, findings: Findings, unlike: Collection[str]
) -> None:
    metrics = {k: v for k, v in pairs_by_metric(pairs, settings).items() if k not in unlike}
    limit = normal_critical_value(settings.false_blocks * METRICS_SHARE / max(1, len(metrics)))
    reasons = []
    for name, having in metrics.items():
        shift = metric_change(name, first_runs(having), settings)
        if shift is None:
            findings.warnings.append(f"{one_line(name)} has no value in the second results")
            continue
        note_lost_values(name, having, settings, findings)
        if shift.excess > 0 if settings.deterministic else shift.z >= limit:
            reasons.append(str(shift))
        elif warning := describe_possible_rise(shift):
            findings.warnings.append(warning)
    findings.failures += limit_reasons(reasons, "metrics worsened")
    if not unlike:
        _, suspects = check_case_metrics(pairs, settings, findings)
        doubts = [
            f"{each.evidence}: more repeats would settle it" for each in suspects if each.alarming
        ]
        findings.doubts += limit_reasons([] if reasons else doubts, "cases rose as steeply")
    compared = {name for pair in pairs for name in pair.before.metrics}
    if idle := [name for name in settings.margins if settings.gates(name) and name not in compared]:
        findings.warnings.append(f"given a margin, but not measured: {format_list(idle)}")


def _check_enough_paired(a: Results, b: Results, shared: int, findings: Findings) -> None:
    """Cases that the other side left out by a filter are not missing from it."""
    for name, side, other in (("first", a, b), ("second", b, a)):
        expected = len(side.cases.keys() - other.left_out)
        if 0 < 2 * shared < expected:
            findings.breakages.append(
                f"only {shared:,} of the {expected:,} cases in the {name} results are in the other."
                " Cases are paired by id; to compare a part on purpose, name it with --only"
            )


def _note_mismatches(
    pairs: Sequence[PairedCase], comparison: Comparison, findings: Findings
) -> None:
    edited = [p.id for p in pairs if p.before.fingerprint != case_fingerprint(p.tally.case)]
    notes = {
        "only in the first results": comparison.only_before,
        "only in the second results": comparison.only_after,
        "paired by id, though their inputs or expectations differ": edited,
    }
    findings.warnings += [f"{note}: {format_list(ids)}" for note, ids in notes.items() if ids]


def _differences(
    pairs: Sequence[PairedCase], settings: GateSettings, unlike: Collection[str]
) -> dict[str, Difference]:
    sides: dict[str, list[tuple[float, float]]] = {}
    for pair in pairs:
        passed, before, passes, after = pair.table()
        sides.setdefault("pass_rate", []).append((passed / before, passes / after))
        for name, values in score_values(pair.runs).items():
            if then := pair.before.metrics.get(name):
                sides.setdefault(name, []).append((then.mean, mean(values)))
    sides = coverage_beside_faithfulness(sides)
    amounts = amount_kinds(run for pair in pairs for run in pair.runs)
    return {
        name: _difference(name, each, settings, amounts.get(name))
        for name, each in sides.items()
        if name not in unlike
    }


def _difference(
    name: str,
    sides: Sequence[tuple[float, float]],
    settings: GateSettings,
    amount: MetricKind | None,
) -> Difference:
    before, after = [then for then, _ in sides], [now for _, now in sides]
    changes = [now - then for then, now in sides]
    unit = estimate_metric(name, before + after, amount).unit
    interval = paired_rate_interval(changes) if unit == "rate" else mean_interval(changes)
    low, high = interval or (None, None)
    direction = settings.direction_of(name, amount)
    return Difference(
        mean(before), mean(after), mean(changes), low, high, len(sides), unit, direction
    )
