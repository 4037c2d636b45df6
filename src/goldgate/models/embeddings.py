"""Embeddings: on this machine, or from a provider."""

import importlib.util
import math
import threading
from collections.abc import Sequence
from pathlib import Path
from typing import Any

from goldgate._util.concurrency import in_thread
from goldgate._util.imports import import_extra
from goldgate.core.errors import Fault, InputError, describe_exception
from goldgate.models.loader import built_by_provider, parse_spec
from goldgate.models.protocol import Embedded, Embedder, FatalModelError, ModelError, Vector
from goldgate.models.providers import PROVIDERS

LOCAL_MODEL = "sentence-transformers/all-MiniLM-L6-v2"


def load_embedder(spec: Any, folder: Path | str = ".") -> Embedder:
    """From a name, or a mapping with a model's settings. Nothing is contacted yet."""
    name = spec.get("model") if isinstance(spec, dict) else spec
    kind, _, detail = name.partition(":") if isinstance(name, str) else ("", "", "")
    if kind == "local" and isinstance(spec, str):
        model = detail.strip() or LOCAL_MODEL
        return LocalEmbedder(model, Path(folder))
    if not (build := kind in PROVIDERS and PROVIDERS.load(kind).embedder):
        hint = "Write local, local:MODEL, or a provider's model such as openai:MODEL."
        raise InputError(Fault("`embeddings` names no embedding model", hint))
    embedder: Embedder = built_by_provider(build, parse_spec(spec), "embed")
    return embedder


def cosine(one: Vector, other: Vector) -> float:
    lengths = math.hypot(*one) * math.hypot(*other)
    if len(one) != len(other) or not 0 < lengths < math.inf:
        raise ModelError("the embeddings are empty, not finite, or of unequal lengths")
    return sum(a * b for a, b in zip(one, other, strict=True)) / lengths


class LocalEmbedder:
    """A sentence-transformers model, from a folder or the hub, loaded at its first use."""

    def __init__(self, name: str, folder: Path) -> None:
        if importlib.util.find_spec("sentence_transformers") is None:
            import_extra("sentence_transformers", "local", "a local embedding model")
        self.identity = name
        self._place = str(folder / name) if (folder / name).is_dir() else name
        self._lock = threading.Lock()
        self._model: Any = None

    async def embed(self, texts: Sequence[str]) -> Embedded:
        return await in_thread(self._encode, texts), []

    def _encode(self, texts: Sequence[str]) -> list[Vector]:
        with self._lock:  # The tokenizer cannot be shared between threads.
            if self._model is None:
                self._model = self._load()
            return list(self._model.encode(list(texts), show_progress_bar=False).tolist())

    def _load(self) -> Any:
        library = import_extra("sentence_transformers", "local", "a local embedding model")
        import_extra("transformers", "local", self.identity).utils.logging.disable_progress_bar()
        try:
            return library.SentenceTransformer(self._place, trust_remote_code=False)
        except Exception as error:
            cause = describe_exception(error).splitlines()[0]
            raise FatalModelError(f"'{self.identity}' could not be loaded: {cause}") from None
