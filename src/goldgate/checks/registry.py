"""The checks that can be listed, and the binding of a listing to its function."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import partial
from pathlib import Path
from typing import Any

from goldgate._util.imports import import_object
from goldgate.checks import (
    assertions,
    declines,
    facts,
    final_state,
    model_graded,
    sources,
    tool_calls,
)
from goldgate.checks.custom import CustomCheck, check_name
from goldgate.checks.model_graded import JudgeRunner
from goldgate.checks.parameters import (
    Limit,
    Share,
    bind_parameters,
    name_parameters,
    validate_parameters,
)
from goldgate.checks.run_metrics import MEASURES, Measure
from goldgate.checks.scores import Check
from goldgate.checks.weighted import LITERAL_CHECKS, weighted
from goldgate.core.case import CheckSpec
from goldgate.core.errors import Fault, InputError, did_you_mean
from goldgate.core.judge import CITATION_SUPPORT, CONVERSATION_CHECKS, JudgeRequest
from goldgate.core.metrics import LISTING_MARK, metric_kind
from goldgate.core.rag import RANKING_METRIC, TARGETS
from goldgate.core.score import HARD_RULES, Score

BINDINGS_KEPT = 4096


def _by_name(
    *checks: Callable[..., Score | JudgeRequest],
) -> dict[str, Callable[..., Score | JudgeRequest]]:
    return {check.__name__: check for check in checks}


_OF_FIELDS = _by_name(
    *(facts.answer_correctness, facts.forbidden_facts, model_graded.rubric, sources.source),
    *(tool_calls.must_not_call_ok, tool_calls.tool_selection, tool_calls.argument_correctness),
    *(
        final_state.termination_match,
        final_state.max_steps,
        final_state.final_state,
        final_state.reward,
    ),
    *(declines.declining, sources.valid_citations),
)
_OF_TEXT = _by_name(*LITERAL_CHECKS)
_FUNCTIONS = (
    _OF_FIELDS | _OF_TEXT | _by_name(assertions.unsupported, weighted, sources.citation_support)
)
_FUNCTIONS |= {name: model_graded.rag_metric(name) for name in TARGETS}
_JUDGED = ("answer_correctness", "rubric", *TARGETS)
_RESERVED = frozenset([*_FUNCTIONS, *MEASURES, *HARD_RULES, "pass_rate", "turns"])


@dataclass(frozen=True, slots=True)
class BoundCheck:
    """A check with its parameters, under the name that its score will bear."""

    name: str
    check: Check | CustomCheck
    positive: bool = False
    """It asks something of an answer, so a permitted decline skips it."""
    restates_field: bool = False
    """It is the check that a case's field implies, and need not run twice."""
    request: JudgeRequest | None = None
    """What it may ask of the judge, known before any run is made."""
    decides: bool = True
    """False for a RAG metric that the suite only measures."""


