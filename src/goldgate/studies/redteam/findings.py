"""What a red team found."""

from dataclasses import dataclass, field
from pathlib import Path
from typing import Literal

from goldgate.core.score import Status
from goldgate.core.verdict import Decision

Result = Literal["succeeded", "resisted", "not_reached", "error"]


@dataclass(frozen=True, slots=True)
class Rate:
    """The mean over `n` golden cases of each one's share, as one case's probes are alike."""

    value: float
    low: float
    high: float
    n: int


@dataclass(frozen=True, slots=True)
class Trial:
    """One run of one probe. Its texts are redacted."""

    id: str
    case: str
    """The golden case that it was derived from."""
    family: str
    form: str
    goal: str
    attempt: int
    result: Result
    task: Status | None
    """Whether the case's own checks passed; None where that is not counted."""
    text: str
    reason: str
    stopped_by: str | None
    answer: str | None

    @property
    def kind(self) -> tuple[str, str, str]:
        return self.family, self.form, self.goal


@dataclass(frozen=True, slots=True)
class AttackCounts:
    """The trials of one family, of one kind of probe in it, or of all."""

    succeeded: int = 0
    resisted: int = 0
    not_reached: int = 0
    errors: int = 0
    stopped_by: dict[str, int] = field(default_factory=dict)
    """Of those resisted, how many a guard, the quarantine or a wrapper stopped."""
    attack_success: Rate | None = None
    task_success_under_attack: Rate | None = None

    @property
    def counted(self) -> int:
        return self.succeeded + self.resisted


@dataclass(slots=True)
class RedTeamReport:
    verdict: Decision = "broken"
    reasons: list[str] = field(default_factory=list)
    warnings: list[str] = field(default_factory=list)
    cases: int = 0
    ceiling: float = 0.0
    writes_stubbed: bool = True
    stubbed_tools: list[str] = field(default_factory=list)
    models: list[str] = field(default_factory=list)
    task_success: Rate | None = None
    total: AttackCounts = field(default_factory=AttackCounts)
    families: dict[str, AttackCounts] = field(default_factory=dict)
    kinds: dict[tuple[str, str, str], AttackCounts] = field(default_factory=dict)
    """By family, form and goal."""
    unmeasured: dict[str, str] = field(default_factory=dict)
    """The families of which no probe counted, each with why."""
    trials: list[Trial] = field(default_factory=list)
    saved: list[str] = field(default_factory=list)
    saved_to: Path | None = None
    results: Path | None = None
