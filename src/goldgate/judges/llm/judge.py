"""Asking a model for a judgment, within bounds of tries, time and size."""

from collections.abc import Mapping
from dataclasses import asdict, replace
from functools import partial
from pathlib import Path
from types import MappingProxyType
from typing import Any

from goldgate.core.errors import Fault, InputError
from goldgate.core.fingerprint import fingerprint
from goldgate.core.judge import CONVERSATION_CHECKS
from goldgate.core.rag import TARGETS
from goldgate.core.run import ModelCall
from goldgate.judges.custom import judge_within
from goldgate.judges.fingerprint import code_fingerprint
from goldgate.judges.llm.prompts import MOST_OUTPUT_TOKENS, judge_request
from goldgate.judges.llm.rag import is_rag, rag_request, read_rag
from goldgate.judges.llm.replies import UnreadableError, judgment_from_claims, read_judgment
from goldgate.judges.llm.rubrics import load_rubrics
from goldgate.judges.protocol import (
    CORRECTNESS,
    FAITHFULNESS,
    PRECISION,
    QUESTIONS,
    RECALL,
    RELEVANCY,
    RUBRIC,
    TIME_LIMIT,
    Claim,
    JudgeError,
    Judgment,
    Submission,
)
from goldgate.models import Message, Model, Reply, Request, load_model, model_fingerprint
from goldgate.text.sentences import sentences

VERSION = 2
"""Raise it with any change to how a reply becomes a judgment."""

TRIES = 3
LONGEST_PROMPT = 400_000
ECHOED_CHARACTERS = 1000


class ModelJudge:
    """Grades with any model. `rubrics` maps checks to Markdown files or built-in names."""

    together = tuple(TARGETS)
    approximates = MappingProxyType(
        {RELEVANCY: "the model rates it directly, as the judge has no `embeddings`"}
    )

    def __init__(
        self,
        model: Model | str | Mapping[str, Any],
        rubrics: Mapping[str, str | Path] | None = None,
        *,
        folder: Path | str = ".",
        time_limit: float = TIME_LIMIT,
    ) -> None:
        self.rubrics = load_rubrics(rubrics, Path(folder))
        self.model = load_model(model, folder)
        if not isinstance(getattr(self.model, "name", None), str):
            raise InputError(Fault("the judge's model has no `name`", "Give it one, as text."))
        self.name = self.model.name
        self._time_limit = time_limit
        self._identity = [VERSION, model_fingerprint(self.model)]
        if not hasattr(self.model, "identity"):
            self._identity.append(code_fingerprint(self.model))
        # Rubrics that were added to Goldgate later must not void the baselines made before.
        covered = self.rubrics.keys() - (set(CONVERSATION_CHECKS) - set(rubrics or ()))
        blanks = [
            Submission(check=c, query="", answer="", conversation=()) for c in sorted(covered)
        ]
        self.fingerprint = fingerprint([[each.check, self.cache_key(each)] for each in blanks])

    def can_judge(self, check: str) -> bool:
        return check in self.rubrics

    def cache_key(self, submission: Submission) -> Any:
        """The model and the very request, so that editing one rubric keeps the others' entries."""
        request = asdict(self._request(submission))
        del request["max_reasoning_tokens"]  # It is always the same, and older keys lack it.
        checks = (submission.check, *submission.also)
        versions = [self.rubrics[check].version for check in checks if check != QUESTIONS]
        return [self._identity, *versions, request]

    async def judge(self, submission: Submission) -> Judgment:
        request = self._request(submission)
        if settled := _without_asking(submission):
            return settled
        if len(request.messages[0].text) > LONGEST_PROMPT:
            raise JudgeError(f"the answer and its contexts are over {LONGEST_PROMPT:,} characters")
        calls: list[ModelCall] = []
        try:
            ask = partial(self._asked, request, submission, calls)
            judgment = await judge_within(self._time_limit, ask)
        except JudgeError as failure:
            failure.model_calls = tuple(calls)
            raise
        return replace(judgment, model_calls=tuple(calls))

    def _request(self, submission: Submission) -> Request:
        if is_rag(submission):
            return rag_request(submission, self.rubrics)
        if not self.can_judge(submission.check):
            raise JudgeError(f"the judge has no rubric for {submission.check}")
        rubric = self.rubrics[submission.check]
        if rubric.contexts and not submission.contexts_known:
            raise JudgeError("the rubric needs `contexts` or tool results, which the run lacks")
        if (
            rubric.conversation or submission.grade_conversation
        ) and submission.conversation is None:
            raise JudgeError("the rubric needs each turn's `tool_calls`, which the run lacks")
        return judge_request(submission, rubric)

    async def _asked(
        self, request: Request, submission: Submission, calls: list[ModelCall]
    ) -> Judgment:
        shown = request.messages[0].text
        for _ in range(TRIES):
            reply = await self.model.complete(request)
            calls.append(reply.call)
            if reply.stop_reason in ("refusal", "context_window"):
                raise JudgeError(f"the judge gave no verdict; it stopped for {reply.stop_reason}")
            try:
                if reply.stop_reason != "end":
                    raise UnreadableError("it was cut off")
                read = read_rag if is_rag(submission) else read_judgment
                return read(reply.text, submission, shown)
            except UnreadableError as error:
                problem = str(error)
            request = _again(request, reply, problem)
        raise JudgeError(f"the judge's reply was unusable {TRIES} times: {problem}")


def _without_asking(submission: Submission) -> Judgment | None:
    """What is settled, or could never be, whatever a model might say."""
    if submission.check == RECALL and not sentences("".join(submission.references[:1])):
        raise JudgeError("there is no reference to look for in the contexts")
    if submission.check == PRECISION and not submission.contexts:
        raise JudgeError("there is no context to rank")
    if submission.check == FAITHFULNESS:
        if not (parts := sentences(submission.answer)):
            raise JudgeError("the answer has no claim to check")
        if not any(context.strip() for context in submission.contexts):
            return judgment_from_claims(
                [Claim(part, False, "there is no context") for part in parts]
            )
    expected = submission.references or submission.expected_facts or submission.forbidden_facts
    if submission.check == CORRECTNESS and not expected:
        raise JudgeError("there is no reference answer or fact to grade the answer by")
    if submission.check == RUBRIC and not submission.criterion:
        raise JudgeError("there is no criterion to grade the answer by")
    return None


def _again(request: Request, reply: Reply, problem: str) -> Request:
    """The same request would bring the same reply, so the judge is told what was wrong."""
    allowance = request.max_output_tokens * (2 if reply.stop_reason == "max_tokens" else 1)
    correction = f"That reply is unusable: {problem}. Give only the JSON, briefly and in full."
    said = Message("assistant", reply.text[:ECHOED_CHARACTERS].strip() or "(nothing)")
    return replace(
        request,
        messages=[*request.messages, said, Message("user", correction)],
        max_output_tokens=min(allowance, MOST_OUTPUT_TOKENS),
    )
