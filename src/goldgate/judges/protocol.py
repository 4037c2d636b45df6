"""What every judge is asked, and what it answers."""

from dataclasses import dataclass, field
from typing import Any, Protocol

from goldgate.core.case import Fact
from goldgate.core.errors import GoldgateError
from goldgate.core.judge import JudgeUsage
from goldgate.core.run import ModelCall

CORRECTNESS = "answer_correctness"
FAITHFULNESS = "faithfulness"
RECALL = "context_recall"
PRECISION = "context_precision"
RELEVANCY = "answer_relevancy"
QUESTIONS = "questions of an answer"
"""No check, but the step of answer relevancy that a language model takes."""
RUBRIC = "rubric"
PAIRWISE = "pairwise"

SURE = 0.85
"""A judgment is sure from this confidence up."""

TIME_LIMIT = 300.0
"""Seconds for one judgment by a model or by the user's own judge, retries included."""


class JudgeError(GoldgateError):
    """No judgment could be reached. It becomes an `error` score, never a pass or a fail."""

    def __init__(self, message: str, model_calls: tuple[ModelCall, ...] = ()) -> None:
        super().__init__(message)
        self.model_calls = model_calls


class FatalJudgeError(JudgeError):
    """No later judgment can succeed, as after a refused key, so the suite stops."""


@dataclass(frozen=True, slots=True, kw_only=True)
class Submission:
    """One answer to grade, with all that may affect the grade."""

    check: str
    """Such as `answer_correctness`, `faithfulness` or `rubric`."""
    query: str
    answer: str
    references: tuple[str, ...] = ()
    """Right answers, of which one is enough."""
    expected_facts: tuple[Fact, ...] = ()
    forbidden_facts: tuple[Fact, ...] = ()
    contexts: tuple[str, ...] = ()
    """Retrieved chunks and tool results; structured ones as JSON text."""
    criterion: str | None = None
    """The text of a rubric."""
    origins: tuple[str, ...] = ()
    """For each context, the document or the tool call that gave it; blank when unknown."""
    contexts_known: bool = True
    """False when the run does not say what the agent was shown."""
    rival: str | None = None
    """For `pairwise`, the answer shown second. A score of 1 prefers `answer`; 0.5 is a tie."""
    also: tuple[str, ...] = ()
    """Further checks to grade in the same request, of those that the judge takes `together`."""
    conversation: tuple[dict[str, Any], ...] | None = field(default=None, hash=False)
    """For a rubric, each turn's messages and tool calls; None when the calls are unknown."""
    grade_conversation: bool = False
    """True when the criterion is about all of `conversation`, and not only the answer."""


@dataclass(frozen=True, slots=True)
class Claim:
    """One statement of an answer, in the answer's own words where the judge can give them."""

    text: str
    supported: bool
    reason: str = ""


@dataclass(frozen=True, slots=True)
class Judgment:
    """`score` lies between 0 and 1, and is higher the better the answer."""

    passed: bool
    score: float
    reason: str
    claims: tuple[Claim, ...] = ()
    model_calls: tuple[ModelCall, ...] = ()
    cached: bool = False
    also: "dict[str, Judgment]" = field(default_factory=dict, hash=False)
    """One for each of the submission's further checks."""
    confidence: float | None = None
    """The probability that `passed` is right, from a judge that can tell."""
    sure: bool = True
    """False when the judge would rather that a better one decided."""
    escalated: bool = False
    """True when it is the second judge's, as the first was unsure."""


def count_judgment(usage: JudgeUsage, judgment: Judgment) -> None:
    usage.judgments += 1
    usage.cache_hits += judgment.cached
    usage.unsure += not judgment.sure
    usage.escalated += judgment.escalated


class Judge(Protocol):
    """Grades answers. Any number of calls may be in flight at once."""

    @property
    def name(self) -> str: ...

    @property
    def fingerprint(self) -> str:
        """Changes with anything that could change a judgment: model, prompts, thresholds."""

    def can_judge(self, check: str) -> bool: ...

    async def judge(self, submission: Submission) -> Judgment:
        """Raises JudgeError when it cannot reach a judgment."""
