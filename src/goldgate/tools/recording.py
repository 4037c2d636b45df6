"""Tools whose every answer is written to a cassette."""

import asyncio
from collections.abc import Mapping
from pathlib import Path
from typing import Any

from goldgate.core.context import current_context
from goldgate.core.errors import Fault, InputError, TargetError
from goldgate.core.threads import in_thread
from goldgate.files.values import MAX_DEPTH, is_too_deep
from goldgate.tools.cassette import Conversation, Step, StoredTool
from goldgate.tools.cassette_secrets import Redact, Scrubber, server_secrets
from goldgate.tools.cassette_writing import CassetteWriter, Entry
from goldgate.tools.local import Tools, as_toolset
from goldgate.tools.protocol import Executor, ToolResult, as_json

_NO_ANSWER = "timed out: no answer in time"


class RecordedTools:
    """The live tools, with each conversation added to the cassette when it ends.

    `redact` takes and returns each piece of text before it is stored. With `each_call`, the
    cassette is also written after every call, for a process that may be killed.
    """

    def __init__(
        self,
        tools: Tools,
        cassette: Path | str,
        *,
        redact: Redact | None = None,
        each_call: bool = False,
    ) -> None:
        self._tools = as_toolset(tools)
        self._path = Path(cassette).absolute()
        self._writer = CassetteWriter(self._path)
        self._redact = redact
        self._each_call = each_call

    async def open(self, inputs: Mapping[str, Any]) -> Executor:
        live = await self._tools.open(inputs)
        try:
            recorder = _Recorder(self, live, inputs)
            # Tools that changed, or a file that cannot be written, are found before any call.
            await recorder.save()
        except BaseException:
            await live.aclose()
            raise
        return recorder

    async def aclose(self) -> None:
        await self._tools.aclose()


class _Recorder:
    def __init__(self, owner: RecordedTools, live: Executor, inputs: Mapping[str, Any]) -> None:
        self.specs = live.specs
        self._owner = owner
        self._live = live
        self._scrubber = Scrubber(server_secrets(owner._tools), owner._redact)
        self._tools = [StoredTool.of(spec, self._scrubber) for spec in live.specs]
        self._query = current_context().opening_query
        self._inputs = self._scrubber.data(as_json(dict(inputs)))
        self._steps: list[Step | None] = []
        """In the order in which they began; None for one that has no answer."""
        self._abandoned: dict[int, Step] = {}
        self._saved: Entry | None = None

    async def call(self, name: str, args: dict[str, Any]) -> ToolResult:
        if all(spec.name != name for spec in self.specs):
            return await self._live.call(name, args)
        stored_args, place = self._scrubber.data(as_json(args)), self._begin()
        try:
            result = await self._live.call(name, args)
        except asyncio.CancelledError:
            late = Step(tool=name, args=stored_args, error=_NO_ANSWER, transient=True)
            self._abandoned[place] = late
            raise
        await self._keep(place, Step.of(name, stored_args, result, self._scrubber))
        return result

    async def state(self) -> Any:
        state = await self._live.state()
        place = self._begin()
        if state is not None:
            await self._keep(place, Step(state=self._scrubber.data(as_json(state))))
        return state

    async def aclose(self) -> None:
        try:
            await self.save()
        finally:
            await self._live.aclose()

    async def save(self) -> None:
        writer = self._owner._writer
        if steps := self._answered():
            query = self._scrubber.text(as_json(self._query))
            entry = Entry.of(Conversation(query=query, inputs=self._inputs, steps=steps))
            writer.add(entry, self._saved and self._saved.identity)
            self._saved = entry
        try:
            await in_thread(writer.save, self._tools)
        except OSError as error:
            problem = f"the cassette cannot be written ({error.strerror})"
            hint = "Check its path and permissions."
            raise InputError(Fault(problem, hint, self._owner._path)) from None

    def _begin(self) -> int:
        self._steps.append(None)
        return len(self._steps) - 1

    def _answered(self) -> list[Step]:
        """An abandoned call timed out only if the conversation went on, and was not cut off."""
        last = len(self._steps) - 1
        steps = (
            step or (self._abandoned.get(place) if place < last else None)
            for place, step in enumerate(self._steps)
        )
        return [step for step in steps if step]

    async def _keep(self, place: int, step: Step) -> None:
        as_deep_as_in_the_file = [[[[[step.args, step.result, step.mcp, step.state]]]]]
        if is_too_deep(as_deep_as_in_the_file):
            raise TargetError(f"a cassette cannot hold values nested over {MAX_DEPTH - 5} deep")
        self._steps[place] = step
        if self._owner._each_call:
            await self.save()
