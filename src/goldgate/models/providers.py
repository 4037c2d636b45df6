"""The providers of models: the `openai` of `openai:MODEL`, and its like."""

from collections.abc import Callable, Collection
from dataclasses import dataclass
from typing import Any

from goldgate._util.registry import Registry
from goldgate.models.protocol import Embedder, Model

HOSTED_SETTINGS = frozenset(
    ["base_url", "temperature", "max_output_tokens", "timeout", "retries", "extra", "price"]
)
"""What every subclass of HostedModel applies."""


@dataclass(frozen=True)
class Provider:
    """`model` and `embedder` take a ModelSpec. What they give has an `identity`."""

    model: Callable[[Any], Model]
    settings: Collection[str] = ()
    """The fields of the ModelSpec that it applies. A suite that sets another is refused."""
    embedder: Callable[[Any], Embedder] | None = None


PROVIDERS = Registry(
    "provider",
    "goldgate.providers",
    Provider,
    {
        "openai": "goldgate.models.openai:PROVIDER",
        "openai-responses": "goldgate.models.openai:RESPONSES_PROVIDER",
        "anthropic": "goldgate.models.anthropic:PROVIDER",
        "bedrock": "goldgate.models.bedrock:PROVIDER",
    },
)


def provider_of(model: str) -> str | None:
    """None for `module:object`, and for a bare name such as Ollama's `llama3:8b`."""
    prefix, colon, _ = model.partition(":")
    return prefix if colon and prefix in PROVIDERS else None


def model_forms() -> str:
    """The ways to name a model, for an error's advice."""
    return f"{', '.join(f'{name}:MODEL' for name in PROVIDERS.names())} or module:object"
