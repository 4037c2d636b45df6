"""A run's hooks, applied next to the tools so that every wrapper and guard stands outside them."""

from dataclasses import replace

from goldgate.core.context import HarnessHooks
from goldgate.tools import Invocation, ToolResult
from goldgate.tools.protocol import as_json
from goldgate.tools.wrappers import Proceed


def with_hooks(execute: Proceed, hooks: HarnessHooks) -> Proceed:
    async def hooked(invocation: Invocation) -> ToolResult:
        content = hooks.before_tool(invocation.spec, invocation.note)
        result = await execute(invocation) if content is None else ToolResult(content)
        if result.error is not None:
            return result
        content = hooks.after_tool(as_json(result.content), invocation.note)
        return result if content is None else replace(result, content=content)

    return hooked
