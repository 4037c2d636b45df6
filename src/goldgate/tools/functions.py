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

_PARAMETER_SECTIONS = ("args", "arguments", "parameters", "params", "keyword args")
_HEADING = r"(?m)^(?:([A-Z][A-Za-z ]{2,20}):[ \t]*$|([A-Z][A-Za-z ]{2,20})\n-{3,}[ \t]*$)"
_FIELD = r"(?m)^:(\w+)([^:\n]*):(.*(?:\n[ \t]+.*)*)\n?"


def read_docstring(docstring: str) -> tuple[str, dict[str, str]]:
    """The text without its list of parameters, and what that list says of each."""
    parameters = {
        words.split()[-1]: " ".join(text.split())
        for kind, words, text in re.findall(_FIELD, docstring)
        if kind in ("param", "arg") and words.split()
    }
    text = re.sub(_FIELD, "", docstring)
    headings = list(re.finditer(_HEADING, text))
    kept = [text[: headings[0].start()] if headings else text]
    for index, heading in enumerate(headings, 1):
        end = headings[index].start() if index < len(headings) else len(text)
        if (heading[1] or heading[2]).lower() in _PARAMETER_SECTIONS:
            listed, rest = _entries(text[heading.end() : end], numpy=heading[2] is not None)
            parameters |= listed
            kept.append(rest)
        else:
            kept.append(text[heading.start() : end])
    return "\n\n".join(part.strip() for part in kept if part.strip()), parameters


def _entries(section: str, *, numpy: bool) -> tuple[dict[str, str], str]:
    """The entries of a section, and any prose that follows them."""
    lines = [line for line in section.splitlines() if line.strip()]
    depths = [len(line) - len(line.lstrip()) for line in lines]
    words: dict[str, list[str]] = {}
    current: list[str] = []
    end = len(lines)
    for index, (line, depth) in enumerate(zip(lines, depths, strict=True)):
        entry = re.fullmatch(r"(\w+)\s*(?:\(.*?\))?\s*(?::(.*))?", line.strip())
        if depth > depths[0]:
            current += line.split()
        elif depth == depths[0] and entry:
            # After NumPy's colon stands the type.
            current = words[entry[1]] = [] if numpy else (entry[2] or "").split()
        else:
            end = index
            break
    return {name: " ".join(said) for name, said in words.items()}, "\n".join(lines[end:])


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
