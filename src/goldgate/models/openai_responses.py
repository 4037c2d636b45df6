"""The request and the reply of OpenAI's Responses API."""

import json

from goldgate.core.run import ModelCall
from goldgate.models import structured
from goldgate.models.hosted import Body
from goldgate.models.messages import not_blank, provider_blocks, text_of
from goldgate.models.protocol import Message, Reply, Request, ToolRequest
from goldgate.models.tool_calls import read_call, replayed_args, safe_name

NAME = "openai-responses"

_STOPS = {
    "completed": "stop",
    "max_output_tokens": "max_tokens",
    "max_messages": "max_tokens",
    "reasoning_deadline_exceeded": "max_tokens",
}
"""Besides these only `content_filter` is a reply. Any other ending is tried again."""


def responses_body(model_id: str, request: Request, extra: Body) -> Body:
    """Nothing is stored on the server, so each request holds the whole conversation."""
    body: Body = {
        "model": model_id,
        "input": [item for message in request.messages for item in _items(message)],
        "max_output_tokens": request.max_output_tokens,
        "store": False,
        **extra,
    }
    if request.system.strip():
        body["instructions"] = request.system
    if request.temperature is not None:
        body["temperature"] = request.temperature
    if request.tools:
        # Left unsaid, `strict` is true here, and would make every optional argument required.
        tools = [
            {
                "type": "function",
                "name": safe_name(tool.name),
                "description": tool.description,
                "parameters": {"type": "object", "properties": {}, **tool.parameters},
                "strict": False,
            }
            for tool in request.tools
        ]
        body["tools"] = [*tools, *body.get("tools", ())]
    if request.output_schema is not None:
        shape = {"type": "json_schema", **structured.named_schema(request.output_schema)}
        body["text"] = {**body.get("text", {}), "format": shape}
    return body


def read_response(data: Body) -> Reply:
    output, usage = data["output"], data.get("usage") or {}
    cached = usage.get("input_tokens_details") or {}
    ending = (data.get("incomplete_details") or {}).get("reason") or data["status"]
    refusals = (part.get("refusal") or "" for part in _message_parts(output))
    return Reply(
        _text(output),
        [
            read_call(item.get("name"), item.get("arguments"), item.get("call_id"))
            for item in filter(_is_call, output)
        ],
        refusal="".join(refusals) or None,
        provider_blocks=[{NAME: item} for item in output],
        call=ModelCall(
            data.get("model"),
            usage.get("input_tokens"),
            usage.get("output_tokens"),
            cached.get("cached_tokens"),
            cached.get("cache_write_tokens"),
            stop_reason=_STOPS.get(ending, ending),
        ),
    )


def _is_call(item: Body) -> bool:
    return item.get("type") == "function_call"


def _message_parts(items: list[Body]) -> list[Body]:
    return [part for item in items if item.get("type") == "message" for part in item["content"]]


def _text(items: list[Body]) -> str:
    """Commentary is what a model says beside its calls. It is never part of an answer."""
    if not any(map(_is_call, items)):
        items = [item for item in items if item.get("phase") != "commentary"]
    return "\n\n".join(filter(None, (text_of(_message_parts([item])) for item in items)))


def _items(message: Message) -> list[Body]:
    """An assistant's items go back as they came, with their reasoning and each one's `phase`."""
    if message.role == "tool":
        result = {"call_id": safe_name(message.call_id), "output": not_blank(message.text)}
        return [{"type": "function_call_output", **result}]
    calls = list(map(_call, message.tool_calls))
    kept = provider_blocks(NAME, message)
    if kept and _text(kept) == message.text and sum(map(_is_call, kept)) == len(calls):
        ours = iter(calls)
        return [item | next(ours) if _is_call(item) else item for item in kept]
    if calls and not message.text.strip():
        return calls
    return [{"role": message.role, "content": not_blank(message.text)}, *calls]


def _call(call: ToolRequest) -> Body:
    return {
        "type": "function_call",
        "call_id": safe_name(call.id),
        "name": safe_name(call.name),
        "arguments": json.dumps(replayed_args(call), ensure_ascii=False),
    }
