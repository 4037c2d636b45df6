"""promptfoo's tests, from its CSV, YAML or JSON, as Goldgate's rows."""

import itertools
import math
import re
from collections.abc import Iterable, Iterator, Mapping
from typing import Any

from goldgate.cases.field_names import likely_typo
from goldgate.cases.promptfoo_assertions import (
    parse_assertion_cell,
    unsupported_assertion,
    weighted_checks,
)
from goldgate.core.case import CheckSpec
from goldgate.core.errors import did_you_mean
from goldgate.files import header_key

MAX_COMBINATIONS = 1000

_QUERY_VARIABLES = ("query", "question", "input", "user_input", "prompt", "message", "body", "text")
_SPECIAL = re.compile(
    r"__(expected\d*|description|prefix|suffix|metric|threshold|(metadata|config)(:.*)?)",
    re.IGNORECASE,
)
_TEST_KEYS = ("vars", "assert", "description", "options", "assertScoringFunction")
_SHARED_KEYS = (*_TEST_KEYS, "metadata", "threshold", "provider", "providers", "prompts")
_THRESHOLDS = ("threshold", "__threshold")
_DECIDING_KEYS = {"default_test": "defaultTest", "scenarios": "scenarios"}


def is_table(columns: Iterable[str]) -> bool:
    return any(column.lower().startswith("__expected") for column in columns)


def is_test(item: Mapping[str, Any]) -> bool:
    return "vars" in item or "assert" in item


def unknown_columns(columns: Iterable[str]) -> list[str]:
    special = (each for each in columns if re.match(r"(?i)__|_expected", each))
    return [each for each in special if not _SPECIAL.fullmatch(each)]


def config_problems(config: Mapping[str, Any]) -> Iterator[tuple[str, str]]:
    """What beside the tests holds assertions that would not be read, each with its hint."""
    shared = config.get("defaultTest") or {}
    if config.get("scenarios") or not isinstance(shared, dict):
        problem = "promptfoo's scenarios, and a defaultTest in another file, are not read"
        yield problem, "Write them out in this file's tests."
    for key in config:
        name = header_key(str(key))
        meant = _DECIDING_KEYS.get(likely_typo(name, _DECIDING_KEYS) or "")
        if meant and key != meant:
            yield f"'{key}' is not promptfoo's", f"Did you mean '{meant}'?"
        elif name.startswith("assert") or name == "defaults":
            yield f"'{key}' is not read beside 'tests'", "Write defaultTest: {assert: [...]}."
    for key in shared if isinstance(shared, dict) else ():
        if key not in _SHARED_KEYS:
            yield f"'{key}' is not read in defaultTest", did_you_mean(str(key), _SHARED_KEYS)


def from_cells(cells: Mapping[str, str], columns: Iterable[str]) -> dict[str, Any]:
    """A CSV row, in the shape of a YAML test."""
    variables = {each: cells.get(each, "") for each in columns if not each.startswith("__")}
    test: dict[str, Any] = {"vars": variables, "assert": [], "metadata": {}}
    for column, cell in cells.items():
        name, _, entry = column.partition(":")
        if name.lower().startswith("__expected"):
            test["assert"].append(parse_assertion_cell(cell))
        elif name.lower() == "__description":
            test["description"] = cell
        elif name.lower() == "__metadata" and entry.endswith("[]"):
            test["metadata"][entry[:-2]] = [each.strip() for each in cell.split(",")]
        elif name.lower() == "__metadata":
            test["metadata"][entry or "metadata"] = cell
        elif name.startswith("__"):
            test[column] = cell
    return test


def to_rows(test: Mapping[str, Any], shared: Mapping[str, Any]) -> Iterator[dict[str, Any]]:
    """One row, or as in promptfoo one for each combination of the variables that are lists.

    `shared` is the file's defaultTest. Raises ValueError where the layout is not promptfoo's.
    """
    for key in test:
        if key not in _TEST_KEYS and header_key(str(key)).startswith("assert"):
            raise ValueError(f"'{key}' is not promptfoo's. Did you mean 'assert'?")
    variables = _mapping(shared, "vars") | _mapping(test, "vars")
    options = _mapping(shared, "options") | _mapping(test, "options")
    assertions = [*_assertions(shared), *_assertions(test)]
    threshold = test.get("threshold", test.get("__threshold", shared.get("threshold")))
    # These change what is asserted, so without them no assertion means what it did.
    blockers = {key: options[key] for key in ("transform", "transformVars") if options.get(key)}
    blockers |= {
        key: each[key] for key in _TEST_KEYS[-1:] for each in (shared, test) if each.get(key)
    }
    blockers |= {key: each for key, each in variables.items() if str(each).startswith("file://")}
    for inputs in [variables] if options.get("disableVarExpansion") else _combinations(variables):
        found = weighted_checks(assertions, threshold, inputs)
        found += [unsupported_assertion({key: value}) for key, value in blockers.items()]
        row = {
            "query": query_variable(inputs),
            "inputs": inputs,
            "notes": test.get("description"),
            "rubric": "\n".join(each for each in found if isinstance(each, str)),
            "checks": [each for each in found if isinstance(each, CheckSpec)],
        }
        own = {key: value for key, value in test.items() if key not in (*_TEST_KEYS, *_THRESHOLDS)}
        if clash := [key for key in ("checks", "rubric") if row[key] and key in own]:
            raise ValueError(f"'assert' and '{clash[0]}' are both given. Keep one.")
        yield {key: value for key, value in row.items() if value} | own


def _combinations(variables: dict[str, Any]) -> Iterator[dict[str, Any]]:
    choices = [
        value if isinstance(value, list) and value and isinstance(value[0], str) else [value]
        for value in variables.values()
    ]
    if math.prod(map(len, choices)) > MAX_COMBINATIONS:
        raise ValueError(f"the variables make over {MAX_COMBINATIONS} combinations. List fewer.")
    return (dict(zip(variables, each, strict=True)) for each in itertools.product(*choices))


def query_variable(variables: dict[str, Any]) -> str | None:
    texts = {header_key(key): value for key, value in variables.items() if isinstance(value, str)}
    names = list(texts) if len(variables) == 1 else _QUERY_VARIABLES
    return next((texts[name] for name in names if name in texts), None)


def _mapping(test: Mapping[str, Any], key: str) -> dict[str, Any]:
    if not isinstance(value := test.get(key) or {}, dict):
        raise ValueError(f"'{key}' is not a mapping. Write its values here, not in another file.")
    return value


def _assertions(test: Mapping[str, Any]) -> list[Any]:
    value = test.get("assert") or []
    return value if isinstance(value, list) else [value]
