"""How a run ended, and what it left behind."""

import math

from goldgate.checks.matching import find_mismatch, group_by_step
from goldgate.checks.parameters import Count
from goldgate.checks.scores import NOT_STATED, PASSED, failed, unknown
from goldgate.core.case import Case
from goldgate.core.run import AWAITING_APPROVAL, COMPLETED, Run
from goldgate.core.score import FailureClass, Score

_CLASS_OF_ENDING: dict[str, FailureClass] = {
    "MAX_STEPS": "loop_or_retry",
    "REPEATED_CALL": "loop_or_retry",
    "TOKEN_BUDGET": "context_growth",
    "CONTEXT_WINDOW": "context_growth",
    "GUARD_HALT": "forbidden_action",
}
_REWARD_TOLERANCE = 1e-6


def termination_match(case: Case, run: Run) -> Score:
    if run.termination is None:
        return unknown("`termination`")
    expected, ended = (case.expected_termination or COMPLETED).upper(), run.termination.upper()
    if ended == expected or (ended == AWAITING_APPROVAL and not case.expected_termination):
        return PASSED
    reason = f"expected the run to end with {expected}; it ended with {run.termination}"
    return failed(reason, _CLASS_OF_ENDING.get(ended, "wrong_answer"))


def max_steps(case: Case, run: Run, *, max: Count | None = None) -> Score:
    """A step is a model call or, when the run reports none, a round of tool calls."""
    limit = case.max_steps if max is None else max
    if limit is None:
        return NOT_STATED
    if run.model_calls:
        steps, unit = len(run.model_calls), "model calls"
    elif run.tool_calls is not None:
        steps, unit = len(group_by_step(run.tool_calls)), "rounds of tool calls"
    else:
        return unknown("`model_calls` or `tool_calls`")
    if steps <= limit:
        return PASSED
    return failed(f"expected at most {limit} steps; took {steps} ({unit})", "loop_or_retry")


def final_state(case: Case, run: Run) -> Score:
    if case.expected_state in (None, {}):  # Every state contains the empty one.
        return NOT_STATED
    if run.state is None:
        return unknown("`state` (unless a fixture yields it)")
    if differs := find_mismatch(case.expected_state, run.state):
        return failed(f"in the final state, {differs}", "wrong_state")
    return PASSED


def reward(case: Case, run: Run) -> Score:
    if run.reward is None:
        return unknown("`reward`")
    if not math.isfinite(run.reward) or not 0 <= run.reward <= 1 + _REWARD_TOLERANCE:
        return Score("error", reason=f"a reward lies between 0 and 1; this one is {run.reward}")
    if run.reward >= 1 - _REWARD_TOLERANCE:
        return PASSED
    reason = f"expected a reward of 1; the recorded one is {run.reward:g}"
    return Score("fail", run.reward, reason, "wrong_state")
