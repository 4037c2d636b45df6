"""The report files that a command or a call was asked for."""

import os
from collections.abc import Iterable
from pathlib import Path
from typing import NamedTuple

from goldgate.core.errors import Fault, GoldgateError, InputError, describe_exception
from goldgate.files import write_atomically
from goldgate.report.formats import ReportFormat, ReportInput


class ReportFile(NamedTuple):
    name: str
    format: ReportFormat
    path: Path


def prepare_reports(paths: Iterable[Path | None], inputs: list[Path]) -> None:
    """Find out now, rather than after paying for the runs, that a report has nowhere to go."""
    for path in filter(None, paths):
        if path.is_dir():
            raise InputError(Fault("this is a folder", "Name a file for the report.", path))
        if path.exists() and any(each.exists() and path.samefile(each) for each in inputs):
            hint = "Name another file for the report."
            raise InputError(Fault("the report would overwrite this input", hint, path))
        try:
            path.parent.mkdir(parents=True, exist_ok=True)
        except OSError as error:
            problem = f"its folder cannot be made: {error.strerror}"
            raise InputError(Fault(problem, "Name another file.", path)) from None


def write_reports(files: Iterable[ReportFile], given: ReportInput) -> None:
    failures = []
    for file in sorted(files, key=lambda file: not file.format.adds_warnings):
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
