"""A verdict as a table, one row a case."""

import csv
import io
from collections.abc import Iterator
from itertools import chain
from typing import Any

from goldgate.core.rag import is_from_ids, names_from_ids
from goldgate.core.results import Results
from goldgate.core.verdict import CaseResult, Verdict
from goldgate.files import protect_cell
from goldgate.report.formats import ReportFormat
from goldgate.report.prose import explanations, query_of

_COLUMNS = ("id", "group", "query", "status", "passes", "attempts", "failures", "reason")


def case_table(verdict: Verdict, results: Results) -> tuple[list[str], Iterator[list[Any]]]:
    """The headers and the rows. A score that has no value is None."""
    cases = verdict.summary.cases
    checks = list(dict.fromkeys(name for case in cases for name in case.scores))
    amounts = [
        name for name in checks if any(c.scores[name].unit for c in cases if name in c.scores)
    ]
    by_ids = sorted(names_from_ids((case.scores for case in cases), checks))

    def row(case: CaseResult) -> list[Any]:
        reason = "" if case.status == "pass" else "; ".join(explanations(case))
        values = (case.scores[name].value if name in case.scores else None for name in checks)
        units = (case.scores[name].unit if name in case.scores else None for name in amounts)
        named = (case.id, case.group, query_of(results.cases[case.id]), case.status)
        marks = ("yes" if is_from_ids(case.scores.get(name)) else "no" for name in by_ids)
        failures = "|".join(case.failures)
        return [*named, case.passes, case.attempts, failures, reason, *values, *units, *marks]

    notes = [*(f"{name}.unit" for name in amounts), *(f"{name}.from_ids" for name in by_ids)]
    return [*_COLUMNS, *checks, *notes], map(row, cases)


def csv_report(verdict: Verdict, results: Results) -> bytes:
    """With a byte-order mark, without which Excel misreads UTF-8."""
    headers, rows = case_table(verdict, results)
    text = io.StringIO()
    csv.writer(text).writerows(
        [protect_cell(cell) if cell and isinstance(cell, str) else cell for cell in row]
        for row in chain([headers], rows)
    )
    return text.getvalue().encode("utf-8-sig", errors="backslashreplace")


FORMAT = ReportFormat(lambda given: csv_report(given.verdict, given.results))
