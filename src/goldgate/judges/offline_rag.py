"""The context metrics and answer relevancy, for the judges that have no language model."""

from collections.abc import Callable, Iterable, Sequence
from dataclasses import replace
from typing import Protocol

from goldgate.judges import rag
from goldgate.judges.protocol import (
    PRECISION,
    RECALL,
    RELEVANCY,
    SURE,
    Claim,
    Judge,
    JudgeError,
    Judgment,
    Submission,
)
from goldgate.judges.rules.support import Support, listed
from goldgate.judges.wrapper import earlier_fingerprints
from goldgate.text.claims import claims, substance
from goldgate.text.clauses import keys, terms
from goldgate.text.sentences import sentences
from goldgate.text.terms import is_among

ENOUGH_TERMS = 0.5
"""An answer that takes up this share of the query's terms is on topic: the rest is wording."""

_BY_SENTENCE = "whole sentences stand for claims"
_APPROXIMATIONS = {
    "faithfulness": _BY_SENTENCE,
    RECALL: _BY_SENTENCE,
    PRECISION: "a chunk is useful if it alone supports a sentence of the reference",
    RELEVANCY: "it goes by the query's terms, with no generated questions or embeddings",
}


class Supporting(Judge, Protocol):
    async def support(
        self, claims: Sequence[str], contexts: Iterable[str], query: str = ""
    ) -> list[Support]: ...


class OfflineJudge:
    """The rules or local judge, with all four RAG metrics drawn from its test of a claim."""

    approximates = _APPROXIMATIONS

    def __init__(self, base: Supporting) -> None:
        self.name, self.support = base.name, base.support
        self._base = base

    @property
    def fingerprint(self) -> str:
        """The rules' version stands for this module too."""
        return self._base.fingerprint

    @property
    def earlier_fingerprints(self) -> tuple[str, ...]:
        return earlier_fingerprints(self._base)

    def can_judge(self, check: str) -> bool:
        return check in _APPROXIMATIONS or self._base.can_judge(check)

    async def judge(self, submission: Submission) -> Judgment:
        own = {RECALL: self._recall, PRECISION: self._precision, RELEVANCY: self._relevancy}
        return await own.get(submission.check, self._base.judge)(submission)

    async def _recall(self, asked: Submission) -> Judgment:
        texts = _statements_of_reference(asked)
        supports = await self.support(texts, asked.contexts, asked.query)
        pairs = zip(texts, supports, strict=True)
        return _graded(rag.context_recall, [*pairs])

    async def _precision(self, asked: Submission) -> Judgment:
        texts = _statements_of_reference(asked)
        verdicts = []
        for rank, chunk in enumerate(asked.contexts, start=1):
            supports = await self.support(texts, [chunk], asked.query)
            best = max(supports, key=lambda support: support.score)
            verdicts.append((f"context {rank}", best))
        return _graded(rag.context_precision, verdicts)

    async def _relevancy(self, asked: Submission) -> Judgment:
        """A bare "25 days" names nothing of the query, but the passage that it came from does."""
        if not claims(asked.answer):
            return rag.graded(RELEVANCY, 0.0, "the answer is noncommittal")
        wanted = list({t.key: t for t in terms(asked.query) if t.kind != "light"}.values())
        if not wanted:
            raise JudgeError("the query has no terms to look for in the answer")
        said = {term.key for part in sentences(asked.answer) for term in terms(part)}
        behind = (_keys_of(text) for text in asked.contexts)
        found = _keys_of(asked.answer).union(*(held for held in behind if said and said <= held))
        lacking = [term for term in wanted if not is_among(term, found)]
        held = len(wanted) - len(lacking)
        reason = f"the answer takes up {held} of the query's {len(wanted)} terms"
        reason += f"; not {listed(lacking)}" if lacking else ""
        judgment = rag.graded(RELEVANCY, min(1.0, held / len(wanted) / ENOUGH_TERMS), reason)
        return replace(judgment, sure=judgment.passed)  # Other words may still answer the query.


def _graded(
    metric: Callable[[Sequence[Claim]], Judgment], supports: Sequence[tuple[str, Support]]
) -> Judgment:
    """It is sure if it stands with its doubtful claims all supported, and with none of them."""
    judgment = metric([Claim(text, s.supported, s.reason) for text, s in supports])
    lowest = metric([Claim(text, s.score >= SURE) for text, s in supports])
    highest = metric([Claim(text, s.score > 1 - SURE) for text, s in supports])
    return replace(judgment, sure=lowest.passed == judgment.passed == highest.passed)


def _keys_of(text: str) -> set[str]:
    return {key for sentence in sentences(text) for key in keys(sentence)}


def _statements_of_reference(asked: Submission) -> list[str]:
    reference = asked.references[0] if asked.references else asked.answer
    if texts := [text for text in claims(reference) if terms(substance(text))]:
        return texts
    raise JudgeError("the reference states nothing to look for; give a `context_reference`")
