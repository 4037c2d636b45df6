"""One run's model calls: replayed while they match its recording, and live from there."""

import asyncio
import json
import threading
from collections import deque
from collections.abc import Callable, Collection, Iterator, Mapping
from contextlib import contextmanager, suppress
from dataclasses import dataclass, field
from itertools import takewhile
from typing import Any
from urllib.parse import urlsplit

from goldgate._util.patterns import PatternTimeoutError
from goldgate._util.secrets import Secrets, is_secret_setting, mask_credentials
from goldgate.core.context import context_with
from goldgate.core.errors import describe_exception
from goldgate.core.run import TRAFFIC_UNUSED, USAGE_IS_TOTAL, ModelCall, Run
from goldgate.core.traffic import Change
from goldgate.models.pricing import Prices, call_cost, price_for
from goldgate.models.protocol import Model, ModelError, Reply, Request
from goldgate.replay import in_process
from goldgate.replay.calls import LiveCall, LocalReply, refusal
from goldgate.replay.changes import MAX_COMPARED, find_changes
from goldgate.replay.history import with_history
from goldgate.replay.matching import Matcher, may_hold_signature, sanitized, strip_signatures
from goldgate.replay.recording import Exchange, Recording, Redact
from goldgate.replay.requests import ModelRequest, encode_request, parse_request
from goldgate.replay.responses import CONTENT_TYPES, encode_response
from goldgate.replay.tool_calls import tool_calls_of
from goldgate.replay.views import usage_of, view_reply

Rewrite = Callable[[ModelRequest], ModelRequest]
"""Returns the request to match and send. It may change the body that it is given."""
Worker = threading.Thread | asyncio.Task[Any]

OFFLINE = "this request is not in the recording, and no model is called offline"
REDACTED = "[redacted]"

_SHORTEST_KEY = 16
"""A local server's key is often a word such as `ollama`, which is no secret."""


@dataclass(frozen=True, slots=True)
class Usage:
    """Totals of some calls. Each is None unless it is known for all of them."""

    calls: int
    input_tokens: int | None
    output_tokens: int | None
    cost: float | None


@dataclass(slots=True)
class Shared:
    """What the sessions of one suite have in common."""

    matcher: Matcher
    offline: bool
    prices: Prices
    unattributed_calls: int = 0
    open: dict[str, "Session"] = field(default_factory=dict)
    lock: threading.Lock = field(default_factory=threading.Lock)

    def count_unattributed(self, calls: int = 1) -> None:
        with self.lock:
            self.unattributed_calls += calls


@dataclass(slots=True)
class _Call:
    key: str
    request: ModelRequest
    live: LiveCall | None = None
    origin: str = ""
    exchange: Exchange | None = None
    is_replayed: bool = False


