"""aiohttp, whose callers insist on its own response class."""

import asyncio
import functools
import json
from collections.abc import Callable
from http import HTTPStatus
from types import ModuleType
from typing import Any

from goldgate.replay.calls import MAX_BODY_BYTES, LiveCall, LocalReply
from goldgate.replay.hooks.interceptor import Interceptor, plain_headers
from goldgate.replay.requests import may_be_model_url

_copying: set[asyncio.Task[None]] = set()


def wrap(aiohttp: ModuleType, interceptor: Interceptor, send: Callable[..., Any]) -> Any:
    @functools.wraps(send)
    async def request(session: Any, method: str, url: Any, **kwargs: Any) -> Any:
        may_be_model = method.upper() == "POST" and may_be_model_url(str(url))
        if not may_be_model or (content := _content(kwargs)) is None:
            return await send(session, method, url, **kwargs)
        whole_url = session._build_url(url)
        headers = plain_headers(session._prepare_headers(kwargs.get("headers")))
        call = interceptor.intercept(str(whole_url), content, headers)
        if isinstance(call, LocalReply):
            return _response_class(aiohttp)(aiohttp, whole_url, call)
        if call and call.rewritten:
            address, content = call.rewritten
            headers.setdefault("content-type", "application/json")
            headers = interceptor.headers_for(address, content, headers)
            url = type(whole_url)(address, encoded=True)
            kwargs |= {"data": content, "json": None, "headers": headers}
        with interceptor.sending(call):
            response = await send(session, method, url, **kwargs)
        if call:
            call.start(response.status, response.headers)
            source, response.content = response.content, _reader(aiohttp)
            _copying.add(task := asyncio.create_task(_copy(call, source, response.content)))
            task.add_done_callback(_copying.discard)
            response.content.on_closed = task.cancel
        return response

    return request


def _content(arguments: dict[str, Any]) -> bytes | None:
    if arguments.get("json") is not None:
        return json.dumps(arguments["json"], default=str).encode()
    data = arguments.get("data")
    return data.encode() if isinstance(data, str) else data if isinstance(data, bytes) else None


async def _copy(call: LiveCall, source: Any, reader: Any) -> None:
    try:
        with call.reading():
            async for chunk in source.iter_any():
                call.feed(chunk)
                reader.feed_data(chunk)
        reader.feed_eof()
    except Exception as error:
        reader.set_exception(error)


class _NoConnection:
    """Stands for the connection that a reader would pause when it is full."""

    connected = True
    _reading_paused = False

    def pause_reading(self, *args: Any, **kwargs: Any) -> None: ...

    def resume_reading(self, *args: Any, **kwargs: Any) -> None: ...


def _reader(aiohttp: ModuleType) -> Any:
    return _reader_class(aiohttp)(_NoConnection(), MAX_BODY_BYTES, loop=asyncio.get_running_loop())


@functools.cache
def _reader_class(aiohttp: ModuleType) -> type:
    def set_exception(self: Any, *args: Any) -> None:
        """A response that is closed early says so only to its reader."""
        aiohttp.StreamReader.set_exception(self, *args)
        self.on_closed()

    members = {"set_exception": set_exception, "on_closed": lambda self: None}
    return type("StreamReader", (aiohttp.StreamReader,), members)


class _LocalResponse:
    """Has no connection, and so skips the constructor, whose arguments vary by release."""

    def __init__(self, aiohttp: ModuleType, url: Any, reply: LocalReply) -> None:
        from multidict import CIMultiDict, CIMultiDictProxy

        self.method, self.status, self.reason = (
            "POST",
            reply.status,
            HTTPStatus(reply.status).phrase,
        )
        self._url = self._real_url = url
        self._headers = CIMultiDictProxy(CIMultiDict(reply.headers))
        self._raw_headers = tuple((k.encode(), v.encode()) for k, v in reply.headers.items())
        self._request_info = aiohttp.RequestInfo(url, "POST", CIMultiDictProxy(CIMultiDict()), url)
        self._cache: dict[str, Any] = {}
        self._traces: list[Any] = []
        self._loop = asyncio.get_running_loop()
        self._resolve_charset = lambda *_: "utf-8"
        self.content = _reader(aiohttp)
        self.content.feed_data(reply.content)
        self.content.feed_eof()


@functools.cache
def _response_class(aiohttp: ModuleType) -> type:
    return type("ClientResponse", (_LocalResponse, aiohttp.ClientResponse), {})
