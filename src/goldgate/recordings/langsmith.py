"""LangSmith's runs, as spans: exported, nested under `child_runs`, or as the SDK sends them."""

from collections.abc import Iterator, Mapping
from typing import Any

from goldgate._util.json_values import as_text
from goldgate.recordings.protocol import RecordingFile, RecordingFormat, laid_out_as
from goldgate.tracing.read.conventions import CASE_ID
from goldgate.tracing.read.fields import first_value, nanoseconds
from goldgate.tracing.read.messages import is_message
from goldgate.tracing.span import Span
from goldgate.transcripts.fields import as_id, model_call_of
from goldgate.transcripts.formats import read_messages

Data = dict[str, Any]


def _read(file: RecordingFile) -> Iterator[Span] | None:
    first = file.peek("run_type")
    if isinstance(first, Mapping) and "run_type" in first and first_value(first, "id", "run_id"):
        return _spans(file)
    return None


def _spans(file: RecordingFile) -> Iterator[Span]:
    runs: dict[str, Data] = {}
    for parts in file.read_each(_flattened):
        for part in parts:
            # The SDK sends a run's start and its end apart.
            runs.setdefault(part["id"], {}).update((k, v) for k, v in part.items() if v is not None)
    for run in runs.values():
        above, seen = run, {run["id"]}
        while not above.get("trace_id") and (parent := above.get("parent_run_id")) not in seen:
            if parent not in runs:
                break
            above = runs[parent]
            seen.add(parent)
        run["trace_id"] = first_value(above, "trace_id", "parent_run_id", "id")
    yield from file.read_each(_span, ((f"run {key}", run) for key, run in runs.items()))


@laid_out_as("LangSmith")
def _flattened(run: Data, place: str) -> list[Data]:
    ids = {
        "id": str(run.get("id") or run["run_id"]),
        "parent_run_id": as_id(run.get("parent_run_id")),
    }
    found = [run | ids]
    for child in run.get("child_runs") or ():
        found += _flattened({"parent_run_id": found[0]["id"], **child}, place)
    return found


@laid_out_as("LangSmith")
def _span(run: Data, place: str) -> Span:
    kind, inputs, outputs = run["run_type"], run.get("inputs"), run.get("outputs")
    metadata = (run.get("extra") or {}).get("metadata") or run.get("custom_metadata") or {}
    attributes = {
        "langsmith.span.kind": "prompt" if kind == "parser" else kind,
        "session.id": first_value(metadata, "thread_id", "session_id", "conversation_id"),
        "input.value": inputs or None,
        "output.value": outputs or None,
    }
    if kind == "tool":
        given = inputs.get("input") if inputs and inputs.keys() == {"input"} else None
        attributes |= {
            "tool.name": run["name"],
            "input.value": given if str(given).startswith("{") else inputs,
            "output.value": (outputs or {}).get("output", outputs or None),
        }
    elif kind == "llm":
        attributes |= _model_attributes(run, metadata)
    elif kind == "chain" and not run.get("parent_run_id"):
        attributes |= _agent_attributes(outputs or {})
    if not run.get("parent_run_id"):
        attributes[CASE_ID] = run.get("reference_example_id")
    return Span(
        trace_id=str(run["trace_id"]),
        span_id=run["id"],
        parent_id=run.get("parent_run_id"),
        name=str(run.get("name", "")),
        start=nanoseconds(run.get("start_time")),
        end=nanoseconds(run.get("end_time")),
        attributes={key: as_text(value) for key, value in attributes.items() if value is not None},
        status="error" if run.get("error") else "unset",
        status_message=str(run.get("error") or ""),
        scope="langsmith",
    )


def _agent_attributes(outputs: Data) -> Data:
    """An export of root runs alone still shows the calls, among the messages of the last turn."""
    messages = outputs.get("messages")
    if not isinstance(messages, list) or not all(
        isinstance(each, dict) and is_message(each) for each in messages
    ):
        return {}
    roles = [[read.role for read in read_messages(each)] for each in messages]
    start = max((at + 1 for at, each in enumerate(roles) if "user" in each), default=0)
    return {"langsmith.span.kind": "agent", "gen_ai.output.messages": messages[start:] or None}


def _model_attributes(run: Data, metadata: Data) -> Data:
    outputs = run.get("outputs") or {}
    reply = outputs.get("generations") or outputs
    while isinstance(reply, list):
        reply = reply[0]
    if "generations" in outputs:
        reply = reply.get("message") or {"role": "assistant", "content": reply.get("text")}
    is_readable = is_message(reply) or "choices" in reply
    replies = read_messages(reply) if is_readable else []
    call = (replies and replies[0].model_call) or model_call_of(outputs)
    counted = run.get("token_usage") or run
    return {
        "gen_ai.input.messages": (run.get("inputs") or {}).get("messages"),
        "gen_ai.output.messages": [reply] if is_readable else None,
        "gen_ai.response.model": (call and call.model) or metadata.get("ls_model_name"),
        "gen_ai.response.finish_reasons": replies[0].stop_reason if replies else None,
        "gen_ai.usage.input_tokens": (call and call.input_tokens)
        or counted.get("prompt_tokens")
        or None,
        "gen_ai.usage.output_tokens": (call and call.output_tokens)
        or counted.get("completion_tokens")
        or None,
        "gen_ai.usage.cache_read.input_tokens": call and call.cache_read_tokens,
        "gen_ai.usage.cost": (run.get("costs") or run).get("total_cost") or None,
    }


LANGSMITH = RecordingFormat(_read, gives_spans=True)
