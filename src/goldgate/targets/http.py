"""An HTTP service as a target."""

import base64
import re
from collections.abc import AsyncIterator, Mapping
from contextlib import aclosing
from http.cookiejar import CookieJar, DefaultCookiePolicy
from typing import Any, Literal, Self
from urllib.parse import unquote, urlsplit

import httpx
from pydantic import ConfigDict, Field, field_validator, model_validator

from goldgate.core.errors import FatalTargetError, TargetError, describe_exception
from goldgate.core.run import Run
from goldgate.models.errors import retry_after
from goldgate.models.settings import checked_url
from goldgate.targets.protocol import Request, TargetKind, TargetSettings
from goldgate.targets.replies import MAX_REPLY_BYTES, TOO_LARGE, read_reply, read_text
from goldgate.targets.retries import NotServedError, with_back_off
from goldgate.targets.serialization import encode
from goldgate.targets.settings import ReplyPaths, Text
from goldgate.targets.sse import StreamedReply
from goldgate.targets.templates import (
    check_options_are_sent,
    fill_header,
    fill_json,
    fill_url,
    holds_case,
    is_header_value,
    placeholders,
)

_HEADER_NAME = re.compile(r"[A-Za-z0-9!#$%&'*+.^_`|~-]+")
_CONNECTION_TRIES = 3
_MOST_REDIRECTS = 3
_LONGEST_ERROR = 600
_SHORTEST_SECRET = 4


class HttpSpec(TargetSettings):
    """A service that answers one HTTP request for each message."""

    model_config = ConfigDict(coerce_numbers_to_str=True)

    http: str = Field(repr=False)
    method: Literal["GET", "POST", "PUT", "PATCH"] = "POST"
    headers: dict[str, Text] = Field(default_factory=dict, repr=False)
    body: Any = Field(default=None, repr=False)
    reply: ReplyPaths = Field(default_factory=dict)
    stream: Literal["sse"] | None = None
    done: str | None = None
    """The data or name of the event that ends a stream; without that event, it was cut."""

    @property
    def sends_whole_request(self) -> bool:
        return self.body is None and self.method != "GET"

    @property
    def placeholders(self) -> set[str]:
        return set(placeholders([self.http, self.headers, self.body]))

    @field_validator("method", mode="before")
    @classmethod
    def _upper(cls, method: Any) -> Any:
        return method.upper() if isinstance(method, str) else method

    @field_validator("http")
    @classmethod
    def _check_url(cls, url: str) -> str:
        url = checked_url(url, "http://localhost:8000/chat")
        if any(placeholders(urlsplit(url).netloc)):
            raise ValueError("a placeholder may stand in the URL's path or query, not in its host")
        return url

    @field_validator("headers")
    @classmethod
    def _check_headers(cls, headers: dict[str, str]) -> dict[str, str]:
        for name, value in headers.items():
            if not _HEADER_NAME.fullmatch(name):
                raise ValueError("a header's name may hold no space, colon or accented letter")
            if not is_header_value(value.strip()):
                raise ValueError(f"header {name} holds a line break or a control character")
        return {name: value.strip() for name, value in headers.items()}

    @field_validator("body")
    @classmethod
    def _check_body(cls, body: Any) -> Any:
        if isinstance(body, str) and body.lstrip().startswith(('{"', '{ "', "{\n")):
            raise ValueError('write the body as a mapping, such as {message: "{query}"}')
        return body

    @model_validator(mode="after")
    def _check_query_is_sent(self) -> Self:
        if not self.sends_whole_request and not holds_case(self.placeholders):
            raise ValueError(
                'the request would not hold the case; put "{query}", in quotes and single '
                "braces, in the body or the URL"
            )
        return self


