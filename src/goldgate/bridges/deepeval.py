"""DeepEval's metrics as checks, and a Goldgate model as their judge."""

import copy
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

_models = import_extra("deepeval.models", "deepeval", "The DeepEval bridge")
_cases = import_extra("deepeval.test_case", "deepeval", "The DeepEval bridge")


class _Judge(_models.DeepEvalBaseLLM):  # type: ignore[misc, name-defined]
    def __init__(self, model: Model) -> None:
        self._model = model
        super().__init__(model.name)

    def load_model(self) -> Model:
        return self._model

    def get_model_name(self) -> str:
        return self._model.name

    def generate(self, prompt: str, schema: type[BaseModel] | None = None) -> Any:
        return run_sync(ask(self._model, prompt, schema))

    async def a_generate(self, prompt: str, schema: type[BaseModel] | None = None) -> Any:
        return await ask(self._model, prompt, schema)


def as_judge(model: str | Mapping[str, Any] | Model) -> Any:
    """What a DeepEval metric takes as `model`."""
    return _Judge(load_model(model))


def as_check(metric: Any) -> Callable[[Case, Run], Awaitable[Score]]:
    """The metric's own threshold decides. The value is turned, if need be, so higher is better."""
    is_inverted = _passes_at(metric, 0.0) and not _passes_at(metric, 1.0)
    has_spinner = "_show_indicator" in inspect.signature(metric.a_measure).parameters

    async def check(case: Case, run: Run) -> Score:
        own = copy.copy(metric)  # A metric keeps its result on itself, and runs overlap.
        own.score = None
        quietly = {"_show_indicator": False} if has_spinner else {}
        await own.a_measure(_test_case(Sample.of(case, run)), **quietly)
        if own.error or own.score is None or (passed := own.is_successful()) is None:
            return Score("error", reason=own.error or "the metric gave no score or no verdict")
        value = 1 - own.score if is_inverted else own.score
        if passed:
            return Score("pass", value, own.reason or "")
        return Score("fail", value, own.reason or f"scored {own.score:g}", "wrong_answer")

    check.__name__ = "_".join(metric.__name__.removesuffix("[GEval]").lower().split())
    return check


def _passes_at(metric: Any, score: float) -> bool:
    trial = copy.copy(metric)
    trial.score, trial.error = score, None
    return bool(trial.is_successful())


def _test_case(sample: Sample) -> Any:
    calls, expected = sample.calls, sample.expected_calls
    return _cases.LLMTestCase(
        input=sample.query,
        actual_output=sample.answer,
        expected_output=sample.reference,
        retrieval_context=sample.contexts,
        context=sample.reference_contexts,
        tools_called=calls
        and [_cases.ToolCall(name=c.name, input_parameters=c.args, output=c.result) for c in calls],
        expected_tools=None
        if expected is None
        else [_cases.ToolCall(name=c.name, input_parameters=c.args) for c in expected],
    )
