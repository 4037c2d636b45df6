"""The folder in which a baseline keeps its runs: one JSON file a case.

Subfolders hold what is not a case's runs: `shared/` has prompts and tool definitions by content.
"""

import json
import re
from collections import Counter
from collections.abc import Callable, Collection, Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Annotated, Any, Literal

from pydantic import BaseModel, ConfigDict, Field, ValidationError

from goldgate._util.serialization import to_data
from goldgate.core.errors import Fault, InputError
from goldgate.core.fingerprint import fingerprint
from goldgate.core.results import Outcome
from goldgate.core.run import Run, model_names
from goldgate.core.score import Score
from goldgate.diff.volatile import Mask, calls_digest
from goldgate.files import read_document, validation_faults, write_atomically
from goldgate.gate.baseline import MOST_ATTEMPTS, StoredRun
from goldgate.gate.file_format import read_stored

FORMAT = "goldgate-baseline-runs"
VERSION = 1
SHARED_KEYS = ("prompt", "system_prompt", "instructions", "tools", "tool_definitions")
"""The fields of a run, or of its metadata, that many runs have in common."""
LINE_WIDTH = 120

_HINT = "Restore it from git, or run `goldgate baseline` to write it again."
_REFERENCE = re.compile(r'"\$shared": "([0-9a-f]{16})"')
_FILE_NAME = re.compile(r"[\w-]+-[0-9a-f]{10}\.json")
_Data = dict[str, Any]


class _Entry(BaseModel):
    """Runs that went the same way."""

    model_config = ConfigDict(defer_build=True)

    count: Annotated[int, Field(ge=1, le=MOST_ATTEMPTS)]
    measurement: int = 1
    status: Literal["pass", "fail"]
    run: Run
    scores: dict[str, Score]


def file_stem(case_id: str) -> str:
    """Valid on every file system. The digest keeps apart ids that differ only in case or marks."""
    readable = re.sub(r"[^A-Za-z0-9_-]+", "_", case_id).strip("_-")[:40] or "case"
    return f"{readable}-{fingerprint(case_id, 10)}"


@dataclass(frozen=True, slots=True)
class RunFolder:
    path: Path
    fetch: Callable[[Path], None] | None = None
    """Is called before a file is read, when the files must first be taken out of git."""

    def read(self, case_id: str, digest: str) -> list[StoredRun]:
        """Empty if the file is not there: a baseline without its folder still has its counts."""
        path = self._case_file(case_id)
        if not self._exists(path):
            return []
        stored = read_stored(path, FORMAT, VERSION, _HINT).get("runs")
        if not isinstance(stored, list) or fingerprint(stored) != digest:
            problem = "these are not the runs that the baseline's summary counts"
            raise InputError(Fault(problem, _HINT, path))
        try:
            for holder, key in _shared_places(stored):
                holder[key] = self._read_shared(holder[key]["$shared"])
            entries = [_Entry.model_validate(each) for each in stored]
        except ValidationError as error:
            raise InputError(*validation_faults(error, path)) from None
        except (AttributeError, KeyError, TypeError):
            raise InputError(Fault("these runs are damaged", _HINT, path)) from None
        repeated = (entry for entry in entries for _ in range(entry.count))
        return [_stored_run(case_id, attempt, each) for attempt, each in enumerate(repeated)]

    def write(self, case_id: str, runs: Sequence[StoredRun]) -> str:
        """The digest of the file's runs. It is left alone unless they behave differently."""
        path, entries = self._case_file(case_id), _entries(runs)
        for holder, key in _shared_places(entries):
            holder[key] = {"$shared": self._write_shared(holder[key])}
        try:
            stored = read_stored(path, FORMAT, VERSION, _HINT)["runs"] if path.exists() else []
            if _behaviour(stored) == _behaviour(entries):
                return fingerprint(stored)
        except (InputError, AttributeError, KeyError, TypeError):
            pass  # A damaged file is replaced.
        document = {"format": FORMAT, "version": VERSION, "case": case_id, "runs": entries}
        write_atomically(path, readable_json(document) + "\n")
        return fingerprint(entries)

    def prune(self, case_ids: Collection[str]) -> None:
        """Delete the files of all other cases, and the shared values that only they used."""
        kept, used = {self._case_file(case_id) for case_id in case_ids}, set()
        for path in self.path.glob("*.json"):
            if _FILE_NAME.fullmatch(path.name):
                text = path.read_text("utf-8", "replace")
                if path in kept:
                    used.update(_REFERENCE.findall(text))
                elif FORMAT in text[:100]:
                    path.unlink()
        for path in self.path.glob(f"shared/{'[0-9a-f]' * 16}.json"):
            if path.stem not in used:
                path.unlink()
        for folder in (self.path / "shared", self.path):
            if folder.is_dir() and not folder.is_symlink() and not any(folder.iterdir()):
                folder.rmdir()

    def _case_file(self, case_id: str) -> Path:
        return self.path / f"{file_stem(case_id)}.json"

    def _exists(self, path: Path) -> bool:
        if self.fetch:
            self.fetch(path)
        return path.exists()

    def _read_shared(self, digest: str) -> Any:
        if not re.fullmatch("[0-9a-f]{16}", digest):
            raise KeyError(digest)
        path = self.path / "shared" / f"{digest}.json"
        stored = read_document(path) if self._exists(path) else {}
        if fingerprint(stored, 16) != digest:
            raise InputError(Fault("this file is missing, or was edited", _HINT, path))
        return "".join(stored["lines"]) if "lines" in stored else stored["value"]

    def _write_shared(self, value: Any) -> str:
        stored = {"lines": value.splitlines(True)} if isinstance(value, str) else {"value": value}
        digest, text = fingerprint(stored, 16), readable_json(stored) + "\n"
        path = self.path / "shared" / f"{digest}.json"
        if not path.exists() or path.read_text("utf-8", "replace") != text:
            write_atomically(path, text)
        return digest


