"""A harness's settings, checked once, and the options that override them."""

import inspect
from collections.abc import Callable, Mapping
from dataclasses import dataclass, replace
from pathlib import Path
from typing import TYPE_CHECKING, Any

from pydantic import ValidationError

from goldgate import tools
from goldgate._util.signatures import accepts_arguments
from goldgate.core.errors import Fault, InputError, did_you_mean
from goldgate.core.tool_spec import ToolSpec
from goldgate.files import validation_faults
from goldgate.harness.guards import Guard
from goldgate.harness.limits import Limits
from goldgate.tools import Toolset
from goldgate.tools.wrappers import Wrapper

if TYPE_CHECKING:
    from goldgate.tools.faults import ToolFaults

_CASSETTES = ("record", "replay")
CONTROLS = (*_CASSETTES, "faults")


def resolve_cassette_paths(folder: Path, options: Mapping[str, Any]) -> dict[str, Any]:
    """The options, with their cassettes found from a suite's folder."""
    return dict(options) | {
        name: folder / path for name in _CASSETTES if (path := _cassette(options, name))
    }


def controlled_tools(live: tools.Toolset, options: Mapping[str, Any]) -> tools.Toolset:
    record, replay = (_cassette(options, name) for name in _CASSETTES)
    if record and replay:
        hint = "Switch one off, as in --set replay=off."
        raise InputError(Fault("the options `record` and `replay` are both given", hint))
    if replay:
        return tools.ReplayedTools(replay)
    return tools.RecordedTools(live, record) if record else live


def fault_wrappers(options: Mapping[str, Any]) -> tuple[Wrapper, ...]:
    faults = tool_faults(options.get("faults"))
    return (faults,) if faults else ()


def tool_faults(option: Any) -> "ToolFaults | None":
    if _is_off(option):
        return None
    from goldgate.tools.faults import parse_tool_faults

    return parse_tool_faults(option)


def _cassette(options: Mapping[str, Any], name: str) -> Path | None:
    if _is_off(value := options.get(name)):
        return None
    # Empty text is most likely an unset variable, and must not reach the live tools.
    if not isinstance(value, str | Path) or not str(value).strip():
        hint = "Give a path such as tools.cassette.json, or off."
        raise InputError(Fault(f"the option `{name}` is {value!r}, and not a cassette", hint))
    return Path(value)


def _is_off(value: Any) -> bool:
    return value is None or value is False or value == "off"


_SWITCH = {"on": True, "true": True, "off": False, "false": False}


@dataclass(frozen=True, slots=True)
class Settings:
    model: Any
    """A model, or what names one."""
    tools: Toolset
    prompt: str
    limits: Limits
    guards: tuple[Guard, ...]
    wrappers: tuple[Wrapper, ...]
    quarantine: bool
    retrieval: tuple[str, ...]
    declines: Callable[[str], bool] | None

    def __post_init__(self) -> None:
        if not isinstance(self.prompt, str):
            raise InputError(Fault("the prompt is not text", "Put it in quotes."))
        if not isinstance(self.quarantine, bool):
            raise InputError(Fault("quarantine is neither on nor off", "Write true or false."))
        for kind, parts, form in (
            ("guard", self.guards, "guard(call, context)"),
            ("wrapper", self.wrappers, "async wrapper(invocation, proceed)"),
        ):
            for part in parts:
                if not _takes_two(part):
                    name = getattr(part, "__name__", type(part).__name__)
                    hint = f"Give a function or an object that is called as {form}."
                    raise InputError(Fault(f"{name} is not a {kind}", hint))

    def with_options(self, options: Mapping[str, Any]) -> "Settings":
        known = {"model", "prompt", "quarantine", *CONTROLS, *Limits.model_fields}
        if faults := [
            Fault(f"a harness does not take the option '{name}'", did_you_mean(name, known))
            for name in options
            if name not in known
        ]:
            raise InputError(*faults)
        changes = {name: value for name, value in options.items() if name not in CONTROLS}
        changes["tools"] = controlled_tools(self.tools, options)
        # Innermost, so that the retry and the cap meet a fault as they would a real one.
        changes["wrappers"] = (*self.wrappers, *fault_wrappers(options))
        limits = {name: changes.pop(name) for name in options if name in Limits.model_fields}
        if isinstance(switch := changes.get("quarantine"), str):
            changes["quarantine"] = _SWITCH.get(switch.lower(), switch)
        return replace(self, limits=read_limits(dict(self.limits) | limits), **changes)

    def check_tools(self, specs: Mapping[str, ToolSpec]) -> None:
        """Raise InputError for a setting that names a tool which is not there."""
        for name in self.retrieval:
            if name not in specs:
                problem = f"`retrieval` names '{name}', which is not a tool"
                raise InputError(Fault(problem, did_you_mean(name, specs)))
        for part in (*self.guards, *self.wrappers):
            if check := getattr(part, "check_tools", None):
                check(specs)


def read_limits(limits: Limits | Mapping[str, Any]) -> Limits:
    try:
        return Limits.model_validate(limits)
    except ValidationError as error:
        raise InputError(*validation_faults(error, known=Limits.model_fields)) from None


def _takes_two(part: Any) -> bool:
    return accepts_arguments(part, None, None) and not inspect.isclass(part)
