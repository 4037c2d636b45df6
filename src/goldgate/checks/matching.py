"""Comparing expected values with actual ones, and pairing expected calls with actual calls."""

import datetime
import json
import re
from collections import deque
from collections.abc import Callable, Iterator, Mapping, Sequence
from typing import Any, NamedTuple

from goldgate._util.patterns import search_pattern
from goldgate.checks.scores import first_difference, format_value
from goldgate.core.case import ExpectedCall, MatchMode
from goldgate.core.run import ToolCall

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
        if isinstance(self.expected, str) and isinstance(self.actual, str):
            actual += first_difference(self.expected, self.actual)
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
    return search_pattern(matcher["regex"], text)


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


Fits = Callable[[ExpectedCall, ToolCall], bool]


class BipartiteMatching:
    """A maximum bipartite matching, grown by one augmenting path for each expected call."""

    def __init__(self, calls: Sequence[ToolCall], fits: Fits) -> None:
        self._calls = calls
        self._fits = fits
        self._free = dict.fromkeys(range(len(calls)))
        self._holder: dict[int, ExpectedCall] = {}
        # Calls from which no free one could be reached. That never changes, so they are not
        # searched again, which keeps many failing additions quick.
        self._dead_ends: set[int] = set()
        self._fitting: dict[str, frozenset[int]] = {}
        self._keys: dict[int, str] = {}

    def add(self, wanted: ExpectedCall) -> bool:
        """Give the expectation a call, moving earlier ones to other calls if that helps."""
        for index in self._free:
            if self._fits(wanted, self._calls[index]):
                del self._free[index]
                self._holder[index] = wanted
                return True
        reached_from: dict[int, int | None] = {}
        unreached = set(range(len(self._calls))) - self._dead_ends
        queue: deque[int | None] = deque([None])
        while queue:
            held = queue.popleft()
            reached = unreached & self._calls_for(wanted if held is None else self._holder[held])
            if free := [index for index in reached if index in self._free]:
                del self._free[index := min(free)]
                while held is not None:
                    self._holder[index] = self._holder[held]
                    index, held = held, reached_from[held]
                self._holder[index] = wanted
                return True
            unreached -= reached
            reached_from |= dict.fromkeys(reached, held)
            queue += sorted(reached)
        self._dead_ends.update(reached_from)
        del self._keys[id(wanted)]  # Nothing here keeps it alive, so its id may be used again.
        return False

    def _calls_for(self, wanted: ExpectedCall) -> frozenset[int]:
        """Each expectation is compared with each call once, however many searches pass it."""
        key = self._keys.get(id(wanted)) or self._keys.setdefault(id(wanted), repr(wanted))
        if key not in self._fitting:
            fitting = (index for index, call in enumerate(self._calls) if self._fits(wanted, call))
            self._fitting[key] = frozenset(fitting)
        return self._fitting[key]

    def paired(self) -> dict[int, ExpectedCall]:
        """By the index of its call, each expectation that has one."""
        return self._holder

    def unpaired_calls(self) -> list[ToolCall]:
        return [self._calls[index] for index in self._free]


def unmatched_calls(
    expected: Sequence[ExpectedCall], calls: Sequence[ToolCall], fits: Fits
) -> tuple[list[ExpectedCall], list[ToolCall]]:
    """What stays unpaired on each side when order is no object."""
    pairing = BipartiteMatching(calls, fits)
    return [wanted for wanted in expected if not pairing.add(wanted)], pairing.unpaired_calls()


def group_by_step(calls: Sequence[ToolCall]) -> list[list[ToolCall]]:
    """Calls that share a step form one group. A call with no step is a group of its own."""
    groups: dict[int | tuple[int], list[ToolCall]] = {}
    for position, call in enumerate(calls):
        groups.setdefault((position,) if call.step is None else call.step, []).append(call)
    return list(groups.values())


def matches_trajectory(
    expected: Sequence[ExpectedCall], calls: Sequence[ToolCall], mode: MatchMode, fits: Fits
) -> bool:
    """Whether the calls are the expected trajectory, in the given mode."""
    if len(calls) < len(expected):
        return False
    if len(calls) > len(expected) and mode in ("exact", "any_order"):
        return False
    if mode in ("any_order", "any_order_subset"):
        return all(map(fits, expected, calls)) or all(
            map(BipartiteMatching(calls, fits).add, expected)
        )
    if all(map(fits, expected, calls)):
        return True
    # Each group takes the longest run of expectations that it can, which never costs a later one.
    done = 0
    for group in group_by_step(calls):
        pairing = BipartiteMatching(group, fits)
        while done < len(expected) and pairing.add(expected[done]):
            done += 1
    return done == len(expected)
