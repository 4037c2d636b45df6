"""One row of earlier answers, or one record that holds a transcript, as a run."""

import contextlib
from collections.abc import Mapping
from dataclasses import fields
from typing import Any

from goldgate.core.case import Case, Expectations
from goldgate.core.run import Context, Event, ModelCall, Run
from goldgate.core.serial import type_adapter
from goldgate.files import header_key
from goldgate.files.values import is_missing
from goldgate.golden import case_from_row, unused_names
from goldgate.recordings.calls import as_id
from goldgate.recordings.columns import (
    CELL_READERS,
    as_list,
    canonical_name,
    plain_problem,
    read_cell,
)
from goldgate.recordings.messages import looks_like_message
from goldgate.recordings.recorded import RecordedRun
from goldgate.recordings.run_fields import admitted_failure, read_total_usage
from goldgate.recordings.transcripts import run_from_messages

_RUN_COLUMNS = ("answer", "tool_calls", "contexts", "context_ids", "messages")
_READ_HERE = (*CELL_READERS, "id", "messages", "metadata")
_READ_AS_USAGE = ("usage", "model")


def describes_run(row: Mapping[str, Any]) -> bool:
    """Whether a record says what happened, as a golden set's does not."""
    return any(
        canonical_name(column) in _RUN_COLUMNS
        or (canonical_name(column) == "query" and _is_transcript(value))
        or (column == "turns" and _are_recorded_turns(value))
        for column, value in row.items()
    )


def read_run_row(row: Mapping[str, Any], place: str) -> RecordedRun:
    """Raises ValueError or InputError, without the place, for a row that cannot be read."""
    own, rest = _split(row)
    run = _run_of(own, rest)
    case_id = as_id(own.get("id", _pop_name(rest)))
    case = _case_of(case_id, run, rest)
    run.metadata.update(case.metadata if case else rest)
    unused = tuple(name for name in unused_names(rest) if name not in _READ_AS_USAGE)
    return RecordedRun(run, place, case_id, case, unused=unused)


def _split(row: Mapping[str, Any]) -> tuple[dict[str, Any], dict[str, Any]]:
    """The columns that describe the run, under Goldgate's names, and the others as written."""
    own: dict[str, Any] = {}
    rest: dict[str, Any] = {}
    written: dict[str, str] = {}
    for column, value in row.items():
        if is_missing(value):
            continue
        name = canonical_name(column)
        if name == "query" and _is_transcript(value):
            name = "messages"  # RAGAS keeps a conversation in user_input
        if name not in _READ_HERE and not (name == "turns" and _are_recorded_turns(value)):
            rest[str(column)] = value
        elif written.setdefault(name, column) != column and own[name] != value:
            raise ValueError(f"both '{written[name]}' and '{column}' hold the {name}. Rename one.")
        else:
            own[name] = value
    return own, rest


def _is_transcript(value: Any) -> bool:
    if isinstance(value, str) and value.startswith("[{"):
        try:
            value = as_list(value)
        except ValueError:
            return False
    return isinstance(value, list) and bool(value) and looks_like_message(value[0])


def _are_recorded_turns(value: Any) -> bool:
    return isinstance(value, list) and any(
        isinstance(turn, Mapping) and (turn.get("role") == "assistant" or describes_run(turn))
        for turn in value
    )


def _pop_name(rest: dict[str, Any]) -> Any:
    """DeepEval names a case after its position or its pytest function, which identifies nothing."""
    column = next((column for column in rest if header_key(column) == "name"), None)
    if column is None:
        return None
    name = rest.pop(column)
    if str(name).startswith(("test_", "conversational_test_case_")) and "success" in rest:
        rest["test"] = name
        return None
    return name


