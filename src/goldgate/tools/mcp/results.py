"""MCP's tools and results in our terms."""

import json
import re
from dataclasses import dataclass, field
from typing import TYPE_CHECKING, Any

from goldgate._util.imports import import_extra
from goldgate.core.errors import TargetError
from goldgate.core.tool_spec import ToolSpec
from goldgate.tools.protocol import ToolResult, parse_structured

if TYPE_CHECKING:
    from mcp.types import CallToolResult, Tool

TRANSIENT_KEY = "goldgate/transient"
"""In a result's `_meta`. MCP itself has no way to say that an error may pass."""
JSON_KEY = "goldgate/json"
"""In a result's `_meta`: the text is a JSON value, though not an object."""
BROKEN_KEY = "goldgate/broken"
"""In an error's `_meta`: the tool gave no answer at all, so the run cannot be judged."""

_PROTOCOL_META = "io.modelcontextprotocol/"
_TRANSIENT_WORDS = (
    r"(?i)\btimed? ?out|\btemporar(?:il)?y|\btransient|\btry again|\bservice (?:is )?unavailable"
    r"|\brate.?limit|\btoo many requests|\boverloaded|\bconnection (?:reset|refused)"
    r"|\b(?:http|status|code|error)\W{0,3}(?:429|50[234])\b"
)


@dataclass(frozen=True, slots=True)
class VerbatimSpec(ToolSpec):
    mcp: dict[str, Any] = field(default_factory=dict)
    """The rest of the server's listing."""


@dataclass(frozen=True, slots=True)
class VerbatimResult(ToolResult):
    mcp: dict[str, Any] = field(default_factory=dict)
    """The result as the server sent it."""


def verbatim_spec(listed: "Tool", spec: ToolSpec) -> VerbatimSpec:
    rest = _as_sent(listed, without={"name", "input_schema"})
    if spec.description:  # an empty one stays, to tell it from none
        del rest["description"]
    return VerbatimSpec(
        spec.name, spec.description, spec.parameters, spec.read_only, spec.idempotent, rest
    )


def verbatim_result(sent: "CallToolResult", name: str) -> VerbatimResult:
    read = read_result(sent, name)
    data = _as_sent(sent, without={"result_type", "meta"})
    # The protocol's own entries describe the connection, and the proxy's is another.
    if meta := {k: v for k, v in (sent.meta or {}).items() if not k.startswith(_PROTOCOL_META)}:
        data["_meta"] = meta
    return VerbatimResult(read.content, read.error, read.transient, data)


def read_verbatim(data: dict[str, Any], name: str) -> VerbatimResult:
    """Raises ValueError unless `data` is a tool's result."""
    import_extra("mcp", "mcp", "a cassette that the proxy recorded")
    from mcp.types import CallToolResult

    return verbatim_result(CallToolResult.model_validate(data), name)


def _as_sent(model: "Tool | CallToolResult", without: set[str]) -> dict[str, Any]:
    return model.model_dump(mode="json", by_alias=True, exclude_none=True, exclude=without)


def read_spec(listed: "Tool", *, trusted: bool, idempotent: bool) -> ToolSpec:
    hints = listed.annotations if trusted else None
    return ToolSpec(
        listed.name,
        listed.description or "",
        listed.input_schema,
        read_only=bool(hints and hints.read_only_hint),
        idempotent=idempotent or bool(hints and hints.idempotent_hint),
    )


def read_result(result: "CallToolResult", name: str) -> ToolResult:
    texts = [_text_of(block) for block in result.content]
    text, data = "\n".join(texts), result.structured_content
    if result.is_error and (result.meta or {}).get(BROKEN_KEY):
        raise TargetError(text)
    if result.is_error:
        # The official server's prefix says nothing, and a local tool's error would not have it.
        text = text.removeprefix(f"Error executing tool {name}: ")
        said = text or ("the tool failed" if data is None else json.dumps(data))
        return error_result(said, (result.meta or {}).get(TRANSIENT_KEY))
    if data is None:
        return ToolResult(json.loads(text) if (result.meta or {}).get(JSON_KEY) else text)
    if _is_boxed(data, texts):
        data = data["result"]
    if all(_could_be_copy(each, data) for each in texts):
        return ToolResult(data)
    return ToolResult({"text": text, "data": data})


def error_result(message: str, transient: object = None) -> ToolResult:
    if not isinstance(transient, bool):
        transient = re.search(_TRANSIENT_WORDS, message) is not None
    return ToolResult(None, message, transient)


def _text_of(block: Any) -> str:
    text = getattr(getattr(block, "resource", block), "text", None)
    if isinstance(text, str):
        return text
    address = getattr(getattr(block, "resource", block), "uri", None)
    return f"[{block.type}: {address}]" if address else f"[{block.type} not shown]"


def _is_boxed(data: Any, texts: list[str]) -> bool:
    """The official server puts a value that is no object under `result`, but not in its text."""
    is_box = isinstance(data, dict) and list(data) == ["result"]
    return is_box and [parse_structured(text) for text in texts] != [data]


def _could_be_copy(text: str, data: Any) -> bool:
    """Text beside structured content is usually the same again, whole or an item at a time."""
    if text == data or (isinstance(data, list) and text in data):
        return True
    try:
        json.loads(text)
    except (ValueError, RecursionError):
        return False
    return True
