"""What a run's model traffic showed, in a suite with `replay`."""

from collections.abc import Callable
from dataclasses import dataclass, field
from typing import Any, Literal

from goldgate.core.score import Status

ChangeKind = Literal[
    "prompt", "tool_description", "tool_schema", "tool_added", "tool_removed", "tool_result",
    "context", "model", "parameter", "option", "code",
]  # fmt: skip


@dataclass(frozen=True, slots=True)
class Change:
    """One piece that differs. `before` is None if it was added, and `after` if it was removed."""

    kind: ChangeKind
    name: str
    """`system`, a tool, a parameter, the role of a message, or a field of the run."""
    before: str | None
    after: str | None
    location: str | None = None
    """A line of the recorded text, as `line 4`, or a dotted path into JSON."""
    cases: tuple[str, ...] = ()
    """In a verdict, the cases that it reached."""


@dataclass(slots=True)
class RecordedResult:
    """How the baseline's run whose traffic was replayed scores under today's checks."""

    index: int
    """Its position in `Baseline.runs`."""
    status: Status
    values: dict[str, float]


@dataclass(slots=True)
class Traffic:
    """One run's model calls."""

    replayed_calls: int = 0
    live_calls: int = 0
    unattributed_calls: int = 0
    """Calls that were tied to no run, since the run before this one ended."""
    needs_model: bool = False
    """A call was refused because the suite ran offline."""
    is_replayed: bool = False
    """Every reply that the run got was a recorded one."""
    is_exact: bool = False
    """Nor had a judge's chance any part, so the run can be held against `recorded` alone."""
    is_redacted: bool = False
    """Redaction altered this run's own recording, which can therefore never be replayed."""
    spent: float | None = None
    saved: float | None = None
    """Dollars for the live and for the replayed calls; None if a price is unknown."""
    recorded: RecordedResult | None = None
    changes: list[Change] = field(default_factory=list)


@dataclass(slots=True)
class TrafficCapture:
    """What a driver is told about one run's traffic, and what it reports. It can be pickled."""

    recording: dict[str, Any] | None = None
    """To replay, as `Recording.to_data` gives it."""
    rewrite: Callable[[Any], Any] | None = None
    """A `replay.Rewrite`."""
    is_live: bool = False
    """Nothing is replayed, and the recording only shows what changed."""
    traffic: Traffic | None = None
    captured: Any = None
    """The run's own `Recording`. Neither it nor `traffic` is redacted yet."""
    needs_model: bool = False
    """Offline, a judge or a simulated user asked for a model."""


@dataclass(slots=True)
class ReplayTotals:
    """Over all runs, reruns included. A run that is partly live counts as live."""

    replayed_runs: int = 0
    live_runs: int = 0
    replayed_calls: int = 0
    live_calls: int = 0
    spent: float | None = None
    saved: float | None = None
    unattributed_calls: int = 0
    refused_runs: int = 0
    """Runs that needed a model while the suite ran offline."""
