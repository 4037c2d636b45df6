"""OpenAI's chat completions, and the servers that copy them: Ollama, vLLM, llama.cpp."""

import json
from typing import Any

from goldgate.core.run import ModelCall
from goldgate.models import structured
from goldgate.models.errors import AttemptError
from goldgate.models.hosted import Body
from goldgate.models.hosted_embeddings import HostedEmbedder, vectors_reply
from goldgate.models.messages import not_blank, provider_blocks, text_of
from goldgate.models.protocol import Message, Reply, Request
from goldgate.models.providers import HOSTED_SETTINGS, Provider
from goldgate.models.sdk import NO_KEY, SdkModel
from goldgate.models.settings import ModelSpec
from goldgate.models.tool_calls import read_call, replayed_args, safe_name

_NAME = "openai"
_REPLAYED = ("reasoning", "reasoning_content", "reasoning_details", "extra_content")


class OpenAIModel(SdkModel):
    extra = _NAME
    official_url = "https://api.openai.com/v1"
    key_variables = ("OPENAI_API_KEY",)
    resource_module = "openai.resources.chat"

    def __init__(self, spec: ModelSpec) -> None:
        super().__init__(spec)
        # OpenAI's reasoning models reject the old name, and Ollama ignores the new one.
        usual = "max_completion_tokens" if self.is_official else "max_tokens"
        self._limit_name = spec.token_limit_name or usual

    def new_client(self, **settings: Any) -> Any:
        return self.sdk.AsyncOpenAI(api_key=self.key or NO_KEY, **settings)

    async def create(self, client: Any, body: Body) -> Any:
        completions = client.chat.completions.with_raw_response
        return await completions.create(**body, extra_body=self.spec.extra)

    def adapt(self, failure: AttemptError, sent: Request, body: Body) -> bool:
        renamed = r"'max_tokens' is not supported.*max_completion_tokens"
        if "max_tokens" in body and not self.spec.token_limit_name and failure.objects_to(renamed):
            self._limit_name = "max_completion_tokens"
            return True
        return super().adapt(failure, sent, body)

    def body(self, request: Request) -> Body:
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
            schema = structured.strict_schema(request.output_schema)
            shape = {"name": "reply", "schema": schema, "strict": structured.is_strict(schema)}
            body["response_format"] = {"type": "json_schema", "json_schema": shape}
        return body

    def read(self, data: Body) -> Reply:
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
                usage.get("completion_tokens"),
                cached.get("cached_tokens"),
                cached.get("cache_write_tokens"),
                stop_reason=choice.get("finish_reason"),
            ),
        )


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
    resource_module = "openai.resources.embeddings"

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
