"""OpenAI's models, and the servers that copy its chat completions: Ollama, vLLM, llama.cpp."""

import json
import re
from typing import Any

from goldgate.core.run import ModelCall
from goldgate.models import structured
from goldgate.models.errors import AttemptError
from goldgate.models.hosted import Body
from goldgate.models.hosted_embeddings import HostedEmbedder, vectors_reply
from goldgate.models.messages import not_blank, provider_blocks, text_of
from goldgate.models.openai_responses import NAME as RESPONSES
from goldgate.models.openai_responses import read_response, responses_body
from goldgate.models.protocol import FatalModelError, Message, ModelError, Reply, Request
from goldgate.models.providers import HOSTED_SETTINGS, Provider
from goldgate.models.sdk import NO_KEY, SdkModel
from goldgate.models.settings import ModelSpec
from goldgate.models.tool_calls import read_call, replayed_args, safe_name

_NAME = "openai"
_REPLAYED = ("reasoning", "reasoning_content", "reasoning_details", "extra_content")
_NEEDS_RESPONSES = re.compile(r"gpt-(5\.[5-9]|[6-9])")
"""These reason by default, and chat completions refuse tools while a model reasons."""
_ASKS_FOR_RESPONSES = re.compile(r"(use|only supported in) /?v1/responses", re.IGNORECASE)
_WORD = re.compile(r"[^\s!-&(-/:-@\[-`{-~]+")
"""Text between spaces and ASCII's marks, bar the apostrophe. Each costs a token or more."""
_SMALLEST_WINDOW = 1000
"""A count below this is not that of a full context window."""


class OpenAIModel(SdkModel):
    extra = _NAME
    official_url = "https://api.openai.com/v1"
    key_variables = ("OPENAI_API_KEY",)
    resource_module = "openai.resources"
    needs_whole_prompt = True

    def __init__(self, spec: ModelSpec) -> None:
        super().__init__(spec)
        # OpenAI's reasoning models reject the old name, and Ollama ignores the new one.
        usual = "max_completion_tokens" if self.is_official else "max_tokens"
        self._limit_name = spec.token_limit_name or usual
        # These settings are written for one API, and the other would reject them.
        self._may_switch = not (spec.extra or spec.token_limit_name)
        self._uses_responses = spec.provider == RESPONSES or bool(
            self._may_switch and self.is_official and _NEEDS_RESPONSES.match(spec.model_id)
        )

    def new_client(self, **settings: Any) -> Any:
        return self.sdk.AsyncOpenAI(api_key=self.key or NO_KEY, **settings)

    async def create(self, client: Any, body: Body) -> Any:
        if "input" in body:
            more = dict(body)  # The SDK has no parameter for a compatible server's own fields.
            basics = {key: more.pop(key) for key in ("model", "input")}
            return await client.responses.with_raw_response.create(**basics, extra_body=more)
        completions = client.chat.completions.with_raw_response
        return await completions.create(**body, extra_body=self.spec.extra)

    async def complete(self, request: Request) -> Reply:
        reply = await super().complete(request)
        if self.needs_whole_prompt and not self.is_official and _was_truncated(request, reply.call):
            raise ModelError(
                f"{self.name} read only {reply.call.input_tokens:,} tokens of a longer prompt. "
                "Raise the server's context length; for Ollama, set OLLAMA_CONTEXT_LENGTH."
            )
        return reply

    def adapt(self, failure: AttemptError, sent: Request, body: Body) -> bool:
        if "messages" in body and _ASKS_FOR_RESPONSES.search(failure.message):
            if not self._may_switch:
                hint = f"Name it {RESPONSES}:{self.spec.model_id}, and adapt its `extra`."
                raise FatalModelError(self._worded(failure, hint))
            self._uses_responses = True
            return True
        renamed = r"'max_tokens' is not supported.*max_completion_tokens"
        if "max_tokens" in body and not self.spec.token_limit_name and failure.objects_to(renamed):
            self._limit_name = "max_completion_tokens"
            return True
        return super().adapt(failure, sent, body)

    def body(self, request: Request) -> Body:
        if self._uses_responses:
            return responses_body(self.spec.model_id, request, self.spec.extra)
        system = [{"role": "system", "content": request.system}] if request.system.strip() else []
        body: Body = {
            "model": self.spec.model_id,
            "messages": [*system, *map(_message, request.messages)],
            self._limit_name: request.max_output_tokens,
        }
        if request.temperature is not None:
            body["temperature"] = request.temperature
        if request.tools:
            body["tools"] = [
                _function(tool.name, description=tool.description, parameters=tool.parameters)
                for tool in request.tools
            ]
        if request.output_schema is not None:
            shape = structured.named_schema(request.output_schema)
            body["response_format"] = {"type": "json_schema", "json_schema": shape}
        return body

    def read(self, data: Body) -> Reply:
        if self._uses_responses and "choices" not in data:
            return read_response(data)
        choice = data["choices"][0]
        message, usage = choice["message"], data.get("usage") or {}
        content = message.get("content") or ""
        calls = message.get("tool_calls") or []
        if not calls and message.get("function_call"):
            calls = [{"function": message["function_call"]}]
        kept = [_to_replay(part) for part in (message, *calls)]
        cached = usage.get("prompt_tokens_details") or {}
        return Reply(
            content if isinstance(content, str) else text_of(content),
            [
                read_call(function.get("name"), function.get("arguments"), call.get("id"))
                for call in calls
                for function in [call["function"]]
            ],
            refusal=message.get("refusal") or None,
            provider_blocks=[{_NAME: part} for part in kept] if any(kept) else (),
            call=ModelCall(
                data.get("model"),
                usage.get("prompt_tokens"),
                _output_tokens(usage),
                cached.get("cached_tokens"),
                cached.get("cache_write_tokens"),
                stop_reason=choice.get("finish_reason"),
            ),
        )


