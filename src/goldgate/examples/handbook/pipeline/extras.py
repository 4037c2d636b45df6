"""Libraries that only some options need."""

import importlib
from typing import Any

from goldgate import Fault, InputError


def require(module: str, extra: str, option: str) -> Any:
    try:
        return importlib.import_module(module)
    except ModuleNotFoundError:
        hint = f"Install Goldgate with its `{extra}` extra, or leave the option out."
        raise InputError(Fault(f"the option `{option}` needs {module}", hint)) from None
