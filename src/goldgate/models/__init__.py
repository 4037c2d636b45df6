"""Models behind one small protocol. A provider's SDK is imported only once it is chosen."""

from typing import TYPE_CHECKING

from goldgate._util.imports import lazy_exports
from goldgate.core.tool_spec import ToolSpec

if TYPE_CHECKING:
    from goldgate.models.loader import load_model, model_fingerprint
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
    from goldgate.models.settings import ModelSpec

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

# Every suite reads ModelSpec, and most load no model.
__getattr__ = lazy_exports(
    __name__,
    {
        "loader": ["load_model", "model_fingerprint"],
        "protocol": [
            "Embedder",
            "FatalModelError",
            "Message",
            "Model",
            "ModelError",
            "Reply",
            "Request",
            "ToolRequest",
            "estimate_tokens",
        ],
        "providers": ["Provider"],
        "scripted": ["ScriptedModel"],
        "settings": ["ModelSpec"],
    },
)
