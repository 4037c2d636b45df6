"""An old run beside a new one, and the groups of cases whose runs differ in the same way."""

from dataclasses import dataclass
from typing import Literal

StepKind = Literal["user", "call", "result", "error", "context", "state", "answer", "ending"]
DiffKind = Literal[
    "tool",
    "added_call",
    "missing_call",
    "order",
    "argument",
    "result",
    "context",
    "state",
    "answer",
    "ending",
    "none",
]


@dataclass(frozen=True, slots=True)
class Step:
    kind: StepKind
    name: str
    """Of the tool, or of the retrieved chunk."""
    text: str
    """A long one is cut to the part where it begins to differ from the step beside it."""
    length: int
    """Characters in the whole text."""


@dataclass(frozen=True, slots=True)
class StepPair:
    """Corresponding steps of two runs. A side is None where only the other took the step."""

    before: Step | None
    after: Step | None
    same: bool


@dataclass(slots=True)
class CaseDiff:
    id: str
    kind: DiffKind
    change: str
    """What the new run does differently, to follow "now": "calls search instead of fetch"."""
    steps: list[StepPair]
    """Both runs, aligned."""
    first: int | None
    """The index in `steps` of the first difference."""
    attempt: int = 0
    """Which of the case's new runs this is."""
    note: str = ""
    """What limits the comparison, such as calls that were not recorded."""


@dataclass(slots=True)
class DiffGroup:
    kind: DiffKind
    change: str
    failing: bool
    """False for cases that still pass, which never block."""
    cases: list[CaseDiff]
