"""Seeded faults in tools' results."""

import asyncio
import re
from collections.abc import Mapping
from dataclasses import dataclass, fields
from fnmatch import fnmatchcase
from typing import Any

from goldgate._util.json_values import as_text
from goldgate.core.errors import Fault, InputError, did_you_mean
from goldgate.core.fingerprint import digest
from goldgate.core.tool_spec import ToolSpec
from goldgate.tools.protocol import ToolResult, as_json, parse_structured
from goldgate.tools.wrappers import Invocation, Proceed

KINDS = ("error", "timeout", "empty", "malformed", "oversized")
FAILURES = {
    "error": "the service is temporarily unavailable",
    "timeout": "timed out: no answer in time",
}
LARGEST_SIZE = 10_000_000
LONGEST_HANG = 3600

_RANGES = dict.fromkeys(KINDS, (0, 1)) | {"hang": (0, LONGEST_HANG), "size": (1, LARGEST_SIZE)}


@dataclass(frozen=True, slots=True, kw_only=True)
class ToolFaults:
    """A wrapper that spoils a share of calls in each of five ways.

    A call's fate depends on the seed, the query, the call and how often this turn has made it, and
    so not on what else is running.
    """

    error: float = 0
    timeout: float = 0
    empty: float = 0
    malformed: float = 0
    oversized: float = 0
    seed: int = 0
    tools: tuple[str, ...] = ("*",)
    """Names or patterns of the tools to spoil."""
    hang: float = 0
    """Seconds that a timeout takes."""
    size: int = 200_000
    """The fewest characters in an oversized result."""

    def __post_init__(self) -> None:
        for name, (least, most) in _RANGES.items():
            value = getattr(self, name)
            if type(value) not in (int, float) or not least <= value <= most:
                raise _refusal(f"{name} is {value!r}", f"Write a number from {least} to {most:,}.")
        if type(self.seed) is not int:
            raise _refusal(f"seed is {self.seed!r}", "Write a whole number.")
        if not 0 < (total := sum(getattr(self, kind) for kind in KINDS)) <= 1 + 1e-9:
            hint = "Give shares such as error=0.1, above 0 and at most 1 in all."
            raise _refusal(f"shares add up to {total:g}", hint)
        given: Any = self.tools
        names = given if isinstance(given, list | tuple) else [given]
        if not names or not all(isinstance(name, str) for name in names):
            raise _refusal(f"tools are {given!r}", "Give a name, a pattern or a list of them.")
        object.__setattr__(self, "tools", tuple(names))

    def check_tools(self, specs: Mapping[str, ToolSpec]) -> None:
        """A misspelt name would spoil nothing, and the agent would seem to cope."""
        for pattern in self.tools:
            if not any(fnmatchcase(name, pattern) for name in specs):
                raise _refusal(f"'{pattern}' matches no tool", did_you_mean(pattern, specs))

    async def __call__(self, invocation: Invocation, proceed: Proceed) -> ToolResult:
        name = invocation.spec.name
        call = self.call_key(invocation.query, name, invocation.args)
        times = invocation.memory[self, call] = invocation.memory.get((self, call), 0) + 1
        kind = self.draw(name, call, times)
        if kind is None:
            return await proceed(invocation)
        if kind in FAILURES:
            invocation.note("fault", kind)
            if kind == "timeout":
                await asyncio.sleep(self.hang)
            return ToolResult(error=FAILURES[kind], transient=True)
        result = await proceed(invocation)
        if result.error is not None:  # a real error must not be dressed as a success
            return result
        invocation.note("fault", kind)
        return ToolResult(self.spoiled(kind, result.content))

    def spoiled(self, kind: str, content: Any) -> Any:
        """A result made `empty`, `malformed` or `oversized`."""
        content = as_json(content)
        if kind == "oversized":
            return _oversized(content, int(self.size))
        return _empty(content) if kind == "empty" else _malformed(content)

    def call_key(self, query: str, name: str, args: Any) -> str:
        return digest([self.seed, query, name, as_json(args)])

    def draw(self, name: str, call: str, times: int) -> str | None:
        """The fault, if any, for the call with this key when it has been made so many times."""
        if not any(fnmatchcase(name, pattern) for pattern in self.tools):
            return None
        draw = int(digest([call, times])[:12], 16) / 16**12
        for kind in KINDS:
            if (draw := draw - getattr(self, kind)) < 0:
                return kind
        return None


def parse_tool_faults(given: Any) -> ToolFaults:
    """From a mapping, or from text such as `error=0.1,seed=3`."""
    if isinstance(given, ToolFaults):
        return given
    if isinstance(given, str):
        given = _settings_in(given)
    if not isinstance(given, Mapping):
        raise _refusal(f"settings are {given!r}", "Write them as error=0.1,timeout=0.1.")
    known = [each.name for each in fields(ToolFaults)]
    for name in given:
        if name not in known:
            raise _refusal(f"setting '{name}' is unknown", did_you_mean(str(name), known))
    return ToolFaults(**given)


def _settings_in(text: str) -> dict[str, Any]:
    settings: dict[str, Any] = {}
    for pair in filter(str.strip, text.split(",")):
        name, equals, value = (part.strip() for part in pair.partition("="))
        if not equals:
            raise _refusal(f"setting '{name}' has no value", "Write it as error=0.1.")
        if name == "tools":
            settings.setdefault(name, []).extend(value.split("|"))
        elif re.fullmatch(r"-?\d{1,18}", value):
            settings[name] = int(value)
        else:
            settings[name] = float(value) if re.fullmatch(r"-?\d*\.\d+", value) else value
    return settings


def _refusal(problem: str, hint: str) -> InputError:
    return InputError(Fault(f"the faults' {problem}", hint))


def _empty(content: Any) -> Any:
    return type(content)() if isinstance(content, dict | list) else ""


def _malformed(content: Any) -> str:
    """Cut off half way. The mark keeps half of a number from being a number."""
    text = as_text(content)
    return text[: len(text) // 2] + "\ufffd"


def _oversized(content: Any, size: int) -> Any:
    """The largest list is repeated, so that the result keeps its shape; failing that, the text."""
    data = parse_structured(content)
    lists = [
        each
        for each in (data.values() if isinstance(data, dict) else [data])
        if isinstance(each, list) and each
    ]
    if not lists:
        text = f"{as_text(content)}\n"
        return text * (size // len(text) + 2)
    largest = max(lists, key=lambda each: len(as_text(each)))
    largest *= size // len(as_text(largest)) + 2
    return data