class HttpTarget:
    trace_carrier = "headers"

    def __init__(self, spec: HttpSpec) -> None:
        self._spec = spec
        self._host = urlsplit(spec.http).netloc.rpartition("@")[2]
        self._secrets = _secrets(spec)
        self._client: httpx.AsyncClient | None = None

    def check_options(self, options: Mapping[str, Any]) -> None:
        spec = self._spec
        names = spec.placeholders | ({"options"} if spec.sends_whole_request else set())
        check_options_are_sent(options, names, "the body")

    async def __call__(self, request: Request) -> Run:
        try:
            run = await self._with_back_off(request)
        except FatalTargetError:
            raise
        except TargetError as error:
            raise TargetError(self._discreet(str(error))) from None
        except (httpx.HTTPError, httpx.InvalidURL) as error:
            problem = f"the request to {self._host} failed or its reply was cut"
            raise TargetError(self._discreet(f"{problem}: {describe_exception(error)}")) from None
        run.error = run.error and self._discreet(run.error)
        return run

    async def aclose(self) -> None:
        if self._client is not None:
            await self._client.aclose()
            self._client = None

    async def _with_back_off(self, request: Request) -> Run:
        client = self._client = self._client or _new_client()
        message = self._message(client, request)
        return await with_back_off(lambda: self._exchange(client, message, request))

    def _message(self, client: httpx.AsyncClient, request: Request) -> httpx.Request:
        spec = self._spec
        headers = httpx.Headers({"Accept": "text/event-stream"} if spec.stream else {})
        content = None
        if spec.sends_whole_request or spec.body is not None:
            headers["Content-Type"] = "application/json"
            whole = spec.sends_whole_request
            content = encode(request.as_data() if whole else fill_json(spec.body, request))
        headers.update(
            [
                (name.encode(), fill_header(name, text, request))
                for name, text in spec.headers.items()
            ]
        )
        headers.update(request.trace)
        headers.update(request.replay)
        url = fill_url(spec.http, request)
        return client.build_request(spec.method, url, headers=headers, content=content)

    async def _exchange(
        self, client: httpx.AsyncClient, message: httpx.Request, request: Request
    ) -> Run:
        for _ in range(_MOST_REDIRECTS + 1):
            try:
                response = await client.send(message, stream=True)
            except httpx.ConnectError as error:
                raise NotServedError(
                    f"could not connect to {self._host} ({describe_exception(error)}). "
                    "Check that the service is running.",
                    most_tries=_CONNECTION_TRIES,
                ) from None
            async with aclosing(response):
                if response.is_success:
                    return await self._read(response, request)
                if response.next_request is None or not _is_safe_redirect(response):
                    raise await self._refusal(response)
                message = response.next_request
        raise TargetError(f"{self._host} redirects in a circle. Check the URL.")

    async def _read(self, response: httpx.Response, request: Request) -> Run:
        kind = response.headers.get("Content-Type", "").lower()
        if "text/event-stream" not in kind and (not self._spec.stream or "json" in kind):
            return read_text(await _text(response), self._spec.reply, request)
        reply = StreamedReply(self._spec.reply, self._spec.done)
        async for chunk in _chunks(response):
            reply.feed(chunk)
            if reply.finished:
                break
        return read_reply(reply.whole(), request)

    async def _refusal(self, response: httpx.Response) -> TargetError:
        status = response.status_code
        problem = f"{self._host} answered {status} {httpx.codes.get_reason_phrase(status)}".strip()
        if status in (401, 403):
            return FatalTargetError(f"{problem}. Check the credentials in the target's headers.")
        if status in (429, 503):
            return NotServedError(f"{problem}.", wait=retry_after(response.headers))
        if response.is_redirect:
            return TargetError(f"{problem}, a redirect that is not followed. Use the final URL.")
        said = (await _text(response)).strip()
        return TargetError(f"{problem}: {said}" if said else problem)

    def _discreet(self, text: str) -> str:
        """Services echo requests in their errors. Secrets go first, so that none is cut in half."""
        for secret in self._secrets:
            text = text.replace(secret, "***")
        text = " ".join(text.split())
        if len(text) <= _LONGEST_ERROR:
            return text
        return f"{text[:_LONGEST_ERROR].rpartition(' ')[0]} ..."


def _new_client() -> httpx.AsyncClient:
    return httpx.AsyncClient(
        timeout=None,
        # The runner bounds the connections. Idle ones are dropped before servers drop them,
        # because a request lost on a closing connection cannot safely be sent again.
        limits=httpx.Limits(
            max_connections=None, max_keepalive_connections=None, keepalive_expiry=1
        ),
        # A cookie would carry one run's session into the next.
        cookies=CookieJar(DefaultCookiePolicy(allowed_domains=[])),
    )


def _secrets(spec: HttpSpec) -> list[str]:
    url = urlsplit(spec.http)
    values = [url.query, url.username or "", url.password or ""]
    values += [pair.partition("=")[2] for pair in url.query.split("&")]
    values += [unquote(value) for value in values]
    if url.username:
        login = unquote(f"{url.username}:{url.password or ''}")
        values.append(base64.b64encode(login.encode()).decode())
    for value in spec.headers.values():
        values += [value, value.rpartition(" ")[2]]
    secrets = {value for value in values if len(value) >= _SHORTEST_SECRET}
    return sorted(secrets, key=len, reverse=True)


def _is_safe_redirect(response: httpx.Response) -> bool:
    """The same request to the same origin, as when a framework adds a trailing slash."""
    old, new = response.request, response.next_request
    return (
        new is not None
        and new.method == old.method
        and (new.url.scheme, new.url.netloc) == (old.url.scheme, old.url.netloc)
    )


async def _chunks(response: httpx.Response) -> AsyncIterator[bytes]:
    size = 0
    async for chunk in response.aiter_bytes():
        size += len(chunk)
        if size > MAX_REPLY_BYTES:
            raise TargetError(TOO_LARGE)
        yield chunk


async def _text(response: httpx.Response) -> str:
    body = b"".join([chunk async for chunk in _chunks(response)])
    return body.decode(response.encoding or "utf-8", "replace").removeprefix("\ufeff")


KIND = TargetKind(HttpSpec, lambda spec, _folder: HttpTarget(spec))
