"""Ending a command with a verdict: the scorecard, the report files and the exit code."""

import os
from collections.abc import Iterable
from pathlib import Path
from typing import TYPE_CHECKING, NoReturn

import typer

from goldgate.cli.output import Output
from goldgate.core.errors import Fault, InputError
from goldgate.core.results import Results
from goldgate.core.verdict import EXIT_CODES, Verdict
from goldgate.report.formats import REPORT_FORMATS, ReportInput
from goldgate.report.formats.json import verdict_document
from goldgate.report.output_files import ReportFile, write_reports
from goldgate.report.output_files import prepare_reports as prepare_reports
from goldgate.suite import Suite

if TYPE_CHECKING:
    from goldgate.report.sections import Report


def report_files(pairs: list[str] | None, **flags: Path | None) -> list[ReportFile]:
    """The files that `--report FORMAT=PATH` names, and those of the formats' own flags."""
    wanted = [(name, path) for name, path in flags.items() if path]
    for pair in pairs or ():
        name, _, text = pair.partition("=")
        if not (name.strip() and text):
            problem = f"--report '{pair}' is not FORMAT=PATH"
            raise InputError(Fault(problem, "Write it as --report junit=report.xml."))
        path = Path(text).expanduser()  # No shell expands the ~ in --report=csv=~/a.csv.
        wanted.append((name.strip(), path))
    return [ReportFile(name, REPORT_FORMATS.load(name), path) for name, path in wanted]


def conclude(
    output: Output,
    suite: Suite,
    verdict: Verdict,
    results: Results,
    files: Iterable[ReportFile],
    *,
    verbose: bool,
    ran_suite: bool = False,
) -> NoReturn:
    output.refuse_unused_flags()
    shown = suite.shown(results)
    verdict.warnings += map(suite.redactor.text, output.take_warnings())
    gate, ran = suite.settings.gate, suite.path if ran_suite else None
    write_reports(files, ReportInput(verdict, shown, gate, ran))
    if step_summary := os.environ.get("GITHUB_STEP_SUMMARY"):
        from goldgate.report.formats.markdown import markdown_report

        try:
            with Path(step_summary).open("a", encoding="utf-8") as summary:
                summary.write(markdown_report(verdict, shown, gate, ran) + "\n")
        except OSError as error:
            verdict.warnings.append(f"the step summary could not be written: {error.strerror}")

    def scorecard() -> "Report":
        from goldgate.report.verdict import verdict_report

        return verdict_report(verdict, shown, gate, suite=ran)

    output.report(lambda: verdict_document(verdict, results.path), scorecard, verbose)
    raise typer.Exit(EXIT_CODES[verdict.decision])
