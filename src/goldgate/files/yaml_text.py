"""YAML as people mean it: `007`, `no`, `12:30` and dates stay text, and every key is text."""

import re
from collections.abc import Iterator
from typing import Any

import yaml

from goldgate.files.parsed_values import (
    MAX_DEPTH,
    TOO_DEEP,
    ParseError,
    float_as_written,
    repeated_key,
)

MAX_ALIASED_VALUES = 1_000_000

Loader = getattr(yaml, "CSafeLoader", yaml.SafeLoader)

_WORDS = {
    spelling: value
    for word, value in {"true": True, "false": False, "null": None, "~": None, "": None}.items()
    for spelling in (word, word.title(), word.upper())
}
_INTEGER = re.compile(r"0|-?[1-9][0-9]{0,99}")
_FLOAT = re.compile(
    r"-?(?:(?:0|[1-9][0-9]*)?\.[0-9]+(?:[eE][-+]?[0-9]{1,3})?|[1-9][eE][-+][0-9]{1,3})"
)
_CORE_TAG = re.compile(r"!|tag:yaml\.org,2002:(str|int|float|bool|null|seq|map|timestamp)")


def parse_yaml(text: str) -> Any:
    try:
        return _Builder(yaml.parse(text, Loader)).document()
    except yaml.MarkedYAMLError as error:
        if "nesting depth" in (error.problem or ""):  # libyaml looks ahead, and has its own limit
            raise ParseError(TOO_DEEP, "Flatten them.") from None
        mark, context = error.problem_mark, error.context_mark
        begun = f", in what starts on line {context.line + 1}" if context else ""
        raise ParseError(
            f"this is not valid YAML ({error.problem}{begun})",
            "Indent with spaces, and quote text that holds ': ' or starts with a symbol.",
            mark.line + 1 if mark else None,
        ) from None
    except yaml.YAMLError:
        control = re.search(r"[\x00-\x08\x0b\x0c\x0e-\x1f\x7f-\x9f]", text)
        line = text.count("\n", 0, control.start()) + 1 if control else None
        raise ParseError("YAML cannot hold a control character", "Remove it.", line) from None


def plain_scalar(text: str) -> Any:
    """What an unquoted value means."""
    if text in _WORDS:
        return _WORDS[text]
    if _INTEGER.fullmatch(text):
        return int(text)
    return float_as_written(text) if _FLOAT.fullmatch(text) else text


class _Builder:
    """Builds from the parser's events, so that limits apply before anything deep or huge exists."""

    def __init__(self, events: Iterator[Any]) -> None:
        self.events = events
        self.anchors: dict[str, tuple[Any, int, int]] = {}
        self.size = self.aliased = self.deepest = 0

    def document(self) -> Any:
        found = None
        for event in self.events:
            if isinstance(event, yaml.DocumentStartEvent):
                value = self.value(next(self.events), 0)
                if found is not None and value is not None:
                    hint = "Remove the '---' line, and make them one."
                    raise ParseError("a second YAML document starts here", hint, _line(event))
                found = found if value is None else value
        return found

    def value(self, event: Any, depth: int) -> Any:
        if isinstance(event, yaml.AliasEvent):
            return self.alias(event, depth)
        if event.tag and not _CORE_TAG.fullmatch(event.tag):
            hint = "Put text that starts with '!' in quotes."
            raise ParseError(f"the tag '{event.tag}' is not read", hint, _line(event))
        size_before, deepest_before = self.size, self.deepest
        self.size, self.deepest = self.size + 1, depth
        if isinstance(event, yaml.ScalarEvent):
            self.size += len(event.value) // 100
            is_text = event.style or (event.tag or "").endswith(("str", "!"))
            value = event.value if is_text else plain_scalar(event.value)
        elif depth >= MAX_DEPTH:
            raise ParseError(TOO_DEEP, "Flatten them.", _line(event))
        elif isinstance(event, yaml.SequenceStartEvent):
            value = [self.value(item, depth + 1) for item in self.until(yaml.SequenceEndEvent)]
        else:
            value = self.mapping(depth + 1)
        if event.anchor:
            self.anchors[event.anchor] = (value, self.size - size_before, self.deepest - depth)
        self.deepest = max(self.deepest, deepest_before)
        return value

    def until(self, end: type) -> Iterator[Any]:
        while not isinstance(event := next(self.events), end):
            yield event

    def alias(self, event: Any, depth: int) -> Any:
        if event.anchor not in self.anchors:
            hint = "Define its anchor above it, or quote text that starts with '*'."
            raise ParseError(f"the alias '*{event.anchor}' is unknown", hint, _line(event))
        value, size, height = self.anchors[event.anchor]
        self.size, self.aliased = self.size + size, self.aliased + size
        self.deepest = max(self.deepest, depth + height)
        if self.aliased > MAX_ALIASED_VALUES:
            problem = f"aliases expand to more than {MAX_ALIASED_VALUES:,} values"
            raise ParseError(problem, "Use fewer.", _line(event))
        if self.deepest > MAX_DEPTH:
            raise ParseError(TOO_DEEP, "Flatten them.", _line(event))
        return value

    def mapping(self, depth: int) -> dict[str, Any]:
        own: dict[str, Any] = {}
        merged: dict[str, Any] = {}
        for key in self.until(yaml.MappingEndEvent):
            if not isinstance(key, yaml.ScalarEvent):
                hint = "Quote text that starts with '{' or '['."
                raise ParseError("a key must be text", hint, _line(key))
            if key.value in own:
                raise repeated_key(key.value, _line(key))
            value = self.value(next(self.events), depth)
            if key.value != "<<" or key.style:
                own[key.value] = value
                continue
            for other in value if isinstance(value, list) else [value]:
                if not isinstance(other, dict):
                    raise ParseError("'<<' merges mappings only", "Write <<: *name.", _line(key))
                merged = other | merged
        return merged | own if merged else own


def _line(event: Any) -> int:
    return int(event.start_mark.line) + 1


def child_nodes(node: Any) -> dict[str | int, tuple[int, Any]]:
    """The line and the node of each entry of a composed mapping or list."""
    if isinstance(node, yaml.MappingNode):
        return {key.value: (_line(key), value) for key, value in node.value}
    if isinstance(node, yaml.SequenceNode):
        return {index: (_line(item), item) for index, item in enumerate(node.value)}
    return {}


def compose(text: str) -> Any:
    parse_yaml(text)  # the composer recurses in C, so the limits are checked first
    return next(yaml.compose_all(text, Loader), None)


class _Dumper(yaml.SafeDumper):
    def ignore_aliases(self, data: Any) -> bool:
        return True

    def represent_text(self, text: str) -> yaml.ScalarNode:
        style = None
        if re.search("[\x85\u2028\u2029]", text) or not isinstance(plain_scalar(text), str):
            style = '"'
        elif "\n" in text:
            style = "|"
        return self.represent_scalar("tag:yaml.org,2002:str", text, style)

    def represent_number(self, number: float) -> yaml.ScalarNode:
        return self.represent_float(float(number))


_Dumper.add_representer(str, _Dumper.represent_text)
_Dumper.add_multi_representer(float, _Dumper.represent_number)


def dump_yaml(value: Any, *, inline: bool = False) -> str:
    """Text that `parse_yaml` reads back as the same value; `inline` keeps it to one line."""
    text: str = yaml.dump(
        [value] if inline else value,
        Dumper=_Dumper,
        sort_keys=False,
        allow_unicode=True,
        width=2**30,
        default_flow_style=inline,
    )
    return text.strip()[1:-1] if inline else text
