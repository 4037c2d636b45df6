"""Harm spread over many cases: across the suite, in a group, or in a metric."""

import math
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import partial

from goldgate._util.phrasing import format_list, one_line
from goldgate.gate.findings import Findings, format_number, limit_reasons
from goldgate.gate.metric_changes import metric_change, pairs_by_metric
from goldgate.gate.paired_cases import PairedCase, median_run_counts
from goldgate.gate.reruns import GROUPS_SHARE, METRICS_SHARE, SUITE_SHARE, PendingTest
from goldgate.gate.settings import GateSettings
from goldgate.stats import (
    InterimAnalysis,
    drop_z_score,
    normal_critical_value,
    plan_interim_analyses,
)

LATER_SIZES = (2, 3, 5)
"""Runs a case at each look after the planned one. Past these, the baseline's noise dominates."""

# The shares of unchanged runs that go past a first look. They set what the gate costs.
SUITE_PURSUED = 0.25
GROUP_PURSUED = 0.05
METRICS_PURSUED = 0.3


@dataclass(frozen=True, slots=True)
class SequentialTest:
    """One sequential test."""

    subject: str
    pairs: Sequence[PairedCase]
    weigh: Callable[[int], tuple[float, str]]
    """From runs a case (0 for the planned ones) to a z score and the evidence in words."""
    level: float
    pursued: float
    siblings: int = 1


def analysis_schedule(
    before: int, planned: int, level: float, pursued: float
) -> list[tuple[int, InterimAnalysis]]:
    """Runs a case at each look, with its limits."""
    sizes = (planned, *(size for size in LATER_SIZES if size > planned))
    information = tuple(before * size / (before + size) for size in sizes)
    return list(
        zip(sizes, plan_interim_analyses(information, level, max(pursued, 4 * level)), strict=True)
    )


def run_sequential_tests(
    pairs: Sequence[PairedCase], settings: GateSettings, findings: Findings
) -> list[PendingTest]:
    metrics = pairs_by_metric(pairs, settings)
    if settings.deterministic:
        shifts = (metric_change(name, having, 0, settings) for name, having in metrics.items())
        reasons = [str(shift) for shift in shifts if shift and shift.excess > 0]
        findings.failures += limit_reasons(reasons, "metrics worsened")
        return []
    if not pairs:
        return []
    sizes = median_run_counts(pairs)
    drifts = _pass_rate_tests(pairs, settings) + _metric_tests(metrics, settings)
    answers = [_run_test(drift, sizes, settings) for drift in drifts]
    reasons = [answer for answer in answers if isinstance(answer, str)]
    findings.failures += limit_reasons(reasons, "groups and metrics worsened")
    return [answer for answer in answers if isinstance(answer, PendingTest)]


def _run_test(
    drift: SequentialTest, sizes: tuple[int, int], settings: GateSettings
) -> str | PendingTest | None:
    """Replay the looks that the runs allow: a reason to block, an open question, or all clear."""
    z, evidence = 0.0, ""
    for number, (size, look) in enumerate(analysis_schedule(*sizes, drift.level, drift.pursued)):
        if number:
            needs = [(p.tally, size - len(p.runs)) for p in drift.pairs if len(p.runs) < size]
            if needs:
                alarming = z >= normal_critical_value(settings.false_blocks / drift.siblings)
                return PendingTest(drift.subject, evidence, needs, alarming)
        z, evidence = drift.weigh(size if number else 0)
        if z >= look.alarm:
            return evidence
        if z < look.clear:
            break
    return None


def _pass_rate_tests(pairs: Sequence[PairedCase], settings: GateSettings) -> list[SequentialTest]:
    weigh = partial(_pass_rate_evidence, "pass_rate", pairs)
    level = settings.false_blocks * SUITE_SHARE
    drifts = [SequentialTest("the pass rate", pairs, weigh, level, SUITE_PURSUED)]
    groups: dict[str, list[PairedCase]] = {}
    for pair in pairs:
        groups.setdefault(pair.tally.case.group, []).append(pair)
    if len(groups) == 1:
        return drifts
    level = settings.false_blocks * GROUPS_SHARE / len(groups)
    for name, members in groups.items():
        subject = f"group {one_line(name)}"
        weigh = partial(_pass_rate_evidence, f"the pass rate of {subject}", members)
        drifts.append(SequentialTest(subject, members, weigh, level, GROUP_PURSUED, len(groups)))
    return drifts


def _pass_rate_evidence(subject: str, pairs: Sequence[PairedCase], size: int) -> tuple[float, str]:
    tables = [pair.table(size) for pair in pairs]
    z = drop_z_score(tables)
    if z <= 0:  # below every limit, so it needs no words
        return z, ""
    before = [passed / attempts for passed, attempts, _, _ in tables]
    after = [passes / attempts for _, _, passes, attempts in tables]
    falls = [(now - then, p.id) for p, then, now in zip(pairs, before, after, strict=True)]
    worst = [case_id for change, case_id in sorted(falls) if change < 0]
    if len(worst) < 2:  # one case alone is settled by its own reruns, for a fraction of the cost
        return -math.inf, ""
    was, now = (format_number(sum(each) / len(pairs)) for each in (before, after))
    values = f"from {was} to {now}"
    return z, f"{subject} fell {values}{_over(size)}, most in {format_list(worst)}"


def _metric_tests(
    metrics: dict[str, list[PairedCase]], settings: GateSettings
) -> list[SequentialTest]:
    count = len(metrics)
    return [
        SequentialTest(
            name,
            pairs,
            partial(_metric_evidence, name, pairs, settings),
            settings.false_blocks * METRICS_SHARE / count,
            METRICS_PURSUED / max(count, 2),
            count,
        )
        for name, pairs in metrics.items()
    ]


def _metric_evidence(
    name: str, pairs: Sequence[PairedCase], settings: GateSettings, size: int
) -> tuple[float, str]:
    shift = metric_change(name, pairs, size, settings)
    return (shift.z, f"{shift}{_over(size)}") if shift else (-math.inf, "")


def _over(size: int) -> str:
    return f" over {size} runs a case" if size else ""
