"""Judges that stand in front of another: the cache, fitted thresholds and escalation."""

from abc import ABC, abstractmethod
from collections.abc import Callable

from goldgate.judges.protocol import Judge, Judgment, Submission

Scrub = Callable[[str], str]


class JudgeWrapper(ABC):
    """Describes itself as the judge within does, and passes `scrub` down to any cache."""

    cacheable = False

    def __init__(self, inner: Judge) -> None:
        self.inner = inner
        self.name, self.fingerprint = inner.name, inner.fingerprint
        self.rubrics = getattr(inner, "rubrics", ())
        self.together = getattr(inner, "together", ())
        self.approximates = getattr(inner, "approximates", {})
        self.earlier_fingerprints = earlier_fingerprints(inner)

    def can_judge(self, check: str) -> bool:
        return self.inner.can_judge(check)

    @abstractmethod
    async def judge(self, submission: Submission, scrub: Scrub | None = None) -> Judgment: ...


async def ask_judge(judge: Judge, submission: Submission, scrub: Scrub | None) -> Judgment:
    """`scrub` is applied to the judge's words before they are cached."""
    if isinstance(judge, JudgeWrapper):
        return await judge.judge(submission, scrub)
    return await judge.judge(submission)


def earlier_fingerprints(judge: Judge) -> tuple[str, ...]:
    """Those that `rules` or `local` had in earlier versions. Other judges have none."""
    return tuple(getattr(judge, "earlier_fingerprints", ()))
