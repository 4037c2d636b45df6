"""Results: a suite's scored runs, as the gate and the reports see them."""

from dataclasses import dataclass, field
from pathlib import Path
from typing import Literal

from goldgate.core.case import Case
from goldgate.core.judge import JudgeUsage
from goldgate.core.score import Score, Status
from goldgate.core.traffic import Traffic

Phase = Literal["planned", "rerun"]


@dataclass(slots=True)
class Outcome:
    """One scored run. The Run itself stays in the results file, to keep memory small."""

    case_id: str
    attempt: int
    """Counts a case's runs from 0, planned ones first."""
    status: Status
    scores: dict[str, Score]
    error: str | None = None
    """Why the run could not be obtained or measured, when the status is `error`."""
    phase: Phase = "planned"
    """Reruns settle the gate's doubts, and never enter the reported metrics."""
    cost: float | None = None
    """Dollars spent on the target, the simulated user and the judge, as far as is known."""
    partly_priced: bool = False
    """True when `cost` leaves out calls whose price is unknown."""
    models: tuple[str, ...] = ()
    user_models: tuple[str, ...] = ()
    """The models that served the agent, and those that played the user."""
    judging: JudgeUsage | None = None
    calls_digest: str | None = None
    """Tells whether two runs made the same tool calls, without reading either."""
    traffic: Traffic | None = None


@dataclass(slots=True)
class Results:
    """The cases that were selected, and what became of them."""

    cases: dict[str, Case]
    outcomes: list[Outcome] = field(default_factory=list)
    repeats: int | None = None
    """Planned runs for each case; None for recordings, which hold as many as they hold."""
    left_out: frozenset[str] = frozenset()
    """Ids of the golden set's other cases: filtered away, or held out."""
    stopped: str | None = None
    """Why no further run could be started, such as a spent budget or a refused credential."""
    path: Path | None = None
    resumed: int | None = None
    """How many of the outcomes a resume kept."""
