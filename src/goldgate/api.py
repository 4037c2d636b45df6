"""Running a suite, or scoring recordings, from Python."""

import io
import os
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING, Any, TypedDict, Unpack, cast, get_type_hints

from pydantic import TypeAdapter, ValidationError

from goldgate._util.concurrency import run_on_shared_loop
from goldgate._util.imports import import_extra
from goldgate.core.case import Case
from goldgate.core.errors import Fault, InputError, did_you_mean
from goldgate.core.rag import Diagnosis
from goldgate.core.results import Results
from goldgate.core.run import Run
from goldgate.core.verdict import EXIT_CODES, CaseResult, Counts, Decision, Metric, Verdict
from goldgate.files.encoding import default_encoding
from goldgate.models import Model
from goldgate.recordings.results_file import read_recorded
from goldgate.report.formats import REPORT_FORMATS, ReportInput
from goldgate.report.formats.csv import case_table
from goldgate.report.formats.json import verdict_document
from goldgate.report.output_files import ReportFile, prepare_reports, write_reports
from goldgate.suite import Selection, Suite, load_suite
from goldgate.suite.run import run_suite
from goldgate.suite.suite import DEFAULT_SUITE, suite_for_recordings

if TYPE_CHECKING:
    from goldgate.judges import Judge

Target = Callable[..., Any] | str | Mapping[str, Any]
Cases = str | Path | Iterable[Case | Mapping[str, Any]]
Recordings = str | Path | Iterable[str | Path]


class Settings(TypedDict, total=False):
    """The suite file's keys, and the flags of `goldgate run`."""

    defaults: Mapping[str, Any]
    options: Mapping[str, Any]
    fixture: Callable[..., Any] | str
    user: Model | Callable[..., Any] | str | Mapping[str, Any]
    traces: bool | Mapping[str, float]
    checks: Sequence[Callable[..., Any] | str | Mapping[str, Any]]
    metrics: Sequence[str]
    retrieval_tool: Sequence[str] | str
    decline_phrases: Sequence[str]
    judge: "Judge | Model | Callable[..., Any] | str | Mapping[str, Any]"
    redact: Callable[[Any], Any] | str
    repeats: int
    concurrency: int
    timeout: float
    rate_limit_retries: int
    replay: bool | Mapping[str, Any]
    price: Mapping[str, Any]
    budget: Mapping[str, float]
    gate: Mapping[str, Any]
    only: Sequence[str]
    groups: Sequence[str]
    release: bool
    resume: bool
    folder: str | Path
    encoding: str


class _SelectionFlags(TypedDict, total=False):
    only: str | Sequence[str] | None
    groups: str | Sequence[str] | None
    release: bool


class _SharedFlags(_SelectionFlags, total=False):
    reports: Mapping[str, str | Path] | None
    """A file for each format, as `--report FORMAT=PATH` names them."""


class RunFlags(_SharedFlags, total=False):
    """The flags of `goldgate run`; `options` is `--set`."""

    options: Mapping[str, Any] | None
    preset: str | None
    base: str | None
    live: bool
    offline: bool
    repeats: int | None
    concurrency: int | None
    resume: bool
    cluster: str | None
    encoding: str | None


class ScoreFlags(_SharedFlags, total=False):
    """The flags of `goldgate score`."""

    cases: str | Path | None
    suite: str | Path | None
    since: str | None
    sample: int | float | str | None
    group_by: str | None
    encoding: str | None


