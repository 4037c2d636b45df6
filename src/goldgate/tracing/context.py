"""Whether anyone wants spans. It imports next to nothing, as every suite and harness asks."""

import sys
from contextlib import AbstractContextManager, nullcontext
from contextvars import ContextVar
from typing import TYPE_CHECKING

from goldgate.core.context import RunContext
from goldgate.core.run import Run
from goldgate.tracing import environment

if TYPE_CHECKING:
    from goldgate.tracing.span import Span
    from goldgate.tracing.timeline import Part

collecting: ContextVar[tuple[list["Span"], ...]] = ContextVar("collecting", default=())
"""The lists of the `collect_spans` blocks that are open."""


class NullTurnTracer:
    """Hears what a harness does in one turn. This one ignores it."""

    def turn(self, run: Run) -> AbstractContextManager[None]:
        return nullcontext()

    def part(self, part: "Part") -> AbstractContextManager[None]:
        return nullcontext()


def is_standalone_harness(context: RunContext) -> bool:
    """Whether a harness is being used outside any suite, and so exports its own spans."""
    return context.scope is None and context.timelines is None


def is_turn_traced(context: RunContext) -> bool:
    if context.capture or context.timelines is not None:
        return True
    return is_standalone_harness(context) and (is_export_enabled() or has_provider())


def is_export_enabled() -> bool:
    return bool(collecting.get()) or environment.has_destination()


def has_provider() -> bool:
    """Whether the application has set a tracer provider."""
    api = sys.modules.get("opentelemetry.trace")
    provider = getattr(api, "get_tracer_provider", None)  # another thread may be importing it
    return bool(api and provider and not isinstance(provider(), api.ProxyTracerProvider))
