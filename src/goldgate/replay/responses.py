"""A model's reply as JSON or as a list of events: from bytes, to bytes, and as one whole."""

import base64
import json
import struct
import zlib
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from typing import Any, Literal

from goldgate._util.json_values import parsed_if_json
from goldgate.files.sse import EventParser
from goldgate.replay.requests import Api

Format = Literal["json", "sse", "eventstream"]
Json = dict[str, Any]

CONTENT_TYPES: dict[Format, str] = {
    "json": "application/json",
    "sse": "text/event-stream; charset=utf-8",
    "eventstream": "application/vnd.amazon.eventstream",
}
_DONE = "[DONE]"
_UNFINISHED = ("failed", "cancelled", "queued", "in_progress")
# Streams repeat these in full, where they send all other text in pieces.
_REPEATED = ("id", "type", "role", "name", "toolUseId", "format")


@dataclass(frozen=True, slots=True)
class ModelResponse:
    format: Format
    body: Any
    """The reply's JSON; for a stream, a list of `{"event": name, "data": JSON}`."""


def parse_response(api: Api, content_type: str, content: bytes) -> ModelResponse | None:
    """None for an error that came with status 200, and for a reply that is not whole."""
    try:
        if "eventstream" in content_type:
            response = ModelResponse("eventstream", list(_read_frames(content)))
        elif "event-stream" in content_type or content.startswith((b"data:", b"event:")):
            events = EventParser().feed(content + b"\n\n")
            response = ModelResponse("sse", [_event(n, parsed_if_json(d)) for n, d in events])
        else:
            response = ModelResponse("json", parsed_if_json(content.decode()))
        whole = assemble(api, response)
    except (ValueError, LookupError, TypeError, AttributeError, struct.error, RecursionError):
        return None
    is_error = not whole or whole.get("error") or whole.get("status") in _UNFINISHED
    return None if is_error else response


def encode_response(response: ModelResponse) -> bytes:
    if response.format == "json":
        return json.dumps(response.body).encode()
    return b"".join(map(_sse_event if response.format == "sse" else _frame, response.body))


def assemble(api: Api, response: ModelResponse) -> Json:
    """The reply as the provider sends it unstreamed. Raises ValueError if it broke off."""
    if response.format == "json" and isinstance(response.body, dict):
        return response.body
    if not isinstance(response.body, list):
        raise ValueError("the reply is not a JSON object")
    # Without `alt=sse`, Google streams one JSON array.
    events = response.body if response.format != "json" else [{"data": d} for d in response.body]
    chunks = []
    for event in events:
        name, data = event.get("event", ""), event["data"]
        if data == _DONE or data == "":
            continue
        if name == "error" or data.get("error") or data.get("type") == "error":
            raise ValueError("the stream reported an error")
        # Converse names an event in its frame, where InvokeModel names it in the JSON.
        chunks.append({name: data} if api == "bedrock" and name != "chunk" else data)
    whole, is_finished = _ASSEMBLERS.get(api, _chat)(chunks)
    if not (is_finished or (chunks and events[-1]["data"] == _DONE and api != "responses")):
        raise ValueError("the stream was cut off")
    return whole


def _event(name: str, data: Any) -> Json:
    return {"event": name, "data": data} if name else {"data": data}


def _sse_event(event: Json) -> bytes:
    data = event["data"]
    name = f"event: {event['event']}\n" if "event" in event else ""
    return f"{name}data: {data if isinstance(data, str) else json.dumps(data)}\n\n".encode()


def _read_frames(content: bytes) -> Iterator[Json]:
    """AWS's binary event stream. Bedrock's frames have only text headers."""
    start = 0
    while start < len(content):
        size, header_size = struct.unpack_from(">II", content, start)
        frame, start = content[start : start + size], start + size
        if size < 16 or frame[-4:] != struct.pack(">I", zlib.crc32(frame[:-4])):
            raise ValueError("a frame is damaged")
        headers, at = {}, 12
        while at < 12 + header_size:
            name_end = at + 1 + frame[at]
            end = name_end + 3 + struct.unpack_from(">H", frame, name_end + 1)[0]
            headers[frame[at + 1 : name_end].decode()] = frame[name_end + 3 : end].decode()
            at = end
        if headers.get(":message-type") != "event":
            raise ValueError("the stream reported an error")
        name, data = headers[":event-type"], json.loads(frame[at:-4])
        data.pop("p", None)  # random padding
        yield _event(name, json.loads(base64.b64decode(data["bytes"])) if name == "chunk" else data)


def _frame(event: Json) -> bytes:
    name, payload = event["event"], json.dumps(event["data"]).encode()
    if name == "chunk":
        payload = json.dumps({"bytes": base64.b64encode(payload).decode()}).encode()
    fields = {":event-type": name, ":content-type": "application/json", ":message-type": "event"}
    headers = b"".join(
        bytes([len(key)]) + key.encode() + struct.pack(">BH", 7, len(text)) + text.encode()
        for key, text in fields.items()
    )
    prelude = struct.pack(">II", len(headers) + len(payload) + 16, len(headers))
    frame = prelude + struct.pack(">I", zlib.crc32(prelude)) + headers + payload
    return frame + struct.pack(">I", zlib.crc32(frame))


