"""How a suite file asks for its model traffic to be recorded and replayed."""

from typing import Annotated, Literal

from pydantic import BaseModel, BeforeValidator, ConfigDict, Field, field_validator

from goldgate.core.case import Many, Text
from goldgate.core.errors import InputError


class ReplaySpec(BaseModel):
    """How the target's model calls are recorded and replayed."""

    model_config = ConfigDict(extra="forbid", frozen=True, defer_build=True)

    mode: Literal["auto", "live", "offline"] = Field(
        default="auto", description="live replays nothing, and offline calls no model."
    )
    masks: Many[Text] = Field(
        default=(), description="Regular expressions for text that may vary, such as a date."
    )
    output_tools: Many[Text] = Field(
        default=(), description="Tools through which the model answers, and which never run."
    )
    upstreams: dict[str, Text] = Field(
        default={}, repr=False, description="The proxy's base URL for each provider."
    )
    port: int | None = Field(
        default=None, ge=1, le=65535, description="The proxy's, on 127.0.0.1, for an HTTP service."
    )

    @field_validator("masks")
    @classmethod
    def _masks_compile(cls, masks: tuple[str, ...]) -> tuple[str, ...]:
        from goldgate.replay.matching import Matcher

        try:
            Matcher(masks)
        except InputError as error:
            raise ValueError(str(error)) from None
        return masks


def _as_mapping(value: object) -> object:
    if isinstance(value, bool):
        return {} if value else None
    if isinstance(value, str | int | float | list):
        raise ValueError(r"write true, false, or a mapping such as {masks: ['Today is \S+']}")
    return value


ReplaySetting = Annotated[
    ReplaySpec | None, BeforeValidator(_as_mapping, json_schema_input_type=bool | ReplaySpec | None)
]
