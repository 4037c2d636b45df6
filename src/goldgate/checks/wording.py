"""Literal checks of the answer's text, which normalise nothing."""

import re
from collections.abc import Callable
from typing import Any

from goldgate.checks.answers import all_said, answers_of, wrong_answer
from goldgate.checks.formats import parse_json
from goldgate.checks.parameters import Pattern, Phrase, Phrases
from goldgate.checks.scores import NOTHING_FOUND, PASSED, format_value, unknown
from goldgate.checks.values import find_mismatch
from goldgate.core.case import Case
from goldgate.core.run import Run
from goldgate.core.score import Score


def contains(
    case: Case, run: Run, *, value: Phrases, ignore_case: bool = False, negate: bool = False
) -> Score:
    def holds(answer: str) -> bool:
        if ignore_case:
            return any(each.casefold() in answer.casefold() for each in value)
        return any(each in answer for each in value)

    return _tested(run, holds, negate, "contain", *value)


def equals(case: Case, run: Run, *, value: Any, negate: bool = False) -> Score:
    """Text is compared without surrounding space, and any other value with the answer's JSON."""

    def holds(answer: str) -> bool:
        if isinstance(value, str):
            return answer.strip() == value.strip()
        try:
            parsed = parse_json(answer)
        except ValueError:
            return False
        return find_mismatch(value, parsed, exact=True) is None

    return _tested(run, holds, negate, "equal", value)


def starts_with(case: Case, run: Run, *, value: Phrase, negate: bool = False) -> Score:
    def holds(answer: str) -> bool:
        return answer.startswith(value) or answer.lstrip().startswith(value)

    return _tested(run, holds, negate, "start with", value)


def regex(
    case: Case, run: Run, *, pattern: Pattern, ignore_case: bool = False, negate: bool = False
) -> Score:
    search = re.compile(pattern, re.IGNORECASE if ignore_case else 0).search
    return _tested(run, search, negate, "match", pattern)


def unsupported(case: Case, run: Run, *, assertion: Any = None) -> Score:
    """Stands for another tool's assertion, so that it is never dropped in silence."""
    return Score(
        "error", reason=f"the assertion {format_value(assertion)} is not supported; rewrite it"
    )


def _tested(
    run: Run, holds: Callable[[str], object], negate: bool, verb: str, *values: Any
) -> Score:
    answers = answers_of(run)
    holding = [text for text in (all_said(run) if negate else answers) if holds(text)]
    if not answers and not holding:
        return unknown("`answer`")
    if bool(holding) != negate:
        return NOTHING_FOUND if negate else PASSED
    expected = (
        f"the answer {'not ' if negate else ''}to {verb} {' or '.join(map(format_value, values))}"
    )
    return wrong_answer(expected, holding[:1] or answers)
