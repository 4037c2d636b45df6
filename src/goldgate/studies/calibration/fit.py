"""Fitting the score from which a judge passes an answer, and measuring that on unseen labels."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import replace
from itertools import pairwise

from goldgate.stats.agreement import kappa
from goldgate.studies.calibration.findings import ThresholdFit

FOLDS = 10
FEWEST_OF_A_CLASS = 5
USUAL_THRESHOLD = 0.5

Labelled = tuple[float, bool]
"""A judge's score, and whether the label is a pass."""


def best_threshold(items: Sequence[Labelled]) -> float:
    """The cut with the highest kappa, midway between two scores. Ties go to the one nearest 0.5."""
    counts = Counter(items)
    good = sum(is_good for _, is_good in items)
    bad = len(items) - good
    failed_good = failed_bad = 0
    candidates = []
    for lower, upper in pairwise(sorted({score for score, _ in items})):
        failed_good += counts[lower, True]
        failed_bad += counts[lower, False]
        value = kappa([[good - failed_good, failed_good], [bad - failed_bad, failed_bad]])
        cut = _between(lower, upper)
        if 0 < cut < 1:
            candidates.append((round(value or 0, 9), -abs(cut - USUAL_THRESHOLD), cut))
    return max(candidates)[2] if candidates else USUAL_THRESHOLD


def _between(lower: float, upper: float) -> float:
    """The middle, in as few digits as keep it there."""
    middle = (lower + upper) / 2
    rounded = (round(middle, digits) for digits in range(2, 12))
    return next((each for each in rounded if abs(each - middle) < (upper - lower) / 4), upper)


def held_out_thresholds(items: Sequence[Labelled], groups: Sequence[str]) -> list[float]:
    """For each item, the threshold fitted to the other folds. A group stays within one fold."""
    by_label = sorted(range(len(items)), key=lambda index: items[index][1])
    order = dict.fromkeys(groups[index] for index in by_label)
    fold_of = {group: place % FOLDS for place, group in enumerate(order)}
    folds = [fold_of[group] for group in groups]
    fitted = {
        fold: best_threshold([item for item, at in zip(items, folds, strict=True) if at != fold])
        for fold in set(folds)
    }
    return [fitted[fold] for fold in folds]


def fit_threshold(
    items: Sequence[Labelled], verdicts: Sequence[bool], groups: Sequence[str]
) -> tuple[ThresholdFit, list[float] | None]:
    """The fit and each item's held-out threshold; None when the judge's `verdicts` should stay."""
    labels = [is_good for _, is_good in items]
    fit = ThresholdFit(kappa_before=_kappa(labels, verdicts))
    if min(labels.count(True), labels.count(False)) < FEWEST_OF_A_CLASS:
        why = f"that takes {FEWEST_OF_A_CLASS} judged items of each label"
        return replace(fit, unfitted_because=why), None
    if {score for score, _ in items} <= {0, 1}:
        return replace(fit, unfitted_because="the judge scores only 0 or 1"), None
    thresholds = held_out_thresholds(items, groups)
    held_out = [score >= at for (score, _), at in zip(items, thresholds, strict=True)]
    fit = replace(fit, folds=min(FOLDS, len(set(groups))), kappa=_kappa(labels, held_out))
    if (fit.kappa or 0) < (fit.kappa_before or 0):
        why = "on held-out labels it does worse than the judge's own verdicts"
        return replace(fit, unfitted_because=why), None
    return replace(fit, threshold=best_threshold(items)), thresholds


def _kappa(labels: Sequence[bool], verdicts: Sequence[bool]) -> float | None:
    cells = Counter(zip(labels, verdicts, strict=True))
    sides = (True, False)
    return (
        kappa([[cells[label, verdict] for verdict in sides] for label in sides]) if cells else None
    )
