"""One row of earlier answers, or one record that holds a transcript, as a run."""

import contextlib
import math
import re
from collections.abc import Callable, Mapping
from dataclasses import fields
from functools import lru_cache
from typing import Any

from pydantic import ValidationError

from goldgate._util.field_aliases import RUN_NAMES, field_by_alias
from goldgate._util.json_values import as_text, parsed_if_json
from goldgate._util.serialization import type_adapter
from goldgate.cases import case_from_row, unused_names
from goldgate.cases.field_names import map_columns
from goldgate.core.case import Case, Expectations
from goldgate.core.run import Context, Event, ModelCall, Run, ToolCall
from goldgate.files import (
    header_key,
    parse_flag,
    parse_list_cell,
    parse_structure,
    validation_faults,
)
from goldgate.files.parsed_values import is_missing
from goldgate.recordings.recorded_run import RecordedRun
from goldgate.transcripts.fields import as_id
from goldgate.transcripts.formats import looks_like_message, read_messages
from goldgate.transcripts.run_fields import (
    LIST_FIELDS,
    Data,
    admitted_failure,
    check_model_calls,
    error_text,
    read_items,
    read_total_usage,
)
from goldgate.transcripts.runs import run_from_messages

_ALSO_READ_AS = {
    "id": ("case_id",),
    "query": ("question", "input", "user_input"),
    **RUN_NAMES,
    "context_ids": ("retrieved_context_ids",),
    "latency": ("completion_time",),
    "cost": ("token_cost",),
    "messages": ("conversation", "transcript"),
}
_OWN_NAMES = field_by_alias(_ALSO_READ_AS)
_ITEM_TYPES = {"tool_calls": ToolCall, "contexts": Context, "model_calls": ModelCall}
_NO_NUMBER = ("", "-", "nan", "na", "n/a", "#n/a", "none", "null")
_LISTED_OBJECTS = re.compile(r"\[\s*\{")
# 1,250 may be a thousand and more, so it is not among these.
_DECIMAL_COMMA = re.compile(r"0,\d+|\d+,(?:\d{1,2}|\d{4,})")


@lru_cache(maxsize=1024)
def canonical_name(column: object) -> str:
    name = header_key(str(column))
    return _OWN_NAMES.get(name, name)


def plain_problem(error: ValueError) -> str:
    if not isinstance(error, ValidationError):
        return str(error)
    return " ".join(map(str, validation_faults(error)))


def as_list(value: Any) -> list[Any]:
    if isinstance(value, str):
        return parse_list_cell(value)
    return value if isinstance(value, list) else [value]


def _text(value: Any) -> str:
    """A number keeps the spelling that it had in the file, such as 1.10."""
    return str(value) if isinstance(value, float) else as_text(value)


def read_cell(name: str, value: Any, metadata: Data) -> Any:
    """The field that a cell holds. Its items' other keys are added to `metadata`."""
    value = CELL_READERS[name](value)
    if name not in LIST_FIELDS:
        return value
    items = read_items(name, value, metadata)
    if name == "citations":
        return [as_text(item) for item in items]
    items = [type_adapter(_ITEM_TYPES[name]).validate_python(item) for item in items]
    if name == "model_calls":
        check_model_calls(items)
    return items


def _contexts(value: Any) -> list[Any]:
    try:
        items = as_list(value)
    except ValueError:
        if re.match(r"""\s*\[\s*["'“‘{]""", value):
            raise
        items = [value]  # prose that opens with a bracket, such as a Markdown link
    return [
        item if isinstance(item, Mapping) else {"text": None if item is None else as_text(item)}
        for item in items
    ]


def _amount(value: Any) -> float | None:
    text = str(value).strip().lower()
    if text in _NO_NUMBER:
        return None
    try:
        number = float(text.replace(",", ".") if _DECIMAL_COMMA.fullmatch(text) else text)
    except ValueError:
        number = math.nan
    if not 0 <= number < math.inf:
        raise ValueError(f"{value!r} is not a number from 0 up. Write it as in 1.5")
    return number


def _reward(value: Any) -> float | None:
    reward = _amount(value)
    if reward is not None and reward > 1:
        raise ValueError(f"a reward is from 0 to 1, not {value}")
    return reward


def _error(value: Any) -> str | None:
    """Some tables hold a flag in this column, and others a message."""
    try:
        return "the recording marks this run as an error" if parse_flag(value) else None
    except ValueError:
        return error_text(value)


CELL_READERS: dict[str, Callable[[Any], Any]] = {
    "query": _text,
    "answer": _text,
    "interim_texts": lambda value: [as_text(item) for item in as_list(value)],
    "declined": parse_flag,
    "termination": as_text,
    "state": parsed_if_json,
    "tool_calls": as_list,
    "contexts": _contexts,
    "context_ids": lambda value: [as_text(item) for item in as_list(value)],
    "citations": as_list,
    "model_calls": as_list,
    "latency": _amount,
    "cost": _amount,
    "reward": _reward,
    "error": _error,
}

KNOWN_HEADERS = (*CELL_READERS, *_ALSO_READ_AS, *_OWN_NAMES)


