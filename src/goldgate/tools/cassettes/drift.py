"""How live tools differ from their descriptions in a cassette."""

import json
from collections.abc import Iterator, Sequence
from contextlib import aclosing
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from goldgate._util.concurrency import run_sync
from goldgate.core.fingerprint import digest
from goldgate.tools.cassettes.file import StoredTool, read_cassette
from goldgate.tools.cassettes.secrets import Redact, Scrubber, server_secrets
from goldgate.tools.local import Tools, as_toolset
from goldgate.tools.mcp.toolset import McpTools

_ABSENT: Any = object()
_UNORDERED = ("required", "enum", "type")


@dataclass(frozen=True, slots=True)
class Drift:
    """One difference. `place` is empty for a whole tool, else such as `parameters.required`."""

    tool: str
    change: str
    """`added`, `removed` or `changed`."""
    place: str = ""
    recorded: Any = None
    live: Any = None

    def __str__(self) -> str:
        if not self.place:
            return f"{self.tool}: the tool was {self.change}"
        was, now = (json.dumps(each, ensure_ascii=False) for each in (self.recorded, self.live))
        detail = {"added": f"was added: {now}", "removed": f"was removed: {was}"}
        return f"{self.tool}: {self.place} {detail.get(self.change, f'was {was}, and is {now}')}"


def tool_drift(tools: Tools, cassette: Path | str, *, redact: Redact | None = None) -> list[Drift]:
    """How the live tools' descriptions and schemas differ from the cassette's. None is called."""
    recorded = read_cassette(Path(cassette)).tools
    return differences(recorded, run_sync(_listed(tools, redact)))


async def _listed(tools: Tools, redact: Redact | None) -> list[StoredTool]:
    toolset, hooks = as_toolset(tools), set()
    if isinstance(toolset, McpTools):
        # Opening would call the reset hook, and a look at a live server must not clear it.
        hooks = {toolset.reset, toolset.state}
        toolset = toolset.model_copy(update={"reset": None})
    scrubber = Scrubber(server_secrets(toolset), redact)
    async with aclosing(toolset), aclosing(await toolset.open({})) as executor:
        return [StoredTool.of(spec, scrubber) for spec in executor.specs if spec.name not in hooks]


def differences(recorded: Sequence[StoredTool], live: Sequence[StoredTool]) -> list[Drift]:
    before, after = ({tool.name: tool for tool in tools} for tools in (recorded, live))
    found = []
    for name in before | after:
        if name not in before or name not in after:
            found.append(Drift(name, "added" if name in after else "removed"))
            continue
        pair = before[name], after[name]
        # Only the proxy keeps a server's whole listing, so only then is the rest comparable.
        whole = all(tool.mcp is not None for tool in pair)
        was, now = (
            {"description": tool.description, "parameters": tool.parameters}
            | ((whole and tool.mcp) or {})
            for tool in pair
        )
        found += _changes(name, (), was, now)
    return found


def _changes(tool: str, keys: tuple[str, ...], was: Any, now: Any) -> Iterator[Drift]:
    place = ".".join(keys)
    if was is _ABSENT:
        yield Drift(tool, "added", place, live=now)
    elif now is _ABSENT:
        yield Drift(tool, "removed", place, recorded=was)
    elif isinstance(was, dict) and isinstance(now, dict):
        for key in was | now:
            yield from _changes(tool, (*keys, key), was.get(key, _ABSENT), now.get(key, _ABSENT))
    elif _compared(keys[-1], was) != _compared(keys[-1], now):
        yield Drift(tool, "changed", place, was, now)


def _compared(key: str, value: Any) -> object:
    is_set = key in _UNORDERED and isinstance(value, list)
    return set(map(digest, value)) if is_set else digest(value)
