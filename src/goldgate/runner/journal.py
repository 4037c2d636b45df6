"""Writing results as they happen, so that an interrupted run loses only what was in flight."""

import contextlib
import hashlib
import os
from collections.abc import Iterable, Iterator
from pathlib import Path

from goldgate.core.case import Case
from goldgate.core.errors import Fault, GoldgateError, InputError
from goldgate.core.results import Results
from goldgate.files.locks import try_lock
from goldgate.files.output_folder import WORKING_FOLDER, make_working_folder, stamped_name
from goldgate.recordings import results_file
from goldgate.recordings.results_file import Header, Line, encode_line

RESULTS_FOLDER = WORKING_FOLDER / "results"
FUNCTION_SOURCE = "target's source"
FILES_NAMED = 5


class JournalError(GoldgateError):
    """The results could not be written, so no further run is worth paying for."""


class Journal:
    """An open results file. Its lock keeps a second process from resuming it meanwhile."""

    def __init__(self, path: Path) -> None:
        self.path = path
        with contextlib.ExitStack() as held:
            if not try_lock(lock_file_of(path), held):
                raise InputError(Fault("this run is still going", "Wait for it to end.", path))
            # Unbuffered: a line is with the operating system before the next run starts.
            self._file = held.enter_context(path.open("a+b", buffering=0))
            self._held = held.pop_all()

    @classmethod
    def create(cls, folder: Path, header: Header, cases: Iterable[Case]) -> "Journal":
        """Start a file under `folder`. It appears with its header and all its cases, or not."""
        path = folder / RESULTS_FOLDER / stamped_name(".jsonl")
        draft = path.with_suffix(".part")
        try:
            make_working_folder(path.parent)
            with draft.open("xb") as file:
                file.write(results_file.encode_header(header))
                file.writelines(encode_line(Line(case=case)) for case in cases)
            draft.replace(path)
        except OSError as error:
            with contextlib.suppress(OSError):
                draft.unlink()
            raise JournalError(f"cannot write to {path.parent}: {error.strerror}") from error
        return cls(path)

    @classmethod
    def resume(
        cls, folder: Path, header: Header, cases: Iterable[Case]
    ) -> tuple["Journal", Results]:
        """Reopen the suite's latest results, if they are unfinished and the suite is unchanged."""
        found = next(_earlier(folder, header), None)
        if found is None:
            raise InputError(Fault("there is no run to resume", "Run without --resume.", folder))
        path, before = found
        with contextlib.ExitStack() as on_refusal:
            journal = cls(path)
            on_refusal.callback(journal.close)
            journal._drop_torn_line()
            results, ending = results_file.read_results(path)
            if ending and not ending.stopped:
                raise InputError(Fault("the latest run has ended", "Run without --resume.", path))
            same_cases = _stored(results.cases.values()) == _stored(cases)
            _refuse_changes(folder, path, before, header, same_cases)
            on_refusal.pop_all()
        return journal, results

    def append(self, line: Line) -> None:
        self.append_encoded(encode_line(line))

    def append_encoded(self, data: bytes) -> None:
        try:
            while data:
                data = data[self._file.write(data) :]
        except OSError as error:
            raise JournalError(
                f"cannot write to {self.path}: {error.strerror}. "
                "Finished runs are kept: make room, then run again with --resume."
            ) from error

    def close(self) -> None:
        with contextlib.suppress(OSError, ValueError):
            os.fsync(self._file.fileno())
        self._held.close()

    def _drop_torn_line(self) -> None:
        with self.path.open("rb") as file:
            self._file.truncate(sum(len(line) for line in file if line.endswith(b"\n")))


def file_fingerprint(path: Path) -> str:
    """Empty for a file that cannot be read."""
    with contextlib.suppress(OSError), path.open("rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()[:16]
    return ""


def lock_file_of(results: Path) -> Path:
    return results.parent.with_name("locks") / f"{results.stem}.lock"


def _earlier(folder: Path, header: Header) -> Iterator[tuple[Path, Header]]:
    """Results of the same suite and command, newest first."""
    found = []
    for path in (folder / RESULTS_FOLDER).glob("*.jsonl"):
        with contextlib.suppress(InputError, OSError):
            before = results_file.read_header(path)
            if (before.suite, before.purpose) == (header.suite, header.purpose):
                found.append((path, before))
    return iter(sorted(found, key=lambda pair: pair[1].created, reverse=True))


def _stored(cases: Iterable[Case]) -> set[bytes]:
    return {encode_line(Line(case=case)) for case in cases}


def _refuse_changes(
    folder: Path, path: Path, before: Header, now: Header, same_cases: bool
) -> None:
    changed = [] if same_cases else ["cases"]
    changed += [
        part
        for part, value in now.fingerprints.items()
        # Results of the first release hold no fingerprint of the source.
        if before.fingerprints.get(part, value if part == FUNCTION_SOURCE else None) != value
    ]
    edited = [
        name for name, was in before.sources.items() if file_fingerprint(folder / name) != was
    ]
    if edited and not changed:
        changed.append(f"source: {', '.join(edited[:FILES_NAMED])}")
    if changed:
        raise InputError(
            Fault(
                f"the suite has changed since this run began (its {', '.join(changed)})",
                "Undo the change and pass the same flags, or run without --resume.",
                path,
            )
        )
