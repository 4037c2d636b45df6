"""Tools for the harness: Python functions or an MCP server, and wrappers around their execution."""

from typing import TYPE_CHECKING

from goldgate._util.imports import lazy_exports
from goldgate.core.tool_spec import ToolSpec

if TYPE_CHECKING:
    from goldgate.tools.cassettes.drift import Drift, tool_drift
    from goldgate.tools.cassettes.recorder import RecordedTools
    from goldgate.tools.cassettes.replay import ReplayedTools
    from goldgate.tools.faults import ToolFaults
    from goldgate.tools.functions import tool
    from goldgate.tools.mcp.server import mcp_server, serve_mcp
    from goldgate.tools.mcp.toolset import McpTools
    from goldgate.tools.protocol import Executor, ToolError, ToolResult, Toolset, TransientToolError
    from goldgate.tools.wrappers import Invocation, PayloadCap, Retry

__all__ = [
    "Drift",
    "Executor",
    "Invocation",
    "McpTools",
    "PayloadCap",
    "RecordedTools",
    "ReplayedTools",
    "Retry",
    "ToolError",
    "ToolFaults",
    "ToolResult",
    "ToolSpec",
    "Toolset",
    "TransientToolError",
    "mcp_server",
    "serve_mcp",
    "tool",
    "tool_drift",
]

# Every command reads the settings that live here, and most need none of the rest.
__getattr__ = lazy_exports(
    __name__,
    {
        "cassettes.drift": ["Drift", "tool_drift"],
        "faults": ["ToolFaults"],
        "functions": ["tool"],
        "mcp.server": ["mcp_server", "serve_mcp"],
        "mcp.toolset": ["McpTools"],
        "protocol": ["Executor", "ToolError", "ToolResult", "Toolset", "TransientToolError"],
        "cassettes.recorder": ["RecordedTools"],
        "cassettes.replay": ["ReplayedTools"],
        "wrappers": ["Invocation", "PayloadCap", "Retry"],
    },
)
