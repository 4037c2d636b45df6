"""An OTLP/HTTP endpoint on loopback, which bounds what it reads and how long it waits."""

import asyncio
import json
import zlib
from collections.abc import Awaitable, Callable
from contextlib import suppress
from http import HTTPStatus
from typing import NamedTuple

import h11

MAX_REQUEST_BYTES = 16 * 2**20
"""Both as sent and after decompression."""
REQUEST_SECONDS = 30.0
JSON, PROTOBUF = "application/json", "application/x-protobuf"

_TOO_LARGE = f"it is larger than the limit of {MAX_REQUEST_BYTES // 2**20} MB"
_SIGNALS = ("traces", "logs", "metrics")


class ExportRequest(NamedTuple):
    """One export request, decompressed."""

    prefix: str
    """What stood in the path before /v1/SIGNAL."""
    signal: str
    kind: str
    body: bytes


class _RefusedError(Exception):
    def __init__(self, status: int, reason: str) -> None:
        super().__init__(reason)
        self.status = status


class Receiver:
    """`accept` raises ValueError for what it cannot read. `lost` hears a prefix and a reason."""

    def __init__(
        self, accept: Callable[[ExportRequest], Awaitable[None]], lost: Callable[[str, str], None]
    ) -> None:
        self._accept = accept
        self._lost = lost
        self._server: asyncio.Server | None = None
        self._writers: set[asyncio.StreamWriter] = set()

    async def start(self, port: int) -> str:
        """Listen, on any free port if given 0, and return the URL. Raises OSError."""
        self._server = await asyncio.start_server(self._serve, "127.0.0.1", port)
        return f"http://127.0.0.1:{self._server.sockets[0].getsockname()[1]}"

    def close(self) -> None:
        if self._server:
            self._server.close()
        for writer in self._writers:
            writer.close()

    async def _serve(self, reader: asyncio.StreamReader, writer: asyncio.StreamWriter) -> None:
        """One request a connection, so that no exporter reuses one that is being closed."""
        self._writers.add(writer)
        try:
            # Python 3.11 logs a traceback for a handler that ends cancelled.
            with suppress(OSError, h11.ProtocolError, asyncio.CancelledError):
                async with asyncio.timeout(REQUEST_SECONDS):
                    await self._answer(_Connection(reader, writer))
        finally:
            self._writers.discard(writer)
            writer.close()

    async def _answer(self, connection: "_Connection") -> None:
        request = await connection.next_event()
        if not isinstance(request, h11.Request):
            return
        path = request.target.decode("latin-1").partition("?")[0].rstrip("/")
        prefix, found, signal = path.rpartition("/v1/")
        if request.method != b"POST" or not found or signal not in _SIGNALS:
            await connection.refuse(404, "POST to /v1/traces")
            return
        headers = {name.decode(): text.decode("latin-1").lower() for name, text in request.headers}
        kind = headers.get("content-type", "").partition(";")[0].strip()
        problem: str | None = "it was cut short"
        try:
            body = await connection.body()
            if kind not in (JSON, PROTOBUF):
                raise _RefusedError(415, f"its content type is neither {JSON} nor {PROTOBUF}")
            if signal != "metrics":
                body = _inflated(body, headers.get("content-encoding", "identity"))
                await self._accept(ExportRequest(prefix.strip("/"), signal, kind, body))
            problem = None
        except (_RefusedError, ValueError) as error:
            problem, status = str(error), getattr(error, "status", 400)
        finally:
            if problem and signal == "traces":
                self._lost(prefix.strip("/"), problem)
        if problem:
            await connection.refuse(status, problem)
        else:
            await connection.reply(200, kind, b"{}" if kind == JSON else b"")


class _Connection:
    def __init__(self, reader: asyncio.StreamReader, writer: asyncio.StreamWriter) -> None:
        self._reader = reader
        self._writer = writer
        self._http = h11.Connection(h11.SERVER)

    async def next_event(self) -> object:
        while (event := self._http.next_event()) is h11.NEED_DATA:
            if self._http.they_are_waiting_for_100_continue:
                self._send(h11.InformationalResponse(status_code=100, headers=[]))
            self._http.receive_data(await self._reader.read(2**16))
        return event

    async def body(self) -> bytes:
        """What passes the limit is read and dropped, so that the sender gets to see the refusal."""
        body = bytearray()
        while isinstance(event := await self.next_event(), h11.Data):
            if len(body) <= MAX_REQUEST_BYTES:
                body += event.data
        if len(body) > MAX_REQUEST_BYTES:
            raise _RefusedError(413, _TOO_LARGE)
        return bytes(body)

    async def refuse(self, status: int, reason: str) -> None:
        await self.reply(status, JSON, json.dumps({"message": reason}).encode())

    async def reply(self, status: int, kind: str, body: bytes) -> None:
        headers = {"content-type": kind, "content-length": str(len(body)), "connection": "close"}
        phrase = HTTPStatus(status).phrase
        self._send(h11.Response(status_code=status, headers=[*headers.items()], reason=phrase))
        self._send(h11.Data(body))
        await self._writer.drain()

    def _send(self, event: h11.Event) -> None:
        self._writer.write(self._http.send(event) or b"")


def _inflated(body: bytes, encoding: str) -> bytes:
    if encoding in ("identity", "none", ""):
        return body
    if encoding not in ("gzip", "deflate"):
        raise _RefusedError(415, "its compression is neither gzip nor deflate")
    inflater = zlib.decompressobj(zlib.MAX_WBITS | 32)  # either kind of header
    try:
        body = inflater.decompress(body, MAX_REQUEST_BYTES + 1)
    except zlib.error:
        raise _RefusedError(400, f"it is not valid {encoding}") from None
    if len(body) > MAX_REQUEST_BYTES:
        raise _RefusedError(413, _TOO_LARGE)
    if not inflater.eof or inflater.unused_data:
        raise _RefusedError(400, f"it is not one whole {encoding} stream")
    return body
