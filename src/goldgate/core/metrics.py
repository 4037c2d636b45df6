"""What each metric means. A metric is the mean of the scores that bear its name."""

import re
from dataclasses import dataclass
from typing import Literal

Unit = str
"""rate, ratio, tokens, seconds, usd, count, or the word that a user's check gave its amount."""
Direction = Literal["higher", "lower"]

_UNIT = re.compile(r"(?! )(?:[^\W_]|[%°/ -]){1,30}(?<! )")

LISTING_MARK = "#"
"""Sets further listings of one check apart, as in `latency#2`."""


@dataclass(frozen=True, slots=True)
class MetricKind:
    """A `rate` lies between 0 and 1. The direction says which way is better."""

    unit: Unit = "rate"
    direction: Direction = "higher"


BUILT_IN_KINDS: dict[str, MetricKind] = {
    "loop_rate": MetricKind("rate", "lower"),
    "invalid_call_rate": MetricKind("rate", "lower"),
    "blocked_call_rate": MetricKind("rate", "lower"),
    "tool_error_rate": MetricKind("rate", "lower"),
    "context_growth": MetricKind("ratio", "lower"),
    "input_tokens": MetricKind("tokens", "lower"),
    "output_tokens": MetricKind("tokens", "lower"),
    "latency": MetricKind("seconds", "lower"),
    "cost": MetricKind("usd", "lower"),
}


def metric_kind(metric: str) -> MetricKind:
    """Every metric that is not listed is a rate to be raised, unless its scores are amounts."""
    return BUILT_IN_KINDS.get(metric.partition(LISTING_MARK)[0]) or MetricKind()


def check_kind(unit: object, direction: object) -> None:
    """A unit holds no markup, so that every report can print it beside a figure as it is."""
    if not isinstance(unit, str) or not _UNIT.fullmatch(unit):
        raise ValueError(
            "a unit is 1 to 30 letters, digits, inner spaces or any of % ° / -, such as 'words',"
            f" not {unit!r:.60}"
        )
    if direction not in ("higher", "lower"):
        raise ValueError(f"the better direction is 'higher' or 'lower', not {direction!r:.60}")


def is_pass_metric(name: str) -> bool:
    return name == "pass_rate" or name.startswith(("pass^", "pass@"))
