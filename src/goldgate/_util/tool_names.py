"""Patterns for the names of tools, as `must_not_call` and `ignore_tools` hold them."""

import fnmatch
import re
from collections.abc import Callable, Iterable, Iterator
from functools import lru_cache

from goldgate._util.json_values import parsed_if_json
from goldgate._util.unicode import in_plain_letters
from goldgate.core.run import ToolCall

_NAMESPACE_END = r"_{2,}|[./:]+"
# Kimi numbers its calls, as in `functions.f:0`, and gpt-oss may leak a channel into the name.
_SUFFIX = r":\d+$|<\|.*|\(\)$"
# Some gateways join the server's name with one underscore. These words are no server's name.
_MODIFIERS = (
    r"(?i)undo|un|re|not?|soft|can|should|is|preview|cancel|confirm|request|check|get|list|read"
    r"|view|show|find|describe|explain|validate|verify|simulate|plan|draft|propose|prepare|schedule"
    r"|estimate|mock|fake|test|dry|run|dryrun|log|audit|revert|approve|reject|bulk|batch|auto|safe"
)
_DISPATCHER = (
    r"(?:call|use|run|execute|exec|invoke|dispatch)_?(?:mcp_?)?(?:tool|function"
    r"|action)s?(?:_call)?$"
    r"|(?:tool|mcp)_?(?:call|use|exec|execute|invoke|proxy|router)$|tools\.call$"
    r"|(?:^|\.)(?:parallel|batch|batch_tool|dispatch|invoke|call|execute|mcp)$"
)
_NAME_KEY = r"(?i)(?:tool|function|action|recipient)(?:_?(?:name|slug|id))?|name"
_ARGUMENTS_KEY = r"(?i)(?:tool_?)?(?:args|arguments|parameters|params|input)"


@lru_cache(maxsize=256)
def name_matcher(patterns: tuple[str, ...]) -> Callable[[str], object]:
    """Case is ignored, so that a slip of the shift key cannot switch a prohibition off."""
    return re.compile(
        "|".join(map(fnmatch.translate, split_tool_names(patterns))), re.IGNORECASE
    ).match


@lru_cache(maxsize=256)
def forbidden_name_matcher(patterns: tuple[str, ...]) -> Callable[[str], bool]:
    """`name_matcher` for a prohibition, which no gateway's or server's prefix gets past."""
    as_written = name_matcher(patterns)
    wanted = [_segments(name) for name in split_tool_names(patterns)]

    @lru_cache(maxsize=1024)
    def matches(name: str) -> bool:
        return bool(patterns and as_written(name)) or any(
            _ends_with(segments, each)
            or (len(each) == 1 and _has_server_prefix(segments[-1], each[0]))
            for segments in _splits(name)
            for each in wanted
        )

    return matches


def forbidden_call_matcher(patterns: tuple[str, ...]) -> Callable[[ToolCall], str | None]:
    """Gives the forbidden tool that a call reached, itself or through a tool that calls others."""
    matches = forbidden_name_matcher(patterns)

    def reached(call: ToolCall) -> str | None:
        if matches(call.name):
            return call.name
        if call.args and _is_dispatcher(call.name):
            inner = next(filter(matches, _dispatched(call.args)), None)
            return inner and f"{inner} through {call.name}"
        return None

    return reached


def _segments(name: str) -> list[str]:
    return re.split(_NAMESPACE_END, re.sub(_SUFFIX, "", in_plain_letters(name).strip()))


def _splits(name: str) -> Iterator[list[str]]:
    """The ways to part a name into its namespaces and the tool's own name."""
    *prefix, own = _segments(name)
    yield [*prefix, own]
    server, _, rest = own.rpartition("-")
    if server and not re.fullmatch(_MODIFIERS, server) and re.search("_|[a-z][A-Z]", rest):
        yield [*prefix, server, rest]
    tool, _, server = own.partition("_mcp_")  # as LibreChat writes it
    if server and "_" in tool:
        yield [*prefix, "mcp", server, tool]
    words = own.split("_")
    for cut in range(1, min(len(words), 6)) if words[0].lower() == "mcp" else ():
        if not re.fullmatch(_MODIFIERS, words[cut - 1]) and (cut <= 2 or len(words) - cut > 1):
            yield [*prefix, "mcp", "_".join(words[1:cut]), "_".join(words[cut:])]


def _ends_with(segments: list[str], pattern: list[str]) -> bool:
    """A name with no namespace may be any server's, unless the pattern is for a whole server."""
    if len(segments) < len(pattern) and "*" in pattern[-1]:
        return False
    pairs = zip(reversed(segments), reversed(pattern), strict=False)
    return all(
        fnmatch.fnmatchcase(name.lower(), wanted.lower())
        or fnmatch.fnmatchcase(_snake_case(name), _snake_case(wanted))
        for name, wanted in pairs
    )


def _has_server_prefix(name: str, wanted: str) -> bool:
    """`crm_delete_user` is `delete_user`. A name of one word ends too many others."""
    server, _, rest = _snake_case(name).partition("_")
    rest = re.sub(r"^(?:(?:mcp|server|api|tools?)_)+", "", rest)
    return "_" in rest and rest == _snake_case(wanted) and not re.fullmatch(_MODIFIERS, server)


def _snake_case(name: str) -> str:
    return name.lower() if "[" in name else re.sub(r"(?<=[a-z])(?=[A-Z])|[- ]", "_", name).lower()


@lru_cache(maxsize=1024)
def _is_dispatcher(name: str) -> bool:
    return re.search(_DISPATCHER, _snake_case(".".join(_segments(name)))) is not None


def _dispatched(args: object) -> Iterator[str]:
    """The tools named in a dispatcher's arguments, which may be nested, or JSON in a string."""
    pending = [args]
    seen: dict[int, object] = {}  # holding each value keeps its id from being used again
    while pending:
        value = parsed_if_json(pending.pop())
        if not isinstance(value, dict | list) or id(value) in seen:
            continue
        seen[id(value)] = value
        if isinstance(value, list):
            pending += value
            continue
        named = {key: item for key, item in value.items() if re.fullmatch(_NAME_KEY, str(key))}
        names = [item for item in named.values() if isinstance(item, str)]
        yield from names
        # The arguments of an ordinary tool are data, whatever they name.
        is_ordinary = names and not any(map(_is_dispatcher, names))
        pending += [
            item
            for key, item in value.items()
            if not (is_ordinary and re.fullmatch(_ARGUMENTS_KEY, str(key)))
        ]


def split_tool_names(patterns: Iterable[str]) -> list[str]:
    """No tool is called "a, b" or "delete()", so such an item means the names in it."""
    parts = (part for pattern in patterns for part in re.split(r"[|,;\n]", pattern))
    return [part.strip().removesuffix("()") for part in parts]
