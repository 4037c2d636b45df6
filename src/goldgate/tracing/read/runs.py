"""A trace as a Run."""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from functools import cache
from typing import Any

from pydantic import TypeAdapter, ValidationError

from goldgate._util.field_aliases import CONTEXT_NAMES
from goldgate._util.json_values import as_text, parsed_if_json
from goldgate.core.run import (
    AWAITING_APPROVAL,
    COMPLETED,
    USAGE_IS_TOTAL,
    Context,
    ModelCall,
    Run,
    ToolCall,
)
from goldgate.tracing.read.conventions import (
    CASE_ID,
    OUTPUTS,
    decode_value,
    indexed_items,
    number_attribute,
    span_error,
)
from goldgate.tracing.read.fields import NANOSECONDS, first_value
from goldgate.tracing.read.messages import (
    final_answer,
    smolagents_task,
    span_answer,
    span_attribute,
    span_query,
)
from goldgate.tracing.read.model_calls import (
    TracedModelCall,
    span_usage,
    total_usage_of_agents,
    traced_model_calls,
)
from goldgate.tracing.read.tool_calls import traced_tool_calls
from goldgate.tracing.read.tree import SpanNode, span_tree
from goldgate.tracing.span import Span
from goldgate.transcripts.fields import as_id
from goldgate.transcripts.runs import ENDINGS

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


_STATED: dict[str, Any] = {
    "termination": str,
    "declined": bool,
    "contexts": list[Context],
    "citations": list[str],
    "interim_texts": list[str],
}
_adapter = cache(TypeAdapter)


def run_from_goldgate_spans(tree: Sequence[SpanNode]) -> Run | None:
    """None unless Goldgate wrote all of this trace, so that nothing has to be inferred."""
    parts = [node for node in tree if node.kind != "other"]
    if not parts or parts[0].kind != "agent" or not _is_goldgate_span(parts[0].span):
        return None
    agent, *children = parts
    if any(node.above is not agent or node.kind not in ("model", "tool") for node in children):
        return None
    span = agent.span
    run = Run(
        query=_said(span, "gen_ai.input.messages"),
        answer=_said(span, "gen_ai.output.messages"),
        latency=max(0, span.end - span.start) / NANOSECONDS,
        error=span_error(span),
    )
    unknown = str(span.attributes.get("goldgate.unknown", ""))
    if "tool_calls" not in unknown:
        run.tool_calls = [_tool_call(node.span) for node in children if node.kind == "tool"]
    if "model_calls" not in unknown:
        run.model_calls = [_model_call(node.span) for node in children if node.kind == "model"]
    add_goldgate_attributes(run, span)
    return run


def add_goldgate_attributes(run: Run, span: Span) -> None:
    """What the conventions have no place for. Raises ValueError if it is malformed."""
    attributes = span.attributes
    if "goldgate.state" in attributes:
        run.state = decode_value(attributes["goldgate.state"])
    for name, kind in _STATED.items():
        if (value := attributes.get(f"goldgate.{name}")) is not None:
            try:
                value = _adapter(kind).validate_python(
                    value if kind is str else decode_value(value)
                )
            except ValidationError as error:
                problem = f"its goldgate.{name} is not valid: {error.errors()[0]['msg']}"
                raise ValueError(problem) from None
            setattr(run, name, value)


def _is_goldgate_span(span: Span) -> bool:
    """Some viewers do not give back a span's scope."""
    return span.scope == "goldgate" or "goldgate.attempt" in span.attributes


def _said(span: Span, key: str) -> str | None:
    match parsed_if_json(span.attributes.get(key)):
        case [{"parts": [{"content": str(text)}]}]:
            return text
    return None


def _model_call(span: Span) -> ModelCall:
    call = span_usage(span)
    match decode_value(span.attributes.get("gen_ai.response.finish_reasons")):
        case [str(reason)]:
            call.stop_reason = reason
    return call


def _tool_call(span: Span) -> ToolCall:
    attributes = span.attributes
    step = number_attribute(attributes, "goldgate.step")
    call = ToolCall(
        name=str(attributes.get("gen_ai.tool.name", span.name)),
        id=as_id(attributes.get("gen_ai.tool.call.id")),
        step=None if step is None else int(step),
        agent=as_id(attributes.get("gen_ai.agent.name")),
    )
    call.result = decode_value(attributes.get("gen_ai.tool.call.result"))
    if span_error(span) is not None:
        call.error = span.status_message or span_error(span)
    if (status := attributes.get("goldgate.tool.status")) in ("invalid", "blocked", "pending"):
        call.status = status
    if (arguments := attributes.get("gen_ai.tool.call.arguments")) is not None:
        if isinstance(named := parsed_if_json(arguments), dict):
            call.args = named
        else:
            call.raw_args = as_text(arguments)
    return call


_OF_A_REQUEST = ("http.request.method", "http.method", "http.route")


def split_turns(tree: Sequence[SpanNode]) -> list[Sequence[SpanNode]]:
    """Each turn's spans, after those around them. Most traces are one turn."""
    tops = [node for node in tree if node.kind != "other" and node.above is None]
    if len(tops) < 2 or not _are_turns(tops):
        return [tree]
    turns = {top: [*reversed(list(top.ancestors())), top] for top in tops}
    owners: dict[SpanNode | None, SpanNode] = {top: top for top in tops}
    for node in tree:
        if owner := owners.get(node.parent):
            owners[node] = owner
            turns[owner].append(node)
    return [turns[top] for top in sorted(tops, key=lambda top: top.span.start)]


