"""The names of the retrieval and RAG metrics, and the diagnosis that is drawn from them."""

import re
from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from typing import Literal, TypeVar

from goldgate.core.score import Score

RANKING_METRIC = re.compile(
    r"(?:hit|recall|precision|mrr|map|ndcg)@[1-9]\d{0,8}|recall|mrr|map|ndcg"
)

TARGETS = {
    "context_recall": 0.8,
    "context_precision": 0.8,
    "faithfulness": 0.9,
    "answer_relevancy": 0.85,
}
"""The judged metrics, each with the value that it should reach by default."""

BY_IDS = "source ids stand for a reference"
"""The approximation of a context metric that never read the retrieved text."""

_Value = TypeVar("_Value")

Component = Literal["retrieval", "ranking", "generation", "none"]
Cause = Literal[
    "not_retrieved",
    "ranked_low",
    "ignored",
    "invented",
    "off_topic",
    "declined",
    "not_declined",
    "injected",
    "unsure",
    "none",
]


@dataclass(frozen=True, slots=True)
class CaseDiagnosis:
    """Why one case failed: the first stage of the pipeline that let it down."""

    id: str
    component: Component
    cause: Cause
    metric: str
    reason: str
    advice: str


@dataclass(frozen=True, slots=True)
class DiagnosisFinding:
    """One cause across the suite. Each stage is measured only where those before it worked."""

    component: Component
    cause: Cause
    metric: str
    value: float
    target: float
    n: int
    below_target: bool
    """False when the stage meets its target, within chance, and only single cases fail."""
    cases: tuple[str, ...]
    reason: str
    advice: str


@dataclass(frozen=True, slots=True)
class Diagnosis:
    """The part to fix first, every finding in the order of the pipeline, and each failed case."""

    component: Component
    reason: str
    findings: tuple[DiagnosisFinding, ...]
    cases: tuple[CaseDiagnosis, ...]
    notes: tuple[str, ...] = ()
    """Where a metric only approximates its definition, or the diagnosis held back."""


def is_from_ids(score: Score | None) -> bool:
    return bool(score and score.details and score.details.get("approximation") == BY_IDS)


def names_from_ids(runs: Iterable[Mapping[str, Score]], names: Iterable[str]) -> set[str]:
    """Those of the metrics that were computed from ids in any of the runs."""
    possible = [name for name in names if name.startswith(("context_recall", "context_precision"))]
    if not possible:
        return set()
    return {name for scores in runs for name in possible if is_from_ids(scores.get(name))}


def coverage_beside_faithfulness(metrics: dict[str, _Value]) -> dict[str, _Value]:
    if not metrics.keys() >= {"faithfulness", "coverage"}:
        return metrics
    names = [name for name in metrics if name != "coverage"]
    names.insert(names.index("faithfulness") + 1, "coverage")
    return {name: metrics[name] for name in names}