class Evaluation:
    """A verdict with its figures. It is true only when the verdict is `pass`."""

    def __init__(self, verdict: Verdict, results: Results) -> None:
        self._verdict = verdict
        self._results = results
        self.verdict: Decision = verdict.decision
        self.passed: bool = verdict.decision == "pass"
        self.exit_code: int = EXIT_CODES[verdict.decision]
        self.reasons: list[str] = verdict.reasons
        self.warnings: list[str] = verdict.warnings
        self.regressed: list[str] = verdict.regressed
        self.counts: Counts = verdict.summary.counts
        self.groups: dict[str, Counts] = verdict.summary.groups
        self.metrics: dict[str, Metric] = verdict.summary.metrics
        self.cases: list[CaseResult] = verdict.summary.cases
        self.diagnosis: Diagnosis | None = verdict.diagnosis
        self.results: Path | None = results.path and results.path.absolute()

    def runs(self, case_id: str | None = None) -> Iterator[Run]:
        """The stored runs, of one case or of all."""
        for recorded in read_recorded(self.results) if self.results else ():
            if case_id in (None, recorded.case_id):
                yield recorded.run

    def to_dict(self) -> dict[str, Any]:
        """What `goldgate run --json` prints."""
        document = verdict_document(self._verdict, self.results)
        return {**document, "cases": list(document["cases"])}

    def to_pandas(self) -> Any:
        """A DataFrame with a row for each case, and a column for each score's value."""
        pandas = import_extra("pandas", "pandas", "to_pandas")
        headers, rows = case_table(self._verdict, self._results)
        return pandas.DataFrame(rows, columns=headers)

    def _repr_html_(self) -> str:
        from goldgate.report.notebook import render_notebook
        from goldgate.report.verdict import verdict_report

        return render_notebook(verdict_report(self._verdict, self._results, with_passing=True))

    def __bool__(self) -> bool:
        return self.passed

    def __repr__(self) -> str:
        return f"<Evaluation {self.verdict}: {'; '.join(self.reasons)}>"

    def __str__(self) -> str:
        from goldgate.report.terminal import print_report
        from goldgate.report.verdict import verdict_report

        text = io.StringIO()
        print_report(verdict_report(self._verdict, self._results), text)
        return text.getvalue().rstrip()


def evaluate(target: Target, cases: Cases, **settings: Unpack[Settings]) -> Evaluation:
    """Run `cases`, a file or a list, against `target`, and gate the results.

    It also works where an event loop is running, as in a notebook. Bad input raises InputError;
    whatever the target raises becomes an error result.
    """
    return run_on_shared_loop(evaluate_async(target, cases, **settings))


async def evaluate_async(target: Target, cases: Cases, **settings: Unpack[Settings]) -> Evaluation:
    """`evaluate`, with an async target run on the caller's own event loop."""
    written: dict[str, Any] = {"target": target, **settings}
    selection = _selection(settings)
    for flag in _SelectionFlags.__annotations__:
        written.pop(flag, None)
    resume, folder = written.pop("resume", False), Path(written.pop("folder", "."))
    checks = written.get("checks", ())
    checks = checks if isinstance(checks, list | tuple) else [checks]
    written["checks"] = [check for check in checks if not callable(check)]
    functions = [check for check in checks if callable(check)]
    given = None
    if isinstance(cases, str | Path):
        written["cases"] = cases
    else:
        given = [cases] if isinstance(cases, Case | Mapping) else list(cases)
    with default_encoding(written.pop("encoding", None)) as guessed:
        suite = Suite(written, folder, given_cases=given, check_functions=functions)
        verdict, results = await run_suite(suite, selection, resume=resume)
    verdict.warnings += map(suite.redactor.text, guessed.values())
    return Evaluation(verdict, suite.shown(results))


def evaluate_suite(path: str | Path = DEFAULT_SUITE, **flags: Unpack[RunFlags]) -> Evaluation:
    """`goldgate run`: run a suite file, and gate the results by its baseline and floors."""
    return run_on_shared_loop(evaluate_suite_async(path, **flags))


