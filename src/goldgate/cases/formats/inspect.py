"""Inspect's samples, in a dataset or a log."""

from string import ascii_uppercase
from typing import Any

_KEPT = ("id", "input", "target", "metadata")


def to_row(sample: dict[str, Any]) -> dict[str, Any]:
    if sample.get("files"):
        raise ValueError("its files would not reach the target. Name them under inputs.")
    is_logged = "epoch" in sample
    row = {key: value for key, value in sample.items() if key in _KEPT or not is_logged}
    row.pop("choices", None)
    if choices := sample.get("choices"):
        if not isinstance(sample["input"], str) or not isinstance(choices, list):
            raise ValueError("'choices' is read only as a list, beside an input that is text")
        # The target is a letter, which means nothing unless the choices are asked with theirs.
        listed = (f"{ascii_uppercase[at]}) {choice}" for at, choice in enumerate(choices))
        row["input"] = "\n".join([sample["input"], "", *listed])
    return row
