"""Reading what `--set` gives."""

import re
from collections.abc import Collection, Mapping
from dataclasses import dataclass, fields
from difflib import get_close_matches
from typing import Any

from goldgate import Fault, InputError
from goldgate.harness import Limits

from .weaknesses import OF_THE_TOOLS, Weakness

TRANSPORTS = ("local", "memory", "stdio", "http")
USUAL_CAP = 1500
_OF_ANY_HARNESS = (
    "model",
    "prompt",
    "quarantine",
    "record",
    "replay",
    "faults",
    *Limits.model_fields,
)
_SWITCH = {"true": True, "on": True, "yes": True, "false": False, "off": False, "no": False}


@dataclass(frozen=True)
class Options:
    weaknesses: frozenset[Weakness] = frozenset()
    transport: str = "local"
    write_guard: bool = False
    payload_cap: int | None = None
    """In characters."""


def read_options(given: Mapping[str, Any]) -> tuple[Options, dict[str, Any]]:
    """Stockroom's own options, and the rest."""
    for name in given:
        _one_of("option", name, [*(each.name for each in fields(Options)), *_OF_ANY_HARNESS])
    rest = dict(given)
    own = Options(
        _weaknesses(rest.pop("weaknesses", None)),
        _transport(str(rest.pop("transport", "local"))),
        _switch("write_guard", rest.pop("write_guard", False), "true or false"),
        _cap(rest.pop("payload_cap", False)),
    )
    if own.weaknesses & OF_THE_TOOLS and own.transport not in TRANSPORTS:
        problem = "a running server's tools cannot be given a weakness from here"
        raise InputError(Fault(problem, "Name it when you start `python -m assistant.server`."))
    if own.weaknesses & OF_THE_TOOLS and rest.get("replay") not in (None, False, "off"):
        problem = "replayed tools cannot be given a weakness"
        raise InputError(Fault(problem, "Name it when you record the cassette."))
    return own, rest


def _weaknesses(value: Any) -> frozenset[Weakness]:
    """One name, a list, or names with commas between them."""
    items = value if isinstance(value, list | tuple | set | frozenset) else [value or ""]
    names = {name for item in items for name in re.findall(r"[^\s,\[\]]+", str(item))} - {"none"}
    return frozenset(Weakness(_one_of("weakness", name, list(Weakness))) for name in sorted(names))


def _transport(value: str) -> str:
    return value if re.match(r"https?://\S+$", value) else _one_of("transport", value, TRANSPORTS)


def _cap(value: Any) -> int | None:
    if str(value).isdecimal():
        return int(value)
    switched_on = _switch("payload_cap", value, "true, false or a count of characters")
    return USUAL_CAP if switched_on else None


def _switch(name: str, value: Any, forms: str) -> bool:
    if str(value).lower() not in _SWITCH:
        raise InputError(Fault(f"{name} cannot be '{value}'", f"Write {forms}."))
    return _SWITCH[str(value).lower()]


def _one_of(kind: str, name: str, known: Collection[str]) -> str:
    if name in known:
        return name
    close = get_close_matches(name.lower(), known, n=1)
    hint = f"Did you mean '{close[0]}'?" if close else f"Use one of: {', '.join(known)}."
    raise InputError(Fault(f"Stockroom has no {kind} '{name}'", hint))
