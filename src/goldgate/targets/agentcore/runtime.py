"""An agent on AgentCore Runtime as a target."""

import asyncio
from collections.abc import Iterator, Mapping
from contextlib import closing, suppress
from functools import partial
from typing import Any

from goldgate._util.concurrency import in_thread
from goldgate.core.context import current_context
from goldgate.core.errors import TargetError
from goldgate.core.run import Run
from goldgate.targets.agentcore.service import RuntimeSpec, Service
from goldgate.targets.protocol import Request, TargetKind
from goldgate.targets.replies import MAX_REPLY_BYTES, TOO_LARGE, read_reply, read_text
from goldgate.targets.serialization import encode
from goldgate.targets.sse import StreamedReply
from goldgate.targets.templates import check_options_are_sent, fill_json, placeholders
from goldgate.targets.timeouts import time_left

_STOP_SECONDS = 5.0


class RuntimeTarget:
    """Calls InvokeAgentRuntime, and reads the reply as an HTTP target would."""

    def __init__(self, spec: RuntimeSpec) -> None:
        self._spec = spec
        self._service = Service(spec, spec.agentcore_runtime, "runtime", "InvokeAgentRuntime")

    def check_options(self, options: Mapping[str, Any]) -> None:
        if self._spec.body is not None:
            check_options_are_sent(options, set(placeholders(self._spec.body)), "the body")

    async def __call__(self, request: Request) -> Run:
        spec = self._spec
        session = {"agentRuntimeArn": spec.agentcore_runtime, **self._service.session(request)}
        if spec.body is None:
            payload = encode({"prompt": request.query, **request.as_data()})
        else:
            payload = encode(fill_json(spec.body, request))
        if spec.stop_sessions and not request.history and (scope := current_context().scope):
            scope.closers.append(partial(self._stop, session))
        return await self._service.call(partial(self._exchange, session, payload, request))

    async def aclose(self) -> None:
        self._service.client.close()

    def _exchange(self, session: dict[str, Any], payload: bytes, request: Request) -> Run:
        response = self._service.client.invoke_agent_runtime(
            **session, payload=payload, contentType="application/json"
        )
        with closing(response["response"]) as body:
            if "text/event-stream" not in response.get("contentType", "").lower():
                text = b"".join(_chunks(body)).decode("utf-8-sig", "replace")
                return read_text(text, self._spec.reply, request)
            reply = StreamedReply(self._spec.reply, self._spec.done)
            for chunk in _chunks(body):
                reply.feed(chunk)
                if reply.finished:
                    break
        return read_reply(reply.whole(), request)

    async def _stop(self, session: dict[str, Any]) -> None:
        """An idle session is billed and counts against a quota. One left running ends by itself."""
        with suppress(Exception):
            async with asyncio.timeout(min(_STOP_SECONDS, time_left() / 2)):
                await in_thread(partial(self._service.client.stop_runtime_session, **session))


def _chunks(body: Any) -> Iterator[bytes]:
    size = 0
    for chunk in body.iter_chunks():
        size += len(chunk)
        if size > MAX_REPLY_BYTES:
            raise TargetError(TOO_LARGE)
        yield chunk


KIND = TargetKind(RuntimeSpec, lambda spec, _folder: RuntimeTarget(spec))
