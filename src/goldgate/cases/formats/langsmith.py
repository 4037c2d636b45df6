"""The examples of a LangSmith dataset."""

from typing import Any

from goldgate.cases.formats.values import input_fields, reference_fields

_BOOKKEEPING = (
    *("inputs", "outputs", "attachments", "attachment_urls", "created_at", "modified_at"),
    *("dataset_id", "source_run_id", "trace_id", "runs", "name"),
)


def to_row(example: dict[str, Any]) -> dict[str, Any]:
    if "run_type" in example:
        raise ValueError("this is a recorded run, not a case. Give the file to `goldgate score`.")
    if example.get("attachments") or example.get("attachment_urls"):
        raise ValueError("its attachments would not reach the target. Name them under inputs.")
    others = {key: value for key, value in example.items() if key not in _BOOKKEEPING}
    return others | input_fields(example["inputs"]) | reference_fields(example["outputs"])
