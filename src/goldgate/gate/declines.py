"""A system that declines more is more faithful, and no better."""

from collections.abc import Sequence

from goldgate._util.phrasing import format_list
from goldgate.core.verdict import Comparison, Verdict
from goldgate.gate.findings import Findings, format_number
from goldgate.gate.metric_changes import RATE_MARGIN
from goldgate.gate.outcomes import score_values
from goldgate.gate.paired_cases import PairedCase
from goldgate.gate.settings import GateSettings

LEAST_FALL = 0.001


def warn_of_more_declines(verdict: Verdict) -> None:
    before, now = verdict.baseline_metrics, verdict.summary.metrics
    if not before.keys() & now.keys() >= {"faithfulness", "coverage"}:
        return
    coverage = now["coverage"].value
    rose = now["faithfulness"].value > before["faithfulness"] + LEAST_FALL
    if rose and coverage < before["coverage"] - LEAST_FALL:
        verdict.warnings.append(
            f"faithfulness rose, but {_fall(before['coverage'], coverage)}: it declines more"
        )


def discount_new_declines(
    pairs: Sequence[PairedCase], comparison: Comparison, settings: GateSettings, findings: Findings
) -> None:
    """A case that swaps an unfaithful answer for a decline has not improved."""
    coverage = comparison.metrics.get("coverage")
    if not coverage or coverage.change >= 0:
        return
    gave_up = dict.fromkeys(pair.id for pair in pairs if _gave_up(pair))
    if not gave_up:
        return
    comparison.improved = [key for key in comparison.improved if key not in gave_up]
    told = (
        f"faithfulness gains only by declining in {format_list(list(gave_up))}: "
        f"{_fall(coverage.before, coverage.after)}"
    )
    margin = settings.margins.get("coverage", RATE_MARGIN)
    is_gated = margin is not None and -coverage.change > margin
    (findings.doubts if is_gated else findings.warnings).append(told)


def _gave_up(pair: PairedCase) -> bool:
    then, answered = pair.before.metrics, score_values(pair.runs).get("coverage")
    if not (answered and then.keys() >= {"faithfulness", "coverage"}):
        return False
    return then["faithfulness"].mean < 1 and sum(answered) / len(answered) < then["coverage"].mean


def _fall(before: float, after: float) -> str:
    return f"coverage fell from {format_number(before)} to {format_number(after, before)}"
