"""A run as a list of steps that can be compared with another run's."""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from itertools import groupby
from typing import Any

from goldgate._util.json_values import as_text, json_text, parsed_if_json
from goldgate.core.diff import StepKind
from goldgate.core.run import COMPLETED, Run, ToolCall
from goldgate.diff.volatile import Mask

UNKNOWN_ARGUMENTS = "arguments not recorded"


@dataclass(frozen=True, slots=True, eq=False)
class RunStep:
    kind: StepKind
    name: str
    text: str
    value: Any
    """What is compared: the content with volatile values masked. None if it is unknown."""
    result: "RunStep | None" = None
    """Of a call."""
    batch: tuple[int, int] | None = None
    """Shared by calls that were made together."""
    status: str = "executed"

    def matches(self, other: "RunStep") -> bool:
        """Leaves a call's result aside. What is unknown is not known to differ."""
        unknown = self.value is None or other.value is None
        same_step = (self.kind, self.name, self.status) == (other.kind, other.name, other.status)
        return same_step and (unknown or self.value == other.value)


def run_steps(run: Run) -> list[RunStep]:
    mask, steps = Mask(), list[RunStep]()
    turns = run.turns or (run,)
    # Some recordings know a conversation's calls and contexts, but not the turn of each.
    last = turns[-1]
    if run.tool_calls and not any(turn.tool_calls for turn in turns):
        last = replace(last, tool_calls=run.tool_calls)
    if run.contexts and not any(turn.contexts for turn in turns):
        last = replace(last, contexts=run.contexts)
    for number, turn in enumerate([*turns[:-1], last], 1):
        if turn.query is not None:
            steps.append(RunStep("user", "", turn.query, mask(turn.query)))
        steps += _calls(turn, number, mask)
        for chunk in turn.contexts or ():
            name = chunk.id or chunk.document or ""
            steps.append(RunStep("context", name, chunk.text or "", mask(chunk.text)))
        if number == len(turns) and run.state is not None:
            steps.append(RunStep("state", "", as_text(run.state), mask(run.state)))
        if turn.answer is not None:
            cited = f"\nCitations: {', '.join(turn.citations)}" if turn.citations else ""
            text = turn.answer.strip() + cited
            steps.append(RunStep("answer", "declined" if turn.declined else "", text, Mask()(text)))
    if ending := run.error or (run.termination != COMPLETED and run.termination):
        steps.append(RunStep("ending", "", ending, ending))
    return steps


def _calls(turn: Run, number: int, mask: Mask) -> Iterator[RunStep]:
    for step, group in groupby(turn.tool_calls or (), key=lambda call: call.step):
        calls = list(group)
        if step is not None:  # So that ids are numbered alike, whichever call returned first.
            calls.sort(key=lambda call: (call.name, json_text(Mask()(call.args))))
        for call in calls:
            yield RunStep(
                "call",
                call.name,
                _arguments(call),
                mask(call.raw_args if call.args is None else call.args),
                _result(call, mask),
                None if step is None else (number, step),
                call.status,
            )


def _arguments(call: ToolCall) -> str:
    if call.args is None:
        return call.raw_args or UNKNOWN_ARGUMENTS
    return ", ".join(f"{name}={json_text(call.args[name])}" for name in sorted(call.args))


def _result(call: ToolCall, mask: Mask) -> RunStep | None:
    if call.error is not None:
        return RunStep("error", call.name, call.error, mask(call.error))
    if call.result is None:
        return None
    return RunStep("result", call.name, as_text(call.result), mask(parsed_if_json(call.result)))
