"""The metrics of `ragas.metrics.collections` as checks, and a Goldgate model as their judge."""

import inspect
from collections.abc import Awaitable, Callable, Mapping
from typing import Any

from pydantic import BaseModel

from goldgate._util.concurrency import run_sync
from goldgate._util.imports import import_extra
from goldgate.bridges.model_calls import ask
from goldgate.bridges.sample import Sample
from goldgate.core.case import Case
from goldgate.core.run import Run
from goldgate.core.score import Score
from goldgate.models import Model, load_model

__all__ = ["as_check", "as_judge"]

_llms = import_extra("ragas.llms.base", "ragas", "The RAGAS bridge")
_messages = import_extra("ragas.messages", "ragas", "The RAGAS bridge")


class _Judge(_llms.InstructorBaseRagasLLM):  # type: ignore[misc, name-defined]
    def __init__(self, model: Model) -> None:
        self._model = model

    def generate(self, prompt: str, response_model: type[BaseModel]) -> Any:
        return run_sync(ask(self._model, prompt, response_model))

    async def agenerate(self, prompt: str, response_model: type[BaseModel]) -> Any:
        return await ask(self._model, prompt, response_model)


def as_judge(model: str | Mapping[str, Any] | Model) -> Any:
    """What a RAGAS metric takes as `llm`."""
    return _Judge(load_model(model))


def as_check(
    metric: Any, *, threshold: float = 0.5, lower_is_better: bool = False
) -> Callable[..., Awaitable[Score | tuple[float, str]]]:
    """The metric's range is mapped to 0 to 1, higher being better, and passes at `threshold`."""
    parameters = inspect.signature(metric.ascore).parameters
    wants_chat = "Message" in str(getattr(parameters.get("user_input"), "annotation", ""))
    low, high = metric.allowed_values

    async def check(
        case: Case, run: Run, threshold: float = threshold
    ) -> Score | tuple[float, str]:
        known = _arguments(Sample.of(case, run), wants_chat)
        given = {name: known[name] for name in parameters if known.get(name) is not None}
        needed = (name for name, each in parameters.items() if each.default is each.empty)
        if missing := ", ".join(name for name in needed if name not in given):
            return Score("error", reason=f"the case and the run give the metric no {missing}")
        result = await metric.ascore(**given)
        value = (result.value - low) / (high - low)
        return 1 - value if lower_is_better else value, result.reason or ""

    check.__name__ = f"ragas_{metric.name}"
    return check


def _arguments(sample: Sample, wants_chat: bool) -> dict[str, Any]:
    expected = sample.expected_calls
    return {
        "user_input": _chat(sample) if wants_chat else sample.query,
        "response": sample.answer,
        "reference": sample.reference,
        "retrieved_contexts": sample.contexts,
        "reference_contexts": sample.reference_contexts,
        "reference_tool_calls": None if expected is None else list(map(_call, expected)),
    }


def _chat(sample: Sample) -> list[Any] | None:
    if sample.calls is None:
        return None
    chat = [_messages.HumanMessage(content=sample.query)]
    for call in sample.calls:
        chat.append(_messages.AIMessage(content="", tool_calls=[_call(call)]))
        chat.append(_messages.ToolMessage(content=str(call.error or call.result)))
    return [*chat, _messages.AIMessage(content=sample.answer or "")]


def _call(call: Any) -> Any:
    return _messages.ToolCall(name=call.name, args=call.args or {})
