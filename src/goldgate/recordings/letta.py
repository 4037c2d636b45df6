"""The results of Letta Evals."""

from collections.abc import Iterator, Mapping
from typing import Any

from goldgate.cases import case_from_row
from goldgate.core.run import Run
from goldgate.recordings.protocol import RecordingFile, RecordingFormat, laid_out_as
from goldgate.recordings.recorded_run import RecordedRun
from goldgate.transcripts.run_fields import error_text, read_total_usage
from goldgate.transcripts.runs import run_from_messages

_ABOUT_THE_SUITE = ("header", "summary")
_SUITE_NAMES = ("suite_name", "suite")


def _read(file: RecordingFile) -> Iterator[RecordedRun] | None:
    first = file.first_record
    if not isinstance(first, Mapping):
        return None
    result = first.get("result") if first.get("type") == "result" else first
    is_header = first.get("type") == "header" and not first.keys().isdisjoint(_SUITE_NAMES)
    is_result = isinstance(result, Mapping) and result.keys() >= {"trajectory", "submissions"}
    if not (is_header or is_result):
        return None
    records = (each for each in file.records() if not _is_about_the_suite(each[1]))
    return file.read_each(_read_result, records)


def _is_about_the_suite(record: Any) -> bool:
    return isinstance(record, Mapping) and record.get("type") in _ABOUT_THE_SUITE


@laid_out_as("Letta Evals")
def _read_result(record: dict[str, Any], place: str) -> RecordedRun:
    result = record.get("result", record)
    sample = result.get("sample") or {"id": result["sample_id"]}
    asked = sample.get("input") or []
    queries = [asked] if isinstance(asked, str) else asked
    messages = []
    for at, turn in enumerate(result["trajectory"]):
        if at < len(queries) and not any(each["message_type"] == "user_message" for each in turn):
            messages.append({"role": "user", "content": queries[at]})
        messages += turn
    error = error_text(result.get("error"))
    run = run_from_messages(messages) if messages else Run(error="no message was recorded")
    run.error = error or run.error
    if len(usage := result.get("agent_usage") or []) == 1:
        read_total_usage(run, {"usage": usage[0], "model": result.get("model_name")})
    row = {key: sample.get(key) for key in ("id", "input", "ground_truth")}
    case = case_from_row(row) if row["ground_truth"] else None
    return RecordedRun(run, place, str(sample["id"]), case)


LETTA = RecordingFormat(_read)
