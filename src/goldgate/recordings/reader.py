"""Picking one case's runs out of a recording."""

import contextlib
import difflib
from collections.abc import Iterable, Iterator, Sequence
from pathlib import Path
from typing import Any

from goldgate._util.phrasing import format_list
from goldgate._util.registry import Registry
from goldgate.core.errors import Fault, InputError, describe_exception
from goldgate.recordings.generic_formats import LAYOUTS
from goldgate.recordings.protocol import RecordingFile, RecordingFormat
from goldgate.recordings.recorded_run import RecordedRun, TraceFilter
from goldgate.recordings.results_file import is_results_file, read_recorded

FORMATS = Registry(
    "recording format",
    "goldgate.recording_formats",
    RecordingFormat,
    {
        # A file is read by the first that takes it. Plugins are tried after `results`.
        "results": "goldgate.recordings.reader:RESULTS",
        "inspect": "goldgate.recordings.inspect_logs:INSPECT",
        "langsmith": "goldgate.recordings.langsmith:LANGSMITH",
        "langfuse": "goldgate.recordings.langfuse:LANGFUSE",
        "traces": "goldgate.recordings.traces:TRACES",
        "messages": "goldgate.recordings.generic_formats:MESSAGES",
        "tau-bench": "goldgate.recordings.tau_bench:TAU_BENCH",
        "tau2-bench": "goldgate.recordings.tau2:TAU2_BENCH",
        "bedrock": "goldgate.recordings.bedrock:BEDROCK",
        "azure": "goldgate.recordings.azure:AZURE",
        "letta": "goldgate.recordings.letta:LETTA",
        "table": "goldgate.recordings.generic_formats:TABLE",
    },
)


def read_recordings(
    paths: Sequence[Path], choice: TraceFilter | None = None, warnings: list[str] | None = None
) -> Iterator[RecordedRun]:
    """Every run in these files and folders, those of traces last.

    JSON Lines are streamed, so a fault may come late. What was left out is told in `warnings`.
    """
    from goldgate.recordings.traces import TraceAssembler

    choice = choice or TraceFilter()
    has_traces = False
    with contextlib.closing(
        TraceAssembler(choice, [] if warnings is None else warnings)
    ) as gathering:
        for path in recording_files(paths):
            found, items = _open(RecordingFile(path))
            if found.gives_spans:
                gathering.add(items, path)
                has_traces = True
                continue
            first = next(items, None)
            if first is None:
                raise InputError(Fault("there are no runs in this file", LAYOUTS, path))
            if choice != TraceFilter():
                problem = "--since, --sample and --group-by are for traces, and this holds none"
                raise InputError(Fault(problem, "Drop the flag, or leave this file out.", path))
            yield first
            yield from items
        if has_traces:
            yield from gathering.runs()


def recording_files(paths: Sequence[Path]) -> Iterable[Path]:
    """Each file once: a run read twice would count as a repeat."""
    files: dict[Path, Path] = {}
    for path in paths:
        for file in _files_in(path) if path.is_dir() else [path]:
            files.setdefault(file.resolve(), file)
    return files.values()


def _files_in(folder: Path) -> list[Path]:
    suffixes = dict.fromkeys(end for name in FORMATS.names() for end in FORMATS.load(name).suffixes)
    found = sorted(
        path
        for path in folder.rglob("*")
        if path.suffix.lower() in suffixes
        and not path.name.lower().endswith(".tar.gz")
        and path.is_file()
        and not any(part.startswith((".", "~$")) for part in path.relative_to(folder).parts)
    )
    if not found:
        hint = f"Name a file, or a folder of files ending in {', '.join(suffixes)}."
        raise InputError(Fault("there are no recordings in this folder", hint, folder))
    return found


def _open(file: RecordingFile) -> tuple[RecordingFormat, Iterator[Any]]:
    for name in _in_order():
        found = FORMATS.load(name)
        items = found.read(file) if name in FORMATS.built_in else _ask_plugin(name, found, file)
        if items is not None:
            return found, iter(items)
    raise InputError(Fault("the layout of this file is not understood", LAYOUTS, file.path))


