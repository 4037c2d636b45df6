"""The harness as its users hold it."""

import asyncio
import copy
from collections.abc import Callable, Iterable, Mapping, Sequence
from concurrent.futures import Future
from pathlib import Path
from typing import Any, Self

from goldgate._util.concurrency import run_sync
from goldgate.core.context import ResourceScope, context_with, current_context
from goldgate.core.errors import (
    FatalTargetError,
    Fault,
    InputError,
    TargetError,
    describe_exception,
)
from goldgate.core.run import Run
from goldgate.harness.events import Ending, EventLog, State
from goldgate.harness.guards import Guard
from goldgate.harness.limits import Limits
from goldgate.harness.loop import AgentLoop
from goldgate.harness.settings import Settings, read_limits
from goldgate.harness.tool_calls import Turn
from goldgate.models import Model, ModelSpec, load_model
from goldgate.tools import Executor, Toolset
from goldgate.tools.local import Tools, as_toolset
from goldgate.tools.wrappers import Wrapper

History = Sequence[Mapping[str, str]]


class _Closing:
    """Sync and async closing, and `with`, from one `aclose`."""

    async def aclose(self) -> None:
        raise NotImplementedError

    def close(self) -> None:
        run_sync(self.aclose())

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *exception: object) -> None:
        self.close()

    async def __aenter__(self) -> Self:
        return self

    async def __aexit__(self, *exception: object) -> None:
        await self.aclose()


class Harness(_Closing):
    """A model, its tools and their guards. One harness serves any number of runs at once.

    `tools` is a list of functions, a class or factory called for each conversation, or McpTools.
    The results of the tools named in `retrieval` are also reported as the run's contexts.
    `declines` says whether an answer is a decline.
    """

    def __init__(
        self,
        model: Model | ModelSpec | str | Mapping[str, Any],
        tools: Tools = (),
        *,
        prompt: str = "",
        limits: Limits | Mapping[str, Any] | None = None,
        guards: Guard | Iterable[Guard] = (),
        wrappers: Wrapper | Iterable[Wrapper] = (),
        quarantine: bool = True,
        retrieval: str | Iterable[str] = (),
        declines: Callable[[str], bool] | None = None,
    ) -> None:
        self._settings = Settings(
            model,
            as_toolset(tools),
            prompt,
            read_limits(limits or {}),
            _several(guards),
            _several(wrappers),
            quarantine,
            _several(retrieval),
            declines,
        )
        self._model: Model | None = None

    def with_options(self, **options: Any) -> "Harness":
        """A copy with another `model`, `prompt`, `quarantine` or limit, or with its tools under
        test control by `record`, `replay` or `faults`.
        """
        changed = copy.copy(self)
        changed._settings = self._settings.with_options(options)
        if "model" in options:
            changed._model = None
        return changed

    def load_model(self, folder: Path | str = ".") -> Model:
        """Load a named model now, to hear of a missing key early. The first run does so anyway."""
        if self._model is None:
            self._model = load_model(self._settings.model, folder)
        return self._model

    def run(
        self,
        query: str,
        history: History = (),
        *,
        inputs: Mapping[str, Any] | None = None,
        run_id: str = "",
    ) -> Run:
        """Answer one message. It works inside a running event loop too."""
        return run_sync(self.arun(query, history, inputs=inputs, run_id=run_id))

    async def arun(
        self,
        query: str,
        history: History = (),
        *,
        inputs: Mapping[str, Any] | None = None,
        run_id: str = "",
    ) -> Run:
        """Whatever the agent does, there is a Run. Raises InputError and FatalTargetError."""
        turn = Turn(query, _checked(history), inputs or {}, run_id)
        if (scope := current_context().scope) is not None:
            return await self._answer(turn, scope)
        scope, failure = ResourceScope(), None
        try:
            run = await self._answer(turn, scope)
        finally:
            try:
                await scope.aclose()
            except Exception as error:
                failure = f"closing the tools raised {describe_exception(error)}"
        run.error = run.error or failure
        return run

    __call__ = arun

    def conversation(self, inputs: Mapping[str, Any] | None = None) -> "Conversation":
        """Several turns with one history and one state of the tools. Use it in a `with`."""
        return Conversation(self, inputs)

    async def aclose(self) -> None:
        """Stop any MCP server that was kept for the next run. The harness stays usable."""
        await self._settings.tools.aclose()

    async def _answer(self, turn: Turn, scope: ResourceScope) -> Run:
        try:
            model = self.load_model()
            executor = await _executor_of(self._settings.tools, scope, turn)
            return await AgentLoop(self._settings, model, executor, turn).run()
        except InputError as error:
            if scope.suite is None:
                raise
            raise FatalTargetError(str(error)) from error
        except FatalTargetError:
            raise
        except Exception as error:
            reason, log = f"the tools could not be opened: {describe_exception(error)}", EventLog()
            log.enter(State.FAILED, f"{Ending.ERROR}: {reason}")
            return Run(query=turn.query, termination="ERROR", error=reason, events=log.events)


class Conversation(_Closing):
    """Turns that share a history and the tools' state."""

    def __init__(self, harness: Harness, inputs: Mapping[str, Any] | None = None) -> None:
        self.history: list[dict[str, str]] = []
        self._harness = harness
        self._inputs = inputs or {}
        self._scope = ResourceScope()

    def run(self, query: str) -> Run:
        return run_sync(self.arun(query))

    async def arun(self, query: str) -> Run:
        turn = Turn(query, _checked(self.history), self._inputs, "")
        run = await self._harness._answer(turn, self._scope)
        if run.error is None:
            self.history.append({"role": "user", "content": query})
            self.history.append({"role": "assistant", "content": run.answer or ""})
        return run

    async def aclose(self) -> None:
        await self._scope.aclose()


async def _executor_of(tools: Toolset, scope: ResourceScope, turn: Turn) -> Executor:
    """The conversation's executor, opened by whichever turn asks first."""
    while held := [each for owner, each in scope.held if owner == tools]:
        opened: Executor | None = await asyncio.shield(asyncio.wrap_future(held[0]))
        if opened is not None:
            return opened
    opening: Future[Executor | None] = Future()
    scope.held.append((tools, opening))
    try:
        with context_with(opening_query=turn.query):
            executor = await tools.open(turn.inputs)
    except BaseException:
        scope.held.remove((tools, opening))
        opening.set_result(None)
        raise
    opening.set_result(executor)
    scope.closers.append(executor.aclose)
    if scope.closed:
        await scope.aclose()
        raise TargetError("the conversation has ended")
    return executor


def _checked(history: History) -> tuple[dict[str, str], ...]:
    for number, message in enumerate(history, 1):
        if not (
            isinstance(message, Mapping)
            and message.get("role") in ("user", "assistant")
            and isinstance(message.get("content"), str)
        ):
            hint = "Write {'role': 'user' or 'assistant', 'content': text}."
            raise InputError(Fault(f"message {number} of the history cannot be read", hint))
    return tuple({"role": each["role"], "content": each["content"]} for each in history)


def _several(given: Any) -> tuple[Any, ...]:
    """One stands for a list of one, and None for an empty list."""
    if isinstance(given, Iterable) and not isinstance(given, str):
        return tuple(given)
    return () if given is None else (given,)
