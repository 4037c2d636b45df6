"""A typed Python function as a tool."""

import inspect
import re
from collections.abc import Callable
from dataclasses import replace
from functools import lru_cache, partial, wraps
from typing import Annotated, Any, TypeVar, cast, overload

from pydantic import BaseModel, ConfigDict, Field, PydanticUserError, create_model
from pydantic.json_schema import GenerateJsonSchema

from goldgate.core.errors import Fault, InputError, describe_exception
from goldgate.core.tool_spec import ToolSpec
from goldgate.tools.docstrings import read_docstring

_Function = TypeVar("_Function", bound=Callable[..., Any])
_MARK = "__goldgate_tool__"
_NAME = r"[A-Za-z0-9_.-]{1,128}"


@overload
def tool(
    function: _Function,
    /,
    *,
    name: str | None = None,
    description: str | None = None,
    read_only: bool | None = None,
    idempotent: bool | None = None,
) -> _Function: ...
@overload
def tool(
    *,
    name: str | None = None,
    description: str | None = None,
    read_only: bool | None = None,
    idempotent: bool | None = None,
) -> Callable[[_Function], _Function]: ...
def tool(function: Any = None, /, **settings: Any) -> Any:
    """Mark a function or a method as a tool. The original is left as it was."""
    if unknown := settings.keys() - {"name", "description", "read_only", "idempotent"}:
        raise TypeError(f"tool() has no setting '{min(unknown)}'")
    if function is None:
        return partial(tool, **settings)

    def plain(*args: Any, **kwargs: Any) -> Any:
        return function(*args, **kwargs)

    async def awaiting(*args: Any, **kwargs: Any) -> Any:
        return await function(*args, **kwargs)

    marked = wraps(function)(awaiting if inspect.iscoroutinefunction(function) else plain)
    given = {key: value for key, value in settings.items() if value is not None}
    setattr(marked, _MARK, _marks(function) | given)
    return marked


def is_tool(value: object) -> bool:
    return isinstance(getattr(value, _MARK, None), dict)


def _marks(function: Any) -> dict[str, Any]:
    if isinstance(function, partial):
        return _marks(function.func)
    return getattr(function, _MARK, {})


class FunctionTool:
    """A function, what a model is told of it, and how JSON becomes its arguments."""

    def __init__(self, function: Callable[..., Any]) -> None:
        if not callable(function):
            hint = "List functions, as in tools=[get_stock]."
            raise InputError(Fault(f"a tool is of type {type(function).__name__}", hint))
        self._function = function
        origin, fixed = _origin(function)
        name = getattr(origin, "__name__", type(origin).__name__)
        try:
            listed = inspect.signature(function).parameters.values()
            self._parameters = [
                each
                for each in listed
                if each.name not in fixed
                and each.kind not in (each.VAR_POSITIONAL, each.VAR_KEYWORD)
            ]
            names = tuple(each.name for each in self._parameters)
            self._arguments, spec = _described(origin, name, names)
        except (NameError, TypeError, ValueError, PydanticUserError) as error:
            cause = describe_exception(error).splitlines()[0].partition(". ")[0]
            hint = "Annotate its parameters with types that JSON can hold."
            raise InputError(Fault(f"the tool {name} has no schema ({cause})", hint)) from error
        self.spec = replace(spec, **_marks(function))
        if not re.fullmatch(_NAME, self.spec.name):
            hint = "Give it one with tool(function, name='...')."
            raise InputError(Fault(f"'{self.spec.name}' cannot be a tool's name", hint))

    def bound(self, args: dict[str, Any]) -> Callable[[], Any]:
        """The call, with each argument as its annotated type. Raises ValidationError."""
        values = [value for _, value in self._arguments.model_validate(args)]
        pairs = list(zip(self._parameters, values, strict=True))
        return partial(
            self._function,
            *(value for each, value in pairs if each.kind is each.POSITIONAL_ONLY),
            **{each.name: value for each, value in pairs if each.kind is not each.POSITIONAL_ONLY},
        )


def _origin(function: Any) -> tuple[Any, set[str]]:
    """The function as it was written, and the keywords that a partial hides from the model."""
    fixed: set[str] = set()
    while True:
        if inspect.ismethod(function):
            function = function.__func__
        elif isinstance(function, partial):
            fixed |= function.keywords.keys()
            function = function.func
        elif is_tool(function) and hasattr(function, "__wrapped__"):
            function = function.__wrapped__
        else:
            return function, fixed


class _SchemaWithoutTitles(GenerateJsonSchema):
    """Titles only repeat the names, and would be paid for in every prompt."""

    def field_title_should_be_set(self, schema: Any) -> bool:
        return False


@lru_cache(maxsize=512)
def _described(origin: Any, name: str, names: tuple[str, ...]) -> tuple[type[BaseModel], ToolSpec]:
    description, notes = read_docstring(inspect.getdoc(origin) or "")
    listed = inspect.signature(origin, eval_str=True).parameters
    # Numbered fields with aliases, since a parameter may be called `schema` or `copy`.
    fields = {f"p{index}": _field(listed[each]) for index, each in enumerate(names)}
    arguments = create_model("Arguments", __config__=ConfigDict(extra="forbid"), **fields)
    schema = arguments.model_json_schema(schema_generator=_SchemaWithoutTitles)
    del schema["title"]
    for parameter, about in schema["properties"].items():
        if notes.get(parameter):
            about.setdefault("description", notes[parameter])
    return cast(type[BaseModel], arguments), ToolSpec(name, description, schema)


def _field(parameter: inspect.Parameter) -> Any:
    kind = Any if parameter.annotation is parameter.empty else parameter.annotation
    default = ... if parameter.default is parameter.empty else parameter.default
    return Annotated[kind, Field(alias=parameter.name)], default
