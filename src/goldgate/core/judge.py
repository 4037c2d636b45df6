"""What the rest of Goldgate knows of judges, without importing any."""

from collections.abc import Callable, Iterable
from dataclasses import dataclass

from goldgate.core.errors import Fault, InputError
from goldgate.core.run import STAND_IN, ModelCall

NO_JUDGE = "none"
"""The judge's fingerprint in a suite that judges nothing."""

GRADING_VERSION = 2
"""Raised with any release that changes how built-in judges, facts or declines grade an answer."""

CONVERSATION_CHECKS = ("task_completion", "action_claims")
"""Those with a built-in rubric for the whole conversation."""
CITATION_SUPPORT = "citation_support"
"""The check that asks the judge about `faithfulness`, one cited sentence at a time."""
DECLINE_SCORES = ("declining", "coverage")
"""The scores that follow from whether a run declines."""

JUDGE_FORMS = "rules, local, a provider's model such as openai:MODEL, or module:object"


@dataclass(slots=True)
class JudgeUsage:
    """What judging took, for one run or for many. Tokens and cost are as far as is known."""

    name: str = ""
    judgments: int = 0
    cache_hits: int = 0
    calls: int = 0
    input_tokens: int = 0
    output_tokens: int = 0
    cost: float = 0.0
    unpriced_calls: int = 0
    """Calls whose cost is unknown, and so is missing from `cost`."""
    unsure: int = 0
    """Judgments that stayed unsure, after any escalation."""
    escalated: int = 0

    def count(self, calls: Iterable[ModelCall]) -> None:
        for call in calls:
            self.calls += 1
            self.input_tokens += call.input_tokens or 0
            self.output_tokens += call.output_tokens or 0
            self.cost += call.cost or 0
            self.unpriced_calls += call.cost is None and not (call.model or "").startswith(STAND_IN)

    def add(self, other: "JudgeUsage") -> None:
        self.name = self.name or other.name
        self.judgments += other.judgments
        self.cache_hits += other.cache_hits
        self.calls += other.calls
        self.input_tokens += other.input_tokens
        self.output_tokens += other.output_tokens
        self.cost += other.cost
        self.unpriced_calls += other.unpriced_calls
        self.unsure += other.unsure
        self.escalated += other.escalated


@dataclass(frozen=True, slots=True)
class JudgeRequest:
    """What a check returns in place of a Score when the rest is for the judge."""

    check: str
    criterion: str | None = None
    negate: bool = False
    threshold: float | None = None
    """The score that passes; None leaves that to the judge."""
    conversation: bool = False
    """Whether a rubric is about the whole conversation and its tool calls."""


@dataclass(slots=True)
class JudgeContext:
    """The terms on which one run is judged, and what came of them."""

    barred: str | None = None
    """Why the judge may not be asked."""
    scrub: Callable[[str], str] | None = None
    """For whatever the judge writes, before it is cached."""
    usage: JudgeUsage | None = None
    stopped: str | None = None
    """Set when a judgment was needed, and neither it nor any later one can be had."""


def total_usage(parts: Iterable[JudgeUsage | None]) -> JudgeUsage | None:
    total = JudgeUsage()
    for part in filter(None, parts):
        total.add(part)
    return total if total.name else None


def judges_differ(one: str, other: str) -> bool:
    """By their fingerprints. Results that no judge touched can be compared with any."""
    return one != other and NO_JUDGE not in (one, other)


def check_judge_name(name: str) -> None:
    kind, _, detail = name.partition(":")
    if name not in ("rules", "local") and not (kind.strip() and detail.strip()):
        raise InputError(Fault(f"there is no judge '{name}'", f"Use {JUDGE_FORMS}."))
