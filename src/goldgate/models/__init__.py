"""Models behind one small protocol. A provider's SDK is imported only once it is chosen."""

from goldgate.core.tool_spec import ToolSpec
from goldgate.models.loading import load_model, model_fingerprint
from goldgate.models.protocol import (
    Embedder,
    FatalModelError,
    Message,
    Model,
    ModelError,
    Reply,
    Request,
    ToolRequest,
    estimate_tokens,
)
from goldgate.models.providers import Provider
from goldgate.models.scripted import ScriptedModel
from goldgate.models.spec import ModelSpec

__all__ = [
    "Embedder",
    "FatalModelError",
    "Message",
    "Model",
    "ModelError",
    "ModelSpec",
    "Provider",
    "Reply",
    "Request",
    "ScriptedModel",
    "ToolRequest",
    "ToolSpec",
    "estimate_tokens",
    "load_model",
    "model_fingerprint",
]
