"""The free-form inputs and outputs that LangSmith, Langfuse and pydantic-evals allow."""

from typing import Any

from goldgate._util.json_values import as_text
from goldgate.cases.chat_input import message_text
from goldgate.cases.field_names import map_columns
from goldgate.cases.promptfoo import query_variable
from goldgate.files import header_key

_ANSWERS = (
    *("reference_answer", "expected_output", "expected_answer", "expected_response", "reference"),
    *("ground_truth", "answer", "final_answer", "response", "output", "expected", "result"),
    *("text", "content"),
)
_EXPECTATIONS = (
    *("expected_facts", "forbidden_facts", "must_not_call", "expected_tools", "rubric"),
    *("must_decline", "sources", "reference_contexts"),
)
_CALLS = ("trajectory", "expected_trajectory", "tool_calls", "expected_steps")


def input_fields(value: Any) -> dict[str, Any]:
    """Named values all reach the target, and the one that is the user's words is the query."""
    if not isinstance(value, dict):
        is_chat = isinstance(value, list) and all(isinstance(each, dict) for each in value)
        return {"query": value if is_chat or value is None else as_text(value)}
    if isinstance(value.get("messages"), list):
        others = {key: each for key, each in value.items() if key != "messages"}
        return {"turns": value["messages"], "inputs": others}
    return {"query": query_variable(value), "inputs": value}


def reference_fields(value: Any) -> dict[str, Any]:
    """The answer and any field of a case; with neither, the whole value is the answer, as JSON."""
    if not isinstance(value, dict):
        return {"reference_answer": None if value is None else as_text(value)}
    named = {header_key(str(key)): each for key, each in value.items()}
    row: dict[str, Any] = {}
    if isinstance(named.get("messages"), list) and named["messages"]:
        row["reference_answer"] = message_text(named.pop("messages")[-1])
    elif key := next((key for key in _ANSWERS if named.get(key) is not None), None):
        row["reference_answer"] = as_text(named.pop(key))
    if key := next((key for key in _CALLS if isinstance(named.get(key), list)), None):
        row["expected_tools"] = named.pop(key)
    plan = map_columns(tuple(named))
    for key, each in named.items():
        is_expected = plan.fields.get(key) in _EXPECTATIONS
        if is_expected or (row and key in plan.problems):
            row[key] = each
    if not row:
        return {"reference_answer": as_text(value) if value else None}
    return row | {f"outputs.{key}": each for key, each in named.items() if key not in row}
