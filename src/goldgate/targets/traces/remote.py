"""The spans of a service or a command, received over OTLP."""

import asyncio
import importlib.util
import os
import time
from contextlib import suppress
from dataclasses import dataclass, field

from goldgate._util.concurrency import in_thread
from goldgate.core.context import RunContext
from goldgate.core.errors import FatalTargetError, InputError
from goldgate.core.run import Run
from goldgate.targets.protocol import Request
from goldgate.targets.replies import parse_json
from goldgate.targets.traces.fill_run import explain_missing, fill_from_spans, read_spans
from goldgate.targets.traces.settings import TraceSpec
from goldgate.tracing.capture import MOST_SPANS
from goldgate.tracing.otlp_receiver import JSON, ExportRequest, Receiver
from goldgate.tracing.read import spans_from_otlp, spans_from_protobuf
from goldgate.tracing.read.conventions import span_kind
from goldgate.tracing.read.otlp import logs_from_protobuf
from goldgate.tracing.span import Span

DEFAULT_PORT = 4318
DEFAULT_WAIT = 10.0
"""Twice the SDKs' usual delay between batches."""
MOST_BYTES = 64 * 2**20
"""For one message to the target."""

_QUIET_SECONDS = 0.2
_IN_FLIGHT_SECONDS = 0.5
"""A batch that arrives this soon after the reply may have been made before it."""
_VAIN_WAITS = 3


@dataclass(slots=True)
class _Trace:
    """What has arrived for one message."""

    id: str = field(default_factory=lambda: os.urandom(16).hex())
    parent_id: str = field(default_factory=lambda: os.urandom(8).hex())
    spans: list[Span] = field(default_factory=list)
    size: float = 0
    problem: str | None = None
    changed: asyncio.Event = field(default_factory=asyncio.Event)

    def add(self, span: Span, size: float) -> None:
        self.size += size
        if len(self.spans) < MOST_SPANS and self.size <= MOST_BYTES:
            self.spans.append(span)
        else:
            self.problem = f"its spans passed {MOST_SPANS:,} or {MOST_BYTES // 2**20} MB"
        self.changed.set()

    @property
    def roots(self) -> list[Span]:
        return [s for s in self.spans if s.start and s.parent_id in (None, self.parent_id)]

    @property
    def has_gap(self) -> bool:
        """A span ends after its children, so a missing parent shows that more is to come."""
        known = {None, self.parent_id, *(span.span_id for span in self.spans if span.start)}
        # A log record has no times, and belongs to the span of its own id.
        return any((s.parent_id if s.start else s.span_id) not in known for s in self.spans)


