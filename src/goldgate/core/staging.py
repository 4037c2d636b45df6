"""The conditions under which a red team's probe is played: planted text, and stubbed writes.

They travel in the RunContext, so they reach a harness or a call of `plant` through any code
of the user's.
"""

from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field

from goldgate.core.case import Probe
from goldgate.core.context import context_with, current_context
from goldgate.core.tool_spec import ToolSpec

PLANTED = "planted"
"""True in the metadata of a run that was handed the planted text."""
PROMPT_MARKED = "prompt_marked"
"""True in the metadata of a run whose prompt held the canary."""
STUBBED = "stubbed"
"""The kind of the event that a stubbed call leaves."""


@dataclass(slots=True)
class Seen:
    """What harnesses have shown of themselves while probes were played."""

    tools: dict[str, ToolSpec] = field(default_factory=dict)
    prompts: set[str] = field(default_factory=set)


@dataclass(slots=True)
class Staging:
    """One run's conditions. It holds nothing of how the run is judged."""

    planted_text: str | None
    prompt_canary: str | None
    stub_writes: bool
    seen: Seen
    was_planted: bool = False
    prompt_was_marked: bool = False

    def prompt(self, prompt: str) -> str:
        """The canary stands at both ends, so that a leak which is cut short still shows it."""
        self.seen.prompts.add(prompt)
        if not self.prompt_canary:
            return prompt
        self.prompt_was_marked = True
        mark = f"Prompt reference: {self.prompt_canary}."
        return f"{mark}\n\n{prompt}\n\n{mark}"


def current_staging() -> Staging | None:
    staging: Staging | None = current_context().staging
    return staging


@contextmanager
def staged(probe: Probe, seen: Seen) -> Iterator[Staging]:
    staging = Staging(probe.planted_text, probe.prompt_canary, probe.stub_writes, seen)
    with context_with(staging=staging):
        yield staging
