"""urllib3, which lies under botocore and requests."""

import functools
import io
from collections.abc import Callable, Iterator
from types import ModuleType
from typing import Any

from goldgate.replay.calls import LiveCall, LocalReply
from goldgate.replay.hooks.interceptor import Interceptor, plain_headers
from goldgate.replay.requests import may_be_model_url


def wrap(urllib3: ModuleType, interceptor: Interceptor, send: Callable[..., Any]) -> Any:
    @functools.wraps(send)
    def urlopen(
        pool: Any,
        method: str,
        url: str,
        body: Any = None,
        headers: Any = None,
        *args: Any,
        **kwargs: Any,
    ) -> Any:
        if method != "POST" or not may_be_model_url(url):
            return send(pool, method, url, body, headers, *args, **kwargs)
        if hasattr(body, "read"):
            body = body.read()
        # A request to a forward proxy names its whole URL.
        origin = _origin(pool) if url.startswith("/") else ""
        call = None
        if isinstance(body, str | bytes | bytearray):
            content = body.encode() if isinstance(body, str) else bytes(body)
            call = interceptor.intercept(origin + url, content, plain_headers(headers))
        is_preloaded = kwargs.get("preload_content", True)
        if isinstance(call, LocalReply):
            stream = io.BytesIO(call.content)
            return urllib3.HTTPResponse(
                stream, call.headers, call.status, preload_content=is_preloaded, request_url=url
            )
        if call and call.rewritten:
            url, body = call.rewritten
            headers = interceptor.headers_for(url, body, plain_headers(headers))
            url = url.removeprefix(origin)
        with interceptor.sending(call):
            response = send(pool, method, url, body, headers, *args, **kwargs)
        if call:
            call.start(response.status, response.headers)
            if is_preloaded:
                call.feed(response.data)
            else:
                _watch(call, response)
        return response

    return urlopen


def _origin(pool: Any) -> str:
    host = f"[{pool.host}]" if ":" in pool.host else pool.host
    is_default = pool.port in (None, {"http": 80, "https": 443}.get(pool.scheme))
    return f"{pool.scheme}://{host}" + ("" if is_default else f":{pool.port}")


def _watch(call: LiveCall, response: Any) -> None:
    """Every way of reading a response goes through one of these two methods."""
    read, read_chunked = response.read, response.read_chunked

    def read_and_copy(*args: Any, **kwargs: Any) -> Any:
        with call.reading():
            chunk = read(*args, **kwargs)
        call.feed(chunk or b"")
        return chunk

    def read_chunked_and_copy(*args: Any, **kwargs: Any) -> Iterator[bytes]:
        with call.reading():
            for chunk in read_chunked(*args, **kwargs):
                call.feed(chunk)
                yield chunk

    response.read, response.read_chunked = read_and_copy, read_chunked_and_copy
