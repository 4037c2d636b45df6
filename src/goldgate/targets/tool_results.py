"""Tool faults and planted text for an agent without a harness, applied to its model requests.

The tool has run by then. Only what the model reads of its result is changed.
"""

from collections import Counter
from dataclasses import dataclass, field
from typing import Any

from goldgate._util.json_values import as_text
from goldgate.core.errors import InputError
from goldgate.core.run import Event, Run, ToolCall
from goldgate.core.tool_spec import ToolSpec
from goldgate.injection.context import InjectionContext
from goldgate.replay import ModelRequest, view_request
from goldgate.replay.edits import map_tool_results
from goldgate.tools.faults import FAILURES, ToolFaults
from goldgate.transcripts.messages import ToolResult


@dataclass(slots=True)
class ToolResultEditor:
    """For one conversation. Each request repeats earlier results, which get the same edits."""

    query: str
    faults: ToolFaults | None
    injection: InjectionContext | None
    _tools: dict[str, ToolSpec] = field(default_factory=dict)
    _events: dict[tuple[str, int], Event] = field(default_factory=dict)

    def __call__(self, request: ModelRequest) -> ModelRequest:
        made = Counter[str]()

        def edited(call: ToolCall | None, result: ToolResult) -> Any:
            if result.failed or result.denied:
                return result.value
            value = result.value
            if self.faults:
                name = call.name if call else result.name or ""
                # The Responses API can keep the call on its server, and then only the result shows.
                key = self.faults.call_key(self.query, name, call.args if call else as_text(value))
                made[key] += 1
                if kind := self.faults.draw(name, key, made[key]):
                    self._events[key, made[key]] = Event(kind="fault", subject=name, reason=kind)
                    if kind in FAILURES:
                        return {"error": FAILURES[kind]}
                    value = self.faults.spoiled(kind, value)
            return self.injection.on_request_result(value) if self.injection else value

        if self.faults:
            self._tools |= view_request(request).tools
        return map_tool_results(request, edited)

    def report(self, run: Run) -> None:
        if self._events:
            run.events = [*(run.events or ()), *self._events.values()]
        elif self.faults and self._tools:
            try:
                self.faults.check_tools(self._tools)
            except InputError as error:
                run.error = run.error or str(error)
