"""The checks that need a judge. A suite that has none never loads one."""

import contextlib
from collections.abc import Callable, Collection
from functools import cached_property, partial
from typing import TYPE_CHECKING

from goldgate.checks.parameters import Phrase, Share
from goldgate.checks.scores import exception_score
from goldgate.core.case import Case, Expectations
from goldgate.core.errors import InputError
from goldgate.core.judge import (
    CITATION_SUPPORT,
    CONVERSATION_CHECKS,
    JudgeContext,
    JudgeRequest,
    JudgeUsage,
)
from goldgate.core.run import Run
from goldgate.core.score import Score

if TYPE_CHECKING:
    from goldgate.judges import Judge, Judgment, Submission


def rag_metric(name: str) -> Callable[..., JudgeRequest]:
    def check(case: Case, run: Run, *, threshold: Share | None = None) -> JudgeRequest:
        return JudgeRequest(name, threshold=threshold)

    return check


def rubric(
    case: Case,
    run: Run,
    *,
    criterion: Phrase | None = None,
    negate: bool = False,
    threshold: Share | None = None,
    conversation: bool = False,
) -> JudgeRequest:
    return JudgeRequest("rubric", criterion, negate, threshold, conversation)


def stated_requests(stated: Expectations) -> list[JudgeRequest]:
    asked = {"answer_correctness": stated.reference_answer, "rubric": stated.rubric}
    return [JudgeRequest(check) for check, field in asked.items() if field]


class JudgeRunner:
    """Puts requests to a judge that is loaded when first needed, `rules` by default."""

    def __init__(
        self,
        load: "Callable[[], Judge] | None" = None,
        rubrics: Collection[str] = (),
        *,
        escalates: bool = False,
    ) -> None:
        self._load = load
        self.rubrics = rubrics
        """The checks that the suite file gives rubrics for."""
        self.escalates = escalates
        """Whether there is a second judge, which any unsure decline may need."""

    @cached_property
    def judge(self) -> "Judge":
        from goldgate.judges import load_judge

        return (self._load or load_judge)()

    def approximation(self, check: str, judgment: "Judgment") -> str | None:
        """Where the judge that gave this judgment departs from the metric's definition."""
        judge = getattr(self.judge, "second", self.judge) if judgment.escalated else self.judge
        return getattr(judge, "approximates", {}).get(check) or None

    def can_escalate(self, check: str) -> bool:
        second = getattr(self.judge, "second", None) if self.escalates else None
        return second is not None and second.can_judge(check)

    def has_rubric(self, name: str) -> bool:
        if name == "pairwise":
            return False
        if name in CONVERSATION_CHECKS:
            return True
        with contextlib.suppress(InputError):  # the unknown name is the fault to report
            return name in self.rubrics or name in getattr(self.judge, "rubrics", ())
        return False

    def lack(self, check: str) -> str | None:
        """Why the judge cannot grade this check, if it cannot."""
        if self.judge.can_judge("faithfulness" if check == CITATION_SUPPORT else check):
            return None
        return (
            f"the judge '{self.judge.name}' cannot grade {check}, which needs a model judge, "
            "such as `judge: openai:MODEL`"
        )

    async def answer(
        self, request: JudgeRequest, case: Case, run: Run, judge_context: JudgeContext
    ) -> Score:
        from goldgate.checks.citation_support import judge_citations
        from goldgate.checks.judge_submissions import score_of, submission_for

        try:
            if request.check == CITATION_SUPPORT:
                ask = partial(self.judgment, judge_context=judge_context)
                return await judge_citations(request, case, run, ask)
            submission = submission_for(
                request.check, case, run, request.criterion, conversation=request.conversation
            )
            if isinstance(submission, Score):
                return submission
            judgment = await self.judgment(submission, judge_context)
            if isinstance(judgment, Score):
                return judgment
            return score_of(judgment, request, submission)
        except Exception as error:
            return Score("error", reason=exception_score(error).reason, judged="error")

    async def judgment(
        self, submission: "Submission", judge_context: JudgeContext, *, escalate: bool = False
    ) -> "Judgment | Score":
        """The judgment, counted in the context's usage, or the error that stands for it."""
        from goldgate.judges import FatalJudgeError, JudgeError
        from goldgate.judges.escalation import EscalatingJudge
        from goldgate.judges.protocol import count_judgment
        from goldgate.judges.wrapper import ask_judge

        if judge_context.barred:
            judge_context.stopped = judge_context.barred
        if reason := judge_context.barred or self.lack(submission.check):
            return Score("error", reason=reason, judged="error")
        usage = judge_context.usage = judge_context.usage or JudgeUsage(self.judge.name)
        try:
            if escalate and isinstance(self.judge, EscalatingJudge):
                judgment = await self.judge.escalate(submission, judge_context.scrub)
            else:
                judgment = await ask_judge(self.judge, submission, judge_context.scrub)
        except JudgeError as error:
            usage.count(error.model_calls)
            if isinstance(error, FatalJudgeError):
                judge_context.stopped = judge_context.barred = str(error)
            return Score("error", reason=str(error), judged="error")
        count_judgment(usage, judgment)
        usage.count(judgment.model_calls)
        return judgment
