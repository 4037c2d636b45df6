"""Putting chosen parts of a request back as they were recorded."""

import json
from collections import Counter
from collections.abc import Callable, Collection, Hashable, Sequence
from copy import deepcopy
from functools import partial
from typing import Any

from goldgate._util.json_values import parsed_if_json
from goldgate.core.fingerprint import fingerprint
from goldgate.core.run import ToolCall
from goldgate.core.traffic import Change, ChangeKind
from goldgate.replay import edits
from goldgate.replay.changes import similarity
from goldgate.replay.lines import TEXT_LOCATION, undone_lines
from goldgate.replay.matching import Matcher
from goldgate.replay.requests import ModelRequest
from goldgate.replay.views import RequestView, view_request
from goldgate.transcripts.messages import ToolResult

_MISSING = object()


def change_key(change: Change) -> Hashable:
    """Equal for changes that are undone together, as one would make no sense without the other."""
    kind, name, location = change.kind, change.name, change.location or ""
    if kind in ("prompt", "context", "tool_description"):
        # What a line now says may differ from run to run, as a date does. The removal and the
        # addition of one text are a line that moved.
        return kind, name, change.after if change.before is None else change.before
    if kind == "model":
        return kind, change.before, change.after
    if kind == "tool_result" and not TEXT_LOCATION.fullmatch(location):
        return kind, name, tuple(key for key in location.split(".") if key and not key.isdigit())
    if kind == "tool_schema" and location.endswith(".description"):
        return kind, name, location
    return kind, name, ()


class Undo:
    """A `Rewrite` that undoes these changes, and leaves all else as the agent sent it."""

    def __init__(
        self, changes: Collection[Change], recorded: Sequence[ModelRequest], matcher: Matcher
    ) -> None:
        self._keys = {change_key(change) for change in changes}
        self._recorded = [(request, view_request(request)) for request in recorded]
        self._matcher = matcher
        self._results: dict[str, dict[str, Any]] = {}
        """By tool and arguments, in the order of the calls."""
        for _, view in self._recorded:
            for call, result in view.tool_results():
                if call:
                    self._results.setdefault(call.name, {}).setdefault(
                        _call_key(call), result.value
                    )

    def __call__(self, request: ModelRequest) -> ModelRequest:
        alike = [each for each in self._recorded if each[0].api == request.api]
        if not (alike and self._keys):
            return request
        new = view_request(request)
        recorded, old = max(alike, key=lambda each: similarity(each[1], new))
        if self._undoes("model", "model", old.model, new.model):
            request = edits.set_model(request, old.model)
        for name in old.parameters | new.parameters:
            if self._undoes("parameter", name):
                group = edits.parameter_group(recorded, name)
                request = edits.set_parameter(request, name, old.parameters.get(name), group)
        request = self._text(request, recorded, "prompt", "system")
        request = self._text(request, recorded, "context", "user")
        request = self._text(request, recorded, "context", "assistant")
        request = self._tools(request, recorded, old, new)
        return edits.map_tool_results(request, partial(self._result, Counter()))

    def _undoes(
        self,
        kind: ChangeKind,
        name: str,
        before: str | None = None,
        after: str | None = None,
        location: str | None = None,
    ) -> bool:
        return change_key(Change(kind, name, before, after, location)) in self._keys

    def _text(
        self, request: ModelRequest, recorded: ModelRequest, kind: ChangeKind, role: edits.Role
    ) -> ModelRequest:
        old, new = (edits.text_blocks(each, role) for each in (recorded, request))
        text = self._lines(kind, role, "\n".join(old), "\n".join(new))
        if text == "\n".join(new):
            return request
        is_whole = text == "\n".join(old) and len(old) == len(new)
        return edits.set_text(request, role, old if is_whole else text)

    def _tools(
        self, request: ModelRequest, recorded: ModelRequest, old: RequestView, new: RequestView
    ) -> ModelRequest:
        for name in old.tools:
            if name not in new.tools and self._undoes("tool_removed", name):
                request = edits.copy_tool(request, name, recorded)
        for name, after in new.tools.items():
            if (before := old.tools.get(name)) is None:
                if self._undoes("tool_added", name):
                    request = edits.remove_tool(request, name)
                continue
            text = self._lines("tool_description", name, before.description, after.description)
            if text != after.description:
                request = edits.set_tool_description(request, name, text)
            schema = self._json("tool_schema", name, before.parameters, after.parameters)
            if json.dumps(schema) != json.dumps(after.parameters):
                request = edits.set_tool_schema(request, name, schema)
        if self._undoes("parameter", "tools") or self._undoes("parameter", "toolConfig"):
            request = edits.sort_tools(request, list(old.tools))
            if view_request(request).tools == old.tools:  # They may differ in `strict` alone.
                group = edits.parameter_group(recorded, "tools")
                tools = (recorded.body[group] if group else recorded.body).get("tools")
                request = edits.set_parameter(request, "tools", tools, group)
        return request

    def _result(self, seen: Counter[str], call: ToolCall | None, result: ToolResult) -> Any:
        """A model words a search anew in each run, so a call may have to be paired by its turn."""
        if call is None or not (recorded := self._results.get(call.name)):
            return result.value
        turn = min(seen[call.name], len(recorded) - 1)
        seen[call.name] += 1
        before = recorded.get(_call_key(call), list(recorded.values())[turn])
        old, new = parsed_if_json(before), parsed_if_json(result.value)
        if not all(isinstance(value, dict | list) for value in (old, new)):
            return before if self._undoes("tool_result", call.name) else result.value
        value = self._json("tool_result", call.name, old, new)
        return result.value if value == new else before if value == old else value

    def _lines(self, kind: ChangeKind, name: str, old: str, new: str) -> str:
        return undone_lines(old, new, self._matcher, lambda *both: self._undoes(kind, name, *both))

    def _json(self, kind: ChangeKind, name: str, old: Any, new: Any) -> Any:
        return _undone_json(old, new, "", lambda path: self._undoes(kind, name, location=path))


class RecordedRequests:
    """A `Rewrite` for one run, which sends each recorded request in place of the agent's own."""

    def __init__(self, recorded: Sequence[ModelRequest]) -> None:
        self._unused = list(recorded)

    def __call__(self, request: ModelRequest) -> ModelRequest:
        view = view_request(request)
        alike = [each for each in self._unused if each.endpoint == request.endpoint]
        if not alike:
            return request
        closest = max(alike, key=lambda each: similarity(view_request(each), view))
        self._unused.remove(closest)
        return deepcopy(closest)


def _call_key(call: ToolCall) -> str:
    return fingerprint([call.name, call.args, call.raw_args])


def _undone_json(old: Any, new: Any, path: str, undoes: Callable[[str], bool]) -> Any:
    if isinstance(old, dict) and isinstance(new, dict):
        items = {
            key: _undone_json(
                old.get(key, _MISSING), new.get(key, _MISSING), f"{path}.{key}", undoes
            )
            for key in (old | new if undoes(path[1:]) else new | old)
        }
        return {key: item for key, item in items.items() if item is not _MISSING}
    if isinstance(old, list) and isinstance(new, list) and len(old) == len(new):
        pairs = enumerate(zip(old, new, strict=True))
        return [_undone_json(*pair, f"{path}.{at}", undoes) for at, pair in pairs]
    return old if undoes(path[1:]) else new