def _extend(whole: Json, delta: Json) -> None:
    for key, piece in delta.items():
        so_far = whole.get(key)
        if isinstance(piece, dict):
            whole[key] = so_far = so_far or {}
            _extend(so_far, piece)
        elif isinstance(piece, str | list) and so_far and key not in _REPEATED:
            whole[key] = so_far + piece
        elif piece is not None and not (so_far and key in _REPEATED):
            whole[key] = piece


def _known(data: Json) -> Json:
    return {key: value for key, value in data.items() if value is not None}


def _chat(chunks: list[Json]) -> tuple[Json, bool]:
    whole: Json = {}
    choices: dict[int, Json] = {}
    calls: dict[tuple[int, Any], Json] = {}
    for chunk in chunks:
        if "choices" not in chunk:  # a maker's own completion format, on Bedrock
            _extend(whole, chunk)
            continue
        whole |= _known(chunk)
        for piece in chunk["choices"] or ():
            index, delta = piece.get("index", 0), dict(piece.get("delta") or {})
            choice = choices.setdefault(index, {"message": {"role": "assistant"}})
            for call in delta.pop("tool_calls", None) or ():
                key = index, call.get("index", call.get("id"))
                # Some servers give every call the index 0.
                if key not in calls or call.get("id") not in (None, "", calls[key].get("id")):
                    calls[key] = {}
                    choice["message"].setdefault("tool_calls", []).append(calls[key])
                _extend(calls[key], call)
            _extend(choice, {"message": delta, "text": piece.get("text")})
            choice["finish_reason"] = piece.get("finish_reason") or choice.get("finish_reason")
    if not choices:
        return whole, "amazon-bedrock-invocationMetrics" in whole
    reasons = [choice["finish_reason"] for choice in choices.values()]
    if "error" in reasons:
        raise ValueError("the stream reported an error")
    return whole | {"choices": list(choices.values())}, all(reasons)


def _responses(chunks: list[Json]) -> tuple[Json, bool]:
    endings = ("response.completed", "response.incomplete")
    last = next((chunk for chunk in chunks if chunk.get("type") in endings), None)
    return (last["response"], True) if last else ({}, False)


def _anthropic(chunks: list[Json]) -> tuple[Json, bool]:
    whole: Json = {}
    blocks: dict[int, Json] = {}
    for chunk in chunks:
        if chunk["type"] == "message_start":
            whole |= chunk["message"]
        elif chunk["type"] == "content_block_start":
            blocks[chunk["index"]] = dict(chunk["content_block"])
        elif chunk["type"] == "content_block_delta":
            _extend(blocks[chunk["index"]], chunk["delta"])
        elif chunk["type"] == "message_delta":
            usage = whole.get("usage", {}) | _known(chunk.get("usage") or {})
            whole |= chunk["delta"] | {"usage": usage}
    for block in blocks.values():
        if arguments := block.pop("partial_json", None):
            block["input"] = parsed_if_json(arguments)
    is_finished = any(chunk["type"] == "message_stop" for chunk in chunks)
    return whole | {"content": list(blocks.values())}, is_finished


def _bedrock(chunks: list[Json]) -> tuple[Json, bool]:
    whole: Json = {}
    blocks: dict[int, Json] = {}
    for chunk in chunks:
        whole |= chunk.get("messageStop", {}) | chunk.get("metadata", {})
        if event := chunk.get("contentBlockStart") or chunk.get("contentBlockDelta"):
            block = blocks.setdefault(event["contentBlockIndex"], {})
            _extend(block, event.get("start") or event.get("delta") or {})
    for block in blocks.values():
        if "toolUse" in block:
            block["toolUse"]["input"] = parsed_if_json(block["toolUse"].get("input") or {})
    message = {"role": "assistant", "content": list(blocks.values())}
    return whole | {"output": {"message": message}}, "stopReason" in whole


def _google(chunks: list[Json]) -> tuple[Json, bool]:
    whole: Json = {}
    candidates: dict[int, Json] = {}
    for chunk in chunks:
        whole |= chunk
        for piece in chunk.get("candidates") or ():
            empty = {"content": {"role": "model", "parts": []}}
            candidate = candidates.setdefault(piece.get("index", 0), empty)
            candidate |= {key: value for key, value in piece.items() if key != "content"}
            parts = candidate["content"]["parts"]
            for part in piece.get("content", {}).get("parts", ()):
                last = parts[-1] if parts else {}
                if "text" in part and "text" in last and part.get("thought") == last.get("thought"):
                    parts[-1] = last | part | {"text": last["text"] + part["text"]}
                else:
                    parts.append(part)
    is_blocked = "blockReason" in whole.get("promptFeedback", ())
    is_finished = bool(candidates) and all("finishReason" in each for each in candidates.values())
    return whole | {"candidates": list(candidates.values())}, is_finished or is_blocked


_ASSEMBLERS: dict[Api, Callable[[list[Json]], tuple[Json, bool]]] = {
    "responses": _responses,
    "anthropic": _anthropic,
    "bedrock": _bedrock,
    "google": _google,
}
