"""A trace's spans as the lines of a tree."""

from collections.abc import Iterator, Sequence

from goldgate._util.phrasing import pluralize, truncate
from goldgate.report.prose import figure
from goldgate.report.sections import Tone
from goldgate.tracing.read.conventions import span_error
from goldgate.tracing.read.fields import NANOSECONDS
from goldgate.tracing.read.model_calls import span_usage
from goldgate.tracing.read.tree import SpanNode

_DEEPEST = 30
_LONGEST = 100


def span_lines(tree: Sequence[SpanNode], *, full: bool) -> Iterator[tuple[str, Tone]]:
    """Each line with its tone. Spans that say nothing of the agent need `full`."""
    shown = {node for node in tree if full or _matters(node)}
    around: list[int] = []
    for node in tree:
        while around and around[-1] >= node.depth:
            around.pop()
        if node in shown:
            failure = span_error(node.span)
            tone: Tone = "bad" if failure is not None else "muted" if node.kind == "other" else ""
            yield "  " * min(len(around), _DEEPEST) + _described(node, failure), tone
            around.append(node.depth)
    if hidden := len(tree) - len(shown):
        yield f"and {pluralize(hidden, 'other span')}, which --full shows", "muted"


def _matters(node: SpanNode) -> bool:
    return (
        node.kind != "other" or node.depth == 0 or (node.is_inner and node.span.status == "error")
    )


def _described(node: SpanNode, failure: str | None) -> str:
    span = node.span
    facts = [] if node.kind == "other" else [str(node.kind)]
    if span.start and span.end >= span.start:
        facts.append(figure((span.end - span.start) / NANOSECONDS, "seconds"))
    if node.kind == "model":
        usage = span_usage(span)
        if usage.input_tokens is not None and usage.output_tokens is not None:
            facts.append(f"{usage.input_tokens:,} in and {usage.output_tokens:,} out")
    if failure is not None:
        facts.append(f"failed: {_one_line(failure)}" if failure else "failed")
    name = _one_line(span.name) or "(log record)"
    return f"{name}  ({', '.join(facts)})" if facts else name


def _one_line(text: str) -> str:
    return truncate(" ".join(text.split()), _LONGEST)
