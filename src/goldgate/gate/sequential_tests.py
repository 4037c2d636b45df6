"""Harm spread over many cases: across the suite, in a group, or in a metric."""

import math
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import partial
from typing import NamedTuple

from goldgate._util.phrasing import format_list, one_line
from goldgate.gate.findings import Findings, format_number, limit_reasons
from goldgate.gate.metric_changes import metric_change, pairs_by_metric
from goldgate.gate.paired_cases import PairedCase, median_run_counts
from goldgate.gate.reruns import GROUPS_SHARE, METRICS_SHARE, SUITE_SHARE, PendingTest
from goldgate.gate.samples import (
    Sample,
    find_burst,
    first_reruns,
    first_runs,
    invocation_variance,
    pass_tables,
    without,
)
from goldgate.gate.settings import GateSettings
from goldgate.stats import (
    InterimAnalysis,
    drop_variance,
    drop_z_score,
    normal_critical_value,
    plan_interim_analyses,
)

LATER_SIZES = (2, 3, 5)
"""Runs a case at each look after the planned one. Past these, the baseline's noise dominates."""
CONFIRMING_SIZES = (1, 2, 4, 6)
"""Reruns a case at each attempt to confirm what a look found."""

# The shares of unchanged runs that go past a first look. They set what the gate costs.
SUITE_PURSUED = 0.25
GROUP_PURSUED = 0.05
METRICS_PURSUED = 0.3


class Evidence(NamedTuple):
    z: float = -math.inf
    text: str = ""
    could_be_large: bool = False
    """Whether the runs are so noisy that a large change could hide behind a low z."""


@dataclass(frozen=True, slots=True)
class SequentialTest:
    """One sequential test."""

    subject: str
    pairs: Sequence[PairedCase]
    weigh: Callable[[Sample], Evidence]
    level: float
    pursued: float
    siblings: int = 1

    @property
    def sampled(self) -> list[PairedCase]:
        """The pairs that reruns can tell more about."""
        return [pair for pair in self.pairs if not pair.is_exact]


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
        shifts = (metric_change(name, first_runs(each), settings) for name, each in metrics.items())
        reasons = [str(shift) for shift in shifts if shift and shift.excess > 0]
        findings.failures += limit_reasons(reasons, "metrics worsened")
        return []
    sampled = [pair for pair in pairs if not pair.is_exact]
    if not sampled:
        return []
    sizes, share = median_run_counts(sampled), len(sampled) / len(pairs)
    tests = _pass_rate_tests(sampled, settings, "" if share == 1 else " in the live cases")
    # Exact pairs stay in a metric's mean, since its margin is on the whole suite's.
    metrics = {k: each for k, each in metrics.items() if not all(p.is_exact for p in each)}
    tests += _metric_tests(metrics, settings, invocation_variance(sampled) * share * share)
    burst = find_burst(sampled)
    answers = [_run_test(test, sizes, burst, settings, findings) for test in tests]
    reasons = [answer for answer in answers if isinstance(answer, str)]
    findings.failures += limit_reasons(reasons, "groups and metrics worsened")
    return [answer for answer in answers if isinstance(answer, PendingTest)]


def _run_test(
    test: SequentialTest,
    sizes: tuple[int, int],
    burst: set[int],
    settings: GateSettings,
    findings: Findings,
) -> str | PendingTest | None:
    """Replay the looks that the runs allow: a reason to block, an open question, or all clear."""
    evidence, text, is_decisive = Evidence(), "", False
    before, planned = sizes
    looks = analysis_schedule(before, planned, test.level, test.pursued)
    for number, (size, look) in enumerate(looks):
        needs = [
            (p.tally, size - len(p.runs)) for p in test.sampled if number and len(p.runs) < size
        ]
        if needs:
            alarming = evidence.z >= normal_critical_value(settings.false_blocks / test.siblings)
            return PendingTest(test.subject, text, needs, alarming, is_decisive=is_decisive)
        sample = first_runs(test.pairs, size if number else 0)
        whole = evidence = test.weigh(sample)
        if burst:
            evidence = test.weigh(without(burst, sample))
        text = whole.text
        if evidence.z >= look.alarm:
            return _confirm(test, text, size - planned, burst, settings, findings)
        is_decisive = not number and whole.z >= look.alarm
        # It takes two rounds of reruns to tell a burst from cases that fail every other call.
        if number < 2:
            evidence = whole
        if evidence.z < look.clear and not (evidence.could_be_large and evidence.z > 0):
            break
    if whole.z >= look.alarm:
        findings.warnings.append(f"{text}, but only through one burst of failures, which ended")
    return None


