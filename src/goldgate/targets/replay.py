"""Capturing one target's model traffic. Only a suite with `replay` imports this."""

import os
from collections.abc import Iterator, Mapping
from contextlib import ExitStack, contextmanager
from typing import Any
from urllib.parse import urlsplit

from goldgate._util.patterns import PatternTimeoutError
from goldgate.core.case import Case
from goldgate.core.context import RunContext
from goldgate.core.errors import FatalTargetError, Fault, InputError
from goldgate.core.run import Run
from goldgate.core.traffic import Traffic, TrafficCapture
from goldgate.harness.settings import tool_faults
from goldgate.injection.context import InjectionContext
from goldgate.models.pricing import Prices
from goldgate.replay import Capture, Proxy, Recording, Rewrite, Session, configured_upstreams
from goldgate.replay.environment import placeholder_keys
from goldgate.targets.protocol import Request, Target
from goldgate.targets.python import PythonTarget
from goldgate.targets.replay_settings import ReplaySpec
from goldgate.targets.tool_results import ToolResultEditor
from goldgate.tools.faults import ToolFaults

_UNATTRIBUTED = "a model was needed: a call could be tied to no run, and none is sent offline"


class TrafficListener:
    """In this process by hooks; for a command or a service, by the proxy."""

    def __init__(
        self, target: Target, spec: ReplaySpec, prices: Prices, *, plants_text: bool = True
    ) -> None:
        self._capture = Capture(offline=spec.mode == "offline", masks=spec.masks, prices=prices)
        self._output_tools = spec.output_tools
        self._carrier = getattr(target, "trace_carrier", None)
        self._environment = {**os.environ, **getattr(target, "environment", {})}
        self._proxy = self._build_proxy(spec) if self._carrier else None
        self._opened: ExitStack | None = None
        self._reported = 0
        # A harness applies both to its tools itself.
        self._edits_results = not getattr(target, "applies_hooks", False)
        self._plants_text = plants_text and self._edits_results
        self._target = target
        self._faults: ToolFaults | None = None

    def take_options(self, options: Mapping[str, Any]) -> dict[str, Any]:
        """The options that are left for the target, once `faults` is taken for its requests."""
        left, target = dict(options), self._target
        is_named = isinstance(target, PythonTarget) and "faults" in target.parameters.names
        if "faults" in left and self._edits_results and not is_named:
            self._faults = tool_faults(left.pop("faults"))
        return left

    def result_editor(self, case: Case, context: RunContext) -> ToolResultEditor | None:
        hooks = context.hooks if self._plants_text else None
        injection = hooks if isinstance(hooks, InjectionContext) and hooks.planted_text else None
        query = case.turns[0].query if case.turns else case.query
        if injection or self._faults:
            return ToolResultEditor(query, self._faults, injection)
        return None

    def _build_proxy(self, spec: ReplaySpec) -> Proxy:
        if self._carrier == "headers" and spec.port is None:
            hint = (
                "Write `replay: {port: 4320}`, and start the service with a base URL such as"
                " OPENAI_BASE_URL=http://127.0.0.1:4320/openai."
            )
            raise InputError(Fault("a service reaches the replay proxy by a fixed port", hint))
        upstreams = configured_upstreams(self._environment) | spec.upstreams
        hint = "Name the provider's, as in `replay: {upstreams: {openai: URL}}`."
        if not upstreams and not self._capture.offline:
            raise InputError(Fault("the replay proxy has no base URL to forward to", hint))
        proxy = Proxy(self._capture, upstreams, spec.port or 0)
        own = {f"127.0.0.1:{spec.port}", f"localhost:{spec.port}"}
        for name, url in () if self._capture.offline else upstreams.items():
            if urlsplit(url).netloc in own:
                raise InputError(Fault(f"the base URL of {name} is the replay proxy itself", hint))
        return proxy

    @contextmanager
    def session(
        self, asked: TrafficCapture | None, editor: ToolResultEditor | None
    ) -> Iterator[Session]:
        """For one conversation. Call `report` before the block ends."""
        if self._opened is None:
            with ExitStack() as opened:
                opened.enter_context(self._proxy or self._capture.hooked())
                self._opened = opened.pop_all()
        asked = asked or TrafficCapture()
        recording = Recording.from_data(asked.recording) if asked.recording else None
        try:
            rewrite = _chained(editor, asked.rewrite)
            session = self._capture.session(recording, rewrite, is_live=asked.is_live)
            try:
                yield session
            finally:
                session.close()
        except PatternTimeoutError as error:
            raise FatalTargetError(f"a replay mask is too slow: {error}") from None

    def begin_turn(self, session: Session, request: Request, context: RunContext) -> RunContext:
        """The context for the target alone, which a simulated user or a fixture never has."""
        if self._proxy and self._carrier == "headers":
            request.replay = self._proxy.headers(session)
        elif self._proxy:
            keys = placeholder_keys(self._environment) if self._capture.offline else {}
            request.replay = self._proxy.environment(session) | keys
        context = context.copy()
        context.replay = session
        return context

    def end_turn(self, session: Session, run: Run) -> None:
        session.fill(run, self._output_tools)
        # The agent may have caught the refusal, and answered as well as it could.
        run.error = session.error or run.error

    def report(self, session: Session, run: Run, asked: TrafficCapture | None) -> None:
        session.close()
        is_unattributed = self._capture.offline and session.unattributed_calls > 0
        run.error = session.error or (_UNATTRIBUTED if is_unattributed else run.error)
        if asked is None:
            return
        total, replayed, live = self._capture.unattributed_calls, session.replayed, session.live
        asked.traffic = Traffic(
            replayed_calls=replayed.calls,
            live_calls=live.calls,
            unattributed_calls=total - self._reported,
            needs_model=is_unattributed or session.needed_calls > 0 or asked.needs_model,
            is_replayed=session.is_exact,
            spent=live.cost,
            saved=replayed.cost,
            changes=session.changes(),
        )
        asked.captured, self._reported = session.recording(), total

    def close(self) -> None:
        if self._opened:
            self._opened.close()


def _chained(first: Rewrite | None, second: Rewrite | None) -> Rewrite | None:
    if first is None or second is None:
        return first or second
    return lambda request: second(first(request))
