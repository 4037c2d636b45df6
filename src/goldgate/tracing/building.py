"""A Run as spans: `invoke_agent` for each turn, over `chat MODEL` and `execute_tool NAME`.

Spans are built from the finished Run, so that they hold nothing that redaction removed from it.
"""

import dataclasses
import os
from collections.abc import Sequence

from goldgate.core.results import Outcome
from goldgate.core.run import Run
from goldgate.tracing import attributes
from goldgate.tracing.span import Span, SpanEvent
from goldgate.tracing.timeline import AGENT, Part, Timeline

SCOPE = "goldgate"

_TICK = 1000
"""Nanoseconds between parts whose order is known and whose times are not."""


def turn_spans(run: Run, timeline: Timeline) -> dict[Part, Span]:
    """One trace, the agent's span first and the others in order."""
    agent = Span(os.urandom(16).hex(), os.urandom(8).hex(), name="invoke_agent", scope=SCOPE)
    agent.start, agent.attributes = timeline.start, attributes.agent_attributes(run)
    _fail(agent, run.error)
    spans, now = {AGENT: agent}, timeline.start
    for part in _in_order(run):
        span = spans[part] = Span(agent.trace_id, os.urandom(8).hex(), agent.span_id, scope=SCOPE)
        span.start, span.end = timeline.parts.get(part, (now + _TICK, now + _TICK))
        now = span.end
        if part[0] == "chat":
            model_call = (run.model_calls or [])[part[1]]
            span.name = f"chat {model_call.model or ''}".strip()
            span.attributes = attributes.chat_attributes(model_call)
        else:
            call = (run.tool_calls or [])[part[1]]
            span.name, span.attributes = (
                f"execute_tool {call.name}",
                attributes.tool_attributes(call),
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
        SpanEvent("gen_ai.evaluation.result", attributes.score_attributes(name, score), agent.end)
        for name, score in outcome.scores.items()
    ]
    return spans


def remove_content(span: Span) -> None:
    """An error's text goes too, as it may quote anything."""
    span.status_message = ""
    for held in (span.attributes, *(event.attributes for event in span.events)):
        for key in attributes.CONTENT.intersection(held):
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
