"""Inspect's logs, as JSON or as the zip archive that a .eval file is."""

import json
import sys
from collections.abc import Iterator, Mapping
from pathlib import Path
from typing import Any

from goldgate._util.imports import import_extra
from goldgate.cases import case_from_row
from goldgate.cases.formats.inspect import to_row
from goldgate.core.errors import Fault, InputError
from goldgate.core.run import COMPLETED, USAGE_IS_TOTAL, ModelCall, Run
from goldgate.files.text import MAX_BYTES, open_file
from goldgate.recordings.protocol import RecordingFile, RecordingFormat, laid_out_as
from goldgate.recordings.recorded_run import RecordedRun
from goldgate.transcripts.run_fields import error_text
from goldgate.transcripts.runs import ENDINGS, run_from_messages

_ATTACHMENT = "attachment://"


def _read(file: RecordingFile) -> Iterator[RecordedRun] | None:
    if file.path.suffix.lower() == ".eval":
        return _runs(file, _unzipped(file.path))
    log = file.document if file.path.suffix.lower() == ".json" and file.peek("eval") else None
    if isinstance(log, dict) and isinstance(log.get("eval"), dict) and "task" in log["eval"]:
        return _runs(file, log)
    return None


def _unzipped(path: Path) -> dict[str, Any]:
    # Inspect packs with zstd, which the standard library reads from Python 3.14.
    module = "zipfile" if sys.version_info >= (3, 14) else "backports.zstd.zipfile"
    zipfile = import_extra(module, "inspect", f"reading {path.name}")
    try:
        with open_file(path) as file, zipfile.ZipFile(file) as archive:
            if sum(each.file_size for each in archive.infolist()) > MAX_BYTES:
                problem = f"it unpacks to over {MAX_BYTES >> 20} MB"
                raise InputError(Fault(problem, "Split the evaluation.", path))
            names = dict.fromkeys(archive.namelist())
            header = "header.json" if "header.json" in names else "_journal/start.json"
            listed = [name for name in names if name.startswith("samples/") and name[-1] != "/"]
            # A score may be NaN, which strict JSON does not allow.
            log, *samples = (json.loads(archive.read(name)) for name in [header, *listed])
            return {**log, "samples": samples}
    except InputError:
        raise
    except Exception:  # each kind of compression has errors of its own
        hint = "Convert it with `inspect log convert --to json`."
        raise InputError(Fault("this is not a readable Inspect log", hint, path)) from None


def _runs(file: RecordingFile, log: dict[str, Any]) -> Iterator[RecordedRun]:
    samples = log["samples"] if isinstance(log.get("samples"), list) else []
    seen = set()
    records = ((f"sample {number}", each) for number, each in enumerate(samples, 1))
    for recorded in file.read_each(_read_sample, records):
        seen.add(recorded.case_id)
        yield recorded
    if log.get("status") != "success":
        # The samples that an interrupted evaluation never reached must not pass by their absence.
        status = log.get("status", "started")
        problem = f"the evaluation's status is '{status}', and this sample never ran"
        match log.get("eval"):
            case {"dataset": {"sample_ids": list(planned)}}:
                pass
            case _:
                hint = "Finish it with `inspect eval-retry`."
                problem = f"the evaluation's status is '{status}', so samples may be missing"
                raise InputError(Fault(problem, hint, file.path))
        for sample_id in (each for each in map(str, planned) if each not in seen):
            yield RecordedRun(Run(error=problem), str(file.path), sample_id)


@laid_out_as("Inspect")
def _read_sample(sample: dict[str, Any], place: str) -> RecordedRun:
    attachments = sample.get("attachments") or {}
    messages = [_message(each) for each in _resolved(sample.get("messages") or [], attachments)]
    run = run_from_messages(messages) if messages else Run()
    run.error = error_text(sample.get("error"))
    _add_ending(run, sample, attachments)
    _add_usage(run, sample)
    run.latency = sample.get("working_time") or sample.get("total_time")
    scores = {name: score.get("value") for name, score in (sample.get("scores") or {}).items()}
    run.metadata |= {"epoch": sample.get("epoch"), "scores": scores}
    case = None
    if sample.get("target"):
        asked = sample["input"] if isinstance(sample["input"], str) else run.query
        row = to_row(
            {"epoch": 1, "input": _resolved(asked, attachments), "choices": sample.get("choices")}
        )
        targets = sample["target"] if isinstance(sample["target"], list) else [sample["target"]]
        case = case_from_row({"id": sample["id"], "reference": targets, **row})
    return RecordedRun(run, place, str(sample["id"]), case)


def _resolved(value: Any, attachments: Mapping[str, Any]) -> Any:
    """A log keeps each long text once, and refers to it by a hash."""
    if isinstance(value, str) and value.startswith(_ATTACHMENT):
        return attachments.get(value.removeprefix(_ATTACHMENT), value)
    if isinstance(value, list):
        return [_resolved(each, attachments) for each in value]
    if isinstance(value, dict):
        return {key: _resolved(each, attachments) for key, each in value.items()}
    return value


def _message(message: dict[str, Any]) -> dict[str, Any]:
    if message["role"] == "tool":
        error = error_text(message.get("error"))
        return message | {"name": message.get("function"), "content": error or message["content"]}
    calls = [
        {
            "id": call["id"],
            "name": call["function"],
            "arguments": call.get("parse_error") or call["arguments"],
        }
        for call in message.get("tool_calls") or ()
    ]
    return {"role": message["role"], "content": message["content"], "tool_calls": calls}


def _add_ending(run: Run, sample: dict[str, Any], attachments: Mapping[str, Any]) -> None:
    output = sample.get("output") or {}
    reason = (output.get("choices") or [{}])[0].get("stop_reason")
    last = run.turns[-1] if run.turns else run
    submitted = [call for call in last.tool_calls or () if call.name == "submit" and call.args]
    if last.answer is None and submitted:
        completion = _resolved(output.get("completion"), attachments)
        run.answer = last.answer = completion or str((submitted[-1].args or {}).get("answer"))
        run.termination = COMPLETED
    if limit := sample.get("limit"):
        run.termination = f"{limit['type'].upper()}_LIMIT"
    elif ending := ENDINGS.get("length" if reason == "model_length" else str(reason)):
        run.termination = ending
    last.termination = run.termination


def _add_usage(run: Run, sample: dict[str, Any]) -> None:
    """A scorer's model calls come after the agent's, and are no part of the run."""
    calls = []
    for event in sample.get("events") or ():
        if event.get("event") in ("span_begin", "step") and event.get("type") in (
            "scorer",
            "scorers",
        ):
            break
        if event.get("event") == "model" and (usage := (event.get("output") or {}).get("usage")):
            calls.append(_model_call(event["output"].get("model") or event.get("model"), usage))
    if not calls and (totals := sample.get("model_usage")):
        calls = [_model_call(model, usage) for model, usage in totals.items()]
        run.metadata[USAGE_IS_TOTAL] = True
    run.model_calls = calls or None


def _model_call(model: str, usage: dict[str, Any]) -> ModelCall:
    # Whether `input_tokens` includes the cached ones depends on the provider and the version.
    read, written = usage.get("input_tokens_cache_read"), usage.get("input_tokens_cache_write")
    given, produced = usage["input_tokens"], usage["output_tokens"]
    cached = (read or 0) + (written or 0)
    if usage.get("total_tokens", 0) >= given + cached + produced:
        given += cached
    return ModelCall(model, given, produced, read, written, usage.get("total_cost"))


INSPECT = RecordingFormat(_read, suffixes=(".json", ".eval"))
