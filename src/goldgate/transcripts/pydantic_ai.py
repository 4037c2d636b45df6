"""pydantic-ai's requests and responses, as `all_messages_json` writes them."""

from collections.abc import Mapping
from typing import Any

from goldgate._util.json_values import as_text, parsed_if_json
from goldgate.core.run import ModelCall
from goldgate.transcripts.fields import as_id, requested_call
from goldgate.transcripts.messages import Message, ToolResult, read_message

_OUTPUT_TOOL = "final_result"
"""The call by which a model gives a structured answer. It is no action."""


def read_messages(stored: Mapping[str, Any]) -> list[Message]:
    if stored["kind"] == "response":
        return [_response(stored)]
    return [message for part in stored["parts"] if (message := _request_part(part))]


def _request_part(part: Mapping[str, Any]) -> Message | None:
    kind, name = part.get("part_kind"), part.get("tool_name") or _OUTPUT_TOOL
    if kind == "user-prompt":
        content = part["content"] if isinstance(part["content"], list) else [part["content"]]
        texts = (each.get("content") if isinstance(each, Mapping) else each for each in content)
        return Message("user", "\n".join(text for text in texts if isinstance(text, str)))
    if kind == "retry-feedback":
        return Message("tool", rejects_reply=True)
    if kind not in ("tool-return", "retry-prompt"):
        return None
    result = _result(part)
    if name.startswith(_OUTPUT_TOOL):
        return Message("tool", rejects_reply=bool(result.failed) and not result.denied)
    return Message("tool", results=[result])


def _result(part: Mapping[str, Any]) -> ToolResult:
    outcome = "failed" if part["part_kind"] == "retry-prompt" else part.get("outcome")
    return ToolResult(
        part.get("content"),
        as_id(part.get("tool_call_id")),
        part.get("tool_name"),
        failed=outcome not in (None, "success") or None,
        denied=outcome in ("denied", "skipped"),
    )


def _response(stored: Mapping[str, Any]) -> Message:
    calls, results, output = [], [], None
    texts: list[str] = []
    earlier: list[str] = []
    for part in stored["parts"]:
        kind = str(part.get("part_kind"))
        if kind == "text":
            texts.append(part["content"])
        elif kind == "tool-call" and part["tool_name"].startswith(_OUTPUT_TOOL):
            output = _output(parsed_if_json(part.get("args")))
        elif kind.endswith("tool-call"):
            arguments = part.get("args") or {}
            calls.append(requested_call(part["tool_name"], arguments, part.get("tool_call_id")))
            earlier, texts = earlier + texts, []
        elif kind.endswith("tool-return"):
            results.append(_result(part))
    if output is not None:
        earlier, texts = earlier + texts, [output]
    message = read_message({"role": "assistant", "content": texts})
    message.calls, message.results, message.ends_in_text = calls, results, output is not None
    message.interim_texts += earlier
    message.stop_reason = stored.get("finish_reason")
    message.model_call = _model_call(stored)
    return message


def _output(arguments: Any) -> str:
    """An answer that is no object is wrapped in one, under `response`."""
    is_wrapped = isinstance(arguments, dict) and arguments.keys() == {"response"}
    return as_text(arguments["response"] if is_wrapped else arguments)


def _model_call(stored: Mapping[str, Any]) -> ModelCall | None:
    usage = stored.get("usage") or {}
    # Counts that the provider did not report are written as 0.
    given = usage.get("input_tokens") or usage.get("request_tokens") or None
    if not (given or stored.get("model_name")):
        return None
    return ModelCall(
        model=stored.get("model_name"),
        input_tokens=given,
        output_tokens=given and usage.get("output_tokens", usage.get("response_tokens")),
        cache_read_tokens=usage.get("cache_read_tokens") or None,
        cache_write_tokens=usage.get("cache_write_tokens") or None,
        stop_reason=stored.get("finish_reason"),
    )
