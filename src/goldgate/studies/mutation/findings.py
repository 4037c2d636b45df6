"""What a mutation study found."""

from dataclasses import dataclass, field
from typing import Any, Literal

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


@dataclass(frozen=True, slots=True)
class Evidence:
    """One case's runs with the whole prompt, and without one part of it."""

    case: str
    passes_with: int
    runs_with: int
    passes_without: int
    runs_without: int
    p_value: float


@dataclass(slots=True)
class PromptLine:
    """A line of a system prompt, or a whole section."""

    text: str
    line: int
    status: Literal["protected", "untested", "unmeasured"] = "unmeasured"
    cases: list[str] = field(default_factory=list)
    """Those that fail without it."""
    evidence: list[Evidence] = field(default_factory=list)
    reason: str | None = None
    """Why it is unmeasured, or why more cases than these may protect it."""
    variants: int = 0
    """How many other texts stood in its place, as a template's do, and were dropped with it."""


@dataclass(slots=True)
class PromptCoverage:
    unit: Literal["line", "section"]
    verdict: Decision = "pass"
    reasons: list[str] = field(default_factory=list)
    lines: list[PromptLine] = field(default_factory=list)
    runs: int = 0
    cost: float | None = None
    """Dollars spent, as far as is known."""
    warnings: list[str] = field(default_factory=list)


@dataclass(frozen=True, slots=True)
class PromptEstimate:
    """What dropping each part takes, before the reruns that confirm a failure."""

    parts: int
    runs: int
    cost: float | None
    max_runs: int
    max_cost: float | None
    """Of the whole study with those reruns, whatever the budget."""
