"""From a name, a mapping or an object to a judge. Only the chosen kind's code is imported."""

import inspect
import os
from collections.abc import Mapping
from pathlib import Path
from typing import Any

from goldgate.core.errors import Fault, InputError, describe_exception, did_you_mean
from goldgate.core.judge import JUDGE_FORMS, check_judge_name
from goldgate.judges.protocol import TIME_LIMIT, Judge

CACHE_SWITCH = "GOLDGATE_JUDGE_CACHE"

_OWN_SETTINGS = ("model", "cache", "time_limit", "embeddings", "escalate")


def load_judge(spec: Any = "rules", folder: Path | str = ".") -> Judge:
    """The judge that `spec` names, or InputError. Files, modules and the cache are in `folder`."""
    settings = dict(spec) if isinstance(spec, Mapping) else {"model": spec}
    if (second := settings.pop("escalate", None)) is not None:
        return _escalating(settings, second, folder)
    named, cache = settings.pop("model", None), settings.pop("cache", True)
    time_limit = settings.pop("time_limit", TIME_LIMIT)
    if named is None:
        raise InputError(Fault("the judge has no `model`", f"Set it to {JUDGE_FORMS}."))
    if not isinstance(cache, bool):
        raise InputError(Fault("the judge's `cache` is not true or false", "Write cache: false."))
    if type(time_limit) not in (int, float) or not 0 < time_limit < float("inf"):
        raise InputError(Fault("the judge's `time_limit` is not a time", "Give it in seconds."))
    embeddings = settings.pop("embeddings", None)
    judge = _built(named, settings, Path(folder), time_limit)
    if embeddings is not None:
        from goldgate.judges.embedding import EmbeddingJudge
        from goldgate.models.embeddings import load_embedder

        judge = EmbeddingJudge(judge, load_embedder(embeddings, folder))
    switched_off = os.environ.get(CACHE_SWITCH, "").lower() in ("0", "off", "false", "no")
    is_free = judge.name == "rules" and embeddings is None
    if is_free or switched_off or not (cache and getattr(judge, "cacheable", True)):
        return judge
    from goldgate.judges.cache import CachedJudge

    return CachedJudge(judge, Path(folder))


def _escalating(first: dict[str, Any], escalate: Any, folder: Path | str) -> Judge:
    """Beside `rules` or `local`, which take none, a model's settings are the second judge's."""
    from goldgate.judges.escalation import EscalatingJudge

    if isinstance(escalate, bool | int | float | list) or not escalate:
        hint = "Write escalate: openai:MODEL, or a mapping with a `model`."
        raise InputError(Fault("the judge's `escalate` names no judge", hint))
    first.setdefault("model", "rules")
    second: dict[str, Any] = {key: first[key] for key in ("cache", "time_limit") if key in first}
    if str(first["model"]).partition(":")[0] in ("rules", "local"):
        second |= {key: first.pop(key) for key in list(first) if key not in _OWN_SETTINGS}
    second |= escalate if isinstance(escalate, Mapping) else {"model": escalate}
    judge = EscalatingJudge(load_judge(first, folder), load_judge(second, folder))
    if judge.second.name == "rules" or judge.second.fingerprint == judge.inner.fingerprint:
        hint = "Escalate to a better one, such as openai:MODEL."
        raise InputError(Fault(f"escalating to {judge.second.name} would settle nothing", hint))
    return judge


def _built(named: Any, settings: dict[str, Any], folder: Path, time_limit: float) -> Judge:
    found = named
    if isinstance(named, str):
        check_judge_name(named)
        kind, _, detail = named.partition(":")
        if named == "rules" or kind == "local":
            _refuse_settings(kind, settings)
            return _built_in(kind, detail.strip())
        from goldgate.models.loader import import_named
        from goldgate.models.providers import provider_of

        if provider_of(named):
            return _model_judge(named, settings, folder, time_limit)
        found = import_named(named, folder)
    found = _made(found)
    if type(found).__module__ == "goldgate.judges.cache":
        found = found.inner  # A cache within a cache would store what the outer one scrubs.
    if callable(getattr(found, "complete", None)):
        return _model_judge(found, settings, folder, time_limit)
    from goldgate.judges.custom import custom_judge

    judge = custom_judge(found, time_limit)
    _refuse_settings(judge.name, settings)
    return judge


def _built_in(kind: str, model: str) -> Judge:
    from goldgate.judges.offline_rag import OfflineJudge

    if kind == "rules":
        from goldgate.judges.rules import RulesJudge

        return OfflineJudge(RulesJudge())
    from goldgate.judges.local import LocalJudge

    return OfflineJudge(LocalJudge(model) if model else LocalJudge())


def _model_judge(model: Any, settings: dict[str, Any], folder: Path, time_limit: float) -> Judge:
    from goldgate.files.encoding import named_encoding
    from goldgate.judges.llm import ModelJudge
    from goldgate.models import ModelSpec, load_model

    rubrics, encoding = settings.pop("rubrics", None), settings.pop("encoding", None)
    known = [*_OWN_SETTINGS, "rubrics", "encoding", *ModelSpec.model_fields]
    if unknown := [str(key) for key in settings if key not in known]:
        problem = f"the judge has no setting '{unknown[0]}'"
        raise InputError(Fault(problem, did_you_mean(unknown[0], known)))
    if isinstance(model, str):
        model = load_model({"model": model, **settings}, folder)
    else:
        _refuse_settings("a model of your own", settings)
    with named_encoding(encoding):
        return ModelJudge(model, rubrics, folder=folder, time_limit=time_limit)


def _made(found: Any) -> Any:
    """A class, or a function that takes nothing, stands for what it returns."""
    if not (inspect.isclass(found) or (inspect.isfunction(found) and _takes_nothing(found))):
        return found
    try:
        return found()
    except Exception as error:
        problem = f"calling {found.__name__}() raised {describe_exception(error)}"
        raise InputError(Fault(problem, "Name a judge that is ready to use.")) from error


def _takes_nothing(function: Any) -> bool:
    return not (inspect.signature(function).parameters or inspect.iscoroutinefunction(function))


def _refuse_settings(judge: str, settings: Mapping[str, Any]) -> None:
    """A setting that would be ignored is refused, so that nobody relies on it."""
    for key in settings:
        raise InputError(Fault(f"'{key}' does not apply to {judge}", "Remove it."))
