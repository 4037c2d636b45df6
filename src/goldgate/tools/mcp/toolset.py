"""An MCP server as a source of tools."""

from collections.abc import Mapping
from typing import Any

from goldgate.tools.mcp.executor import McpExecutor, close_idle
from goldgate.tools.mcp.settings import McpSettings
from goldgate.tools.protocol import Executor


class McpTools(McpSettings):
    """An MCP server, given by exactly one of `command`, `url` and `server`."""

    async def open(self, inputs: Mapping[str, Any]) -> Executor:
        return await McpExecutor.open(self, inputs)

    async def aclose(self) -> None:
        await close_idle(self)