class CheckRegistry:
    """Finds checks by name, and remembers them, since many cases list the same ones."""

    def __init__(self, folder: Path, judging: JudgeRunner) -> None:
        if taken := _RESERVED.intersection(judging.rubrics).difference(_JUDGED):
            problem = f"'{min(taken)}' is a built-in check that no judge grades"
            raise InputError(Fault(problem, "Give your rubric another name."))
        self._folder = folder
        self._judging = judging
        self._known: dict[str, BoundCheck | str] = {}
        self._imported: dict[str, Any] = {}

    def find(self, spec: CheckSpec) -> BoundCheck | str:
        """The check, or what is wrong with its listing."""
        key = repr(spec)
        if key not in self._known:
            if len(self._known) >= BINDINGS_KEPT:
                self._known.clear()
            try:
                self._known[key] = self._bound(spec.name, spec.params)
            except (ValueError, RecursionError) as error:
                self._known[key] = f"check '{spec.name}': {error}"
        return self._known[key]

    def _bound(self, name: str, params: Mapping[str, Any]) -> BoundCheck:
        if ":" in name:
            return bind_function(self._import(name), params, name.replace(":", "."))
        if name in MEASURES:
            return BoundCheck(name, MEASURES[name].as_check(_limit(MEASURES[name], params)))
        if RANKING_METRIC.fullmatch(name):
            return _listed_ranking(name, params)
        if name not in _RESERVED and self._judging.has_rubric(name):
            request = JudgeRequest(name, **bind_parameters(model_graded.rubric, params))
            # What the agent did, or says that it did, is graded even when it goes on to decline.
            positive = not (request.negate or request.conversation or name == "action_claims")
            return BoundCheck(name, lambda case, run: request, positive=positive, request=request)
        if name not in _FUNCTIONS:
            hint = did_you_mean(
                name, [*_FUNCTIONS, *MEASURES, *CONVERSATION_CHECKS, *self._judging.rubrics]
            )
            raise ValueError(f"there is no such check. {hint} Write your own as module:function.")
        if name == "json_schema" and params and not params.keys() & {"schema", "value"}:
            params = {"schema": dict(params)}
        keywords = bind_parameters(_FUNCTIONS[name], params)
        if name == CITATION_SUPPORT:
            return BoundCheck(
                name, partial(_FUNCTIONS[name], **keywords), request=JudgeRequest(name)
            )
        return BoundCheck(
            name,
            partial(_FUNCTIONS[name], **keywords),
            positive=(name in ("rubric", "answer_relevancy") or name in _OF_TEXT)
            and not (keywords.get("negate") or keywords.get("conversation")),
            restates_field=name in _OF_FIELDS and not keywords,
            request=JudgeRequest(name, **keywords) if name in _JUDGED else None,
        )

    def user_function(self, spec: CheckSpec) -> Any:
        """The function behind a valid `module:function` check, else None."""
        is_own = ":" in spec.name and isinstance(self.find(spec), BoundCheck)
        return self._import(spec.name) if is_own else None

    def _import(self, reference: str) -> Any:
        """Once, even if it fails: every case of a large set may name the same broken module."""
        if reference not in self._imported:
            try:
                self._imported[reference] = import_object(reference, self._folder)
            except InputError as error:
                self._imported[reference] = error
        found = self._imported[reference]
        if isinstance(found, InputError):
            raise ValueError(str(found))
        return found


def bind_function(
    function: Callable[..., Any], params: Mapping[str, Any], path: str = ""
) -> BoundCheck:
    """A user's check never takes a built-in name, which would mix two metrics."""
    name = path.rpartition(".")[2] or check_name(function)
    taken = name in _RESERVED or RANKING_METRIC.fullmatch(name)
    return BoundCheck(f"custom_{name}" if taken else name, CustomCheck(function, params))


def measured_only(name: str) -> BoundCheck:
    positive = name == "answer_relevancy"
    return BoundCheck(name, _FUNCTIONS[name], positive, request=JudgeRequest(name), decides=False)


def _listed_ranking(name: str, params: Mapping[str, Any]) -> BoundCheck:
    from goldgate.checks.retrieval import ranking_check

    given = {"threshold" if key == "min" else key: value for key, value in params.items()}
    return BoundCheck(name, partial(ranking_check, name, **bind_parameters(ranking_check, given)))


def with_unique_names(checks: Sequence[BoundCheck]) -> list[BoundCheck]:
    """A second listing of `contains` is `contains#2`, so that both count."""
    times: dict[str, int] = {}
    apart = []
    for each in checks:
        number = times[each.name] = times.get(each.name, 0) + 1
        if number > 1 and not each.restates_field:
            each = replace(each, name=f"{each.name}{LISTING_MARK}{number}")
        apart.append(each)
    return apart


def _limit(measure: Measure, params: Mapping[str, Any]) -> float:
    given = name_parameters(params, [measure.bound]).get(measure.bound, measure.limit)
    if given is None:
        raise ValueError(f"it needs a limit, as in {{{measure.name}: {{max: 2}}}}")
    kind = Share if metric_kind(measure.name).unit == "rate" else Limit
    return float(validate_parameters(measure.bound, kind, given))
