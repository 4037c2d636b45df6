"""Which run a model call belongs to, while a suite runs."""

import functools
import os
import secrets
import threading
from collections.abc import Callable, Iterable, Iterator, Mapping
from concurrent.futures import ThreadPoolExecutor
from contextlib import AbstractContextManager, ExitStack, contextmanager
from typing import Any, Literal
from weakref import WeakKeyDictionary

from goldgate._util.patches import patched
from goldgate.core.context import context_with, current_context
from goldgate.models.pricing import Prices
from goldgate.replay.calls import LiveCall, LocalReply, refusal
from goldgate.replay.environment import placeholder_keys
from goldgate.replay.hooks import http_hooks
from goldgate.replay.matching import Matcher
from goldgate.replay.recording import Recording
from goldgate.replay.requests import parse_request
from goldgate.replay.session import Rewrite, Session, Shared, Worker, current_task

Owner = Session | Literal["passthrough", "unknown"] | None

_OUTSIDE_A_RUN = (
    "no model is called offline, and a call outside a run, as on import, has no recording."
    " Keep its result in a file, or run without --offline"
)

_lock = threading.Lock()
_hooks = ExitStack()
_installed: list["Capture"] = []
_thread_owners: WeakKeyDictionary[threading.Thread, Session] = WeakKeyDictionary()


class Capture:
    """The model traffic of one suite. A bad mask raises InputError."""

    def __init__(
        self,
        *,
        offline: bool = False,
        masks: Iterable[str] = (),
        prices: Prices = None,
    ) -> None:
        """`prices` is by the model that a request names; others are looked up in the price list."""
        self._shared = Shared(Matcher(masks), offline, prices)

    @property
    def offline(self) -> bool:
        return self._shared.offline

    @property
    def unattributed_calls(self) -> int:
        """Calls that could be tied to no run. They went live or, offline, were refused."""
        return self._shared.unattributed_calls

    def session(
        self,
        recording: Recording | None = None,
        rewrite: Rewrite | None = None,
        *,
        is_live: bool = False,
    ) -> Session:
        """For one run. Without a recording, or with one that redaction altered, it is all live.

        So it is with `is_live`, and the recording then only shows what changed.
        """
        return Session(self._shared, secrets.token_hex(16), recording, rewrite, is_live)

    def open_session(self, token: str) -> Session | None:
        return self._shared.open.get(token)

    @contextmanager
    def installed(self) -> Iterator[None]:
        """Calls made inside the block but outside any session, as a judge's are, pass untouched."""
        with self.hooked(), passthrough():
            yield

    @contextmanager
    def hooked(self) -> Iterator[None]:
        """Hook this process's HTTP libraries. Suites that overlap share the hooks."""
        with _lock:
            if not _installed:
                _hooks.enter_context(http_hooks(_intercept, passthrough))
                _hooks.enter_context(patched(ThreadPoolExecutor, "submit", _submit_with_owner))
                _hooks.enter_context(patched(threading.Thread, "start", _start_with_owner))
            _installed.append(self)
        try:
            yield
        finally:
            with _lock:
                _installed.remove(self)
                if not _installed:
                    _hooks.close()

    def unattributed_call(self) -> LocalReply | None:
        """Count one, and give its refusal if it may not be sent."""
        self._shared.count_unattributed()
        problem = "this call could be tied to no run, and no model is called offline"
        return refusal(problem) if self.offline else None


@contextmanager
def offline() -> Iterator[None]:
    """Inside the block this process calls no model, not even a judge, and SDKs find a key."""
    keys = placeholder_keys(os.environ)
    before = {name: os.environ[name] for name in keys if name in os.environ}
    os.environ.update(keys)
    try:
        with Capture(offline=True).installed():
            yield
    finally:
        for name in keys:
            os.environ.pop(name, None)
        os.environ.update(before)


def passthrough() -> AbstractContextManager[None]:
    """Model calls inside the block are no part of the system under test, and pass untouched."""
    return context_with(replay="passthrough")


def _owner() -> tuple[Owner, Worker | None]:
    """Also the thread or task that makes the call, where it might serve other runs too."""
    if owner := current_context().replay:
        return owner, current_task()
    thread = threading.current_thread()
    return _thread_owners.get(thread), thread


def _intercept(
    url: str, content: bytes, headers: Mapping[str, str]
) -> LocalReply | LiveCall | None:
    owner, worker = _owner()
    is_offline = any(capture.offline for capture in _installed)
    if (owner == "passthrough" and not is_offline) or not (request := parse_request(url, content)):
        return None
    if owner == "passthrough":
        if asked := current_context().traffic:
            asked.needs_model = True
            return refusal("no model is called offline, not even a judge or a simulated user")
        return refusal(_OUTSIDE_A_RUN)
    if isinstance(owner, Session) and owner.is_open:
        return owner.handle(request, url, content, headers, worker)
    refusals = [capture.unattributed_call() for capture in list(_installed)]
    return next(filter(None, refusals), None)


def _submit_with_owner(submit: Callable[..., Any]) -> Callable[..., Any]:
    """A pool's threads serve many runs and inherit no context, so each job is told its own."""

    def run(owner: Owner, job: Callable[..., Any], /, *args: Any, **kwargs: Any) -> Any:
        with context_with(replay=owner):
            return job(*args, **kwargs)

    @functools.wraps(submit)
    def wrapper(pool: Any, job: Callable[..., Any], /, *args: Any, **kwargs: Any) -> Any:
        return submit(pool, run, _owner()[0] or "unknown", job, *args, **kwargs)

    return wrapper


def _start_with_owner(start: Callable[..., Any]) -> Callable[..., Any]:
    @functools.wraps(start)
    def wrapper(thread: threading.Thread) -> None:
        if isinstance(owner := _owner()[0], Session):
            _thread_owners[thread] = owner
        start(thread)

    return wrapper
