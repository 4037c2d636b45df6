"""Goldgate's own results: JSON Lines, appended to as runs finish.

A header comes first, then one line for each case, one for each scored run, and an ending.
A file without an ending was interrupted, and its last line may be torn.
"""

import json
import mmap
import re
from collections.abc import Collection, Iterator
from dataclasses import KW_ONLY, dataclass, field
from pathlib import Path
from typing import Any, Literal

from pydantic_core import PydanticSerializationError, from_json

from goldgate._util.serialization import type_adapter
from goldgate.core.case import Case
from goldgate.core.diff import DiffGroup
from goldgate.core.errors import Fault, InputError
from goldgate.core.results import Outcome, Results
from goldgate.core.run import Run
from goldgate.core.verdict import Metric, Verdict
from goldgate.recordings.recorded_run import RecordedRun

FORMAT = "goldgate.results"
VERSION = 1

_FINDINGS = (
    *("warnings", "regressed", "suspects", "fixed", "flaky", "added", "removed", "edited"),
    *("detectable_drop", "baseline_metrics", "trust", "differences", "rescored", "base"),
    *("changes", "replay", "blame"),
)
_CASE_ID = re.compile(rb'\{"outcome": ?\{"case_id": ?("(?:[^"\\]|\\.)*")')

_CASES_PASSED = re.compile(r"[\d,]+ of (\d[\d,]{0,14}) cases passed")

Purpose = Literal["run", "baseline", "score", "redteam", "mutate", "sweep", "blame"]


@dataclass(slots=True, kw_only=True)
class Header:
    """What was run. Settings that might hold a secret are there only as fingerprints."""

    purpose: Purpose
    created: str
    suite: str | None = None
    """The suite file's name."""
    commit: str | None = None
    dirty: bool | None = None
    """Whether a tracked file differed from the commit."""
    options: dict[str, Any] = field(default_factory=dict)
    """The target's, redacted."""
    fingerprints: dict[str, str] = field(default_factory=dict)
    sources: dict[str, str] = field(default_factory=dict)
    """Fingerprints of the code and prompts, by path from the suite's folder."""
    repeats: int | None = None
    left_out: list[str] = field(default_factory=list)
    gate: dict[str, Any] = field(default_factory=dict)
    cases: int | None = None
    """How many follow, so that one deleted from the file is missed."""


@dataclass(slots=True)
class Footer:
    verdict: str
    reasons: list[str]
    stopped: str | None = None
    findings: dict[str, Any] = field(default_factory=dict)
    """The rest of the verdict, as far as the runs alone cannot give it again."""
    metrics: list[str] | None = None
    """The names of those that were reported."""
    _: KW_ONLY
    values: dict[str, Metric] = field(default_factory=dict)
    statuses: dict[str, list[str]] = field(default_factory=dict)
    models: list[str] = field(default_factory=list)
    """The metrics, the ids by status and the models seen, so that `history` reads no run."""
    runs: int | None = None
    """How many were stored, reruns included."""

    @classmethod
    def of(cls, verdict: Verdict, results: Results) -> "Footer":
        findings = {name: value for name in _FINDINGS if (value := getattr(verdict, name))}
        metrics = list(verdict.summary.metrics)
        footer = cls(verdict.decision, verdict.reasons, results.stopped, findings, metrics)
        footer.values, footer.models = verdict.summary.metrics, sorted(verdict.summary.models)
        footer.runs = len(results.outcomes)
        for case in verdict.summary.cases:
            footer.statuses.setdefault(case.status, []).append(case.id)
        return footer


@dataclass(slots=True)
class Line:
    """A line after the header: a case, an outcome with its run, or the ending."""

    case: Case | None = None
    outcome: Outcome | None = None
    run: Run | None = None
    ending: Footer | None = None
    recording: dict[str, Any] | None = None
    """The run's model traffic, in a suite with `replay`."""


def encode_header(header: Header) -> bytes:
    data = {"format": FORMAT, "version": VERSION, **type_adapter(Header).dump_python(header)}
    return json.dumps(data).encode() + b"\n"


def encode_line(line: Line) -> bytes:
    serializer = type_adapter(Line).serializer
    try:
        return serializer.to_json(line, exclude_defaults=True, fallback=str, warnings=False) + b"\n"
    except PydanticSerializationError:
        # Raw bytes and lone surrogates are not UTF-8; the standard library can escape them.
        data = serializer.to_python(line, exclude_defaults=True, warnings=False)
        return json.dumps(data, default=str, skipkeys=True).encode() + b"\n"


def is_results_file(path: Path) -> bool:
    try:
        with path.open("rb") as file:
            return FORMAT.encode() in file.read(64)
    except OSError:
        return False


def read_header(path: Path) -> Header:
    with path.open("rb") as file:
        first = file.readline()
    try:
        data = json.loads(first)
        if data["version"] > VERSION:
            problem = f"these results have format version {data['version']}, newer than {VERSION}"
            raise InputError(Fault(problem, "Upgrade Goldgate to read them.", path))
        header: Header = type_adapter(Header).validate_python(data)
    except (ValueError, KeyError, TypeError) as error:
        raise _damaged(path, 1) from error
    return header


