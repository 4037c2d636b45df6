"""A trace as a Run."""

from collections.abc import Iterable, Iterator, Sequence

from goldgate.core.run import COMPLETED, USAGE_IS_TOTAL, Run
from goldgate.recordings.traces.content import (
    final_answer,
    smolagents_task,
    span_answer,
    span_query,
)
from goldgate.recordings.traces.dialects import span_error
from goldgate.recordings.traces.documents import retrieved_contexts
from goldgate.recordings.traces.fields import NANOSECONDS
from goldgate.recordings.traces.models import (
    TracedModelCall,
    total_usage_of_agents,
    traced_model_calls,
)
from goldgate.recordings.traces.own import add_goldgate_attributes, run_from_goldgate_spans
from goldgate.recordings.traces.trajectory import traced_tool_calls
from goldgate.recordings.traces.tree import SpanNode, span_tree
from goldgate.recordings.transcripts import ENDINGS
from goldgate.tracing.span import Span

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
