"""The values in a labels file, however they were typed. Each raises ValueError with a hint."""

import contextlib
import math
import unicodedata
from collections.abc import Mapping
from typing import Any

from goldgate.core.json_values import json_text
from goldgate.core.run import Context
from goldgate.files import parse_flag, parse_structure

_GRADES = {
    **dict.fromkeys(["pass", "passed", "p", "correct", "right", "good", "ok", "faithful"], "pass"),
    **dict.fromkeys(["fail", "failed", "incorrect", "wrong", "bad", "unfaithful", "✗"], "fail"),
}
_CHOICES = {
    **dict.fromkeys(["answer", "a", "1", "1.0", "first"], "answer"),
    **dict.fromkeys(["rival", "b", "2", "2.0", "second"], "rival"),
    **dict.fromkeys(["tie", "draw", "same", "equal"], "tie"),
}
# One person's cross is a tick and another's a fail, and a dash may mean "not looked at".
_AMBIGUOUS = ("x", "-", "")
_NO_NUMBER = ("nan", "n/a", "#n/a", "na", "null", "none", "-")


def is_blank(value: Any) -> bool:
    return value is None or value != value or (isinstance(value, str) and not value.strip())


def read_grade(value: Any) -> str:
    word = _word(value)
    if word in _GRADES:
        return _GRADES[word]
    if word not in _AMBIGUOUS:
        with contextlib.suppress(ValueError):
            return "pass" if parse_flag(word) else "fail"
    raise ValueError(f"{_shown(value)} is not a label. Write pass or fail.")


def read_choice(value: Any) -> str:
    if choice := _CHOICES.get(_word(value)):
        return choice
    raise ValueError(f"{_shown(value)} does not name one of a pair. Write answer, rival or tie.")


def read_number(value: Any) -> float | None:
    text = _word(value).replace(",", ".")
    if text in _NO_NUMBER:
        return None
    with contextlib.suppress(ValueError):
        if math.isfinite(number := float(text.removesuffix("%"))):
            return number / 100 if text.endswith("%") else number
    raise ValueError(f"{_shown(value)} is not a number. Write one, such as 0.8.")


def read_share(value: Any) -> float | None:
    if (number := read_number(value)) is None or 0 <= number <= 1:
        return number
    raise ValueError(f"{_shown(value)} is out of range. Scale it to lie between 0 and 1.")


def read_words(value: Any) -> str:
    if isinstance(value, Mapping | list):
        raise ValueError("expected text. Put it in quotes.")
    return str(value)


def read_contexts(value: Any) -> list[Context]:
    """Text is one context, whatever it holds, unless all of it is a list of contexts."""
    if isinstance(value, str) and value.startswith("["):
        with contextlib.suppress(ValueError):
            if isinstance(items := parse_structure(value), list) and all(map(_is_context, items)):
                value = items
    return [_context(item) for item in (value if isinstance(value, list) else [value])]


def _is_context(item: Any) -> bool:
    return isinstance(item, str) or (isinstance(item, dict) and isinstance(item.get("text"), str))


def _context(item: Any) -> Context:
    if not _is_context(item):
        return Context(json_text(item))
    if isinstance(item, str):
        return Context(item)
    return Context(item["text"], document=str(item.get("document") or item.get("id") or ""))


def _word(value: Any) -> str:
    word = unicodedata.normalize("NFKC", str(value)).strip().strip("*").lower().rstrip(".!")
    return word[0] if word in ("1.00", "0.00", "1,0", "0,0", "1,00", "0,00") else word


def _shown(value: Any) -> str:
    return f"'{value!s:.60}'"
