"""Searching with a user's regular expression, which may backtrack without end."""

import re
from collections.abc import Iterator
from functools import lru_cache
from typing import Any

from goldgate.core.errors import GoldgateError

SEARCH_SECONDS = 1


class PatternTimeoutError(GoldgateError):
    """Whether the pattern matches is unknown."""


def search_pattern(pattern: str, text: str, *, ignore_case: bool = False) -> bool:
    """Raises re.error for a pattern that is not in Python's dialect."""
    try:
        return _compiled(pattern, ignore_case).search(text, timeout=SEARCH_SECONDS) is not None
    except TimeoutError:
        raise _too_slow(pattern) from None


def replace_pattern(pattern: str, replacement: str, text: str) -> str:
    try:
        replaced: str = _compiled(pattern, False).sub(replacement, text, timeout=SEARCH_SECONDS)
    except TimeoutError:
        raise _too_slow(pattern) from None
    return replaced


def _too_slow(pattern: str) -> PatternTimeoutError:
    return PatternTimeoutError(
        f"the pattern '{pattern}' took more than {SEARCH_SECONDS} s of processor time. "
        "Rewrite any repeat that can match the same text in several ways."
    )


@lru_cache(maxsize=4096)
def _compiled(pattern: str, ignore_case: bool) -> Any:
    """`re` has no time limit, and `regex` is its superset."""
    import regex

    re.compile(pattern)
    return regex.compile(pattern, regex.VERSION0 | (regex.IGNORECASE if ignore_case else 0))


def with_timed_patterns(validator: Any) -> Any:
    """A JSON Schema validator class whose keywords search in this way."""
    from jsonschema import ValidationError
    from jsonschema.validators import extend

    def pattern(_: Any, wanted: str, value: Any, __: Any) -> Iterator[ValidationError]:
        if isinstance(value, str) and not search_pattern(wanted, value):
            yield ValidationError(f"{value!r} does not match {wanted!r}")

    def pattern_properties(self: Any, schemas: Any, value: Any, _: Any) -> Iterator[Any]:
        for wanted, schema in schemas.items() if isinstance(value, dict) else ():
            for key in (key for key in value if search_pattern(wanted, key)):
                yield from self.descend(value[key], schema, path=key, schema_path=wanted)

    def for_other_keys(keyword: str) -> Any:
        def validate(self: Any, allowed: Any, value: Any, schema: Any) -> Any:
            if isinstance(value, dict) and (patterns := schema.get("patternProperties")):
                matched = [key for key in value if any(search_pattern(p, key) for p in patterns)]
                named = dict.fromkeys(matched, True) | schema.get("properties", {})
                schema = {**schema, "properties": named}
                del schema["patternProperties"]
            return validator.VALIDATORS[keyword](self, allowed, value, schema)

        return validate

    keywords = {"pattern": pattern, "patternProperties": pattern_properties}
    for keyword in validator.VALIDATORS.keys() & {"additionalProperties", "unevaluatedProperties"}:
        keywords[keyword] = for_other_keys(keyword)
    return extend(validator, keywords)  # type: ignore[no-untyped-call]
