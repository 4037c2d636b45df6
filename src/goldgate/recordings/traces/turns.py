"""The turns of a trace that a test runner, a script or a socket kept open for several."""

from collections.abc import Sequence

from goldgate.recordings.calls import as_id
from goldgate.recordings.traces.content import span_query
from goldgate.recordings.traces.dialects import CASE_ID
from goldgate.recordings.traces.tree import SpanNode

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
