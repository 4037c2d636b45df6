"""A JSON value as records of named fields, which can be read like sentences."""

import ast
import json
import re
import warnings
from collections.abc import Iterator
from dataclasses import dataclass, field
from typing import Any

_DEEPEST = 200
_WIDEST = 100
"""An object with more keys than this is a table, and is read as several records."""
_WORD_BREAK = re.compile(r"(?<=[a-z]{2})(?=[A-Z][a-z])|(?<=[a-z]{2})(?=[A-Z]{2})|_")
_TRUTHS = {"true": True, "yes": True, "false": False, "no": False}


@dataclass(frozen=True, slots=True)
class Field:
    name: str
    value: str | bool | None
    """Numbers are given as text, and a list of plain values as one text."""


@dataclass(slots=True)
class Record:
    """The plain fields of one object."""

    name: str
    parent: "Record | None" = None
    fields: list[Field] = field(default_factory=list)


def records(text: str) -> list[Record] | None:
    """None unless the text is a JSON object or array, JSON Lines, or a printed Python value."""
    value = _parsed(text)
    if value is None:
        lines = [_parsed(line) for line in text.splitlines() if line.strip()]
        if not lines or None in lines:
            return None
        value = lines
    root = Record("")
    return [record for record in (root, *_fill(root, "", value, 0)) if record.fields]


def _parsed(text: str) -> Any:
    text = text.strip()
    if text[:1] + text[-1:] not in ("{}", "[]"):
        return None
    for parse in (json.loads, ast.literal_eval):
        try:
            with warnings.catch_warnings(action="ignore"):
                value = parse(text)
        except (ValueError, SyntaxError, TypeError, RecursionError, MemoryError):
            continue
        return value if isinstance(value, dict | list) else None
    return None


def _fill(record: Record, name: str, value: Any, depth: int) -> Iterator[Record]:
    if isinstance(value, str):
        value = _parsed(value) or value
    if depth > _DEEPEST and isinstance(value, dict | list):
        value = str(value)
    if isinstance(value, dict):
        child = record
        for place, (key, inner) in enumerate(value.items()):
            if place % _WIDEST == 0:
                child = Record(name, record)
                yield child
            yield from _fill(child, _WORD_BREAK.sub(" ", str(key)).lower(), inner, depth + 1)
    elif isinstance(value, list):
        record.fields += _summaries(name, value)
        if all(map(_is_short, value)):
            record.fields.append(Field(name, ", ".join(map(str, value)) or False))
        else:
            for inner in value:
                yield from _fill(record, name, inner, depth + 1)
    elif value is None or isinstance(value, bool):
        record.fields.append(Field(name, value))
    else:
        record.fields.append(Field(name, _TRUTHS.get(str(value).lower(), str(value))))


def _is_short(value: Any) -> bool:
    return isinstance(value, int | float) or (isinstance(value, str) and value.count(" ") < 5)


def _summaries(name: str, values: list[Any]) -> Iterator[Field]:
    """An answer may count the items of a list, and add up their numbers."""
    yield Field(f"number of {name}".removesuffix(" of "), str(len(values)))
    if len(values) > 1 and all(isinstance(value, dict) for value in values):
        for key in values[0]:
            numbers = [value.get(key) for value in values]
            if all(type(number) in (int, float) and abs(number) < 1e15 for number in numbers):
                yield Field(f"total {_WORD_BREAK.sub(' ', str(key))}", str(round(sum(numbers), 6)))
