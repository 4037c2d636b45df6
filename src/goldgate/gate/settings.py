"""The suite file's `gate:` block."""

import math
import re
from typing import Annotated, Any

from pydantic import BaseModel, BeforeValidator, ConfigDict, Field, field_validator

from goldgate.core.metrics import BUILT_IN_KINDS, Direction, MetricKind, is_pass_metric, metric_kind
from goldgate.core.rag import RANKING_METRIC

_PERCENT = re.compile(r"\s*(\d+(?:\.\d*)?|\.\d+)\s*%\s*")
_TO_BE_RAISED = re.compile(
    r"pass_rate|pass[\^@]\d+|tool_selection|argument_correctness|answer_correctness|coverage"
    r"|termination_match|must_not_call_ok|forbidden_facts|faithfulness|answer_relevanc[ey]"
    r"|context_precision|context_recall"
)


def _from_percent(value: Any) -> Any:
    if isinstance(value, bool):
        raise ValueError("write a number, such as 0.85")
    match = _PERCENT.fullmatch(value) if isinstance(value, str) else None
    return float(match[1]) / 100 if match else value


Number = Annotated[float, Field(allow_inf_nan=False), BeforeValidator(_from_percent)]


class GateSettings(BaseModel):
    """What the gate enforces, and how much doubt and expense it may accept."""

    model_config = ConfigDict(extra="forbid", frozen=True, defer_build=True)

    baseline: str | None = Field(
        default=None, description="The baseline file, which by default is named after the suite."
    )
    keep_runs: bool = Field(
        default=True, description="Whether the baseline keeps its runs, in a folder beside it."
    )
    floors: dict[str, Number] = Field(
        default={}, description="The least that each metric may be, as in `{pass_rate: 0.85}`."
    )
    ceilings: dict[str, Number] = Field(
        default={}, description="The most that each metric may be, as in `{cost: 0.02}`."
    )
    max_errors: int | str = Field(
        default=0, description="Planned runs that may go unmeasured: a count, or `2%`."
    )
    deterministic: bool = Field(
        default=False,
        description="Any case that passes less often blocks, with no reruns. Never inferred.",
    )
    min_kappa: Annotated[Number, Field(ge=0, le=1)] | None = Field(
        default=None, description="The least kappa that the judge's saved calibration may show."
    )
    false_blocks: Annotated[Number, Field(ge=0.001, le=0.25)] = Field(
        default=0.05,
        description="The share of unchanged runs that the gate may block, from 0.001 to 0.25.",
    )
    max_reruns: Annotated[int, Field(ge=0, strict=True)] | None = Field(
        default=None,
        description="The most runs beyond the planned ones. By default only `budget` limits them.",
    )
    margins: dict[str, Annotated[Number, Field(ge=0)] | None] = Field(
        default={},
        description="How far a metric may worsen against the baseline: on its own scale for a"
        " rate, else as a share of the baseline's value. null leaves the metric ungated.",
    )

    @field_validator("max_errors", mode="before")
    @classmethod
    def _count_or_percentage(cls, value: Any) -> Any:
        if isinstance(value, str) and value.strip().isdecimal():
            return int(value)
        is_count = type(value) is int and value >= 0
        is_percentage = isinstance(value, str) and _PERCENT.fullmatch(value)
        if is_count or (is_percentage and _from_percent(value) <= 1):
            return value
        raise ValueError("write a count of runs, such as 2, or a percentage, such as 2%")

    @field_validator("floors")
    @classmethod
    def _floors_fit(cls, floors: dict[str, float]) -> dict[str, float]:
        for name, limit in floors.items():
            if metric_kind(name).direction == "lower":
                raise ValueError(f"lower is better for {name}, so list it under ceilings")
            _check_scale(name, limit)
        return floors

    @field_validator("ceilings")
    @classmethod
    def _ceilings_fit(cls, ceilings: dict[str, float]) -> dict[str, float]:
        for name, limit in ceilings.items():
            if _is_built_in(name) and metric_kind(name).direction == "higher":
                raise ValueError(f"higher is better for {name}, so list it under floors")
            _check_scale(name, limit)
        return ceilings

    @field_validator("margins")
    @classmethod
    def _margins_fit(cls, margins: dict[str, float | None]) -> dict[str, float | None]:
        for name, margin in margins.items():
            if is_pass_metric(name):
                raise ValueError(f"{name} is compared case by case and takes no margin")
            _check_scale(name, margin or 0)
        return margins

    def errors_allowed(self, runs: int) -> int:
        """How many of so many runs may go unmeasured."""
        if isinstance(self.max_errors, int):
            return self.max_errors
        return math.floor(float(_from_percent(self.max_errors)) * runs + 1e-9)

    def gates(self, metric: str) -> bool:
        """Latency depends on the machine and the hour, so it needs a margin."""
        if metric in self.margins:
            return self.margins[metric] is not None
        return metric != "latency"

    def direction_of(self, metric: str, amount: MetricKind | None = None) -> Direction:
        """An amount states its own. Of a user's other metrics, a lone ceiling says "lower"."""
        if amount:
            return amount.direction
        if metric in self.ceilings and metric not in self.floors:
            return "lower"
        return metric_kind(metric).direction


def _is_built_in(metric: str) -> bool:
    return metric in BUILT_IN_KINDS or bool(_TO_BE_RAISED.fullmatch(metric))


def _check_scale(metric: str, limit: float) -> None:
    is_known = _is_built_in(metric) or RANKING_METRIC.fullmatch(metric)
    if is_known and metric_kind(metric).unit == "rate" and not 0 <= limit <= 1:
        raise ValueError(f"{metric} lies between 0 and 1, so write {limit:g}% or a fraction")
