"""The folder in which a baseline keeps its runs: one JSON file a case.

Subfolders hold what is not a case's runs: `shared/` has prompts and tool definitions by content,
and `traffic/` has a file a case with a recording for each of its runs, in their order.
"""

import json
import math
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
TRAFFIC_FORMAT = "goldgate-baseline-traffic"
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
        runs = [_stored_run(case_id, attempt, each) for attempt, each in enumerate(repeated)]
        for run, recording in zip(
            runs, self._read_traffic(case_id, digest, len(runs)), strict=False
        ):
            run.recording = recording
        return runs

    def write(self, case_id: str, runs: Sequence[StoredRun]) -> str:
        """The digest of the file's runs. It is left alone unless they behave differently."""
        path, entries = self._case_file(case_id), _entries(runs)
        has_traffic = any(run.recording for run in runs)
        recordings = [run.recording for run in sorted(runs, key=_entry_text)] if has_traffic else []
        for holder, key in _shared_places(entries):
            holder[key] = {"$shared": self._write_shared(holder[key])}
        try:
            stored = read_stored(path, FORMAT, VERSION, _HINT)["runs"] if path.exists() else []
            digest = fingerprint(stored)
            is_same = _behaviour(stored) == _behaviour(entries)
            if is_same and _same_traffic(
                self._read_traffic(case_id, digest, len(runs)), recordings
            ):
                return digest
        except (InputError, AttributeError, KeyError, TypeError):
            pass  # A damaged file is replaced.
        document = {"format": FORMAT, "version": VERSION, "case": case_id, "runs": entries}
        write_atomically(path, readable_json(document) + "\n")
        self._write_traffic(case_id, fingerprint(entries), recordings)
        return fingerprint(entries)

    def prune(self, case_ids: Collection[str]) -> None:
        """Delete the files of all other cases, and the shared values that only they used."""
        kept, used = {self._case_file(case_id) for case_id in case_ids}, set()
        kept |= {self._traffic_file(case_id) for case_id in case_ids}
        for path in (*self.path.glob("*.json"), *self.path.glob("traffic/*.json")):
            if _FILE_NAME.fullmatch(path.name):
                text = path.read_text("utf-8", "replace")
                if path in kept:
                    used.update(_REFERENCE.findall(text))
                elif FORMAT in text[:100] or TRAFFIC_FORMAT in text[:100]:
                    path.unlink()
        for path in self.path.glob(f"shared/{'[0-9a-f]' * 16}.json"):
            if path.stem not in used:
                path.unlink()
        for folder in (self.path / "shared", self.path / "traffic", self.path):
            if folder.is_dir() and not folder.is_symlink() and not any(folder.iterdir()):
                folder.rmdir()

    def _case_file(self, case_id: str) -> Path:
        return self.path / f"{file_stem(case_id)}.json"

    def _traffic_file(self, case_id: str) -> Path:
        return self.path / "traffic" / f"{file_stem(case_id)}.json"

    def _read_traffic(self, case_id: str, digest: str, count: int) -> list[_Data | None]:
        """Empty also when the runs were since measured by a release that stores no traffic."""
        path = self._traffic_file(case_id)
        if not self._exists(path):
            return []
        from goldgate.replay.recording import Recording

        stored = read_stored(path, TRAFFIC_FORMAT, VERSION, _HINT)
        if isinstance(stored.get("runs"), str) and stored["runs"] != digest:
            return []
        recordings = stored.get("recordings")
        is_whole = isinstance(recordings, list) and len(recordings) == count
        if not (is_whole and fingerprint([digest, recordings]) == stored.get("digest")):
            raise InputError(Fault("these recordings were edited, or are damaged", _HINT, path))
        try:
            for recording in filter(None, stored["recordings"]):
                names = recording["definitions"]
                shared = (self._read_shared(each["$shared"]) for each in names)
                recording["definitions"] = {each["id"]: each["definition"] for each in shared}
                Recording.from_data(recording, file=path)
        except (AttributeError, KeyError, TypeError):
            raise InputError(Fault("these recordings are damaged", _HINT, path)) from None
        return list(stored["recordings"])

    def _write_traffic(self, case_id: str, digest: str, recordings: Sequence[_Data | None]) -> None:
        path = self._traffic_file(case_id)
        if not recordings:
            path.unlink(missing_ok=True)
            return

        def references(definitions: _Data) -> list[_Data]:
            # The id tells apart schemas that differ only in the order of their keys.
            named = ({"id": key, "definition": value} for key, value in definitions.items())
            return [{"$shared": self._write_shared(each)} for each in named]

        stored = [r and r | {"definitions": references(r["definitions"])} for r in recordings]
        document = {"format": TRAFFIC_FORMAT, "version": VERSION, "case": case_id, "runs": digest}
        document |= {"digest": fingerprint([digest, stored]), "recordings": stored}
        write_atomically(path, readable_json(document, levels=4) + "\n")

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
    counts = Counter(map(_entry_text, runs))
    return [{"count": count, **json.loads(text)} for text, count in sorted(counts.items())]


def _entry_text(stored: StoredRun) -> str:
    return json.dumps(
        {
            "measurement": stored.measurement,
            "status": stored.outcome.status,
            "run": to_data(stored.run),
            "scores": {name: to_data(s) for name, s in sorted(stored.outcome.scores.items())},
        }
    )


def _same_traffic(old: Sequence[_Data | None], new: Sequence[_Data | None]) -> bool:
    if not (old and new):
        return not (old or new)
    from goldgate.replay.recording import Recording

    before, after = (
        Counter(each and Recording.from_data(each).behaviour() for each in side)
        for side in (old, new)
    )
    return before == after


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


def readable_json(value: Any, indent: str = "", levels: float = math.inf) -> str:
    """A value that fits on a line stays on one, so that a diff has a line for each call.

    So does any value that is nested `levels` deep.
    """
    flat = json.dumps(value, ensure_ascii=False)
    is_short = bool(indent) and len(flat) <= LINE_WIDTH
    if not isinstance(value, dict | list) or not value or is_short or not levels:
        return flat
    inner = indent + "  "
    if isinstance(value, list):
        lines, brackets = [readable_json(item, inner, levels - 1) for item in value], "[]"
    else:
        lines = [
            f"{readable_json(k)}: {readable_json(v, inner, levels - 1)}" for k, v in value.items()
        ]
        brackets = "{}"
    return f"{brackets[0]}\n{inner}" + f",\n{inner}".join(lines) + f"\n{indent}{brackets[1]}"
