"""Azure AI Evaluation's conversations, and the rows that its `evaluate` writes."""

from collections.abc import Iterator, Mapping
from typing import Any

from goldgate.core.run import Context
from goldgate.recordings.protocol import RecordingFile, RecordingFormat, laid_out_as
from goldgate.recordings.recorded_run import RecordedRun
from goldgate.recordings.table_rows import describes_run, read_run_row

_PREFIXES = ("inputs.", "outputs.")


def _read(file: RecordingFile) -> Iterator[RecordedRun] | None:
    first = file.first_record
    if not isinstance(first, Mapping):
        return None
    row = _unprefixed(first)
    is_result = not describes_run(first) and describes_run(row)
    return file.read_each(_read_row) if is_result or _conversation(row) else None


def _unprefixed(record: Mapping[str, Any]) -> dict[str, Any]:
    """A target's output comes after the data set's, and wins. Scores are one level deeper."""
    row = {key: value for key, value in record.items() if not str(key).startswith(_PREFIXES)}
    for prefix in _PREFIXES:
        for key, value in record.items():
            if str(key).startswith(prefix):
                name = key.removeprefix(prefix)
                row[f"metadata.{name}" if "." in name else name] = value
    return row


def _conversation(row: Mapping[str, Any]) -> Mapping[str, Any] | None:
    conversation = row.get("conversation")
    return (
        conversation if isinstance(conversation, Mapping) and "messages" in conversation else None
    )


@laid_out_as("Azure AI Evaluation")
def _read_row(record: Mapping[str, Any], place: str) -> RecordedRun:
    row = _unprefixed(record)
    if not (conversation := _conversation(row)):
        return read_run_row(row, place)
    messages = conversation["messages"]
    recorded = read_run_row(row | {"conversation": messages}, place)
    run, shared = recorded.run, _contexts(conversation.get("context"))
    turns = iter(run.turns or [run])
    turn, role = None, None
    for message in messages:
        if message.get("role") == "user" and role != "user":
            turn = next(turns, turn)
        role = message.get("role")
        if turn and role == "assistant" and (found := _contexts(message.get("context")) or shared):
            turn.contexts = found
    if run.turns and any(each.contexts for each in run.turns):
        run.contexts = [context for each in run.turns for context in each.contexts or ()]
    return recorded


def _contexts(given: Any) -> list[Context]:
    if isinstance(given, Mapping):
        cited = given.get("citations") or ()
        return [Context(text=each.get("content"), id=each.get("id")) for each in cited]
    return [Context(text=text) for text in (given if isinstance(given, list) else [given]) if text]


AZURE = RecordingFormat(_read)