def read_lines(path: Path) -> Iterator[tuple[int, Line]]:
    """Every whole line after the header, with its number."""
    read_header(path)
    with path.open("rb") as file:
        file.readline()
        for number, raw in enumerate(file, start=2):
            if raw.strip() and (line := _parsed_line(raw, path, number)):
                yield number, line


def _parsed_line(raw: bytes, path: Path, number: int) -> Line | None:
    """None for a last line that was torn."""
    try:
        line: Line = type_adapter(Line).validate_python(_parsed(raw))
    except (ValueError, RecursionError) as error:
        if raw.endswith(b"\n"):
            raise _damaged(path, number) from error
        return None
    return line


def _parsed(raw: bytes) -> Any:
    """Pydantic's parser takes half the time, but refuses lone surrogates and deep nesting."""
    try:
        return from_json(raw)
    except ValueError:
        return json.loads(raw)


def read_results(path: Path) -> tuple[Results, Footer | None]:
    """The cases and outcomes as they were scored, and how the run ended, if it did."""
    header = read_header(path)
    results = Results({}, repeats=header.repeats, left_out=frozenset(header.left_out), path=path)
    ending, cases = None, 0
    for _, line in read_lines(path):
        ending = line.ending
        if line.case:
            results.cases[line.case.id] = line.case
            cases += 1
        elif line.outcome:
            results.outcomes.append(line.outcome)
    results.stopped = ending.stopped if ending else "the run was interrupted"
    if ending and not ending.stopped:
        results.stopped = _missing_lines(header, ending, cases, len(results.outcomes))
    return results, ending


def _missing_lines(header: Header, ending: Footer, cases: int, runs: int) -> str | None:
    """Files from before the counts were stored state their size only in a passing verdict."""
    stated = _CASES_PASSED.fullmatch(ending.reasons[0]) if ending.reasons else None
    expected = header.cases or (int(stated[1].replace(",", "")) if stated else 0)
    for noun, found, written in (("cases", cases, expected), ("runs", runs, ending.runs or 0)):
        if found < written:
            return f"{written - found:,} of the {written:,} {noun} written to the file are missing"
    return None


def read_recorded(path: Path) -> Iterator[RecordedRun]:
    cases: dict[str, Case] = {}
    for number, line in read_lines(path):
        if line.case:
            cases[line.case.id] = line.case
        elif line.outcome and line.run:
            case_id = line.outcome.case_id
            place = f"{path}, line {number}"
            yield RecordedRun(line.run, place, case_id, cases.get(case_id), line.outcome)


def read_runs(path: Path, ids: Collection[str]) -> Iterator[tuple[Outcome, Run]]:
    """Those of some cases. The lines of the others are passed over unparsed."""
    wanted = set(ids)
    with path.open("rb") as file:
        for number, raw in enumerate(file, start=1):
            if (start := _CASE_ID.match(raw)) and json.loads(start[1]) in wanted:
                line = _parsed_line(raw, path, number)
                if line and line.outcome and line.run:
                    yield line.outcome, line.run


def run_offsets(path: Path) -> dict[str, list[int]]:
    """By case id, where its runs are, for a reader that comes back for one case at a time."""
    offsets: dict[str, list[int]] = {}
    offset = 0
    with path.open("rb") as file:
        for raw in file:
            if (start := _CASE_ID.match(raw)) and raw.endswith(b"\n"):
                offsets.setdefault(json.loads(start[1]), []).append(offset)
            offset += len(raw)
    return offsets


def read_run_at(path: Path, offset: int) -> tuple[Outcome, Run]:
    with path.open("rb") as file:
        file.seek(offset)
        try:
            line: Line = type_adapter(Line).validate_python(_parsed(file.readline()))
        except (ValueError, RecursionError):
            line = Line()
        if line.outcome and line.run:
            return line.outcome, line.run
        file.seek(0)
        raise _damaged(path, file.read(offset).count(b"\n") + 1)


def read_footer(path: Path) -> Footer | None:
    """How the run ended, if it did, without reading its runs."""
    with path.open("rb") as file, mmap.mmap(file.fileno(), 0, access=mmap.ACCESS_READ) as data:
        last = data[data.rfind(b"\n", 0, len(data) - 1) + 1 :]
    try:
        line: Line = type_adapter(Line).validate_python(_parsed(last))
    except (ValueError, RecursionError):
        return None
    return line.ending


def read_differences(path: Path) -> list[DiffGroup]:
    """How the runs differed from the baseline's. Other recordings than results have none."""
    ending = read_footer(path) if path.is_file() and is_results_file(path) else None
    stored = ending.findings.get("differences", []) if ending else []
    try:
        groups: list[DiffGroup] = type_adapter(list[DiffGroup]).validate_python(stored)
    except ValueError as error:
        raise _damaged(path, sum(1 for _ in read_lines(path)) + 1) from error
    return groups


def _damaged(path: Path, number: int) -> InputError:
    hint = "Restore the file, or run the suite again."
    return InputError(Fault("this line of the results is damaged", hint, path, f"line {number}"))
