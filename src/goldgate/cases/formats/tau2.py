"""tau2-bench's tasks."""

from typing import Any

_INSTRUCTIONS = {
    "reason_for_call": "Reason for the call",
    "known_info": "You know",
    "unknown_info": "You do not know",
    "task_instructions": "Instructions",
}


def to_row(task: dict[str, Any]) -> dict[str, Any]:
    criteria = task.get("evaluation_criteria") or {}
    actions = criteria.get("actions")
    metadata = {
        "initial_state": task.get("initial_state"),
        "ticket": task.get("ticket"),
        "reward_basis": criteria.get("reward_basis"),
    }
    return {
        "id": task.get("id"),
        "scenario": _scenario(task["user_scenario"]),
        "notes": (task.get("description") or {}).get("purpose"),
        "expected_tools": None
        if actions is None
        else [_call(each) for each in actions if each.get("requestor") != "user"],
        "expected_facts": criteria.get("communicate_info"),
        "rubric": "\n".join(criteria.get("nl_assertions") or ()),
        "metadata": {key: value for key, value in metadata.items() if value},
        # These are functions of tau2's own environment, which nothing here can call.
        "env_assertions": criteria.get("env_assertions") or None,
    }


def _scenario(user: dict[str, Any]) -> str:
    told = user["instructions"]
    if not isinstance(told, str):
        told = "\n".join(
            f"{words}: {told[key]}" for key, words in _INSTRUCTIONS.items() if told.get(key)
        )
    return "\n".join(filter(None, [user.get("persona"), told]))


def _call(action: dict[str, Any]) -> dict[str, Any]:
    arguments, compared = action.get("arguments") or {}, action.get("compare_args")
    if compared is not None:
        arguments = {name: value for name, value in arguments.items() if name in compared}
    return {"name": action["name"], "args": arguments}
