"""A judge whose scores pass from thresholds that were fitted to the user's labels."""

from collections.abc import Mapping
from dataclasses import replace

from goldgate.core.calibration import fitted_fingerprint
from goldgate.judges.escalation import EscalatingJudge
from goldgate.judges.protocol import SURE, Judge, Judgment, Submission
from goldgate.judges.wrapper import JudgeWrapper, Scrub, ask_judge


def with_thresholds(judge: Judge, thresholds: Mapping[str, float]) -> Judge:
    """Of two judges the first gets them, so they also move the range that is escalated."""
    if not thresholds:
        return judge
    if not isinstance(judge, EscalatingJudge):
        return ThresholdJudge(judge, thresholds)
    fitted = EscalatingJudge(ThresholdJudge(judge.inner, thresholds), judge.second)
    fitted.fingerprint = fitted_fingerprint(judge.fingerprint, thresholds)
    return fitted


class ThresholdJudge(JudgeWrapper):
    """It stands outside the cache, so a new threshold costs no new judgment."""

    def __init__(self, inner: Judge, thresholds: Mapping[str, float]) -> None:
        super().__init__(inner)
        self._thresholds = thresholds
        self.fingerprint = fitted_fingerprint(inner.fingerprint, thresholds)
        self.earlier_fingerprints = ()

    async def judge(self, submission: Submission, scrub: Scrub | None = None) -> Judgment:
        judgment = await ask_judge(self.inner, submission, scrub)
        also = {check: self._fitted(check, each) for check, each in judgment.also.items()}
        return replace(self._fitted(submission.check, judgment), also=also)

    def _fitted(self, check: str, judgment: Judgment) -> Judgment:
        threshold = self._thresholds.get(check)
        return judgment if threshold is None else at_threshold(judgment, threshold)


def at_threshold(judgment: Judgment, threshold: float) -> Judgment:
    """Confidence is found by dividing the score's odds by the threshold's."""
    score, reason = judgment.score, judgment.reason
    passed = score >= threshold
    if passed != judgment.passed:
        side = "reaches" if passed else "is under"
        reason = f"its score of {score:.3g} {side} the fitted threshold of {threshold:g}: {reason}"
    if judgment.confidence is None:
        return replace(judgment, passed=passed, reason=reason)
    above, below = score * (1 - threshold), threshold * (1 - score)
    confidence = max(above, below) / (above + below)
    return replace(
        judgment, passed=passed, reason=reason, confidence=confidence, sure=confidence >= SURE
    )
