"""Comparing an expected value with an actual one: for arguments, and for final states."""

import datetime
import json
import re
from collections.abc import Iterator, Mapping
from typing import Any, NamedTuple

from goldgate.checks.scores import format_value

_ABSENT: Any = object()
_SCALARS = frozenset([str, int, float, bool, type(None)])


class Mismatch(NamedTuple):
    """The first place at which two values part."""

    expected: Any
    actual: Any
    path: str = ""

    def under(self, step: str) -> "Mismatch":
        return Mismatch(self.expected, self.actual, step + self.path)

    def __str__(self) -> str:
        place = f"`{self.path.removeprefix('.')}`" if self.path else "it"
        if self.expected is _ABSENT:
            return f"{place} was not expected, and is {format_value(self.actual)}"
        actual = "missing" if self.actual is _ABSENT else format_value(self.actual)
        return f"{place} should be {format_value(self.expected)}, and is {actual}"


def find_mismatch(expected: Any, actual: Any, exact: bool = False) -> Mismatch | None:
    """Objects may have further keys at any depth, unless `exact`. Lists match item by item."""
    if type(expected) is type(actual) and type(expected) in _SCALARS:
        same = expected == actual
    elif isinstance(expected, dict):
        if not _is_matcher(expected):
            return find_field_mismatch(expected, actual, exact)
        same = _satisfies(expected, actual, exact)
    elif isinstance(expected, list | tuple):
        return _items_difference(expected, actual, exact)
    else:
        same = isinstance(expected, bool) == isinstance(actual, bool) and (
            _as_json(expected) == _as_json(actual)
        )
    return None if same else Mismatch(expected, actual)


def find_field_mismatch(expected: dict[Any, Any], actual: Any, exact: bool) -> Mismatch | None:
    """Every key is a field here, so that a tool may have an argument called `regex`."""
    if type(actual) is not dict and not isinstance(actual, Mapping):
        return Mismatch(expected, actual)
    for key, wanted in expected.items():
        found = actual.get(key, _ABSENT)
        if found is _ABSENT:
            # Keys become text in a recording, and rescoring must give the same result.
            found = next((actual[each] for each in actual if str(each) == str(key)), _ABSENT)
        if differs := find_mismatch(wanted, found, exact):
            return differs.under(f".{key}")
    if exact and len(actual) > len(expected):
        known = set(map(str, expected))
        extra = next(key for key in actual if str(key) not in known)
        return Mismatch(_ABSENT, actual[extra], f".{extra}")
    return None


def _items_difference(expected: Any, actual: Any, exact: bool) -> Mismatch | None:
    if not isinstance(actual, list | tuple) or len(actual) != len(expected):
        return Mismatch(expected, actual)
    for index, (wanted, found) in enumerate(zip(expected, actual, strict=True)):
        if differs := find_mismatch(wanted, found, exact):
            return differs.under(f"[{index}]")
    return None


def _is_matcher(expected: dict[Any, Any]) -> bool:
    return len(expected) == 1 and ("any_of" in expected or "regex" in expected)


def _satisfies(matcher: dict[str, Any], actual: Any, exact: bool) -> bool:
    if "any_of" in matcher:
        return any(find_mismatch(each, actual, exact) is None for each in matcher["any_of"])
    actual = _as_json(actual)
    if not isinstance(actual, str | int | float):
        return False
    text = actual if isinstance(actual, str) else json.dumps(actual)
    return re.search(matcher["regex"], text) is not None


def _as_json(value: Any) -> Any:
    """YAML reads an unquoted date as an object, while tools get it as text."""
    return value.isoformat() if isinstance(value, datetime.date) else value


def matcher_problems(expected: Any) -> Iterator[str]:
    """What is wrong with the `regex` and `any_of` matchers in an expected value."""
    if isinstance(expected, (list, tuple)):
        for item in expected:
            yield from matcher_problems(item)
    elif isinstance(expected, dict):
        if not _is_matcher(expected):
            yield from matcher_problems(list(expected.values()))
        elif "regex" in expected:
            try:
                valid_pattern(expected["regex"])
            except ValueError as error:
                yield str(error)
        elif isinstance(expected["any_of"], list | tuple) and expected["any_of"]:
            yield from matcher_problems(expected["any_of"])
        else:
            yield "any_of needs a list of one or more values"


def valid_pattern(pattern: Any) -> str:
    if not isinstance(pattern, str):
        raise ValueError(f"a regular expression is text: put {format_value(pattern)} in quotes")
    try:
        re.compile(pattern)
    except (re.error, OverflowError, RecursionError) as error:
        raise ValueError(f"{format_value(pattern)} is not a regular expression: {error}") from None
    return pattern
