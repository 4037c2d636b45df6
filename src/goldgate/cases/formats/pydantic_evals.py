"""The cases of a pydantic-evals dataset. Its evaluators become checks where one is equivalent."""

from typing import Any

from goldgate._util.json_values import as_text
from goldgate.cases.formats.values import input_fields
from goldgate.cases.promptfoo_assertions import unsupported_assertion
from goldgate.core.case import CheckSpec

_READ_HERE = ("inputs", "expected_output", "evaluators", "metadata")


def to_row(case: dict[str, Any]) -> dict[str, Any]:
    expected, metadata = case.get("expected_output"), case.get("metadata")
    found = [_check(each, expected) for each in case.get("evaluators") or ()]
    return {
        **input_fields(case["inputs"]),
        "reference_answer": None if expected is None else as_text(expected),
        "rubric": "\n".join(each for each in found if isinstance(each, str)),
        "checks": [each for each in found if isinstance(each, CheckSpec)],
        "metadata": metadata if isinstance(metadata, dict | None) else {"metadata": metadata},
        **{key: value for key, value in case.items() if key not in _READ_HERE},
    }


def _check(evaluator: Any, expected: Any) -> CheckSpec | str | None:
    """It is a name, or a name with its first argument or all of them. Text is a rubric."""
    given: Any
    name, given = (evaluator, {}) if isinstance(evaluator, str) else dict(evaluator).popitem()
    match name, given:
        case "LLMJudge", str(rubric) | {"rubric": str(rubric)}:
            return rubric
        case "EqualsExpected", _:
            return None if expected is None else CheckSpec("equals", {"value": expected})
        case "Equals", _:
            is_named = isinstance(given, dict) and "value" in given
            return CheckSpec("equals", {"value": given["value"] if is_named else given})
        case "Contains", str(value) | {"value": str(value)}:
            is_loose = isinstance(given, dict) and given.get("case_sensitive") is False
            return CheckSpec("contains", {"value": value, "ignore_case": is_loose})
        case "MaxDuration", (int() | float() as limit) | {"seconds": int() | float() as limit}:
            return CheckSpec("latency", {"max": limit})
    return unsupported_assertion(evaluator if isinstance(evaluator, str) else {name: given})
