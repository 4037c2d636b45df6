"""What is asked of a model and what it gives back, in no provider's shape."""

import json
from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import Any, Literal, Protocol

from goldgate.core.errors import FatalTargetError, TargetError
from goldgate.core.run import ModelCall
from goldgate.core.tool_spec import ToolSpec

StopReason = Literal["end", "tool_calls", "max_tokens", "context_window", "refusal", "malformed"]
Vector = Sequence[float]
Embedded = tuple[list[Vector], list[ModelCall]]

CHARACTERS_PER_TOKEN = 4
TOKENS_PER_MESSAGE = 4
REASONING_TOKENS = 25_000
"""What OpenAI advises leaving for a model to reason in."""


class ModelError(TargetError):
    """A model gave no reply, after whatever retries could help."""


class FatalModelError(ModelError, FatalTargetError):
    """No later call can succeed: refused credentials, an unknown model or a spend cap."""


@dataclass(frozen=True, slots=True)
class ToolRequest:
    """A call that a model asks for. When `args` is None it was malformed; see `raw_args`."""

    name: str
    args: dict[str, Any] | None = field(default_factory=dict)
    id: str = ""
    raw_args: str | None = None


@dataclass(frozen=True, slots=True)
class Message:
    """One message. A `tool` message holds, as text, the result of the call with `call_id`."""

    role: Literal["user", "assistant", "tool"]
    text: str = ""
    tool_calls: Sequence[ToolRequest] = ()
    call_id: str = ""
    is_error: bool = False
    provider_blocks: Sequence[Any] = ()


@dataclass(frozen=True, slots=True)
class Request:
    """Everything that one call of a model sees."""

    messages: Sequence[Message]
    system: str = ""
    tools: Sequence[ToolSpec] = ()
    max_output_tokens: int = 1024
    temperature: float | None = None
    """A preference. The model's own setting wins, and a model that rejects it goes without."""
    output_schema: dict[str, Any] | None = None
    """Asks that the reply's text be a JSON object of this schema. The caller validates it."""
    max_reasoning_tokens: int = REASONING_TOKENS
    """Added to `max_output_tokens` for a model that reasons, since one limit covers both."""


@dataclass(frozen=True, slots=True)
class Reply:
    """What a model said. Truncation and refusal are stop reasons, not errors."""

    text: str = ""
    tool_calls: Sequence[ToolRequest] = ()
    stop_reason: StopReason = "end"
    refusal: str | None = None
    provider_blocks: Sequence[Any] = ()
    """Content such as signed reasoning, which the provider wants back unchanged."""
    call: ModelCall = field(default_factory=ModelCall)
    """The model that really served it, with tokens and cost."""

    @property
    def message(self) -> Message:
        """The reply as it goes into the next request."""
        return Message(
            "assistant", self.text, self.tool_calls, provider_blocks=self.provider_blocks
        )


class Model(Protocol):
    """Anything that answers a request. One instance serves many runs at once."""

    @property
    def name(self) -> str: ...

    async def complete(self, request: Request) -> Reply:
        """Give the reply, or raise ModelError."""
        ...


class Embedder(Protocol):
    @property
    def identity(self) -> Any:
        """Plain data that changes with the vectors, and holds no credential."""

    async def embed(self, texts: Sequence[str]) -> Embedded:
        """A vector for each text, and the calls that were paid for; or ModelError."""


def estimate_tokens(request: Request) -> int:
    """A rough count of a request's input tokens, for when no provider has counted them."""
    parts: list[Any] = [request.system, request.output_schema or ""]
    for tool in request.tools:
        parts += [tool.name, tool.description, tool.parameters]
    for message in request.messages:
        parts.append(message.text)
        for call in message.tool_calls:
            parts += [call.name, call.raw_args or call.args]
    characters = sum(
        len(part if isinstance(part, str) else json.dumps(part, default=str)) for part in parts
    )
    return -(-characters // CHARACTERS_PER_TOKEN) + TOKENS_PER_MESSAGE * len(request.messages)
