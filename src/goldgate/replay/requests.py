"""Recognising a call to a model among HTTP requests, and writing it out again."""

import json
import re
from dataclasses import dataclass
from typing import Any, Literal
from urllib.parse import quote, unquote, urlsplit

from goldgate._util.json_values import parsed_if_json

Api = Literal["chat", "responses", "anthropic", "google", "bedrock", "embeddings", "completion"]
"""The shape of a request's body, whoever serves it."""

SYSTEM_KEYS = ("system", "instructions", "systemInstruction", "system_instruction")
TOOL_KEYS = ("tools", "functions", "toolConfig")

_MESSAGE_KEYS = {
    "chat": "messages",
    "responses": "input",
    "anthropic": "messages",
    "google": "contents",
    "bedrock": "messages",
}
_ENDPOINT = re.compile(
    r"[/:](chat/completions|completions|responses|embeddings|messages"
    r"|generateContent|streamGenerateContent|embedContent|batchEmbedContents"
    r"|predict|rawPredict|streamRawPredict"
    r"|converse|converse-stream|invoke|invoke-with-response-stream)/?(?:\?|$)"
)
_MODEL_IN_PATH = re.compile(
    r"(?<=/deployments/)[^/]+(?=/)|(?<=/model/).+(?=/(?:converse|invoke))"
    r"|(?:(?<=/models/)|(?<=/tunedModels/)|(?<=/endpoints/))[^/]+(?=:\w+$)"
)


@dataclass(frozen=True, slots=True)
class ModelRequest:
    """What a model was asked. It holds no host, query string or header."""

    api: Api
    endpoint: str
    """The end of the path, such as `chat/completions` or `converse-stream`."""
    model: str | None
    body: dict[str, Any]
    """The provider's own JSON, without `model`, which some providers take in the path."""

    @property
    def message_key(self) -> str | None:
        """Where the body lists its messages, if it does."""
        key = _MESSAGE_KEYS.get(self.api)
        return key if key and isinstance(self.body.get(key), list) else None

    @property
    def messages(self) -> list[Any]:
        return self.body[key] if (key := self.message_key) else []


def may_be_model_url(url: str) -> bool:
    """A quick test, so that the bodies of other requests are never read."""
    return _ENDPOINT.search(url) is not None


def parse_request(url: str, content: bytes) -> ModelRequest | None:
    """The model call that a POST makes. Paths are common words, so the body must fit as well."""
    path = urlsplit(url).path
    endpoint = _ENDPOINT.search(path)
    body = endpoint and parsed_if_json(content.decode(errors="replace"))
    if not endpoint or not isinstance(body, dict):
        return None
    named, in_path = body.pop("model", None), _MODEL_IN_PATH.search(path)
    model = unquote(in_path[0]) if in_path else named
    api = _api_of(endpoint[1], body, has_model=isinstance(model, str), in_path=bool(in_path))
    return api and ModelRequest(api, endpoint[1], model if isinstance(model, str) else None, body)


def encode_request(request: ModelRequest, url: str, content: bytes) -> tuple[str, bytes]:
    """The URL and body that send `request` in place of the one that was sent with these."""
    parts, body = urlsplit(url), request.body
    if request.model is not None:
        path, in_path = _MODEL_IN_PATH.subn(quote(request.model, safe="@"), parts.path, count=1)
        parts = parts._replace(path=path)
        if not in_path or "model" in json.loads(content):
            body = {"model": request.model, **body}
    return parts.geturl(), json.dumps(body).encode()


def _api_of(endpoint: str, body: dict[str, Any], *, has_model: bool, in_path: bool) -> Api | None:
    if endpoint == "chat/completions":
        return "chat" if "messages" in body else None
    if endpoint == "responses":
        has_stored_prompt = isinstance(body.get("prompt"), dict) and "id" in body["prompt"]
        return "responses" if has_model or has_stored_prompt else None
    by_model: dict[str, tuple[Api, str]] = {
        "completions": ("completion", "prompt"),
        "embeddings": ("embeddings", "input"),
        "messages": ("anthropic", "max_tokens"),
    }
    if endpoint in by_model:
        api, required = by_model[endpoint]
        return api if has_model and required in body else None
    return _hosted_api(endpoint, body) if in_path else None


def _hosted_api(endpoint: str, body: dict[str, Any]) -> Api | None:
    """Bedrock and Vertex serve several makers' models, each with its maker's body."""
    if endpoint.startswith("converse"):
        return "bedrock"
    if endpoint.lower().endswith("generatecontent"):
        return "google"
    if "anthropic_version" in body:
        return "anthropic"
    if endpoint == "predict":
        # Vertex's other predictions are not of language models.
        instances = body.get("instances")
        first = instances[0] if instances and isinstance(instances, list) else None
        return "embeddings" if isinstance(first, dict) and "content" in first else None
    if "messages" in body:
        return "bedrock" if body.keys() & {"schemaVersion", "inferenceConfig"} else "chat"
    is_titan = "inputText" in body and "textGenerationConfig" not in body
    is_embedding = "embed" in endpoint.lower() or "texts" in body or is_titan
    return "embeddings" if is_embedding else "completion"
