"""The stream of OpenAI's Responses API. An agent may send several responses, one after another."""

from collections.abc import Sequence

from goldgate.core.run import Run
from goldgate.targets.streams.events import Event, check_ending, ended_badly, kind_of, run_of
from goldgate.transcripts.run_fields import error_text

_CREATED, _COMPLETED = "response.created", "response.completed"
_TEXT, _REFUSAL = "response.output_text.delta", "response.refusal.delta"
_ITEMS = ("response.output_item.added", "response.output_item.done")
_BAD_ENDINGS = ("response.failed", "response.incomplete", "response.cancelled")
_SIGNS = ("response.output_", "response.reasoning", "response.function_call", _REFUSAL)


def is_sign(event: Event) -> bool:
    response = event.get("response")
    has_output = owns(event) and isinstance(response, dict) and "output" in response
    return has_output or kind_of(event).startswith(_SIGNS)


def owns(event: Event) -> bool:
    return kind_of(event).startswith("response.")


def read(events: Sequence[Event], is_done: bool) -> Run:
    events = list(filter(owns, events))
    responses = []
    begun: list[Event] = []
    for event in events:
        kind, response = kind_of(event), event.get("response") or {}
        if kind in _BAD_ENDINGS:
            reason = (response.get("incomplete_details") or {}).get("reason")
            said = error_text(response.get("error")) or reason
            raise ended_badly(f"{kind}: {said}" if said else kind)
        if kind == _COMPLETED:
            responses.append(response | {"output": response.get("output") or _items(begun)})
            begun = []
        elif kind == _CREATED and _CREATED in map(kind_of, begun):
            raise ended_badly("a response was cut, and another began")
        else:
            begun.append(event)
    if begun:
        has_opening = _CREATED in map(kind_of, events)
        check_ending(f"'{_COMPLETED}'", has_opening=has_opening, is_done=is_done)
        responses.append({"output": _items(begun)})
    shows_calls = any(
        kind_of(event) in _ITEMS or (event.get("response") or {}).get("output") for event in events
    )
    whole = [response | {"object": "response"} for response in responses]
    return run_of(whole, shows_calls=shows_calls)


def _items(events: Sequence[Event]) -> list[Event]:
    """The output, for a server that does not repeat it in the closing event."""
    items: dict[object, Event] = {}
    finished = set()
    for event in events:
        kind, place = kind_of(event), event.get("output_index")
        if kind in _ITEMS:
            place = event["item"].get("id") if place is None else place
            items[place] = dict(event["item"])
            if kind.endswith(".done"):
                finished.add(place)
        elif kind in (_TEXT, _REFUSAL):
            place = event.get("item_id") if place is None else place
            item = items.setdefault(place, {"role": "assistant"})
            item.setdefault(kind, []).append(event["delta"])
    for place, item in items.items():
        if place not in finished and item.get("role") == "assistant":
            item["content"] = "".join(item.pop(_TEXT, ()))
            item["refusal"] = "".join(item.pop(_REFUSAL, ()))
            item.pop("status", None)
    return list(items.values())
