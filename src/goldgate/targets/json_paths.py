"""Paths into a JSON reply, such as `choices.0.message.content` or `hits[*].text`."""

import re
from collections.abc import Sequence
from functools import cache
from typing import Any

from goldgate.core.errors import TargetError

_STEP = re.compile(r"""\[(?:(-?\d+|\*)|"([^"]*)"|'([^']*)')\]|(?:^|\.)([^.\[\]]+)""")
_KEYS_SHOWN = 12


class MissingPathError(TargetError):
    """The reply has nothing at a path."""


@cache
def split_path(path: str) -> tuple[str, ...]:
    """The keys and indexes of a path; `$` alone is the whole reply."""
    rest = re.sub(r"^\$(?=$|[.\[])", "", path.strip())
    if not path.strip() or _STEP.sub("", rest):
        raise ValueError(f"'{path}' is not a path; write one such as choices.0.message.content")
    return tuple("".join(groups) for groups in _STEP.findall(rest))


def get_path(data: Any, path: str) -> Any:
    return _follow(data, split_path(path), 0)


def _follow(data: Any, steps: Sequence[str], start: int) -> Any:
    for index in range(start, len(steps)):
        step = steps[index]
        if isinstance(data, dict) and step in data:
            data = data[step]
        elif isinstance(data, list) and step == "*":
            return [_follow(item, steps, index + 1) for item in data]
        elif isinstance(data, list) and _is_index(step, len(data)):
            data = data[int(step)]
        else:
            place = f"'{'.'.join(steps[:index])}'" if index else "the reply"
            raise MissingPathError(
                f"the reply has no '{'.'.join(steps)}': {place} is {describe_shape(data)}. "
                "Fix the path under reply in the suite file."
            )
    return data


def _is_index(step: str, length: int) -> bool:
    return step.removeprefix("-").isdecimal() and -length <= int(step) < length


def describe_shape(data: Any) -> str:
    """What a value is, without its content."""
    if isinstance(data, dict):
        keys = ", ".join(str(key)[:40] for key in list(data)[:_KEYS_SHOWN])
        more = ", ..." if len(data) > _KEYS_SHOWN else ""
        return f"a mapping with the keys {keys}{more}" if data else "an empty mapping"
    if isinstance(data, list):
        return f"a list of {len(data)}"
    if isinstance(data, str):
        return "text"
    return "null" if data is None else f"of type {type(data).__name__}"
