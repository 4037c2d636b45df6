"""What a change took out of a suite, or made easier to pass.

A value that changed in no clear direction, such as a rubric, is listed too.
"""

import json
import math
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import fields
from typing import Any

from goldgate._util.serialization import to_data
from goldgate.core.case import Case, Expectations, is_draft
from goldgate.gate.baseline import inputs_fingerprint
from goldgate.gate.settings import GateSettings

_LOOSER_WHEN_ON = ("known_failure", "held_out", "may_decline", "ignore_failed_calls")
_LOOSER_WHEN_OFF = ("critical", "must_decline")
_EACH_REQUIRED = ("expected_facts", "forbidden_facts", "must_not_call", "checks", "sources")
_STRICTEST_FIRST = {
    "args_match": ("exact", "subset", "ignore"),
    "trajectory_match_mode": ("exact",),
}
_COMPARED = dict.fromkeys(
    [
        *(each.name for each in fields(Expectations)),
        *(*_LOOSER_WHEN_ON, *_LOOSER_WHEN_OFF, *_STRICTEST_FIRST, "ignore_tools"),
    ]
)


def loosened_expectations(before: Case, after: Case) -> Iterator[tuple[str, str]]:
    """Each change, with the values that it concerns apart, as a held-out case's are not shown."""
    if before == after:
        return
    if inputs_fingerprint(before) != inputs_fingerprint(after):
        yield "inputs changed", ""
    if is_draft(after) and not is_draft(before):
        yield "made a draft, which is not run", ""
    old, new = to_data(before, whole=True), to_data(after, whole=True)
    yield from _loosened_fields(old, new)
    for number, pair in enumerate(zip(old["turns"], new["turns"], strict=False), start=1):
        yield from ((f"turn {number}: {what}", values) for what, values in _loosened_fields(*pair))


def _loosened_fields(old: Mapping[str, Any], new: Mapping[str, Any]) -> Iterator[tuple[str, str]]:
    for name in _COMPARED:
        was, now = old.get(name), new.get(name)
        if was != now and (change := _loosened_field(name, was, now)):
            yield f"{name} {change[0]}", change[1]


def _loosened_field(name: str, was: Any, now: Any) -> tuple[str, str] | None:
    if name in _LOOSER_WHEN_ON:
        return ("set", "") if now else None
    if name in _LOOSER_WHEN_OFF:
        return None if now else ("unset", "")
    if name in _EACH_REQUIRED:
        return ("removed", lost) if (lost := missing_items(was, now)) else None
    if name == "ignore_tools":
        return ("added", gained) if (gained := missing_items(now or (), was or ())) else None
    if order := _STRICTEST_FIRST.get(name):
        is_stricter = now in order and (was not in order or order.index(now) < order.index(was))
    elif name == "max_steps":
        is_stricter = was is None or (now is not None and now < was)
    else:
        is_stricter = was is None or (was == [] and name != "expected_tools")
    if is_stricter:
        return None
    return ("removed", _text(was)) if now is None else ("changed", f"{_text(was)} to {_text(now)}")


def missing_items(before: Iterable[Any], after: Sequence[Any]) -> str:
    return ", ".join(_text(item) for item in before if item not in after)


def loosened_gate(before: GateSettings, after: GateSettings, runs: int) -> Iterator[str]:
    """`runs` is the number planned, by which a count of errors is held against a percentage."""
    for key, sign in (("floors", 1), ("ceilings", -1)):
        for name, was in getattr(before, key).items():
            now = getattr(after, key).get(name)
            if now is None or sign * now < sign * was:
                yield _setting(f"{key}.{name}", was, now)
    for name in before.margins | after.margins:
        if _is_margin_wider(name, before, after):
            yield _setting(
                f"margins.{name}", *(s.margins.get(name, "default") for s in (before, after))
            )
    is_looser = {
        "max_errors": after.errors_allowed(runs) > before.errors_allowed(runs),
        "deterministic": before.deterministic > after.deterministic,
        "keep_runs": before.keep_runs > after.keep_runs,
        "min_kappa": (after.min_kappa or 0) < (before.min_kappa or 0),
        "false_blocks": after.false_blocks < before.false_blocks,
        "max_reruns": _limit(after.max_reruns) < _limit(before.max_reruns),
        **dict.fromkeys(("floors", "ceilings", "margins"), False),
    }
    for key, was in before:
        if is_looser.get(key, was != getattr(after, key)):
            yield _setting(key, was, getattr(after, key))


def _is_margin_wider(name: str, before: GateSettings, after: GateSettings) -> bool:
    """The default depends on the metric's values, so a change from it or to it may be either."""
    was, now = before.margins.get(name), after.margins.get(name)
    return before.gates(name) and (was is None or now is None or now > was)


def _limit(count: int | None) -> float:
    return math.inf if count is None else count


def _setting(name: str, was: Any, now: Any) -> str:
    if now is None and not name.startswith("margins"):
        return f"gate.{name} removed: {_text(was)}"
    return f"gate.{name} changed: {_text(was)} to {_text(now)}"


def _text(value: Any) -> str:
    """Whole, since redaction could miss a piece that was cut off."""
    return json.dumps(value, ensure_ascii=False)
