"""Ending a command with a verdict: the scorecard, the report files and the exit code."""

import os
from collections.abc import Iterable
from pathlib import Path
from typing import NamedTuple, NoReturn, TextIO

import typer

from goldgate.cli.output import Output
from goldgate.core.errors import Fault, InputError
from goldgate.core.results import Results
from goldgate.core.verdict import EXIT_CODES, Verdict
from goldgate.files import write_atomically
from goldgate.recordings.results_file import read_recorded
from goldgate.report.formats.json import verdict_document
from goldgate.report.markdown import markdown_report
from goldgate.suite import Suite


class ReportFiles(NamedTuple):
    csv: Path | None = None
    junit: Path | None = None
    markdown: Path | None = None
    html: Path | None = None
    bedrock: Path | None = None


def prepare_reports(paths: Iterable[Path | None], inputs: list[Path]) -> None:
    """Find out now, rather than after paying for the runs, that a report has nowhere to go."""
    for path in filter(None, paths):
        if path.is_dir():
            raise InputError(Fault("this is a folder", "Name a file for the report.", path))
        if path.exists() and any(each.exists() and path.samefile(each) for each in inputs):
            mend = "Name another file for the report."
            raise InputError(Fault("the report would overwrite this input", mend, path))
        try:
            path.parent.mkdir(parents=True, exist_ok=True)
        except OSError as error:
            problem = f"its folder cannot be made: {error.strerror}"
            raise InputError(Fault(problem, "Name another file.", path)) from None


def conclude(
    output: Output, suite: Suite, verdict: Verdict, results: Results, files: ReportFiles
) -> NoReturn:
    shown = suite.shown(results)
    if files.bedrock and results.path:
        from goldgate.report.formats.bedrock import bedrock_dataset

        dataset, warnings = bedrock_dataset(read_recorded(results.path))
        write_atomically(files.bedrock, dataset)
        verdict.warnings += warnings
    if files.csv:
        from goldgate.report.formats.csv import csv_report

        write_atomically(files.csv, csv_report(verdict, shown))
    if files.junit:
        from goldgate.report.formats.junit import junit_report

        write_atomically(files.junit, junit_report(verdict, shown))
    if files.markdown:
        write_atomically(files.markdown, markdown_report(verdict, shown))
    if files.html:
        from goldgate.report.html.pages import results_page

        write_atomically(files.html, results_page(verdict, shown, suite.settings.gate))
    if step_summary := os.environ.get("GITHUB_STEP_SUMMARY"):
        try:
            with Path(step_summary).open("a", encoding="utf-8") as file:
                file.write(markdown_report(verdict, shown) + "\n")
        except OSError as error:
            verdict.warnings.append(f"the step summary could not be written: {error.strerror}")

    def scorecard(stream: TextIO) -> None:
        from goldgate.report.terminal import print_scorecard

        print_scorecard(verdict, shown, stream)

    output.emit(lambda: verdict_document(verdict, results.path), scorecard)
    raise typer.Exit(EXIT_CODES[verdict.decision])
