"""Other tools' cases. Each module's `to_row` gives Goldgate's row, or raises ValueError."""

import importlib
from collections.abc import Callable, Mapping
from typing import Any, NamedTuple

Item = dict[str, Any]

# Its reward compares final databases: order is free, and a refused call changed nothing.
TAU2_MATCHING = {"trajectory_match_mode": "any_order", "ignore_failed_calls": True}


class CaseFormat(NamedTuple):
    tool: str
    module: str
    """In this package. It is imported when one of its cases is met."""
    signs: tuple[str, ...]
    """Every case of the format has one of these keys."""
    confirm: Callable[[Item], bool] = lambda item: True
    presets: Mapping[str, Any] = {}
    """The tool's ways of matching, which a suite's defaults override."""

    def to_row(self, item: Item) -> Item:
        try:
            row: Item = importlib.import_module(f"{__name__}.{self.module}").to_row(item)
        except KeyError as error:
            raise ValueError(f"this case of {self.tool} has no {error}") from None
        except (TypeError, AttributeError, IndexError):
            raise ValueError(f"this case is not laid out as those of {self.tool} are") from None
        return row


def _has_outputs(item: Item) -> bool:
    return "outputs" in item and isinstance(item["inputs"], dict) and "query" not in item


def _is_structured(item: Item) -> bool:
    """Without evaluators, it is told from Goldgate's own case by the types of its values."""
    if "inputs" not in item or "query" in item:
        return False
    has_other_types = not isinstance(item["inputs"], dict | None) or isinstance(
        item.get("expected_output"), dict
    )
    return "evaluators" in item or has_other_types


FORMATS = (
    CaseFormat(
        "tau2-bench",
        "tau2",
        ("user_scenario",),
        lambda item: isinstance(item["user_scenario"], dict),
        TAU2_MATCHING,
    ),
    CaseFormat(
        "Bedrock Evaluations",
        "bedrock",
        ("conversationTurns", "inputRecord", "modelResponses"),
    ),
    CaseFormat("LangSmith", "langsmith", ("inputs",), _has_outputs),
    CaseFormat("pydantic-evals", "pydantic_evals", ("inputs",), _is_structured),
    CaseFormat(
        "Inspect",
        "inspect",
        ("choices", "epoch", "files"),
        lambda item: "target" in item and "input" in item,
    ),
    CaseFormat(
        "Langfuse",
        "langfuse",
        ("expectedOutput", "expected_output", "datasetId", "dataset_id"),
        lambda item: any(
            isinstance(item.get(key), dict)
            for key in ("input", "expectedOutput", "expected_output")
        ),
    ),
)
_SIGNS = frozenset(sign for each in FORMATS for sign in each.signs)


def case_format(item: Item) -> CaseFormat | None:
    if _SIGNS.isdisjoint(item):
        return None
    signed = (each for each in FORMATS if not item.keys().isdisjoint(each.signs))
    return next((each for each in signed if each.confirm(item)), None)
