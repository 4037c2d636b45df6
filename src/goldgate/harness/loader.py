"""How a suite file declares a harness, and the harness that is built from that."""

from pathlib import Path
from typing import Annotated, Any, Self

from pydantic import AfterValidator, BaseModel, BeforeValidator, ConfigDict, Field, model_validator

from goldgate._util.imports import import_object
from goldgate.core.errors import Fault, InputError
from goldgate.files import read_text
from goldgate.files.encoding import codec_name, named_encoding
from goldgate.harness.guards import WriteGuard
from goldgate.harness.harness import Harness
from goldgate.harness.limits import Limits
from goldgate.models import ModelSpec
from goldgate.tools import PayloadCap, Retry
from goldgate.tools.mcp.settings import require_sdk
from goldgate.tools.mcp.toolset import McpTools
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


def build_harness(said: HarnessSettings, folder: Path) -> Harness:
    guards = [] if said.write_guard is None else [WriteGuard(said.write_guard)]
    wrappers: list[Any] = [PayloadCap(said.payload_cap)] if said.payload_cap else []
    wrappers += [Retry(said.retry)] if said.retry else []
    with named_encoding(said.encoding):
        prompt = read_text(folder / said.prompt_file) if said.prompt_file else said.prompt or ""
    return Harness(
        said.model,
        _tools(said, folder),
        prompt=prompt,
        limits=said.limits,
        guards=[*guards, *(import_object(name, folder) for name in said.guards)],
        wrappers=[*wrappers, *(import_object(name, folder) for name in said.wrappers)],
        quarantine=said.quarantine,
        retrieval=said.retrieval,
    )


def _tools(said: HarnessSettings, folder: Path) -> Any:
    if (mcp := said.mcp) is None:
        return import_object(said.tools, folder) if said.tools else ()
    require_sdk()
    if isinstance(mcp.server, str):
        return mcp.model_copy(update={"server": import_object(mcp.server, folder)})
    if mcp.command is None:
        return mcp
    cwd = (folder / (mcp.cwd or "")).resolve()
    if not cwd.is_dir():
        raise InputError(Fault(f"the MCP server's cwd, {cwd}, is not a folder", "Correct it."))
    return mcp.model_copy(update={"cwd": cwd})
