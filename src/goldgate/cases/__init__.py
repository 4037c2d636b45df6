"""Cases from files, in Goldgate's formats and in those of other tools."""

from goldgate.cases.defaults import validate_defaults, with_defaults
from goldgate.cases.field_names import CASE_HEADERS, unused_names
from goldgate.cases.loader import (
    GoldenSet,
    case_from_row,
    cases_from,
    load_cases,
)
from goldgate.cases.sources import CaseSource

__all__ = [
    "CASE_HEADERS",
    "CaseSource",
    "GoldenSet",
    "case_from_row",
    "cases_from",
    "load_cases",
    "unused_names",
    "validate_defaults",
    "with_defaults",
]
