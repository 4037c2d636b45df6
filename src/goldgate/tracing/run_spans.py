"""A Run as spans: `invoke_agent` for each turn, over `chat MODEL` and `execute_tool NAME`.

Spans are built from the finished Run, so that they hold nothing that redaction removed from it.
"""

import dataclasses
import os
from collections.abc import Sequence
from typing import Any

from goldgate._util.json_values import json_text
from goldgate._util.serialization import to_data
from goldgate.core.results import Outcome
from goldgate.core.run import ModelCall, Run, ToolCall
from goldgate.core.score import Score
from goldgate.models.providers import provider_of
from goldgate.tracing.span import Span, SpanEvent
from goldgate.tracing.timeline import AGENT, Part, Timeline

Attributes = dict[str, Any]

CONTENT = frozenset(
    (
        *("gen_ai.input.messages", "gen_ai.output.messages", "gen_ai.evaluation.explanation"),
        *("gen_ai.tool.call.arguments", "gen_ai.tool.call.result", "goldgate.interim_texts"),
        *("goldgate.state", "goldgate.contexts", "goldgate.citations"),
    )
)
"""What is left out when content is switched off."""

_SEMCONV_NAMES = {"bedrock": "aws.bedrock"}
"""Providers that OpenTelemetry's conventions call by another name."""


def agent_attributes(run: Run) -> Attributes:
    contexts = None if run.contexts is None else [to_data(each) for each in run.contexts]
    unknown = [key for key in ("tool_calls", "model_calls") if getattr(run, key) is None]
    return _known(
        {
            "gen_ai.operation.name": "invoke_agent",
            "gen_ai.input.messages": _said("user", run.query),
            "gen_ai.output.messages": _said("assistant", run.answer),
            "goldgate.termination": run.termination,
            "goldgate.declined": run.declined,
            "goldgate.state": _json(run.state),
            "goldgate.contexts": _json(contexts),
            "goldgate.citations": _json(run.citations),
            "goldgate.interim_texts": _json(run.interim_texts),
            "goldgate.unknown": unknown or None,
            "error.type": "run_error" if run.error else None,
        }
    )


def chat_attributes(call: ModelCall) -> Attributes:
    provider = provider_of(call.model or "")
    return _known(
        {
            "gen_ai.operation.name": "chat",
            "gen_ai.provider.name": provider and _SEMCONV_NAMES.get(provider, provider),
            "gen_ai.request.model": call.model,
            "gen_ai.response.finish_reasons": call.stop_reason and [call.stop_reason],
            "gen_ai.usage.input_tokens": call.input_tokens,
            "gen_ai.usage.output_tokens": call.output_tokens,
            "gen_ai.usage.cache_read.input_tokens": call.cache_read_tokens,
            "gen_ai.usage.cache_creation.input_tokens": call.cache_write_tokens,
            "goldgate.cost": call.cost,
        }
    )


def tool_attributes(call: ToolCall) -> Attributes:
    failure = "tool_error" if call.status == "executed" else call.status
    return _known(
        {
            "gen_ai.operation.name": "execute_tool",
            "gen_ai.tool.name": call.name,
            "gen_ai.tool.call.id": call.id,
            "gen_ai.tool.call.arguments": _json(call.args) or call.raw_args,
            "gen_ai.tool.call.result": _json(call.result),
            "gen_ai.agent.name": call.agent,
            "goldgate.tool.status": call.status,
            "goldgate.step": call.step,
            "error.type": None if call.error is None else failure,
        }
    )


def score_attributes(name: str, score: Score) -> Attributes:
    return _known(
        {
            "gen_ai.evaluation.name": name,
            "gen_ai.evaluation.score.value": None if score.value is None else float(score.value),
            "gen_ai.evaluation.score.label": score.status,
            "gen_ai.evaluation.explanation": score.reason or None,
            "goldgate.unit": score.unit,
            "goldgate.decides": score.decides,
            "goldgate.failure": score.failure,
        }
    )


