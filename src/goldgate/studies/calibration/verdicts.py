"""Verdicts on labelled items: asked of a judge as a suite would ask, or read from the file."""

import asyncio
from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace

from goldgate.checks import facts
from goldgate.checks.judge_submissions import submission_for
from goldgate.core.budget import cost_reached
from goldgate.core.errors import describe_exception
from goldgate.core.judge import JudgeUsage
from goldgate.core.run import ModelCall
from goldgate.core.score import Score
from goldgate.judges import (
    FatalJudgeError,
    Judge,
    JudgeError,
    Judgment,
    Submission,
    compare_answers,
)
from goldgate.judges.protocol import CORRECTNESS, PAIRWISE, count_judgment
from goldgate.judges.wrapper import ask_judge
from goldgate.studies.calibration import labels
from goldgate.studies.calibration.labels import LabelledItem

_LEANINGS = {"pass": 1.0, "answer": 1.0, "tie": 0.5, "fail": 0.0, "rival": 0.0}


@dataclass(frozen=True, slots=True)
class Grade:
    """With no verdict it is an error, which `reason` explains."""

    reason: str
    verdict: str | None = None
    score: float | None = None
    orders: tuple[str, str] | None = None
    by_judge: bool = True
    judgment: Judgment | None = None

    @classmethod
    def of(cls, judgment: Judgment) -> "Grade":
        verdict = "pass" if judgment.passed else "fail"
        return cls(judgment.reason, verdict, judgment.score, judgment=judgment)


def submission_for_item(item: LabelledItem, check: str) -> Submission | Grade:
    """What a suite would show its judge, or what it would conclude without asking."""
    case, run = item.case, item.run
    if item.rival is not None:
        return _pair_question(item, check)
    if check == CORRECTNESS and case.reference_answer:
        for score in (facts.answer_correctness(case, run), facts.forbidden_facts(case, run)):
            if isinstance(score, Score) and score.status == "fail":
                return _settled(score)
    if item.conversation:
        run = replace(run, tool_calls=[])  # Its calls are known, and stand in the conversation.
    asked = submission_for(check, case, run, case.rubric)
    if isinstance(asked, Score):
        return _settled(asked)
    return replace(
        asked, conversation=item.conversation, grade_conversation=bool(item.conversation)
    )


def _pair_question(item: LabelledItem, check: str) -> Submission | Grade:
    """An empty answer is still one of a pair, and a judge that compares needs no reference."""
    case, run = item.case, replace(item.run, answer="?")
    asked = submission_for(check, case, run, case.rubric)
    if isinstance(asked, Score):
        asked = submission_for(PAIRWISE, case, run, case.rubric)
    if isinstance(asked, Score):
        return _settled(asked)
    return replace(asked, check=check, answer=item.run.answer or "", rival=item.rival)


def _settled(score: Score) -> Grade:
    if score.status == "fail":
        return Grade(score.reason, "fail", 0.0, by_judge=False)
    return Grade(f"the judge could not be asked: {score.reason}", by_judge=False)


def recorded_grade(item: LabelledItem) -> Grade:
    """A blank or unreadable verdict is an error of the judge's, and is never guessed at."""
    if not item.recorded or None in item.recorded:
        return Grade("no verdict is recorded")
    read = labels.read_grade if item.rival is None else labels.read_choice
    try:
        verdicts = [read(each) for each in item.recorded]
    except ValueError as error:
        return Grade(f"the recorded verdict {error}")
    reason = item.recorded_reason or ""
    if item.rival is not None and len(verdicts) == 2:
        return _of_both_orders(verdicts[0], verdicts[1], reason)
    score = _LEANINGS[verdicts[0]] if item.recorded_score is None else item.recorded_score
    return Grade(reason, verdicts[0], score)


def _of_both_orders(first: str, second: str, reason: str) -> Grade:
    score = (_LEANINGS[first] + _LEANINGS[second]) / 2
    return Grade(reason, first if first == second else "tie", score, (first, second))


def position_bias(orders: tuple[str, str]) -> float:
    """Above zero when `answer` did better shown first than shown second."""
    return _LEANINGS[orders[0]] - _LEANINGS[orders[1]]


@dataclass(slots=True, kw_only=True)
class GradingOptions:
    """How judges are asked. Those of one study share it, and so share its budget."""

    at_once: int
    budget: float | None = None
    scrub: Callable[[str], str] | None = None
    progress: Callable[[int, int], None] = lambda done, total: None
    spent: float = 0.0


class Grader:
    """A judge that counts what it takes, and stops at a refused key or a spent budget."""

    def __init__(self, judge: Judge, terms: GradingOptions) -> None:
        self._inner, self._terms = judge, terms
        self.name, self.fingerprint = judge.name, judge.fingerprint
        self.usage = JudgeUsage()
        self.stopped: str | None = None

    def can_judge(self, check: str) -> bool:
        return self._inner.can_judge(check)

    def use(self, judge: Judge) -> None:
        """Go on with another form of the judge, and the same count of what it took."""
        self._inner = judge

    async def judge(self, submission: Submission) -> Judgment:
        terms = self._terms
        self.stopped = self.stopped or cost_reached(terms.budget, terms.spent)
        if self.stopped:
            raise JudgeError(self.stopped)
        try:
            judgment = await ask_judge(self._inner, submission, terms.scrub)
        except JudgeError as error:
            self._count(error.model_calls)
            if isinstance(error, FatalJudgeError):
                self.stopped = str(error)
            raise
        self._count(judgment.model_calls)
        count_judgment(self.usage, judgment)
        return judgment

    def _count(self, calls: Sequence[ModelCall]) -> None:
        self.usage.count(calls)
        self._terms.spent += sum(call.cost or 0 for call in calls)

    async def grade_all(self, questions: Sequence[Submission | Grade]) -> list[Grade]:
        grades: dict[int, Grade] = {}
        waiting = enumerate(questions)

        async def work() -> None:
            for index, asked in waiting:
                grades[index] = asked if isinstance(asked, Grade) else await self._grade(asked)
                self._terms.progress(len(grades), len(questions))
                await asyncio.sleep(0)  # A judge that never waits would keep Ctrl-C from landing.

        await asyncio.gather(*(work() for _ in range(min(self._terms.at_once, len(questions)))))
        return [grades[index] for index in range(len(questions))]

    async def _grade(self, asked: Submission) -> Grade:
        try:
            if asked.rival is not None:
                preference = await compare_answers(self, replace(asked, rival=None), asked.rival)
                return _of_both_orders(*preference.orders, preference.reason)
            judgment = await self.judge(asked)
        except Exception as error:
            return Grade(describe_exception(error))
        return Grade.of(judgment)
