"""A guarded agent loop for your own model and tools. The model proposes; the harness decides."""

from typing import TYPE_CHECKING

from goldgate._util.imports import lazy_exports

if TYPE_CHECKING:
    from goldgate.harness.events import Ending
    from goldgate.harness.guards import Decision, GuardContext, WriteGuard, block, halt
    from goldgate.harness.harness import Conversation, Harness
    from goldgate.harness.limits import Limits

__all__ = [
    "Conversation",
    "Decision",
    "Ending",
    "GuardContext",
    "Harness",
    "Limits",
    "WriteGuard",
    "block",
    "halt",
]

# Every command reads the settings that live here, and most need none of the rest.
__getattr__ = lazy_exports(
    __name__,
    {
        "guards": ["Decision", "GuardContext", "WriteGuard", "block", "halt"],
        "harness": ["Conversation", "Harness"],
        "limits": ["Limits"],
        "events": ["Ending"],
    },
)
