"""Two judges, of which the second is asked only what the first cannot settle."""

from dataclasses import replace

from goldgate.core.fingerprint import fingerprint
from goldgate.core.run import ModelCall
from goldgate.judges.protocol import (
    PAIRWISE,
    FatalJudgeError,
    Judge,
    JudgeError,
    Judgment,
    Submission,
)
from goldgate.judges.wrapper import JudgeWrapper, Scrub, ask_judge


class EscalatingJudge(JudgeWrapper):
    """Each judge has its own cache entries, so changing one never pays for the other again."""

    def __init__(self, first: Judge, second: Judge) -> None:
        super().__init__(first)
        self.second = second
        self.name = f"{first.name} then {second.name}"
        self.fingerprint = fingerprint(["escalate", first.fingerprint, second.fingerprint])
        self.rubrics = (*self.rubrics, *getattr(second, "rubrics", ()))
        self.together = ()  # One unsure metric must not send the sure ones along.
        self.earlier_fingerprints = ()

    def can_judge(self, check: str) -> bool:
        """Pairs are compared by their grades, unless the first judge can compare them."""
        return self.inner.can_judge(check) or (check != PAIRWISE and self.second.can_judge(check))

    async def judge(self, submission: Submission, scrub: Scrub | None = None) -> Judgment:
        if not self.inner.can_judge(submission.check):
            return await self.escalate(submission, scrub)
        try:
            first = await ask_judge(self.inner, submission, scrub)
        except JudgeError as error:
            if isinstance(error, FatalJudgeError) or not self.escalates_errors(submission.check):
                raise
            return await self.escalate(submission, scrub, error.model_calls)
        if first.sure or not self.second.can_judge(submission.check):
            return first
        return await self.escalate(submission, scrub, first.model_calls)

    def escalates_errors(self, check: str) -> bool:
        """An offline judge errs on what it cannot read. Any other's error is a fault to fix."""
        return self.inner.name in ("rules", "local") and self.second.can_judge(check)

    async def escalate(
        self, submission: Submission, scrub: Scrub | None, paid: tuple[ModelCall, ...] = ()
    ) -> Judgment:
        """If the second judge fails, so does the judgment: the first one's guess is never used."""
        try:
            judgment = await ask_judge(self.second, submission, scrub)
        except JudgeError as error:
            error.model_calls = (*paid, *error.model_calls)
            raise
        return replace(judgment, model_calls=(*paid, *judgment.model_calls), escalated=True)
