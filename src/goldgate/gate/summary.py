"""The reported figures. Only planned runs enter them, so reruns cannot bias them."""

from collections import Counter
from collections.abc import Iterable, Sequence
from dataclasses import replace

from goldgate.core.case import SYNTHETIC
from goldgate.core.judge import DECLINE_SCORES, total_usage
from goldgate.core.metrics import MetricKind, is_pass_metric, metric_kind
from goldgate.core.rag import coverage_beside_faithfulness, names_from_ids
from goldgate.core.results import Outcome, Results
from goldgate.core.score import FailureClass, Status
from goldgate.core.verdict import CaseResult, Counts, Difference, Metric, Summary
from goldgate.gate.metric_units import mixed_units
from goldgate.gate.outcomes import (
    CaseOutcomes,
    amount_kinds,
    case_means,
    outcome_error,
    outcomes_by_case,
)
from goldgate.stats import (
    mean,
    mean_interval,
    pass_at_k,
    pass_hat_k,
    rate_gap_interval,
    rate_interval,
)

EVERY_K_UP_TO = 10


def summarise(results: Results) -> Summary:
    """Counts, metrics with intervals, and each case's result."""
    return summarise_cases(outcomes_by_case(results))


def summarise_cases(tallies: Sequence[CaseOutcomes]) -> Summary:
    cases = [_case_result(tally) for tally in tallies]
    groups: dict[str, list[CaseResult]] = {}
    for case in cases:
        groups.setdefault(case.group, []).append(case)
    held_out = [case for case in cases if case.held_out]
    synthetic = [case for case in cases if case.synthetic]
    planned = [run for tally in tallies for run in tally.planned]
    amounts = amount_kinds(planned)
    mixed = mixed_units(planned) if amounts else {}
    metrics = {
        name: estimate_metric(name, values, amounts.get(name))
        for name, values in metric_values(tallies).items()
        if name not in mixed
    }
    for name in names_from_ids((run.scores for run in planned), metrics):
        metrics[name] = replace(metrics[name], from_ids=True)
    return Summary(
        counts=_count(cases),
        metrics=metrics,
        groups={name: _count(members) for name, members in groups.items()},
        cases=cases,
        held_out=_count(held_out) if held_out else None,
        synthetic=_count(synthetic) if synthetic else None,
        curated=_count([case for case in cases if not case.synthetic]) if synthetic else None,
        models=dict(Counter(name for run in planned for name in run.models)),
        user_models=dict(Counter(name for run in planned for name in run.user_models)),
        judging=total_usage(run.judging for t in tallies for run in (*t.planned, *t.reruns)),
        unsure_declines=sum(
            any(not run.scores[name].sure for name in DECLINE_SCORES if name in run.scores)
            for run in planned
        ),
    )


def mark_unchecked(summary: Summary) -> None:
    """Runs of which nothing was expected have not passed anything."""
    for name in list(filter(is_pass_metric, summary.metrics)):
        for metrics in (summary.metrics, *summary.group_metrics.values()):
            metrics.pop(name, None)
    for case in summary.cases:
        case.passes = 0
        if case.status == "pass":
            case.status = "skip"
    parts = summary.counts, summary.held_out, summary.synthetic, summary.curated
    for counts in filter(None, (*parts, *summary.groups.values())):
        counts.passed = 0


def metric_values(tallies: Sequence[CaseOutcomes]) -> dict[str, list[float]]:
    """Each metric's values, one for each case that has it."""
    values = pass_values([(tally.passes, len(tally.planned)) for tally in tallies])
    for name, means in case_means(tallies).items():
        values.setdefault(name, means)
    return coverage_beside_faithfulness(values)


def pass_values(records: Sequence[tuple[int, int]]) -> dict[str, list[float]]:
    """`pass_rate`, and under repeats pass^k and pass@k, from each case's passes and attempts."""
    if not records:
        return {}
    values = {"pass_rate": [passes / (attempts or 1) for passes, attempts in records]}
    repeats = sorted(attempts for _, attempts in records)[len(records) // 2]
    if repeats < 2:
        return values
    distinct = set(records)
    for sign, estimate in (("^", pass_hat_k), ("@", pass_at_k)):
        for k in (*range(1, min(repeats, EVERY_K_UP_TO + 1)), repeats):
            known = {record: estimate(*record, k) for record in distinct if record[1] >= k}
            values[f"pass{sign}{k}"] = [known[record] for record in records if record in known]
    return values


def is_rate(name: str, values: Sequence[float], amount: MetricKind | None = None) -> bool:
    """A user's own score is taken for a rate only while its values bear that out."""
    return (amount or metric_kind(name)).unit == "rate" and min(values) >= 0 and max(values) <= 1


def estimate_metric(name: str, values: Sequence[float], amount: MetricKind | None = None) -> Metric:
    kind = amount or metric_kind(name)
    if is_rate(name, values, amount):
        return Metric(mean(values), *rate_interval(values), len(values), "rate", kind.direction)
    low, high = mean_interval(values) or (None, None)
    if low is not None and low < 0 <= min(values):
        low = 0.0
    unit = "count" if kind.unit == "rate" else kind.unit
    return Metric(mean(values), low, high, len(values), unit, kind.direction)


def held_out_gap(tallies: Sequence[CaseOutcomes]) -> Difference | None:
    """The pass rate from the tuned cases to the held-out ones, when both kinds ran."""
    held = [tally.share for tally in tallies if tally.case.held_out]
    if not held or len(held) == len(tallies):
        return None
    tuned = [tally.share for tally in tallies if not tally.case.held_out]
    low, high = rate_gap_interval(held, tuned)
    return Difference(mean(tuned), mean(held), mean(held) - mean(tuned), low, high, len(held))


def _count(cases: Sequence[CaseResult]) -> Counts:
    statuses = [case.status for case in cases]
    return Counts(
        len(cases), statuses.count("pass"), statuses.count("fail"), statuses.count("error")
    )


def _case_result(tally: CaseOutcomes) -> CaseResult:
    case, planned = tally.case, tally.planned
    status: Status = "pass"
    shown = planned[0] if planned else None
    error = None
    if tally.passes < len(planned) or tally.missing:
        status = "fail" if tally.failures else "error"
        shown = next((run for run in planned if run.status == status), shown)
        error = _first_error(tally)
    return CaseResult(
        case.id,
        case.group,
        status,
        tally.passes,
        len(planned),
        _failure_classes(planned) if tally.failures else (),
        shown.scores if shown else {},
        error,
        case.held_out,
        case.known_failure,
        SYNTHETIC in case.tags,
    )


def _first_error(tally: CaseOutcomes) -> str | None:
    for run in tally.planned:
        if run.status == "error":
            return outcome_error(run)
    if not tally.missing:
        return None
    return "not all of its planned runs were made" if tally.planned else "it never ran"


def _failure_classes(runs: Iterable[Outcome]) -> tuple[FailureClass, ...]:
    """Those of deciding scores first, then those of the health measures that explain them."""
    failed = [
        score
        for run in runs
        if run.status == "fail"
        for score in run.scores.values()
        if score.status == "fail"
    ]
    failed.sort(key=lambda score: not score.decides)
    return tuple(dict.fromkeys(score.failure for score in failed if score.failure))
