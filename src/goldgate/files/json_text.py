"""JSON, read strictly, and the places of its values in the text."""

import json
import re
from collections.abc import Iterator
from typing import Any, NamedTuple

from goldgate.files.parsed_values import (
    MAX_DEPTH,
    TOO_DEEP,
    ParseError,
    float_as_written,
    is_too_deep,
    repeated_key,
)

_PUNCTUATION = re.compile(r"[\s,:]*")
_skip_value = json.JSONDecoder().raw_decode


class _RepeatedKeyError(Exception):
    pass


def _unique(pairs: list[tuple[str, Any]]) -> dict[str, Any]:
    mapping = dict(pairs)
    if len(mapping) != len(pairs):
        raise _RepeatedKeyError
    return mapping


_decode = json.JSONDecoder(object_pairs_hook=_unique, parse_float=float_as_written).decode


def parse_json(text: str) -> Any:
    try:
        value = _decode(text)
    except json.JSONDecodeError as error:
        problem = f"this is not valid JSON ({error.msg.removesuffix(' at')}, column {error.colno})"
        hint = "Look there for a missing or extra comma, quote or bracket."
        raise ParseError(problem, hint, error.lineno) from None
    except _RepeatedKeyError:
        raise _locate_repeated_key(text) from None
    except RecursionError:
        raise ParseError(TOO_DEEP, "Flatten them.") from None
    except ValueError:
        raise ParseError("a number has too many digits", "Put it in quotes.") from None
    if text.count("[") + text.count("{") > MAX_DEPTH and is_too_deep(value):
        raise ParseError(TOO_DEEP, "Flatten them.")
    return value


def _locate_repeated_key(text: str) -> ParseError:
    open_objects: list[set[str]] = []
    for token in re.finditer(r'("(?:[^"\\]++|\\.)*+")(\s*:)?|[{}]', text):
        if token[0] == "{":
            open_objects.append(set())
        elif token[0] == "}":
            open_objects.pop()
        elif token[2]:
            if (key := json.loads(token[1])) in open_objects[-1]:
                break
            open_objects[-1].add(key)
    return repeated_key(key, text.count("\n", 0, token.start()) + 1)


class Member(NamedTuple):
    """One entry of an object or an array, by offsets into the text."""

    key: str | int
    start: int
    value_start: int
    end: int


def root_offset(text: str) -> int:
    return _next_token(text, 0)


def members(text: str, offset: int) -> Iterator[Member]:
    """The entries of the value that starts at `offset` of valid JSON; a scalar has none."""
    if text[offset] not in "[{":
        return
    start, index = _next_token(text, offset + 1), 0
    while text[start] not in "]}":
        key, value_start = index, start
        if text[offset] == "{":
            key, key_end = _skip_value(text, start)
            value_start = _next_token(text, key_end)
        end = _skip_value(text, value_start)[1]
        yield Member(key, start, value_start, end)
        start, index = _next_token(text, end), index + 1


def _next_token(text: str, offset: int) -> int:
    gap = _PUNCTUATION.match(text, offset)
    return gap.end() if gap else offset