class Session:
    """Made by `Capture.session`. Read its results after `close`."""

    def __init__(
        self,
        shared: Shared,
        token: str,
        recording: Recording | None,
        rewrite: Rewrite | None,
        is_live: bool = False,
    ) -> None:
        self.token = token
        """Names the session to the proxy."""
        self.needed_calls = 0
        """Calls that were refused because the run is offline."""
        self.error: str | None = None
        """Why a call was refused. The agent may have hidden that, so the run must not be scored."""
        self._shared = shared
        self._rewrite = rewrite
        self._is_live = is_live
        self._has_swapped_model = False
        self._lock = threading.Lock()
        self._calls: list[_Call] = []
        self._filled = 0
        self._missed: list[tuple[str, ModelRequest]] = []
        self._messages: dict[str, Any] = {}
        self._keys: set[str] = set()
        self._workers: dict[Worker, int] = {}
        self._own_tasks: set[Worker | None] = set()
        self._unattributed_before = shared.unattributed_calls
        self._unattributed: int | None = None
        self._recorded = recording.exchanges if recording and not recording.redacted else None
        self._unused: dict[str, deque[Exchange]] = {}
        for exchange in self._recorded or ():
            self._unused.setdefault(shared.matcher.key(exchange.request), deque()).append(exchange)
        shared.open[token] = self

    @contextmanager
    def activate(self) -> Iterator[None]:
        """Calls made inside the block, and by its tasks and threads, are this session's."""
        self._own_tasks.add(current_task())
        with context_with(replay=self):
            yield

    def close(self) -> None:
        """A call that is made in this session's name from now on is unattributed."""
        if not self.is_open:
            return
        self._check_workers()
        with self._lock:
            self._unattributed = self.unattributed_calls
            del self._shared.open[self.token]
        self._settle()
        self._messages, self._own_tasks = {}, set()

    @property
    def is_open(self) -> bool:
        return self._unattributed is None

    @property
    def unattributed_calls(self) -> int:
        """Calls made while it was open that could be tied to no run, and so may be this one's."""
        if self._unattributed is not None:
            return self._unattributed
        return self._shared.unattributed_calls - self._unattributed_before

    @property
    def is_exact(self) -> bool:
        """Every reply that the run got was a recorded one, so chance played no part in it."""
        is_replayed = bool(self._calls) and all(call.is_replayed for call in self._calls)
        return is_replayed and not (self.error or self.unattributed_calls)

    @property
    def replayed(self) -> Usage:
        """Its cost is what the calls cost when they were recorded."""
        return _total([_model_call(call) for call in self._calls if call.is_replayed])

    @property
    def live(self) -> Usage:
        """A reply that was cut off counts, with unknown tokens. A provider's error does not."""
        return _total([_model_call(call) for call in self._billed() if not call.is_replayed])

    @property
    def failed_calls(self) -> int:
        """Provider errors and replies that were cut off, none of which is recorded."""
        return sum(call.exchange is None for call in self._calls)

    def recording(self, redact: Redact | None = None) -> Recording:
        """Replayed calls stand as they were recorded, so an unchanged run stores the same data."""
        calls = sorted(self._calls, key=lambda call: (len(call.request.messages), call.key))
        secrets = Secrets({str(at): key for at, key in enumerate(self._keys)}, REDACTED)

        def cleaned(text: str) -> str:
            text = mask_credentials(secrets.mask(strip_signatures(text)), REDACTED)
            return redact(text) if redact else text

        return Recording(tuple(call.exchange for call in calls if call.exchange)).redact(cleaned)

    def changes(self) -> list[Change]:
        """How the run's requests differ from its recording. The text is not redacted."""
        if self._recorded is None:
            return []
        # A request that matches, but came after the first miss, is no change on either side.
        asked = {key for key, _ in self._missed}
        unused = [each for key, queue in self._unused.items() if key not in asked for each in queue]
        missed = [request for key, request in self._missed if not self._unused.get(key)]
        known = [*self._recorded, *(c.exchange for c in self._calls if c.live and c.exchange)]
        said = []
        for each in known if missed else ():
            with suppress(ValueError):
                said.append(view_reply(each.request, each.response).text or "")

        def whole(requests: list[ModelRequest]) -> list[ModelRequest]:
            return [with_history(each, known) or each for each in requests[:MAX_COMPARED]]

        old, new = whole([each.request for each in unused]), whole(missed)
        # Only in a live run does a request that matches get a fresh reply before the first miss.
        matched = takewhile(lambda each: self._unused.get(each[0]), self._missed)
        fresh = sum(request.api != "embeddings" for _, request in matched)
        return find_changes(old, new, "\n".join(said), self._shared.matcher, fresh)

    def fill(self, run: Run, output_tools: Collection[str] = ()) -> None:
        """Give a run what it left unknown, from the calls since the last `fill`: one turn's."""
        self._check_workers()
        self._settle()
        calls, self._filled = self._billed(self._filled), len(self._calls)
        exchanges = [call.exchange for call in calls if call.exchange]
        problem = None
        if self.unattributed_calls:
            problem = "some model calls could not be tied to their runs"
        elif not calls:
            problem = "no model call was seen"
        elif self._knows_more_than(run, seen := [_model_call(call) for call in calls]):
            run.model_calls = seen
            run.metadata.pop(USAGE_IS_TOTAL, None)
        if not problem and len(exchanges) < len(calls):
            problem = "a model's reply was cut off"
        if run.tool_calls is None and not problem:
            try:
                run.tool_calls = tool_calls_of(exchanges, output_tools)
            except ValueError as error:
                problem = str(error)
        if run.tool_calls is None:
            run.metadata.setdefault(TRAFFIC_UNUSED, problem)

    def handle(
        self,
        request: ModelRequest,
        url: str,
        content: bytes,
        headers: Mapping[str, str],
        worker: Worker | None,
    ) -> LocalReply | LiveCall:
        """For the hooks and the proxy: answer a request, or say how to send it."""
        rewritten = None
        if self._rewrite:
            asked, model = encode_request(request, url, content), request.model
            try:
                request = self._rewrite(request)
                rewritten = encode_request(request, url, content)
            except Exception as error:
                self.error = f"rewriting a model request raised {describe_exception(error)}"
                return refusal(self.error)
            rewritten = None if rewritten == asked else rewritten
            self._has_swapped_model |= request.model != model
        try:
            may_be_signed = bool(rewritten) or may_hold_signature(content.decode("latin-1"))
            clean = sanitized(request, may_be_signed=may_be_signed)
            key = self._shared.matcher.key(clean)
        except RecursionError:
            self.error = "a model request is nested too deeply to be recorded"
            return refusal(self.error)
        except PatternTimeoutError as error:
            self.error = f"a replay mask is too slow: {error}"
            return refusal(self.error)
        with self._lock:
            if worker:
                self._workers[worker] = self._workers.get(worker, 0) + 1
            if not (self._missed or self._is_live) and self._unused.get(key):
                exchange = self._unused[key].popleft()
                self._calls.append(_Call(key, exchange.request, None, "", exchange, True))
                response = exchange.response
                return LocalReply(200, CONTENT_TYPES[response.format], encode_response(response))
            clean = self._with_shared_messages(clean)
            self._missed.append((key, clean))
            if self._shared.offline:
                self.needed_calls += 1
                self.error = f"a call to {request.model or 'a model'} was needed: {OFFLINE}"
                return refusal(OFFLINE)
            replayed = (call.exchange for call in self._calls if call.is_replayed and call.exchange)
            if whole := with_history(request, replayed):
                rewritten = encode_request(whole, url, content)
            self._keys.update(_keys_in(headers))
            parts = urlsplit(url)
            origin = f"{parts.scheme}://{parts.netloc.rpartition('@')[2]}{parts.path}"
            self._calls.append(_Call(key, clean, live := LiveCall(rewritten), origin))
            return live

    async def complete(self, model: Model, request: Request) -> Reply:
        """For a harness whose model makes no HTTP request."""
        url, content = in_process.URL, in_process.chat_request(model.name, request)
        asked = parse_request(url, content)
        assert asked
        call = self.handle(asked, url, content, {}, current_task())
        if isinstance(call, LocalReply):
            if call.status != 200:
                raise ModelError(self.error)
            return in_process.read_reply(call.content)
        with call.reading():
            if sent := call.rewritten and parse_request(*call.rewritten):
                if sent.model != model.name:
                    self.error = f"{model.name} runs in this process, and cannot be {sent.model}"
                    raise ModelError(self.error)
                request = in_process.read_request(sent, request)
            with context_with(replay="passthrough"):
                reply = await model.complete(request)
        call.start(200, {"content-type": "application/json"})
        call.feed(in_process.chat_reply(reply))
        return reply

    def _knows_more_than(self, run: Run, seen: list[ModelCall]) -> bool:
        # An agent reports, and prices, the model that it believes it called.
        if run.model_calls is None or self._has_swapped_model:
            return True
        # A reply's `usage` gives only a sum, and an SDK's own spans give no price.
        is_priced = len(seen) == len(run.model_calls) and _total(seen).cost is not None
        return run.cost is None and (is_priced or bool(run.metadata.get(USAGE_IS_TOTAL)))

    def _with_shared_messages(self, request: ModelRequest) -> ModelRequest:
        """Each request repeats the conversation, which would make memory grow with its square."""
        if key := request.message_key:
            held = self._messages
            request.body[key] = [held.setdefault(json.dumps(m), m) for m in request.messages]
        return request

    def _billed(self, start: int = 0) -> list[_Call]:
        return [call for call in self._calls[start:] if not (call.live and call.live.is_error)]

    def _check_workers(self) -> None:
        """A thread or task that outlives the run may have served other runs in this one's name."""
        own = {*self._own_tasks, current_task()}
        with self._lock:
            workers, self._workers = self._workers, {}
        for worker, calls in workers.items():
            is_alive = not worker.done() if isinstance(worker, asyncio.Task) else worker.is_alive()
            if is_alive and worker not in own:
                self._shared.count_unattributed(calls)

    def _settle(self) -> None:
        """Parsing and pricing wait until here, so that they are no part of the run's latency."""
        for call in self._calls[self._filled :]:
            if call.live and not call.exchange and (got := call.live.response(call.request.api)):
                usage, cost = usage_of(call.request, got), None
                price = price_for(call.request.model, self._shared.prices)
                with suppress(ImportError):  # List prices come with the providers' extras.
                    cost = call_cost(usage, call.origin, price)
                call.exchange = Exchange(call.request, got, cost)


def current_task() -> "asyncio.Task[Any] | None":
    try:
        return asyncio.current_task()
    except RuntimeError:
        return None


def _model_call(call: _Call) -> ModelCall:
    if not call.exchange:
        return ModelCall(model=call.request.model)
    usage = usage_of(call.request, call.exchange.response)
    usage.cost = call.exchange.cost
    return usage


def _total(calls: list[ModelCall]) -> Usage:
    def total(name: str) -> Any:
        values = [getattr(call, name) for call in calls]
        return None if None in values else sum(values)

    return Usage(len(calls), total("input_tokens"), total("output_tokens"), total("cost"))


def _keys_in(headers: Mapping[str, str]) -> Iterator[str]:
    for name, value in headers.items():
        if is_secret_setting(name) and len(key := value.rpartition(" ")[2]) >= _SHORTEST_KEY:
            yield key
