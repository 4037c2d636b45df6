"""A stand-in model behind each provider's protocol, streamed or not.

It asks for the stock of each SKU in the question, then answers with the results and a number that
it never repeats, so that equal answers prove a replay.
"""

import base64
import itertools
import json
import re
import struct
import zlib

from tests.providers import Provider, Raw, Says

_serials = itertools.count(1000)
_RESULT = re.compile(r'units\\*": ?(\d+)')


def think(body):
    text = json.dumps(body)
    if units := _RESULT.findall(text):
        return Says(f"Left: {', '.join(sorted(units))}. Reply {next(_serials)}.")
    skus = dict.fromkeys(re.findall(r"A-\d+", text))
    if not skus:
        return Says(f"Hello. Reply {next(_serials)}.")
    return Says(calls=[("get_stock", {"sku": sku}) for sku in skus])


class StockModel(Provider):
    """`api` is chat, responses, anthropic, bedrock, invoke (Claude on Bedrock) or google."""

    def __init__(self, api, stream=False):
        super().__init__({"chat": "openai"}.get(api, api), self.reply)
        self.api, self.stream, self.think = api, stream, think

    def reply(self, body):
        said = self.think(body)
        return render(self.api, said, self.stream) if isinstance(said, Says) else said


def render(api, said, stream):
    whole = _WHOLE[api](said)
    if not stream:
        return Raw(whole)
    return streamed(api, b"".join(_EVENTS[api](whole)))


def events(api, said):
    return list(_EVENTS[api](_WHOLE[api](said)))


def streamed(api, content, **more):
    raw, is_aws = Raw(content, **more), api in ("bedrock", "invoke")
    kind = "application/vnd.amazon.eventstream" if is_aws else "text/event-stream"
    raw.headers = {"Content-Type": kind}
    return raw


def pieces(text):
    return [text[at : at + 5] for at in range(0, len(text), 5)]


def sse(data, named=False):
    name = f"event: {data['type']}\n" if named else ""
    return f"{name}data: {json.dumps(data)}\n\n".encode()


def frame(name, data, kind="event"):
    headers = b""
    for key, value in {":message-type": kind, f":{kind}-type": name}.items():
        headers += struct.pack(f">B{len(key)}sBH", len(key), key.encode(), 7, len(value))
        headers += value.encode()
    payload = json.dumps(data).encode()
    head = struct.pack(">II", 16 + len(headers) + len(payload), len(headers))
    body = head + zlib.crc32(head).to_bytes(4) + headers + payload
    return body + zlib.crc32(body).to_bytes(4)


def _responses(said):
    serial = next(_serials)
    output = [
        {"type": "function_call", "id": f"fc_{serial}{at}", "call_id": f"call_{serial}{at}"}
        | {"name": name, "arguments": json.dumps(args)}
        for at, (name, args) in enumerate(said.calls)
    ]
    if said.text:
        text = {"type": "output_text", "text": said.text, "annotations": []}
        output.append({"type": "message", "id": "msg", "role": "assistant", "content": [text]})
    usage = {"input_tokens": said.input_tokens, "output_tokens": said.output_tokens}
    reply = {"id": f"resp_{serial}", "object": "response", "status": "completed"}
    return reply | {"model": said.model, "output": output, "usage": usage}


def _google(said):
    parts = [{"functionCall": {"name": name, "args": args}} for name, args in said.calls]
    content = {"role": "model", "parts": parts or [{"text": said.text}]}
    usage = {"promptTokenCount": said.input_tokens, "candidatesTokenCount": said.output_tokens}
    candidate = {"content": content, "finishReason": "STOP"}
    return {"candidates": [candidate], "usageMetadata": usage, "modelVersion": said.model}


