"""What a user's function can be called with."""

import inspect
from typing import Any


def accepts_arguments(function: Any, *arguments: Any) -> bool:
    try:
        inspect.signature(function).bind(*arguments)
    except (TypeError, ValueError):
        return False
    return True
