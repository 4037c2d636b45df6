"""The calls of a model in a trace, each once, although several spans may report it."""

from collections.abc import Sequence
from dataclasses import dataclass, fields
from functools import cached_property
from typing import Any

from goldgate.core.run import ModelCall
from goldgate.tracing.read.conventions import OUTPUTS, decode_value, number_attribute, span_error
from goldgate.tracing.read.fields import first_value
from goldgate.tracing.read.messages import (
    input_messages,
    output_messages,
    parse_messages,
    span_answer,
)
from goldgate.tracing.read.tree import SpanNode
from goldgate.tracing.span import Span
from goldgate.transcripts.messages import Message

_MODELS = ("gen_ai.response.model", "llm.model_name", "gen_ai.request.model", "ai.model.id")
_COUNTS = {
    "input_tokens": (
        *("gen_ai.usage.input_tokens", "gen_ai.usage.prompt_tokens", "llm.token_count.prompt"),
        *("ai.usage.inputTokens", "ai.usage.promptTokens", "gen_ai.aggregated_usage.input_tokens"),
    ),
    "output_tokens": (
        *("gen_ai.usage.output_tokens", "gen_ai.usage.completion_tokens"),
        *("llm.token_count.completion", "ai.usage.outputTokens", "ai.usage.completionTokens"),
        "gen_ai.aggregated_usage.output_tokens",
    ),
    "cache_read_tokens": (
        *("gen_ai.usage.cache_read.input_tokens", "gen_ai.usage.cache_read_input_tokens"),
        *("llm.token_count.prompt_details.cache_read", "ai.usage.cachedInputTokens"),
    ),
    "cache_write_tokens": (
        *("gen_ai.usage.cache_creation.input_tokens", "gen_ai.usage.cache_write.input_tokens"),
        *("gen_ai.usage.cache_creation_input_tokens", "gen_ai.usage.cache_write_input_tokens"),
        "llm.token_count.prompt_details.cache_write",
    ),
}
_COSTS = ("goldgate.cost", "operation.cost", "llm.cost.total", "gen_ai.usage.cost")
_STOP_REASONS = (
    *("gen_ai.response.finish_reasons", "gen_ai.completion.0.finish_reason"),
    *("llm.finish_reason", "ai.response.finishReason"),
)
_WANTS_TOOLS = ("tool_call", "tool_calls", "tool-calls", "tool_use", "function_call")
_MOST_AT_ONCE = 32
_FIELDS = tuple(each.name for each in fields(ModelCall))


@dataclass
class TracedModelCall:
    """One call of a model, and the spans that report it, from the innermost."""

    nodes: list[SpanNode]
    call: ModelCall
    replies: list[Message] | None = None

    @property
    def node(self) -> SpanNode:
        return self.nodes[-1]

    @cached_property
    def prompt(self) -> list[Message] | None:
        return next(
            filter(None, (input_messages(node.span) for node in reversed(self.nodes))), None
        )

    @property
    def failure(self) -> str | None:
        """A call that failed gave nothing, and is usually tried again."""
        gave_nothing = not self.replies and self.call.input_tokens is None
        return span_error(self.nodes[0].span) if gave_nothing else None

    @property
    def shows_calls(self) -> bool:
        return any(reply.calls for reply in self.replies or ())

    @property
    def wants_tools(self) -> bool:
        """Without content, the finish reason may still tell."""
        return self.shows_calls or self.call.stop_reason in _WANTS_TOOLS

    def absorb(self, node: SpanNode, call: ModelCall) -> None:
        self.nodes.append(node)
        self.replies = self.replies or _replies(node.span)
        for name in _FIELDS:
            if getattr(self.call, name) is None:
                setattr(self.call, name, getattr(call, name))