def _chat_events(whole):
    choice = whole["choices"][0]
    head = {"id": "reply", "object": "chat.completion.chunk", "created": 1, "model": whole["model"]}
    deltas = [{"role": "assistant"}]
    deltas += [{"content": piece} for piece in pieces(choice["message"]["content"] or "")]
    for at, call in enumerate(choice["message"]["tool_calls"] or ()):
        opening = call | {"index": at, "function": call["function"] | {"arguments": ""}}
        rest = pieces(call["function"]["arguments"])
        calls = [opening, *({"index": at, "function": {"arguments": piece}} for piece in rest)]
        deltas += [{"tool_calls": [each]} for each in calls]
    for delta in deltas:
        yield sse(head | {"choices": [{"index": 0, "delta": delta, "finish_reason": None}]})
    last = {"index": 0, "delta": {}, "finish_reason": choice["finish_reason"]}
    yield sse(head | {"choices": [last]})
    yield sse(head | {"choices": [], "usage": whole["usage"]})
    yield b"data: [DONE]\n\n"


def _responses_events(whole):
    begun = whole | {"status": "in_progress", "output": []}
    yield sse({"type": "response.created", "response": begun}, named=True)
    for item in whole["output"]:
        for piece in pieces(item["content"][0]["text"] if "content" in item else ""):
            yield sse({"type": "response.output_text.delta", "delta": piece}, named=True)
    yield sse({"type": "response.completed", "response": whole}, named=True)


def _claude_events(whole):
    usage = whole["usage"] | {"output_tokens": 1}
    begun = whole | {"content": [], "stop_reason": None, "usage": usage}
    yield {"type": "message_start", "message": begun}
    for index, block in enumerate(whole["content"]):
        if block["type"] == "text":
            empty, kind, key, text = {"text": ""}, "text_delta", "text", block["text"]
        else:
            empty, kind, key = {"input": {}}, "input_json_delta", "partial_json"
            text = json.dumps(block["input"])
        yield {"type": "content_block_start", "index": index, "content_block": block | empty}
        for piece in pieces(text):
            delta = {"type": kind, key: piece}
            yield {"type": "content_block_delta", "index": index, "delta": delta}
        yield {"type": "content_block_stop", "index": index}
    usage = {"output_tokens": whole["usage"]["output_tokens"]}
    yield {"type": "message_delta", "delta": {"stop_reason": whole["stop_reason"]}, "usage": usage}
    yield {"type": "message_stop"}


def _converse_events(whole):
    yield frame("messageStart", {"role": "assistant", "p": "abc"})
    for index, block in enumerate(whole["output"]["message"]["content"]):
        at = {"contentBlockIndex": index}
        deltas = [{"text": piece} for piece in pieces(block.get("text", ""))]
        if use := block.get("toolUse"):
            start = {"toolUse": {"toolUseId": use["toolUseId"], "name": use["name"]}}
            yield frame("contentBlockStart", at | {"start": start})
            deltas = [{"toolUse": {"input": piece}} for piece in pieces(json.dumps(use["input"]))]
        yield from (frame("contentBlockDelta", at | {"delta": delta}) for delta in deltas)
        yield frame("contentBlockStop", at)
    yield frame("messageStop", {"stopReason": whole["stopReason"]})
    yield frame("metadata", {"usage": whole["usage"], "metrics": whole["metrics"]})


def _google_events(whole):
    candidate = whole["candidates"][0]
    parts = candidate["content"]["parts"]
    *first, last = [{"text": p} for p in pieces(parts[0].get("text", ""))] or parts
    for part in first:
        yield sse({"candidates": [{"content": {"role": "model", "parts": [part]}}]})
    yield sse(whole | {"candidates": [candidate | {"content": {"role": "model", "parts": [last]}}]})


_WHOLE = {
    "chat": lambda said: said.body("openai"),
    "responses": _responses,
    "anthropic": lambda said: said.body("anthropic"),
    "invoke": lambda said: said.body("anthropic"),
    "bedrock": lambda said: said.body("bedrock"),
    "google": _google,
}
_EVENTS = {
    "chat": _chat_events,
    "responses": _responses_events,
    "anthropic": lambda whole: (sse(event, named=True) for event in _claude_events(whole)),
    "invoke": lambda whole: (
        frame("chunk", {"bytes": base64.b64encode(json.dumps(event).encode()).decode()})
        for event in _claude_events(whole)
    ),
    "bedrock": _converse_events,
    "google": _google_events,
}
