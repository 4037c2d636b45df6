"""The user's own judges, whatever they return, raise or wait for."""

import numbers
import reprlib
from collections.abc import Awaitable, Callable
from dataclasses import replace
from functools import partial
from typing import Any

from goldgate._util.concurrency import TimeLimitError, call_async, with_timeout
from goldgate._util.signatures import accepts_arguments
from goldgate.core.errors import FatalTargetError, Fault, InputError, describe_exception
from goldgate.core.fingerprint import fingerprint
from goldgate.core.judge import JUDGE_FORMS
from goldgate.judges.fingerprint import code_fingerprint
from goldgate.judges.protocol import (
    PAIRWISE,
    Claim,
    FatalJudgeError,
    Judge,
    JudgeError,
    Judgment,
    Submission,
)

PASS_MARK = 0.5


def custom_judge(found: Any, time_limit: float) -> Judge:
    if type(found).__module__.startswith("goldgate.judges.") and hasattr(found, "can_judge"):
        built_in: Judge = found
        return built_in
    function = getattr(found, "judge", found)
    hint = f"Use {JUDGE_FORMS}; the object is a Judge, a Model or a function of the Submission."
    if not accepts_arguments(function, None):
        name = getattr(found, "__name__", type(found).__name__)
        raise InputError(Fault(f"'{name}' is not a judge", hint))
    return CustomJudge(found, function, time_limit)


class CustomJudge:
    """A function or an object held to the protocol.

    It is cached only if it states a `fingerprint`: code alone does not show which files,
    variables or services a judgment depends on.
    """

    def __init__(self, found: Any, function: Callable[..., Any], time_limit: float) -> None:
        self._found, self._function, self._time_limit = found, function, time_limit
        stated = getattr(found, "fingerprint", None)
        self.name = str(getattr(found, "name", getattr(found, "__name__", type(found).__name__)))
        self.fingerprint = fingerprint([stated, code_fingerprint(found)])
        self.cacheable = isinstance(stated, str) and bool(stated)
        self.rubrics = getattr(found, "rubrics", ())

    def can_judge(self, check: str) -> bool:
        if hasattr(self._found, "can_judge"):
            return bool(self._found.can_judge(check))
        return check != PAIRWISE

    async def judge(self, submission: Submission) -> Judgment:
        return await judge_within(self._time_limit, partial(self._asked, submission))

    async def _asked(self, submission: Submission) -> Judgment:
        if not submission.grade_conversation:
            # A label holds the turns only when they are graded, and calibration must show the same.
            submission = replace(submission, conversation=None)
        return _as_judgment(await call_async(self._function, submission))


async def judge_within(limit: float, ask: Callable[[], Awaitable[Judgment]]) -> Judgment:
    """Whatever goes wrong is a JudgeError."""

    async def asked() -> Judgment:
        try:
            return await ask()
        except SystemExit as error:  # it would stop the whole event loop
            raise as_judge_error(error) from None

    try:
        return await with_timeout(limit, asked())
    except TimeLimitError:
        problem = f"the judge took more than {limit:g} s; its `time_limit` can be raised"
        raise JudgeError(problem) from None
    except Exception as error:
        raise as_judge_error(error) from None


def as_judge_error(error: BaseException) -> JudgeError:
    if isinstance(error, JudgeError):
        return error
    kind = FatalJudgeError if isinstance(error, FatalTargetError) else JudgeError
    return kind(f"the judge failed: {describe_exception(error)}")


def _as_judgment(returned: Any) -> Judgment:
    if isinstance(returned, Judgment):
        passed, score = _plain(returned.passed), _plain(returned.score)
        if isinstance(passed, bool) and _is_score(score):
            claims = [Claim(str(c.text), bool(c.supported), str(c.reason)) for c in returned.claims]
            sound = Judgment(passed, float(score), str(returned.reason), tuple(claims))
            confidence = _plain(returned.confidence)
            if confidence is not None and not _is_score(confidence):
                raise JudgeError(f"the judge's confidence is {confidence!r:.60}, not from 0 to 1")
            return replace(
                sound,
                model_calls=tuple(returned.model_calls),
                confidence=None if confidence is None else float(confidence),
                sure=bool(returned.sure),
            )
    is_pair = isinstance(returned, tuple) and len(returned) == 2 and isinstance(returned[1], str)
    value, reason = returned if is_pair else (returned, "")
    if not _is_score(value := _plain(value)):
        expected = "a Judgment, a bool, a score from 0 to 1, or either with a reason"
        raise JudgeError(f"the judge returned {reprlib.repr(returned)}; return {expected}")
    return Judgment(value >= PASS_MARK, float(value), reason or f"the judge returned {value}")


def _plain(value: Any) -> Any:
    """NumPy's booleans are not bools."""
    return value.item() if getattr(value, "shape", None) == () else value


def _is_score(value: Any) -> bool:
    return isinstance(value, numbers.Real) and 0 <= float(value) <= 1