def traced_model_calls(tree: Sequence[SpanNode]) -> list[TracedModelCall]:
    """In order of time. A model span around a single other is the same call, seen from outside."""
    within: dict[SpanNode | None, list[TracedModelCall]] = {}
    for node in reversed(tree):
        if node.kind != "model":
            continue
        call, inner = span_usage(node.span), within.pop(node, [])
        succeeded = [each for each in inner if each.failure is None]
        if len(succeeded) == 1:
            succeeded[0].absorb(node, call)
        elif not inner:
            inner = [TracedModelCall([node], call, _replies(node.span))]
        outer = node.actor if node.actor and node.actor.kind == "model" else None
        within.setdefault(outer, []).extend(inner)
    found = within.get(None, [])[::-1]
    found.sort(key=lambda each: each.nodes[0].span.start)
    kept: list[TracedModelCall] = []
    for each in found:
        around = [other for other in kept[-_MOST_AT_ONCE:] if _is_echo(other, each)]
        if not around:
            kept.append(each)
            continue
        # Of calls made side by side, the one that fits most tightly.
        first = min(around, key=lambda other: other.node.span.end - other.node.span.start)
        first.absorb(each.node, each.call)
        if first.nodes[-2].depth > each.node.depth:  # Only that one shows whose call it was.
            first.nodes.insert(0, first.nodes.pop())
    for each in kept:
        if each.call.stop_reason is None and each.replies:
            each.call.stop_reason = each.replies[-1].stop_reason
    return kept


def _is_echo(first: TracedModelCall, second: TracedModelCall) -> bool:
    """Two libraries that do not share a context report one call side by side."""
    if not first.node.overlaps(second.node):
        return False
    if any(_library(node.span) == _library(second.node.span) for node in first.nodes):
        return False
    counts = [(each.call.input_tokens, each.call.output_tokens) for each in (first, second)]
    if None not in (*counts[0], *counts[1]):
        return counts[0] == counts[1]
    # A streamed call may have no counts.
    return any(_said(first)) and _said(first) == _said(second)


def _library(span: Span) -> str:
    """Some exports leave out the scope, but each library names its spans in its own way."""
    return span.scope or span.name


def _said(exchange: TracedModelCall) -> tuple[str, list[tuple[str, Any]]]:
    replies = exchange.replies or ()
    calls = [(call.name, call.args or {}) for reply in replies for call in reply.calls]
    return "".join(reply.text or "" for reply in replies), calls


def is_same_model_call(outer: Span, inner: Span) -> bool:
    """Whether a span that is alone in its trace reports the call that another trace's does."""
    if not outer.start <= inner.start < inner.end <= outer.end:
        return False
    first, second = (
        TracedModelCall([SpanNode(span, "model")], span_usage(span), _replies(span))
        for span in (outer, inner)
    )
    return _is_echo(first, second)


def _replies(span: Span) -> list[Message] | None:
    """Without messages, the provider's whole reply or its bare text may be there."""
    replies = output_messages(span)
    # OpenInference leaves out arguments that are empty.
    if replies and all(call.args is not None for each in replies for call in each.calls):
        return replies
    output = decode_value(first_value(span.attributes, *OUTPUTS))
    if isinstance(output, dict) and not output.keys().isdisjoint(("choices", "role", "usage")):
        whole = parse_messages(output, "assistant")
        if whole and (whole[0].calls or (whole[0].text and not replies)):
            return whole
    if replies:
        return replies
    text = span_answer(span) if isinstance(output, str) else None
    return [Message("assistant", text)] if text else None


def span_usage(span: Span) -> ModelCall:
    attributes = span.attributes
    counts: dict[str, Any] = {}
    for name, keys in _COUNTS.items():
        if (count := number_attribute(attributes, *keys)) is not None and count >= 0:
            counts[name] = int(count)
    # The conventions count cached tokens in the input, but some pass on Anthropic's own figure.
    cached = counts.get("cache_read_tokens", 0) + counts.get("cache_write_tokens", 0)
    if counts.get("input_tokens", cached) < cached:
        counts["input_tokens"] += cached
    reason = decode_value(first_value(attributes, *_STOP_REASONS))
    if isinstance(reason, list | tuple):
        reason = reason[0] if reason else None
    model = first_value(attributes, *_MODELS)
    return ModelCall(
        model=str(model) if model and model != "unknown" else None,
        cost=number_attribute(attributes, *_COSTS),
        stop_reason=str(reason).lower() if reason else None,
        **counts,
    )


def total_usage_of_agents(tree: Sequence[SpanNode]) -> list[ModelCall]:
    """The usage on the outermost agent spans that report any, for want of the calls' own."""
    totals = []
    counted: set[SpanNode | None] = set()
    for node in tree:
        if node.above in counted:
            counted.add(node)
        elif node.kind in ("agent", "chain", "model"):
            usage = span_usage(node.span)
            if usage.input_tokens is not None:
                totals.append(usage)
                counted.add(node)
    return totals
