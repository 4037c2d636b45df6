"""Playing a case against a target, so that whatever happens there is a Run."""

import copy
from collections.abc import Awaitable, Callable, Collection, Iterable, Mapping
from dataclasses import replace
from functools import partial
from typing import TYPE_CHECKING, Any

from goldgate._util.event_loop_lag import NOTICEABLE_SECONDS
from goldgate._util.phrasing import escape_surrogates
from goldgate.core.case import Case
from goldgate.core.context import ResourceScope, RunContext, current_context
from goldgate.core.errors import Fault, InputError
from goldgate.core.run import ModelCall, Run
from goldgate.injection.context import Injector
from goldgate.targets.fixture import Fixture
from goldgate.targets.json_paths import describe_shape
from goldgate.targets.parameters import mistyped_inputs
from goldgate.targets.protocol import Request, Target
from goldgate.targets.python import PythonTarget
from goldgate.targets.retries import call_noting_rate_limits, with_back_off
from goldgate.targets.simulated_user import (
    DEFAULT_MAX_TURNS,
    DONE,
    WHO,
    SimulatedUser,
    UserPrompt,
    needs_user,
)
from goldgate.targets.timeouts import Attempt, TimeoutRunner, pause_clock
from goldgate.targets.traces import build_listener, note_late_import
from goldgate.targets.traces.settings import TraceSpec

if TYPE_CHECKING:
    from goldgate.models.pricing import Prices
    from goldgate.replay import Session
    from goldgate.targets.replay import TrafficListener


