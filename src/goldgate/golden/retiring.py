"""Held-out cases that were used for a fix, and the replacements that they are owed."""

import re
from collections import Counter
from collections.abc import Sequence
from typing import Any, NamedTuple

from goldgate.core.case import Case
from goldgate.core.errors import Fault, InputError, did_you_mean
from goldgate.golden.loading import GoldenSet

_NOTE = "Retired from the held-out cases, when its group held out {held_out} of {size}: {why}"
_READ_NOTE = re.compile(r"Retired from the held-out cases, when its group held out (\d+) of (\d+)")
_IDS_OFFERED = 12


class Retirement(NamedTuple):
    """A group as it was when it lost a held-out case. The case's note is the only record."""

    held_out: int = 0
    size: int = 0


def retirement_changes(
    golden: GoldenSet, ids: Sequence[str], why: str
) -> dict[str, dict[str, Any]]:
    """The fields to set, by case id."""
    held_out = {case.id: case for case in golden.cases if case.held_out}
    if faults := [_not_held_out(golden, each, [*held_out]) for each in ids if each not in held_out]:
        raise InputError(*faults)
    sizes = Counter(case.group for case in golden.cases)
    held = Counter(case.group for case in held_out.values())
    changes = {}
    for case in (held_out[each] for each in ids):
        note = _NOTE.format(held_out=held[case.group], size=sizes[case.group], why=why)
        notes = f"{case.notes} {note}" if case.notes else note
        changes[case.id] = {"held_out": False, "notes": notes}
    return changes


def _not_held_out(golden: GoldenSet, case_id: str, held_out: list[str]) -> Fault:
    hint = did_you_mean(case_id, held_out) or "No case is held out."
    if len(held_out) > _IDS_OFFERED and not hint.endswith("?"):
        hint = "`goldgate cases check --json` shows which are held out."
    if place := golden.places.get(case_id):
        return place.fault(f"'{case_id}' is not held out, so it cannot be retired", hint)
    return Fault(f"there is no case '{case_id}'", hint)


def is_retired(case: Case) -> bool:
    return not case.held_out and bool(_READ_NOTE.search(case.notes or ""))


def retirements(cases: Sequence[Case]) -> dict[str, Retirement]:
    """By group: the most that it held out, and had, at any retirement."""
    found: dict[str, Retirement] = {}
    for case in filter(is_retired, cases):
        for held_out, size in _READ_NOTE.findall(case.notes or ""):
            most = found.get(case.group, Retirement())
            found[case.group] = Retirement(
                max(most.held_out, int(held_out)), max(most.size, int(size))
            )
    return found


def replacements_needed(cases: Sequence[Case]) -> dict[str, int]:
    """By group, for those that hold out fewer cases than before a retirement."""
    held = Counter(case.group for case in cases if case.held_out)
    return {
        group: before.held_out - held[group]
        for group, before in sorted(retirements(cases).items())
        if before.held_out > held[group]
    }


def replacement_shortfalls(cases: Sequence[Case]) -> list[str]:
    return [
        f"group '{group}' needs a replacement for {count} retired held-out case{'s' * (count > 1)}."
        for group, count in replacements_needed(cases).items()
    ]


def replacement_warnings(cases: Sequence[Case]) -> list[str]:
    hint = "Write a new case at the end of the file, then run `goldgate cases hold`."
    return [f"{shortfall} {hint}" for shortfall in replacement_shortfalls(cases)]
