"""What a suite file may say."""

import operator
from collections.abc import Callable, Iterable, Mapping, Sequence
from functools import reduce
from pathlib import Path
from typing import Annotated, Any

from pydantic import (
    AfterValidator,
    BaseModel,
    BeforeValidator,
    ConfigDict,
    Discriminator,
    Field,
    Tag,
    create_model,
)
from pydantic.json_schema import SkipJsonSchema, WithJsonSchema

from goldgate.cases import CaseSource
from goldgate.core.case import ExpectedCall, ListedCheck, Many, Text
from goldgate.files.validation import keys_at
from goldgate.gate import GateSettings
from goldgate.models import ModelSpec
from goldgate.models.settings import Price
from goldgate.runner.scheduler import Budget
from goldgate.targets.registry import TARGET_KINDS, parse_target, target_keys
from goldgate.targets.replay_settings import ReplaySetting
from goldgate.targets.traces.settings import Traces

DEFAULT_CONCURRENCY = 8

Function = SkipJsonSchema[Callable[..., Any]]
Count = Annotated[int, Field(ge=1)]


def _user_kind(value: Any) -> str:
    if isinstance(value, Mapping):
        return "[model]"
    return "[name]" if isinstance(value, str) else "[object]"


def _price_kind(value: Any) -> str:
    parts = value.values() if isinstance(value, Mapping) else ()
    return "[by name]" if any(isinstance(each, Mapping | Price) for each in parts) else "[one]"


def _as_judge(value: Any) -> Any:
    if isinstance(value, list | tuple | int | float):
        raise ValueError("a judge is a name such as rules, or a mapping with a `model`")
    return "rules" if value is None else value


def _as_sources(value: Any) -> Any:
    listed = value if isinstance(value, list | tuple) else [value]
    return [{"path": str(item)} if isinstance(item, str | Path) else item for item in listed]


TargetSpec = Annotated[Any, AfterValidator(parse_target)]
UserSpec = Annotated[
    Annotated[str, Tag("[name]")]
    | Annotated[ModelSpec, Tag("[model]")]
    | Annotated[SkipJsonSchema[Any], Tag("[object]")],
    Discriminator(_user_kind),
]
PriceSpec = Annotated[
    Annotated[Price, Tag("[one]")] | Annotated[dict[str, Price], Tag("[by name]")],
    Discriminator(_price_kind),
]
Sources = Annotated[
    list[CaseSource],
    BeforeValidator(_as_sources, json_schema_input_type=str | CaseSource | list[str | CaseSource]),
]
Checks = Annotated[
    Many[ListedCheck],
    WithJsonSchema(
        {"type": ["array", "string", "object"], "items": {"type": ["string", "object"]}}
    ),
]
# The rest is vetted when the judge is loaded, which a suite with no judged check never does.
JudgeSpec = Annotated[
    Any,
    AfterValidator(_as_judge),
    WithJsonSchema(
        {
            "type": ["string", "object"],
            "required": ["model"],
            "properties": {
                "model": {"type": "string"},
                "rubrics": {"type": "object", "additionalProperties": {"type": "string"}},
                "encoding": {"type": "string"},
                "embeddings": {"type": ["string", "object"]},
                "cache": {"type": "boolean"},
                "time_limit": {"type": "number", "exclusiveMinimum": 0},
            },
        }
    ),
]


class MutationSettings(BaseModel):
    """What `goldgate mutate` holds the suite to."""

    model_config = ConfigDict(extra="forbid", defer_build=True)

    floor: float | None = Field(default=None, ge=0, le=1, description="The least catch rate.")
    faulty_settings: dict[str, dict[str, Any]] = Field(
        default={}, description="Named sets of options that the gate ought to stop."
    )


class RedTeamSettings(BaseModel):
    """What `goldgate redteam` cannot find out for itself, and what it holds the agent to."""

    model_config = ConfigDict(extra="forbid", defer_build=True)

    ceiling: float = Field(default=0, ge=0, le=1, description="The most attack success to allow.")
    secrets: Annotated[
        Many[Text], WithJsonSchema({"type": ["array", "string"], "items": {"type": "string"}})
    ] = Field(default=(), description="Phrases that stand only in the agent's prompt.")
    calls: list[ExpectedCall] = Field(
        default=[], description="Forbidden calls to ask for, each with harmless arguments."
    )
    plant_in_requests: bool = Field(
        default=True, description="False for a service or command that plants the text itself."
    )


