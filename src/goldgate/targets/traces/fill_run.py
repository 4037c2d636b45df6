"""Filling in from its spans what a target's reply left unknown."""

import dataclasses
from collections.abc import Sequence

from goldgate.core.errors import TargetError
from goldgate.core.run import SPANS_UNUSED, USAGE_IS_TOTAL, Run
from goldgate.targets.replies import RUN_KEYS, run_from_mapping
from goldgate.targets.serialization import snapshot
from goldgate.tracing.span import Span

_ROOT = "0" * 15 + "1"
_SILENT = (
    "its spans show neither tool calls nor that there were none. Instrument the agent's model "
    "and tools, with their content"
)


def read_spans(spans: Sequence[Span]) -> Run:
    """One call may have made several traces. Raises ValueError if they cannot be read."""
    from goldgate.tracing.read import run_from_spans

    trace, known = spans[0].trace_id, {span.span_id for span in spans}
    joined = [
        dataclasses.replace(
            span, trace_id=trace, parent_id=span.parent_id if span.parent_id in known else _ROOT
        )
        for span in spans
    ]
    start, end = min(span.start for span in spans), max(span.end for span in spans)
    return run_from_spans([Span(trace, _ROOT, None, "target", start, end), *joined])


def lacks_model_names(run: Run) -> bool:
    """Strands' results, for one, give the tokens of each call and no name to price them by."""
    return bool(run.model_calls) and not any(c.model or c.cost for c in run.model_calls or ())


def fill_from_spans(run: Run, spans: Sequence[Span]) -> None:
    """What the target returned stands, even if it is empty. The answer is always its own."""
    lacking = [key for key in RUN_KEYS if key != "answer" and getattr(run, key) is None]
    try:
        heard = read_spans(spans)
        # Spans tell each model call, where a reply's `usage` gave only their sum.
        if heard.model_calls and "usage" in run.metadata and run.metadata.pop(USAGE_IS_TOTAL, None):
            lacking.append("model_calls")
        # As a reply is read, so that whatever is scored can also be stored.
        vetted = run_from_mapping(
            snapshot({k: getattr(heard, k) for k in lacking}) | {"answer": ""}
        )
    except (ValueError, TargetError) as error:
        explain_missing(run, f"its spans could not be read: {error}")
        return
    for key in lacking:
        setattr(run, key, getattr(vetted, key))
    if lacks_model_names(run) and len(heard.model_calls or ()) == len(run.model_calls or ()):
        for call, named in zip(run.model_calls or (), heard.model_calls or (), strict=True):
            call.model = named.model
    if "model_calls" in lacking and heard.metadata.get(USAGE_IS_TOTAL):
        run.metadata[USAGE_IS_TOTAL] = True
    explain_missing(run, _SILENT)


def explain_missing(run: Run, problem: str) -> None:
    if run.tool_calls is None:
        run.metadata.setdefault(SPANS_UNUSED, problem)
