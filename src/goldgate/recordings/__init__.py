"""Runs from files: transcripts, traces, tau-bench results, tables and earlier results."""

from goldgate.recordings.finding import find_runs as find_runs
from goldgate.recordings.format import RecordingFile, RecordingFormat
from goldgate.recordings.reading import read_recordings as read_recordings
from goldgate.recordings.reading import recording_files as recording_files
from goldgate.recordings.recorded import RecordedRun
from goldgate.recordings.transcripts import run_from_messages

__all__ = ["RecordedRun", "RecordingFile", "RecordingFormat", "run_from_messages"]