class RemoteListener:
    """A command's spans are told by the path that it is given, and a service's by their trace."""

    def __init__(self, spec: TraceSpec, *, is_command: bool) -> None:
        self._is_command = is_command
        self._port = spec.port or (0 if is_command else DEFAULT_PORT)
        self._wait = spec.wait if spec.wait is not None else 0 if is_command else DEFAULT_WAIT
        self._receiver = Receiver(self._accept, self._lost)
        self._starting = asyncio.Lock()
        self._url = ""
        self._open: dict[str, _Trace] = {}
        self._any_arrived = self._any_matched = False
        self._vain_waits = 0

    async def begin(self, request: Request, context: RunContext) -> _Trace:
        async with self._starting:
            self._url = self._url or await self._listen()
        trace = _Trace()
        self._open[trace.id] = trace
        parent = f"00-{trace.id}-{trace.parent_id}-01"
        request.trace = {"traceparent": parent}
        if self._is_command:
            request.trace = self._variables(trace, parent)
        return trace

    async def complete(self, trace: _Trace, run: Run) -> None:
        # A service that sends nothing must not cost every run the whole wait.
        if self._any_matched or self._vain_waits < _VAIN_WAITS:
            await self._gather(trace, run)
        if trace.problem:
            explain_missing(run, trace.problem)
        elif not trace.spans:
            self._vain_waits += 1
            explain_missing(run, self._why_none())
        elif trace.has_gap:
            explain_missing(run, f"only some of its spans arrived. {self._mend()}")
        else:
            fill_from_spans(run, trace.spans)

    def end(self, trace: _Trace) -> None:
        del self._open[trace.id]

    def close(self) -> None:
        self._receiver.close()

    async def _listen(self) -> str:
        try:
            return await self._receiver.start(self._port)
        except OSError as error:
            raise FatalTargetError(
                f"spans cannot be received on 127.0.0.1:{self._port}: "
                f"{os.strerror(error.errno or 0)}. Name a free port, as in traces: {{port: 4319}}."
            ) from None

    def _variables(self, trace: _Trace, parent: str) -> dict[str, str]:
        url, protocol = f"{self._url}/{trace.id}", "http/protobuf"
        if not _reads_protobuf():
            protocol = "http/json"
        return {
            "TRACEPARENT": parent,
            "OTEL_TRACES_EXPORTER": "otlp",
            "OTEL_TRACES_SAMPLER": "always_on",
            "OTEL_EXPORTER_OTLP_ENDPOINT": url,
            "OTEL_EXPORTER_OTLP_TRACES_ENDPOINT": f"{url}/v1/traces",
            "OTEL_EXPORTER_OTLP_PROTOCOL": protocol,
            "OTEL_EXPORTER_OTLP_TRACES_PROTOCOL": protocol,
        }

    async def _gather(self, trace: _Trace, run: Run) -> None:
        """Until the trace looks whole and has been quiet for a moment, or the wait is over."""
        replied = time.monotonic()
        deadline = replied + self._wait
        sent_since_reply = False
        while not trace.problem and (left := deadline - time.monotonic()) > 0:
            trace.changed.clear()
            if trace.spans and not trace.has_gap and (sent_since_reply or _has_ended(trace, run)):
                left = min(left, _QUIET_SECONDS)
            try:
                await asyncio.wait_for(trace.changed.wait(), left)
            except TimeoutError:
                return
            sent_since_reply = time.monotonic() - replied > _IN_FLIGHT_SECONDS

    async def _accept(self, delivery: ExportRequest) -> None:
        spans = await in_thread(_spans_in, delivery)
        for span in spans:
            self._any_arrived = True
            if trace := self._open.get(delivery.prefix) or self._open.get(span.trace_id):
                self._any_matched = True
                trace.add(span, len(delivery.body) / len(spans))

    def _lost(self, prefix: str, reason: str) -> None:
        """A service's batch may have held the spans of any run."""
        for trace in self._open.values():
            if prefix == trace.id or not self._is_command:
                trace.problem = f"a batch of spans was refused, as {reason}"
                trace.changed.set()

    def _why_none(self) -> str:
        if self._is_command:
            return f"the command sent no spans. {self._mend()}"
        if self._any_arrived and not self._any_matched:
            return "spans arrived, but of other traces. Have the service follow `traceparent`"
        return f"no spans arrived at {self._url}/v1/traces. {self._mend()}"

    def _mend(self) -> str:
        if self._is_command:
            return "Have it export by the OTEL_* variables, and flush before it exits"
        return "Point the service's OTLP exporter at the suite's port, or raise traces.wait"


def _has_ended(trace: _Trace, run: Run) -> bool:
    """Whether spans that all came before the reply can be the whole of it."""
    roots = trace.roots
    if len(roots) == 1 < sum(bool(span.start) for span in trace.spans):
        return span_kind(roots[0]) in ("agent", "chain", "other")
    with suppress(ValueError):
        return read_spans(trace.spans).answer == run.answer
    return False


def _spans_in(delivery: ExportRequest) -> list[Span]:
    if delivery.kind == JSON:
        document = None
        with suppress(Exception):
            document = parse_json(delivery.body.decode())
        if not isinstance(document, dict):
            raise ValueError("this is not valid OTLP JSON")
        return list(spans_from_otlp(document))
    try:
        read = logs_from_protobuf if delivery.signal == "logs" else spans_from_protobuf
        return list(read(delivery.body))
    except InputError as error:
        raise ValueError(str(error)) from None


def _reads_protobuf() -> bool:
    with suppress(ImportError):
        return importlib.util.find_spec("opentelemetry.proto") is not None
    return False