def _confirm(
    test: SequentialTest,
    text: str,
    made: int,
    burst: set[int],
    settings: GateSettings,
    findings: Findings,
) -> str | PendingTest | None:
    """A bad minute can sink the planned runs, so the reruns must show the change by themselves."""
    sizes = [size for size in CONFIRMING_SIZES if size >= made]
    for size in sizes:
        owed = ((pair.tally, pair.planned + size - len(pair.runs)) for pair in test.sampled)
        if needs := [(tally, count) for tally, count in owed if count > 0]:
            return PendingTest(test.subject, text, needs, True, is_decisive=size == sizes[0])
        fresh = test.weigh(without(burst, first_reruns(test.pairs, size)))
        if fresh.z >= normal_critical_value(settings.false_blocks):
            return text
    findings.warnings.append(f"{text}, but fresh reruns did not confirm it")
    return None


def _pass_rate_tests(
    pairs: Sequence[PairedCase], settings: GateSettings, scope: str
) -> list[SequentialTest]:
    weigh = partial(_pass_rate_evidence, f"pass_rate{scope}", invocation_variance(pairs))
    level = settings.false_blocks * SUITE_SHARE
    tests = [SequentialTest("the pass rate", pairs, weigh, level, SUITE_PURSUED)]
    groups: dict[str, list[PairedCase]] = {}
    for pair in pairs:
        groups.setdefault(pair.tally.case.group, []).append(pair)
    if len(groups) == 1:
        return tests
    level = settings.false_blocks * GROUPS_SHARE / len(groups)
    for name, members in groups.items():
        subject = f"group {one_line(name)}"
        shared = invocation_variance(members)
        weigh = partial(_pass_rate_evidence, f"the pass rate of {subject}{scope}", shared)
        tests.append(SequentialTest(subject, members, weigh, level, GROUP_PURSUED, len(groups)))
    return tests


def _pass_rate_evidence(subject: str, shared_variance: float, sample: Sample) -> Evidence:
    tables = pass_tables(sample)
    z = drop_z_score(tables)
    if z <= 0:  # below every limit, so it needs no words
        return Evidence(z)
    if shared_variance:
        z /= math.sqrt(1 + shared_variance / drop_variance(tables))
    before = [passed / attempts for passed, attempts, _, _ in tables]
    after = [passes / attempts for _, _, passes, attempts in tables]
    falls = [(now - then, p.id) for (p, _), then, now in zip(sample, before, after, strict=True)]
    worst = [case_id for change, case_id in sorted(falls) if change < 0]
    if len(worst) < 2:  # one case alone is settled by its own reruns, for a fraction of the cost
        return Evidence()
    was, now = (format_number(sum(each) / len(sample)) for each in (before, after))
    return Evidence(
        z, f"{subject} fell from {was} to {now}{_over(sample)}, most in {format_list(worst)}"
    )


def _metric_tests(
    metrics: dict[str, list[PairedCase]], settings: GateSettings, shared_variance: float
) -> list[SequentialTest]:
    count = len(metrics)
    return [
        SequentialTest(
            name,
            pairs,
            partial(_metric_evidence, name, settings, shared_variance),
            settings.false_blocks * METRICS_SHARE / count,
            METRICS_PURSUED / max(count, 2),
            count,
        )
        for name, pairs in metrics.items()
    ]


def _metric_evidence(
    name: str, settings: GateSettings, shared_variance: float, sample: Sample
) -> Evidence:
    shift = metric_change(name, sample, settings, shared_variance)
    if shift is None:
        return Evidence()
    return Evidence(shift.z, f"{shift}{_over(sample)}", shift.could_have_doubled)


def _over(sample: Sample) -> str:
    pair, runs = next((each for each in sample if not each[0].is_exact), sample[0])
    return f" over {len(runs)} runs a case" if len(runs) > pair.planned else ""