_RUN_COLUMNS = ("answer", "tool_calls", "contexts", "context_ids", "messages")
_READ_HERE = (*CELL_READERS, "id", "messages", "metadata")
_READ_AS_USAGE: tuple[str, ...] = ("usage", "model")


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
    case = _case_of(case_id, run, rest | _expected_of_turns(own))
    run.metadata.update(case.metadata if case else rest)
    read = _READ_AS_USAGE
    # Beside DeepEval's `actual_output` it is the ideal context; elsewhere, the retrieved one.
    is_deepeval = any(header_key(str(key)) in ("actual_output", "expected_output") for key in row)
    if run.contexts is None and rest.get("context") and not is_deepeval:
        given = rest["context"]
        is_prose = isinstance(given, str) and not given.startswith(('["', "['"))
        if isinstance(given, str | list):
            with contextlib.suppress(ValueError):
                run.contexts = read_cell("contexts", [given] if is_prose else given, run.metadata)
                read = (*read, "context")
    unused = tuple(name for name in unused_names(rest) if name not in read)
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
    if own.keys().isdisjoint(("query", "messages", "turns")):
        prompt = next((key for key in rest if header_key(key) == "prompt"), None)
        if prompt:
            asked = rest.pop(prompt)
            own["messages" if _is_transcript(asked) else "query"] = asked
    queries, answers = own.get("query"), own.get("answer")
    if isinstance(queries, list) and isinstance(answers, list) and _reply_messages(answers) is None:
        if len(queries) != len(answers):
            raise ValueError(f"there are {len(queries)} queries, but {len(answers)} answers")
        pairs = zip(own.pop("query"), own.pop("answer"), strict=True)
        own |= {
            "turns": [{"query": query, "answer": answer} for query, answer in pairs],
            "queries": queries,
        }
    return own, rest


def _expected_of_turns(own: dict[str, Any]) -> dict[str, Any]:
    """The case's conversation, where its turns may each expect something."""
    if "queries" in own:
        return {"input": own["queries"]}
    turns = []
    for turn in _turn_rows(own.get("turns", [])):
        said, rest = _split(turn)
        fills = map_columns(tuple(rest), in_turn=True).fields
        turns.append({"query": said.get("query", ""), **{key: rest[key] for key in fills}})
    return {"turns": turns} if any(len(turn) > 1 for turn in turns) else {}


def _reply_messages(answer: Any) -> list[Any] | None:
    """An answer that is really messages: a list of them, a state that holds them, or one reply."""
    if isinstance(answer, str) and (_LISTED_OBJECTS.match(answer) or answer.startswith("{")):
        with contextlib.suppress(ValueError):
            answer = parse_structure(answer)
    if isinstance(answer, Mapping):
        choices = answer.get("choices")
        is_completion = isinstance(choices, list) and any(
            isinstance(each, Mapping) and "message" in each for each in choices
        )
        is_reply = answer.get("role") in ("assistant", "model") or answer.get("type") == "ai"
        if (
            is_completion
            or answer.get("object") == "response"
            or (is_reply and looks_like_message(answer))
        ):
            return [answer]
        answer = answer.get("messages")
    return answer if isinstance(answer, list) and _is_transcript(answer) else None


def _is_transcript(value: Any) -> bool:
    if isinstance(value, str) and value.startswith('{"messages"'):
        value = parsed_if_json(value)
    if isinstance(value, Mapping):
        value = value.get("messages")
    if isinstance(value, str) and _LISTED_OBJECTS.match(value):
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
    replies = _reply_messages(own.get("answer"))
    if "messages" in own or replies:
        run = _transcript(own, rest, replies)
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


def _transcript(own: dict[str, Any], rest: dict[str, Any], replies: list[Any] | None) -> Run:
    """A log of one request keeps the provider's reply beside the messages that were sent."""
    sent = parsed_if_json(own.get("messages", []))
    messages = as_list(
        sent["messages"] if isinstance(sent, Mapping) and "messages" in sent else sent
    )
    if replies:
        del own["answer"]
        if not messages and "query" in own:
            messages = [{"role": "user", "content": _text(own["query"])}]
        messages = replies if _repeats_history(messages, replies) else [*messages, *replies]
    elif isinstance(own.get("answer"), Mapping):
        messages = [*messages, own.pop("answer")]
    elif "choices" in rest:
        messages = [*messages, {**rest, "choices": rest.pop("choices")}]
    run = run_from_messages(messages)
    if run.turns and run.turns[-1].answer is None and "answer" in own:
        run.turns[-1].answer = _text(own["answer"])
    return run


def _repeats_history(sent: list[Any], replies: list[Any]) -> bool:
    """A graph's final state begins with the messages that it was given."""
    first = next(
        (each for item in replies for each in read_messages(item) if each.role != "system"), None
    )
    return not sent or (first is not None and first.role == "user" and first.text is not None)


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
    identity = {"id": case_id, "query": None if rest.keys() & {"input", "turns"} else run.query}
    case = case_from_row(rest | {name: text for name, text in identity.items() if text})
    expects = any(
        getattr(stated, each.name) != each.default
        for stated in (case, *case.turns)
        for each in fields(Expectations)
    )
    return case if expects else None
