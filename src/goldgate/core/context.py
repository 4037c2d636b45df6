"""The state of the run in progress, and the resources that last longer than one message."""

from collections.abc import Awaitable, Callable, Iterator, Mapping
from contextlib import AbstractContextManager, AsyncExitStack, contextmanager, nullcontext
from contextvars import ContextVar
from dataclasses import dataclass, field
from typing import Any, Protocol

from goldgate.core.tool_spec import ToolSpec
from goldgate.core.traffic import TrafficCapture

Closer = Callable[[], Awaitable[None]]


@dataclass(slots=True)
class ResourceScope:
    """One conversation, or the suite that it is part of."""

    suite: "ResourceScope | None" = None
    pause: Callable[[], AbstractContextManager[None]] = nullcontext
    """Stops the run's clock while it is entered."""
    held: list[tuple[object, Any]] = field(default_factory=list)
    """Pairs, as an owner is found by equality and need not be hashable."""
    closers: list[Closer] = field(default_factory=list)
    closed: bool = False
    redact: Callable[[str], str] | None = None
    """The suite's, for text that a target stores itself."""

    def holds(self, owner: object) -> bool:
        return any(other == owner for other, _ in self.held)

    async def aclose(self) -> None:
        """Call every closer, the latest first, even if one raises."""
        self.closed = True
        async with AsyncExitStack() as stack:
            for closer in self.closers:
                stack.push_async_callback(closer)
            self.closers = []


Caller = Callable[..., Awaitable[Any]]
AddEvent = Callable[[str, str], None]
"""Adds an event of that kind, with that reason, to the run's log."""


class HarnessHooks(Protocol):
    """Sees and changes what any harness in this run is given."""

    def on_prompt(self, prompt: str) -> str: ...

    def on_tools(self, specs: Mapping[str, ToolSpec]) -> None: ...

    def before_tool(self, spec: ToolSpec, add_event: AddEvent) -> Any:
        """A result to use in place of calling the tool, or None."""

    def after_tool(self, content: Any, add_event: AddEvent) -> Any:
        """A result to use in place of the tool's, or None. It is not called for an error."""


@dataclass(slots=True)
class RunContext:
    """Tasks and threads share the current one, so change only a copy that is not yet in use.

    A field is `Any` when its type belongs to a package above this one, which reads it through a
    typed function of its own.
    """

    case_id: str = ""
    run_id: str = ""
    scope: ResourceScope | None = None
    """What the conversation keeps between its turns."""
    attempt: Any = None
    """The clock of the piece of user code that is running: `targets.deadlines.Attempt`."""
    call_sync: Caller | None = None
    """How a sync target is called, when it must share its fixture's thread."""
    hooks: HarnessHooks | None = None
    opening_query: str = ""
    """The conversation's first message, while its tools are being opened."""
    capture: Any = None
    """Where the application's spans are gathered: `tracing.capture.Capture`."""
    timelines: list[Any] | None = None
    """Set by a suite that exports. A harness adds each turn's `Timeline`, and exports nothing."""
    replay: Any = None
    """Whose model calls these are: `replay.capture.Owner`."""
    traffic: TrafficCapture | None = None
    """Set by the recorder of a suite with `replay`."""

    def copy(self) -> "RunContext":
        """Several times quicker than `dataclasses.replace`, and every run makes two."""
        return RunContext(
            self.case_id,
            self.run_id,
            self.scope,
            self.attempt,
            self.call_sync,
            self.hooks,
            self.opening_query,
            self.capture,
            self.timelines,
            self.replay,
            self.traffic,
        )


_current = ContextVar("goldgate_run", default=RunContext())  # noqa: B039 (never changed in place)

current_context = _current.get
set_context = _current.set
"""For the rest of the calling task."""


@contextmanager
def context_with(**changes: Any) -> Iterator[None]:
    """Inside the block, the current context has these fields changed."""
    context = _current.get().copy()
    for name, value in changes.items():
        setattr(context, name, value)
    token = _current.set(context)
    try:
        yield
    finally:
        _current.reset(token)
