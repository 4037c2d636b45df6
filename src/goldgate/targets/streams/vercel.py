"""The Vercel AI SDK's UI message stream, which builds one UI message."""

from collections.abc import Sequence

from goldgate.core.run import AWAITING_APPROVAL, USAGE_IS_TOTAL, ModelCall, Run
from goldgate.targets.streams.events import Event, check_ending, ended_badly, kind_of, run_of
from goldgate.transcripts.fields import model_call_of
from goldgate.transcripts.runs import ENDINGS

_STATES = {
    "tool-input-start": "input-streaming",
    "tool-input-available": "input-available",
    "tool-input-error": "output-error",
    "tool-approval-request": "approval-requested",
    "tool-output-available": "output-available",
    "tool-output-error": "output-error",
    "tool-output-denied": "output-denied",
    # A service may pass on the SDK's `fullStream`, which names these otherwise.
    "tool-call": "input-available",
    "tool-result": "output-available",
    "tool-error": "output-error",
}
_SIGNS = ("text-delta", "reasoning-delta", "start-step", "tool-input-start", "tool-input-available")
_OWN = ("text-", "reasoning", "tool-", "start", "finish", "abort", "message-metadata")
_CALL_KEYS = ("toolCallId", "toolName", "input", "args", "output", "result", "errorText", "error")
_GOOD_ENDINGS = (None, "stop", "tool-calls")
_CUT_SHORT = {"length": ENDINGS["length"], "content-filter": ENDINGS["content_filter"]}


def is_sign(event: Event) -> bool:
    return kind_of(event) in _SIGNS


def owns(event: Event) -> bool:
    return kind_of(event).startswith(_OWN)


def read(events: Sequence[Event], is_done: bool) -> Run:
    kinds = list(map(kind_of, events))
    if "abort" in kinds:
        raise ended_badly(events[kinds.index("abort")].get("reason") or "it was aborted")
    # One stream may merge those of several calls, so a `finish` ends it only if no step follows.
    marks = [kind for kind in kinds if kind in ("finish", "start", *_SIGNS)]
    if marks[-1] != "finish":
        check_ending("'finish'", has_opening="start-step" in kinds, is_done=is_done)
    reasons = [event.get("finishReason") for event in events if kind_of(event) == "finish"]
    for reason in reasons:
        if reason not in (*_GOOD_ENDINGS, *_CUT_SHORT):
            raise ended_badly(f"its finishReason is '{reason}'")
    shows_calls = any(kind == "start-step" or kind in _STATES for kind in kinds)
    parts = _parts(events)
    run = run_of([{"role": "assistant", "parts": parts}], shows_calls=shows_calls)
    waiting = [part["toolCallId"] for part in parts if part.get("state") == "approval-requested"]
    for call in run.tool_calls or ():
        if call.id in waiting:
            call.status, run.termination = "pending", AWAITING_APPROVAL
    run.termination = _CUT_SHORT.get(str(reasons[-1]) if reasons else "") or run.termination
    if model_calls := _model_calls(events):
        run.model_calls, run.metadata = model_calls, {USAGE_IS_TOTAL: True}
    return run


def _parts(events: Sequence[Event]) -> list[Event]:
    parts: list[Event] = [{"type": "step-start"}]
    calls: dict[str, Event] = {}
    for event in events:
        kind = kind_of(event)
        if kind == "start-step":
            parts.append({"type": "step-start"})
        elif kind == "text-delta":
            if parts[-1]["type"] != "text":
                parts.append({"type": "text", "text": []})
            key = next((key for key in ("text", "textDelta") if key in event), "delta")
            parts[-1]["text"].append(event[key])
        elif kind in _STATES and not event.get("preliminary"):
            call_id = event.get("toolCallId") or event["id"]
            if call_id not in calls or kind == "tool-input-start":
                calls[call_id] = {"type": "dynamic-tool", "toolName": event["toolName"]}
                parts.append(calls[call_id])
            calls[call_id] |= {key: event[key] for key in _CALL_KEYS if key in event}
            calls[call_id]["state"] = _STATES[kind]
    return [part | {"text": "".join(part["text"])} if "text" in part else part for part in parts]


def _model_calls(events: Sequence[Event]) -> list[ModelCall] | None:
    """The SDK sends no usage itself. A service adds the total, and the model, as metadata."""
    metadata: Event = {}
    for event in events:
        added = event.get("messageMetadata")
        metadata |= added if isinstance(added, dict) else {}
    call = model_call_of(metadata | {"usage": metadata.get("totalUsage") or metadata.get("usage")})
    return [call] if call else None
