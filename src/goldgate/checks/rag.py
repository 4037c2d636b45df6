"""The four RAG metrics of a run, in as few requests as the judge allows."""

from collections.abc import Mapping
from dataclasses import replace
from typing import Any

from goldgate.checks.judge_submissions import score_of, submission_for, with_judgment
from goldgate.checks.model_graded import JudgeRunner
from goldgate.checks.scores import exception_score
from goldgate.core.case import Case
from goldgate.core.judge import JudgeContext, JudgeRequest
from goldgate.core.rag import TARGETS
from goldgate.core.run import Run
from goldgate.core.score import FailureClass, Score
from goldgate.judges.protocol import (
    FAITHFULNESS,
    PRECISION,
    RECALL,
    RELEVANCY,
    Judgment,
    Submission,
)
from goldgate.judges.rag import ROUNDING
from goldgate.text.claims import claims

_FAILURES: dict[str, FailureClass] = {
    RECALL: "retrieval_miss",
    PRECISION: "retrieval_miss",
    RELEVANCY: "wrong_answer",
}
_NO_CLAIMS = Score("skip", reason="the answer makes no claim", judged="pass")


async def rag_scores(
    judging: JudgeRunner,
    requests: Mapping[str, JudgeRequest],
    case: Case,
    run: Run,
    judge_context: JudgeContext,
) -> dict[str, Score]:
    """A score for each request, under the same name."""
    try:
        checks = [
            check for check in TARGETS if any(each.check == check for each in requests.values())
        ]
        asked = {check: submission_for(check, case, run) for check in checks}
        found = await _judgments(judging, asked, judge_context)
        return {
            name: _score(request, asked[check], found[check], judging, run)
            for name, request in requests.items()
            for check in [request.check]
        }
    except Exception as error:
        return dict.fromkeys(
            requests, Score("error", reason=exception_score(error).reason, judged="error")
        )


def only_measured(name: str, score: Score) -> Score:
    """A useful chunk that is not first is no miss, unless the suite says so by listing it."""
    failure = None if name == PRECISION and score.value else score.failure
    return replace(score, decides=False, failure=failure)


async def _judgments(
    judging: JudgeRunner, asked: Mapping[str, Submission | Score], judge_context: JudgeContext
) -> dict[str, Judgment | Score]:
    found: dict[str, Judgment | Score] = {k: v for k, v in asked.items() if isinstance(v, Score)}
    waiting = [each for each in asked.values() if isinstance(each, Submission)]
    together = getattr(judging.judge, "together", ())
    while waiting:
        submission = _merged([each for each in waiting if each.check in together]) or waiting[0]
        outcome = await judging.judgment(submission, judge_context)
        found[submission.check] = outcome
        for check in submission.also:
            found[check] = outcome if isinstance(outcome, Score) else outcome.also[check]
        waiting = [each for each in waiting if each.check not in found]
    return found


def _merged(submissions: list[Submission]) -> Submission | None:
    """The first, with those that need no other evidence. Faithfulness may have tool results too."""
    if not submissions:
        return None
    first, *rest = submissions
    evidence = {text for text in first.contexts if text.strip()}
    rest = [each for each in rest if each.check != FAITHFULNESS or set(each.contexts) == evidence]
    return replace(first, also=tuple(each.check for each in rest))


def _score(
    request: JudgeRequest,
    asked: Submission | Score,
    found: Judgment | Score,
    judging: JudgeRunner,
    run: Run,
) -> Score:
    if isinstance(found, Score):
        settled = request.check != FAITHFULNESS and found.value is not None
        return _held_to_target(request, found, run) if settled else found
    assert isinstance(asked, Submission)
    if request.check != FAITHFULNESS:
        details = _details(request.check, found)
        score = Score("pass", found.score, found.reason, details=details)
        score = _held_to_target(request, score, run)
        score = with_judgment(score, found)
    elif found.passed and not found.claims and not claims(asked.answer):
        return _NO_CLAIMS
    else:
        held = [claim.supported for claim in found.claims]
        nearly_all = TARGETS[FAITHFULNESS] * len(held) - ROUNDING <= sum(held) < len(held)
        if request.threshold is None and nearly_all:
            request = replace(request, threshold=TARGETS[FAITHFULNESS])
        score = score_of(found, request, asked)
    if approximation := judging.approximation(request.check, found):
        score = replace(score, details={**(score.details or {}), "approximation": approximation})
    return score


def _details(check: str, judgment: Judgment) -> dict[str, Any] | None:
    key, verdict = {
        RECALL: ("claims", "supported"),
        PRECISION: ("chunks", "useful"),
        RELEVANCY: ("questions", "committed"),
    }[check]
    verdicts = [{"text": c.text, verdict: c.supported, "reason": c.reason} for c in judgment.claims]
    return {key: verdicts} if verdicts else None


def _held_to_target(request: JudgeRequest, score: Score, run: Run) -> Score:
    check, value = request.check, score.value or 0.0
    target = TARGETS[check] if request.threshold is None else request.threshold
    if value >= target - ROUNDING:
        return replace(score, status="pass", failure=None)
    reason = f"expected at least {target:g}; scored {value:.3g}: {score.reason}"
    failure = "refusal" if check == RELEVANCY and run.declined else _FAILURES[check]
    return replace(score, status="fail", reason=reason, failure=failure)
