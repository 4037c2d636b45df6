"""Answer relevancy by embeddings, added to any judge."""

from dataclasses import replace
from typing import Any

from goldgate.core.fingerprint import fingerprint
from goldgate.judges import rag
from goldgate.judges.cache import key_of
from goldgate.judges.custom import as_judge_error
from goldgate.judges.protocol import QUESTIONS, RELEVANCY, Claim, Judge, Judgment, Submission
from goldgate.judges.wrapper import earlier_fingerprints
from goldgate.models.embeddings import cosine
from goldgate.models.protocol import Embedder
from goldgate.text.claims import claims

_WITHOUT_QUESTIONS = "the answer itself is embedded, in place of questions drawn from it"


class EmbeddingJudge:
    """Leaves every other check to the judge that it extends."""

    def __init__(self, base: Judge, embedder: Embedder) -> None:
        self._base, self._embedder = base, embedder
        self.name, self.rubrics = base.name, getattr(base, "rubrics", ())
        self.fingerprint = fingerprint([base.fingerprint, embedder.identity])
        self.earlier_fingerprints = tuple(
            fingerprint([each, embedder.identity]) for each in earlier_fingerprints(base)
        )
        self.cacheable = getattr(base, "cacheable", True)
        together = getattr(base, "together", ())
        self.together = [check for check in together if check != RELEVANCY]
        self._draws_questions = RELEVANCY in together
        self.approximates = dict(getattr(base, "approximates", {}))
        self.approximates[RELEVANCY] = "" if self._draws_questions else _WITHOUT_QUESTIONS

    def can_judge(self, check: str) -> bool:
        return check == RELEVANCY or self._base.can_judge(check)

    def cache_key(self, submission: Submission) -> Any:
        if submission.check == RELEVANCY:
            return [self.fingerprint, submission.query, submission.answer]
        narrow = getattr(self._base, "cache_key", None)
        return narrow(submission) if narrow else [self._base.fingerprint, key_of(submission)]

    async def judge(self, submission: Submission) -> Judgment:
        if submission.check != RELEVANCY:
            return await self._base.judge(submission)
        drawn = await self._questions(submission)
        texts = [submission.query, *(question.text for question in drawn.claims)]
        try:
            (query, *others), calls = await self._embedder.embed(texts)
            cosines = [cosine(query, other) for other in others]
        except Exception as error:
            failure = as_judge_error(error)
            failure.model_calls = drawn.model_calls
            raise failure from None
        judgment = rag.answer_relevancy(drawn.claims, cosines)
        if not self._draws_questions and judgment.score:
            judgment = replace(judgment, reason="that is the cosine of the query and the answer")
        return replace(judgment, model_calls=(*drawn.model_calls, *calls))

    async def _questions(self, submission: Submission) -> Judgment:
        answer = submission.answer
        if self._draws_questions:
            return await self._base.judge(Submission(check=QUESTIONS, query="", answer=answer))
        return Judgment(True, 1.0, "", (Claim(answer, bool(claims(answer))),))