def _said(role: str, text: str | None) -> str | None:
    message = {"role": role, "parts": [{"type": "text", "content": text}]}
    return None if text is None else _json([message])


def _json(value: Any) -> str | None:
    return None if value is None else json_text(value)


def _known(attributes: Attributes) -> Attributes:
    return {key: value for key, value in attributes.items() if value is not None}


SCOPE = "goldgate"

_TICK = 1000
"""Nanoseconds between parts whose order is known and whose times are not."""


def turn_spans(run: Run, timeline: Timeline) -> dict[Part, Span]:
    """One trace, the agent's span first and the others in order."""
    agent = Span(os.urandom(16).hex(), os.urandom(8).hex(), name="invoke_agent", scope=SCOPE)
    agent.start, agent.attributes = timeline.start, agent_attributes(run)
    _fail(agent, run.error)
    spans, now = {AGENT: agent}, timeline.start
    for part in _in_order(run):
        span = spans[part] = Span(agent.trace_id, os.urandom(8).hex(), agent.span_id, scope=SCOPE)
        span.start, span.end = timeline.parts.get(part, (now + _TICK, now + _TICK))
        now = span.end
        if part[0] == "chat":
            model_call = (run.model_calls or [])[part[1]]
            span.name = f"chat {model_call.model or ''}".strip()
            span.attributes = chat_attributes(model_call)
        else:
            call = (run.tool_calls or [])[part[1]]
            span.name, span.attributes = (
                f"execute_tool {call.name}",
                tool_attributes(call),
            )
            _fail(span, call.error)
    agent.end = max(now, agent.start + round((run.latency or 0) * 1e9))
    return spans


def run_spans(run: Run, outcome: Outcome, timelines: Sequence[Timeline]) -> list[Span]:
    """A scored run. The first timeline is the run's own, and any others are a harness's turns."""
    turns = list(run.turns) or [run]
    # A fixture gives its state, or its failure, to the whole conversation.
    turns[-1] = dataclasses.replace(turns[-1], state=run.state, error=run.error)
    labels = {"goldgate.case.id": outcome.case_id, "goldgate.attempt": outcome.attempt}
    if run.turns:
        labels["gen_ai.conversation.id"] = os.urandom(16).hex()
    timed = timelines[1:] if len(timelines) == len(turns) + 1 else None
    spans: list[Span] = []
    now = timelines[0].start
    for number, turn in enumerate(turns):
        timeline = timed[number] if timed and _fits(timed[number], turn) else Timeline(now)
        agent, *children = turn_spans(turn, timeline).values()
        agent.attributes |= labels
        spans += [agent, *children]
        now = agent.end + _TICK
    agent.attributes |= {"goldgate.status": outcome.status, "goldgate.phase": outcome.phase}
    agent.events = [
        SpanEvent("gen_ai.evaluation.result", score_attributes(name, score), agent.end)
        for name, score in outcome.scores.items()
    ]
    return spans


def remove_content(span: Span) -> None:
    """An error's text goes too, as it may quote anything."""
    span.status_message = ""
    for held in (span.attributes, *(event.attributes for event in span.events)):
        for key in CONTENT.intersection(held):
            del held[key]


def _in_order(run: Run) -> list[Part]:
    """The calls of step N follow the Nth model call, and tool calls keep their order."""
    chats, made = len(run.model_calls or ()), 0
    parts: list[Part] = []
    for index, call in enumerate(run.tool_calls or ()):
        while made < min(chats, call.step or 1):
            parts.append(("chat", made))
            made += 1
        parts.append(("tool", index))
    parts += [("chat", index) for index in range(made, chats)]
    return parts


def _fits(timeline: Timeline, turn: Run) -> bool:
    """A function that calls a harness may report other calls than the harness made."""
    return timeline.parts.keys() <= set(_in_order(turn))


def _fail(span: Span, error: str | None) -> None:
    if error is not None:
        span.status, span.status_message = "error", error