def _run_of(own: dict[str, Any], rest: dict[str, Any]) -> Run:
    """The run that the messages or turns give, with what the row states laid over it."""
    if "messages" in own:
        run = _transcript(own, rest)
    elif "turns" in own:
        run = _conversation(own["turns"])
    else:
        run = Run()
    stated = {name: _cell(name, own[name], run) for name in CELL_READERS if name in own}
    cost, context_ids = stated.pop("cost", None), stated.pop("context_ids", None)
    for name, value in (stated | _pop_logs(rest)).items():
        setattr(run, name, value)
    if context_ids is not None:
        run.contexts = _with_ids(run.contexts, context_ids)
    read_total_usage(run, rest)
    run.error = run.error or _failure(rest)
    if cost is not None and run.model_calls is None:
        run.model_calls = [ModelCall(cost=cost)]
    metadata = own.get("metadata", {})
    run.metadata.update(metadata if isinstance(metadata, Mapping) else {"metadata": metadata})
    return run


def _failure(rest: dict[str, Any]) -> str | None:
    """In a table `success` and `status: failed` are a test's verdict, and `errors` may count."""
    errors = rest.get("errors")
    stated = {"errors": errors if isinstance(errors, list) else None, "ok": rest.get("ok")}
    return admitted_failure(stated | ({"status": "error"} if rest.get("status") == "error" else {}))


def _pop_logs(rest: dict[str, Any]) -> dict[str, Any]:
    """What `show --json` writes. In any other shape, such a column is the user's own."""
    logs = {}
    for name, kind in (("events", Event), ("user_calls", ModelCall)):
        if isinstance(rest.get(name), list):
            with contextlib.suppress(ValueError):
                logs[name] = [type_adapter(kind).validate_python(item) for item in rest[name]]
                del rest[name]
    return logs


def _conversation(written: list[Any]) -> Run:
    turns = [_run_of(*_split(turn)) for turn in _turn_rows(written)]
    # DeepEval lists calls only on the turns that made some.
    if all("role" in turn for turn in written) and any(turn.tool_calls for turn in turns):
        for turn in turns:
            turn.tool_calls = turn.tool_calls or []
    return Run.from_turns(turns)


def _cell(name: str, value: Any, run: Run) -> Any:
    try:
        return read_cell(name, value, run.metadata)
    except ValueError as error:
        raise ValueError(f"in {name}, {plain_problem(error)}") from None


def _transcript(own: dict[str, Any], rest: dict[str, Any]) -> Run:
    """A log of one request keeps the provider's reply beside the messages that were sent."""
    messages = as_list(own["messages"])
    if isinstance(own.get("answer"), Mapping):
        messages = [*messages, own.pop("answer")]
    elif "choices" in rest:
        messages = [*messages, {**rest, "choices": rest.pop("choices")}]
    return run_from_messages(messages)


def _turn_rows(turns: list[Any]) -> list[dict[str, Any]]:
    """DeepEval records each speaker's turn apart, with calls and contexts on the assistant's."""
    rows: list[dict[str, Any]] = []
    for turn in turns:
        if not isinstance(turn, Mapping):
            raise ValueError("each of the turns must be an object")
        row = dict(turn)
        role = row.pop("role", None)
        if role is not None:
            row["answer" if role == "assistant" else "query"] = row.pop("content", None)
        if role == "assistant" and rows and "answer" not in rows[-1]:
            rows[-1].update(row)
        elif role != "system":
            rows.append(row)
    return rows


def _with_ids(contexts: list[Context] | None, ids: list[str]) -> list[Context]:
    if contexts is None:
        return [Context(id=each) for each in ids]
    if len(contexts) != len(ids):
        raise ValueError(f"there are {len(contexts)} contexts, but {len(ids)} context ids")
    for context, context_id in zip(contexts, ids, strict=True):
        context.id = context_id
    return contexts


def _case_of(case_id: str | None, run: Run, rest: dict[str, Any]) -> Case | None:
    """The row as a case, if it expects anything."""
    if not rest:
        return None
    identity = {"id": case_id, "query": run.query}
    case = case_from_row(rest | {name: text for name, text in identity.items() if text})
    expects = any(
        getattr(stated, each.name) != each.default
        for stated in (case, *case.turns)
        for each in fields(Expectations)
    )
    return case if expects else None
