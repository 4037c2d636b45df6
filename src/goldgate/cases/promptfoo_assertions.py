"""promptfoo's assertions as Goldgate's checks. Code in them is never evaluated."""

import contextlib
import csv
import math
import re
from collections.abc import Mapping
from typing import Any, TypeGuard

from goldgate._util.json_values import json_text
from goldgate.core.case import CheckSpec
from goldgate.files import parse_structure

UNSUPPORTED = "unsupported"

_LITERAL = ("contains", "equals", "starts_with", "regex", "is_json", "contains_json", "json_schema")
_RUBRICS = ("llm-rubric", "grade", "model-graded-closedqa", "g-eval")
_PLAIN_TYPES = (
    "equals|i?contains|regex|latency|cost|grade|fn|eval|javascript|python|ruby|file|webhook|similar"
    "|levenshtein|perplexity|bleu|gleu|meteor|factuality|moderation|classifier|guardrails|pi"
)
_FAMILIES = (
    "is|i?contains|starts|llm|model|g|answer|context|conversation|rouge|perplexity|select|max"
    "|trace|finish|similar|search|tool|word|skill"
)
_CELL = re.compile(
    rf"((?:not-)?(?:{_PLAIN_TYPES}|(?:{_FAMILIES})(?:-[a-z0-9]+)+))(?:\(([\d.]+)\))?(?::(.*))?",
    re.DOTALL,
)
_NEEDS_NO_VALUE = re.compile(r"(not-)?(is|contains)-[a-z-]+")


def parse_assertion_cell(cell: str) -> dict[str, Any]:
    """A CSV cell such as `icontains:hello`; with no type it asks for equality."""
    found = _CELL.fullmatch(cell)
    if not found or (found[1] == cell and not _NEEDS_NO_VALUE.fullmatch(cell)):
        return {"type": "equals", "value": cell, "written": cell}
    value = found[3].strip() if found[3] else None
    return {"type": found[1], "value": value, "threshold": found[2], "written": cell}


def unsupported_assertion(assertion: Any) -> CheckSpec:
    written = assertion.get("written") if isinstance(assertion, dict) else str(assertion)
    text = written or json_text(assertion)
    return CheckSpec(UNSUPPORTED, {"assertion": text})


def weighted_checks(
    assertions: list[Any], threshold: Any, variables: Mapping[str, Any]
) -> list[CheckSpec | str]:
    """Without a threshold each assertion must pass, unless its weight is 0.

    With one, that share of the weight must. Raises ValueError if either is no number.
    """
    weighed = [
        (_number(each.get("weight", 1) if isinstance(each, dict) else 1, "weight"), each)
        for each in assertions
    ]
    parts = [(weight, assertion_checks(each, variables)) for weight, each in weighed if weight]
    found = [check for _, checks in parts for check in checks]
    if threshold is None or not parts or (least := _number(threshold, "threshold")) == 1:
        return found
    literal = [
        {"weight": weight, "checks": [{each.name: each.params} for each in checks]}
        for weight, checks in parts
        if _are_literal(checks)
    ]
    if len(literal) < len(parts) or least > 1:
        written = f"threshold: {threshold}, over assertions that are not all of the answer's text"
        return [unsupported_assertion(written)]
    return [CheckSpec("weighted", {"threshold": least, "of": literal})]


def _are_literal(checks: list[CheckSpec | str]) -> TypeGuard[list[Any]]:
    return all(isinstance(each, CheckSpec) and each.name in _LITERAL for each in checks)


def _number(value: Any, name: str) -> float:
    with contextlib.suppress(ValueError, TypeError):
        if 0 <= float(value) < math.inf:
            return float(value)
    raise ValueError(f"the {name} {value!r:.40} is not a number from 0 up")


def assertion_checks(assertion: Any, variables: Mapping[str, Any]) -> list[CheckSpec | str]:
    """The checks that one assertion amounts to; a plain string is a rubric."""
    if not isinstance(assertion, dict) or assertion.get("transform"):
        return [unsupported_assertion(assertion)]
    kind, inner = str(assertion.get("type")), assertion.get("assert")
    if kind == "assert-set" and isinstance(inner, list):
        return weighted_checks(inner, assertion.get("threshold"), variables)
    try:
        value = _filled(assertion.get("value"), variables)
        if kind in _RUBRICS:
            return [_text(each) for each in (value if isinstance(value, list) else [value])]
        return list(_checks(kind, value, assertion.get("threshold")))
    except (ValueError, TypeError, re.error, csv.Error):
        return [unsupported_assertion(assertion)]


def _checks(kind: str, value: Any, threshold: Any) -> list[CheckSpec]:
    """Raises ValueError for what has no equivalent."""
    options = {"negate": True} if kind.startswith("not-") else {}
    kind = kind.removeprefix("not-")
    if kind.startswith("icontains"):
        kind, options = kind[1:], options | {"ignore_case": True}
    match kind:
        case "contains" | "equals" | "starts-with":
            return [CheckSpec(kind.replace("-", "_"), {"value": _text(value), **options})]
        case "contains-any":
            return [CheckSpec("contains", {"value": _listed(value), **options})]
        case "contains-all" if "negate" not in options:
            return [CheckSpec("contains", {"value": each, **options}) for each in _listed(value)]
        case "regex":
            pattern = re.sub(r"\(\?<(?=\w)", "(?P<", _text(value))
            return [CheckSpec("regex", {"pattern": re.compile(pattern).pattern, **options})]
        case "is-json" | "contains-json" if not options and value is None:
            return [CheckSpec(kind.replace("-", "_"))]
        case "is-json" if not options:
            schema = parse_structure(value) if isinstance(value, str) else value
            return [CheckSpec("is_json"), CheckSpec("json_schema", {"schema": schema})]
        case "latency" | "cost" if not options:
            limit = float(value if threshold is None else threshold)
            return [CheckSpec(kind, {"max": limit / 1000 if kind == "latency" else limit})]
    raise ValueError(kind)


def _text(value: Any) -> str:
    if not isinstance(value, str | int | float) or not str(value).strip():
        raise ValueError(value)
    return str(value).lower() if isinstance(value, bool) else str(value)


def _listed(value: Any) -> list[str]:
    if isinstance(value, str):
        value = [each.strip() for each in next(csv.reader([value], skipinitialspace=True))]
    if not isinstance(value, list) or not value:
        raise ValueError(value)
    return [_text(each) for each in value]


def _filled(value: Any, variables: Mapping[str, Any]) -> Any:
    """Put in `{{name}}`; a filter, a loop or a file would need promptfoo itself."""
    if isinstance(value, list):
        return [_filled(each, variables) for each in value]
    if not isinstance(value, str):
        return value
    plain = re.compile(r"\{\{\s*(\w+)\s*\}\}")
    if re.search(r"\{[{%]|^(file://|package:)", plain.sub("", value)):
        raise ValueError(value)
    return plain.sub(lambda found: _text(variables.get(found[1])), value)
