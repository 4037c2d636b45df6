"""Finding an agent that goes round in circles."""

import json
from collections import Counter
from collections.abc import Sequence
from typing import Any

from goldgate.checks.scores import format_values
from goldgate.core.run import ToolCall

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
