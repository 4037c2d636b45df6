"""A proxy on loopback, for agents in other processes, which reach it by their base URLs.

    /PROVIDER/...             a service's, which names the run in the header x-goldgate-run
    /run/TOKEN/PROVIDER/...   a command's, which is given one for each run

It forwards only to the upstream that was configured for PROVIDER, and follows no redirect.
"""

import functools
import re
import threading
from collections.abc import Iterable, Iterator, Mapping
from contextlib import closing, suppress
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from typing import Any, Self
from urllib.parse import unquote, urlsplit

import httpx

from goldgate._util.imports import import_extra
from goldgate.core.errors import Fault, InputError, describe_exception, did_you_mean
from goldgate.models.settings import checked_url
from goldgate.replay.calls import MAX_BODY_BYTES, LiveCall, LocalReply, refusal
from goldgate.replay.capture import Capture, passthrough
from goldgate.replay.environment import PROVIDERS
from goldgate.replay.requests import parse_request
from goldgate.replay.session import Session
from goldgate.replay.sigv4 import signature_of, signed

RUN_HEADER = "x-goldgate-run"
TIMEOUT_SECONDS = 600.0
"""For each read, from the agent or from the provider."""


_PATH = re.compile(r"(?:/run/(\w+))?/(\w+)((?:/[^?#]*)?(?:\?[^#]*)?)")
_NOT_FORWARDED = frozenset({
    "connection", "content-length", "expect", "host", "keep-alive", "proxy-authorization",
    "proxy-connection", "te", "trailer", "transfer-encoding", "upgrade", RUN_HEADER,
})  # fmt: skip


class Proxy:
    """Serves while it is entered. `upstreams` gives base URLs by provider; offline needs none."""

    def __init__(self, capture: Capture, upstreams: Mapping[str, str], port: int = 0) -> None:
        self._capture = capture
        self._upstreams = {name: _checked(name, url) for name, url in upstreams.items()}
        if capture.offline:
            self._upstreams = dict.fromkeys(PROVIDERS, "")
        self._port = port

    def __enter__(self) -> Self:
        try:
            self._server = _Server(("127.0.0.1", self._port), _Handler)
        except (OSError, OverflowError) as error:
            problem = f"the replay proxy cannot listen on port {self._port}: {error}"
            raise InputError(Fault(problem, "Choose another port.")) from None
        self._server.proxy = self
        limits = httpx.Limits(max_connections=None)
        self._client = httpx.Client(timeout=TIMEOUT_SECONDS, limits=limits)
        self.url = f"http://127.0.0.1:{self._server.server_port}"
        threading.Thread(target=self._server.serve_forever, args=(0.05,), daemon=True).start()
        return self

    def __exit__(self, *exception: object) -> None:
        self._server.shutdown()
        self._server.server_close()
        self._client.close()

    def environment(self, session: Session | None = None) -> dict[str, str]:
        """The base URLs for one run of a command or, without a session, for a service."""
        prefix = f"{self.url}/run/{session.token}" if session else self.url
        return {
            variable: f"{prefix}/{name}"
            for name in self._upstreams
            for variable in PROVIDERS[name].url_variables
        }

    def headers(self, session: Session) -> dict[str, str]:
        """For a request to a service, which must pass them on with its model calls."""
        return {RUN_HEADER: session.token}

    def answer(
        self, method: str, target: str, headers: dict[str, str], content: bytes
    ) -> LocalReply | tuple[httpx.Response, LiveCall]:
        """For the request handler."""
        found = _PATH.fullmatch(target)
        if not found or found[2] not in self._upstreams:
            return refusal(f"the proxy forwards only to: {', '.join(self._upstreams)}", 404)
        if ".." in unquote(urlsplit(target).path).split("/"):
            return refusal("the path leaves the provider's base URL", 404)
        session = self._capture.open_session(found[1] or headers.get(RUN_HEADER, ""))
        url = _joined(self._upstreams[found[2]], found[3])
        request = parse_request(url, content) if method == "POST" else None
        call: LocalReply | LiveCall | None = None
        if request and session:
            call = session.handle(request, url, content, headers, None)
        elif request or self._capture.offline:
            call = self._capture.unattributed_call()
        if isinstance(call, LocalReply):
            return call
        call = call or LiveCall()
        url, content = call.rewritten or (url, content)
        headers = {name: value for name, value in headers.items() if name not in _NOT_FORWARDED}
        signature = signature_of(headers) if found[2] == "bedrock" else None
        if signature and not session:
            return refusal(f"the proxy signs only a run's calls. Pass {RUN_HEADER} on.", 403)
        try:
            with call.reading(), passthrough():
                if signature:
                    headers = signed(self._signer(signature.region), method, url, content, headers)
                outgoing = httpx.Request(method, url, headers=headers, content=content)
                return self._client.send(outgoing, stream=True), call
        except Exception as error:
            return refusal(f"{found[2]} was not reached ({describe_exception(error)})", 502)

    def _signer(self, region: str) -> Any:
        """The agent signed for the proxy's host, and its secret is not in the request."""
        from botocore.auth import SigV4Auth

        credentials = self._aws_credentials
        return SigV4Auth(credentials and credentials.get_frozen_credentials(), "bedrock", region)

    @functools.cached_property
    def _aws_credentials(self) -> Any:
        return import_extra("botocore.session", "aws", "Bedrock").get_session().get_credentials()


