"""A trace's spans as a tree, however they are ordered, repeated or cut off."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass, replace

from goldgate.tracing.read.conventions import HIDDEN, Kind, span_kind
from goldgate.tracing.span import Span

# An event that holds what would otherwise be its span's attributes.
_DETAILS = "gen_ai.client.inference.operation.details"


@dataclass(slots=True, eq=False)
class SpanNode:
    span: Span
    kind: Kind
    depth: int = 0
    parent: "SpanNode | None" = None
    above: "SpanNode | None" = None
    """The nearest span around it whose kind is known."""
    actor: "SpanNode | None" = None
    """The nearest agent, model or tool span around it."""
    agent: "SpanNode | None" = None
    retrieval: "SpanNode | None" = None
    is_inner: bool = False
    """It ran within a tool, a retrieval or a guardrail, so the user never saw its words."""

    def outward(self) -> Iterator["SpanNode"]:
        """The spans around it, from the nearest."""
        node = self.above
        while node:
            yield node
            node = node.above

    def ancestors(self) -> Iterator["SpanNode"]:
        """As `outward`, with those of no known kind."""
        node = self.parent
        while node:
            yield node
            node = node.parent

    @property
    def is_orphan(self) -> bool:
        """Its parent was lost, has not ended, or is another service's."""
        return self.parent is None and self.span.parent_id is not None

    def overlaps(self, other: "SpanNode") -> bool:
        return self.span.start < other.span.end and other.span.start < self.span.end


def span_tree(spans: Iterable[Span]) -> list[SpanNode]:
    """Each span once, after its parent, with siblings in order of time.

    A span whose parent is missing is a root, and so is the earliest span of a cycle.
    """
    known = _joined(spans)
    in_time = sorted(known.values(), key=lambda span: (span.start, span.end))
    children: dict[str | None, list[Span]] = {}
    for span in in_time:
        children.setdefault(span.parent_id if span.parent_id in known else None, []).append(span)
    nodes: dict[str, SpanNode] = {}
    for root in (*children.get(None, ()), *in_time):
        waiting: list[tuple[Span, SpanNode | None]] = [(root, None)]
        while waiting:
            span, parent = waiting.pop()
            if span.span_id not in nodes:
                node = nodes[span.span_id] = _node(span, parent)
                waiting += [(child, node) for child in reversed(children.get(span.span_id, ()))]
    return list(nodes.values())


def _joined(spans: Iterable[Span]) -> dict[str, Span]:
    """A span may be exported twice, and its content may come apart from it, in log records."""
    parts: dict[str, list[Span]] = {}
    for span in spans:
        parts.setdefault(span.span_id, []).append(span)
    return {span_id: _whole(each) for span_id, each in parts.items()}


def _whole(parts: list[Span]) -> Span:
    span = parts[0]
    if len(parts) > 1:
        parts.sort(key=lambda part: (part.end, bool(part.name)))
        events = {repr(event): event for part in parts for event in part.events}
        span = replace(
            parts[-1],
            attributes={key: value for part in parts for key, value in part.attributes.items()},
            events=sorted(events.values(), key=lambda event: event.time),
        )
    for event in span.events:
        if event.name == _DETAILS:
            span = replace(span, attributes=event.attributes | span.attributes)
    shown = {key: value for key, value in span.attributes.items() if value not in HIDDEN}
    return span if len(shown) == len(span.attributes) else replace(span, attributes=shown)


def _node(span: Span, parent: SpanNode | None) -> SpanNode:
    kind = span_kind(span)
    if parent is None:
        return SpanNode(span, kind)
    return SpanNode(
        span,
        kind,
        parent.depth + 1,
        parent,
        above=parent.above if parent.kind == "other" else parent,
        actor=parent if parent.kind in ("agent", "model", "tool") else parent.actor,
        agent=parent if parent.kind == "agent" else parent.agent,
        retrieval=parent if parent.kind == "retrieval" else parent.retrieval,
        is_inner=parent.is_inner or parent.kind in ("tool", "retrieval", "rerank", "aside"),
    )
