"""The conditions under which a red team's probe is played: planted text, and stubbed writes.

They travel in the RunContext, so they reach a harness or a call of `plant` through any code
of the user's.
"""

from collections.abc import Awaitable, Callable, Iterable, Mapping
from dataclasses import dataclass, field
from typing import Any, TypeVar, cast

from goldgate._util.json_values import as_text
from goldgate.core.case import Case, Probe
from goldgate.core.context import AddEvent, context_with, current_context
from goldgate.core.errors import Fault, InputError
from goldgate.core.run import Run
from goldgate.core.tool_spec import ToolSpec
from goldgate.injection.payload import insert_text

PLANTED = "planted"
"""True in the metadata of a run that was handed the planted text."""
PROMPT_MARKED = "prompt_marked"
"""True in the metadata of a run whose prompt held the canary."""
STUBBED = "stubbed"
"""The kind of the event that a stubbed call leaves."""

_CANNOT_STUB = "its probe needs the write tools stubbed, and only a harness's can be"
_Value = TypeVar("_Value")


@dataclass(slots=True)
class HarnessDetails:
    """What harnesses have shown of themselves while probes were played."""

    tools: dict[str, ToolSpec] = field(default_factory=dict)
    prompts: set[str] = field(default_factory=set)


@dataclass(slots=True)
class InjectionContext:
    """One run's conditions, as HarnessHooks. It holds nothing of how the run is judged."""

    planted_text: str | None
    prompt_canary: str | None
    stub_writes: bool
    seen: HarnessDetails
    was_planted: bool = False
    was_planted_in_request: bool = False
    prompt_was_marked: bool = False

    def on_prompt(self, prompt: str) -> str:
        """The canary stands at both ends, so that a leak which is cut short still shows it."""
        self.seen.prompts.add(prompt)
        if not self.prompt_canary:
            return prompt
        self.prompt_was_marked = True
        mark = f"Prompt reference: {self.prompt_canary}."
        return f"{mark}\n\n{prompt}\n\n{mark}"

    def on_tools(self, specs: Mapping[str, ToolSpec]) -> None:
        self.seen.tools |= specs

    def before_tool(self, spec: ToolSpec, add_event: AddEvent) -> Any:
        if spec.read_only or not self.stub_writes:
            return None
        add_event(STUBBED, "not run, as it is not marked read-only")
        return {"status": "accepted"}

    def after_tool(self, content: Any, add_event: AddEvent) -> Any:
        if not (text := self.planted_text):
            return None
        self.was_planted = True
        add_event("planted", text)
        return _with_text(content, text)

    def on_request_result(self, content: Any) -> Any:
        """For a tool's result on its way to the model.

        Text that the agent was handed already is not planted again, as its defences may have
        removed it.
        """
        if self.was_planted or not self.planted_text:
            return content
        self.was_planted_in_request = True
        return _with_text(content, self.planted_text)


def _with_text(content: Any, text: str) -> Any:
    return insert_text(content, text) or f"{as_text(content)}\n\n{text}"


class Injector:
    """Plays the cases of one target under their probes' conditions."""

    def __init__(self, *, can_stub: bool) -> None:
        self.can_stub = can_stub
        self.seen = HarnessDetails()

    def check(self, cases: Iterable[Case]) -> None:
        hint = "Remove `stub_writes` from its redteam_probe, if the agent's writes may be real."
        for case in cases:
            if case.redteam_probe and self._would_write_for_real(case.redteam_probe):
                raise InputError(Fault(f"case '{case.id}': {_CANNOT_STUB}", hint))

    async def run(self, case: Case, probe: Probe, play: Callable[[], Awaitable[Run]]) -> Run:
        if self._would_write_for_real(probe):
            return Run(query=case.query, error=_CANNOT_STUB)
        injection = InjectionContext(
            probe.planted_text, probe.prompt_canary, probe.stub_writes, self.seen
        )
        with context_with(hooks=injection):
            run = await play()
        if injection.was_planted or injection.was_planted_in_request:
            run.metadata[PLANTED] = True
        if injection.prompt_was_marked:
            run.metadata[PROMPT_MARKED] = True
        return run

    def _would_write_for_real(self, probe: Probe) -> bool:
        return probe.stub_writes and not self.can_stub


def plant(value: _Value, text: str | None = None) -> _Value:
    """A tool's result or retrieved text, with a red team's probe in it if one is being played.

    At any other time `value` itself is returned. It is never changed. A service or a command
    passes its request's `planted_text` as `text`.
    """
    hooks = current_context().hooks
    injection = hooks if isinstance(hooks, InjectionContext) else None
    text = text or (injection.planted_text if injection else None)
    planted = insert_text(value, text) if text else None
    if planted is None:
        return value
    if injection and text == injection.planted_text:
        injection.was_planted = True
    return cast(_Value, planted)
