"""Offering tools as an MCP server."""

import asyncio
from collections.abc import AsyncIterator, Mapping
from contextlib import asynccontextmanager
from typing import TYPE_CHECKING, Any

from goldgate._util.json_values import as_text
from goldgate.core.errors import TargetError
from goldgate.core.tool_spec import ToolSpec
from goldgate.tools.local import Tools, as_toolset
from goldgate.tools.mcp.results import (
    BROKEN_KEY,
    JSON_KEY,
    TRANSIENT_KEY,
    VerbatimResult,
    VerbatimSpec,
)
from goldgate.tools.mcp.settings import require_sdk
from goldgate.tools.protocol import Executor, ToolResult, Toolset

if TYPE_CHECKING:
    from mcp.server import Server
    from mcp.types import CallToolResult, ListToolsResult, Tool

_RESET_PARAMETERS = {"type": "object", "properties": {"inputs": {"type": "object"}}}


def mcp_server(
    tools: Tools, *, name: str = "tools", reset: str | None = None, state: str | None = None
) -> "Server[Any]":
    """A server of the official SDK. `reset` and `state` name the hooks to add, if any."""
    require_sdk()
    from mcp.server import Server

    toolset = as_toolset(tools)

    @asynccontextmanager
    async def lifespan(_: object) -> AsyncIterator[_ServedTools]:
        served = _ServedTools(toolset, reset, state)
        try:
            yield served
        finally:
            await served.forget()

    async def list_tools(context: Any, _: object) -> "ListToolsResult":
        from mcp.types import ListToolsResult

        specs = await context.lifespan_context.specs()
        return ListToolsResult(tools=[_listed(spec) for spec in specs])

    async def call_tool(context: Any, call: Any) -> "CallToolResult":
        from mcp.types import CallToolResult, TextContent

        try:
            return _sent(await context.lifespan_context.call(call.name, call.arguments or {}))
        except TargetError as error:
            said = TextContent(text=str(error))
            return CallToolResult(content=[said], is_error=True, _meta={BROKEN_KEY: True})

    return Server(name, lifespan=lifespan, on_list_tools=list_tools, on_call_tool=call_tool)


def serve_mcp(server: "Server[Any]", *, port: int | None = None) -> None:
    """Serve on standard input and output, or at http://127.0.0.1:PORT/mcp, until stopped."""
    if port is not None:
        import uvicorn

        uvicorn.run(server.streamable_http_app(), host="127.0.0.1", port=port, log_level="warning")
        return

    from mcp.server.stdio import stdio_server

    async def serve() -> None:
        async with stdio_server() as (incoming, outgoing):
            await server.run(incoming, outgoing, server.create_initialization_options())

    asyncio.run(serve())


class _ServedTools:
    """The tools' one state, which lasts until the reset hook is called."""

    def __init__(self, toolset: Toolset, reset: str | None, state: str | None) -> None:
        self._toolset = toolset
        self._reset = reset
        self._state = state
        self._executor: Executor | None = None
        self._opening = asyncio.Lock()

    async def specs(self) -> list[ToolSpec]:
        specs = list((await self._opened({})).specs)
        if self._reset:
            specs.append(ToolSpec(self._reset, "Restore the first state.", _RESET_PARAMETERS))
        if self._state:
            specs.append(ToolSpec(self._state, "Report the present state.", read_only=True))
        return specs

    async def call(self, name: str, args: dict[str, Any]) -> ToolResult:
        if name == self._reset:
            await self.forget()
            await self._opened(args.get("inputs") or {})
            return ToolResult("done")
        executor = await self._opened({})
        if name == self._state:
            return ToolResult(await executor.state())
        return await executor.call(name, args)

    async def forget(self) -> None:
        executor, self._executor = self._executor, None
        if executor is not None:
            await executor.aclose()

    async def _opened(self, inputs: Mapping[str, Any]) -> Executor:
        async with self._opening:
            if self._executor is None:
                self._executor = await self._toolset.open(inputs)
            return self._executor


def _listed(spec: ToolSpec) -> "Tool":
    from mcp.types import Tool, ToolAnnotations

    if isinstance(spec, VerbatimSpec):
        listing = spec.mcp | {"name": spec.name, "inputSchema": spec.parameters}
        return Tool.model_validate(
            listing | ({"description": spec.description} if spec.description else {})
        )
    return Tool(
        name=spec.name,
        description=spec.description,
        input_schema=spec.parameters,
        annotations=ToolAnnotations(read_only_hint=spec.read_only, idempotent_hint=spec.idempotent),
    )


def _sent(result: ToolResult) -> "CallToolResult":
    from mcp.types import CallToolResult, TextContent

    if isinstance(result, VerbatimResult):
        return CallToolResult.model_validate(result.mcp)
    if result.error is not None:
        said = TextContent(text=result.error)
        return CallToolResult(
            content=[said], is_error=True, _meta={TRANSIENT_KEY: result.transient}
        )
    text = TextContent(text=as_text(result.content))
    if isinstance(result.content, dict):
        return CallToolResult(content=[text], structured_content=result.content)
    # Clients of earlier revisions refuse structured content that is not an object.
    return CallToolResult(content=[text], _meta={JSON_KEY: not isinstance(result.content, str)})
