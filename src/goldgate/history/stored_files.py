"""The results, sweeps and studies in a suite's working folder."""

import contextlib
import json
from collections.abc import Iterator
from dataclasses import dataclass, field
from datetime import UTC, datetime
from pathlib import Path
from typing import Any

from goldgate.core.errors import Fault, InputError
from goldgate.files import write_atomically
from goldgate.files.output_folder import WORKING_FOLDER, make_working_folder, stamped_name
from goldgate.recordings.results_file import is_results_file, read_header
from goldgate.runner.journal import RESULTS_FOLDER
from goldgate.studies.sweep import findings as sweeps
from goldgate.suite import Suite

STUDIES_FOLDER = WORKING_FOLDER / "studies"
STUDY_FORMAT = "goldgate.study"
STUDY_VERSION = 1


@dataclass(slots=True)
class StoredFile:
    path: Path
    command: str
    """The one that wrote it."""
    suite: str | None
    created: datetime
    parts: list["StoredFile"] = field(default_factory=list)
    """The results that a sweep or a study refers to."""

    @property
    def is_results(self) -> bool:
        return self.path.suffix == ".jsonl"


def save_study(suite: Suite, command: str, document: dict[str, Any]) -> None:
    """For `view`. The command's own output matters more, so a failure here is no error."""
    if not (suite.path or (suite.folder / WORKING_FOLDER).is_dir()):
        return  # Without a suite, a command leaves no folder behind.
    stored = {
        "format": STUDY_FORMAT,
        "version": STUDY_VERSION,
        "command": command,
        "created": datetime.now(UTC).isoformat(timespec="microseconds"),
        "suite": suite.path.name if suite.path else None,
        "study": document,
    }
    folder = suite.folder / STUDIES_FOLDER
    with contextlib.suppress(OSError, InputError):
        make_working_folder(folder)
        write_atomically(folder / stamped_name(".json"), json.dumps(stored, default=str) + "\n")


def suite_location(source: Path) -> tuple[Path, str | None]:
    """A suite file's folder and name. A folder stands for all its suites."""
    if not source.exists():
        raise InputError(Fault("there is no such suite or folder", "Check the path.", source))
    return (source, None) if source.is_dir() else (source.parent, source.name)


def stored_files(folder: Path, suite: str | None = None) -> list[StoredFile]:
    """Oldest first. Whatever cannot be read as one of Goldgate's own files is passed over."""
    results = {each.path.name: each for each in _results(folder)}
    owners = []
    for owner, names in _sweeps_and_studies(folder):
        owner.parts = [results.pop(name) for name in names if name in results]
        if owner.command == "sweep" and owner.parts:  # Its own time is that of its start.
            owner.created = max(part.created for part in owner.parts)
        owners.append(owner)
    found = [each for each in (*results.values(), *owners) if suite in (None, each.suite)]
    return sorted(found, key=lambda each: each.created)


def _results(folder: Path) -> Iterator[StoredFile]:
    for path in (folder / RESULTS_FOLDER).glob("*.jsonl"):
        with contextlib.suppress(InputError, OSError, ValueError):
            if path.is_file() and is_results_file(path):
                header = read_header(path)
                yield StoredFile(path, header.purpose, header.suite, _time(header.created))


def _sweeps_and_studies(folder: Path) -> Iterator[tuple[StoredFile, list[str]]]:
    homes = (folder / sweeps.SWEEPS_FOLDER, folder / STUDIES_FOLDER)
    for path in (path for home in homes for path in home.glob("*.json") if path.is_file()):
        try:
            data = json.loads(path.read_bytes())
            if data["format"] not in (sweeps.FORMAT, STUDY_FORMAT):
                continue
            is_sweep = data["format"] == sweeps.FORMAT
            holders = data["settings"] if is_sweep else [data["study"]]
            command = "sweep" if is_sweep else str(data["command"])
            stored = StoredFile(path, command, data["suite"], _time(data["created"]))
            names = [Path(each["results"]).name for each in holders if each.get("results")]
        except (OSError, ValueError, KeyError, TypeError, AttributeError, RecursionError):
            continue
        yield stored, names


def _time(text: str) -> datetime:
    time = datetime.fromisoformat(text)
    return time.replace(tzinfo=time.tzinfo or UTC)
