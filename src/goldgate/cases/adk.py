"""Google ADK's eval sets and its older test files, as Goldgate's rows."""

from collections.abc import Iterator
from typing import Any

from goldgate.cases.chat_input import not_text
from goldgate.files import header_key

PRESETS = {"args_match": "exact"}


def is_flat_session(items: list[Any]) -> bool:
    """An older test file: one list, whose items are the turns of a single session."""
    return any(isinstance(item, dict) and "expected_tool_use" in item for item in items)


def is_eval_case(item: dict[str, Any]) -> bool:
    if "eval_id" in item or "evalId" in item:
        return not item.keys().isdisjoint(
            ("conversation", "conversation_scenario", "conversationScenario")
        )
    return isinstance(item.get("data"), list) and is_flat_session(item["data"])


def to_row(item: dict[str, Any]) -> dict[str, Any]:
    """Raises ValueError where the layout is not ADK's."""
    case = _fields(item)
    turns = [_flat_turn(each) for each in _each(case.get("data"))]
    turns += [_invocation(each) for each in _each(case.get("conversation"))]
    row: dict[str, Any] = turns[0] if len(turns) == 1 else {"turns": turns or None}
    if scenario := _fields(case.get("conversation_scenario")):
        row |= {
            "query": scenario.get("starting_prompt"),
            "scenario": scenario.get("conversation_plan"),
        }
    session = _fields(case.get("session_input") or case.get("initial_session"))
    return row | {
        "id": case.get("eval_id") or case.get("name"),
        "inputs": session.get("state"),
        "expected_state": case.get("final_session_state") or None,
        "rubric": "\n".join(filter(None, [row.get("rubric"), _rubric(case)])),
    }


def _flat_turn(turn: dict[str, Any]) -> dict[str, Any]:
    return {"expected_tools" if key == "expected_tool_use" else key: turn[key] for key in turn}


def _invocation(turn: dict[str, Any]) -> dict[str, Any]:
    steps = _fields(turn.get("intermediate_data"))
    calls = [*_each(steps.get("tool_uses"))] + [
        _fields(part["function_call"])
        for event in _each(steps.get("invocation_events"))
        for part in _parts(event.get("content"))
        if part.get("function_call")
    ]
    expected = [{"name": call.get("name"), "args": call.get("args") or {}} for call in calls]
    return {
        "query": _query(turn.get("user_content")),
        "reference_answer": _text(turn.get("final_response")),
        "expected_tools": None if turn.get("intermediate_data") is None else expected,
        "rubric": _rubric(turn),
    }


def _rubric(holder: dict[str, Any]) -> str:
    contents = (_fields(each.get("rubric_content")) for each in _each(holder.get("rubrics")))
    return "\n".join(str(each["text_property"]) for each in contents if each.get("text_property"))


def _query(content: Any) -> str:
    for part in _parts(content):
        if attached := next((key for key in ("inline_data", "file_data") if part.get(key)), None):
            raise not_text(f"{attached} ({_fields(part[attached]).get('mime_type')})")
    return _text(content)


def _text(content: Any) -> str:
    said = (part for part in _parts(content) if part.get("text") and not part.get("thought"))
    return "\n".join(str(part["text"]) for part in said)


def _parts(content: Any) -> Iterator[dict[str, Any]]:
    return _each(_fields(content).get("parts"))


def _each(value: Any) -> Iterator[dict[str, Any]]:
    if not isinstance(value, list | None):
        raise ValueError(f"ADK's layout has a list where this case has {value!r:.60}")
    return map(_fields, value or ())


def _fields(value: Any) -> dict[str, Any]:
    """ADK writes both snake_case and camelCase. Only this level changes: arguments are data."""
    if not isinstance(value, dict | None):
        raise ValueError(f"ADK's layout has a mapping where this case has {value!r:.60}")
    return {header_key(key): item for key, item in (value or {}).items()}