async def evaluate_suite_async(
    path: str | Path = DEFAULT_SUITE, **flags: Unpack[RunFlags]
) -> Evaluation:
    """`evaluate_suite`, with an async target run on the caller's own event loop."""
    _check_flags(flags, RunFlags)
    with default_encoding(flags.get("encoding")) as guessed:
        suite = load_suite(_path(path)).with_flags(
            flags.get("preset"),
            flags.get("options"),
            flags.get("repeats"),
            flags.get("concurrency"),
            live=flags.get("live", False),
            offline=flags.get("offline", False),
        )
        files = _report_files(flags, suite.input_files())
        source, warnings = None, list[str]()
        if (cluster := flags.get("cluster")) is not None:
            from goldgate.cluster.driver import cluster_driver

            source = partial(cluster_driver, cluster, warnings.append)
        verdict, results = await run_suite(
            suite,
            _selection(flags),
            resume=flags.get("resume", False),
            source=source,
            base=flags.get("base"),
        )
        verdict.warnings += warnings
    verdict.warnings += map(suite.redactor.text, guessed.values())
    return _concluded(suite, verdict, results, files)


def evaluate_recordings(path: Recordings, **flags: Unpack[ScoreFlags]) -> Evaluation:
    """`goldgate score`: score and gate the runs in a file or a folder, or in a list of them."""
    return run_on_shared_loop(evaluate_recordings_async(path, **flags))


async def evaluate_recordings_async(path: Recordings, **flags: Unpack[ScoreFlags]) -> Evaluation:
    """`evaluate_recordings`, with async checks and judges run on the caller's own event loop."""
    from goldgate.recordings.recorded_run import TraceFilter
    from goldgate.suite.score import score_recordings

    _check_flags(flags, ScoreFlags)
    is_many = isinstance(path, Iterable) and not isinstance(path, str)
    paths = list(map(_path, cast(Iterable[object], path) if is_many else [path]))
    if not paths:
        raise InputError(Fault("no recordings were given", "Name a file or a folder."))
    sample, suite_file, cases = flags.get("sample"), flags.get("suite"), flags.get("cases")
    choice = TraceFilter.of_flags(
        flags.get("since"), None if sample is None else str(sample), flags.get("group_by")
    )
    with default_encoding(flags.get("encoding")) as guessed:
        suite = suite_for_recordings(
            None if suite_file is None else _path(suite_file),
            None if cases is None else _path(cases),
        )
        files = _report_files(flags, [*paths, *suite.input_files()])
        verdict, results = await score_recordings(paths, suite, _selection(flags), choice)
    verdict.warnings += map(suite.redactor.text, guessed.values())
    return _concluded(suite, verdict, results, files)


def _report_files(flags: _SharedFlags, inputs: list[Path]) -> list[ReportFile]:
    wanted = (flags.get("reports") or {}).items()
    files = [ReportFile(name, REPORT_FORMATS.load(name), Path(path)) for name, path in wanted]
    prepare_reports([file.path for file in files], inputs)
    return files


def _concluded(
    suite: Suite, verdict: Verdict, results: Results, files: list[ReportFile]
) -> Evaluation:
    shown = suite.shown(results)
    write_reports(files, ReportInput(verdict, shown, suite.settings.gate))
    return Evaluation(verdict, shown)


def _check_flags(flags: Mapping[str, object], known: type[RunFlags | ScoreFlags]) -> None:
    """What the command line's parser does for the commands."""
    kinds = get_type_hints(known)
    for name, value in flags.items():
        if name not in kinds:
            raise InputError(Fault(f"there is no keyword '{name}'", did_you_mean(name, kinds)))
        try:
            TypeAdapter(kinds[name]).validate_python(value, strict=True)
        except ValidationError as error:
            problem = f"{name} cannot be a {type(value).__name__}"
            raise InputError(Fault(problem, f"{error.errors()[0]['msg']}.")) from None


def _path(path: object) -> Path:
    if not isinstance(path, str | os.PathLike):
        raise InputError(Fault(f"a {type(path).__name__} is not a path", "Give a str or a Path."))
    return Path(path)


def _selection(flags: Mapping[str, Any]) -> Selection:
    only, groups = flags.get("only") or (), flags.get("groups") or ()
    return Selection(_names(only), _names(groups), flags.get("release", False))


def _names(names: Sequence[str]) -> Sequence[str]:
    return [names] if isinstance(names, str) else names
