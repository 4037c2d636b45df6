"""Anthropic's Messages API."""

from typing import Any

from goldgate.models.hosted import Body, model_call_from_split_usage
from goldgate.models.messages import Block, alternating_turns, not_blank, text_of
from goldgate.models.protocol import Message, Reply, Request, ToolRequest
from goldgate.models.providers import HOSTED_SETTINGS, Provider
from goldgate.models.sdk import NO_KEY, SdkModel
from goldgate.models.structured import Schema, strict_schema
from goldgate.models.tool_calls import read_call, replayed_args, safe_name

_TOKEN_VARIABLE = "ANTHROPIC_AUTH_TOKEN"
_USAGE = ("input_tokens", "output_tokens", "cache_read_input_tokens", "cache_creation_input_tokens")


class _Blocks:
    provider = "anthropic"
    text_beside_results = True

    def text(self, text: str) -> Block:
        return {"type": "text", "text": text}

    def call(self, call: ToolRequest) -> Block:
        return {
            "type": "tool_use",
            "id": safe_name(call.id),
            "name": safe_name(call.name),
            "input": replayed_args(call),
        }

    def result(self, message: Message) -> Block:
        return {
            "type": "tool_result",
            "tool_use_id": safe_name(message.call_id),
            "content": not_blank(message.text),
            "is_error": message.is_error,
        }

    def is_call(self, block: Block) -> bool:
        return block.get("type") == "tool_use"


_BLOCKS = _Blocks()


class AnthropicModel(SdkModel):
    extra = "anthropic"
    official_url = "https://api.anthropic.com"
    key_variables = ("ANTHROPIC_API_KEY", _TOKEN_VARIABLE)
    resource_module = "anthropic.resources.messages"

    def new_client(self, **settings: Any) -> Any:
        """Given no credential, the SDK would look for profiles and identity tokens."""
        settings["auth_token" if self.key_source == _TOKEN_VARIABLE else "api_key"] = (
            self.key or NO_KEY
        )
        # Its own spans would count each call a second time in a trace.
        return self.sdk.AsyncAnthropic(open_telemetry=False, **settings)

    async def create(self, client: Any, body: Body) -> Any:
        """The SDK has no parameter for temperature, so all but the basics go as extra fields."""
        more = dict(body)
        basics = {key: more.pop(key) for key in ("model", "max_tokens", "messages")}
        return await client.messages.with_raw_response.create(**basics, extra_body=more)

    def body(self, request: Request) -> Body:
        body: Body = {
            "model": self.spec.model_id,
            "max_tokens": request.max_output_tokens,
            "messages": alternating_turns(request, _BLOCKS),
            **self.spec.extra,
        }
        if request.system.strip():
            body["system"] = request.system
        if request.temperature is not None:
            body["temperature"] = request.temperature
        if request.tools:
            tools = [
                {
                    "name": safe_name(tool.name),
                    "description": tool.description,
                    "input_schema": {"type": "object", **tool.parameters},
                }
                for tool in request.tools
            ]
            body["tools"] = [*tools, *body.get("tools", ())]
        if request.output_schema is not None:
            shape = {"type": "json_schema", "schema": self._enforceable(request.output_schema)}
            body["output_config"] = {**body.get("output_config", {}), "format": shape}
        return body

    def _enforceable(self, schema: Schema) -> Schema:
        """The SDK moves bounds, which the service rejects, into descriptions."""
        try:
            transformed: Schema = self.sdk.transform_schema(schema)
        except (ValueError, AssertionError):
            return strict_schema(schema)
        return transformed

    def read(self, data: Body) -> Reply:
        content, stop = data["content"], data.get("stop_reason")
        details = data.get("stop_details") or {}
        return Reply(
            text_of(content),
            [
                read_call(block.get("name"), block.get("input"), block.get("id"))
                for block in filter(_BLOCKS.is_call, content)
            ],
            refusal=details.get("explanation") if stop == "refusal" else None,
            provider_blocks=[{_BLOCKS.provider: block} for block in content],
            call=model_call_from_split_usage(
                data.get("usage") or {}, _USAGE, data.get("model"), stop
            ),
        )


PROVIDER = Provider(AnthropicModel, HOSTED_SETTINGS | {"api_key"})
