"""httpx and its fork httpx2, whichever transport a client has."""

import functools
from collections.abc import AsyncIterator, Callable, Iterator
from types import ModuleType
from typing import Any

from goldgate.replay.calls import LiveCall, LocalReply
from goldgate.replay.hooks.interceptor import Interceptor
from goldgate.replay.requests import may_be_model_url


def wrap(httpx: ModuleType, interceptor: Interceptor, choose: Callable[..., Any]) -> Any:
    @functools.wraps(choose)
    def transport_for_url(client: Any, url: Any) -> Any:
        transport = choose(client, url)
        is_model = may_be_model_url(url.path)
        return _Transport(httpx, interceptor, transport) if is_model else transport

    return transport_for_url


class _Transport:
    def __init__(self, httpx: ModuleType, interceptor: Interceptor, inner: Any) -> None:
        self._httpx = httpx
        self._interceptor = interceptor
        self._inner = inner

    def handle_request(self, request: Any) -> Any:
        call = self._intercept(request, request.read()) if _may_be_json(request) else None
        if isinstance(call, LocalReply):
            return self._local(call)
        with self._interceptor.sending(call):
            return self._watched(call, self._inner.handle_request(self._outgoing(call, request)))

    async def handle_async_request(self, request: Any) -> Any:
        call = self._intercept(request, await request.aread()) if _may_be_json(request) else None
        if isinstance(call, LocalReply):
            return self._local(call)
        with self._interceptor.sending(call):
            response = await self._inner.handle_async_request(self._outgoing(call, request))
            return self._watched(call, response)

    def _intercept(self, request: Any, content: bytes) -> LocalReply | LiveCall | None:
        return self._interceptor.intercept(str(request.url), content, request.headers)

    def _local(self, reply: LocalReply) -> Any:
        stream = self._httpx.ByteStream(reply.content)
        return self._httpx.Response(reply.status, headers=reply.headers, stream=stream)

    def _outgoing(self, call: LiveCall | None, request: Any) -> Any:
        if not call or not call.rewritten:
            return request
        url, content = call.rewritten
        headers = self._interceptor.headers_for(url, content, request.headers)
        return self._httpx.Request(
            "POST", url, headers=headers, content=content, extensions=request.extensions
        )

    def _watched(self, call: LiveCall | None, response: Any) -> Any:
        if call:
            call.start(response.status_code, response.headers)
            if response.is_stream_consumed:  # as a mock transport's is
                call.feed(response.content)
            else:
                response.stream = _stream_class(self._httpx)(call, response.stream)
        return response


def _may_be_json(request: Any) -> bool:
    is_upload = request.headers.get("content-type", "").startswith("multipart/")
    return request.method == "POST" and not is_upload


class _Stream:
    """Passes a reply on as it arrives, and keeps a copy."""

    def __init__(self, call: LiveCall, inner: Any) -> None:
        self._call = call
        self._inner = inner

    def __iter__(self) -> Iterator[bytes]:
        with self._call.reading():
            for chunk in self._inner:
                self._call.feed(chunk)
                yield chunk

    async def __aiter__(self) -> AsyncIterator[bytes]:
        with self._call.reading():
            async for chunk in self._inner:
                self._call.feed(chunk)
                yield chunk

    def close(self) -> None:
        self._inner.close()

    async def aclose(self) -> None:
        await self._inner.aclose()


@functools.cache
def _stream_class(httpx: ModuleType) -> type:
    return type("Stream", (_Stream, httpx.SyncByteStream, httpx.AsyncByteStream), {})
