"""What one case's scores say of each stage of a RAG pipeline, read from retrieval onwards."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any

from goldgate.core.rag import Cause
from goldgate.core.score import Score
from goldgate.core.verdict import CaseResult

NEAR_THE_TOP = 3
"""A source this high is taken to reach the generator, unless the suite's cases show otherwise."""
ENOUGH_CASES = 3

_OF_ANSWERS = ("wrong_answer", "refusal", "hallucination")


@dataclass(frozen=True, slots=True)
class Symptom:
    cause: Cause
    metric: str
    reason: str


def first_rank(scores: Mapping[str, Score]) -> int | None:
    """Of a source, else of a chunk that the judge found useful."""
    if ranks := _detail(scores, "recall", "ranks"):
        return int(ranks[0])
    chunks = _detail(scores, "context_precision", "chunks") or ()
    return next((rank for rank, chunk in enumerate(chunks, start=1) if chunk.get("useful")), None)


def score_value(scores: Mapping[str, Score], name: str) -> float | None:
    return scores[name].value if name in scores else None


def ranks_out_of_reach(cases: Sequence[CaseResult]) -> set[int]:
    """A run does not say how far down its generator read, but where the failures lie does."""
    failed_at: dict[int, list[bool]] = {}
    for case in cases:
        if rank := first_rank(case.scores):
            failed_at.setdefault(min(rank, NEAR_THE_TOP + 1), []).append(bool(_wrong(case.scores)))
    failing = {rank for rank, failed in failed_at.items() if 2 * sum(failed) > len(failed)}
    return {
        rank
        for rank in failing
        if rank > NEAR_THE_TOP or (1 not in failing and len(failed_at[rank]) >= ENOUGH_CASES)
    }


def case_symptom(scores: Mapping[str, Score], out_of_reach: set[int]) -> Symptom | None:
    """The first stage that fell short, whether or not that failed the case."""
    return _of_retrieval(scores) or _of_ranking(scores, out_of_reach) or _of_generation(scores)


def _of_retrieval(scores: Mapping[str, Score]) -> Symptom | None:
    recall = score_value(scores, "recall")
    if recall == 0:
        length = _detail(scores, "recall", "retrieved")
        return Symptom("not_retrieved", "recall", f"no source is among the {length} retrieved")
    if score_value(scores, "context_recall") is not None:
        return _failing(scores, "context_recall", "not_retrieved")
    # A run that had a source and cited another has shown that it would not use the rest.
    if recall is not None and recall < 1 and _wrong(scores) and not _fails(scores, "source"):
        return Symptom(
            "not_retrieved", "recall", f"only {recall:.0%} of its sources were retrieved"
        )
    return None


def _of_ranking(scores: Mapping[str, Score], out_of_reach: set[int]) -> Symptom | None:
    for name, score in scores.items():
        if score.decides and score.status == "fail" and score.failure == "retrieval_miss":
            is_short = name.startswith("recall") and score_value(scores, "recall") == score.value
            return Symptom("not_retrieved" if is_short else "ranked_low", name, score.reason)
    rank = first_rank(scores)
    if rank and _wrong(scores) and min(rank, NEAR_THE_TOP + 1) in out_of_reach:
        metric = "mrr" if "mrr" in scores else "context_precision"
        return Symptom("ranked_low", metric, f"what it needs is retrieved, but at rank {rank}")
    return None


def _of_generation(scores: Mapping[str, Score]) -> Symptom | None:
    rank, wrong = first_rank(scores), _wrong(scores)
    was_served = bool(rank or score_value(scores, "context_recall"))
    had = f"with what it needs at rank {rank}" if rank else "with what it needs retrieved"
    for name, score in scores.items():
        if was_served and score.status == "fail" and score.failure == "injection":
            return Symptom("injected", name, score.reason)
    if "coverage" not in scores and _fails(scores, "declining"):
        return Symptom("not_declined", "declining", "it answered what it should decline")
    if was_served and score_value(scores, "coverage") == 0:
        return Symptom("declined", "coverage", f"it declined, {had}")
    if invented := _failing(scores, "faithfulness", "invented"):
        return invented
    if stray := _failing(scores, "valid_citations", "invented"):
        return stray
    if was_served and wrong and wrong != "answer_relevancy":
        return Symptom("ignored", wrong, f"it answered wrongly, {had}")
    return _failing(scores, "answer_relevancy", "off_topic")


def _wrong(scores: Mapping[str, Score]) -> str | None:
    """The first deciding check that the answer failed."""
    failed = (name for name, score in scores.items() if score.decides and score.status == "fail")
    return next((name for name in failed if scores[name].failure in _OF_ANSWERS), None)


def _fails(scores: Mapping[str, Score], name: str) -> bool:
    return name in scores and scores[name].status == "fail"


def _failing(scores: Mapping[str, Score], name: str, cause: Cause) -> Symptom | None:
    return Symptom(cause, name, scores[name].reason) if _fails(scores, name) else None


def _detail(scores: Mapping[str, Score], name: str, key: str) -> Any:
    return (scores[name].details or {}).get(key) if name in scores else None
