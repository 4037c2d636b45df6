"""What a calibration finds, as plain data. A figure that is undefined is None, never NaN."""

from dataclasses import asdict, dataclass, field
from typing import Any, Literal

from goldgate.core.calibration import Confusion
from goldgate.core.judge import JudgeUsage
from goldgate.core.verdict import Decision
from goldgate.stats import Interval

SIGNIFICANCE = 0.05
RECORDED = "recorded"
"""Stands for a judge, where the verdicts are those of the file's `judge_label`."""


@dataclass(slots=True, kw_only=True)
class ItemResult:
    """A label beside a verdict: pass or fail, and for a pair answer, rival or tie."""

    id: str
    label: str | None
    verdict: str | None
    """None when the judge gave none; `reason` then says why."""
    passed: bool | None
    score: float | None
    reason: str
    query: str
    answer: str
    rationale: str | None = None
    probe_group: str | None = None
    orders: tuple[str, str] | None = None
    """A pair's verdicts with `answer` shown first, and with it shown second."""
    by_judge: bool = True
    """False where a suite would settle it without the judge, as for a missing fact."""
    confidence: float | None = None
    sure: bool = True
    references: tuple[str, ...] = ()
    facts: tuple[str, ...] = ()
    forbidden_facts: tuple[str, ...] = ()
    rubric: str | None = None
    contexts: tuple[str, ...] = ()
    rival: str | None = None
    """These six are the rest of what the judge was given."""

    @property
    def counts(self) -> bool:
        """Whether it enters the agreement figures."""
        return self.verdict is not None and self.probe_group is None and self.by_judge

    @property
    def agrees(self) -> bool:
        return self.verdict == self.label


@dataclass(slots=True, kw_only=True)
class BiasProbe:
    """Whether something that should not matter moved the judge one way more than the other."""

    name: str
    status: Literal["biased", "clear", "unmeasured"] = "unmeasured"
    favours: str | None = None
    n: int = 0
    errors: int = 0
    up: int = 0
    down: int = 0
    p_value: float | None = None
    """Two-sided and exact, then multiplied by the number of probes that were made."""
    detail: str = ""


@dataclass(frozen=True, slots=True, kw_only=True)
class ThresholdFit:
    """What `--fit` found. Both kappas are of the first judge alone, without escalation."""

    threshold: float | None = None
    """Fitted to all the labels; None when the judge's own verdicts stay."""
    unfitted_because: str | None = None
    folds: int = 0
    kappa: float | None = None
    """Cross-validated."""
    kappa_before: float | None = None


@dataclass(slots=True, kw_only=True)
class JudgeAgreement:
    """One judge on one labels file. A pass is the positive class."""

    judge: str
    fingerprint: str | None
    check: str
    n: int
    """The items behind the figures: those with the judge's verdict, outside probe groups."""
    errors: int
    agreement: float | None = None
    kappa: float | None = None
    sensitivity: float | None = None
    specificity: float | None = None
    auroc: float | None = None
    sure_agreement: float | None = None
    """Among the verdicts marked sure, when any is not."""
    order_agreement: float | None = None
    score_correlation: float | None = None
    intervals: dict[str, Interval | None] = field(default_factory=dict)
    undefined: dict[str, str] = field(default_factory=dict)
    """Why a figure is None."""
    confusion: Confusion | None = None
    matrix: dict[str, dict[str, int]] = field(default_factory=dict)
    """Counts by label, then by verdict."""
    probes: list[BiasProbe] = field(default_factory=list)
    split_groups: list[str] = field(default_factory=list)
    """The file's own probe groups in which equally labelled items got different verdicts."""
    threshold: float | None = None
    """The fitted one behind the verdicts, whether from this study or saved by an earlier one."""
    fit: ThresholdFit | None = None
    usage: JudgeUsage | None = None
    items: list[ItemResult] = field(default_factory=list)

    @property
    def disagreements(self) -> list[ItemResult]:
        return [item for item in self.items if item.counts and not item.agrees]


@dataclass(slots=True, kw_only=True)
class JudgeComparison:
    """The first judge against the second, on the items that both judged."""

    verdict: Literal["better", "worse", "different", "same", "unmeasured"]
    n: int
    differ: int
    only_first_right: list[str]
    only_second_right: list[str]
    p_value: float
    change: float | None
    """The first's agreement less the second's."""
    interval: Interval | None


@dataclass(slots=True, kw_only=True)
class CalibrationReport:
    """The outcome of `goldgate calibrate`."""

    verdict: Decision
    reasons: list[str]
    warnings: list[str]
    measurement: JudgeAgreement
    against: JudgeAgreement | None = None
    comparison: JudgeComparison | None = None
    saved: str | None = None

    def to_dict(self) -> dict[str, Any]:
        """What `--json` prints: the first judge's figures stand at the top."""
        document = asdict(self)
        first = document.pop("measurement")
        items = first.pop("items")
        return {**document, **first, "items": items}
