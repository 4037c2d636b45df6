"""Which settings are the best trade-offs."""

import math
from collections.abc import Sequence

from goldgate.core.results import Results
from goldgate.studies.sweep.record import Trial
from goldgate.studies.sweep.standing import hard_breaches

AXES = (
    # Without it, a setting that is cheap and wrong would hide one that passes.
    ("pass_rate",),
    ("faithfulness", "ndcg@10"),
    ("coverage",),
    ("cost", "input_tokens"),
)
"""Each axis is the first of its metrics that was measured."""
_WEIGHED = frozenset(metric for axis in AXES for metric in axis)


def why_not_ranked(trial: Trial, results: Results) -> str | None:
    if trial.standing == "broken" or _has_errors(results):
        return "it has errors"
    if hard_breaches(results):
        return "it broke a hard rule"
    if "coverage" in trial.metrics and not trial.metrics["coverage"].value:
        return "it declines everything"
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
