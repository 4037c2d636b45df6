"""Recordings whose records are one transcript's messages, or a run each."""

from collections.abc import Iterator, Mapping
from itertools import islice
from typing import Any

from goldgate.core.errors import Fault, InputError
from goldgate.files.table_options import column_flag, field_paths
from goldgate.recordings import tau_bench
from goldgate.recordings.protocol import RecordingFile, RecordingFormat
from goldgate.recordings.recorded_run import RecordedRun
from goldgate.recordings.table_rows import describes_run, read_run_row
from goldgate.transcripts.formats import looks_like_message
from goldgate.transcripts.runs import run_from_messages

LAYOUTS = (
    "Give chat messages, traces, the results of Goldgate or another evaluation tool, or a table "
    "with an answer column (answer, actual_output or response)."
)
_ANSWER_WORDS = ("answer", "resp", "reply", "output", "completion", "predict", "result")


def _read_messages(file: RecordingFile) -> Iterator[RecordedRun] | None:
    if not looks_like_message(file.first_record):
        return None
    return file.read_each(_read_record, [("", [message for _, message in file.records()])])


def _read_rows(file: RecordingFile) -> Iterator[RecordedRun]:
    """The last format to be tried, so it says why a file is not understood."""
    first = next(file.records(), None)
    if first and not _holds_run(first[1]):
        raise InputError(Fault(_not_understood(first[1]), _hint(first[1]), file.path, first[0]))
    return file.read_each(_read_record)


def _read_record(record: Any, place: str) -> RecordedRun:
    if isinstance(record, list):
        return RecordedRun(run_from_messages(record), place)
    if tau_bench.is_trial(record):
        return tau_bench.read_trial(record, place)
    if not _holds_run(record):
        raise ValueError(f"{_not_understood(record)}. {_hint(record)}")
    return read_run_row(record, place)


def _holds_run(record: Any) -> bool:
    return isinstance(record, list) or (isinstance(record, Mapping) and describes_run(record))


def _hint(record: Any) -> str:
    if not isinstance(record, Mapping):
        return LAYOUTS
    flag = column_flag(field_paths(record), "answer", _ANSWER_WORDS)
    return f"Name the answer with {flag}; a golden set goes after --cases. {LAYOUTS}"


def _not_understood(record: Any) -> str:
    if not isinstance(record, Mapping):
        return f"expected a recorded run, and found {repr(record)[:60]}"
    names = ", ".join(name[:60] for name in islice(field_paths(record), 30)) or "nothing"
    return f"no answer, tool calls or messages are recorded here; it has {names}"


MESSAGES = RecordingFormat(_read_messages)
TABLE = RecordingFormat(_read_rows)
