"""Going live in a conversation that the Responses API keeps on its server."""

from collections.abc import Iterable
from dataclasses import replace
from typing import Any

from goldgate.replay.recording import Exchange
from goldgate.replay.requests import ModelRequest
from goldgate.replay.responses import assemble

_PLAIN = ("message", "function_call")


def with_history(request: ModelRequest, replayed: Iterable[Exchange]) -> ModelRequest | None:
    """The request with the items that its `previous_response_id` names, if that was replayed.

    The server may have forgotten a recorded id, or it may belong to another account.
    """
    body = dict(request.body)
    previous = body.pop("previous_response_id", None)
    if request.api != "responses" or not previous:
        return None
    earlier = {
        (reply := assemble("responses", each.response)).get("id"): (each.request, reply)
        for each in replayed
        if each.request.api == "responses"
    }
    if previous not in earlier:
        return None
    items = _input_items(request)
    while previous in earlier:
        asked, reply = earlier.pop(previous)
        items = [*_input_items(asked), *_output_items(reply), *items]
        previous = asked.body.get("previous_response_id")
    if previous:
        body["previous_response_id"] = previous
    return replace(request, body=body | {"input": items})


def _input_items(request: ModelRequest) -> list[Any]:
    given = request.body.get("input")
    return [{"role": "user", "content": given}] if isinstance(given, str) else request.messages


def _output_items(reply: dict[str, Any]) -> list[Any]:
    """An item's id names the server's state too, and so does reasoning without its content."""
    return [
        {key: value for key, value in item.items() if key != "id" or item["type"] not in _PLAIN}
        for item in reply.get("output") or ()
        if item["type"] != "reasoning" or item.get("encrypted_content")
    ]