def _are_turns(tops: Sequence[SpanNode]) -> bool:
    """Different agents are the steps of one piece of work, and one query twice is a retry."""
    if any(top.kind not in ("agent", "chain") for top in tops):
        return False
    cases = {as_id(top.span.attributes.get(CASE_ID)) for top in tops}
    if len(cases) > 1 and None not in cases:
        return True
    names = {(top.span.name, str(top.span.attributes.get("gen_ai.agent.name"))) for top in tops}
    if len(names) > 1 or _share_a_request(tops[0], tops[-1]):
        return False
    queries = {span_query(top.span) for top in tops}
    return len(queries) > 1 and None not in queries


def _share_a_request(first: SpanNode, last: SpanNode) -> bool:
    shared = set(first.ancestors()).intersection(last.ancestors())
    return any(not node.span.attributes.keys().isdisjoint(_OF_A_REQUEST) for node in shared)


CRASHED = "ERROR"
CUT_OFF = "CUT_OFF"

_WRAPPERS = ("agent", "chain")


def run_from_spans(spans: Iterable[Span]) -> Run:
    """The run that one trace records. What its spans leave out is None.

    Raises ValueError if a `goldgate.*` attribute is malformed.
    """
    return run_from_tree(span_tree(spans))


def run_from_tree(tree: Sequence[SpanNode]) -> Run:
    if own := run_from_goldgate_spans(tree):
        return own
    exchanges = traced_model_calls(tree)
    spoken = [each for each in exchanges if not each.node.is_inner]
    last = max(reversed(spoken), key=lambda each: each.node.span.end, default=None)
    tops = [node for node in tree if node.kind in _WRAPPERS and node.above is None]
    run = Run(
        query=next(filter(None, _queries(tree, tops, spoken)), None),
        interim_texts=_interim_texts(spoken) or None,
        tool_calls=traced_tool_calls(tree, exchanges),
        contexts=retrieved_contexts(tree),
        latency=_latency(tree),
    )
    _add_ending(run, tops, last)
    if run.termination != CRASHED and any(c.status == "pending" for c in run.tool_calls or ()):
        run.termination = AWAITING_APPROVAL
    if run.termination is None and last and _is_cut_off(tree, last):
        run.termination = CUT_OFF
    _add_usage(run, tree, exchanges)
    if agent := next((node for node in tree if node.kind == "agent"), None):
        add_goldgate_attributes(run, agent.span)
    return run


def _queries(
    tree: Sequence[SpanNode], tops: Sequence[SpanNode], spoken: Sequence[TracedModelCall]
) -> Iterator[str | None]:
    """From the outside in: a prompt holds more than the user's words."""
    first = spoken[0].node if spoken else None
    searches = [node for node in tree if node.kind == "retrieval" and not node.is_inner]
    opening = [*tops, *(reversed(list(first.outward())) if first else ()), *searches]
    for node in opening:
        if node.kind != "model" and (first is None or node.span.start <= first.span.start):
            yield span_query(node.span)
    yield from (smolagents_task(each.prompt) for each in spoken[:2])
    if spoken:
        yield from (span_query(node.span) for node in reversed(spoken[0].nodes))


def _add_ending(run: Run, tops: Sequence[SpanNode], last: TracedModelCall | None) -> None:
    ended = last.nodes[0].span.end if last else 0
    closing = sorted((n for n in tops if n.span.end >= ended), key=lambda node: -node.span.end)[:1]
    around = [node for node in last.node.outward() if node.kind in _WRAPPERS] if last else []
    outermost = next(iter(closing or around[-1:]), None)
    # Where no span is the agent's, the one around the model's stands for it.
    whole = outermost or (_root_above(last.node) if last else None)
    failure = span_error(whole.span) if whole else None
    if outermost:
        run.answer = span_answer(outermost.span)
    if run.answer is None and failure is None and last:
        answers = (span_answer(node.span) for node in reversed(around))
        run.answer = next(filter(None, answers), None) or final_answer(last.replies)
        failure = last.failure if run.answer is None else None
    if failure is not None:
        run.termination = CRASHED
        run.metadata["error"] = failure or "the agent's span ended in an error"
        return
    reason = last.call.stop_reason if last else None
    run.termination = ENDINGS.get(reason or "", None if run.answer is None else COMPLETED)
    if reason == "refusal" or (last and last.replies and last.replies[-1].refused):
        run.declined = True


def _root_above(node: SpanNode) -> SpanNode | None:
    return next((each for each in node.ancestors() if each.parent is None), None)


def _is_cut_off(tree: Sequence[SpanNode], last: TracedModelCall) -> bool:
    """A span is exported as it ends, so an agent that was killed leaves only its children."""
    top = _root_above(last.node) or last.node
    if not top.is_orphan or top.kind == "agent":
        return False
    ended = last.node.span.end
    return last.wants_tools or any(n.kind == "tool" and n.span.start >= ended for n in tree)


def _interim_texts(spoken: Sequence[TracedModelCall]) -> list[str]:
    asking = (each.replies or () for each in spoken if each.shows_calls)
    return [reply.text for replies in asking for reply in replies if reply.text]


def _latency(tree: Sequence[SpanNode]) -> float | None:
    """The agent's own time, without the server or the script around it."""
    spans = [node.span for node in tree if node.kind != "other"]
    spans = [span for span in spans if span.start or span.end]
    if not spans or not all(span.start and span.end for span in spans):
        return None
    return max(0, max(span.end for span in spans) - min(span.start for span in spans)) / NANOSECONDS


def _add_usage(run: Run, tree: Sequence[SpanNode], exchanges: Sequence[TracedModelCall]) -> None:
    run.model_calls = [each.call for each in exchanges if each.failure is None] or None
    is_counted = any(call.input_tokens is not None for call in run.model_calls or ())
    if not is_counted and (totals := total_usage_of_agents(tree)):
        run.model_calls = totals
        run.metadata[USAGE_IS_TOTAL] = True
