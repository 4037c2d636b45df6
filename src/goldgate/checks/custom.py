"""Running the user's own checks, whatever they return, raise or wait for."""

import asyncio
import contextlib
import copy
import inspect
import numbers
from collections.abc import Callable, Mapping
from dataclasses import fields, replace
from functools import partial
from typing import Any, TypeVar, get_args

from goldgate._util.concurrency import TimeLimitError, call_async, with_timeout
from goldgate.checks.parameters import Seconds, Share, name_parameters, validate_parameters
from goldgate.checks.scores import PASSED, exception_score, failed, format_value
from goldgate.core.case import Case
from goldgate.core.run import Run
from goldgate.core.score import Amount, FailureClass, Score

DEFAULT_THRESHOLD = 0.5
DEFAULT_TIMEOUT = 60.0

_USE_AMOUNT = 'For a measurement, return goldgate.Amount(42, unit="words", better="lower")'
_OWN_PARAMETERS = ("threshold", "timeout")
_UNUSED_THRESHOLD = Score(
    "error", reason="`threshold` does not apply to an Amount. Give the Amount a `limit` instead"
)
_Record = TypeVar("_Record", Case, Run)


class CustomCheck:
    """A user's function with its parameters. Bad ones raise a ValueError at once."""

    def __init__(self, function: Callable[..., Any], params: Mapping[str, Any]) -> None:
        if not callable(function) or inspect.isclass(function):
            raise ValueError("it is not a function. Write `def check(case, run)`.")
        signature = inspect.signature(function)
        rest = list(signature.parameters.values())[2:]
        accepted = {each.name: each.default for each in rest if each.kind < each.VAR_KEYWORD}
        given = dict(params)
        if not any(each.kind is each.VAR_KEYWORD for each in signature.parameters.values()):
            given = name_parameters(params, [*accepted, *_OWN_PARAMETERS])
        default = accepted.get("threshold")
        threshold = default if isinstance(default, int | float) else DEFAULT_THRESHOLD
        self._threshold = given.get("threshold", threshold)
        if "threshold" not in accepted or not isinstance(self._threshold, int | float):
            self._threshold = validate_parameters("threshold", Share, self._threshold)
        self._applies_threshold = "threshold" in given and "threshold" not in accepted
        self._timeout = validate_parameters(
            "timeout", Seconds, given.get("timeout", DEFAULT_TIMEOUT)
        )
        keywords = {
            name: value
            for name, value in given.items()
            if name in accepted or name not in _OWN_PARAMETERS
        }
        try:
            signature.bind(None, None, **keywords)
        except TypeError as error:
            raise ValueError(f"it cannot be called with (case, run): {error}") from None
        self._function = partial(function, **keywords)

    async def __call__(self, case: Case, run: Run) -> Score:
        try:
            return await with_timeout(self._timeout, self._scored(case, run))
        except TimeLimitError:
            reason = f"the check took more than {self._timeout:g} s; its `timeout` can be raised"
            return Score("error", reason=reason)

    async def _scored(self, case: Case, run: Run) -> Score:
        case, run = _own_copy(case), _own_copy(run)
        try:
            returned = await call_async(self._function, case, run)
            if isinstance(returned, Amount):
                return _UNUSED_THRESHOLD if self._applies_threshold else _amount_score(returned)
            return _as_score(returned, self._threshold)
        except AssertionError as error:
            return failed(str(error) or "an assertion of the check failed", "wrong_answer")
        except BaseException as error:
            # A check may call sys.exit, or let a cancellation of its own escape.
            task = asyncio.current_task()
            if isinstance(error, KeyboardInterrupt | GeneratorExit) or (task and task.cancelling()):
                raise
            return exception_score(error)


def _own_copy(record: _Record) -> _Record:
    """What a check changes must reach neither later checks nor the stored run."""
    twin = copy.copy(record)
    for each in fields(record):
        with contextlib.suppress(Exception):  # A live object, such as a lock, can only be shared.
            setattr(twin, each.name, copy.deepcopy(getattr(record, each.name)))
    return twin


def check_name(function: Callable[..., Any]) -> str:
    inner = function.func if isinstance(function, partial) else function
    return getattr(inner, "__name__", type(inner).__name__).strip("<>")


def _as_score(returned: Any, threshold: float) -> Score:
    if isinstance(returned, Score):
        return _completed(returned)
    value, reason = returned, ""
    if isinstance(returned, tuple) and len(returned) == 2 and isinstance(returned[1], str | None):
        value, reason = returned[0], returned[1] or ""
    if getattr(value, "shape", None) == ():
        value = value.item()  # NumPy's booleans are not bools.
    if value is True:
        return Score("pass", 1.0, reason) if reason else PASSED
    if value is False:
        return failed(reason or "the check returned False", "wrong_answer")
    if not isinstance(value, numbers.Real) or not 0 <= float(value) <= 1:
        expected = "a Score, a bool, (bool, reason) or a number from 0 to 1"
        reason = f"the check returned {format_value(returned)}; return {expected}. {_USE_AMOUNT}"
        return Score("error", reason=reason)
    number = float(value)
    if number >= threshold:
        return Score("pass", number, reason)
    shortfall = f"expected at least {threshold:g}; scored {number:g}"
    return Score("fail", number, f"{shortfall}: {reason}" if reason else shortfall, "wrong_answer")


def _amount_score(amount: Amount) -> Score:
    value, unit, reason = float(amount.value), amount.unit, str(amount.reason)
    passed, shortfall = amount.passed, f"the check failed at {value:g} {unit}"
    if amount.limit is not None:
        limit, is_maximum = float(amount.limit), amount.better == "lower"
        passed = value <= limit if is_maximum else value >= limit
        bound = "at most" if is_maximum else "at least"
        shortfall = f"expected {bound} {limit:.12g} {unit}; measured {value:.12g}"
    score = Score("pass", value, reason, unit=unit, direction=amount.better)
    if passed is None:
        return replace(score, decides=False)
    if passed:
        return score
    reason = f"{shortfall}: {reason}" if reason else shortfall
    return replace(score, status="fail", reason=reason, failure="wrong_answer")


def _completed(score: Score) -> Score:
    """The score's value is averaged as a rate, so it must have one, and in that range."""
    if score.failure is not None and score.failure not in get_args(FailureClass):
        return Score("error", reason=f"{format_value(score.failure)} is not a failure class")
    if score.unit:
        return Score("error", reason=f"a check's Score takes no unit. {_USE_AMOUNT}")
    if score.status in ("error", "skip"):
        return replace(score, value=None, reason=str(score.reason))
    value = float(score.status == "pass" if score.value is None else score.value)
    if not 0 <= value <= 1:
        reason = f"a check's value lies between 0 and 1, not at {value:g}. {_USE_AMOUNT}"
        return Score("error", reason=reason)
    return replace(score, value=value, reason=str(score.reason))
