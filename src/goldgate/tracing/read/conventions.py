"""What a span is, and where each convention puts its values."""

import ast
import json
import re
import warnings
from collections.abc import Mapping
from typing import Any, Literal

from goldgate._util.json_values import parsed_if_json
from goldgate.files.parsed_values import MAX_DEPTH, is_too_deep
from goldgate.tracing.read.fields import first_value
from goldgate.tracing.span import Span, SpanEvent

Kind = Literal["agent", "chain", "model", "tool", "retrieval", "rerank", "aside", "other"]
"""An `aside`, such as a guardrail, may call a model, but never gives the answer."""

INPUTS = (
    *("input.value", "traceloop.entity.input", "gen_ai.task.input", "ai.prompt"),
    *("langfuse.observation.input", "mlflow.spanInputs", "gen_ai.retrieval.query.text"),
)
OUTPUTS = (
    *("output.value", "traceloop.entity.output", "gen_ai.task.output"),
    *("langfuse.observation.output", "mlflow.spanOutputs"),
)
FINAL_OUTPUTS = ("final_result", "ai.response.object")
SESSIONS = (
    *("session.id", "gen_ai.conversation.id", "gcp.vertex.agent.session_id"),
    *("traceloop.association.properties.session_id", "traceloop.association.properties.thread_id"),
    *("ai.telemetry.metadata.sessionId", "langfuse.session.id"),
)
CASE_ID = "goldgate.case.id"
HIDDEN = ("__REDACTED__", "[REDACTED]", "<elided>", "<not serializable>", "<not specified>")

_KIND_ATTRIBUTES = (
    *("gen_ai.operation.name", "openinference.span.kind", "traceloop.span.kind"),
    *("llm.request.type", "langfuse.observation.type", "mlflow.spanType", "langsmith.span.kind"),
)
_NAMES: dict[Kind, str] = {
    "agent": "invoke_agent agent",
    "chain": "chain workflow task invoke_workflow execute_task invoke_graph invoke_swarm",
    "model": "chat text_completion generate_content llm completion generation chat_model",
    "tool": "execute_tool tool",
    "retrieval": "retrieval retrieve retriever vector_db_retrieve",
    "rerank": "reranker rerank",
    "aside": "guardrail evaluator",
    "other": "embedding embeddings create_agent prompt execute_event_loop_cycle",
}
_KINDS = {name: kind for kind, names in _NAMES.items() for name in names.split()}
_SIGNS: tuple[tuple[Kind, tuple[str, ...]], ...] = (
    ("tool", ("gen_ai.tool.name", "tool.name", "gcp.vertex.agent.tool_call_args")),
    ("agent", ("final_result", "all_messages_events", "pydantic_ai.all_messages", CASE_ID)),
    ("model", ("gcp.vertex.agent.llm_request", "gen_ai.request.model", "llm.model_name")),
    ("chain", (*INPUTS, *OUTPUTS)),
)
_CONTENT = frozenset(
    (*INPUTS, *OUTPUTS, *FINAL_OUTPUTS, CASE_ID, "gen_ai.input.messages", "gen_ai.output.messages")
)
_VERCEL = re.compile(r"ai\.(?:generate|stream)(?:Text|Object)(\.do\w+)?")
_CONTROL_FLOW = re.compile(
    r"(?:langgraph\.errors\.)?(GraphInterrupt|NodeInterrupt|ParentCommand)(?:[(:]|$)"
)
_PYTHON_LITERAL = re.compile(r"\{'|\[\{'")
_LONGEST_LITERAL = 100_000


