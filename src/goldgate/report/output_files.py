"""The report files that a command or a call was asked for."""

import contextlib
import os
from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import NamedTuple

from goldgate.core.errors import Fault, GoldgateError, InputError, describe_exception
from goldgate.files import write_atomically
from goldgate.files.output_folder import WORKING_FOLDER
from goldgate.gate.baseline_file import runs_folder
from goldgate.recordings.results_file import is_results_file
from goldgate.report.formats import ReportFormat, ReportInput
from goldgate.suite import load_suite
from goldgate.suite.source_files import CODE_SUFFIXES, is_file, settings_values, source_files


class ReportFile(NamedTuple):
    name: str
    format: ReportFormat
    path: Path


def prepare_reports(paths: Iterable[Path | None], inputs: list[Path]) -> None:
    """Find out now, rather than after paying for the runs, that a report has nowhere to go."""
    wanted = list(filter(None, paths))
    for index, path in enumerate(wanted):
        if path.is_dir():
            raise InputError(Fault("this is a folder", "Name a file for the report.", path))
        if any(_is_same_file(path, other) for other in wanted[:index]):
            raise InputError(Fault("two reports name this file", "Give each its own.", path))
        refuse_overwrite(path, inputs, "the report")
        is_code = path.suffix.lower() in CODE_SUFFIXES and path.is_file()
        if is_code or (path.is_file() and is_results_file(path)):
            problem = f"the report would overwrite {'source code' if is_code else 'results'}"
            raise InputError(Fault(problem, "Name another file for the report.", path))
        refuse_overwrite(
            path, _files_of_suites(inputs, path) if path.is_file() else (), "the report"
        )
    for path in wanted:
        try:
            path.parent.mkdir(parents=True, exist_ok=True)
        except OSError as error:
            problem = f"its folder cannot be made: {error.strerror}"
            raise InputError(Fault(problem, "Name another file.", path)) from None


def refuse_overwrite(path: Path, inputs: Iterable[Path], what: str) -> None:
    """A folder among the inputs stands for the recordings in it."""
    for each in inputs:
        is_inside = each.is_dir() and path.is_file() and _is_recording_in(each, path)
        if is_inside or _is_same_file(path, each):
            hint = f"Name another file for {what}."
            raise InputError(Fault(f"{what} would overwrite this input", hint, path))


def _is_same_file(path: Path, other: Path) -> bool:
    """Also by way of a link. Nothing is lost when two reports go to one pipe or device."""
    if os.path.exists(path) and os.path.exists(other):  # noqa: PTH110 (a name may be too long)
        return path.is_file() and path.samefile(other)
    return os.path.realpath(path) == os.path.realpath(other)


def _is_recording_in(folder: Path, path: Path) -> bool:
    from goldgate.recordings.reader import recording_files

    if path.resolve().is_relative_to(folder.resolve()):
        with contextlib.suppress(InputError):
            return any(map(path.samefile, recording_files([folder])))
    return False


def _files_of_suites(inputs: list[Path], report: Path) -> Iterator[Path]:
    """All that the suites at hand name, even one that this command does not read."""
    homes = {Path()} | {
        folder.parent
        for each in inputs
        for folder in each.parents
        if folder.name == WORKING_FOLDER.name
    }
    candidates = [*inputs, *(file for home in homes for file in home.glob("*goldgate*.y*ml"))]
    for path in dict.fromkeys(candidates):
        with contextlib.suppress(InputError):
            if path.suffix.lower() in (".yaml", ".yml"):
                yield path
                suite = load_suite(path)
                yield from source_files(suite)
                values = settings_values(dict(suite.written))
                named = (suite.folder / value for value in values if isinstance(value, str))
                yield from filter(is_file, named)
                yield from suite.input_files()
                assert suite.baseline_path
                if runs_folder(suite.baseline_path).resolve() in report.resolve().parents:
                    yield report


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
