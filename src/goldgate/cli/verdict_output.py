"""Ending a command with a verdict: the scorecard, the report files and the exit code."""

import os
from collections.abc import Iterable
from pathlib import Path
from typing import NoReturn, TextIO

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
    output: Output, suite: Suite, verdict: Verdict, results: Results, files: Iterable[ReportFile]
) -> NoReturn:
    output.refuse_unused_flags()
    shown = suite.shown(results)
    verdict.warnings += map(suite.redactor.text, output.take_warnings())
    write_reports(files, ReportInput(verdict, shown, suite.settings.gate))
    if step_summary := os.environ.get("GITHUB_STEP_SUMMARY"):
        from goldgate.report.formats.markdown import markdown_report

        try:
            with Path(step_summary).open("a", encoding="utf-8") as summary:
                summary.write(markdown_report(verdict, shown) + "\n")
        except OSError as error:
            verdict.warnings.append(f"the step summary could not be written: {error.strerror}")

    def scorecard(stream: TextIO) -> None:
        from goldgate.report.terminal import print_report
        from goldgate.report.verdict import verdict_report

        print_report(verdict_report(verdict, shown, suite.settings.gate), stream)

    output.emit(lambda: verdict_document(verdict, results.path), scorecard)
    raise typer.Exit(EXIT_CODES[verdict.decision])
