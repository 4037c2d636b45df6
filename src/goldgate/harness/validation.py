"""Checking a call's arguments against its tool's schema."""

import json
import math
import re
from collections.abc import Iterator
from contextlib import suppress
from functools import lru_cache
from itertools import islice
from typing import Any

from goldgate._util.patterns import PatternTimeoutError, search_pattern, with_timed_patterns
from goldgate.core.errors import FatalTargetError, TargetError
from goldgate.core.tool_spec import ToolSpec

PROBLEMS_SHOWN = 5
LONGEST_PROBLEM = 300
DEEPEST = 64
_FORMATS = ("date", "uuid", "ipv4", "ipv6")
"""Those that need no further package, so that a verdict does not depend on what is installed."""


def is_plain_json(value: Any, depth: int = 0) -> bool:
    """Python also reads NaN, which passes every bound, and surrogates, which cannot be sent."""
    if isinstance(value, str):
        return re.search(r"[\ud800-\udfff]", value) is None
    if isinstance(value, dict | list):
        items = [*value, *value.values()] if isinstance(value, dict) else value
        return depth < DEEPEST and all(is_plain_json(item, depth + 1) for item in items)
    if isinstance(value, float):
        return math.isfinite(value)
    return value is None or isinstance(value, int)


def argument_problems(spec: ToolSpec, args: dict[str, Any]) -> list[str]:
    """Nothing is coerced. A schema that cannot be used is the tools' fault, not the model's."""
    from jsonschema.exceptions import SchemaError
    from referencing.exceptions import Unresolvable

    try:
        errors = _validator(json.dumps(spec.parameters)).iter_errors(args)
        return [_worded(error) for error in islice(errors, PROBLEMS_SHOWN)]
    except SchemaError as error:
        problem = f"is not valid JSON Schema: {error.message}"
    except Unresolvable as error:
        problem = f"refers to '{error.ref}', which it does not hold; nothing is fetched"
    except PatternTimeoutError as error:
        raise TargetError(f"in the schema of the tool {spec.name}, {error}") from None
    except RecursionError:
        problem = "refers to itself without end"
    raise FatalTargetError(f"the schema of the tool {spec.name} {problem}")


@lru_cache(maxsize=512)
def _validator(schema_text: str) -> Any:
    from jsonschema import Draft202012Validator, FormatChecker, ValidationError
    from jsonschema.validators import extend, validator_for
    from referencing import Registry

    def pattern(_: Any, wanted: str, value: Any, __: Any) -> Iterator[ValidationError]:
        # A server's pattern may be in a dialect that Python lacks; the server then checks it.
        with suppress(re.error):
            if isinstance(value, str) and not search_pattern(wanted, value):
                yield ValidationError(f"{value!r} does not match {wanted!r}")

    schema = json.loads(schema_text)
    kind: Any = validator_for(schema, default=Draft202012Validator)
    kind.check_schema(schema, format_checker=None)
    kind = extend(with_timed_patterns(kind), {"pattern": pattern})  # type: ignore[no-untyped-call]
    return kind(schema, registry=Registry(), format_checker=FormatChecker(_FORMATS))


def _worded(error: Any) -> str:
    place = ".".join(map(str, error.absolute_path))
    message: str = error.message
    if len(message) > LONGEST_PROBLEM:  # it quotes the value first, and the fault last
        message = f"{message[: LONGEST_PROBLEM // 2]} ... {message[-LONGEST_PROBLEM // 2 :]}"
    return f"{place}: {message}" if place else message
