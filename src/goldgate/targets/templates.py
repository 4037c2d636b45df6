"""Placeholders in an HTTP request. What is filled in is never read as a template again."""

import re
from collections.abc import Callable, Collection, Iterable, Iterator
from typing import Any
from urllib.parse import quote

from goldgate._util.json_values import as_text, leaves
from goldgate.core.errors import Fault, InputError, TargetError, did_you_mean
from goldgate.targets.json_paths import MissingPathError, get_path
from goldgate.targets.protocol import CONTEXT_FIELDS, OPTIONAL_FIELDS, Request

_NAME = r"(?:inputs|options)\.[^{}\n]+|[^\W\d][\w.-]*"
_PLACEHOLDER = re.compile(rf"\{{(?P<literal>\{{(?:{_NAME})\}})\}}|\{{(?P<name>{_NAME})\}}")
_CONTROL = re.compile(r"[\x00-\x08\x0a-\x1f\x7f]")


def placeholders(template: Any) -> Iterator[str]:
    for text in leaves(template):
        if isinstance(text, str):
            yield from (match["name"] for match in _PLACEHOLDER.finditer(text) if match["name"])


def holds_case(names: Iterable[str]) -> bool:
    """Whether these placeholders carry the query or an input."""
    others = (*CONTEXT_FIELDS, *OPTIONAL_FIELDS)
    return any(name.partition(".")[0] not in others for name in names)


def check_options_are_sent(options: Collection[str], names: Collection[str], where: str) -> None:
    """Refuse a placeholder that no option fills, and an option that no placeholder sends."""
    used = {name.split(".")[1] for name in names if name.startswith("options.")}
    faults = [
        Fault(
            f"the request uses the option '{name}', which is not set",
            did_you_mean(name, options) or "Set it under options.",
        )
        for name in sorted(used.difference(options))
    ]
    if "options" not in names:
        faults += [
            Fault(
                f"the request does not use the option '{name}'",
                did_you_mean(name, used) or f'Put "{{options.{name}}}" in {where}.',
            )
            for name in options
            if name not in used
        ]
    if faults:
        raise InputError(*faults)


def fill_json(template: Any, request: Request) -> Any:
    """A string that is one placeholder becomes that value, with its own type."""
    if isinstance(template, dict):
        return {key: fill_json(part, request) for key, part in template.items()}
    if isinstance(template, list):
        return [fill_json(part, request) for part in template]
    if not isinstance(template, str):
        return template
    if (whole := _PLACEHOLDER.fullmatch(template)) and whole["name"]:
        return _look_up(whole["name"], request)
    return _fill_text(template, request, str)


def fill_url(template: str, request: Request) -> str:
    return _fill_text(template, request, _quoted)


def fill_header(name: str, template: str, request: Request) -> bytes:
    try:
        value = _fill_text(template, request, str).strip()
    except TargetError:
        # The placeholder's name is part of a header's value, which may be a secret.
        raise TargetError(f"header {name} has a placeholder that the case does not fill") from None
    if not is_header_value(value):
        raise TargetError(
            f"header {name} would hold a line break or a control character. "
            "Send that value in the body."
        )
    return value.encode()


def is_header_value(text: str) -> bool:
    return not _CONTROL.search(text)


def _quoted(text: str) -> str:
    # A segment of dots alone would climb the URL's path.
    return quote(text, safe="") if text.strip(".") else "%2E" * len(text)


def _fill_text(template: str, request: Request, escape: Callable[[str], str]) -> str:
    def filled(match: re.Match[str]) -> str:
        if match["literal"]:
            return match["literal"]
        return escape(as_text(_look_up(match["name"], request)))

    return _PLACEHOLDER.sub(filled, template)


def _look_up(name: str, request: Request) -> Any:
    values = dict.fromkeys(OPTIONAL_FIELDS) | request.inputs | request.as_data()
    try:
        return get_path(values, name)
    except (MissingPathError, ValueError):
        known = [*values, *(f"inputs.{key}" for key in request.inputs)]
        known += [f"options.{key}" for key in request.options]
        raise TargetError(
            f"nothing fills the placeholder {{{name}}} for this case. {did_you_mean(name, known)}"
        ) from None
