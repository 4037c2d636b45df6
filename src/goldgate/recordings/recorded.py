"""A run as a file holds it."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING

from goldgate.core.case import Case
from goldgate.core.results import Outcome
from goldgate.core.run import Run

if TYPE_CHECKING:
    from goldgate.recordings.traces.tree import SpanNode


@dataclass(slots=True)
class SourceTrace:
    """The trace that a turn was read from."""

    id: str
    tree: "Sequence[SpanNode]" = ()
    group: str | None = None
    """The value of the attribute that was asked for."""
    is_rerun: bool = False
    has_failed: bool = False
    """Only Goldgate's own spans tell these two."""


@dataclass(slots=True)
class RecordedRun:
    """One run, with whatever else its file says about it."""

    run: Run
    place: str
    """Where it was read, such as "runs.json, item 3"."""
    case_id: str | None = None
    case: Case | None = None
    """Present when the file itself holds expectations."""
    outcome: Outcome | None = None
    """The stored scores; only Goldgate's own results have them."""
    unused: tuple[str, ...] = ()
    """The row's columns that describe neither the run nor a case."""
    traces: tuple[SourceTrace, ...] = ()
    """One for each turn of a run that was read from spans."""
