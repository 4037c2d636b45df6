"""The events of a Strands agent's `stream_async`.

Text comes three times: as `data`, in the model's own chunks under `event`, and whole in `message`.
A service may pass on any of them, so the fullest that is there is read.
"""

from collections.abc import Sequence

from goldgate.core.run import AWAITING_APPROVAL, COMPLETED, Run
from goldgate.targets.streams.converse import ConverseStream
from goldgate.targets.streams.events import Event, check_ending, ended_badly, run_of
from goldgate.transcripts.fields import model_call_of
from goldgate.transcripts.runs import ENDINGS

_OPENINGS = {"init_event_loop", "start_event_loop"}
_SIGNS = {*_OPENINGS, "reasoningText", "current_tool_use", "force_stop"}
_CHUNKS = {"messageStart", "contentBlockStart", "contentBlockDelta", "messageStop"}
_ENDINGS = ENDINGS | {
    **dict.fromkeys(["end_turn", "stop_sequence", "refusal"], COMPLETED),
    **dict.fromkeys(["limit_output_tokens", "limit_total_tokens"], "TOKEN_BUDGET"),
    "limit_turns": "MAX_STEPS",
    "interrupt": AWAITING_APPROVAL,
}


def is_sign(event: Event) -> bool:
    return bool(event.keys() & _SIGNS or _mapping(event, "event").keys() & _CHUNKS)


def owns(event: Event) -> bool:
    """A service's own events may use the same keys, for values of other shapes."""
    has_content = _mapping(event, "event") or "role" in _mapping(event, "message")
    return bool(has_content or isinstance(event.get("data"), str) or event.keys() & _SIGNS)


def read(events: Sequence[Event], is_done: bool) -> Run:
    chunks = ConverseStream()
    for event in events:
        if event.get("force_stop"):
            raise ended_badly(event.get("force_stop_reason") or "force_stop")
        for kind, data in _mapping(event, "event").items():
            chunks.add(kind, data)
    whole = [event["message"] for event in events if "role" in _mapping(event, "message")]
    messages = whole or chunks.messages or _from_text(events)
    run = run_of(messages, shows_calls=bool(whole or chunks.model_calls))
    counted = [model_call_of(_mapping(message, "metadata")) for message in whole]
    run.model_calls = chunks.model_calls or list(filter(None, counted)) or None

    last = next(event for event in reversed(events) if owns(event) or "result" in event)
    reason = _mapping(last, "result").get("stop_reason")
    if "result" not in last and not _has_ended(last, chunks, whole):
        has_opening = bool(chunks.messages) or any(event.keys() & _OPENINGS for event in events)
        check_ending("the agent's last message", has_opening=has_opening, is_done=is_done)
    # With a result, `tool_use` is an agent that ends by a call, as for structured output.
    if (reason := reason or chunks.stop_reason) not in (None, "tool_use"):
        if reason not in _ENDINGS:
            raise ended_badly(f"its stop reason is '{reason}'")
        run.termination, run.declined = _ENDINGS[reason], reason == "refusal" or None
    if reason == "interrupt":
        for call in run.tool_calls or ():
            if call.result is None and call.error is None:
                call.status = "pending"
    return run


def _has_ended(last: Event, chunks: ConverseStream, whole: list[Event]) -> bool:
    """Whether the last thing sent is a whole message that asks for no tool."""
    if "message" in last and whole:
        uses_tool = any("toolUse" in block for block in whole[-1]["content"])
        return whole[-1]["role"] == "assistant" and not uses_tool
    has_stopped = not chunks.is_open and chunks.stop_reason not in (None, "tool_use")
    return "event" in last and has_stopped and not whole


def _from_text(events: Sequence[Event]) -> list[Event]:
    """The text after the last call is the answer."""
    texts: list[list[str]] = [[]]
    for event in events:
        if "current_tool_use" in event:
            texts.append([])
        elif isinstance(event.get("data"), str):
            texts[-1].append(event["data"])
    *before, last = map("".join, texts)
    said = [{"role": "assistant", "content": text, "phase": "commentary"} for text in before]
    return [*said, {"role": "assistant", "content": last}] if last else []


def _mapping(event: Event, key: str) -> Event:
    value = event.get(key)
    return value if isinstance(value, dict) else {}
