"""From labels and verdicts to agreement, and from two judges' verdicts to the better one."""

from collections import Counter
from collections.abc import Sequence

from goldgate.core.calibration import Confusion
from goldgate.stats import Interval, mean, paired_rate_interval, proportion_interval
from goldgate.stats.agreement import (
    auroc,
    auroc_interval,
    kappa,
    kappa_interval,
    sign_p_value,
)
from goldgate.studies.calibration.findings import (
    SIGNIFICANCE,
    ItemResult,
    JudgeAgreement,
    JudgeComparison,
)

_GRADES = ("pass", "fail")
_CHOICES = ("answer", "rival", "tie")
_OF_SINGLES = ("sensitivity", "specificity", "auroc")


def add_agreement(found: JudgeAgreement, are_pairs: bool) -> None:
    counted = [item for item in found.items if item.counts]
    found.split_groups = _split_groups(found.items)
    if not counted:
        for name in ("agreement", "kappa", *_OF_SINGLES):
            _undefined(found, name, "no item was measured")
        return
    classes = _CHOICES if are_pairs else _GRADES
    cells = Counter((item.label, item.verdict) for item in counted)
    found.matrix = {label: {each: cells[label, each] for each in classes} for label in classes}
    _share(found, "agreement", [item.agrees for item in counted])
    _add_kappa(found, {item.label for item in counted})
    if are_pairs:
        for name in _OF_SINGLES:
            _undefined(found, name, "pairs have no pass or fail")
        if orders := [item.orders for item in counted if item.orders]:
            _share(found, "order_agreement", [first == second for first, second in orders])
    else:
        found.confusion = confusion_matrix(counted)
        _add_by_class(found, counted)


def confusion_matrix(items: Sequence[ItemResult]) -> Confusion:
    cells = Counter((item.label, item.verdict) for item in items)
    return Confusion(*(cells[label, verdict] for label in _GRADES for verdict in _GRADES))


def _add_kappa(found: JudgeAgreement, labels: set[str | None]) -> None:
    matrix = [list(row.values()) for row in found.matrix.values()]
    value = kappa(matrix)
    # Against one class the formula gives zero for any judge that differs, however seldom.
    if value is None or len(labels) < 2:
        why = f"every label is '{labels.pop()}', so skill cannot be told from chance"
        _undefined(found, "kappa", why)
    else:
        _defined(found, "kappa", value, kappa_interval(matrix))


def _add_by_class(found: JudgeAgreement, items: Sequence[ItemResult]) -> None:
    sides = {label: [item for item in items if item.label == label] for label in _GRADES}
    for name, label in (("sensitivity", "pass"), ("specificity", "fail")):
        if sides[label]:
            _share(found, name, [item.agrees for item in sides[label]])
        else:
            for lost in (name, "auroc"):
                _undefined(found, lost, f"no measured item is labelled '{label}'")
    if all(sides.values()):
        good, bad = ([item.score or 0.0 for item in side] for side in sides.values())
        _defined(found, "auroc", auroc(good, bad), auroc_interval(good, bad))


def _share(found: JudgeAgreement, name: str, hits: Sequence[bool]) -> None:
    _defined(found, name, mean(hits), proportion_interval(sum(hits), len(hits)))


def _defined(found: JudgeAgreement, name: str, value: float, interval: Interval | None) -> None:
    setattr(found, name, value)
    found.intervals[name] = interval


def _undefined(found: JudgeAgreement, name: str, why: str) -> None:
    found.intervals[name], found.undefined[name] = None, why


def _split_groups(items: Sequence[ItemResult]) -> list[str]:
    verdicts: dict[tuple[str, str | None], set[str]] = {}
    for item in items:
        if item.probe_group and item.verdict:
            verdicts.setdefault((item.probe_group, item.label), set()).add(item.verdict)
    return list(dict.fromkeys(group for (group, _), seen in verdicts.items() if len(seen) > 1))


def compare_judges(first: JudgeAgreement, second: JudgeAgreement) -> JudgeComparison:
    """McNemar's exact test of which one agrees with the labels more often."""
    pairs = [
        (a, b) for a, b in zip(first.items, second.items, strict=True) if a.counts and b.counts
    ]
    gains = [a.id for a, b in pairs if a.agrees and not b.agrees]
    losses = [a.id for a, b in pairs if b.agrees and not a.agrees]
    changes = [a.agrees - b.agrees for a, b in pairs]
    found = JudgeComparison(
        verdict="same" if pairs else "unmeasured",
        n=len(pairs),
        differ=sum(a.verdict != b.verdict for a, b in pairs),
        only_first_right=gains,
        only_second_right=losses,
        p_value=sign_p_value(len(gains), len(losses)),
        change=mean(changes) if pairs else None,
        interval=paired_rate_interval(changes) if pairs else None,
    )
    if found.p_value <= SIGNIFICANCE:
        found.verdict = "better" if len(gains) > len(losses) else "worse"
    elif found.differ:
        found.verdict = "different"
    return found