def _checked(name: str, url: str) -> str:
    if name not in PROVIDERS:
        raise InputError(Fault(f"there is no upstream '{name}'", did_you_mean(name, PROVIDERS)))
    try:
        return checked_url(url)
    except ValueError as error:
        raise InputError(Fault(f"the upstream of {name} is not a URL; {error}")) from None


def _joined(base_url: str, rest: str) -> str:
    """Either may have a query string, as Azure's base URLs do."""
    (base, base_query), (path, query) = base_url.partition("?")[::2], rest.partition("?")[::2]
    queries = "&".join(filter(None, (base_query, query)))
    return base.rstrip("/") + path + (f"?{queries}" if queries else "")


class _Server(ThreadingHTTPServer):
    request_queue_size = 256
    proxy: Proxy


class _Handler(BaseHTTPRequestHandler):
    protocol_version = "HTTP/1.1"
    disable_nagle_algorithm = True
    timeout = TIMEOUT_SECONDS
    server: _Server

    def handle(self) -> None:
        # The agent has gone; or the provider has, which the agent learns as the connection closes.
        with suppress(OSError, httpx.HTTPError):
            super().handle()

    def _serve(self) -> None:
        headers = {name.lower(): value for name, value in self.headers.items()}
        length = headers.get("content-length", "0")
        if "transfer-encoding" in headers or not re.fullmatch(r"[0-9]{1,18}", length):
            self._refuse("a request must state its Content-Length", 411)
        elif int(length) > MAX_BODY_BYTES:
            self._refuse(f"the request is over the limit of {MAX_BODY_BYTES // 2**20} MB", 413)
        else:
            content = self.rfile.read(int(length))
            answer = self.server.proxy.answer(self.command, self.path, headers, content)
            if isinstance(answer, LocalReply):
                self._reply(answer)
            else:
                self._relay(*answer)

    do_GET = do_POST = do_PUT = do_PATCH = do_DELETE = _serve  # noqa: N815

    def _refuse(self, message: str, status: int) -> None:
        self.close_connection = True  # The body was not read.
        self._reply(refusal(message, status))

    def _reply(self, reply: LocalReply) -> None:
        self._start(reply.status, reply.headers.items())
        self.wfile.write(reply.content)

    def _relay(self, response: httpx.Response, call: LiveCall) -> None:
        with closing(response):
            call.start(response.status_code, response.headers)
            headers = [(k, v) for k, v in response.headers.multi_items() if k not in _NOT_FORWARDED]
            if response.status_code in (204, 304):
                self._start(response.status_code, headers)
                return
            self._start(response.status_code, [*headers, ("transfer-encoding", "chunked")])
            for chunk in _copied(response, call):
                self.wfile.write(b"%x\r\n%b\r\n" % (len(chunk), chunk))
            self.wfile.write(b"0\r\n\r\n")

    def _start(self, status: int, headers: Iterable[tuple[str, str]]) -> None:
        self.send_response_only(status)
        for name, value in headers:
            self.send_header(name, value)
        self.end_headers()

    def log_message(self, format: str, *args: Any) -> None:
        """A request's line may hold a key."""


def _copied(response: httpx.Response, call: LiveCall) -> Iterator[bytes]:
    with call.reading():
        for chunk in response.iter_raw():
            call.feed(chunk)
            yield chunk
