"""Ending a command with a verdict: the scorecard, the report files and the exit code."""

import os
from collections.abc import Iterable
from pathlib import Path
from typing import NamedTuple, NoReturn, TextIO

import typer

from goldgate.cli.output import Output
from goldgate.core.errors import Fault, GoldgateError, InputError, describe_exception
from goldgate.core.results import Results
from goldgate.core.verdict import EXIT_CODES, Verdict
from goldgate.files import write_atomically
from goldgate.report.formats import REPORT_FORMATS, ReportFormat, ReportInput
from goldgate.report.formats.json import verdict_document
from goldgate.suite import Suite


class ReportFile(NamedTuple):
    name: str
    format: ReportFormat
    path: Path


def report_files(pairs: list[str] | None, **flags: Path | None) -> list[ReportFile]:
    """The files that `--report FORMAT=PATH` names, and those of the formats' own flags."""
    wanted = [(name, path) for name, path in flags.items() if path]
    for pair in pairs or ():
        name, _, text = pair.partition("=")
        if not (name.strip() and text):
            problem = f"--report '{pair}' is not FORMAT=PATH"
            raise InputError(Fault(problem, "Write it as --report junit=report.xml."))
        path = Path(text).expanduser()  # No shell expands the ~ in --report=csv=~/a.csv.
        if any(os.path.realpath(path) == os.path.realpath(other) for _, other in wanted):
            raise InputError(Fault("two reports name this file", "Give each its own.", path))
        wanted.append((name.strip(), path))
    files = [ReportFile(name, REPORT_FORMATS.load(name), path) for name, path in wanted]
    return sorted(files, key=lambda file: not file.format.adds_warnings)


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
    output: Output, suite: Suite, verdict: Verdict, results: Results, files: Iterable[ReportFile]
) -> NoReturn:
    shown = suite.shown(results)
    verdict.warnings += map(suite.redactor.text, output.take_warnings())
    given = ReportInput(verdict, shown, suite.settings.gate)
    failures = []
    for file in files:
        # One format that fails must not cost the others, after the runs were paid for.
        try:
            write_atomically(file.path, file.format.render(given))
        except InputError:
            raise
        except (Exception, SystemExit) as error:
            if os.environ.get("GOLDGATE_DEBUG"):
                raise
            failures.append(
                f"the {file.name} report {file.path} was not written: {describe_exception(error)}"
            )
    if failures:
        raise GoldgateError("; ".join(failures))
    if step_summary := os.environ.get("GITHUB_STEP_SUMMARY"):
        from goldgate.report.markdown import markdown_report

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
