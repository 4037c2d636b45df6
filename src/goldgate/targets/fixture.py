"""The user's fixture: set up before a run, asked for the final state, and torn down."""

import asyncio
import contextvars
import inspect
import math
from collections.abc import Awaitable, Callable
from contextlib import asynccontextmanager, contextmanager
from dataclasses import replace
from functools import partial
from typing import Any

from goldgate._util.concurrency import DedicatedThread, dedicated_thread, in_thread
from goldgate._util.signatures import accepts_arguments
from goldgate.core.context import Caller, RunContext
from goldgate.core.errors import Fault, InputError, TargetError
from goldgate.core.run import Run
from goldgate.targets.crashes import describe_crash
from goldgate.targets.parameters import Parameters
from goldgate.targets.serialization import snapshot
from goldgate.targets.timeouts import Attempt, TimeoutRunner

Play = Callable[[RunContext], Awaitable[Run]]

_WAIT_FOR_THREAD = 1.0
_TEARDOWN_AFTER_CANCEL = 5.0


class Fixture:
    """Sync parts run where the target does, since connections and contexts belong to a thread."""

    def __init__(
        self, function: Callable[..., Any], timekeeper: TimeoutRunner, *, on_loop: bool
    ) -> None:
        if not callable(function):
            raise InputError(
                Fault("the fixture is not a function", "Name a function that yields once.")
            )
        self._function = function
        self.parameters = Parameters(function, takes_query=False)
        self._timekeeper = timekeeper
        self._on_loop = on_loop

    async def around(self, play: Play, inputs: dict[str, Any], context: RunContext) -> Run:
        """Setting up, reading the state and tearing down each have the whole timeout."""
        keeper = self._timekeeper
        attempt = Attempt(keeper, "the fixture", context)
        make = partial(self._function, **self.parameters.for_case(inputs, context.run_id))
        use = _Use(make, play, attempt)
        await keeper.run(
            attempt, keeper.timeout, use.perform, self._on_loop, _TEARDOWN_AFTER_CANCEL
        )
        if failure := attempt.failure():
            use.fail(failure)
        return use.run


class _Use:
    """One run's use of the fixture, all in one task, as async context managers require."""

    def __init__(self, make: Callable[[], Any], play: Play, attempt: Attempt) -> None:
        self._make = make
        self._run_case = play
        self._attempt = attempt
        self._timeout = attempt.timekeeper.timeout
        self._thread: DedicatedThread | None = None
        self.run = Run()

    def fail(self, failure: str) -> None:
        self.run.error = f"{self.run.error}; then {failure}" if self.run.error else failure

    async def perform(self, on_loop: bool) -> None:
        if on_loop:
            await self._stages(_call_here)
            return
        async with dedicated_thread() as thread:
            self._thread = thread
            call_target = partial(_with_later_context, thread, contextvars.copy_context())
            await self._stages(thread.run, call_target)

    async def _stages(self, call: Caller, call_target: Caller | None = None) -> None:
        manager = _as_manager(await call(self._make))
        is_async = hasattr(manager, "__aenter__")
        # After an async fixture, a new thread sees the context variables that it set here.
        context = replace(self._attempt.context, call_sync=None if is_async else call_target)
        world = await (manager.__aenter__() if is_async else call(manager.__enter__))
        try:
            if self._begin(math.inf):
                self.run = await self._run_case(context)
            if self._begin(self._timeout) and world is not None and not self.run.error:
                await self._read_state(world, _call_here if is_async else call)
        finally:
            self._begin(self._timeout)
            # No exception is passed in, so that code after a bare `yield` runs too.
            if is_async:
                await manager.__aexit__(None, None, None)
            else:
                call = await self._free_caller()
                await call(manager.__exit__, None, None, None)

    def _begin(self, seconds: float) -> bool:
        """Start the next stage's clock, and say whether all so far were in time."""
        if self._attempt.time_left() < 0:
            self._attempt.timed_out = True
        self._attempt.allow(seconds)
        return not self._attempt.timed_out

    async def _read_state(self, world: Any, call: Caller) -> None:
        try:
            state = await call(_final_state, world)
            self.run.state = _as_state(await state) if inspect.isawaitable(state) else state
        except Exception as error:
            self.fail(f"reading the final state failed: {describe_crash(error, 'the fixture')}")

    async def _free_caller(self) -> Caller:
        """A hung target keeps the fixture's thread, and teardown then needs another."""
        if self._thread is None:
            return _call_here
        if self._thread.busy:
            self._attempt.allow(math.inf)
            try:
                await asyncio.wait_for(self._thread.run(bool), _WAIT_FOR_THREAD)
            except TimeoutError:
                return in_thread
            finally:
                self._attempt.allow(self._timeout)
        return self._thread.run


async def _with_later_context(
    thread: DedicatedThread,
    before: contextvars.Context,
    function: Callable[..., Any],
    *arguments: Any,
) -> Any:
    """The thread's context is older than what the run has set since, such as its scope."""
    later = {
        variable: value
        for variable, value in contextvars.copy_context().items()
        if variable not in before or before[variable] is not value
    }

    def call() -> Any:
        tokens = [variable.set(value) for variable, value in later.items()]
        try:
            return function(*arguments)
        finally:
            for token in tokens:
                token.var.reset(token)

    return await thread.run(call)


async def _call_here(function: Callable[..., Any], *arguments: Any) -> Any:
    return function(*arguments)


def _as_manager(made: Any) -> Any:
    if inspect.isgenerator(made):
        return contextmanager(lambda: made)()
    if inspect.isasyncgen(made):
        return asynccontextmanager(lambda: made)()
    if hasattr(made, "__enter__") or hasattr(made, "__aenter__"):
        return made
    if inspect.iscoroutine(made):
        made.close()
    raise TargetError("the fixture is not a context manager. Make it yield once, after setting up.")


def _final_state(world: Any) -> Any:
    state = world() if _reads_state(world) else world
    return state if inspect.isawaitable(state) else _as_state(state)


def _reads_state(world: Any) -> bool:
    """Some worlds, such as a sqlite3 connection, are callable for reasons of their own."""
    return callable(world) and (accepts_arguments(world) or inspect.isroutine(world))


def _as_state(value: Any) -> Any:
    state = snapshot(value)
    if isinstance(value, str) or not isinstance(state, str):
        return state
    # An object that is not data stands for its public attributes; with none, the state is unknown.
    attributes = getattr(value, "__dict__", {})
    return snapshot({key: item for key, item in attributes.items() if key[:1] != "_"}) or None
