"""Amazon Bedrock Evaluations' data sets with responses, and the output of its jobs."""

from collections.abc import Iterator, Mapping
from typing import Any

from goldgate.cases.formats.bedrock import content_text, to_row
from goldgate.recordings.protocol import RecordingFile, RecordingFormat, laid_out_as
from goldgate.recordings.recorded_run import RecordedRun
from goldgate.recordings.table_rows import read_run_row

_NO_RESPONSE = "this is a prompt with no response. Give the file as the golden set, with --cases."


def _read(file: RecordingFile) -> Iterator[RecordedRun] | None:
    first = file.first_record
    signs = ("conversationTurns", "modelResponses", "inputRecord")
    if isinstance(first, Mapping) and not first.keys().isdisjoint(signs):
        return file.read_each(_read_record)
    return None


@laid_out_as("Bedrock Evaluations")
def _read_record(record: dict[str, Any], place: str) -> RecordedRun:
    row = to_row(record)
    if "conversationTurns" not in record:
        return read_run_row(row | _model_output(record), place)
    *earlier, last = record["conversationTurns"]
    output = _rag_output(last)
    for turn, written in zip(row.get("turns", ()), earlier, strict=False):
        history = (written.get("inputRecord") or written).get("referenceResponses") or ()
        turn["answer"] = next(map(content_text, history), None)
    row.get("turns", [row])[-1].update(output)
    return read_run_row(row, place)


def _model_output(record: dict[str, Any]) -> dict[str, Any]:
    responses = record.get("modelResponses") or record.get("inputRecord", {}).get("modelResponses")
    if not responses:
        raise ValueError(_NO_RESPONSE)
    if len(responses) > 1:
        raise ValueError("it has the responses of several models. Give each model its own file.")
    about = {
        "model": responses[0].get("modelIdentifier"),
        "scores": record.get("automatedEvaluationResult", {}).get("scores"),
    }
    metadata = {key: value for key, value in about.items() if value}
    return {"answer": responses[0]["response"], "metadata": metadata}


def _rag_output(turn: dict[str, Any]) -> dict[str, Any]:
    if not (output := turn.get("output") or turn.get("inputRecord", {}).get("output")):
        raise ValueError(_NO_RESPONSE)
    found = output.get("retrievedPassages") or output.get("retrievedResults")
    contexts = None if found is None else [_context(each) for each in found["retrievalResults"]]
    return {"answer": output.get("text"), "contexts": contexts}


def _context(result: dict[str, Any]) -> dict[str, Any]:
    metadata = result.get("metadata") or {}
    document = metadata.get("x-amz-bedrock-kb-source-uri") or metadata.get("source")
    return {
        "text": result["content"].get("text"),
        "id": result.get("name") or metadata.get("x-amz-bedrock-kb-chunk-id"),
        "document": document or (result.get("location") or {}).get("s3Location", {}).get("uri"),
        "score": result.get("score"),
    }


BEDROCK = RecordingFormat(_read)
