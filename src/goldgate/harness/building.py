"""From a suite file's declaration to a harness."""

from pathlib import Path
from typing import Any

from goldgate.core.errors import Fault, InputError
from goldgate.core.imports import import_object
from goldgate.files import read_text
from goldgate.files.encoding import named_encoding
from goldgate.harness.guards import WriteGuard
from goldgate.harness.harness import Harness
from goldgate.harness.spec import HarnessSettings
from goldgate.tools import PayloadCap, Retry
from goldgate.tools.mcp_settings import require_sdk


def build_harness(said: HarnessSettings, folder: Path) -> Harness:
    guards = [] if said.write_guard is None else [WriteGuard(said.write_guard)]
    wrappers: list[Any] = [PayloadCap(said.payload_cap)] if said.payload_cap else []
    wrappers += [Retry(said.retry)] if said.retry else []
    with named_encoding(said.encoding):
        prompt = read_text(folder / said.prompt_file) if said.prompt_file else said.prompt or ""
    return Harness(
        said.model,
        _tools(said, folder),
        prompt=prompt,
        limits=said.limits,
        guards=[*guards, *(import_object(name, folder) for name in said.guards)],
        wrappers=[*wrappers, *(import_object(name, folder) for name in said.wrappers)],
        quarantine=said.quarantine,
        retrieval=said.retrieval,
    )


def _tools(said: HarnessSettings, folder: Path) -> Any:
    if (mcp := said.mcp) is None:
        return import_object(said.tools, folder) if said.tools else ()
    require_sdk()
    if isinstance(mcp.server, str):
        return mcp.model_copy(update={"server": import_object(mcp.server, folder)})
    if mcp.command is None:
        return mcp
    cwd = (folder / (mcp.cwd or "")).resolve()
    if not cwd.is_dir():
        raise InputError(Fault(f"the MCP server's cwd, {cwd}, is not a folder", "Correct it."))
    return mcp.model_copy(update={"cwd": cwd})
