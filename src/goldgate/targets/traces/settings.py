"""How a suite file asks for a target's spans."""

from typing import Annotated

from pydantic import BaseModel, BeforeValidator, ConfigDict, Field


class TraceSpec(BaseModel):
    """How the target's spans are received."""

    model_config = ConfigDict(extra="forbid", frozen=True, defer_build=True)

    enabled: bool = Field(default=True, description="False ignores the spans.")
    port: int | None = Field(
        default=None,
        ge=1,
        le=65535,
        description="On 127.0.0.1. By default 4318 for a service, and any free one for a command.",
    )
    wait: float | None = Field(
        default=None, ge=0, le=600, description="The most seconds to wait for a reply's spans."
    )


def _as_mapping(value: object) -> object:
    if isinstance(value, str | int | float | list) and not isinstance(value, bool):
        raise ValueError("write true, false, or a mapping such as {port: 4319, wait: 10}")
    return {"enabled": value} if isinstance(value, bool) else value


Traces = Annotated[TraceSpec, BeforeValidator(_as_mapping, json_schema_input_type=bool | TraceSpec)]
