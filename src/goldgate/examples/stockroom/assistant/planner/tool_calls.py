"""Choosing a tool by its description, filling its arguments, and getting past its errors."""

import re
from collections.abc import Mapping, Sequence
from typing import Any

from goldgate.models import Message, ToolRequest, ToolSpec

from ..words import shared
from .requests import Need
from .results import Result

_TRANSIENT = r"transient|temporar|try again|timed out"


class CallNeeded(Exception):  # noqa: N818
    """Ends a turn: the plan has reached a call that the conversation holds no result for."""

    def __init__(self, request: ToolRequest) -> None:
        self.request = request


class Calls:
    """A model keeps nothing between turns, so each turn replays the plan over the results."""

    def __init__(self, messages: Sequence[Message]) -> None:
        results = {
            message.call_id: Result(message.text, message.is_error)
            for message in messages
            if message.role == "tool"
        }
        self._unread = [
            (call, results[call.id])
            for message in messages
            for call in message.tool_calls
            if call.id in results
        ]

    def make(self, name: str, args: dict[str, Any]) -> Result:
        """It never tires of a transient error: only the harness can stop that."""
        result = self._result_of(name, args)
        while result.failed:
            if schemas := result.records("properties"):
                if (better := fixed(args, schemas[0])) == args:
                    break
                args = better
            elif not re.search(_TRANSIENT, result.text, re.IGNORECASE):
                break
            result = self._result_of(name, args)
        return result

    def _result_of(self, name: str, args: dict[str, Any]) -> Result:
        for index, (call, _) in enumerate(self._unread):
            if (call.name, call.args) == (name, args):
                return self._unread.pop(index)[1]
        raise CallNeeded(ToolRequest(name, args))


def tool_for(need: Need, tools: Sequence[ToolSpec]) -> ToolSpec | None:
    """Names are not read. Of equally good descriptions, the first wins."""
    fitting = [tool for tool in tools if shared(need.value, tool.description) > 1]
    return max(fitting, key=lambda tool: shared(need.value, tool.description), default=None)


def arguments_for(schema: Mapping[str, Any], values: Mapping[str, Any]) -> dict[str, Any]:
    """Values go to the parameters of their names, and the others to those still required."""
    known = {name: value for name, value in values.items() if value is not None}
    args = {name: value for name, value in known.items() if name in schema.get("properties", {})}
    spare = [value for name, value in known.items() if name not in args]
    missing = [name for name in schema.get("required", ()) if name not in args]
    return args | dict(zip(missing, spare, strict=False))


def fixed(args: Mapping[str, Any], schema: Mapping[str, Any]) -> dict[str, Any]:
    renamed = arguments_for(schema, args)
    return {name: _fitted(value, schema["properties"][name]) for name, value in renamed.items()}


def _fitted(value: Any, schema: Mapping[str, Any]) -> Any:
    text = str(value)
    if schema.get("type") == "integer" and text.isdecimal():
        return int(text)
    prefix = re.match(r"\^([A-Z]+-)", schema.get("pattern", ""))
    if prefix and (digits := re.search(r"\d+", text)):
        return prefix[1] + digits[0]
    return value
