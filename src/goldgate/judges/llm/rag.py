"""Several RAG metrics in one request, so that the contexts are sent once."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import replace
from typing import Any

from goldgate.judges import rag
from goldgate.judges.llm.prompts import FINDINGS, TEXT, build_request, enum_schema, object_schema
from goldgate.judges.llm.replies import (
    UnreadableError,
    Verdict,
    extract_verdict,
    judgment_from_claims,
    read_choice,
    read_claims,
    read_text,
)
from goldgate.judges.llm.rubrics import Rubric
from goldgate.judges.protocol import (
    FAITHFULNESS,
    PRECISION,
    QUESTIONS,
    RECALL,
    RELEVANCY,
    Claim,
    Judgment,
    Submission,
)
from goldgate.models import Request
from goldgate.text.sentences import sentences

QUESTIONS_DRAWN = 3
USES = ("useful", "useless")
COMMITMENTS = ("committed", "noncommittal")
DEGREES = {"relevant": 1.0, "partly": 0.5, "irrelevant": 0.0}


def _list_of(verdicts: Sequence[str], **fields: Any) -> dict[str, Any]:
    return {
        "type": "array",
        "items": object_schema(**fields, reason=TEXT, verdict=enum_schema(verdicts)),
    }


_NUMBER = {"type": "integer"}
_CLAIMS = _list_of(FINDINGS, sentence=_NUMBER, text=TEXT)
_SPLIT = (
    'a list of the claims in every numbered sentence of the {}, each with "sentence" (its '
    'number), "text", "reason" (a few words), "verdict" (supported, unsupported or no_claim).'
)
# For each check: its key in the reply, what that holds, and its schema.
_PARTS = {
    FAITHFULNESS: ("claims", f"{_SPLIT.format('answer')} Only contexts are evidence.", _CLAIMS),
    RECALL: ("reference_claims", _SPLIT.format("reference"), _CLAIMS),
    PRECISION: (
        "contexts",
        'a list with, for every context, "context" (its number), "reason" (a few words), '
        '"verdict" (useful or useless).',
        _list_of(USES, context=_NUMBER),
    ),
    RELEVANCY: (
        "relevancy",
        'an object with "reason" and "verdict" (relevant, partly or irrelevant).',
        object_schema(reason=TEXT, verdict=enum_schema(list(DEGREES))),
    ),
    QUESTIONS: (
        "questions",
        f"a list of {QUESTIONS_DRAWN} questions that the answer could be the reply to, in its own "
        'language, each with "text", "reason" and "verdict" (noncommittal if the answer is '
        "evasive or vague, else committed).",
        _list_of(COMMITMENTS, text=TEXT),
    ),
}


def is_rag(submission: Submission) -> bool:
    return bool(submission.also) or submission.check in _PARTS.keys() - {FAITHFULNESS}


def rag_request(submission: Submission, rubrics: Mapping[str, Rubric]) -> Request:
    checks = (submission.check, *submission.also)
    parts = [
        f'"{key}": {holds}\n{rubrics[check].text if check in rubrics else ""}'.strip()
        for check in checks
        for key, holds, _ in [_PARTS[check]]
    ]
    schema = object_schema(**{_PARTS[check][0]: _PARTS[check][2] for check in checks})
    data = _data(submission, checks)
    items = sum(len(data.get(key, ())) for key in ("contexts", "reference", "answer"))
    return build_request(["Reply in JSON, with these keys.", *parts], data, schema, items)


def _data(submission: Submission, checks: Sequence[str]) -> dict[str, Any]:
    answer = _numbered(sentences(submission.answer))
    if submission.check == QUESTIONS:  # Shown the query, a model would only repeat it.
        return {"answer": answer}
    data: dict[str, Any] = {"query": submission.query}
    if set(checks) != {RELEVANCY}:
        origins = dict(enumerate(submission.origins))
        data["contexts"] = _numbered(
            [
                {"from": origins[place], "text": text} if origins.get(place) else text
                for place, text in enumerate(submission.contexts)
            ]
        )
    if submission.references:
        data["reference"] = _numbered(sentences(submission.references[0]))
    if FAITHFULNESS in checks or RELEVANCY in checks or not submission.references:
        data["answer"] = answer
    return data


def _numbered(items: Sequence[Any]) -> dict[int, Any]:
    return dict(enumerate(items, start=1))


def read_rag(reply: str, submission: Submission, shown: str) -> Judgment:
    checks = (submission.check, *submission.also)
    found = extract_verdict(reply, _PARTS[checks[0]][0], shown)
    judgments = {}
    for check in checks:
        key = _PARTS[check][0]
        try:
            judgments[check] = _READERS[check](found.get(key), submission)
        except UnreadableError as error:
            raise UnreadableError(f'under "{key}", {error}') from None
    return replace(judgments.pop(submission.check), also=judgments)


def _objects(listed: Any) -> list[Verdict]:
    if not isinstance(listed, list) or not all(isinstance(item, dict) for item in listed):
        raise UnreadableError("there is no list of objects")
    return listed


def _faithfulness(listed: Any, submission: Submission) -> Judgment:
    return judgment_from_claims(read_claims(_objects(listed), sentences(submission.answer)))


def _recall(listed: Any, submission: Submission) -> Judgment:
    return rag.context_recall(read_claims(_objects(listed), sentences(submission.references[0])))


def _precision(listed: Any, submission: Submission) -> Judgment:
    by_number = {str(item.get("context")): item for item in _objects(listed)}
    numbers = [str(number) for number in _numbered(submission.contexts)]
    if len(listed) != len(numbers) or by_number.keys() != set(numbers):
        raise UnreadableError(f"there is not one verdict for each of contexts 1 to {len(numbers)}")
    verdicts = [
        Claim(f"context {number}", read_choice(item, USES) == USES[0], read_text(item, "reason"))
        for number in numbers
        for item in [by_number[number]]
    ]
    return rag.context_precision(verdicts)


def _relevancy(verdict: Any, submission: Submission) -> Judgment:
    if not isinstance(verdict, dict):
        raise UnreadableError("there is no object")
    degree = read_choice(verdict, list(DEGREES))
    return rag.graded(RELEVANCY, DEGREES[degree], read_text(verdict, "reason") or degree)


def _questions(listed: Any, submission: Submission) -> Judgment:
    drawn = [
        Claim(read_text(item, "text"), read_choice(item, COMMITMENTS) == COMMITMENTS[0])
        for item in _objects(listed)[:QUESTIONS_DRAWN]
    ]
    if len(drawn) < QUESTIONS_DRAWN or not all(question.text for question in drawn):
        raise UnreadableError(f"there are not {QUESTIONS_DRAWN} questions")
    return Judgment(True, 1.0, "questions were drawn from the answer", tuple(drawn))


_READERS: dict[str, Callable[[Any, Submission], Judgment]] = {
    FAITHFULNESS: _faithfulness,
    RECALL: _recall,
    PRECISION: _precision,
    RELEVANCY: _relevancy,
    QUESTIONS: _questions,
}
