"""A target's trajectory, taken from its OpenTelemetry spans.

Each way of hearing them is imported only by a suite that uses it.
"""

import sys
from typing import Any, Protocol

from goldgate.core.context import RunContext
from goldgate.core.errors import Fault, InputError
from goldgate.core.run import SPANS_UNUSED, Run
from goldgate.targets.protocol import Request, Target
from goldgate.targets.python import PythonTarget
from goldgate.targets.traces.settings import TraceSpec

_API = "opentelemetry.trace"


class SpanListener(Protocol):
    """Hears the spans of each call of one target."""

    async def begin(self, request: Request, context: RunContext, /) -> Any:
        """May add to the request and the context. Gives a handle for the next two methods."""

    async def complete(self, handle: Any, run: Run, /) -> None:
        """Wait for the spans of a call that gave a reply, and fill in what it left unknown."""

    def end(self, handle: Any, /) -> None: ...

    def close(self) -> None: ...


def check_traceable(target: Target, spec: TraceSpec | None) -> None:
    is_traceable = isinstance(target, PythonTarget) or hasattr(target, "trace_carrier")
    if spec and spec.enabled and not is_traceable:
        problem = "spans are taken only from a Python function, a command or an HTTP service"
        raise InputError(Fault(problem, "Remove `traces`."))


def build_listener(target: Target, spec: TraceSpec | None) -> SpanListener | None:
    """Unless the suite says, only a Python target that has imported OpenTelemetry has one."""
    is_python = isinstance(target, PythonTarget)
    if not (spec.enabled if spec else is_python and _API in sys.modules):
        return None
    if spec is None or is_python:
        from goldgate.targets.traces.local import LocalListener

        return LocalListener(spec)
    from goldgate.targets.traces.remote import RemoteListener

    return RemoteListener(spec, is_command=getattr(target, "trace_carrier", None) == "environment")


def note_late_import(run: Run) -> None:
    """For a Python target that had not imported OpenTelemetry when the suite began."""
    if run.tool_calls is None and _API in sys.modules:
        note = "OpenTelemetry was imported only after the suite began. Add `traces: true`"
        run.metadata.setdefault(SPANS_UNUSED, note)
