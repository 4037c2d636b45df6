"""Patterns for the names of tools, as `must_not_call` and `ignore_tools` hold them."""

import fnmatch
import re
from collections.abc import Callable, Iterable
from functools import lru_cache


@lru_cache(maxsize=256)
def name_matcher(patterns: tuple[str, ...]) -> Callable[[str], object]:
    """Case is ignored, so that a slip of the shift key cannot switch a prohibition off."""
    return re.compile(
        "|".join(map(fnmatch.translate, split_tool_names(patterns))), re.IGNORECASE
    ).match


def split_tool_names(patterns: Iterable[str]) -> list[str]:
    """No tool is called "a, b" or "delete()", so such an item means the names in it."""
    parts = (part for pattern in patterns for part in re.split(r"[|,;\n]", pattern))
    return [part.strip().removesuffix("()") for part in parts]
