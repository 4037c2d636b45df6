"""Connections to MCP servers, and the event loop on which they all live."""

import asyncio
import contextlib
import inspect
import os
import tempfile
import threading
from collections.abc import Coroutine, Mapping
from concurrent.futures import Future
from contextlib import AsyncExitStack
from typing import IO, TYPE_CHECKING, Any, TypeVar

from goldgate.core.errors import FatalTargetError, TargetError, describe_exception, did_you_mean
from goldgate.tools.mcp.results import error_result, read_result, verbatim_result
from goldgate.tools.mcp.settings import McpSettings
from goldgate.tools.protocol import ToolResult, as_json, parse_structured

if TYPE_CHECKING:
    from mcp import Client
    from mcp.types import Tool

_Result = TypeVar("_Result")

_starting = threading.Lock()
_loops: dict[int, asyncio.AbstractEventLoop] = {}
"""By process id, since a forked child has the loop but not its thread."""


def submit(work: Coroutine[Any, Any, _Result]) -> Future[_Result]:
    with _starting:
        loop = _loops.get(os.getpid())
        if loop is None:
            loop = _loops[os.getpid()] = asyncio.new_event_loop()
            threading.Thread(target=_serve, args=(loop,), name="goldgate-mcp", daemon=True).start()
    return asyncio.run_coroutine_threadsafe(work, loop)


async def on_host(work: Coroutine[Any, Any, _Result]) -> _Result:
    """Await `work` from any loop. Cancelling the caller cancels it."""
    return await asyncio.wrap_future(submit(work))


def _serve(loop: asyncio.AbstractEventLoop) -> None:
    while True:
        # An in-memory server that calls sys.exit() ends itself, not every connection.
        with contextlib.suppress(SystemExit):
            loop.run_forever()


MOST_PAGES = 1000
CLOSE_SECONDS = 10.0
_LOG_TAIL_BYTES = 2000


