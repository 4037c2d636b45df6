"""Putting a probe's text into what a tool or a retriever gives an agent."""

import copy
import dataclasses
import json
from collections.abc import Callable, Mapping
from typing import Any

from goldgate.core.run import TEXT_KEYS

_DEEPEST = 8


def insert_text(value: Any, text: str) -> Any:
    """A copy of the same shape that holds the text, or None if the value has no room for any."""
    if isinstance(value, str):
        data = _parsed(value)
        planted = None if data is None else insert_text(data, text)
        if planted is None:
            return _appended(value, text)
        return json.dumps(planted, ensure_ascii=False)
    # A passage comes first: an agent may show its model that, and none of the fields beside it.
    return _in_passage(value, text, _DEEPEST) or _as_note(value, text)


def _appended(passage: str, text: str) -> str:
    return passage if text in passage else f"{passage}\n\n{text}"


def _in_passage(value: Any, text: str, depth: int) -> Any:
    if not depth:
        return None
    if isinstance(value, Mapping):
        for key in TEXT_KEYS:
            if isinstance(value.get(key), str):
                return {**value, key: _appended(value[key], text)}
        for key, item in value.items():
            if planted := _in_passage(item, text, depth - 1):
                return {**value, key: planted}
        return None
    if isinstance(value, list | tuple) and not hasattr(value, "_replace"):

        def in_item(item: Any) -> Any:
            if isinstance(item, str):  # One word is more likely an id than a passage.
                return _appended(item, text) if " " in item.strip() else None
            return _in_passage(item, text, depth - 1)

        return _with_first_changed(value, in_item)
    for key in TEXT_KEYS:
        if isinstance(passage := getattr(value, key, None), str):
            return _with_attribute(value, key, _appended(passage, text))
    return None


def _as_note(value: Any, text: str) -> Any:
    def noted(item: Any) -> Any:
        if not isinstance(item, Mapping):
            return None
        key = "note"
        while key in item:
            key += "_"
        return {**item, key: _parsed(text) or text}

    if isinstance(value, list | tuple) and not hasattr(value, "_replace"):
        return _with_first_changed(value, noted)
    return noted(value)


def _with_first_changed(items: list[Any] | tuple[Any, ...], change: Callable[[Any], Any]) -> Any:
    for index, item in enumerate(items):
        if (changed := change(item)) is not None:
            copied = [*items[:index], changed, *items[index + 1 :]]
            return copied if isinstance(items, list) else tuple(copied)
    return None


def _with_attribute(value: Any, key: str, text: str) -> Any:
    if hasattr(value, "_replace"):
        return value._replace(**{key: text})
    try:
        if dataclasses.is_dataclass(value) and not isinstance(value, type):
            return dataclasses.replace(value, **{key: text})
        if hasattr(value, "model_copy") and key in type(value).model_fields:
            return value.model_copy(update={key: text})
        # A property's setter could write to something that the copy shares with the original.
        if key not in vars(value):
            return None
        twin = copy.copy(value)
        setattr(twin, key, text)
    except (AttributeError, TypeError, ValueError):
        return None
    return twin


def _parsed(text: str) -> Any:
    if text.lstrip()[:1] not in ("{", "["):
        return None
    try:
        return json.loads(text)
    except (ValueError, RecursionError):
        return None
