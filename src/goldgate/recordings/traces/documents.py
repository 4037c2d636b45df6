"""The chunks that a trace's retrievals returned."""

from collections.abc import Mapping, Sequence
from typing import Any

from goldgate.core.aliases import CONTEXT_NAMES
from goldgate.core.json_values import as_text
from goldgate.core.run import Context
from goldgate.recordings.calls import as_id
from goldgate.recordings.traces.content import span_attribute
from goldgate.recordings.traces.dialects import (
    OUTPUTS,
    decode_value,
    indexed_items,
    number_attribute,
)
from goldgate.recordings.traces.fields import first_value
from goldgate.recordings.traces.tree import SpanNode
from goldgate.tracing.span import Span

_SOURCES = (*CONTEXT_NAMES["document"], "file_name", "file_path", "url")


def retrieved_contexts(tree: Sequence[SpanNode]) -> list[Context] | None:
    """None without a retrieval, or if one does not say what it found."""
    found: dict[SpanNode, list[Context] | None] = {}
    outermost: dict[SpanNode | None, SpanNode] = {}
    for node in tree:
        if node.kind == "retrieval":
            # A retriever that wraps others has the last word on what was kept.
            outer = outermost[node] = outermost.get(node.retrieval, node)
            if found.get(outer) is None:
                found[outer] = _retrieved(node.span)
        elif node.kind == "rerank" and found and node.retrieval is None:
            kept = indexed_items(node.span.attributes, "reranker.output_documents")
            if kept:
                found[next(reversed(found))] = list(map(_context, kept))
    if not found:
        return [context for node in tree for context in _query_results(node.span)] or None
    if None in found.values():
        return None
    return [context for contexts in found.values() for context in contexts or ()]


def _retrieved(span: Span) -> list[Context] | None:
    if flattened := indexed_items(span.attributes, "retrieval.documents"):
        return list(map(_context, flattened))
    listed = decode_value(span_attribute(span, "gen_ai.retrieval.documents", *OUTPUTS))
    if isinstance(listed, dict):
        listed = first_value(listed, "documents", "output", "nodes")
    if isinstance(listed, list):
        return [_context(each if isinstance(each, dict) else {"text": each}) for each in listed]
    return _query_results(span) or None


def _query_results(span: Span) -> list[Context]:
    results = (event.attributes for event in span.events if event.name == "db.query.result")
    return [
        _context({**fields, "text": fields.get("db.query.result.document"), "document": None})
        for fields in results
    ]


def _context(given: Mapping[str, Any]) -> Context:
    inner = first_value(given, "kwargs", "node")
    given = {**given, **inner} if isinstance(inner, dict) else given
    fields = {key.rpartition(".")[2]: value for key, value in given.items()}
    metadata = decode_value(fields.get("metadata"))
    source = first_value((metadata if isinstance(metadata, dict) else {}) | fields, *_SOURCES)
    text = first_value(fields, *CONTEXT_NAMES["text"])
    chunk_id = first_value(fields, *CONTEXT_NAMES["id"])
    return Context(
        text=None if text is None else as_text(text),
        id=None if isinstance(chunk_id, list) else as_id(chunk_id),
        document=as_id(source),
        score=number_attribute(fields, "score"),
    )
