"""What every source of tools offers, whether it is local or a server."""

import json
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any, Protocol, runtime_checkable

from goldgate.core.tool_spec import ToolSpec

SMALLEST_CAP = 100
"""A payload cap must leave room for its own notice."""


class ToolError(Exception):
    """Raised by a tool to refuse a call. The model is shown the message."""


class TransientToolError(ToolError):
    """A failure that may be gone on the next attempt."""


@dataclass(frozen=True, slots=True)
class ToolResult:
    """What a tool gave back: text or JSON data, or else an error."""

    content: Any = None
    error: str | None = None
    transient: bool = False


class Executor(Protocol):
    """The tools of one conversation, with their state."""

    @property
    def specs(self) -> Sequence[ToolSpec]: ...

    async def call(self, name: str, args: dict[str, Any]) -> ToolResult:
        """A tool's own failure is a result. TargetError means that the tools are out of reach."""
        ...

    async def state(self) -> Any:
        """The tools' state as JSON data, or None if they report none."""

    async def aclose(self) -> None: ...


@runtime_checkable
class Toolset(Protocol):
    """Gives each conversation an executor of its own. Equal toolsets share one within it."""

    async def open(self, inputs: Mapping[str, Any]) -> Executor: ...

    async def aclose(self) -> None:
        """Release what is kept between conversations. The toolset may be opened again."""


def as_json(value: Any) -> Any:
    """A copy as plain data, which the tool's later changes cannot reach. Raises ValueError."""
    from pydantic_core import to_jsonable_python

    return to_jsonable_python(value, bytes_mode="base64", inf_nan_mode="null", fallback=_simpler)


def parse_structured(content: Any) -> Any:
    """The object or list that a text spells in JSON; anything else is returned as it is."""
    if isinstance(content, str) and content.lstrip()[:1] in ("{", "["):
        try:
            return as_json(json.loads(content))
        except (ValueError, RecursionError):
            return content
    return content


def _simpler(value: Any) -> Any:
    if hasattr(value, "keys"):  # database rows
        return dict(value)
    return value.tolist() if hasattr(value, "tolist") else str(value)
