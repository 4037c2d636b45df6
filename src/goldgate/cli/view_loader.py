"""Telling what a file holds, and making its page."""

from collections.abc import Sequence
from pathlib import Path
from typing import Any

from pydantic import ValidationError

from goldgate._util.concurrency import run_sync
from goldgate._util.serialization import type_adapter
from goldgate.core.errors import Fault, InputError
from goldgate.files import read_document, validation_faults
from goldgate.files.output_folder import WORKING_FOLDER
from goldgate.files.validation import refuse_version
from goldgate.history.stored_files import STUDY_FORMAT, STUDY_VERSION, stored_files
from goldgate.recordings.results_file import is_results_file
from goldgate.runner.journal import RESULTS_FOLDER

_WHAT_IT_SHOWS = (
    "Name results, a sweep, or what run, calibrate, mutate or redteam printed with --json. "
    "For other recordings, use `goldgate score --html F`."
)


def resolve_report_source(source: Path, *, alone: bool) -> Path:
    """A suite or a folder stands for its latest results, and a run's JSON for those it names."""
    if source.is_dir():
        return _latest(source, None, alone)
    if is_results_file(source):
        return source
    if source.suffix.lower() in (".html", ".htm") and source.is_file():
        raise InputError(Fault("this is a page already", "Open it in a browser.", source))
    data = read_document(source)
    if isinstance(data, dict) and "target" in data and "verdict" not in data:
        return _latest(source.parent, source.name, alone)
    if isinstance(data, dict) and "metrics" in data and isinstance(data.get("results"), str):
        named = Path(data["results"])
        if path := _results_named(named, source):
            return path
        hint = "View it from the folder in which it was run, or run again with --html F."
        raise InputError(Fault(f"its runs are in {named}, which is not here", hint, source))
    return source


def _results_named(named: Path, source: Path) -> Path | None:
    """A command names its results from the folder in which it ran, often that of its output."""
    beside_study = source.parent.parent / RESULTS_FOLDER.name / named.name
    return next(filter(is_results_file, (named, source.parent / named, beside_study)), None)


def _latest(folder: Path, suite: str | None, alone: bool) -> Path:
    """Shown alone, the last setting that a sweep tried would pass for the suite's own."""
    found = stored_files(folder, suite)
    if not alone:
        found = [part for each in found for part in (*each.parts, each) if part.is_results]
    paths = [
        f.path for f in found if not (f.is_results and f.command in ("redteam", "mutate", "blame"))
    ]
    if not paths:
        hint = "Make some with `goldgate run`, or name a file."
        raise InputError(Fault("there are no results here", hint, folder / RESULTS_FOLDER))
    return paths[-1]


def report_page(paths: Sequence[Path]) -> str:
    if len(paths) == 2:
        return _comparison(*paths)
    if is_results_file(paths[0]):
        from goldgate.report.html.pages import results_page
        from goldgate.suite.stored_verdict import load_verdict

        return results_page(*load_verdict(paths[0]))
    try:
        return _study(paths[0], read_document(paths[0]))
    except ValidationError as error:
        raise InputError(*validation_faults(error, paths[0])) from None


def _comparison(before: Path, after: Path) -> str:
    from goldgate.report.html.pages import comparison_page
    from goldgate.suite import Selection, Suite
    from goldgate.suite.compare import compare_recordings

    for path in (before, after):
        if not is_results_file(path):
            hint = "For other recordings, use `goldgate compare --html F`."
            raise InputError(Fault("only results can be shown side by side", hint, path))
    work = compare_recordings(before, after, Suite({}, Path()), Selection(), keep=True)
    return comparison_page(*run_sync(work), names=(before.name, after.name))


def _study(path: Path, data: Any) -> str:
    if isinstance(data, dict) and data.get("format") == STUDY_FORMAT:
        if (version := data.get("version")) != STUDY_VERSION:
            refuse_version("study", version, STUDY_VERSION, path)
        data = data.get("study")
    keys = data.keys() if isinstance(data, dict) else set()
    if "format" in keys and "settings" in keys:
        from goldgate.report.html.sweep import sweep_page
        from goldgate.studies.sweep.findings import read_sweep

        return sweep_page(read_sweep(path), _folder_of_sweep(path, data))
    if keys >= {"kappa", "items"}:
        from goldgate.report.html.study_pages import calibration_page
        from goldgate.studies.calibration import CalibrationReport

        return calibration_page(
            type_adapter(CalibrationReport).validate_python({**data, "measurement": data})
        )
    if keys >= {"verdict", "catch_rate", "survivors"}:
        from goldgate.report.html.study_pages import mutation_page
        from goldgate.report.mutation import mutation_from

        return mutation_page(mutation_from(data))
    if keys >= {"verdict", "unit", "lines"}:
        from goldgate.report.html.study_pages import prompt_page
        from goldgate.studies.mutation.findings import PromptCoverage

        return prompt_page(type_adapter(PromptCoverage).validate_python(data))
    if keys >= {"attack_success", "probes"}:
        from goldgate.report.html.study_pages import redteam_page
        from goldgate.report.redteam import redteam_from

        found = redteam_from(data)
        found.results = found.results and _results_named(found.results, path)
        return redteam_page(found)
    raise InputError(Fault("this file has no report", _WHAT_IT_SHOWS, path))


def _folder_of_sweep(path: Path, data: dict[str, Any]) -> Path:
    """A saved sweep lies within its suite's folder, and a printed one names the saved one."""
    saved = Path(str(data.get("file", "")))
    for candidate in (path.absolute(), saved.absolute(), path.absolute().parent / saved):
        if candidate.parent.parent.name == WORKING_FOLDER.name and candidate.is_file():
            return candidate.parents[2]
    return path.parent
