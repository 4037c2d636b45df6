"""The items of a Langfuse dataset, whose input or expected output is an object."""

from typing import Any

from goldgate.cases.formats.values import input_fields, reference_fields
from goldgate.files import header_key

_BOOKKEEPING = (
    *("input", "expected_output", "dataset_id", "dataset_name", "created_at", "updated_at"),
    *("source_trace_id", "source_observation_id"),
)


def to_row(item: dict[str, Any]) -> dict[str, Any]:
    named = {header_key(str(key)): value for key, value in item.items()}
    others = {key: value for key, value in item.items() if header_key(str(key)) not in _BOOKKEEPING}
    given = input_fields(named["input"]) if "input" in named else {}
    return others | given | reference_fields(named.get("expected_output"))
