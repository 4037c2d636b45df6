"""What every fault is given, and what it gives back."""

import re
from collections import defaultdict
from collections.abc import Callable, Iterable
from dataclasses import dataclass, field
from enum import Enum
from random import Random
from typing import Any

from goldgate.core.case import Case
from goldgate.core.run import Run, ToolCall

_WRITES = re.compile(
    r"(?<![a-z])(add|book|cancel|charge|create|delete|drop|edit|exchange|insert|issue|modify|pay"
    r"|place|post|put|refund|remove|reset|return|save|send|set|submit|transfer|update|write)"
    r"(?![a-z])"
)
_READS = re.compile(r"(get|list|search|find|read|fetch|look_?up|check|query)(?![a-z])")


class Excluded(Enum):
    UNCHANGED = "unchanged"
    ALLOWED = "allowed"


@dataclass(frozen=True, slots=True)
class Mutant:
    run: Run
    change: str
    remedies: tuple[dict[str, Any], ...] = ()
    """Expectations, as a case's fields, that might tell the real run from this one."""


@dataclass(slots=True)
class ObservedTools:
    """The tools and the argument values seen in all runs, from which plausible mistakes come."""

    calls: dict[str, ToolCall] = field(default_factory=dict)
    values: dict[str, dict[str, None]] = field(default_factory=lambda: defaultdict(dict))

    @classmethod
    def of(cls, runs: Iterable[Run]) -> "ObservedTools":
        habits = cls()
        for call in (call for run in runs for call in run.tool_calls or ()):
            if call.status == "executed":
                habits.calls.setdefault(call.name, call)
                for name, value in (call.args or {}).items():
                    if isinstance(value, str):
                        habits.values[name][value] = None
        return habits

    @property
    def writes(self) -> list[ToolCall]:
        """Told by name, since a Run does not say which tools have effects."""
        return [
            call
            for name, call in self.calls.items()
            if _WRITES.search(words := re.sub(r"(?<=[a-z])(?=[A-Z])", "_", name).lower())
            and not _READS.match(words)
        ]


@dataclass(frozen=True, slots=True)
class OriginalTurn:
    """One turn of a passing run.

    A fault reads the case only to learn what it allows, never to aim at what it checks.
    """

    case: Case
    run: Run
    declined: bool
    habits: ObservedTools
    random: Random


Fault = Callable[[OriginalTurn], Mutant | Excluded]
