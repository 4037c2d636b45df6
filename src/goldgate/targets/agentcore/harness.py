"""A managed Harness of AgentCore as a target."""

from collections.abc import Mapping
from contextlib import closing, suppress
from functools import partial
from typing import Any

from goldgate.core.errors import Fault, InputError, TargetError, did_you_mean
from goldgate.core.run import Run
from goldgate.models.pricing import call_cost
from goldgate.targets.agentcore.service import Service
from goldgate.targets.agentcore.spec import ManagedHarnessSpec
from goldgate.targets.agentcore.stream import read_stream
from goldgate.targets.protocol import Request, TargetKind
from goldgate.targets.replies import read_reply
from goldgate.targets.templates import check_options_are_sent, fill_json, placeholders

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
