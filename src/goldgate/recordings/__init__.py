"""Runs from files: transcripts, traces, tau-bench results, tables and earlier results."""

from typing import TYPE_CHECKING

from goldgate.core.imports import lazy_exports

if TYPE_CHECKING:
    from goldgate.recordings.finding import find_runs as find_runs
    from goldgate.recordings.format import RecordingFile, RecordingFormat
    from goldgate.recordings.reading import read_recordings as read_recordings
    from goldgate.recordings.reading import recording_files as recording_files
    from goldgate.recordings.recorded import RecordedRun
    from goldgate.recordings.transcripts import run_from_messages

__all__ = ["RecordedRun", "RecordingFile", "RecordingFormat", "run_from_messages"]

# Every run writes a results file, and needs none of the readers.
__getattr__ = lazy_exports(
    __name__,
    {
        "finding": ["find_runs"],
        "format": ["RecordingFile", "RecordingFormat"],
        "reading": ["read_recordings", "recording_files"],
        "recorded": ["RecordedRun"],
        "transcripts": ["run_from_messages"],
    },
)
