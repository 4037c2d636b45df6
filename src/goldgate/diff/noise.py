"""Fields that are new in every run of a case, such as a ticket's number or a duration."""

import re
from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import replace
from typing import Any

from goldgate._util.json_values import json_text
from goldgate.diff.steps import RunStep

Field = tuple[str | int, ...]
"""The kind of step, the tool, and the keys that lead to a value."""

# Two runs may send different ids because one of them chose wrongly.
_LEAST_RUNS = {"call": 3, "result": 2, "error": 2}
_WORD = re.compile(r"[\w.]+")


def noisy_fields(runs: Sequence[Sequence[RunStep]], *, arguments: bool) -> set[Field]:
    """Those that never had the same value twice, and differ only in words that hold a digit."""
    if len(runs) < 2:
        return set()
    seen: dict[tuple[Field, int, str], list[str]] = defaultdict(list)
    for steps in runs:
        made: Counter[str] = Counter()
        for call in (step for step in steps if step.kind == "call"):
            made[call.name] += 1
            for step in filter(None, [call if arguments else None, call.result]):
                # Other arguments are a reason for another result.
                asked = "" if step is call else json_text(call.value)
                for field, value in _fields(step.value, (step.kind, step.name)):
                    seen[field, made[call.name], asked].append(str(value))
    return {
        field
        for (field, _, _), values in seen.items()
        if len(set(values)) == len(values) >= _LEAST_RUNS[str(field[0])]
        and len(set(map(_without_numbers, values))) == 1
    }


def without_noise(step: RunStep, noisy: set[Field]) -> RunStep:
    def masked(value: Any, field: Field) -> Any:
        if isinstance(value, dict):
            return {key: masked(item, (*field, key)) for key, item in value.items()}
        if isinstance(value, list):
            return [masked(item, (*field, at)) for at, item in enumerate(value)]
        return _without_numbers(str(value)) if field in noisy and value is not None else value

    if not noisy or step.kind not in _LEAST_RUNS:
        return step
    result = step.result and without_noise(step.result, noisy)
    return replace(step, value=masked(step.value, (step.kind, step.name)), result=result)


def _fields(value: Any, field: Field) -> Iterator[tuple[Field, Any]]:
    if isinstance(value, dict | list):
        for key, item in value.items() if isinstance(value, dict) else enumerate(value):
            yield from _fields(item, (*field, key))
    else:
        yield field, value


def _without_numbers(text: str) -> str:
    return _WORD.sub(lambda word: "#" if any(map(str.isdigit, word[0])) else word[0], text)
