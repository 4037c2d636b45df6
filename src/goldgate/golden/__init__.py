"""Cases from files, in Goldgate's formats and in those of other tools."""

from goldgate.golden.defaults import validate_defaults, with_defaults
from goldgate.golden.loading import (
    GoldenSet,
    case_from_row,
    cases_from,
    load_cases,
)
from goldgate.golden.names import CASE_HEADERS, unused_names
from goldgate.golden.sources import CaseSource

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
