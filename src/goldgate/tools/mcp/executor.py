"""Giving each conversation an MCP server to itself: a new one, or a turn at a shared one."""

import asyncio
import atexit
import logging
from collections.abc import Hashable, Mapping
from contextlib import nullcontext
from functools import cache, partial
from typing import Any

from goldgate.core.context import ResourceScope, current_context
from goldgate.core.errors import TargetError
from goldgate.core.tool_spec import ToolSpec
from goldgate.tools.mcp.connection import CLOSE_SECONDS, Connection, on_host, submit
from goldgate.tools.mcp.results import read_spec, verbatim_spec
from goldgate.tools.mcp.settings import McpSettings, require_sdk
from goldgate.tools.protocol import ToolResult

_A_TURN = object()

# These belong to the host loop. They are kept by server rather than by McpSettings object, so that
# two harnesses on one server take turns too.
_turns: dict[Hashable, asyncio.Semaphore] = {}
_idle: list[Connection] = []
_connections: set[Connection] = set()


class McpExecutor:
    """A conversation's hold on a server. Its public methods may be called from any loop."""

    def __init__(self, settings: McpSettings) -> None:
        self.specs: list[ToolSpec] = []
        self._settings = settings
        self._connection: Connection | None = None
        self._turn: asyncio.Semaphore | None = None
        self._changing = asyncio.Lock()
        self._acquired = False
        self._closed = False

    @classmethod
    async def open(cls, settings: McpSettings, inputs: Mapping[str, Any]) -> "McpExecutor":
        executor = cls(settings)
        scope, takes_turns = (
            current_context().scope or ResourceScope(),
            _shared_as(settings) is not None,
        )
        if takes_turns and scope.suite is not None and not scope.suite.holds(settings):
            scope.suite.held.append((settings, None))
            scope.suite.closers.append(partial(close_idle, settings))
        # Waiting for one turn while holding another may be a deadlock, which a timeout must end.
        waiting = nullcontext() if scope.holds(_A_TURN) else scope.pause()
        if takes_turns:
            scope.held.append((_A_TURN, None))
        try:
            with waiting:
                await on_host(executor._acquire(inputs))
        except BaseException:
            await executor.aclose()
            raise
        return executor

    async def call(self, name: str, args: dict[str, Any]) -> ToolResult:
        return await on_host(self._held().call(name, args))

    async def state(self) -> Any:
        hook = self._settings.state
        return None if hook is None else await on_host(self._held().call_hook(hook, {}))

    async def aclose(self) -> None:
        self._closed = True
        # A turn that was never given back would stop every later run.
        await asyncio.shield(asyncio.wrap_future(submit(self._release())))

    def _held(self) -> Connection:
        if self._closed or self._connection is None:
            raise TargetError("the MCP server was given up, as its conversation has ended")
        return self._connection

    async def _acquire(self, inputs: Mapping[str, Any]) -> None:
        settings = self._settings
        async with self._changing:
            if self._closed:
                return
            require_sdk()
            _prepare_process()
            if (shared := _shared_as(settings)) is not None:
                turn = _turns.setdefault(shared, asyncio.Semaphore(settings.processes))
                await turn.acquire()
                self._turn = turn
            connection = await self._reused(inputs) or await self._new(inputs)
            self.specs = [
                read_spec(listed, trusted=settings.trusted, idempotent=name in settings.idempotent)
                for name, listed in connection.tools.items()
                if name not in (settings.reset, settings.state)
            ]
            if settings.verbatim:
                self.specs = [verbatim_spec(connection.tools[s.name], s) for s in self.specs]
            self._acquired = True

    async def _reused(self, inputs: Mapping[str, Any]) -> Connection | None:
        connection = next((each for each in _idle if each.settings == self._settings), None)
        if connection is None:
            return None
        _idle.remove(connection)
        self._connection = connection
        try:
            return await self._reset(connection, inputs)
        except TargetError:  # it may have died while idle, which a new one fixes
            connection.spoiled = True
            await _close(connection)
            return None

    async def _new(self, inputs: Mapping[str, Any]) -> Connection:
        connection = self._connection = Connection(self._settings)
        _connections.add(connection)
        await connection.connect()
        return await self._reset(connection, inputs)

    async def _reset(self, connection: Connection, inputs: Mapping[str, Any]) -> Connection:
        if self._settings.reset is not None:
            await connection.call_hook(self._settings.reset, inputs)
        return connection

    async def _release(self) -> None:
        async with self._changing:
            connection, self._connection = self._connection, None
            turn, self._turn = self._turn, None
            try:
                if connection and turn and self._acquired and not connection.spoiled:
                    _idle.append(connection)
                elif connection:
                    await _close(connection)
            finally:
                if turn:
                    turn.release()


async def close_idle(settings: McpSettings) -> None:
    async def close() -> None:
        closing = [each for each in _idle if each.settings == settings]
        _idle[:] = [each for each in _idle if each not in closing]
        await asyncio.gather(*map(_close, closing))

    if _connections:
        await asyncio.shield(asyncio.wrap_future(submit(close())))


def _shared_as(settings: McpSettings) -> Hashable | None:
    """What runs take turns at; None if each has a server of its own, or there is no reset."""
    if settings.reset is None or callable(settings.server):
        return None
    if settings.command is None:
        return settings.url or id(settings.server)
    return (*settings.command, *settings.env.items(), settings.cwd, settings.processes)


async def _close(connection: Connection) -> None:
    await connection.aclose()
    _connections.discard(connection)


@cache
def _prepare_process() -> None:
    # Python would otherwise print the SDK's tracebacks, as for a server that prints a banner.
    logging.getLogger("mcp.client").addHandler(logging.NullHandler())

    async def close_all() -> None:
        await asyncio.gather(*map(_close, list(_connections)))

    # For a harness that nobody closed, and runs that were abandoned.
    atexit.register(lambda: _connections and submit(close_all()).result(CLOSE_SECONDS + 1))