def _entries(runs: Sequence[StoredRun]) -> list[_Data]:
    """Equal runs are stored once, in an order that does not depend on which came first."""
    counts = Counter(
        json.dumps(
            {
                "measurement": each.measurement,
                "status": each.outcome.status,
                "run": to_data(each.run),
                "scores": {name: to_data(s) for name, s in sorted(each.outcome.scores.items())},
            }
        )
        for each in runs
    )
    return [{"count": count, **json.loads(text)} for text, count in sorted(counts.items())]


def _stored_run(case_id: str, attempt: int, entry: _Entry) -> StoredRun:
    outcome = Outcome(case_id, attempt, entry.status, entry.scores, cost=entry.run.cost)
    outcome.models = model_names(entry.run.model_calls)
    outcome.calls_digest = calls_digest(entry.run)
    return StoredRun(entry.run, outcome, entry.measurement)


def _runs_and_turns(entries: Sequence[_Data]) -> Iterator[_Data]:
    for entry in entries:
        yield from (entry["run"], *entry["run"].get("turns", ()))


def _shared_places(entries: Sequence[_Data]) -> Iterator[tuple[_Data, str]]:
    for run in _runs_and_turns(entries):
        for holder in (run, run.get("metadata", {})):
            yield from ((holder, key) for key in SHARED_KEYS if holder.get(key))


def _behaviour(entries: Sequence[_Data]) -> Counter[str]:
    """The runs less what differs every time: clock times, UUIDs and the target's own notes."""
    copies = json.loads(json.dumps(entries))
    for run in _runs_and_turns(copies):
        notes = run.pop("metadata", {})
        run["metadata"] = [notes.get(key) for key in (*SHARED_KEYS, "redacted")]
    counts: Counter[str] = Counter()
    for entry in copies:
        count = entry.pop("count")
        shared = _REFERENCE.findall(json.dumps(entry))  # The mask takes a digest for an id.
        counts[json.dumps([Mask()(entry), shared])] += count
    return counts


def readable_json(value: Any, indent: str = "") -> str:
    """A value that fits on a line stays on one, so that a diff has a line for each call."""
    flat = json.dumps(value, ensure_ascii=False)
    if not isinstance(value, dict | list) or not value or (indent and len(flat) <= LINE_WIDTH):
        return flat
    inner = indent + "  "
    if isinstance(value, list):
        lines, brackets = [readable_json(item, inner) for item in value], "[]"
    else:
        lines = [f"{readable_json(k)}: {readable_json(v, inner)}" for k, v in value.items()]
        brackets = "{}"
    return f"{brackets[0]}\n{inner}" + f",\n{inner}".join(lines) + f"\n{indent}{brackets[1]}"
