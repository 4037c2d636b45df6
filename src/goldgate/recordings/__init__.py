"""Runs from files: transcripts, traces, tau-bench results, tables and earlier results."""

from typing import TYPE_CHECKING

from goldgate._util.imports import lazy_exports

if TYPE_CHECKING:
    from goldgate.recordings.protocol import RecordingFile, RecordingFormat
    from goldgate.recordings.reader import find_runs as find_runs
    from goldgate.recordings.reader import read_recordings as read_recordings
    from goldgate.recordings.reader import recording_files as recording_files
    from goldgate.recordings.recorded_run import RecordedRun
    from goldgate.transcripts.runs import run_from_messages

__all__ = ["RecordedRun", "RecordingFile", "RecordingFormat", "run_from_messages"]

# Every run writes a results file, and needs none of the readers.
__getattr__ = lazy_exports(
    __name__,
    {
        "protocol": ["RecordingFile", "RecordingFormat"],
        "reader": ["find_runs", "read_recordings", "recording_files"],
        "recorded_run": ["RecordedRun"],
        "..transcripts.runs": ["run_from_messages"],
    },
)
