"""How each setting compares with the current one, and which are the best trade-offs."""

import math
from collections.abc import Collection, Sequence
from dataclasses import replace

from goldgate._util.phrasing import format_list, pluralize
from goldgate.core.results import Results
from goldgate.core.verdict import Comparison, Verdict
from goldgate.gate import GateSettings, compare
from goldgate.gate.findings import Findings
from goldgate.gate.outcomes import outcomes_by_case, score_values
from goldgate.gate.rules import check_hard_rules
from goldgate.stats import mean
from goldgate.studies.sweep.findings import Standing, Trial


def compare_setting(
    current: Results, tried: Results, comparison: Comparison, strict: GateSettings
) -> tuple[Standing, list[str]]:
    """A setting gains when going back from it would fail a gate that allows for the others."""
    harms = comparison.reasons if comparison.verdict in ("fail", "inconclusive") else []
    declined = _newly_declined(current, tried)
    declining = [_declining(declined)] if _fell(comparison, "coverage") else []
    back = compare(tried, current, strict)
    # One breach of a hard rule fails a comparison, but may be no more than bad luck.
    flukes = hard_breaches(current) if comparison.p_value > strict.false_blocks else set()
    if back.verdict == "fail" and _still_fails(declined | flukes, tried, current, strict):
        gains = [f"going back to the current setting would fail: {why}" for why in back.reasons]
        losses = harms or (comparison.reasons if _fell(comparison, "pass_rate") else [])
        return "mixed" if losses or declining else "better", [*declining, *losses, *gains]
    if comparison.verdict == "fail" and (
        not declining or _still_fails(declined, current, tried, strict)
    ):
        return "worse", [*harms, *declining]
    if declining:
        return "declines_more", [*declining, *harms]
    moved = any(each.change for name, each in comparison.metrics.items() if name != "latency")
    if moved or comparison.regressed:
        return "unclear", _caveats(comparison, strict.false_blocks)
    return "same", []


def hard_breaches(results: Results) -> set[str]:
    return check_hard_rules(outcomes_by_case(results), Findings())


def _still_fails(ids: Collection[str], before: Results, after: Results, gate: GateSettings) -> bool:
    """Whether a comparison that failed would do so without these cases."""
    return not ids or compare(without(ids, before), without(ids, after), gate).verdict == "fail"


def without(ids: Collection[str], results: Results) -> Results:
    return replace(
        results,
        cases={key: case for key, case in results.cases.items() if key not in ids},
        outcomes=[outcome for outcome in results.outcomes if outcome.case_id not in ids],
        left_out=results.left_out.union(ids),
    )


def _newly_declined(current: Results, tried: Results) -> set[str]:
    before, after = _coverage(current), _coverage(tried)
    return {case_id for case_id, share in after.items() if share < before.get(case_id, 0)}


def _coverage(results: Results) -> dict[str, float]:
    return {
        tally.case.id: mean(values)
        for tally in outcomes_by_case(results)
        if (values := score_values(tally.planned).get("coverage"))
    }


def _fell(comparison: Comparison, metric: str) -> bool:
    return metric in comparison.metrics and comparison.metrics[metric].change < -1e-9


def _declining(ids: set[str]) -> str:
    return f"it newly declines {pluralize(len(ids), 'case')}: {format_list(sorted(ids))}"


def _caveats(comparison: Comparison, level: float) -> list[str]:
    if len(comparison.improved) > len(comparison.regressed):
        moved = f"{len(comparison.improved)} improved and {len(comparison.regressed)} regressed"
        return [f"{moved} (p = {comparison.p_value:.2g}); better takes p of {level:.2g} or less"]
    return comparison.reasons if comparison.regressed else []


AXES = (
    # Without it, a setting that is cheap and wrong would hide one that passes.
    ("pass_rate",),
    ("faithfulness", "ndcg@10"),
    ("coverage",),
    ("cost", "input_tokens"),
)
"""Each axis is the first of its metrics that was measured."""
_WEIGHED = frozenset(metric for axis in AXES for metric in axis)


def why_not_ranked(trial: Trial, results: Results, verdict: Verdict) -> str | None:
    if trial.standing == "broken" or _has_errors(results):
        return "it has errors"
    if hard_breaches(results):
        return "it broke a hard rule"
    if "coverage" in trial.metrics and not trial.metrics["coverage"].value:
        return "it declines everything"
    if verdict.decision != "pass":
        return f"the gate would not pass it ({verdict.decision}): {verdict.reasons[0]}"
    return None


def mark_pareto_front(trials: Sequence[Trial]) -> tuple[list[str], list[str]]:
    """Marks the Pareto front. Returns its axes, and a note for each that was not measured."""
    running = [trial for trial in trials if trial.counts and not trial.barred]
    if not running:
        return [], []
    chosen = {axis[0]: _measured(axis, running) for axis in AXES}
    axes = [metric for metric in chosen.values() if metric]
    for trial in running:
        if missing := [metric for metric in axes if metric not in trial.metrics]:
            trial.barred = f"its {missing[0]} was not measured"
    points = [(trial, _point(trial, axes)) for trial in running if not trial.barred]
    for trial, point in points:
        trial.best = not any(_dominates(other, point) for _, other in points)
    notes = [
        f"{metric} stands in for {wanted}, which was not measured throughout"
        if metric
        else f"{wanted} was not measured, so the marks leave it out"
        for wanted, metric in chosen.items()
        if metric != wanted
    ]
    if "coverage" in axes and "faithfulness" not in axes:
        notes.append("a target that reports its contexts can have `metrics: [faithfulness]`")
    return axes, notes


def _has_errors(results: Results) -> bool:
    return any(
        outcome.status == "error"
        or any(
            score.status == "error" and (score.decides or name in _WEIGHED)
            for name, score in outcome.scores.items()
        )
        for outcome in results.outcomes
    )


def _measured(axis: Sequence[str], trials: Sequence[Trial]) -> str | None:
    """The first metric that all have, else the first that any has."""
    for enough in (all, any):
        for metric in axis:
            if enough(metric in trial.metrics for trial in trials):
                return metric
    return None


def _point(trial: Trial, axes: Sequence[str]) -> list[float]:
    metrics = [trial.metrics[name] for name in axes]
    return [each.value if each.direction == "higher" else -each.value for each in metrics]


def _dominates(one: Sequence[float], other: Sequence[float]) -> bool:
    ahead = [a > b for a, b in zip(one, other, strict=True) if not math.isclose(a, b)]
    return bool(ahead) and all(ahead)
