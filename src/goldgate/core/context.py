"""The state of the run in progress, for code that the user's own stands in front of.

Our code passes a RunContext as an argument. The one context variable here carries it across the
user's code, to a harness, a tool or a span that the user's function starts. Tasks and our own
threads inherit it. Outside a run, every field is empty.
"""

from collections.abc import Awaitable, Callable, Iterator, Mapping
from contextlib import contextmanager
from contextvars import ContextVar
from dataclasses import dataclass
from typing import Any, Protocol

from goldgate.core.scope import ResourceScope
from goldgate.core.tool_spec import ToolSpec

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