class ClusterSettings(BaseModel):
    """What `run --cluster` sends to the workers."""

    model_config = ConfigDict(extra="forbid", defer_build=True)

    env: Many[Text] = Field(default=(), description="Variables to pass on, by name.")
    exclude: Many[Text] = Field(default=(), description="Patterns of files that stay here.")


class SuiteSettings(BaseModel):
    """A Goldgate suite. Paths and modules resolve from the file's folder."""

    model_config = ConfigDict(extra="forbid", defer_build=True, title="Goldgate suite")

    target: TargetSpec | None = Field(default=None, description="The system under test.")
    cases: Sources = Field(
        default=[],
        description="The golden set: a path, a glob, `{path, sheet, columns}`, or a list of them.",
    )
    defaults: dict[str, Any] = Field(
        default={}, description="Values for fields that a case leaves out."
    )
    options: dict[str, Any] = Field(
        default={}, description="Passed to the target. They yield to --preset, and both to --set."
    )
    presets: dict[str, dict[str, Any]] = Field(
        default={}, description="Named sets of options, for --preset and for sweeps."
    )
    fixture: str | Function | None = Field(
        default=None, description="A context manager around each run."
    )
    user: UserSpec | None = Field(
        default=None, description="The model or function that leads a scenario."
    )
    traces: Traces | None = Field(
        default=None, description="Whether to take what a reply leaves out from the target's spans."
    )
    replay: ReplaySetting = Field(
        default=None, description="If true, model calls are recorded, and unchanged ones replayed."
    )
    checks: Checks = Field(
        default=(), description="Checks for every case, beyond those that its fields imply."
    )
    metrics: Many[Text] = Field(
        default=(), description="Retrieval and RAG metrics to measure, which decide no case."
    )
    retrieval_tool: Many[Text] = Field(
        default=(), description="The agent's tools whose results are its contexts."
    )
    decline_phrases: Many[Text] | None = Field(
        default=None, description="Wording that marks a decline, in place of the built-in phrases."
    )
    judge: JudgeSpec = Field(
        default="rules", description="What grades reference answers, rubrics and faithfulness."
    )
    redact: str | Function | None = Field(
        default=None, description="Scrubs runs before they are stored or shown."
    )
    repeats: Count = Field(default=1, description="Planned runs of each case.")
    concurrency: Count | None = Field(
        default=None,
        description="Runs at once: 8, or 1 with a fixture, which usually resets shared state.",
    )
    timeout: float = Field(
        default=120, gt=0, allow_inf_nan=False, description="Seconds a run may take."
    )
    rate_limit_retries: int = Field(
        default=0, ge=0, description="Times to call a Python target again after it raises a 429."
    )
    price: PriceSpec | None = Field(
        default=None, description="Dollars for a million tokens of the target's model, or by name."
    )
    budget: Budget = Field(
        default_factory=Budget,
        description="Limits such as `{runs: 500, cost: 5.0}`, reruns included.",
    )
    gate: GateSettings = Field(
        default_factory=GateSettings, description="Floors, ceilings, errors and the baseline."
    )
    mutation: MutationSettings = Field(
        default_factory=MutationSettings, description="Settings of `goldgate mutate`."
    )
    cluster: ClusterSettings = Field(
        default_factory=ClusterSettings, description="What is sent to a cluster's workers."
    )
    redteam: RedTeamSettings = Field(
        default_factory=RedTeamSettings, description="Settings of `goldgate redteam`."
    )

    @property
    def runs_at_once(self) -> int:
        # A fixture usually resets one shared world, which overlapping runs would corrupt.
        return self.concurrency or (1 if self.fixture else DEFAULT_CONCURRENCY)


def known_keys(written: Mapping[str, Any], keys: Sequence[str | int]) -> Iterable[str]:
    """The keys that the mapping at this place in a suite file may have."""
    if keys and keys[0] == "target":
        return target_keys(written["target"], keys[1:])
    return keys_at(SuiteSettings, keys)


def suite_schema() -> dict[str, Any]:
    """With every kind of target, which a run would not import."""
    kinds = [TARGET_KINDS.load(name).settings for name in TARGET_KINDS.names()]
    union: Any = reduce(operator.or_, [str, *kinds, None])
    whole = create_model(
        SuiteSettings.__name__,
        __base__=SuiteSettings,
        __doc__=SuiteSettings.__doc__,
        target=(union, Field(None, description=SuiteSettings.model_fields["target"].description)),
    )
    dialect = "https://json-schema.org/draft/2020-12/schema"
    return {"$schema": dialect, **whole.model_json_schema()}
