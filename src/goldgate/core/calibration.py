"""How a judge did against labels, and what that means for the scores that it gives."""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field
from typing import Literal

from goldgate.core.fingerprint import fingerprint

FORMAT = "goldgate-calibration"
VERSION = 2
"""Version 1 has no thresholds, and is still written when there are none."""

Standing = Literal["measured", "stale", "unmeasured"]


@dataclass(frozen=True, slots=True)
class Confusion:
    """Items by the judge's verdict, which is true where the label is the same."""

    true_pass: int
    false_fail: int
    false_pass: int
    true_fail: int

    @property
    def matrix(self) -> list[list[int]]:
        """Labels down and verdicts across, passes first."""
        return [[self.true_pass, self.false_fail], [self.false_pass, self.true_fail]]

    @property
    def good(self) -> int:
        return self.true_pass + self.false_fail

    @property
    def bad(self) -> int:
        return self.false_pass + self.true_fail


@dataclass(frozen=True, slots=True, kw_only=True)
class Calibration:
    """What is saved: counts, from which every figure follows, and no text of any item."""

    check: str
    judge: str
    fingerprint: str
    labels: str
    """The labels file's name."""
    date: str
    confusion: Confusion
    errors: int = 0
    biases: tuple[str, ...] = ()
    threshold: float | None = None
    """The score that passes, from `--fit`. `fingerprint` is then that of the judge without it."""
    fitted_on: str | None = None
    """The name of the labels file that the threshold was fitted to."""
    earlier_version: bool = False
    """Never saved: set when it stands in for a calibration of today's `rules` or `local`."""


def fitted_thresholds(saved: Iterable[Calibration], judge: str) -> dict[str, float]:
    """By check, for the judge that has this fingerprint."""
    return {e.check: e.threshold for e in saved if e.fingerprint == judge and e.threshold}


def fitted_fingerprint(judge: str, thresholds: Mapping[str, float]) -> str:
    return fingerprint([judge, dict(thresholds)]) if thresholds else judge


@dataclass(frozen=True, slots=True)
class Estimate:
    """A figure with its 95% interval."""

    value: float
    low: float
    high: float


@dataclass(slots=True, kw_only=True)
class JudgeReliability:
    """How far the judge behind one score of a suite was measured."""

    score: str
    standing: Standing
    """`stale` when the check was calibrated only with another judge, model or rubric."""
    cases: int
    pass_rate: float
    """By the judge's own verdicts, over the cases that it judged."""
    labels: int = 0
    kappa: Estimate | None = None
    corrected: Estimate | None = None
    uncorrected_because: str | None = None
    biases: list[str] = field(default_factory=list)
    threshold: float | None = None
    """The fitted one that gave its verdicts."""
    unsure: int = 0
    """Of its verdicts in the planned runs."""
    earlier_version: bool = False
    """True when the figures are those of an earlier version of the same built-in judge."""
