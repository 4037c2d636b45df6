"""Tools that are Python functions in this process."""

import contextvars
import inspect
from collections import Counter
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass
from functools import partial
from typing import Any

from pydantic import ValidationError

from goldgate._util.concurrency import dedicated_thread, in_thread
from goldgate.core.errors import Fault, InputError, TargetError, describe_exception
from goldgate.core.tool_spec import ToolSpec
from goldgate.tools.functions import FunctionTool, is_tool
from goldgate.tools.protocol import ToolError, ToolResult, Toolset, TransientToolError, as_json

Tools = Toolset | Sequence[Callable[..., Any]] | Callable[..., Any]

_TRANSIENT = (TransientToolError, TimeoutError, ConnectionError)
_FORMS = "Give a list of functions, or a class or factory whose object has @tool methods."


def as_toolset(tools: Tools) -> Toolset:
    """A toolset from functions that all runs share, or from a factory called for each run."""
    if isinstance(tools, Toolset) and not inspect.isclass(tools):
        return tools
    if is_tool(tools):
        raise InputError(Fault("`tools` is one tool", "Put it in a list."))
    if isinstance(tools, list | tuple):
        _read_tools(tools)
        return LocalTools(tuple(tools))
    if not callable(tools):
        hint = "Give its class, so that each run has a state of its own, or a list of functions."
        raise InputError(Fault(f"`tools` is an object of type {type(tools).__name__}", hint))
    try:
        inspect.signature(tools).bind(**_keywords(tools, {}))
    except TypeError as error:
        problem = f"the factory of tools cannot be called ({error})"
        raise InputError(Fault(problem, f"It may take only `inputs`. {_FORMS}")) from None
    return LocalTools(tools)


@dataclass(frozen=True)
class LocalTools:
    source: tuple[Callable[..., Any], ...] | Callable[..., Any]

    async def open(self, inputs: Mapping[str, Any]) -> "LocalExecutor":
        executor = LocalExecutor()
        try:
            await executor.load(self.source, inputs)
        except BaseException:
            await executor.aclose()
            raise
        return executor

    async def aclose(self) -> None:
        """Nothing is kept between conversations."""


class LocalExecutor:
    """Sync code runs on one thread throughout, since SQLite and its like insist on that."""

    def __init__(self) -> None:
        self._thread = dedicated_thread()
        self._owner: Any = None
        self._tools: dict[str, FunctionTool] = {}
        self._closed = False

    @property
    def specs(self) -> list[ToolSpec]:
        return [each.spec for each in self._tools.values()]

    async def load(self, source: Any, inputs: Mapping[str, Any]) -> None:
        if callable(source):
            source = await self._invoke(partial(source, **_keywords(source, inputs)))
        if not isinstance(source, list | tuple):
            self._owner, source = source, _marked_methods(source)
        self._tools = _read_tools(source)

    async def call(self, name: str, args: dict[str, Any]) -> ToolResult:
        if self._closed:
            raise TargetError("the tools were closed, as their conversation has ended")
        if name not in self._tools:
            return ToolResult(error=f"there is no tool '{name}'")
        try:
            call = self._tools[name].bound(args)
        except ValidationError as error:
            faults = (f"{'.'.join(map(str, e['loc']))}: {e['msg']}" for e in error.errors())
            return ToolResult(error="; ".join(faults))
        return await self._result(call)

    async def state(self) -> Any:
        if is_tool(getattr(type(self._owner), "state", None)):
            return None
        return await self._invoke(partial(_read_state, self._owner), as_json)

    async def aclose(self) -> None:
        if self._closed:
            return
        self._closed = True
        async with self._thread:
            close = getattr(self._owner, "aclose", None) or getattr(self._owner, "close", None)
            if callable(close) and not is_tool(close):
                await self._invoke(close)

    async def _result(self, call: Callable[[], Any]) -> ToolResult:
        try:
            return ToolResult(await self._invoke(call, as_json))
        except TargetError:
            raise
        except (Exception, SystemExit) as error:
            said = str(error) if isinstance(error, ToolError) else ""
            return ToolResult(
                None, said or describe_exception(error), isinstance(error, _TRANSIENT)
            )

    async def _invoke(
        self, call: Callable[[], Any], read: Callable[[Any], Any] = lambda value: value
    ) -> Any:
        """`read` runs where the value was made, which a lazy cursor or generator needs."""

        def call_and_read() -> Any:
            value = call()
            return value if inspect.isawaitable(value) else read(value)

        if inspect.iscoroutinefunction(call):
            return read(await call())
        # A hung call keeps the thread, and the rest must not queue behind it.
        run = in_thread if self._thread.busy else self._thread.run
        value = await run(contextvars.copy_context().run, call_and_read)
        return read(await value) if inspect.isawaitable(value) else value


def _keywords(factory: Callable[..., Any], inputs: Mapping[str, Any]) -> dict[str, Any]:
    return {"inputs": dict(inputs)} if "inputs" in inspect.signature(factory).parameters else {}


def _read_state(owner: Any) -> Any:
    state = getattr(owner, "state", None)
    return state() if callable(state) else state


def _marked_methods(owner: Any) -> list[Callable[..., Any]]:
    """In the order in which they were written, with the object's own replacements."""
    places = [*map(vars, reversed(type(owner).__mro__)), getattr(owner, "__dict__", {})]
    names = dict.fromkeys(
        name
        for place in places
        for name, value in place.items()
        if is_tool(getattr(value, "__func__", value))
    )
    if not names:
        raise InputError(Fault(f"the factory's {type(owner).__name__} has no tools", _FORMS))
    return [getattr(owner, name) for name in names]


def _read_tools(functions: Iterable[Callable[..., Any]]) -> dict[str, FunctionTool]:
    tools = [FunctionTool(function) for function in functions]
    for name, count in Counter(each.spec.name for each in tools).items():
        if count > 1:
            hint = "Rename one with tool(function, name='...')."
            raise InputError(Fault(f"two tools are named {name}", hint))
    return {each.spec.name: each for each in tools}
