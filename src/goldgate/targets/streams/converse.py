"""The chunks of Bedrock's ConverseStream, which Strands and AgentCore's Harness also send."""

from itertools import groupby
from typing import Any

from goldgate.core.errors import TargetError
from goldgate.core.run import Event, ModelCall
from goldgate.transcripts.fields import model_call_of

_Data = dict[str, Any]

_ERRORS = ("internalServerException", "validationException", "runtimeClientError")


class ConverseStream:
    def __init__(self) -> None:
        self._messages: list[tuple[str, list[_Data]]] = []
        self._by_index: dict[int, _Data] = {}
        self.model_calls: list[ModelCall] = []
        self.hooks: list[Event] = []
        self.is_open = False
        self.stop_reason: str | None = None

    def add(self, kind: str, data: _Data) -> None:
        if kind in _ERRORS:
            raise TargetError(f"the stream reported an error: {kind}: {data.get('message')}")
        if kind == "messageStart":
            self._start(data.get("role", "assistant"))
        elif kind in ("contentBlockStart", "contentBlockDelta"):
            self._add_content(data)
        elif kind == "messageStop":
            self._stop(data.get("stopReason"))
        elif kind == "metadata":
            self._add_usage(data)
        elif kind == "hookEvent":
            reason = ": ".join(filter(None, map(data.get, ("type", "decision", "reason"))))
            self.hooks.append(Event(kind="hook", subject=data.get("name"), reason=reason))

    @property
    def messages(self) -> list[_Data]:
        return [
            {"role": role, "content": content}
            for role, blocks in self._messages
            if (content := _content(blocks)) or role == "assistant"
        ]

    def _start(self, role: str) -> None:
        self._messages.append((role, []))
        self._by_index = {}
        self.is_open = True
        if role == "assistant":
            self.model_calls.append(ModelCall())

    def _stop(self, reason: str | None) -> None:
        if self.is_open and self._messages[-1][0] == "assistant":
            self.model_calls[-1].stop_reason = reason
        self.is_open, self.stop_reason = False, reason

    def _add_content(self, data: _Data) -> None:
        start, delta = data.get("start", {}), data.get("delta", {})
        if not self.is_open:
            self._start("user" if "toolResult" in start else "assistant")
        role, blocks = self._messages[-1]
        index = data.get("contentBlockIndex", 0)
        if start or index not in self._by_index:
            self._by_index[index] = {**start, "text": [], "input": [], "parts": []}
            blocks.append(self._by_index[index])
        block = self._by_index[index]
        block["input"].append(delta.get("toolUse", {}).get("input", ""))
        block["parts"] += delta.get("toolResult", ())
        if role == "assistant":
            block["text"].append(delta.get("text", ""))

    def _add_usage(self, data: _Data) -> None:
        """Usage follows the message that it counts. With no such message, it is a further call."""
        if (call := model_call_of(data)) is None:
            return
        if self.model_calls and self.model_calls[-1].input_tokens is None:
            call.stop_reason = self.model_calls.pop().stop_reason
        self.model_calls.append(call)


def _content(blocks: list[_Data]) -> list[_Data]:
    """As Converse would have sent it whole. Reasoning is left out."""
    content: list[_Data] = []
    for block in blocks:
        if text := "".join(block["text"]):
            content.append({"text": text})
        if "toolResult" in block:
            content.append(
                {"toolResult": block["toolResult"] | {"content": _whole(block["parts"])}}
            )
        elif (arguments := "".join(block["input"])) or "toolUse" in block:
            content.append({"toolUse": block.get("toolUse", {}) | {"input": arguments}})
    return content


def _whole(parts: list[_Data]) -> list[_Data]:
    """A result's text comes in pieces that are cut anywhere."""
    whole: list[_Data] = []
    for is_text, group in groupby(parts, lambda part: "text" in part):
        alike = list(group)
        whole += [{"text": "".join(part["text"] for part in alike)}] if is_text else alike
    return whole