def _output_tokens(usage: Body) -> int | None:
    """Gemini counts its reasoning, which is billed as output, only in the total."""
    written: int | None = usage.get("completion_tokens")
    read, total = usage.get("prompt_tokens"), usage.get("total_tokens")
    return max(written or 0, total - read) if read and total and total > read else written


def _was_truncated(request: Request, call: ModelCall) -> bool:
    """Ollama cuts a prompt that is too long for it, and only its count of tokens shows that."""
    read = call.input_tokens or 0
    if read < _SMALLEST_WINDOW:
        return False
    # Some gateways leave cached tokens out of the count.
    read += (call.cache_read_tokens or 0) + (call.cache_write_tokens or 0)
    texts = [request.system, *(message.text for message in request.messages)]
    return read < 0.9 * sum(len(_WORD.findall(text)) for text in texts)


def _function(name: str, **more: Any) -> Body:
    return {"type": "function", "function": {"name": safe_name(name), **more}}


def _to_replay(part: Body) -> Body:
    return {key: part[key] for key in _REPLAYED if part.get(key)}


def _message(message: Message) -> Body:
    if message.role == "tool":
        return {"role": "tool", "tool_call_id": message.call_id, "content": not_blank(message.text)}
    said: Body = {"role": message.role, "content": not_blank(message.text)}
    calls = [
        {"id": call.id}
        | _function(call.name, arguments=json.dumps(replayed_args(call), ensure_ascii=False))
        for call in message.tool_calls
    ]
    if calls:
        said |= {"content": message.text if message.text.strip() else None, "tool_calls": calls}
    for part, kept in zip((said, *calls), provider_blocks(_NAME, message), strict=False):
        part.update(kept)
    return said


class _OpenAIEmbeddings(OpenAIModel):
    needs_whole_prompt = False

    def body(self, request: Request) -> Body:
        texts = [message.text for message in request.messages]
        return {"model": self.spec.model_id, "input": texts, "encoding_format": "float"}

    async def create(self, client: Any, body: Body) -> Any:
        return await client.embeddings.with_raw_response.create(**body, extra_body=self.spec.extra)

    def read(self, data: Body) -> Reply:
        items = sorted(data["data"], key=lambda item: item.get("index", 0))
        tokens = (data.get("usage") or {}).get("prompt_tokens")
        return vectors_reply([item["embedding"] for item in items], data.get("model"), tokens)


PROVIDER = Provider(
    OpenAIModel,
    HOSTED_SETTINGS | {"api_key", "token_limit_name"},
    lambda spec: HostedEmbedder(_OpenAIEmbeddings(spec), batch=96),
)
RESPONSES_PROVIDER = Provider(OpenAIModel, HOSTED_SETTINGS | {"api_key"})
