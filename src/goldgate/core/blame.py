"""Which edits broke which cases, as experiments showed it."""

from dataclasses import dataclass, field
from typing import Literal

from goldgate.core.traffic import Change

Reason = Literal[
    "code", "provider", "not_undone", "not_reproduced", "errors", "undecided", "no_recording",
    "not_rerun", "tool_changed",
]  # fmt: skip
"""Why no edit is named for a case."""


@dataclass(frozen=True, slots=True)
class PassCount:
    passes: int = 0
    runs: int = 0


@dataclass(frozen=True, slots=True)
class Cause:
    edits: list[list[Change]]
    """They do harm only together. The changes of one edit were always undone as one."""
    cases: list[str]
    confidence: float
    undone: PassCount
    kept: PassCount
    """The runs of its cases with their causes undone, and with this one present."""


@dataclass(frozen=True, slots=True)
class Unexplained:
    reason: Reason
    cases: list[str]
    evidence: PassCount = PassCount()
    """Of the experiment that gave the reason, if one did."""
    error: str = ""
    tools: list[str] = field(default_factory=list)
    """Those whose changes could not be undone."""


@dataclass(slots=True)
class Blame:
    causes: list[Cause] = field(default_factory=list)
    cleared: list[Change] = field(default_factory=list)
    undecided: list[Change] = field(default_factory=list)
    """Neither named nor cleared."""
    unexplained: list[Unexplained] = field(default_factory=list)
    runs: int = 0
    live_calls: int = 0
    replayed_calls: int = 0
    spent: float | None = None
    stopped: str | None = None
    """Why it ended early, such as a spent budget."""
    warnings: list[str] = field(default_factory=list)
    results: str | None = None
    """The file that holds the experiments' runs."""

    @property
    def is_conclusive(self) -> bool:
        has_answer = any(each.reason in ("code", "provider") for each in self.unexplained)
        return not self.stopped and (has_answer or bool(self.causes))
