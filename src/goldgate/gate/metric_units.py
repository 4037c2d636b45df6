"""The units and directions that users' checks gave their amounts, which must not vary."""

from collections.abc import Collection, Iterable, Sequence

from goldgate._util.phrasing import one_line
from goldgate.core.metrics import MetricKind
from goldgate.core.results import Outcome
from goldgate.gate.baseline import CaseRecord
from goldgate.gate.outcomes import amount_kinds

_Kinds = set[MetricKind | None]
"""None stands for a value that is no amount, such as that of a plain pass or fail."""


def mixed_units(outcomes: Sequence[Outcome]) -> dict[str, str]:
    """The metrics whose values cannot be averaged, each with the reason."""
    seen = {name: _kinds_in(outcomes, name) for name in amount_kinds(outcomes)}
    return {
        name: f"{one_line(name)} was measured {_described(kinds)}. Make its check return an Amount"
        " with one unit and direction every time; `passed=False` fails a run"
        for name, kinds in seen.items()
        if len(kinds) > 1
    }


def changed_units(records: Collection[CaseRecord], outcomes: Sequence[Outcome]) -> dict[str, str]:
    """The metrics that cannot be compared with these records, each with the reason."""
    names = {*amount_kinds(outcomes), *(name for record in records for name in record.kinds)}
    reasons = {}
    for name in sorted(names):
        before = {record.kinds.get(name) for record in records if name in record.metrics}
        now = _kinds_in(outcomes, name)
        if before and now and before != now:
            reasons[name] = (
                f"{one_line(name)} was measured {_described(before)} before and"
                f" {_described(now)} now, so the two cannot be compared"
            )
    return reasons


def _kinds_in(outcomes: Iterable[Outcome], name: str) -> _Kinds:
    scores = (outcome.scores.get(name) for outcome in outcomes)
    return {score.kind for score in scores if score and score.value is not None}


def _described(kinds: _Kinds) -> str:
    each = (f"in {k.unit} ({k.direction} is better)" if k else "without a unit" for k in kinds)
    return " and ".join(sorted(each)[:3])
