"""How a suite file declares a harness."""

from typing import Annotated, Self

from pydantic import AfterValidator, BaseModel, BeforeValidator, ConfigDict, Field, model_validator

from goldgate.files.encoding import codec_name
from goldgate.harness.limits import Limits
from goldgate.models import ModelSpec
from goldgate.tools.mcp_tools import McpTools
from goldgate.tools.protocol import SMALLEST_CAP

_CONFIG = ConfigDict(extra="forbid", frozen=True, hide_input_in_errors=True, defer_build=True)
_Names = Annotated[
    list[str],
    BeforeValidator(
        lambda value: [value] if isinstance(value, str) else value,
        json_schema_input_type=str | list[str],
    ),
]


class HarnessSettings(BaseModel):
    """A model, a prompt and tools, run in Goldgate's guarded loop."""

    model_config = _CONFIG

    model: str | ModelSpec
    prompt: str | None = None
    prompt_file: str | None = None
    encoding: Annotated[str, AfterValidator(codec_name)] | None = Field(
        default=None, description="Of prompt_file."
    )
    mcp: McpTools | None = None
    tools: str | None = Field(default=None, description="module:name of a list or a factory.")
    limits: Limits = Field(default_factory=Limits)
    write_guard: dict[str, _Names] | None = Field(
        default=None, description="For each tool, the arguments that the user must have given."
    )
    guards: _Names = Field(default=[], description="module:name of each further guard.")
    payload_cap: Annotated[int, Field(ge=SMALLEST_CAP)] | None = Field(
        default=None, description="The most characters of a result that the model is shown."
    )
    retry: Annotated[int, Field(ge=1, le=10)] | None = Field(
        default=None, description="Attempts in all after transient errors, where that is safe."
    )
    wrappers: _Names = Field(default=[], description="module:name of each further wrapper.")
    quarantine: bool = True
    retrieval: _Names = Field(default=[], description="Tools whose results are contexts.")

    @model_validator(mode="after")
    def _check_alternatives(self) -> Self:
        for one, other in (("prompt", "prompt_file"), ("mcp", "tools")):
            if getattr(self, one) is not None and getattr(self, other) is not None:
                raise ValueError(f"give '{one}' or '{other}', not both")
        return self
