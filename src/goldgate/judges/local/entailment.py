"""Asking a natural language inference model whether one text follows from another."""

import hashlib
import importlib.util
import math
import threading
from collections.abc import Callable, Sequence
from functools import cached_property
from pathlib import Path
from typing import Any, NamedTuple, Protocol

from goldgate._util.imports import import_extra
from goldgate.core.errors import describe_exception
from goldgate.judges.protocol import JudgeError

DEFAULT_MODEL = "MoritzLaurer/DeBERTa-v3-base-mnli-fever-anli"
_PURPOSE = "the local judge"
_SAMPLED_BYTES = 2**20


class Inference(NamedTuple):
    """Probabilities. A model with only two labels never finds a contradiction."""

    entailment: float
    contradiction: float

    @property
    def odds(self) -> float:
        """The log odds of entailment, kept finite."""
        return math.log((self.entailment + 1e-4) / (1 - self.entailment + 1e-4))


class Entailment(Protocol):
    @property
    def identity(self) -> str:
        """Changes with the model. Reading it does not load the model."""

    def infer(self, pairs: Sequence[tuple[str, str]]) -> list[Inference]:
        """Each pair is a premise and a hypothesis. It may block, and is called from any thread."""


class _Loaded(NamedTuple):
    torch: Any
    tokenizer: Any
    network: Any
    entailment: int
    contradiction: int | None


class TransformersModel:
    """A sequence classifier from the Hugging Face hub or a folder, loaded at its first use."""

    def __init__(self, name: str) -> None:
        for module in ("torch", "transformers"):
            if importlib.util.find_spec(module) is None:
                import_extra(module, "local", _PURPOSE)
        self._name = name
        self._lock = threading.Lock()
        self._loaded: _Loaded | str | None = None
        """The model, or why it could not be loaded: a failed download is not tried again."""

    @cached_property
    def identity(self) -> str:
        """A folder is known by its files, so that retraining shows and moving it does not."""
        folder = Path(self._name)
        if not folder.is_dir():
            return self._name
        digest = hashlib.sha256()
        for file in sorted(filter(Path.is_file, folder.iterdir())):
            with file.open("rb") as stream:
                stream.seek(max(0, file.stat().st_size - _SAMPLED_BYTES))
                digest.update(f"{file.name} {stream.tell()}".encode() + stream.read())
        return digest.hexdigest()

    def infer(self, pairs: Sequence[tuple[str, str]]) -> list[Inference]:
        """One at a time: on a CPU, padding costs what a batch would save."""
        found: list[Inference] = []
        for premise, hypothesis in pairs:
            # Neither the tokenizer nor the processor's cores can be shared.
            with self._lock:
                found.append(self._infer(self._model(), premise, hypothesis))
        return found

    def _model(self) -> _Loaded:
        if self._loaded is None:
            try:
                self._loaded = _load(self._name)
            except Exception as error:
                first_line = describe_exception(error).splitlines()[0]
                self._loaded = f"the model '{self._name}' could not be loaded: {first_line}"
        if isinstance(self._loaded, str):
            raise JudgeError(self._loaded)
        return self._loaded

    def _infer(self, model: _Loaded, premise: str, hypothesis: str) -> Inference:
        encoded = model.tokenizer(
            [premise], [hypothesis], truncation=False, return_tensors="pt", verbose=False
        )
        length = encoded["input_ids"].shape[1]
        positions = getattr(model.network.config, "max_position_embeddings", length)
        if length > (limit := min(positions, model.tokenizer.model_max_length)):
            raise JudgeError(
                f"a claim and its evidence take {length} tokens, and '{self._name}' reads {limit}"
            )
        with model.torch.inference_mode():
            (row,) = model.network(**encoded).logits.float().softmax(-1).tolist()
        against = model.contradiction
        return Inference(row[model.entailment], 0.0 if against is None else row[against])


def _load(name: str) -> _Loaded:
    torch = import_extra("torch", "local", _PURPOSE)
    transformers = import_extra("transformers", "local", _PURPOSE)
    config = transformers.AutoConfig.from_pretrained(name, trust_remote_code=False)
    labels = {str(label).lower(): int(place) for place, label in config.id2label.items()}
    if "entailment" not in labels:
        raise JudgeError(f"its labels are {', '.join(labels)}, and one must be entailment")
    transformers.utils.logging.disable_progress_bar()
    tokenizer = transformers.AutoTokenizer.from_pretrained(name, trust_remote_code=False)
    network = transformers.AutoModelForSequenceClassification.from_pretrained(
        name, dtype=torch.float32, trust_remote_code=False
    )
    with torch.inference_mode():
        _project_positions_once(network.eval())
    return _Loaded(torch, tokenizer, network, labels["entailment"], labels.get("contradiction"))


def _project_positions_once(network: Any) -> None:
    """DeBERTa projects one constant table in every layer of every call: most of a short call."""
    encoder = getattr(network.base_model, "encoder", None)
    table = getattr(encoder, "get_rel_embedding", lambda: None)()
    if table is not None:
        for name, layer in network.named_modules():
            if name.endswith((".query_proj", ".key_proj")):
                layer.forward = _remembering(layer.forward, table.unsqueeze(0))


def _remembering(project: Callable[[Any], Any], table: Any) -> Callable[[Any], Any]:
    projected = project(table)
    return lambda given: projected if given.equal(table) else project(given)
