"""Tools under test control, served to any agent over MCP."""

import os
import socket
from collections.abc import AsyncIterator, Callable, Mapping
from dataclasses import dataclass, field, replace
from typing import TYPE_CHECKING, Any, ClassVar, TextIO

from goldgate._util.concurrency import in_thread, run_sync
from goldgate.core.errors import Fault, GoldgateError, InputError, TargetError, describe_exception
from goldgate.core.tool_spec import ToolSpec
from goldgate.tools.cassettes.secrets import Scrubber
from goldgate.tools.faults import ToolFaults
from goldgate.tools.mcp.results import VerbatimSpec
from goldgate.tools.mcp.toolset import McpTools
from goldgate.tools.protocol import Executor, ToolResult, Toolset
from goldgate.tools.wrappers import Invocation

if TYPE_CHECKING:
    from mcp.server import Server

_SHUTDOWN_SECONDS = 2


class Upstream(McpTools):
    """The server behind the proxy, whose listings and results are passed on as they are."""

    verbatim: ClassVar[bool] = True


@dataclass
class Proxy:
    """A toolset that injects the faults, and keeps count of what it could not answer."""

    tools: Toolset
    faults: ToolFaults | None
    scrubber: Scrubber
    report: Callable[[str], None]
    """Hears of each call that had no answer, since the agent may keep quiet about it."""
    calls: int = 0
    injected: int = 0
    unanswered: list[str] = field(default_factory=list)
    _first: Executor | None = None

    async def start(self) -> None:
        """Open the first conversation early, so that the user and not the agent hears of faults."""
        self._first = await self.tools.open({})
        if self.faults:
            self.faults.check_tools({spec.name: spec for spec in self._first.specs})

    async def open(self, inputs: Mapping[str, Any]) -> Executor:
        first, self._first = self._first, None
        if first is not None and not inputs:
            return _Conversation(self, first)
        if first is not None:
            await first.aclose()
        try:
            return _Conversation(self, await self.tools.open(inputs))
        except Exception as error:
            raise self.failure(error) from error

    async def aclose(self) -> None:
        first, self._first = self._first, None
        if first is not None:
            await first.aclose()
        await self.tools.aclose()

    def failure(self, error: Exception) -> TargetError:
        self.unanswered.append(self.scrubber.text(describe_exception(error)))
        self.report(self.unanswered[-1])
        return TargetError(self.unanswered[-1])


class _Conversation:
    def __init__(self, proxy: Proxy, inner: Executor) -> None:
        self._proxy = proxy
        self._inner = inner
        self._memory: dict[object, Any] = {}
        self._specs = {spec.name: _as_listed(spec, proxy.faults) for spec in inner.specs}
        self.specs = list(self._specs.values())

    async def call(self, name: str, args: dict[str, Any]) -> ToolResult:
        proxy = self._proxy
        proxy.calls += 1
        try:
            if proxy.faults is None or name not in self._specs:
                return await self._inner.call(name, args)
            asked = Invocation(self._specs[name], args, note=self._count, memory=self._memory)
            return await proxy.faults(asked, lambda _: self._inner.call(name, args))
        except Exception as error:
            raise proxy.failure(error) from error

    async def state(self) -> Any:
        try:
            return await self._inner.state()
        except GoldgateError as error:
            raise self._proxy.failure(error) from error

    async def aclose(self) -> None:
        await self._inner.aclose()

    def _count(self, kind: str, reason: str) -> None:
        self._proxy.injected += 1


def _as_listed(spec: ToolSpec, faults: ToolFaults | None) -> ToolSpec:
    """A client would refuse a damaged result for its schema, and the agent would never see it."""
    damages = faults is not None and faults.empty + faults.malformed + faults.oversized > 0
    if not (damages and isinstance(spec, VerbatimSpec)):
        return spec
    return replace(spec, mcp={key: spec.mcp[key] for key in spec.mcp if key != "outputSchema"})


def listen(host: str, port: int) -> socket.socket:
    family = socket.AF_INET6 if ":" in host else socket.AF_INET
    try:
        listener = socket.create_server((host, port), family=family)
    except OSError as error:
        problem = f"port {port} of {host} cannot be used ({error.strerror})"
        raise InputError(Fault(problem, "Give another --port, or 0 for any free one.")) from None
    listener.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
    return listener


def serve_http(server: "Server[Any]", listener: socket.socket) -> None:
    import uvicorn

    app = server.streamable_http_app(host=listener.getsockname()[0])
    config = uvicorn.Config(app, log_level="warning", timeout_graceful_shutdown=_SHUTDOWN_SECONDS)
    uvicorn.Server(config).run([listener])


def serve_stdio(server: "Server[Any]", wire: TextIO) -> None:
    """`wire` is the real standard output, which the command has put out of other code's reach."""
    import anyio
    from mcp.server.stdio import stdio_server

    async def serve(stream: TextIO) -> None:
        lines: Any = _input_lines()
        async with stdio_server(lines, anyio.wrap_file(stream)) as (incoming, outgoing):
            await server.run(incoming, outgoing, server.create_initialization_options())

    with open(wire.fileno(), "w", encoding="utf-8", newline="\n", closefd=False) as stream:
        run_sync(serve(stream))


async def _input_lines() -> AsyncIterator[str]:
    """The SDK's own reader cannot be abandoned, so a signal would wait for the next line."""
    # Never closed, as closing would wait for a read in progress too.
    stream = os.fdopen(os.dup(0), encoding="utf-8", errors="replace")
    while line := await in_thread(stream.readline):
        yield line
