"""The report of a suite's past runs, and its JSON document."""

import shlex
from collections.abc import Iterator, Sequence
from dataclasses import asdict
from typing import Any

from goldgate._util.phrasing import format_list, pluralize
from goldgate.core.errors import Fault, InputError, did_you_mean
from goldgate.history.runs import Failure, History, PastRun
from goldgate.report import prose
from goldgate.report.sections import (
    STATUS_TONES,
    Cell,
    Column,
    Line,
    Paragraph,
    Report,
    Row,
    Section,
    Table,
    figures,
)

_USUAL_METRICS = ("pass_rate", "cost", "latency")
_FAILURES_SHOWN = 10


def shown_metrics(history: History, wanted: Sequence[str]) -> list[str]:
    known = {name for run in history.runs for name in run.footer.values}
    for name in wanted:
        if name not in known:
            hint = did_you_mean(name, known) or f"Use one of: {format_list(sorted(known), 30)}."
            raise InputError(Fault(f"none of these runs has the metric '{name}'", hint))
    return list(wanted) or [name for name in _USUAL_METRICS if name in known]


def history_report(history: History, metrics: Sequence[str]) -> Report:
    runs, case = history.runs, history.case
    cells: dict[str, list[str | Cell]] = {
        "Time (UTC)": [prose.minute(run.header.created) for run in runs],
        "Commit": [prose.commit_label(run.header) for run in runs],
        "Verdict": [_status(_verdict(run)) for run in runs],
        "Case": [_status(run.statuses[case]) for run in runs] if case else [],
        "Passed": [f"{_counts(run)['passed']}/{_counts(run)['cases']}" for run in runs],
    }
    table = [(Column(name, name == "Passed"), each) for name, each in cells.items() if any(each)]
    for column in figures(*metrics):
        values = (run.footer.values.get(column.header) for run in runs)
        table.append((column, [prose.figure(m.value, m.unit) if m else "" for m in values]))
    settings: dict[str, list[str | Cell]] = {
        "Suite": [run.header.suite or "" for run in runs],
        "Models": [", ".join(run.footer.models) for run in runs],
        "Options": [prose.options_label(run.header.options) for run in runs],
    }
    # What every run shares would only widen the table.
    table += [
        (Column(name, longest=50), column)
        for name, column in settings.items()
        if any(each != column[0] for each in column)
    ]
    rows = [Row(row) for row in zip(*(column for _, column in table), strict=True)]
    earlier = f"and {pluralize(history.earlier, 'earlier run')}, which --last lists"
    rest = Paragraph(earlier, "muted") if history.earlier else None
    sections = [
        Section("Runs", [Table([column for column, _ in table], rows), rest], titled=False),
        Section("Failures", [*_failures(history)], titled=False),
    ]
    title = f"History of {case}" if case else "History"
    return Report(title, None, sections, history.warnings, [*_next_steps(history.failures)])


def history_document(history: History) -> dict[str, Any]:
    def moment(run: PastRun | None) -> dict[str, Any] | None:
        if run is None:
            return None
        header = run.header
        place = {"results": str(run.path), "created": header.created}
        return {**place, "commit": header.commit, "dirty": header.dirty}

    runs = [
        {
            **(moment(run) or {}),
            "command": run.header.purpose,
            "suite": run.header.suite,
            "options": run.header.options,
            "models": run.footer.models,
            "verdict": run.verdict,
            "counts": _counts(run),
            "metrics": {name: asdict(metric) for name, metric in run.footer.values.items()},
            "failed": run.footer.statuses.get("fail", []),
            "regressed": run.footer.findings["regressed"],
            **({"status": run.statuses[history.case]} if history.case else {}),
        }
        for run in history.runs
    ]
    failures = [
        {
            "id": each.case,
            "first_failed": moment(each.first_failed),
            "last_passed": moment(each.last_passed),
            "fixed": moment(each.fixed),
        }
        for each in history.failures
    ]
    return {"runs": runs, "failures": failures, "warnings": history.warnings}


def _verdict(run: PastRun) -> str:
    """Where nothing was checked, nothing was passed."""
    return "measured" if run.verdict == "pass" and not _counts(run)["cases"] else run.verdict


def _status(status: str) -> Cell:
    return Cell(status, STATUS_TONES.get(status, ""))


def _counts(run: PastRun) -> dict[str, int]:
    sizes = [len(run.footer.statuses.get(status, ())) for status in ("pass", "fail", "error")]
    return dict(zip(("cases", "passed", "failed", "errors"), [sum(sizes), *sizes], strict=True))


def _failures(history: History) -> Iterator[Paragraph]:
    """Cases that began to fail together share a line."""
    together: dict[str, list[str]] = {}
    for each in sorted(history.failures, key=lambda f: f.first_failed.header.created, reverse=True):
        parts = [f"first failed {_when(each.first_failed)}"]
        parts.append(
            f"last passed {_when(each.last_passed)}"
            if each.last_passed
            else "no earlier pass is stored"
        )
        parts += [f"passed again {_when(each.fixed)}"] if each.fixed else []
        together.setdefault("; ".join(parts), []).append(each.case)
    for told, ids in list(together.items())[:_FAILURES_SHOWN]:
        yield Paragraph(f"{prose.listed_ids(ids)}: {told}")
    if rest := sum(map(len, list(together.values())[_FAILURES_SHOWN:])):
        yield Paragraph(f"and {pluralize(rest, 'more case')}, which --json lists", "muted")
    if history.case and not history.failures:
        yield Paragraph("It has not failed with the options of its latest run.")


def _when(run: PastRun) -> str:
    commit = prose.commit_label(run.header)
    return f"on {prose.minute(run.header.created)}" + (f" at {commit}" if commit else "")


def _next_steps(failures: Sequence[Failure]) -> Iterator[Line]:
    pairs = [(each.last_passed, each.first_failed) for each in failures if each.last_passed]
    if pairs:
        latest = max(pairs, key=lambda pair: pair[1].header.created)
        files = shlex.join(str(run.path) for run in latest)
        yield Paragraph("What changed:", code=f"goldgate compare {files}")
