"""A Python callable as a target."""

import inspect
from collections.abc import Awaitable, Callable, Mapping
from functools import partial
from time import perf_counter
from typing import Any

from goldgate._util.concurrency import in_thread
from goldgate.core.context import current_context
from goldgate.core.errors import Fault, InputError, TargetError, did_you_mean
from goldgate.core.run import Run
from goldgate.targets.parameters import Parameters, is_async
from goldgate.targets.protocol import Request
from goldgate.targets.replies import read_reply


class PythonTarget:
    """Async callables run on the event loop, and sync ones each on a thread."""

    def __init__(self, function: Callable[..., Any]) -> None:
        if not callable(function) or inspect.isclass(function):
            kind = "a class" if callable(function) else f"of type {type(function).__name__}"
            hint = "Name a function, a method, a callable object or a framework's agent."
            raise InputError(Fault(f"the target is {kind}", hint))
        self._function = function
        self.parameters = Parameters(function, takes_query=True)
        self.is_async = is_async(function)
        if not self.parameters.has_place_for_query:
            raise InputError(
                Fault("the target takes no query", "Give it a parameter, as in def answer(query).")
            )

    def check_options(self, options: Mapping[str, Any]) -> None:
        known = self.parameters.names - {"history", "run_id", "inputs"}
        faults = [
            Fault(
                f"the target does not take the option '{name}'",
                did_you_mean(name, known) or "Add it to the target's parameters, or remove it.",
            )
            for name in options
            if name in self.parameters.names - known or not self.parameters.takes(name)
        ]
        if faults:
            raise InputError(*faults)

    async def __call__(self, request: Request) -> Run:
        call = self._bound(request)
        if self.is_async:
            started = perf_counter()
            return _timed(await call(), started, request)
        outcome = await (current_context().call_sync or in_thread)(_call_and_read, call, request)
        if isinstance(outcome, Run):
            return outcome
        # A lambda or a decorator around an async function.
        awaitable, spent = outcome
        started = perf_counter() - spent
        return _timed(await awaitable, started, request)

    async def aclose(self) -> None:
        """The callable is the user's to close."""

    def _bound(self, request: Request) -> Callable[[], Any]:
        parameters = self.parameters
        keywords = parameters.for_case(request.inputs, request.run_id)
        if "history" in parameters.names and (request.history or "history" not in keywords):
            # A copy, since targets append to it and the request's is read again afterwards.
            keywords["history"] = list(map(dict.copy, request.history))
        if request.options:
            if both := keywords.keys() & request.options.keys():
                raise TargetError(f"'{min(both)}' is both an option and an input. Rename one.")
            keywords |= request.options
        if parameters.has_positional:
            return partial(self._function, request.query, **keywords)
        return partial(self._function, query=request.query, **keywords)


def _call_and_read(call: Callable[[], Any], request: Request) -> Run | tuple[Awaitable[Any], float]:
    """The reply is read on the target's thread, where objects such as database rows belong."""
    started = perf_counter()
    reply = call()
    if inspect.isawaitable(reply):
        return reply, perf_counter() - started
    return _timed(reply, started, request)


def _timed(reply: Any, started: float, request: Request) -> Run:
    latency = perf_counter() - started
    run = read_reply(reply, request)
    run.latency = latency
    return run
