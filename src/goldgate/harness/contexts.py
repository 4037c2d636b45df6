"""The chunks in a retrieval tool's result."""

import math
from typing import Any

from goldgate._util.field_aliases import CONTEXT_NAMES
from goldgate._util.json_values import as_text
from goldgate.core.run import TEXT_KEYS, Context
from goldgate.tools.protocol import parse_structured


def contexts_in(content: Any) -> list[Context]:
    """Read a list of chunks, an object that holds such a list, or a single chunk."""
    data = parse_structured(content)
    if isinstance(data, dict) and _first(data, TEXT_KEYS) is None:
        lists = [value for value in data.values() if isinstance(value, list)]
        data = max(lists, key=lambda items: len(as_text(items)), default=data)
    chunks = data if isinstance(data, list) else [data]
    return [_context(chunk) for chunk in chunks if chunk not in (None, "")]


def _context(chunk: Any) -> Context:
    if not isinstance(chunk, dict):
        return Context(as_text(chunk))
    about = chunk["metadata"] | chunk if isinstance(chunk.get("metadata"), dict) else chunk
    score = about.get("score")
    return Context(
        text=_first(chunk, TEXT_KEYS) or as_text(chunk),
        id=_first(about, (*CONTEXT_NAMES["id"], "chunk_id")),
        document=_first(about, (*CONTEXT_NAMES["document"], "doc")),
        score=score if isinstance(score, int | float) and math.isfinite(score) else None,
    )


def _first(chunk: dict[str, Any], keys: tuple[str, ...]) -> str | None:
    return next((str(chunk[key]) for key in keys if isinstance(chunk.get(key), str | int)), None)
