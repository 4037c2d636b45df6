"""The options that put a harness's tools under test control."""

from collections.abc import Mapping
from pathlib import Path
from typing import Any

from goldgate import tools
from goldgate.core.errors import Fault, InputError
from goldgate.tools.wrappers import Wrapper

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
    if _is_off(options.get("faults")):
        return ()
    from goldgate.tools.faults import parse_tool_faults

    return (parse_tool_faults(options["faults"]),)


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
