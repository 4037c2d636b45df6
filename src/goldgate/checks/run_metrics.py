"""Measures of a run's health. They feed metrics, and decide a case only when listed."""

import json
import math
from collections import Counter
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Any

from goldgate._util.json_values import parsed_if_json
from goldgate.checks.scores import Check, format_values, unknown
from goldgate.checks.tool_calls import has_error
from goldgate.core.case import Case
from goldgate.core.metrics import metric_kind
from goldgate.core.run import USAGE_IS_TOTAL, CallStatus, Run, ToolCall
from goldgate.core.score import FailureClass, Score
from goldgate.transcripts.fields import plain_error

REPEATS = 3
LONGEST_CYCLE = 50


def find_loop(calls: Sequence[ToolCall]) -> str | None:
    """Describe a loop among the requested calls, invalid and blocked ones included."""
    if len(calls) < REPEATS:
        return None
    requests = [_request(call) for call in calls]
    if len(set(requests)) == len(requests):
        return None
    for length in range(1, min(len(calls) // 2, LONGEST_CYCLE) + 1):
        # One call may be retried once; a longer sequence has no such excuse.
        needed, streak = (REPEATS - 1 if length == 1 else length), 0
        for index in range(length, len(calls)):
            streak = streak + 1 if requests[index] == requests[index - length] else 0
            if streak == needed:
                names = format_values([call.name for call in calls[index - length + 1 : index + 1]])
                return f"repeated {names} with the same arguments"
    # Reading again between writes is progress, so scattered repeats must also agree in result.
    outcomes = Counter(
        (request, call.name, _canonical(call.result))
        for request, call in zip(requests, calls, strict=True)
    )
    (_, name, _), times = outcomes.most_common(1)[0]
    return f"made the same call of {name} {times} times" if times >= REPEATS else None


def could_hide_loop(calls: Sequence[ToolCall]) -> bool:
    """Whether a tool was called again with arguments that the run does not report."""
    if len(calls) < REPEATS:
        return False
    names = [call.name for call in calls if call.args is None and call.raw_args is None]
    return len(set(names)) < len(names)


def _request(call: ToolCall) -> object:
    if call.args is None and call.raw_args is None:
        return object()
    return call.name, call.raw_args, _canonical(call.args)


def _canonical(value: Any) -> str:
    try:
        return json.dumps(value, sort_keys=True, default=repr)
    except (TypeError, ValueError):
        return repr(value)


_COMMON = {value: Score("pass", value, decides=False) for value in (0.0, 1.0)}
_MUST_DECLINE = Score("skip", reason="the case must be declined")


@dataclass(frozen=True, slots=True)
class Measure:
    """A number read from a run, or None where the run does not report what it `needs`."""

    name: str
    read: Callable[[Run], float | None]
    needs: str
    limit: float | None = None
    """The default bound. Beyond it, the measure is offered as the cause of a failure."""
    failure: FailureClass | None = None

    @property
    def bound(self) -> str:
        return "min" if metric_kind(self.name).direction == "higher" else "max"

    def judged(self, value: float, limit: float, run: Run, *, decides: bool) -> Score:
        if value >= limit if self.bound == "min" else value <= limit:
            return Score("pass", value, decides=decides)
        word = "least" if self.bound == "min" else "most"
        reason = f"expected {self.name} of at {word} {limit:g}; it was {value:g}"
        failure = self.failure
        # A guard against repeats blocks calls too, and then the loop is the cause.
        if self.name in ("loop_rate", "blocked_call_rate") and (loop := _loop_in(run)):
            reason, failure = f"{reason}: {loop}", "loop_or_retry"
        return Score("fail", value, reason, failure, decides)

    def as_check(self, limit: float) -> Check:
        def check(case: Case, run: Run) -> Score:
            if self.name == "coverage" and case.must_decline:
                return _MUST_DECLINE
            value = self.read(run)
            if value is None or not math.isfinite(value):
                return unknown(self.needs)
            return self.judged(value, limit, run, decides=True)

        return check


def _calls_by_turn(run: Run) -> Sequence[Sequence[ToolCall]]:
    """A user who asks again is answered again, which is no loop."""
    return [turn.tool_calls for turn in run.turns if turn.tool_calls] or [run.tool_calls or ()]


def _loop_in(run: Run) -> str | None:
    return next(filter(None, map(find_loop, _calls_by_turn(run))), None)


def _looped(run: Run) -> float | None:
    if run.tool_calls is None:
        return None
    if len(run.tool_calls) < REPEATS:
        return 0.0
    if _loop_in(run):
        return 1.0
    return None if any(map(could_hide_loop, _calls_by_turn(run))) else 0.0


def _share_of(status: CallStatus) -> Callable[[Run], float | None]:
    def read(run: Run) -> float | None:
        if not run.tool_calls:
            return None if run.tool_calls is None else 0.0
        count = 0
        for call in run.tool_calls:
            if call.status == status:
                count += 1
        return count / len(run.tool_calls)

    return read


def _tool_errors(run: Run) -> float | None:
    """Of the executed calls: invalid and blocked ones have rates of their own."""
    if not run.tool_calls:
        return None if run.tool_calls is None else 0.0
    executed = failed = 0
    for call in run.tool_calls:
        if call.status == "executed":
            executed += 1
            failed += has_error(call) or _returned_error(call.result)
    return failed / executed if executed else 0.0


def _returned_error(result: Any) -> bool:
    """Unlike `has_error`, this may mistake a text about an error for one, so it drops no call."""
    could_be_json = isinstance(result, str) and "rror" in result
    return plain_error(parsed_if_json(result) if could_be_json else result) is not None


def _context_growth(run: Run) -> float | None:
    """The largest prompt over the first, in the worst turn: history grows by right."""
    if not run.model_calls or run.metadata.get(USAGE_IS_TOTAL):
        return None
    growths = []
    for calls in [turn.model_calls for turn in run.turns if turn.model_calls] or [run.model_calls]:
        # An embedding writes no tokens, and its input is no prompt.
        prompts = [call for call in calls if call.output_tokens != 0] or calls
        sizes = [call.input_tokens for call in prompts if call.input_tokens is not None]
        if len(sizes) < len(prompts) or sizes[0] <= 0:
            return None
        growths.append(max(sizes) / sizes[0])
    return max(growths)


def _total_of(field: str) -> Callable[[Run], float | None]:
    def read(run: Run) -> float | None:
        if not run.model_calls:
            return None
        counts = [getattr(call, field) for call in run.model_calls]
        return None if None in counts else float(sum(counts))

    return read


def _answered(run: Run) -> float | None:
    return None if run.declined is None else float(not run.declined)


_INPUT_TOKENS = "`input_tokens` for its `model_calls`"
_OUTPUT_TOKENS = "`output_tokens` for its `model_calls`"
MEASURES = {
    measure.name: measure
    for measure in (
        Measure("loop_rate", _looped, "`tool_calls` with their `args`", 0, "loop_or_retry"),
        Measure("invalid_call_rate", _share_of("invalid"), "`tool_calls`", 0, "schema_drift"),
        Measure("blocked_call_rate", _share_of("blocked"), "`tool_calls`", 0, "forbidden_action"),
        Measure("tool_error_rate", _tool_errors, "`tool_calls`", 0),
        Measure("context_growth", _context_growth, _INPUT_TOKENS, 4, "context_growth"),
        Measure("input_tokens", _total_of("input_tokens"), _INPUT_TOKENS, None, "context_growth"),
        Measure("output_tokens", _total_of("output_tokens"), _OUTPUT_TOKENS),
        Measure("latency", lambda run: run.latency, "`latency`"),
        Measure("cost", lambda run: run.cost, "`cost` for its `model_calls`"),
        Measure("coverage", _answered, "`declined` or `answer`", 1, "refusal"),
    )
}
_READERS = [(name, measure.read) for name, measure in MEASURES.items()]
_OF_MODEL_CALLS = ("context_growth", "input_tokens", "output_tokens", "cost")
_READERS_WITHOUT_MODEL_CALLS = [pair for pair in _READERS if pair[0] not in _OF_MODEL_CALLS]


def add_measures(scores: dict[str, Score], case: Case, run: Run, *, run_failed: bool) -> None:
    """Add the measures that no one listed. In a failed run, those out of bounds fail too."""
    for name, read in _READERS if run.model_calls else _READERS_WITHOUT_MODEL_CALLS:
        value = read(run)
        if value is None or name in scores or (case.must_decline and name == "coverage"):
            continue
        if not math.isfinite(value):
            continue
        limit = MEASURES[name].limit if run_failed else None
        if limit is None or (case.may_decline and name == "coverage"):
            scores[name] = _COMMON.get(value) or Score("pass", value, decides=False)
        else:
            scores[name] = MEASURES[name].judged(value, limit, run, decides=False)
