"""How a judge did against labels, and what that means for the scores that it gives."""

from dataclasses import dataclass, field
from typing import Literal

FORMAT = "goldgate-calibration"
VERSION = 1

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
    earlier_version: bool = False
    """Never saved: set when it stands in for a calibration of today's `rules` or `local`."""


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
    unsure: int = 0
    """Of its verdicts in the planned runs."""
    earlier_version: bool = False
    """True when the figures are those of an earlier version of the same built-in judge."""
