"""What a mutation study found."""

from dataclasses import dataclass, field
from typing import Any

from goldgate.core.verdict import Decision

BLOCKING = ("fail", "inconclusive")
NO_FLOOR = "no floor is set"


@dataclass(slots=True)
class KillCount:
    """The mutants of one fault, or of one group."""

    name: str
    applied: int = 0
    caught: int = 0
    errors: int = 0
    """Applied, but the checks could not score them. They never count as caught."""
    unchanged: int = 0
    """Not counted: the run had nothing for the fault to change."""
    allowed: int = 0
    """Not counted: the case says in so many words that this is acceptable."""

    @property
    def rate(self) -> float | None:
        return self.caught / self.applied if self.applied else None


@dataclass(frozen=True, slots=True)
class Survivor:
    """A damaged run that the gate passed."""

    case: str
    fault: str
    change: str
    advice: str
    expectation: dict[str, Any] | None = None
    """Fields for the case that were tried, and passed the real run but failed the mutant."""


@dataclass(frozen=True, slots=True)
class NegativeControl:
    """A trivial agent, or a faulty setting, put through the whole gate."""

    name: str
    verdict: Decision
    passed: int
    cases: int
    caught_by_floors: bool | None = None
    """Whether floors and ceilings alone would have failed it; None if none could be tried."""

    @property
    def caught(self) -> bool:
        return self.verdict in BLOCKING


@dataclass(slots=True)
class MutationReport:
    verdict: Decision = "pass"
    reasons: list[str] = field(default_factory=list)
    runs: int = 0
    """The passing runs that were damaged."""
    total: KillCount = field(default_factory=lambda: KillCount("all"))
    faults: dict[str, KillCount] = field(default_factory=dict)
    groups: dict[str, KillCount] = field(default_factory=dict)
    survivors: list[Survivor] = field(default_factory=list)
    trivial_agents: list[NegativeControl] = field(default_factory=list)
    faulty_settings: list[NegativeControl] = field(default_factory=list)
    warnings: list[str] = field(default_factory=list)
