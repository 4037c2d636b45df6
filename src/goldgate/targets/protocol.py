"""What every target is given, and what it must do."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any, Generic, Protocol, TypeVar

from pydantic import BaseModel, ConfigDict

from goldgate.core.run import Run

CONTEXT_FIELDS = ("history", "options", "run_id")
"""What a request sends beside the case's query and inputs."""
OPTIONAL_FIELDS = ("planted_text",)
"""What it sends only when it is set."""


@dataclass(slots=True)
class Request:
    """One message for a target. It holds nothing of what the case expects."""

    query: str
    inputs: dict[str, Any]
    history: list[dict[str, str]]
    options: dict[str, Any]
    run_id: str
    trace: Mapping[str, str] | None = None
    """The headers of a service, or the variables of a command, that bring its spans back."""
    planted_text: str | None = None
    """A red team's text, for a service or a command to put into what its agent reads."""
    replay: Mapping[str, str] | None = None
    """Like `trace`, to bring its model calls to the replay proxy."""

    def index_among(self, queries: Sequence[str | None]) -> int:
        """Which of a transcript's user messages is this one."""
        asked = [index for index, query in enumerate(queries) if query == self.query]
        if not asked:
            return min(len(self.history) // 2, len(queries) - 1)
        times_before = self.history.count({"role": "user", "content": self.query})
        return asked[min(times_before, len(asked) - 1)]

    def as_data(self) -> dict[str, Any]:
        data = {name: getattr(self, name) for name in ("query", "inputs", *CONTEXT_FIELDS)}
        return data | {name: value for name in OPTIONAL_FIELDS if (value := getattr(self, name))}


class Target(Protocol):
    """The system under test.

    One that passes `Request.trace` and `Request.replay` on says how in `trace_carrier`: "headers"
    or "environment".
    """

    async def __call__(self, request: Request, /) -> Run:
        """A Run that the caller may change, or TargetError. Its latency leaves out any waits."""

    def check_options(self, options: Mapping[str, Any], /) -> None:
        """Raise InputError if one of the options would never reach the system."""

    async def aclose(self) -> None: ...


class TargetSettings(BaseModel):
    """Base of what a suite file says under `target`. One field has the name of the kind."""

    model_config = ConfigDict(
        extra="forbid", frozen=True, hide_input_in_errors=True, defer_build=True
    )


Settings = TypeVar("Settings", bound=TargetSettings)


@dataclass(frozen=True)
class TargetKind(Generic[Settings]):
    """How a suite file describes one kind of target, and how that is built in the file's folder."""

    settings: type[Settings]
    build: Callable[[Settings, Path], Target]
    from_object: Callable[[Any, Path], Target | None] | None = None
    """For `target: app:agent`. It is offered an object whose class, or a base of it, comes from a
    package with the kind's name, and gives None for one that is not its own."""

    def __post_init__(self) -> None:
        if not (isinstance(self.settings, type) and issubclass(self.settings, TargetSettings)):
            raise TypeError("a target kind's settings must be a subclass of TargetSettings")
