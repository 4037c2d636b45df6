"""The columns of a table of answers: their names in each tool, and how their cells are read."""

import math
import re
from collections.abc import Callable, Mapping
from functools import lru_cache
from typing import Any

from pydantic import ValidationError

from goldgate.core.aliases import RUN_NAMES, field_by_alias
from goldgate.core.json_values import as_text, parsed_if_json
from goldgate.core.run import Context, ModelCall, ToolCall
from goldgate.core.serial import type_adapter
from goldgate.files import header_key, parse_flag, parse_list_cell, validation_faults
from goldgate.recordings.run_fields import (
    LIST_FIELDS,
    Data,
    check_model_calls,
    error_text,
    read_items,
)

_ALSO_READ_AS = {
    "id": ("case_id",),
    "query": ("question", "input", "user_input"),
    **RUN_NAMES,
    "context_ids": ("retrieved_context_ids",),
    "latency": ("completion_time",),
    "cost": ("token_cost",),
    "messages": ("conversation", "transcript"),
}
_OWN_NAMES = field_by_alias(_ALSO_READ_AS)
_ITEM_TYPES = {"tool_calls": ToolCall, "contexts": Context, "model_calls": ModelCall}
_NO_NUMBER = ("", "-", "nan", "na", "n/a", "#n/a", "none", "null")
# 1,250 may be a thousand and more, so it is not among these.
_DECIMAL_COMMA = re.compile(r"0,\d+|\d+,(?:\d{1,2}|\d{4,})")


@lru_cache(maxsize=1024)
def canonical_name(column: object) -> str:
    name = header_key(str(column))
    return _OWN_NAMES.get(name, name)


def plain_problem(error: ValueError) -> str:
    if not isinstance(error, ValidationError):
        return str(error)
    return " ".join(map(str, validation_faults(error)))


def as_list(value: Any) -> list[Any]:
    if isinstance(value, str):
        return parse_list_cell(value)
    return value if isinstance(value, list) else [value]


def _text(value: Any) -> str:
    """A number keeps the spelling that it had in the file, such as 1.10."""
    return str(value) if isinstance(value, float) else as_text(value)


def read_cell(name: str, value: Any, metadata: Data) -> Any:
    """The field that a cell holds. Its items' other keys are added to `metadata`."""
    value = CELL_READERS[name](value)
    if name not in LIST_FIELDS:
        return value
    items = read_items(name, value, metadata)
    if name == "citations":
        return [as_text(item) for item in items]
    items = [type_adapter(_ITEM_TYPES[name]).validate_python(item) for item in items]
    if name == "model_calls":
        check_model_calls(items)
    return items


def _contexts(value: Any) -> list[Any]:
    try:
        items = as_list(value)
    except ValueError:
        if re.match(r"""\s*\[\s*["'“‘{]""", value):
            raise
        items = [value]  # prose that opens with a bracket, such as a Markdown link
    return [
        item if isinstance(item, Mapping) else {"text": None if item is None else as_text(item)}
        for item in items
    ]


def _amount(value: Any) -> float | None:
    text = str(value).strip().lower()
    if text in _NO_NUMBER:
        return None
    try:
        number = float(text.replace(",", ".") if _DECIMAL_COMMA.fullmatch(text) else text)
    except ValueError:
        number = math.nan
    if not 0 <= number < math.inf:
        raise ValueError(f"{value!r} is not a number from 0 up. Write it as in 1.5")
    return number


def _reward(value: Any) -> float | None:
    reward = _amount(value)
    if reward is not None and reward > 1:
        raise ValueError(f"a reward is from 0 to 1, not {value}")
    return reward


def _error(value: Any) -> str | None:
    """Some tables hold a flag in this column, and others a message."""
    try:
        return "the recording marks this run as an error" if parse_flag(value) else None
    except ValueError:
        return error_text(value)


CELL_READERS: dict[str, Callable[[Any], Any]] = {
    "query": _text,
    "answer": _text,
    "interim_texts": lambda value: [as_text(item) for item in as_list(value)],
    "declined": parse_flag,
    "termination": as_text,
    "state": parsed_if_json,
    "tool_calls": as_list,
    "contexts": _contexts,
    "context_ids": lambda value: [as_text(item) for item in as_list(value)],
    "citations": as_list,
    "model_calls": as_list,
    "latency": _amount,
    "cost": _amount,
    "reward": _reward,
    "error": _error,
}

KNOWN_HEADERS = (*CELL_READERS, *_ALSO_READ_AS, *_OWN_NAMES)