def _in_order() -> Iterator[str]:
    """The looser built-in formats would take a plugin's files for their own."""
    own, *others = FORMATS.built_in
    yield own
    yield from (name for name in FORMATS.names() if name not in FORMATS.built_in)
    yield from others


def _ask_plugin(name: str, plugin: RecordingFormat, file: RecordingFile) -> Iterator[Any] | None:
    if file.path.suffix.lower() not in plugin.suffixes:
        return None
    try:
        with _plugin_errors(name, file.path):
            items = plugin.read(file)
    except InputError:
        # JSON that is not made of records, such as spans side by side, is left to the others.
        if file.is_unparsable:
            return None
        raise
    return None if items is None else _checked(name, plugin, items, file.path)


def _checked(name: str, plugin: RecordingFormat, items: Iterable[Any], path: Path) -> Iterator[Any]:
    from goldgate.tracing.span import Span

    wanted = Span if plugin.gives_spans else RecordedRun
    with _plugin_errors(name, path):
        for item in items:
            if not isinstance(item, wanted):
                raise TypeError(f"it gave a {type(item).__name__}, not a {wanted.__name__}")
            yield item


@contextlib.contextmanager
def _plugin_errors(name: str, path: Path) -> Iterator[None]:
    try:
        yield
    except InputError:
        raise
    except (Exception, SystemExit) as error:
        problem = f"the recording format '{name}' failed: {describe_exception(error)}"
        hint = "Check the file, or upgrade the package that adds this format."
        raise InputError(Fault(problem, hint, path)) from error


def _read_results(file: RecordingFile) -> Iterator[RecordedRun] | None:
    return read_recorded(file.path) if file.path.is_file() and is_results_file(file.path) else None


# Not beside the writer, which every run imports.
RESULTS = RecordingFormat(_read_results)


_IDS_SUGGESTED = 8
_SHORTEST_ID = 8


def find_runs(
    runs: Iterable[RecordedRun], wanted: str, source: Path
) -> list[tuple[int, RecordedRun]]:
    """The runs with this id, else this query, else this position, each with its position.

    A position counts from 1 and names only a run without an id, so that a mistyped numeric id
    never shows another case.
    """
    by_id, by_query, by_position = [], [], []
    ids: dict[str, None] = {}
    queries: set[str] = set()
    position, wanted_query, is_traced = 0, _folded(wanted), False
    for position, recorded in enumerate(runs, 1):
        query = recorded.run.query or (recorded.case.query if recorded.case else "")
        queries.add(query)
        is_traced = is_traced or bool(recorded.traces)
        if recorded.case_id is not None:
            ids[recorded.case_id] = None
        if recorded.case_id == wanted or _is_traced_as(recorded, wanted):
            by_id.append((position, recorded))
        elif query and _folded(query) == wanted_query:
            by_query.append((position, recorded))
        elif recorded.case_id is None and wanted == str(position):
            by_position.append((position, recorded))
    if found := by_id or by_query or by_position:
        return found
    hint = _suggestion(wanted, list(ids), queries, position)
    if is_traced:
        hint = f"Give {_SHORTEST_ID} or more digits of a trace's id, a query or a position."
    raise InputError(Fault(f"no run has the id or query '{wanted}'", hint, source))


def _is_traced_as(recorded: RecordedRun, wanted: str) -> bool:
    """By the session's id, or by the start of a trace's."""
    if recorded.traces and recorded.run.metadata.get("session_id") == wanted:
        return True
    start = wanted.lower().removeprefix("0x")
    return len(start) >= _SHORTEST_ID and any(each.id.startswith(start) for each in recorded.traces)


def _folded(text: str) -> str:
    return " ".join(text.casefold().split())


def _suggestion(wanted: str, ids: list[str], queries: set[str], count: int) -> str:
    names = {_folded(name): name for name in [*sorted(queries), *ids]}
    if close := difflib.get_close_matches(_folded(wanted), names, n=1):
        return f"Did you mean '{names[close[0]]}'?"
    if not ids:
        return f"These runs have no ids: give a query, or a position from 1 to {count}."
    return f"Use one of: {format_list(ids, _IDS_SUGGESTED)}."
