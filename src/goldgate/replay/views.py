"""Requests and replies in one shape, whichever provider's they are."""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any

from goldgate._util.json_values import as_text
from goldgate.core.run import ModelCall, ToolCall
from goldgate.core.tool_spec import ToolSpec
from goldgate.replay.requests import SYSTEM_KEYS, ModelRequest
from goldgate.replay.responses import ModelResponse, assemble
from goldgate.transcripts.fields import model_call_of
from goldgate.transcripts.messages import Message, ToolResult, read_message

INPUT_KEYS = ("input", "prompt", "inputText", "texts", "content", "requests", "instances")
PARAMETER_GROUPS = ("generationConfig", "inferenceConfig", "toolConfig")
TOOL_WRAPPERS = ("function", "custom", "toolSpec", "functionDeclarations", "function_declarations")
SCHEMA_KEYS = (
    "parameters", "input_schema", "inputSchema", "parametersJsonSchema", "parameters_json_schema",
)  # fmt: skip
_MISSHAPEN = (TypeError, AttributeError, LookupError)


@dataclass(frozen=True, slots=True)
class RequestView:
    model: str | None
    parameters: dict[str, Any]
    """Everything else in the body, under the provider's own names."""
    system: str
    tools: dict[str, ToolSpec]
    messages: list[Message]
    """Without the system prompt. What is embedded or completed is one message of the user."""

    def tool_results(self) -> list[tuple[ToolCall | None, ToolResult]]:
        return pair_results(self.messages)


def view_request(request: ModelRequest) -> RequestView:
    body = dict(request.body)
    system = [_text_of(body.pop(key)) for key in SYSTEM_KEYS if key in body]
    system += [_text_of(each) for each in request.messages if is_system_message(each)]
    if key := request.message_key:
        messages = [read_leniently(each) for each in body.pop(key) if not is_system_message(each)]
    else:
        given = next((body.pop(key) for key in INPUT_KEYS if key in body), "")
        lines = map(as_text, given if isinstance(given, list) else [given])
        messages = [Message("user", "\n".join(lines))]
    for group in PARAMETER_GROUPS:
        if isinstance(body.get(group), dict):
            body |= body.pop(group)
    lists = [body.pop(key) for key in ("tools", "functions") if isinstance(body.get(key), list)]
    listed = [tool for each in lists for tool in each]
    tools = {spec.name: spec for tool in listed for spec in tool_specs(tool)}
    return RequestView(request.model, body, "\n".join(filter(None, system)), tools, messages)


def view_reply(request: ModelRequest, response: ModelResponse) -> Message:
    """The text and tool calls of a reply. Raises ValueError if a call might have been missed."""
    whole = assemble(request.api, response)
    if request.api in ("embeddings", "completion") or whole.get("output") == []:
        return Message("assistant")
    try:
        if request.api == "google":
            content = (whole.get("candidates") or [{}])[0].get("content") or {}
            whole = content | {"role": "model"}
        return read_message(whole)
    except _MISSHAPEN:
        raise ValueError("a reply is not in its provider's format") from None


def usage_of(request: ModelRequest, response: ModelResponse) -> ModelCall:
    whole = assemble(request.api, response)
    try:
        usage = _google_usage(whole) if request.api == "google" else whole
        call = model_call_of({**(whole.get("choices") or [{}])[0], **usage}) or ModelCall()
    except _MISSHAPEN:
        call = ModelCall()
    call.model = call.model or request.model
    if request.api == "embeddings":
        call.input_tokens = call.input_tokens or whole.get("inputTextTokenCount")
        call.output_tokens = 0
    # No request is empty: a server that counts nothing sends zeros.
    if not call.input_tokens:
        call.input_tokens, call.output_tokens = None, call.output_tokens or None
    return call


def is_system_message(message: Any) -> bool:
    return isinstance(message, dict) and message.get("role") in ("system", "developer")


def read_leniently(message: Any) -> Message:
    """A message of an unknown kind is kept as its JSON, so that a change to it still shows."""
    try:
        return read_message(message)
    except ValueError:
        return Message("user", as_text(message))


def pair_results(messages: list[Message]) -> list[tuple[ToolCall | None, ToolResult]]:
    """Each result with its call, which is None if the provider keeps the earlier messages."""
    waiting: list[ToolCall] = []
    pairs = []
    for message in messages:
        waiting += message.calls
        for result in message.results:
            fits = (
                at
                for at, call in enumerate(waiting)
                if (call.id == result.call_id if call.id else call.name == result.name)
            )
            at = next(fits, None)
            pairs.append((None if at is None else waiting.pop(at), result))
    return pairs


def _text_of(prompt: Any) -> str:
    message = prompt if isinstance(prompt, dict) else {"content": prompt}
    return read_leniently(message | {"role": "user"}).text or ""


def tool_specs(tool: Any) -> Iterator[ToolSpec]:
    if not isinstance(tool, dict):
        return
    inner = next(filter(None, map(tool.get, TOOL_WRAPPERS)), tool)
    for each in inner if isinstance(inner, list) else [inner]:
        if not isinstance(each, dict):
            continue
        schema = next((each[key] for key in SCHEMA_KEYS if key in each), None)
        if isinstance(schema, dict) and list(schema) == ["json"]:
            schema = schema["json"]
        # A provider's own tool has settings in place of a schema, and may have no name.
        name = each.get("name") or each.get("server_label") or each.get("type") or ", ".join(each)
        settings = {k: v for k, v in each.items() if k not in ("name", "description", "type")}
        yield ToolSpec(str(name), str(each.get("description") or ""), schema or settings)


def _google_usage(reply: dict[str, Any]) -> dict[str, Any]:
    counts = reply.get("usageMetadata") or {}
    written = counts.get("candidatesTokenCount", 0) + counts.get("thoughtsTokenCount", 0)
    usage = {
        "prompt_tokens": counts.get("promptTokenCount"),
        "completion_tokens": written,
        "prompt_tokens_details": {"cached_tokens": counts.get("cachedContentTokenCount")},
    }
    reason = (reply.get("candidates") or [{}])[0].get("finishReason")
    return {"model": reply.get("modelVersion"), "usage": usage, "finish_reason": reason}
