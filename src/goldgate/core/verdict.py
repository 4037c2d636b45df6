"""The figures of a suite's results, and the gate's decision on them."""

from dataclasses import dataclass, field
from typing import Literal

from goldgate.core.blame import Blame
from goldgate.core.calibration import JudgeReliability
from goldgate.core.diff import DiffGroup
from goldgate.core.judge import JudgeUsage
from goldgate.core.metrics import Direction, Unit
from goldgate.core.rag import Diagnosis
from goldgate.core.score import FailureClass, Score, Status
from goldgate.core.traffic import Change, ReplayTotals

Decision = Literal["pass", "fail", "broken", "inconclusive"]
CaseStatus = Status | Literal["skip"]
"""`skip` when nothing was checked."""

EXIT_CODES: dict[Decision, int] = {"pass": 0, "fail": 1, "broken": 3, "inconclusive": 4}


@dataclass(frozen=True, slots=True)
class Metric:
    """A mean over `n` cases, with its 95% interval where one can be given."""

    value: float
    low: float | None
    high: float | None
    n: int
    unit: Unit
    direction: Direction
    from_ids: bool = False
    """True for a context metric that, in any case, compared source ids and read no text."""


@dataclass(frozen=True, slots=True)
class Difference:
    """A metric on two sides. `change` is after less before, with its 95% interval."""

    before: float
    after: float
    change: float
    low: float | None
    high: float | None
    n: int
    unit: Unit = "rate"
    direction: Direction = "higher"
    from_ids: bool = False


@dataclass(slots=True)
class Counts:
    """Cases by status."""

    cases: int = 0
    passed: int = 0
    failed: int = 0
    errors: int = 0

    @property
    def unchecked(self) -> int:
        """Recorded runs of which nothing was expected, and which were only measured."""
        return self.cases - self.passed - self.failed - self.errors


@dataclass(slots=True)
class CaseResult:
    """A case's planned runs taken together. A case that never ran is an error."""

    id: str
    group: str
    status: CaseStatus
    passes: int
    attempts: int
    failures: tuple[FailureClass, ...]
    scores: dict[str, Score]
    """Those of the first run that has the case's status."""
    error: str | None = None
    held_out: bool = False
    known_failure: bool = False
    synthetic: bool = False


@dataclass(slots=True)
class Summary:
    """The figures of the planned runs."""

    counts: Counts
    metrics: dict[str, Metric]
    groups: dict[str, Counts]
    cases: list[CaseResult]
    held_out: Counts | None = None
    """The held-out cases among `counts`, when any ran."""
    synthetic: Counts | None = None
    curated: Counts | None = None
    """`counts` in two parts, when any synthetic case ran."""
    models: dict[str, int] = field(default_factory=dict)
    user_models: dict[str, int] = field(default_factory=dict)
    """How many runs each model served, for the agent and as the simulated user."""
    judging: JudgeUsage | None = None
    """What judging took. Unlike the rest it includes reruns, since they were paid for."""
    group_metrics: dict[str, dict[str, Metric]] = field(default_factory=dict)
    """Each group's metrics, when traces are grouped by an attribute."""
    unsure_declines: int = 0
    """Planned runs whose wording leaves it open whether they decline, after any escalation."""


@dataclass(frozen=True, slots=True)
class Acceptance:
    """A change of one case that `goldgate accept` recorded as intended."""

    case: str
    reason: str


@dataclass(frozen=True, slots=True)
class Loosening:
    """Something that was removed or made easier to pass. A setting has no `cases`."""

    change: str
    cases: list[str]


@dataclass(frozen=True, slots=True)
class Base:
    """The git ref that a run was gated against, and how the suite differs from it."""

    ref: str
    accepted: list[Acceptance]
    loosened: list[Loosening]


@dataclass(slots=True)
class Verdict:
    """The gate's decision, with the reasons for it and the figures behind it."""

    decision: Decision
    reasons: list[str]
    summary: Summary
    warnings: list[str] = field(default_factory=list)
    regressed: list[str] = field(default_factory=list)
    """Ids of the cases confirmed to be worse than in the baseline."""
    suspects: list[str] = field(default_factory=list)
    """Failing now, and neither confirmed nor cleared by reruns."""
    fixed: list[str] = field(default_factory=list)
    """Never passed in the baseline, and passed every run now."""
    flaky: list[str] = field(default_factory=list)
    """Both passed and failed, in the baseline or now, and were not found to have regressed."""
    added: list[str] = field(default_factory=list)
    removed: list[str] = field(default_factory=list)
    edited: list[str] = field(default_factory=list)
    rescored: list[str] = field(default_factory=list, kw_only=True)
    """Compared with stored runs that were scored again, as their checks had changed."""
    base: Base | None = field(default=None, kw_only=True)
    detectable_drop: float | None = None
    """The smallest fall in pass rate, spread over all cases, that is caught 4 times in 5."""
    baseline_metrics: dict[str, float] = field(default_factory=dict)
    """The baseline's values over the cases that ran and are unchanged. Empty without one."""
    reruns: int = 0
    diagnosis: Diagnosis | None = None
    """The part of a RAG pipeline to fix. None for a suite of another kind."""
    held_out_gap: Difference | None = None
    """On a release run, the pass rate of the tuned cases (before) and the held-out (after)."""
    trust: list[JudgeReliability] = field(default_factory=list)
    """For each judged score, how far its judge was measured."""
    differences: list[DiffGroup] = field(default_factory=list)
    """How the runs differ from the baseline's, if it keeps them. Failing cases come first."""
    changes: list[Change] = field(default_factory=list, kw_only=True)
    """How the model's requests differ from the recorded ones, the widest first."""
    replay: ReplayTotals | None = field(default=None, kw_only=True)
    blame: Blame | None = field(default=None, kw_only=True)


@dataclass(frozen=True, slots=True)
class MoreRuns:
    """The gate's request for reruns: how many of each case, by id."""

    runs: dict[str, int]
    why: str


@dataclass(slots=True)
class Comparison:
    """Two sets of results, paired by case."""

    verdict: Decision
    reasons: list[str]
    regressed: list[str]
    """Ids of the cases whose share of passes among measured runs fell."""
    improved: list[str]
    p_value: float
    """Two-sided and exact: how often chance alone would move the passes this far."""
    paired: int
    """Cases measured on both sides."""
    metrics: dict[str, Difference]
    only_before: list[str]
    only_after: list[str]
    unmeasured: list[str]
    """Cases on both sides, of which one side or both has only errors."""
    warnings: list[str] = field(default_factory=list)
    differences: list[DiffGroup] = field(default_factory=list)
