"""How to reach an MCP server, and how runs share it."""

import re
from pathlib import Path
from typing import Annotated, Any, ClassVar, Self

from pydantic import BaseModel, ConfigDict, Field, field_validator, model_validator

from goldgate._util.imports import import_extra
from goldgate._util.shell import split_command

_ONLY_WITH = {"env": "command", "cwd": "command", "processes": "command", "headers": "url"}


class McpSettings(BaseModel):
    model_config = ConfigDict(
        extra="forbid",
        frozen=True,
        coerce_numbers_to_str=True,
        hide_input_in_errors=True,
        defer_build=True,
    )

    verbatim: ClassVar[bool] = False
    """Keep listings and results as the server sent them, for passing on."""

    command: list[str] | None = Field(default=None, repr=False, min_length=1)
    """A program that serves on its standard input and output."""
    env: dict[str, str] = Field(default_factory=dict, repr=False)
    cwd: Path | None = None
    url: str | None = Field(default=None, repr=False)
    """A streamable HTTP endpoint."""
    headers: dict[str, str] = Field(default_factory=dict, repr=False)
    server: Any = None
    """A server object of the SDK, or a function that makes one for each run."""
    reset: str | None = None
    """The server's tool that restores its state. It is called before each run."""
    state: str | None = None
    """The server's tool that reports its state. It is called after each turn."""
    processes: Annotated[int, Field(ge=1, le=64)] = 1
    """With `reset`, how many processes are kept."""
    trusted: bool = False
    """Believe the server's read-only and idempotent hints."""
    idempotent: list[str] = Field(default_factory=list)
    """Tools that are safe to call twice, whatever the server says."""
    start_timeout: Annotated[float, Field(gt=0, allow_inf_nan=False)] = 60
    """Seconds for connecting, and for the reset."""

    @field_validator("command", mode="before", json_schema_input_type=str | list[str | float])
    @classmethod
    def _split(cls, command: Any) -> Any:
        if isinstance(command, list | tuple):
            return [str(word) if isinstance(word, Path) else word for word in command]
        return split_command(command) if isinstance(command, str) else command

    @field_validator("url")
    @classmethod
    def _check_url(cls, url: str | None) -> str | None:
        if url is not None and not re.fullmatch(r"https?://[^\s/]+\S*", url.strip()):
            raise ValueError("write a whole URL, such as http://localhost:8000/mcp")
        return url and url.strip()

    @field_validator("headers")
    @classmethod
    def _check_headers(cls, headers: dict[str, str]) -> dict[str, str]:
        for name, value in headers.items():
            if not re.fullmatch(r"[!-9;-~]+:[ -~]*", f"{name}:{value.strip()}"):
                raise ValueError("a header may hold only plain ASCII, on one line")
        return {name: value.strip() for name, value in headers.items()}

    @model_validator(mode="after")
    def _check_settings_apply(self) -> Self:
        if sum(place is not None for place in (self.command, self.url, self.server)) != 1:
            raise ValueError("give exactly one of command, url and server")
        for name in self.model_fields_set & _ONLY_WITH.keys():
            if getattr(self, _ONLY_WITH[name]) is None:
                raise ValueError(f"'{name}' applies only with '{_ONLY_WITH[name]}'. Remove it")
        if self.processes > 1 and self.reset is None:
            raise ValueError("'processes' applies only with 'reset'; without it, each run has one")
        return self


def require_sdk() -> None:
    import_extra("mcp", "mcp", "an MCP server")
