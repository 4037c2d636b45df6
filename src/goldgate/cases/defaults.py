"""Values that a suite gives to every case that does not state its own."""

import copy
from collections.abc import Container, Mapping
from dataclasses import replace
from typing import Any

from goldgate.cases.field_names import CASE_FIELDS, map_columns
from goldgate.cases.rows import Row
from goldgate.cases.sources import CaseFile, CaseLocation
from goldgate.core.case import Case
from goldgate.core.errors import Fault, InputError, did_you_mean

_OWN_TO_A_CASE = ("id", "query", "turns")


def validate_defaults(defaults: Mapping[str, Any]) -> dict[str, Any]:
    """The defaults by field, as a Case holds them. Faults are placed as `defaults.FIELD`."""
    if not defaults:
        return {}
    plan, place = map_columns(tuple(defaults)), CaseLocation(CaseFile(None), 0)
    row = Row(defaults, plan, place, is_cell=False)
    for key in plan.unused:
        hint = did_you_mean(str(key), CASE_FIELDS)
        row.faults.append(place.fault(f"'{key}' is not a field", hint, (key,)))
    for key, field in plan.fields.items():
        if field in _OWN_TO_A_CASE:
            row.faults.append(place.fault(f"each case needs its own {field}", "Remove it.", (key,)))
    try:
        case = row.case()
    except InputError as error:
        raise InputError(*map(_under_defaults, error.faults)) from None
    return {field: getattr(case, field) for field in row.data}


def _under_defaults(fault: Fault) -> Fault:
    return replace(fault, place="defaults." + (fault.place or "").partition(", ")[2])


def with_defaults(case: Case, defaults: Mapping[str, Any]) -> Case:
    """A copy in which the fields that are still at Goldgate's default take the suite's."""
    if not defaults:
        return case
    values, blank, case = validate_defaults(defaults), Case(id="blank"), copy.copy(case)
    apply_defaults(
        case, values, [name for name in values if getattr(case, name) != getattr(blank, name)]
    )
    return case


def apply_defaults(case: Case, values: Mapping[str, Any], stated: Container[str]) -> None:
    """Apply validated defaults in place. The id stays, so a new default orphans no baseline."""
    for name, value in values.items():
        if name in ("inputs", "metadata"):
            setattr(case, name, value | getattr(case, name))
        elif name not in stated:
            setattr(case, name, value)
    case.__post_init__()
