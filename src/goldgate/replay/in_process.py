"""A harness's calls to a model that makes no HTTP request, written as chat completions."""

import json
from dataclasses import asdict, replace
from typing import Any

from goldgate._util.json_values import as_text
from goldgate.core.run import ModelCall
from goldgate.core.tool_spec import ToolSpec
from goldgate.models.protocol import Message, Reply, Request, ToolRequest
from goldgate.models.tool_calls import read_call
from goldgate.replay.requests import ModelRequest
from goldgate.replay.views import is_system_message, view_request

URL = "in-process:/chat/completions"


def chat_request(model: str, request: Request) -> bytes:
    system = [{"role": "system", "content": request.system}] if request.system else []
    tools = [
        {"name": tool.name, "description": tool.description, "parameters": tool.parameters}
        for tool in request.tools
    ]
    body = {
        "model": model,
        "messages": [*system, *map(_chat_message, request.messages)],
        "tools": [{"type": "function", "function": tool} for tool in tools],
        "max_tokens": request.max_output_tokens,
        "temperature": request.temperature,
    }
    return json.dumps({k: value for k, value in body.items() if value not in (None, [])}).encode()


def read_request(sent: ModelRequest, original: Request) -> Request:
    """What `chat_request` leaves out is taken from the original."""
    view, specs = view_request(sent), {tool.name: tool for tool in original.tools}
    tools: list[ToolSpec] = [
        replace(specs.get(name, tool), description=tool.description, parameters=tool.parameters)
        for name, tool in view.tools.items()
    ]
    return replace(
        original,
        messages=[_read_message(each) for each in sent.messages if not is_system_message(each)],
        system=view.system,
        tools=tools,
        max_output_tokens=view.parameters.get("max_tokens", original.max_output_tokens),
        temperature=view.parameters.get("temperature"),
    )


def chat_reply(reply: Reply) -> bytes:
    message = _chat_message(reply.message) | ({"refusal": reply.refusal} if reply.refusal else {})
    call = reply.call
    body = {
        "choices": [{"message": message, "finish_reason": reply.stop_reason}],
        "usage": {"prompt_tokens": call.input_tokens, "completion_tokens": call.output_tokens},
        "call": {key: value for key, value in asdict(call).items() if value is not None},
    }
    return json.dumps(body).encode()


def read_reply(content: bytes) -> Reply:
    body = json.loads(content)
    [choice] = body["choices"]
    message, refusal = _read_message(choice["message"]), choice["message"].get("refusal")
    call = ModelCall(**body["call"])
    return Reply(message.text, message.tool_calls, choice["finish_reason"], refusal, call=call)


def _chat_message(message: Message) -> dict[str, Any]:
    optional = {
        "tool_calls": [*map(_chat_call, message.tool_calls)],
        "tool_call_id": message.call_id,
        "is_error": message.is_error,
    }
    return {"role": message.role, "content": message.text} | {
        key: value for key, value in optional.items() if value
    }


def _chat_call(call: ToolRequest) -> dict[str, Any]:
    arguments = call.raw_args if call.args is None else as_text(call.args)
    function = {"name": call.name, "arguments": arguments}
    return {"id": call.id, "type": "function", "function": function}


def _read_message(data: dict[str, Any]) -> Message:
    calls = tuple(
        read_call(call["function"]["name"], call["function"]["arguments"], call["id"])
        for call in data.get("tool_calls", ())
    )
    text, call_id = data.get("content", ""), data.get("tool_call_id", "")
    return Message(data["role"], text, calls, call_id, data.get("is_error", False))
