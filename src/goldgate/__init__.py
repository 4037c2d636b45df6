"""Goldgate: did a change make an agent or a RAG system worse, where, and can that be trusted?"""

import importlib
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from goldgate.api import (
        Evaluation,
        evaluate,
        evaluate_async,
        evaluate_recordings,
        evaluate_recordings_async,
        evaluate_suite,
        evaluate_suite_async,
    )
    from goldgate.core.case import Case
    from goldgate.core.errors import Fault, GoldgateError, InputError
    from goldgate.core.run import Context, ModelCall, Run, ToolCall
    from goldgate.core.score import Amount, Score
    from goldgate.injection.context import plant

__all__ = [
    "Amount",
    "Case",
    "Context",
    "Evaluation",
    "Fault",
    "GoldgateError",
    "InputError",
    "ModelCall",
    "Run",
    "Score",
    "ToolCall",
    "evaluate",
    "evaluate_async",
    "evaluate_recordings",
    "evaluate_recordings_async",
    "evaluate_suite",
    "evaluate_suite_async",
    "plant",
]

_HOMES = ("core.errors", "core.score", "core.run", "core.case", "injection.context", "api")


def __getattr__(name: str) -> Any:
    """Names are imported on first use, so that the command starts quickly."""
    if name in __all__:
        for home in _HOMES:
            module = importlib.import_module(f"goldgate.{home}")
            if hasattr(module, name):
                return globals().setdefault(name, getattr(module, name))
    raise AttributeError(f"module 'goldgate' has no attribute '{name}'")


def __dir__() -> list[str]:
    return sorted({*globals(), *__all__})
