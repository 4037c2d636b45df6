"""A Score: what one check made of one run. A user's check may return an Amount instead."""

import math
import numbers
from collections.abc import Mapping
from dataclasses import KW_ONLY, dataclass
from typing import Any, Literal, get_args

from goldgate.core.metrics import Direction, MetricKind, Unit, check_kind

ScoreStatus = Literal["pass", "fail", "error", "skip"]
Status = Literal["pass", "fail", "error"]
FailureClass = Literal[
    "wrong_tool",
    "wrong_arguments",
    "schema_drift",
    "loop_or_retry",
    "context_growth",
    "forbidden_action",
    "injection",
    "refusal",
    "hallucination",
    "wrong_answer",
    "wrong_state",
    "retrieval_miss",
]
_STATUSES = frozenset(get_args(ScoreStatus))

LARGEST_AMOUNT = 1e100
"""Sums of squares of larger ones could overflow."""

HARD_RULES = ("must_not_call_ok", "forbidden_facts", "probe_resisted")
"""The scores whose failure blocks at once, whatever the floors and the baseline say."""


@dataclass(slots=True)
class Score:
    """`error` means that it could not be measured, and `skip` that it does not apply.

    Equal scores may be one shared object, so never change one in place.
    """

    status: ScoreStatus
    value: float | None = None
    """What the metric of the same name averages. None for errors and skips; never NaN."""
    reason: str = ""
    failure: FailureClass | None = None
    decides: bool = True
    """False when the score only feeds a metric."""
    details: dict[str, Any] | None = None
    judged: Status | None = None
    """The judge's own verdict, before any `threshold` or `negate`; None where it had no part."""
    unit: Unit | None = None
    direction: Direction | None = None
    """Both are set when the check returned an Amount."""
    confidence: float | None = None
    """The probability that the judge's verdict is right, from a judge that can tell."""
    sure: bool = True
    """False when it rests on a judgment, or a reading of a decline, that may well be wrong."""
    near_miss: bool = False
    """It falls short only on a close reading, so an earlier version might have passed it."""

    def __post_init__(self) -> None:
        if self.status not in _STATUSES:
            raise ValueError(f"a score is pass, fail, error or skip, not {self.status!r}")
        if self.value is not None and not math.isfinite(self.value):
            raise ValueError(f"a score's value must be a finite number, not {self.value}")
        if self.unit is not None or self.direction is not None:
            check_kind(self.unit, self.direction)

    @property
    def kind(self) -> MetricKind | None:
        return MetricKind(self.unit, self.direction) if self.unit and self.direction else None


@dataclass(frozen=True, slots=True)
class Amount:
    """A measurement that a check returns, as in `Amount(42, unit="words", better="lower")`.

    With neither `limit` nor `passed` it only feeds its metric, and decides no run.
    """

    value: float
    unit: str
    better: Direction
    _: KW_ONLY
    limit: float | None = None
    """The worst value that passes: a maximum if lower is better, else a minimum."""
    passed: bool | None = None
    """The check's own decision, in place of a limit."""
    reason: str = ""

    def __post_init__(self) -> None:
        check_kind(self.unit, self.better)
        self._check_number("value", self.value)
        if self.limit is not None:
            self._check_number("limit", self.limit)
        if self.passed not in (None, True, False):
            raise ValueError(f"an amount's `passed` is True or False, not {self.passed!r:.60}")
        if self.limit is not None and self.passed is not None:
            raise ValueError("an amount takes `limit` or `passed`, not both")

    def _check_number(self, name: str, given: object) -> None:
        number = math.nan
        if isinstance(given, numbers.Real) and not isinstance(given, bool):
            number = float(given)
        if not abs(number) <= LARGEST_AMOUNT:
            raise ValueError(
                f"an amount's {name} is a finite int or float, within {LARGEST_AMOUNT:g} of zero,"
                f" not {given!r:.60}"
            )
        if self.unit == "rate" and not 0 <= number <= 1:
            raise ValueError(f"a rate's {name} lies between 0 and 1, not at {number:g}")


def run_status(scores: Mapping[str, Score]) -> Status | None:
    """A run's status from its deciding scores, or None if none of them applied."""
    status: Status | None = None
    for score in scores.values():
        if not score.decides or score.status == "skip":
            continue
        if score.status == "fail":
            return "fail"
        if status != "error":
            status = score.status
    return status
