"""A run as the conversation that a judge reads: who said what, and what each tool call did."""

from typing import Any

from goldgate._util.json_values import as_text
from goldgate.core.case import Case
from goldgate.core.run import Run, ToolCall


def conversation_of(case: Case, run: Run) -> tuple[dict[str, Any], ...] | None:
    """None when any turn's calls are unknown, since an action could hide there."""
    turns = run.turns or (run,)
    placed = sum(len(turn.tool_calls or ()) for turn in turns)
    if run.tool_calls is None or placed != len(run.tool_calls):
        return None
    asked = [turn.query for turn in case.turns] or [case.query or as_text(case.inputs or "")]
    planned = dict(enumerate(asked)) if len(asked) == len(turns) else {}
    return tuple(_turn(turn, planned.get(index)) for index, turn in enumerate(turns))


def _turn(turn: Run, planned: str | None) -> dict[str, Any]:
    shown: dict[str, Any] = {"user": turn.query or planned or None}
    if turn.interim_texts:
        shown["assistant_while_working"] = list(turn.interim_texts)
    return shown | {"tool_calls": [*map(_call, turn.tool_calls or ())], "assistant": turn.answer}


def _call(call: ToolCall) -> dict[str, Any]:
    """Ids are left out: they differ in every run, and would defeat the cache."""
    status = "failed" if call.status == "executed" and call.error is not None else call.status
    shown = {
        "name": call.name,
        "step": call.step,
        "arguments": call.raw_args if call.args is None else as_text(call.args),
        "status": status,
        "result": None if call.result is None else as_text(call.result),
        "error": call.error,
    }
    return {key: value for key, value in shown.items() if value is not None}