def span_kind(span: Span) -> Kind:
    attributes = span.attributes
    if "ai.toolCall.name" in attributes:
        return "tool"
    if vercel := _VERCEL.match(str(attributes.get("ai.operationId", ""))):
        return "model" if vercel[1] else "agent"
    # ADK adds one span that sums up the calls made together.
    if span.name.startswith("execute_tool (merged"):
        return "other"
    for key in _KIND_ATTRIBUTES:
        if key in attributes and (kind := _KINDS.get(str(attributes[key]).strip('" ').lower())):
            return kind
    for kind, signs in _SIGNS:
        if not attributes.keys().isdisjoint(signs):
            return kind
    # The conventions let a provider name its own operations.
    if attributes.keys() >= {"gen_ai.operation.name", "gen_ai.usage.output_tokens"}:
        return "model"
    return "model" if any(event.name == "gen_ai.choice" for event in span.events) else "other"


def is_run_span(span: Span) -> bool:
    """False for a health check or a query of a database, and for an agent's bare outline."""
    kind = span_kind(span)
    if kind in ("agent", "chain"):
        has_failed = span_error(span) is not None
        return has_failed or bool(span.events) or not _CONTENT.isdisjoint(span.attributes)
    return kind in ("model", "tool", "retrieval") or any(map(_has_content, span.events))


def _has_content(event: SpanEvent) -> bool:
    """A log record may hold all the content of a span that has none."""
    return event.name.startswith("gen_ai.") or isinstance(event.attributes.get("input"), dict)


def decode_value(value: Any) -> Any:
    """The value that text spells, as JSON or as Python prints a dict; else the text."""
    if not isinstance(value, str):
        return value
    parsed = parsed_if_json(value)
    if parsed is value and _PYTHON_LITERAL.match(value):
        parsed = python_literal(value)
    too_deep = len(value) > 2 * MAX_DEPTH and is_too_deep(parsed)
    return value if too_deep else parsed


def python_literal(text: str) -> Any:
    """The text itself, unless it is a literal of the kinds that JSON has too."""
    if len(text) > _LONGEST_LITERAL:
        return text
    try:
        with warnings.catch_warnings(action="ignore"):
            return parsed_if_json(json.dumps(ast.literal_eval(text), allow_nan=False))
    except (ValueError, SyntaxError, TypeError, MemoryError, RecursionError):
        return text


def indexed_items(attributes: Mapping[str, Any], prefix: str) -> list[dict[str, Any]]:
    """The items of a list that was flattened to `PREFIX.N.key`, in numeric order."""
    items: dict[int, dict[str, Any]] = {}
    prefix += "."
    for key, value in attributes.items():
        if key.startswith(prefix):
            number, _, rest = key[len(prefix) :].partition(".")
            if number.isdecimal() and len(number) < 10:
                items.setdefault(int(number), {})[rest] = value
    return [items[number] for number in sorted(items)]


def number_attribute(attributes: Mapping[str, Any], *keys: str) -> float | None:
    """Some exporters write every value as text."""
    value = parsed_if_json(first_value(attributes, *keys))
    is_number = isinstance(value, int | float) and not isinstance(value, bool)
    return value if is_number and abs(value) < 2**63 else None


def control_flow(span: Span) -> str | None:
    """The name of the exception by which LangGraph hands off or pauses, if the span ended so."""
    said = span.attributes.get("error.type"), _exception(span).get("exception.type")
    found = (_CONTROL_FLOW.match(str(text)) for text in (*said, span.status_message))
    return next((each[1] for each in found if each), None)


def _exception(span: Span) -> Mapping[str, Any]:
    return next((each.attributes for each in span.events if each.name == "exception"), {})


def span_error(span: Span) -> str | None:
    """Why a span failed; empty if it does not say, and None if it did not fail."""
    attributes = span.attributes
    flagged = first_value(attributes, "gen_ai.tool.status", "tool.status") == "error"
    if span.status != "error" and not flagged and "error.type" not in attributes:
        return None
    if control_flow(span):
        return None
    raised = _exception(span)
    said = [str(raised[key]) for key in ("exception.type", "exception.message") if raised.get(key)]
    message = span.status_message.partition("Traceback (most recent call last)")[0].strip()
    return message or ": ".join(said) or str(attributes.get("error.type", ""))
