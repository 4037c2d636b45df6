"""Tools whose every answer is written to a cassette."""

import asyncio
import threading
from collections import deque
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any, NamedTuple

from goldgate._util.concurrency import in_thread
from goldgate.core.context import current_context
from goldgate.core.errors import Fault, InputError, TargetError
from goldgate.files import write_atomically
from goldgate.files.locks import locked
from goldgate.files.parsed_values import MAX_DEPTH, is_too_deep
from goldgate.files.text import MAX_BYTES
from goldgate.tools.cassettes.drift import differences
from goldgate.tools.cassettes.file import (
    Conversation,
    Step,
    StoredTool,
    cassette_text,
    part_text,
    read_cassette,
)
from goldgate.tools.cassettes.secrets import Redact, Scrubber, server_secrets
from goldgate.tools.local import Tools, as_toolset
from goldgate.tools.protocol import Executor, ToolResult, as_json


class Entry(NamedTuple):
    identity: str
    query: str
    text: str

    @classmethod
    def of(cls, conversation: Conversation) -> "Entry":
        return cls(conversation.identity(), conversation.query, part_text(conversation))


class CassetteWriter:
    """A conversation replaces an earlier one that asked the same. Every other is kept."""

    def __init__(self, path: Path) -> None:
        self._path = path
        self._lock = threading.Lock()
        self._waiting: deque[tuple[Entry, str | None]] = deque()
        self._entries: dict[str, Entry] = {}
        self._tools: list[StoredTool] | None = None
        self._seen: tuple[int, ...] | None = None
        if path.exists():
            read_cassette(path)  # whatever else the file is, it must not be overwritten

    def add(self, entry: Entry, replacing: str | None) -> None:
        self._waiting.append((entry, replacing))

    def save(self, tools: Sequence[StoredTool]) -> None:
        """One write serves all who were waiting for it. Raises InputError if the tools differ."""
        with self._lock:
            if not self._waiting and self._tools == tools and self._seen == self._stamp():
                return
            with locked(self._path):
                self._refresh()
                self._require_same(tools)
                self._write(list(tools))

    def _refresh(self) -> None:
        if (stamp := self._stamp()) == self._seen:
            return
        self._tools, self._entries = None, {}
        if stamp is not None:
            cassette = read_cassette(self._path)
            self._tools = cassette.tools
            self._entries = {each.identity: each for each in map(Entry.of, cassette.conversations)}
        self._seen = stamp

    def _require_same(self, tools: Sequence[StoredTool]) -> None:
        if self._tools is not None and (drift := differences(self._tools, tools)):
            problem = f"the tools have changed since this cassette was recorded ({drift[0]})"
            hint = "Delete it to record afresh, or record to another file."
            raise InputError(Fault(problem, hint, self._path))

    def _write(self, tools: list[StoredTool]) -> None:
        taken, entries = list(self._waiting.copy()), dict(self._entries)
        for entry, replacing in taken:
            entries.pop(replacing or "", None)
            if entries.get(entry.identity) != entry:  # an unchanged one keeps its place
                entries.pop(entry.identity, None)
                entries[entry.identity] = entry
        # By query, so that the order in which runs ended leaves no trace in a diff.
        ordered = sorted(entries.values(), key=lambda each: each.query)
        text = cassette_text([*map(part_text, tools)], [each.text for each in ordered])
        data = text.encode(errors="backslashreplace")
        if len(data) > MAX_BYTES:
            problem = f"the cassette would be over {MAX_BYTES >> 20} MB"
            raise InputError(Fault(problem, "Record fewer cases to each file.", self._path))
        write_atomically(self._path, data)
        # Only now, so that after a failed write everyone who was waiting hears of it.
        for _ in taken:
            self._waiting.popleft()
        self._tools, self._entries, self._seen = tools, entries, self._stamp()

    def _stamp(self) -> tuple[int, ...] | None:
        try:
            status = self._path.stat()
        except FileNotFoundError:
            return None
        return status.st_ino, status.st_mtime_ns, status.st_size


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
