"""The app's HTTP server, which answers only its own page, on this machine, with the token."""

import contextvars
import json
import os
import secrets
import socket
import threading
from collections.abc import Callable
from dataclasses import dataclass
from functools import partial
from html import escape
from itertools import count
from pathlib import Path

import uvicorn
from starlette.applications import Starlette
from starlette.concurrency import run_in_threadpool
from starlette.middleware import Middleware
from starlette.requests import Request
from starlette.responses import HTMLResponse, PlainTextResponse, Response
from starlette.routing import Route
from starlette.types import ASGIApp, Receive, Scope, Send

from goldgate._util.secrets import EnvironmentSecrets
from goldgate.core.errors import Fault, GoldgateError, InputError, describe_exception
from goldgate.report.escape import for_terminal
from goldgate.report.html.page import content_policy, joined_assets
from goldgate.report.html.renderer import Json
from goldgate.review.cases import CaseQueue
from goldgate.review.changes import ChangeQueue
from goldgate.review.labels import LabelQueue
from goldgate.review.queue import ConflictError, Decision, Queue, Saved
from goldgate.review.runs import RunQueue
from goldgate.suite import Suite

HOST = "127.0.0.1"
MOST_UNDONE = 50
LARGEST_REQUEST = 4 * 2**20

_HEADERS = {
    "Cache-Control": "no-store",
    "Referrer-Policy": "no-referrer",
    "X-Content-Type-Options": "nosniff",
    "Cross-Origin-Resource-Policy": "same-origin",
}


@dataclass(frozen=True, slots=True, kw_only=True)
class ReviewOptions:
    labels: Path
    runs: Path | None = None
    to: Path | None = None
    check: str | None = None
    count: int = 40


class Review:
    """The queues of one suite. Decisions are saved one at a time, while reading goes on."""

    def __init__(self, suite: Suite, options: ReviewOptions) -> None:
        self.suite = suite
        self.cases = CaseQueue(suite)
        self.runs = RunQueue(suite, self.cases, options.runs, options.to)
        self.labels = LabelQueue(suite, options.runs, options.labels, options.check, options.count)
        self.changes = ChangeQueue(suite)
        self.queues: dict[str, Queue] = {
            "cases": self.cases,
            "runs": self.runs,
            "labels": self.labels,
            "changes": self.changes,
        }
        self._writing = threading.Lock()
        self._saved: dict[str, Saved] = {}
        self._numbers = count(1)

    def decide(self, queue: Queue, decision: Decision) -> Json:
        with self._writing:
            saved, number = queue.decide(decision), str(next(self._numbers))
            self._saved = dict([*self._saved.items(), (number, saved)][-MOST_UNDONE:])
        return {"message": saved.message, "lines": saved.lines, "undo": number}

    def undo(self, request: Decision) -> Json:
        with self._writing:
            if (saved := self._saved.get(request.id)) is None:
                raise ConflictError(f"Only the last {MOST_UNDONE} decisions can be undone.")
            saved.undo()
            del self._saved[request.id]
        return {"message": f"Undone: {saved.message}"}


class Guard:
    """Any site that the person visits can make their browser send requests to this port.

    So a request must name this server as its host, which a rebound DNS name does not, must come
    from no other origin, and must carry the token. Cookies are not used: all ports share them.
    """

    def __init__(self, app: ASGIApp, port: int, token: str) -> None:
        self._app, self._token = app, token.encode()
        self._hosts = {f"{name}:{port}".removesuffix(":80") for name in (HOST, "localhost")}

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        refusal = self._refusal(Request(scope))
        answer = PlainTextResponse(refusal[1], refusal[0], _HEADERS) if refusal else self._app
        await answer(scope, receive, send)

    def _refusal(self, request: Request) -> tuple[int, str] | None:
        headers = request.headers
        if (host := headers.get("host")) not in self._hosts:
            return 403, "This server answers only at its own address."
        if headers.get("origin", f"http://{host}") != f"http://{host}":
            return 403, "This server answers only its own page."
        if request.scope["path"] == "/":
            given = request.query_params.get("token", "")
        else:
            given = headers.get("authorization", "").removeprefix("Bearer ")
        if not secrets.compare_digest(given.encode(errors="replace"), self._token):
            return 401, "Open the whole address that `goldgate review` printed, with its token."
        length = headers.get("content-length", "0")
        if "transfer-encoding" in headers or int(length) > LARGEST_REQUEST:
            return 413, f"A request must state its size, of at most {LARGEST_REQUEST >> 20} MB."
        return None


