"""Validating a listed check's parameters against the annotations of its function."""

import inspect
from collections.abc import Callable, Collection, Mapping
from functools import cache
from typing import Annotated, Any

from pydantic import AfterValidator, ConfigDict, Field, TypeAdapter, ValidationError

from goldgate.checks.matching import valid_pattern
from goldgate.core.case import Many
from goldgate.core.errors import did_you_mean

Count = Annotated[int, Field(ge=0, strict=True)]
Limit = Annotated[float, Field(ge=0, allow_inf_nan=False)]
Share = Annotated[float, Field(ge=0, le=1)]
Seconds = Annotated[float, Field(gt=0, allow_inf_nan=False)]
Phrase = Annotated[str, Field(min_length=1)]
Phrases = Annotated[Many[Phrase], Field(min_length=1)]
Pattern = Annotated[Phrase, AfterValidator(valid_pattern)]


def bind_parameters(check: Callable[..., Any], params: Mapping[str, Any]) -> dict[str, Any]:
    """A built-in check's keywords, or a ValueError that says what to fix."""
    accepted = _accepted_by(check)
    given = name_parameters(params, accepted)
    for name, parameter in accepted.items():
        if parameter.default is parameter.empty and name not in given:
            raise ValueError(f"it needs the parameter `{name}`")
    return {
        name: validate_parameters(name, accepted[name].annotation, given[name]) for name in given
    }


def name_parameters(params: Mapping[str, Any], accepted: Collection[str]) -> dict[str, Any]:
    """Give the short form's `value` to the first parameter, and refuse unknown ones."""
    given = dict(params)
    first = next(iter(accepted), None)
    if first and "value" in given and "value" not in accepted and first not in given:
        given[first] = given.pop("value")
    for name in given:
        if name not in accepted:
            hint = did_you_mean(str(name), accepted) or "It takes none."
            raise ValueError(f"it has no parameter `{name}`. {hint}")
    return given


def validate_parameters(name: str, kind: Any, value: Any) -> Any:
    try:
        return _adapter(kind).validate_python(value)
    except ValidationError as error:
        problem = error.errors()[0]["msg"].removeprefix("Value error, ")
        raise ValueError(f"`{name}`: {problem}") from None


@cache
def _accepted_by(check: Callable[..., Any]) -> dict[str, inspect.Parameter]:
    parameters = inspect.signature(check).parameters
    return {name: each for name, each in parameters.items() if each.kind is each.KEYWORD_ONLY}


@cache
def _adapter(kind: Any) -> TypeAdapter[Any]:
    return TypeAdapter(kind, config=ConfigDict(coerce_numbers_to_str=True))