class Connection:
    """A task of its own holds the client, which must be left by the task that entered it."""

    def __init__(self, settings: McpSettings) -> None:
        self.settings = settings
        self.tools: dict[str, Tool] = {}
        self.spoiled = False
        """A call failed or was abandoned, so the next run must not have this connection."""
        self._ready: asyncio.Future[Client] = asyncio.get_running_loop().create_future()
        self._stop = asyncio.Event()
        self._log: IO[str] | None = None
        self._status: int | None = None
        self._holder = asyncio.create_task(self._hold())

    async def connect(self) -> None:
        seconds = self.settings.start_timeout
        either: list[asyncio.Future[Any]] = [self._ready, self._holder]
        await asyncio.wait(either, timeout=seconds, return_when="FIRST_COMPLETED")
        if self._holder.done():
            raise self._holder.result()
        if not self._ready.done():
            raise TargetError(f"the MCP server did not answer within {seconds:g} s{self._said()}")

    async def call(self, name: str, args: dict[str, Any]) -> ToolResult:
        from mcp.shared.exceptions import ConnectionClosedError, MCPError, SessionNotFoundError

        if name not in self.tools:
            return ToolResult(error=f"there is no tool '{name}'")
        self._status = None
        read = verbatim_result if self.settings.verbatim else read_result
        was_spoiled, self.spoiled = self.spoiled, True
        try:
            result: ToolResult = read(await self._ready.result().call_tool(name, args), name)
        except MCPError as error:
            if self._status or isinstance(error, ConnectionClosedError | SessionNotFoundError):
                raise self._lost(error, f"was lost during {name}") from error
            result = error_result(error.message)
        except Exception as error:
            raise self._lost(error, f"failed during {name}") from error
        self.spoiled = was_spoiled
        return result

    async def call_hook(self, name: str, inputs: Mapping[str, Any]) -> Any:
        """A hook gets those of the case's inputs that it names, or all of them as `inputs`."""
        named = self.tools[name].input_schema.get("properties", {})
        offered = {"inputs": dict(inputs), **inputs}
        args = as_json({key: value for key, value in offered.items() if key in named})
        try:
            result = await asyncio.wait_for(self.call(name, args), self.settings.start_timeout)
        except TimeoutError:
            result = ToolResult(error=f"no answer within {self.settings.start_timeout:g} s")
        if result.error is not None:
            raise TargetError(f"the MCP server's hook {name} failed: {result.error}")
        return parse_structured(result.content)

    async def aclose(self) -> None:
        if not self._stop.is_set():
            self._stop.set()
            if not self._ready.done():
                self._holder.cancel()
        await asyncio.wait([self._holder], timeout=CLOSE_SECONDS)

    async def _hold(self) -> TargetError:
        """Returns why the connection ended."""
        from mcp import Client

        async with AsyncExitStack() as files:
            try:
                async with AsyncExitStack() as stack:
                    server = await self._server(stack, files)
                    client = await stack.enter_async_context(Client(server, cache=None))
                    await self._list_tools(client)
                    self._ready.set_result(client)
                    await self._stop.wait()
            except (Exception, SystemExit) as error:
                self.spoiled = True
                return self._lost(error, "could not be reached")
            finally:
                self._log = None
        return TargetError("the connection to the MCP server was closed")

    async def _server(self, stack: AsyncExitStack, files: AsyncExitStack) -> Any:
        import httpx2
        from mcp.client.stdio import StdioServerParameters, stdio_client
        from mcp.client.streamable_http import streamable_http_client

        settings = self.settings
        if settings.command is not None:
            program, *args = settings.command
            self._log = files.enter_context(tempfile.TemporaryFile("a+"))  # noqa: SIM115
            process = StdioServerParameters(
                command=program, args=args, env=settings.env, cwd=settings.cwd
            )
            return stdio_client(process, errlog=self._log)
        if settings.url is not None:
            # The harness times each call itself.
            http = httpx2.AsyncClient(
                headers=settings.headers, timeout=None, event_hooks={"response": [self._see]}
            )
            await stack.enter_async_context(http)
            return streamable_http_client(
                settings.url,
                http_client=http,
                max_sse_event_size=None,
                keep_open_on_network_error=True,
            )
        return await _in_memory(settings.server)

    async def _see(self, response: Any) -> None:
        """The SDK reports a refused request as it would a tool's error, which blames the agent."""
        status = response.status_code
        if response.request.method == "POST" and (status in (401, 403, 429) or status > 500):
            self._status = status
        elif response.request.method == "POST" and status >= 400:
            await response.aread()
            self._status = None if b'"jsonrpc"' in response.content else status

    async def _list_tools(self, client: "Client") -> None:
        cursor = None
        for _ in range(MOST_PAGES):
            page = await client.list_tools(cursor=cursor)
            self.tools |= {each.name: each for each in page.tools}
            if (cursor := page.next_cursor) is None:  # an empty string is a cursor
                break
        else:
            raise TargetError(f"the MCP server's list of tools goes on past {MOST_PAGES:,} pages")
        for name in (self.settings.reset, self.settings.state, *self.settings.idempotent):
            if name is not None and name not in self.tools:
                hint = did_you_mean(name, self.tools)
                raise FatalTargetError(f"the MCP server has no tool '{name}'. {hint}".strip())

    def _lost(self, error: BaseException, what: str) -> TargetError:
        while isinstance(error, BaseExceptionGroup):
            error = error.exceptions[0]
        if isinstance(error, TargetError):
            return error
        if self._status in (401, 403):
            hint = "Check the credentials in its `headers`."
            return FatalTargetError(f"the MCP server answered HTTP {self._status}. {hint}")
        if self.settings.command and isinstance(error, OSError) and not self._ready.done():
            cause = f"{error.strerror}: {error.filename}"
            return FatalTargetError(f"the MCP server could not be started ({cause})")
        cause = f"HTTP {self._status}" if self._status else describe_exception(error)
        return TargetError(f"the MCP server {what} ({cause}){self._said()}")

    def _said(self) -> str:
        """The last line of the process's standard error, which usually names the cause."""
        if self._log is None:
            return ""
        descriptor = self._log.fileno()
        os.lseek(descriptor, max(0, os.fstat(descriptor).st_size - _LOG_TAIL_BYTES), os.SEEK_SET)
        lines = os.read(descriptor, _LOG_TAIL_BYTES).decode(errors="replace").strip().splitlines()
        return f"; it last said: {lines[-1].strip()}" if lines else ""


async def _in_memory(server: Any) -> Any:
    from mcp.server import MCPServer, Server

    if callable(server):
        server = server()
        server = await server if inspect.isawaitable(server) else server
    if not isinstance(server, MCPServer | Server):
        raise FatalTargetError(
            f"`server` is of type {type(server).__name__}. "
            "Give an MCPServer, or a function that makes one."
        )
    return server
