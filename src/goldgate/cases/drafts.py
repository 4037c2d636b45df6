"""Cases that were made from a run, and still wait for a person to say what is right."""

import copy
from collections.abc import Iterable, Mapping
from dataclasses import fields
from typing import Any

from goldgate._util.phrasing import pluralize
from goldgate.cases.defaults import with_defaults
from goldgate.cases.loader import FROM_RUN
from goldgate.core.case import NEEDS_APPROVAL, Case, Expectations, has_expectations, is_draft

FROM_GOOD_RUN = "drafted from a recorded run"
FROM_FAILED_RUN = "drafted from a failed run"
"""How the origin of a case from `cases draft` begins."""

HOW_TO_APPROVE = (
    f"Approve them in `goldgate review`, remove the tag '{NEEDS_APPROVAL}' from those you have"
    " read, or run `goldgate cases draft --approve`."
)


def cases_without_expectations(cases: Iterable[Case], defaults: Mapping[str, Any]) -> list[Case]:
    """What the suite asks of every case does not count: the wrong answer may well meet it."""
    shared = with_defaults(Case(), defaults)
    return [
        case
        for case in cases
        if FROM_RUN in case.tags
        and not (is_draft(case) or has_expectations(_without(case, shared)))
    ]


def draft_warnings(cases: Iterable[Case]) -> list[str]:
    count = sum(map(is_draft, cases))
    return [f"{pluralize(count, 'draft')} not run until approved. {HOW_TO_APPROVE}"] * bool(count)


def _without(case: Case, shared: Case) -> Case:
    own = copy.copy(case)
    for each in fields(Expectations):
        if getattr(case, each.name) == getattr(shared, each.name):
            setattr(own, each.name, each.default)
    return own