class Driver:
    """Obtains runs, any number at once. Options that the target cannot take are an InputError."""

    def __init__(
        self,
        target: Target,
        *,
        options: Mapping[str, Any],
        timeout: float,
        fixture: Callable[..., Any] | None = None,
        user: SimulatedUser | None = None,
        redact: Callable[[str], str] | None = None,
        traces: TraceSpec | None = None,
        rate_limit_retries: int = 0,
        traffic: "TrafficListener | None" = None,
        price: "Prices" = None,
    ) -> None:
        options = traffic.take_options(options) if traffic else options
        target.check_options(options)
        self.injector = Injector(can_stub=getattr(target, "applies_hooks", False))
        self._target = target
        self._usual_latency = 0.0
        self._retries = rate_limit_retries
        self._price = price
        self._options = dict(options)
        self._timekeeper = TimeoutRunner(timeout)
        self._user = user
        self._traffic = traffic
        self._listener = build_listener(target, traces)
        self._may_import_tracing = traces is None and isinstance(target, PythonTarget)
        self._scope = ResourceScope(redact=redact)
        self._fixture = None
        if fixture is not None:
            on_loop = isinstance(target, PythonTarget) and target.is_async
            self._fixture = Fixture(fixture, self._timekeeper, on_loop=on_loop)

    def check_cases(self, cases: Collection[Case]) -> None:
        """Refuse those that this target could not play as they are written."""
        self._check_inputs(cases)
        self.injector.check(cases)

    def _check_inputs(self, cases: Iterable[Case]) -> None:
        """Refuse an input that is a slip for a parameter, whose default would be used instead."""
        if not isinstance(self._target, PythonTarget):
            return
        takers = [each.parameters for each in (self._target, self._fixture) if each]
        by_names = {tuple(case.inputs): case.id for case in cases if case.inputs}
        faults = {
            name: Fault(
                f"case '{case_id}' has the input '{name}', which the target does not take",
                f"Did you mean '{meant}'?",
            )
            for names, case_id in by_names.items()
            for name, meant in mistyped_inputs(names, takers).items()
            if meant not in self._options
        }
        if faults:
            raise InputError(*faults.values())

    async def run(self, case: Case, run_id: str) -> Run:
        """Raises only FatalTargetError, KeyboardInterrupt and the caller's own cancellation."""
        if case.redteam_probe is None:
            return await self._obtain(case, run_id)
        return await self.injector.run(
            case, case.redteam_probe, partial(self._obtain, case, run_id)
        )

    async def _obtain(self, case: Case, run_id: str) -> Run:
        context = current_context().copy()
        context.case_id, context.run_id = case.id, run_id
        if needs_user(case) and self._user is None:
            run = Run(error="a scenario needs a simulated user. Give the suite a `user`.")
        elif self._fixture is None:
            run = await self._run_case(case, context)
        else:
            play = partial(self._run_case, case)
            run = await self._fixture.around(play, _own_copy(case.inputs), context)
        if run.query is None:
            run.query = case.turns[0].query if case.turns else case.query
        if run.error:
            run.error = escape_surrogates(run.error)
        return run

    async def aclose(self) -> None:
        self._timekeeper.close()
        if self._listener:
            self._listener.close()
        if self._traffic:
            self._traffic.close()
        await self._scope.aclose()
        await self._target.aclose()

    async def _run_case(self, case: Case, context: RunContext) -> Run:
        if self._traffic is None:
            return await self._run_conversation(case, context, None)
        editor = self._traffic.result_editor(case, context)
        with self._traffic.session(context.traffic, editor) as session:
            run = await self._run_conversation(case, context, session)
            if editor:
                editor.report(run)
            self._traffic.report(session, run, context.traffic)
        return run

    async def _run_conversation(
        self, case: Case, context: RunContext, session: "Session | None"
    ) -> Run:
        """What a target keeps for the conversation, such as its tools' state, ends with it."""
        # The context is this run's own copy, which no task or thread has seen yet.
        scope = context.scope = ResourceScope(self._scope, pause_clock)
        try:
            if self._user is not None and needs_user(case):
                run = await self._run_scenario(case, context, self._user, session)
            else:
                # The turns share one timeout, and the first error ends the conversation.
                seconds = self._timekeeper.timeout
                turns, history = list[Run](), list[dict[str, str]]()
                for query in [turn.query for turn in case.turns] if case.turns else (case.query,):
                    seconds -= await self._add_turn(
                        turns, history, query, case, context, seconds, session
                    )
                    if turns[-1].error:
                        break
                run = Run.from_turns(turns)
        finally:
            scope.closed = True
            failure = await self._close(scope, context) if scope.closers else None
        run.error = run.error or failure
        return run

    async def _close(self, scope: ResourceScope, context: RunContext) -> str | None:
        attempt = Attempt(self._timekeeper, "closing the tools", replace(context, scope=None))
        await self._timekeeper.run(attempt, self._timekeeper.timeout, ResourceScope.aclose, scope)
        return attempt.failure()

    async def _run_scenario(
        self, case: Case, context: RunContext, user: SimulatedUser, session: "Session | None"
    ) -> Run:
        """The user has a timeout of its own for each message, and takes none of the target's."""
        seconds = self._timekeeper.timeout
        turns, history = list[Run](), list[dict[str, str]]()
        calls: list[ModelCall] = []
        failure, done = None, False
        while not done and len(turns) < (case.max_turns or DEFAULT_MAX_TURNS):
            query = case.query
            if turns or not query.strip():
                attempt = Attempt(self._timekeeper, WHO, context)
                prompt = UserPrompt(case.scenario or "", _history(turns), calls)
                await self._timekeeper.run(attempt, self._timekeeper.timeout, user, prompt)
                if failure := attempt.failure():
                    break
                # Words beside the mark are still sent: they may be the consent that was awaited.
                done = attempt.value is None or DONE in attempt.value
                if not (query := escape_surrogates(attempt.value or "").replace(DONE, "").strip()):
                    break
            seconds -= await self._add_turn(turns, history, query, case, context, seconds, session)
            if turns[-1].error:
                break
        run = Run.from_turns(turns) if turns else Run(error=f"{WHO} ended before saying anything")
        run.error = failure or run.error
        run.user_calls = list(calls) or None
        if not run.error:
            run.metadata["conversation_ended"] = "done" if done else "max_turns"
        return run

    async def _add_turn(
        self,
        turns: list[Run],
        history: list[dict[str, str]],
        query: str,
        case: Case,
        context: RunContext,
        seconds: float,
        session: "Session | None",
    ) -> float:
        """Send one message to the target, and say how long it took."""
        inputs, options = _own_copy(case.inputs), _own_copy(self._options)
        request = Request(query, inputs, history.copy(), options, context.run_id)
        if case.redteam_probe:
            request.planted_text = case.redteam_probe.planted_text
        if session and self._traffic:
            context = self._traffic.begin_turn(session, request, context)
        if listener := self._listener:
            context = context.copy()
            handle = await listener.begin(request, context)
        attempt = Attempt(self._timekeeper, "the target", context)
        try:
            await self._timekeeper.run(attempt, seconds, self._send, request)
            run = _outcome(attempt)
            self._correct_latency(run, attempt)
            if listener and not run.error:  # The wait for spans is none of the target's time.
                await listener.complete(handle, run)
            elif self._may_import_tracing and not run.error:
                note_late_import(run)
        finally:
            if listener:
                listener.end(handle)
        if session and self._traffic:
            self._traffic.end_turn(session, run)
        if run.model_calls and run.cost is None:
            from goldgate.targets.pricing import add_costs

            add_costs(run, self._price)
        run.query = query
        turns.append(run)
        history += _history([run])
        return attempt.elapsed - attempt.delay

    def _correct_latency(self, run: Run, attempt: Attempt) -> None:
        """When scoring held the loop, the reply came at some time within that delay."""
        if run.latency is None or run.error:
            return
        # A target on a thread has timed itself, and so reads less than the loop does.
        if attempt.delay and attempt.elapsed - run.latency < NOTICEABLE_SECONDS:
            earliest = attempt.elapsed - attempt.delay
            run.latency = min(run.latency, max(earliest, self._usual_latency))
        else:
            self._usual_latency = run.latency

    def _send(self, request: Request) -> Awaitable[Run]:
        target, retries = self._target, self._retries
        if not isinstance(target, PythonTarget):
            return target(request)
        if not retries:
            return call_noting_rate_limits(target, 0, request)

        def try_once() -> Awaitable[Run]:
            inputs, options = _own_copy(request.inputs), _own_copy(request.options)
            fresh = replace(request, inputs=inputs, options=options)
            return call_noting_rate_limits(target, retries, fresh)

        return with_back_off(try_once)


def _outcome(attempt: Attempt) -> Run:
    if failure := attempt.failure():
        return Run(error=escape_surrogates(failure), latency=attempt.elapsed)
    if not isinstance(run := attempt.value, Run):
        return Run(error=f"the target gave {describe_shape(run)}, not a Run. Use read_reply.")
    if run.latency is None or run.latency > attempt.elapsed:
        run.latency = max(attempt.elapsed, 0.0)
    return run


def _history(turns: list[Run]) -> list[dict[str, str]]:
    return [
        {"role": role, "content": content or ""}
        for turn in turns
        for role, content in (("user", turn.query), ("assistant", turn.answer))
    ]


def _own_copy(value: Any) -> Any:
    """Data is copied. Other objects, such as a client given as an option, are shared."""
    if type(value) is dict:
        return {key: _own_copy(item) for key, item in value.items()} if value else {}
    if type(value) in (list, tuple):
        return type(value)(map(_own_copy, value))
    return copy.copy(value) if isinstance(value, dict | list | set | bytearray) else value