def _page(suite: Suite) -> Response:
    """The report's components and styles, and the app's own."""
    shared = joined_assets(["theme.css", "blocks.css", "browser.css", "run.css"])
    style = f"{shared}\n{joined_assets(['review.css'], __package__)}"
    shared = joined_assets(["dom.js", "blocks.js", "run.js", "diff.js"])
    own = joined_assets(["case_form.js", "items.js", "app.js"], __package__)
    script = f'"use strict";\n{shared}\n{own}'
    subject = escape(for_terminal(suite.folder.resolve().name))
    html = joined_assets(["page.html"], __package__).format(
        style=style, script=script, subject=subject
    )
    policy = f"{content_policy(style, script)}; connect-src 'self'; img-src data:"
    policy += "; frame-ancestors 'none'"
    return HTMLResponse(html, headers=_HEADERS | {"Content-Security-Policy": policy})


def build_app(review: Review, port: int, token: str) -> Starlette:
    # Threads do not inherit the command's settings, such as --encoding.
    context, page = contextvars.copy_context(), _page(review.suite)

    def route(path: str, work: Callable[..., Json], *, has_body: bool = True) -> Route:
        async def endpoint(request: Request) -> Response:
            try:
                given = [Decision(**json.loads(await request.body()))] if has_body else []
            except (ValueError, TypeError, RecursionError):
                return _json({"error": "The request is not one that the page sends."}, 400)
            try:
                return _json(await run_in_threadpool(context.copy().run, work, *given))
            except Exception as error:
                return _failure(error)

        return Route(f"/api/{path}", endpoint, methods=["POST" if has_body else "GET"])

    routes = [
        Route("/", lambda request: page),
        route("undo", review.undo),
        route("cases/check", review.cases.check),
        route("runs/check", review.runs.check),
        route("labels/more", lambda request: review.labels.extend()),
        route("labels/agreement", lambda: {"agreement": review.labels.agreement()}, has_body=False),
    ]
    for name, queue in review.queues.items():
        routes += [
            route(name, queue.listing, has_body=False),
            route(f"{name}/item", lambda request, queue=queue: queue.item(request.id)),
            route(f"{name}/decide", partial(review.decide, queue)),
        ]
    return Starlette(routes=routes, middleware=[Middleware(Guard, port=port, token=token)])


def _json(value: Json, status: int = 200) -> Response:
    """In ASCII, since UTF-8 cannot hold the lone surrogates that a log may have."""
    return Response(json.dumps(value), status, _HEADERS, "application/json")


def _failure(error: Exception) -> Response:
    message, status = describe_exception(error), 500
    if isinstance(error, GoldgateError):
        status = 409 if isinstance(error, ConflictError) else 422
    elif isinstance(error, OSError) and error.filename:
        message = (
            f"{error.filename} cannot be used ({error.strerror})."
            " If another program has it open, close it there and try again."
        )
    return _json({"error": EnvironmentSecrets().mask(message)}, status)


def serve(review: Review, port: int, announce: Callable[[str], None]) -> None:
    """Until interrupted. `announce` gets the address, once requests to it will be answered."""
    try:
        listener = socket.create_server((HOST, port))
    except OSError as error:
        hint = "Name another with --port, or leave that out for any free one."
        raise InputError(
            Fault(f"port {port} cannot be used ({os.strerror(error.errno or 0)})", hint)
        ) from None
    with listener:
        # Inherited by each connection. Without it, a reply's body waits 40 ms behind its head.
        listener.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
        port, token = listener.getsockname()[1], secrets.token_urlsafe(32)
        config = uvicorn.Config(
            build_app(review, port, token),
            log_config=None,
            access_log=False,  # It would hold the token.
            lifespan="off",
            ws="none",
            proxy_headers=False,
            server_header=False,
        )
        announce(f"http://{HOST}:{port}/?token={token}")
        uvicorn.Server(config).run([listener])
