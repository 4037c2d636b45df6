"""Cases that were made from a run, and still wait for a person to say what is right."""

import copy
from collections.abc import Iterable, Mapping
from dataclasses import fields
from typing import Any

from goldgate.cases.defaults import with_defaults
from goldgate.cases.loader import FROM_RUN
from goldgate.core.case import Case, Expectations, has_expectations


def cases_without_expectations(cases: Iterable[Case], defaults: Mapping[str, Any]) -> list[Case]:
    """What the suite asks of every case does not count: the wrong answer may well meet it."""
    shared = with_defaults(Case(), defaults)
    return [
        case
        for case in cases
        if FROM_RUN in case.tags and not has_expectations(_without(case, shared))
    ]


def _without(case: Case, shared: Case) -> Case:
    own = copy.copy(case)
    for each in fields(Expectations):
        if getattr(case, each.name) == getattr(shared, each.name):
            setattr(own, each.name, each.default)
    return own
