"""Tool calls between a model's terms and ours: names, ids and arguments."""

import json
import re
from collections.abc import Sequence
from dataclasses import replace
from typing import Any

from goldgate._util.json_values import parsed_if_json
from goldgate.core.fingerprint import fingerprint
from goldgate.files.parsed_values import is_too_deep
from goldgate.models.protocol import Request, ToolRequest

MAX_DEPTH = 64
"""Deeper arguments could be parsed, but not copied, stored or sent back."""

_LONGEST_NAME = 64
_FORBIDDEN = re.compile(r"[^A-Za-z0-9_-]")


def safe_name(name: str) -> str:
    """A name that every provider takes. The digest keeps `a.b` and `a_b` apart."""
    if 0 < len(name) <= _LONGEST_NAME and not _FORBIDDEN.search(name):
        return name
    digest = fingerprint(name, 8)
    return f"{_FORBIDDEN.sub('_', name)[: _LONGEST_NAME - len(digest) - 1]}_{digest}"


def read_call(name: Any, arguments: Any, call_id: Any) -> ToolRequest:
    """Arguments may come as JSON text or parsed. Whatever is no JSON object is malformed."""
    name, call_id = str(name or ""), str(call_id or "")
    raw = arguments if isinstance(arguments, str) else json.dumps(arguments, ensure_ascii=False)
    if arguments is None or not raw.strip():
        return ToolRequest(name, {}, call_id)
    parsed = parsed_if_json(raw)
    if isinstance(parsed, dict) and not is_too_deep(parsed, MAX_DEPTH):
        return ToolRequest(name, parsed, call_id)
    return ToolRequest(name, None, call_id, raw)


def replayed_args(call: ToolRequest) -> dict[str, Any]:
    """Servers reject a history whose arguments are no object, so malformed text is wrapped."""
    return {"invalid_json": call.raw_args or ""} if call.args is None else call.args


def restore_tool_names(
    calls: Sequence[ToolRequest], request: Request, *, cut: bool
) -> list[ToolRequest]:
    """A reply's calls under their tools' real names, each with an id new to the conversation."""
    names = {safe_name(tool.name): tool.name for tool in request.tools}
    taken = {call.id for message in request.messages for call in message.tool_calls}
    named = []
    for call in calls:
        call_id, number = call.id, len(taken)
        while not call_id or call_id in taken:
            number += 1
            call_id = f"call_{number}"
        taken.add(call_id)
        named.append(replace(call, name=names.get(call.name, call.name), id=call_id))
    if cut and named and named[-1].args is not None:
        # A provider closes the half-written object, which then looks like a whole call.
        named[-1] = replace(named[-1], args=None, raw_args=json.dumps(named[-1].args))
    return named
