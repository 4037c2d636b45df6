"""From a name or a mapping to a model."""

import inspect
from collections.abc import Callable, Mapping
from pathlib import Path
from typing import Any, TypeGuard

from pydantic import ValidationError

from goldgate._util.imports import import_object
from goldgate.core.errors import Fault, GoldgateError, InputError, describe_exception, did_you_mean
from goldgate.core.fingerprint import fingerprint
from goldgate.files import validation_faults
from goldgate.models.protocol import Model
from goldgate.models.providers import PROVIDERS
from goldgate.models.scripted import ScriptedModel
from goldgate.models.settings import ModelSpec, Price

_PROVIDER_AT_FAULT = "The package that adds its provider must supply that."


def load_model(
    spec: str | Mapping[str, Any] | ModelSpec | Model, folder: Path | str = "."
) -> Model:
    """The model that `spec` names, or InputError. Nothing ever stands in for it."""
    if is_model(spec):
        return spec
    parsed = parse_spec(spec)
    if parsed.provider is None:
        return custom_model(parsed.model, import_named(parsed.model, Path(folder)))
    model: Model = built_by_provider(PROVIDERS.load(parsed.provider).model, parsed, "complete")
    if not isinstance(getattr(model, "name", None), str):
        raise InputError(Fault(f"the model {parsed.model} has no `name`", _PROVIDER_AT_FAULT))
    return model


def built_by_provider(build: Callable[[ModelSpec], Any], spec: ModelSpec, method: str) -> Any:
    """Without an identity, a judge's cache would outlive a change of model or settings."""
    try:
        built = build(spec)
    except GoldgateError:
        raise
    except Exception as error:
        problem = f"loading {spec.model} raised {describe_exception(error)}"
        raise InputError(Fault(problem, "Check its settings.")) from error
    is_async = inspect.iscoroutinefunction(getattr(built, method, None))
    if not is_async or getattr(built, "identity", None) is None:
        problem = f"the model {spec.model} lacks an `identity` or an async `{method}`"
        raise InputError(Fault(problem, _PROVIDER_AT_FAULT))
    return built


def is_model(value: object) -> TypeGuard[Model]:
    return not inspect.isclass(value) and callable(getattr(value, "complete", None))


def parse_spec(spec: object) -> ModelSpec:
    try:
        return ModelSpec.model_validate(spec)
    except ValidationError as error:
        faults = validation_faults(
            error, known=lambda keys: (Price if keys else ModelSpec).model_fields
        )
        raise InputError(*faults) from None


def import_named(reference: str, folder: Path) -> Any:
    """Import `module:object`, allowing that a provider may have been meant."""
    try:
        return import_object(reference, folder)
    except InputError as error:
        prefix, cause = reference.partition(":")[0], error.__cause__
        missing = cause.name if isinstance(cause, ModuleNotFoundError) else None
        if (missing or "").partition(":")[0] != prefix:
            raise
        problem = f"there is no provider '{prefix}', and no module so named in {folder.resolve()}"
        closest = did_you_mean(prefix, PROVIDERS.names())
        hint = f"{closest} For a local server, use openai and a base_url."
        raise InputError(Fault(problem, hint)) from None


def custom_model(reference: str, found: Any) -> Model:
    hint = "Name an object with `name` and `async complete(request)`, or a function that gives one."
    if not is_model(found) and callable(found):
        try:
            found = found()
        except Exception as error:
            problem = f"calling {reference}() raised {describe_exception(error)}"
            raise InputError(Fault(problem, hint)) from error
    if not (
        is_model(found)
        and isinstance(getattr(found, "name", None), str)
        and inspect.iscoroutinefunction(found.complete)
    ):
        raise InputError(Fault(f"{reference} is not a model", hint))
    return found


def model_fingerprint(model: Model) -> str:
    """A digest of what decides a model's replies. It covers no credential.

    A model may state that as plain data in `identity`; otherwise its class's source is used.
    """
    identity = getattr(model, "identity", None)
    if identity is None and isinstance(model, ScriptedModel):
        script = model.script
        identity = source_of(script) if callable(script) else repr(list(script))
    return fingerprint([model.name, source_of(model) if identity is None else identity])


def source_of(value: Any) -> str:
    """The source of a function or of an object's class; where there is none, its name."""
    code = value if inspect.isroutine(value) else type(value)
    try:
        return inspect.getsource(code)
    except (OSError, TypeError):
        return code.__qualname__
