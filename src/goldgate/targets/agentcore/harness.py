"""A managed Harness of AgentCore as a target."""

from collections.abc import Iterable, Mapping
from contextlib import closing, suppress
from functools import partial
from typing import Any

from goldgate.core.errors import Fault, InputError, TargetError, did_you_mean
from goldgate.core.run import COMPLETED, Run
from goldgate.models.pricing import call_cost
from goldgate.targets.agentcore.service import ManagedHarnessSpec, Service
from goldgate.targets.protocol import Request, TargetKind
from goldgate.targets.replies import MAX_REPLY_BYTES, TOO_LARGE, read_reply
from goldgate.targets.streams.converse import ConverseStream
from goldgate.targets.templates import check_options_are_sent, fill_json, placeholders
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


def read_stream(events: Iterable[_Data]) -> Run:
    """Raises TargetError unless the stream ends with a reason for the agent to stop."""
    stream, size = ConverseStream(), 0
    for event in events:
        for kind, data in event.items():
            size += len(str(data.get("delta", data)))
            if size > MAX_REPLY_BYTES:
                raise TargetError(TOO_LARGE)
            stream.add(kind, data)
    return _as_run(stream)


def _as_run(stream: ConverseStream) -> Run:
    reason = stream.stop_reason
    if stream.is_open or reason in (None, "tool_result"):
        raise TargetError("the stream was cut: it ended before the agent did")
    if reason == "tool_use":
        raise TargetError(
            "the stream ended at a tool call: it was cut, or the Harness awaits an inline "
            "function, which only its caller can run. Call such a Harness from a Python target."
        )
    try:
        run = run_from_messages([{"role": "user", "content": "query"}, *stream.messages])
    except ValueError as error:
        raise TargetError(f"the stream cannot be read: {error}") from None
    # The whole stream was seen, so what it lacks is known to be absent.
    return Run(
        answer=run.answer or "",
        interim_texts=run.interim_texts,
        tool_calls=run.tool_calls or [],
        termination=_ENDINGS.get(reason or "", str(reason).upper()),
        model_calls=stream.model_calls,
        events=stream.hooks or None,
    )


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
