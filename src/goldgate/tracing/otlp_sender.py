"""Sending spans to a collector from a thread that nothing waits long for.

The SDK's exporter is not used, as it retries a refused connection until its timeout, and a run
would wait for that at exit.
"""

import gzip
import json
import logging
import ssl
import threading
import time
from collections import deque
from collections.abc import Sequence
from contextlib import suppress
from typing import TYPE_CHECKING
from urllib.parse import urlsplit

from goldgate._util.backoff import backoff
from goldgate._util.imports import install_command
from goldgate.tracing.environment import env_number, env_pairs, env_setting, otlp_setting
from goldgate.tracing.otlp_encoding import as_json, as_protobuf
from goldgate.tracing.span import Span

if TYPE_CHECKING:
    import httpx

PATIENCE_SECONDS = 2.0
"""How long the end of a suite waits on a collector that has accepted nothing yet."""

_RETRIED = (429, 502, 503, 504)
_WAITS = tuple(backoff(tries, 0.2, 3.0, factor=4) for tries in (1, 2, 3))
_SECONDS_TO_PREPARE = 30.0
_SECONDS_TO_DRAIN = 30.0
_GATHER_SECONDS = 0.5
_POLL_SECONDS = 0.02
_BATCH_CHARACTERS = 2 * 2**20
"""Well under the 4 MB that collectors often take."""

_log = logging.getLogger("goldgate")


class _NotSentError(Exception):
    """Its text holds nothing of the URL or the headers, which may be secret."""


class Sender:
    """Never raises and never blocks. What could not be sent is told in one warning at the end."""

    def __init__(self, url: str) -> None:
        self._url = url
        self._as_json = otlp_setting("PROTOCOL").lower() == "http/json"
        self._room = env_number(env_setting("OTEL_BSP_MAX_QUEUE_SIZE"), 50_000)
        self._batch_size = max(1, env_number(env_setting("OTEL_BSP_MAX_EXPORT_BATCH_SIZE"), 512))
        self._waiting: deque[Span] = deque()
        self._given = self._sent = 0
        self._problem: str | None = None
        self._asked_at: float | None = None
        self._lock = threading.Lock()
        self._prepared, self._closing = threading.Event(), threading.Event()
        self._thread = threading.Thread(target=self._work, name="goldgate-export", daemon=True)
        self._thread.start()

    def __call__(self, spans: Sequence[Span]) -> None:
        with self._lock:
            self._given += len(spans)
            if len(self._waiting) + len(spans) <= self._room:
                self._waiting.extend(spans)

    def close(self) -> None:
        """A request that has been out for a while has used up that much of the wait already."""
        self._closing.set()
        if not self._given:
            return
        self._prepared.wait(_SECONDS_TO_PREPARE)
        patience = (
            env_number(env_setting("OTEL_BSP_EXPORT_TIMEOUT"), PATIENCE_SECONDS * 1000) / 1000
        )
        deadline = time.monotonic() + max(patience, _SECONDS_TO_DRAIN)
        while self._thread.is_alive() and (now := time.monotonic()) < deadline:
            if not self._sent and now - (self._asked_at or now) > patience:
                break
            self._thread.join(_POLL_SECONDS)
        if unsent := self._given - self._sent:
            why = self._problem or "the collector was too slow. Raise OTEL_BSP_EXPORT_TIMEOUT"
            _log.warning(f"warning: {unsent:,} of {self._given:,} spans were not exported: {why}")
        self._waiting.clear()

    def _work(self) -> None:
        try:
            with self._client() as client:
                self._prepared.set()
                while self._waiting or not self._closing.is_set():
                    self._closing.wait(0 if self._is_behind() else _GATHER_SECONDS)
                    if batch := self._next_batch():
                        self._send(client, batch)
        except Exception as error:
            self._problem, self._room = _described(error), 0
        finally:
            self._prepared.set()

    def _is_behind(self) -> bool:
        return len(self._waiting) >= self._batch_size

    def _client(self) -> "httpx.Client":
        import httpx

        if otlp_setting("PROTOCOL").lower() == "grpc":
            raise _NotSentError("gRPC is not spoken; use the collector's HTTP port, usually 4318")
        if (scheme := urlsplit(self._url).scheme) not in ("http", "https"):
            raise _NotSentError("the OTLP endpoint must start with http:// or https://")
        if not self._as_json:
            as_protobuf([Span("", "")])  # its slow import is not the collector's delay
        headers = httpx.Headers(env_pairs(otlp_setting("HEADERS")))
        headers["content-type"] = f"application/{'json' if self._as_json else 'x-protobuf'}"
        if otlp_setting("COMPRESSION").lower() == "gzip":
            headers["content-encoding"] = "gzip"
        timeout = env_number(otlp_setting("TIMEOUT"), 10_000)
        # The specification counts milliseconds, and Python's SDK seconds.
        seconds = timeout / 1000 if timeout >= 100 else timeout
        verify = _tls() if scheme == "https" else ssl.SSLContext(ssl.PROTOCOL_TLS_CLIENT)
        return httpx.Client(headers=headers, timeout=seconds or None, verify=verify)

    def _next_batch(self) -> list[Span]:
        batch: list[Span] = []
        size = 0
        with suppress(IndexError):
            while len(batch) < self._batch_size and size < _BATCH_CHARACTERS:
                batch.append(self._waiting.popleft())
                size += sum(len(v) for v in batch[-1].attributes.values() if isinstance(v, str))
        return batch

    def _send(self, client: "httpx.Client", batch: list[Span]) -> None:
        import httpx

        body = as_json(batch) if self._as_json else as_protobuf(batch)
        if "content-encoding" in client.headers:
            body = gzip.compress(body, 1)
        self._asked_at = self._asked_at or time.monotonic()
        try:
            response = client.post(self._url, content=body)
            for wait in _WAITS:
                if response.status_code in _RETRIED:
                    self._problem = f"the collector answered {response.status_code}"
                    time.sleep(min(env_number(response.headers.get("retry-after", ""), wait), 30))
                    response = client.post(self._url, content=body)
            if not response.is_success:
                raise _NotSentError(f"the collector answered {response.status_code}")
        except (httpx.HTTPError, _NotSentError) as error:
            self._problem = _described(error)
            if self._closing.is_set():
                self._waiting.clear()
            if isinstance(error, httpx.TimeoutException):
                return  # it has still not answered
        else:
            if rejected := _rejected(response):
                self._problem = "the collector rejected them"
            self._sent += max(0, len(batch) - rejected)
        self._asked_at = None


def _tls() -> ssl.SSLContext:
    context = ssl.create_default_context(cafile=otlp_setting("CERTIFICATE") or None)
    if certificate := otlp_setting("CLIENT_CERTIFICATE"):
        context.load_cert_chain(certificate, otlp_setting("CLIENT_KEY") or None)
    return context


def _rejected(response: "httpx.Response") -> int:
    """A reply of 200 may still turn spans down."""
    with suppress(Exception):
        if "json" in response.headers.get("content-type", ""):
            return int(json.loads(response.content)["partialSuccess"]["rejectedSpans"])
        if response.content:
            from opentelemetry.proto.collector.trace.v1 import trace_service_pb2 as service

            reply = service.ExportTraceServiceResponse.FromString(response.content)
            return int(reply.partial_success.rejected_spans)
    return 0


def _described(error: Exception) -> str:
    if isinstance(error, ImportError):
        return f"OTLP protobuf needs the 'otel' extra. Run: {install_command('otel')}"
    if isinstance(error, _NotSentError):
        return str(error)
    return f"the collector could not be reached ({type(error).__name__})"
