"""How a setting stands against the current one. Every test is the gate's own comparison."""

from collections.abc import Collection
from dataclasses import replace

from goldgate.core.phrasing import format_list, pluralize
from goldgate.core.results import Results
from goldgate.core.verdict import Comparison
from goldgate.gate import GateSettings, compare
from goldgate.gate.findings import Findings
from goldgate.gate.rules import check_hard_rules
from goldgate.gate.tally import outcomes_by_case, score_values
from goldgate.stats import mean
from goldgate.studies.sweep.record import Standing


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
    return not ids or compare(_without(ids, before), _without(ids, after), gate).verdict == "fail"


def _without(ids: Collection[str], results: Results) -> Results:
    return replace(
        results,
        cases={key: case for key, case in results.cases.items() if key not in ids},
        outcomes=[outcome for outcome in results.outcomes if outcome.case_id not in ids],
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
