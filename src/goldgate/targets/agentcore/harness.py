"""A managed Harness of AgentCore as a target."""

from collections.abc import Iterable, Mapping
from contextlib import closing, suppress
from functools import partial
from itertools import groupby
from typing import Any

from goldgate.core.errors import Fault, InputError, TargetError, did_you_mean
from goldgate.core.run import COMPLETED, Event, ModelCall, Run
from goldgate.models.pricing import call_cost
from goldgate.targets.agentcore.service import ManagedHarnessSpec, Service
from goldgate.targets.protocol import Request, TargetKind
from goldgate.targets.replies import MAX_REPLY_BYTES, TOO_LARGE, read_reply
from goldgate.targets.templates import check_options_are_sent, fill_json, placeholders
from goldgate.transcripts.fields import model_call_of
from goldgate.transcripts.runs import ENDINGS, run_from_messages

_Data = dict[str, Any]

# Named as Goldgate's own harness names them, so that one golden set serves both.
_ENDINGS = ENDINGS | {
    "end_turn": COMPLETED,
    "stop_sequence": COMPLETED,
    "max_iterations_exceeded": "MAX_STEPS",
    "max_output_tokens_exceeded": "TOKEN_BUDGET",
    "timeout_exceeded": "WALL_CLOCK",
    "hook_stopped": "GUARD_HALT",
}
_ERRORS = ("internalServerException", "validationException", "runtimeClientError")


def read_stream(events: Iterable[_Data]) -> Run:
    """Raises TargetError unless the stream ends with a reason for the agent to stop."""
    stream, size = _Stream(), 0
    for event in events:
        for kind, data in event.items():
            size += len(str(data.get("delta", data)))
            if size > MAX_REPLY_BYTES:
                raise TargetError(TOO_LARGE)
            stream.add(kind, data)
    return stream.as_run()


class _Stream:
    def __init__(self) -> None:
        self._messages: list[tuple[str, list[_Data]]] = []
        self._by_index: dict[int, _Data] = {}
        self._model_calls: list[ModelCall] = []
        self._hooks: list[Event] = []
        self._is_open = False
        self._stop_reason: str | None = None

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
            self._hooks.append(Event(kind="hook", subject=data.get("name"), reason=reason))

    def as_run(self) -> Run:
        reason = self._stop_reason
        if self._is_open or reason in (None, "tool_result"):
            raise TargetError("the stream was cut: it ended before the agent did")
        if reason == "tool_use":
            raise TargetError(
                "the stream ended at a tool call: it was cut, or the Harness awaits an inline "
                "function, which only its caller can run. Call such a Harness from a Python target."
            )
        messages = [
            {"role": role, "content": content}
            for role, blocks in self._messages
            if (content := _content(blocks)) or role == "assistant"
        ]
        try:
            run = run_from_messages([{"role": "user", "content": "query"}, *messages])
        except ValueError as error:
            raise TargetError(f"the stream cannot be read: {error}") from None
        # The whole stream was seen, so what it lacks is known to be absent.
        return Run(
            answer=run.answer or "",
            interim_texts=run.interim_texts,
            tool_calls=run.tool_calls or [],
            termination=_ENDINGS.get(reason or "", str(reason).upper()),
            model_calls=self._model_calls,
            events=self._hooks or None,
        )

    def _start(self, role: str) -> None:
        self._messages.append((role, []))
        self._by_index = {}
        self._is_open = True
        if role == "assistant":
            self._model_calls.append(ModelCall())

    def _stop(self, reason: str | None) -> None:
        if self._is_open and self._messages[-1][0] == "assistant":
            self._model_calls[-1].stop_reason = reason
        self._is_open, self._stop_reason = False, reason

    def _add_content(self, data: _Data) -> None:
        start, delta = data.get("start", {}), data.get("delta", {})
        if not self._is_open:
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
        if self._model_calls and self._model_calls[-1].input_tokens is None:
            call.stop_reason = self._model_calls.pop().stop_reason
        self._model_calls.append(call)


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


_OURS = {"harnessArn", "qualifier", "runtimeSessionId", "messages"}


class ManagedHarnessTarget:
    """Calls InvokeHarness with each new message; the session holds the earlier ones."""

    def __init__(self, spec: ManagedHarnessSpec) -> None:
        self._spec = spec
        self._service = Service(spec, spec.agentcore_harness, "harness", "InvokeHarness")
        model = self._service.client.meta.service_model
        self._shape = model.operation_model("InvokeHarness").input_shape
        known = self._shape.members.keys() - _OURS
        for name in sorted(spec.overrides.keys() - known):
            raise InputError(Fault(f"'{name}' cannot be overridden", did_you_mean(name, known)))

    def check_options(self, options: Mapping[str, Any]) -> None:
        from botocore.validate import ParamValidator

        check_options_are_sent(options, set(placeholders(self._spec.overrides)), "overrides")
        # Overrides that draw on a case's inputs can be checked only as that case is sent.
        with suppress(TargetError):
            asked = self._asked(Request("query", {}, [], dict(options), "run"))
            if (report := ParamValidator().validate(asked, self._shape)).has_errors():
                problem = " ".join(report.generate_report().split())
                raise InputError(Fault(f"the overrides do not fit InvokeHarness: {problem}"))

    async def __call__(self, request: Request) -> Run:
        return await self._service.call(partial(self._exchange, self._asked(request), request))

    async def aclose(self) -> None:
        self._service.client.close()

    def _asked(self, request: Request) -> dict[str, Any]:
        return {
            **fill_json(self._spec.overrides, request),
            **self._service.session(request),
            "harnessArn": self._spec.agentcore_harness,
            "messages": [{"role": "user", "content": [{"text": request.query}]}],
        }

    def _exchange(self, asked: dict[str, Any], request: Request) -> Run:
        with closing(self._service.client.invoke_harness(**asked)["stream"]) as stream:
            run = read_stream(stream)
        # The stream does not name its model, so only an override says which it was.
        model = next((each.get("modelId") for each in asked.get("model", {}).values()), None)
        for call in run.model_calls or ():
            call.model = model
            call.cost = call_cost(call, "", self._spec.price) if self._spec.price else None
        return read_reply(run, request)


KIND = TargetKind(ManagedHarnessSpec, lambda spec, _folder: ManagedHarnessTarget(spec))
