"""The scores that checks share, and the wording of their reasons."""

import os
import reprlib
from collections.abc import Callable, Sequence
from dataclasses import replace
from typing import Any

from goldgate._util.json_values import json_text
from goldgate._util.patterns import PatternTimeoutError
from goldgate._util.phrasing import format_list, truncate
from goldgate._util.unicode import visible
from goldgate.core.case import Case
from goldgate.core.errors import describe_exception
from goldgate.core.judge import JudgeRequest
from goldgate.core.run import COST_UNKNOWN, SPANS_UNUSED, TRAFFIC_UNUSED, Run
from goldgate.core.score import FailureClass, Score

Check = Callable[[Case, Run], Score | JudgeRequest]

PASSED = Score("pass", 1.0)
NOTHING_FOUND = Score("pass", 1.0)
"""The pass of a negated check, told from PASSED by identity."""
NOT_STATED = Score("skip", reason="the case states nothing for this check")

SHOWN_CHARACTERS = 120
SHOWN_ITEMS = 6

_MUST_RETURN = ", which the target must return"


def failed(reason: str, failure: FailureClass | None) -> Score:
    return Score("fail", 0.0, reason, failure)


def unknown(key: str) -> Score:
    """An absent key means unknown, which is neither a pass nor the agent's failure."""
    return Score("error", reason=f"the run does not report {key}{_MUST_RETURN}")


def explain_unknown(scores: dict[str, Score], run: Run) -> None:
    """Say why a price list, traffic or spans did not stand in for what the reply left out."""
    why = next(filter(None, (each.metadata.get(COST_UNKNOWN) for each in (run, *run.turns))), None)
    if why and "cost" in scores and scores["cost"].status == "error":
        scores["cost"] = replace(scores["cost"], reason=f"the cost is unknown: {why}")
    keys = (TRAFFIC_UNUSED, SPANS_UNUSED)
    notes = (each.metadata.get(key) for key in keys for each in (run, *run.turns))
    if run.tool_calls is None and (note := next(filter(None, notes), None)):
        for name, score in scores.items():
            if score.status == "error" and _MUST_RETURN in score.reason:
                reason = score.reason.replace(_MUST_RETURN, f", and {note}")
                scores[name] = replace(score, reason=reason)


def exception_score(error: BaseException) -> Score:
    if isinstance(error, PatternTimeoutError):
        return Score("error", reason=str(error))
    return Score("error", reason=f"the check raised {describe_exception(error)}")


def run_safely(check: Check, case: Case, run: Run) -> Score | JudgeRequest:
    """A run may hold any object of the user's, and one that breaks a check spoils only that."""
    try:
        return check(case, run)
    except Exception as error:
        return exception_score(error)


def format_value(value: Any) -> str:
    """A value on one short line."""
    try:
        text = json_text(value)
    except (TypeError, ValueError, RecursionError):
        text = reprlib.repr(value)
    return truncate(visible(text[: SHOWN_CHARACTERS + 1]), SHOWN_CHARACTERS)


def first_difference(expected: str, actual: str) -> str:
    """Where two texts part, if that is beyond what `format_value` shows of them."""
    same = len(os.path.commonprefix([expected, actual]))  # noqa: RUF071
    if same < SHOWN_CHARACTERS - 10:
        return ""
    wanted, found = (format_value(text[same - 10 : same + 10]) for text in (expected, actual))
    return f" (at character {same + 1:,}, {wanted} and not {found})"


def format_values(items: Sequence[str]) -> str:
    return format_list([*map(visible, items)], SHOWN_ITEMS) or "none"
