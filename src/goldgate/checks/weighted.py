"""A check that passes when enough of several literal checks do, as promptfoo's thresholds ask."""

import math
from collections.abc import Callable
from dataclasses import replace
from functools import partial
from typing import Annotated, Any, NamedTuple

from pydantic import AfterValidator, Field

from goldgate.checks import assertions
from goldgate.checks.parameters import bind_parameters
from goldgate.checks.scores import PASSED
from goldgate.core.case import Case
from goldgate.core.run import Run
from goldgate.core.score import Score

LITERAL_CHECKS: tuple[Callable[..., Score], ...] = (
    *(assertions.contains, assertions.equals, assertions.starts_with, assertions.regex),
    *(assertions.is_json, assertions.contains_json, assertions.json_schema),
)


class _Part(NamedTuple):
    weight: float
    checks: list[Callable[[Case, Run], Score]]


def _part(written: Any) -> _Part:
    match written:
        case {"weight": int() | float() as weight, "checks": [*listed]} if 0 < weight < math.inf:
            return _Part(weight, [_bound(each) for each in listed])
    raise ValueError("write each part as {weight: 2, checks: [{contains: text}]}")


def _bound(written: Any) -> Callable[[Case, Run], Score]:
    for check in LITERAL_CHECKS:
        if isinstance(written, dict) and written.keys() == {check.__name__}:
            given = written[check.__name__]
            params = given if isinstance(given, dict) else {"value": given}
            return partial(check, **bind_parameters(check, params))
    raise ValueError(f"{written!r:.60} is not a literal check, such as {{contains: text}}")


def weighted(
    case: Case,
    run: Run,
    *,
    threshold: Annotated[float, Field(ge=0, le=1)],
    of: Annotated[list[Annotated[Any, AfterValidator(_part)]], Field(min_length=1)],
) -> Score:
    """The parts whose checks all pass must hold this share of the weight."""
    earned = 0.0
    failures: list[Score] = []
    for part in of:
        missed: list[Score] = [
            score for check in part.checks if (score := check(case, run)).status != "pass"
        ]
        if unmeasured := [score for score in missed if score.status != "fail"]:
            return unmeasured[0]
        earned += 0 if missed else part.weight
        failures += missed
    share = earned / sum(part.weight for part in of)
    if share >= threshold or math.isclose(share, threshold):
        return PASSED
    reason = f"{share:.0%} of the weight passes, under {threshold:.0%}: {failures[0].reason}"
    return replace(failures[0], reason=reason)
