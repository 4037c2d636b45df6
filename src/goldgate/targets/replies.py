"""From whatever a target replied to a Run of our own."""

import contextlib
import copy
import json
import re
from collections.abc import Mapping
from dataclasses import is_dataclass
from numbers import Number
from typing import Any

from pydantic import BaseModel, ValidationError

from goldgate._util.field_aliases import RUN_NAMES, field_by_alias
from goldgate._util.serialization import type_adapter
from goldgate.core.errors import TargetError
from goldgate.core.run import AWAITING_APPROVAL, Context, ModelCall, Run, ToolCall
from goldgate.files import header_key
from goldgate.targets.json_paths import MissingPathError, describe_shape, get_path
from goldgate.targets.protocol import Request
from goldgate.targets.serialization import snapshot
from goldgate.transcripts.run_fields import (
    LIST_FIELDS,
    Data,
    admitted_failure,
    check_figure,
    check_model_calls,
    error_text,
    read_items,
    read_total_usage,
    refuse_typo,
)

KEYS = (
    "answer",
    "declined",
    "termination",
    "state",
    "tool_calls",
    "contexts",
    "citations",
    "model_calls",
)
RUN_KEYS = (*KEYS, "interim_texts")
_KNOWN = frozenset(RUN_KEYS)
_FIELD_BY_ALIAS = field_by_alias(RUN_NAMES)


def run_from_mapping(data: Data) -> Run:
    """Read a snapshot, which is used up. Keys that mean nothing here go to the metadata."""
    try:
        return _read(data)
    except ValueError as error:
        raise TargetError(f"in the reply, {error}") from None


def _read(data: Data) -> Run:
    metadata: Data = {}
    others: Data = {}
    error = None
    if not data.keys() <= _KNOWN:
        error = error_text(data.pop("error", None)) or admitted_failure(data)
        shape = describe_shape(data)
        if isinstance(data.get("metadata"), dict):
            metadata = data.pop("metadata")
        others = {key: data.pop(key) for key in list(data) if key not in _KNOWN}
        for key in others:
            refuse_typo(key, _KNOWN, data)
        if not data and not error:
            raise TargetError(
                f"the reply is {shape}, and none of them is known. Put the text under 'answer', "
                "or for an HTTP or command target give its path, as in reply: {answer: data.text}."
            )
    if not error and data.get("answer") is None and all(part is None for part in data.values()):
        raise TargetError("the reply holds nothing. Put the text under 'answer'.")
    run = _run_of(data, metadata)
    run.error = error
    if others:
        _read_other_keys(run, others)
    return run


def _run_of(data: Data, metadata: Data) -> Run:
    if isinstance(data.get("answer"), float):
        check_figure(data["answer"], "answer")
    for key in LIST_FIELDS:
        if (items := data.get(key)) is not None:
            data[key] = read_items(key, items if isinstance(items, list) else [items], metadata)
    run = _validated(data)
    run.metadata = metadata
    for index, context in enumerate(run.contexts or ()):
        check_figure(context.score, f"contexts.{index}.score")
    if run.model_calls:
        check_model_calls(run.model_calls)
    return run


def _read_other_keys(run: Run, others: Data) -> None:
    """Another tool's name fills a field that is unknown. In another shape it is the user's own."""
    run.metadata |= others
    for key, value in others.items():
        field = _FIELD_BY_ALIAS.get(header_key(key))
        if field and getattr(run, field) is None:
            with contextlib.suppress(ValueError, TargetError):
                setattr(run, field, getattr(_run_of({field: value}, run.metadata), field))
    read_total_usage(run, others)


def _validated(data: Data) -> Run:
    try:
        run: Run = type_adapter(Run).validator.validate_python(data)
    except ValidationError as error:
        fault = error.errors()[0]
        place = ".".join(map(str, fault["loc"]))
        if fault["type"] == "missing":
            raise TargetError(f"the reply has no '{place}'. Add it.") from None
        hint = "Make it a mapping" if fault["type"] == "dataclass_type" else fault["msg"]
        if place == "answer":
            hint = "Make it text; for structured output, use json.dumps"
        raise TargetError(
            f"the reply's '{place}' is {describe_shape(fault['input'])}. {hint}."
        ) from None
    return run


MAX_REPLY_BYTES = 16 * 2**20
TOO_LARGE = f"the reply is larger than the limit of {MAX_REPLY_BYTES // 2**20} MB"
NOT_JSON: Any = object()

_FORMS = "Return a string, a mapping with 'answer', a list of chat messages or contexts, or a Run."
_PLAIN = frozenset(
    (str, int, float, bool, type(None), dict, list, tuple, ToolCall, Context, ModelCall)
)
_CONTEXT_KEYS = ("id", "document", "source", "text", "page_content")
_ID = r"[!-~]+|[^\n]{1,200}\.[A-Za-z]\w{1,4}(?:#\S+)?"
"""One word of ASCII, or a file's name."""

_OPENS_AS_JSON = r"""\[?\{(?:["']|:?\w+(?::|=>))"""
_AFTER_KEY = r"""\\?["']?\s*+(?::|=>|=)\s*+"""
_STRUCTURED_KEY = (
    rf"\b(?:tool_?[cC]alls|model_calls|contexts){_AFTER_KEY}(?:\[\s*+[]{{\"'\\]|\[\w+[](]|- \w+:)"
    rf"""|\brole{_AFTER_KEY}\\?["']tool\b"""
)
_TEXT_KEY = rf"""[{{,]\s*+\\?["':]?(?:{"|".join(KEYS)}|messages|role){_AFTER_KEY}"""
_OBJECT_ENDS_LINE = r"""(?m)\}[]"';, \t\r]*+$"""


def read_reply(reply: Any, request: Request) -> Run:
    """Read a Python value. The Run shares nothing with it."""
    if isinstance(reply, str):
        reply = {"answer": reply}
    elif isinstance(reply, Run):
        run = read_reply(
            {key: getattr(reply, key) for key in (*RUN_KEYS, "error", "metadata")}, request
        )
        run.events = copy.deepcopy(reply.events)
        return run
    elif _holds_objects(reply) and (read := _from_framework(reply, request)):
        return read
    elif not isinstance(reply, dict):
        reply = _as_container(reply)
    return _read_data(reply, request)


def _holds_objects(reply: Any) -> bool:
    """False for plain data, which needs no look at the frameworks."""
    for part in reply.values() if type(reply) is dict else (reply,):
        sample = part[-1] if type(part) in (list, tuple) and part else part
        if type(sample[0] if type(sample) is tuple and sample else sample) not in _PLAIN:
            return True
    return False


def _from_framework(reply: Any, request: Request) -> Run | None:
    """What a function states beside a framework's messages stands."""
    from goldgate.targets.frameworks import read_result

    if (run := read_result(reply, request)) is None:
        return None
    data = {key: getattr(run, key) for key in (*RUN_KEYS, "error", "metadata")}
    if not isinstance(reply, dict):
        return run_from_mapping(snapshot(data))
    given = {key: value for key, value in reply.items() if value is not None}
    others = {key: given[key] for key in given.keys() - {*RUN_KEYS, "messages", "__interrupt__"}}
    data |= {key: given[key] for key in RUN_KEYS if key in given and key != "answer"}
    data["error"] = error_text(given.get("error")) or admitted_failure(given)
    run = run_from_mapping(snapshot(data))
    _read_other_keys(run, snapshot(others))
    return run


def _read_data(reply: Any, request: Request) -> Run:
    data = snapshot(reply)
    if isinstance(data, list):
        if (contexts := _as_contexts(data)) is not None:
            return run_from_mapping({"contexts": contexts})
        return _read_messages(data, request)
    if not isinstance(data, dict):
        raise TargetError(f"the reply is {describe_shape(data)}. {_FORMS}")
    if isinstance(reply, dict) and type(answer := reply.get("answer")) is not str:
        _refuse_object(answer)
    if ("role" in data or data.get("type") == "ai") and "answer" not in data:
        return _read_last_message(data, request)
    if isinstance(data.get("messages"), list) and "answer" not in data:
        return _read_messages_and_keys(data, request)
    if isinstance(data.get("messages"), list):
        _add_from_messages(data, request)
    return run_from_mapping(data)


def _read_last_message(message: dict[str, Any], request: Request) -> Run:
    """It does not show earlier calls. LangChain's `tool_calls: []` is about the message alone."""
    run = _read_messages([message], request)
    if not run.tool_calls and ("role" not in message or message.get("tool_calls") is None):
        run.tool_calls = None
    return run


def _add_from_messages(data: dict[str, Any], request: Request) -> None:
    """Beside an `answer`, `messages` may be anything. If it is a chat, prohibitions must see it."""
    with contextlib.suppress(TargetError):
        run = _read_messages(data["messages"], request)
        said = [*(run.interim_texts or ()), run.answer]
        others = [text for text in said if text and text != data["answer"]]
        data.setdefault("interim_texts", others or None)
        if run.tool_calls and data.get("tool_calls") is None:
            data["tool_calls"] = snapshot(run.tool_calls)


def _as_container(reply: Any) -> Any:
    if isinstance(reply, Number) and not isinstance(reply, bool):
        return {"answer": reply}
    if hasattr(reply, "_asdict"):
        return reply._asdict()
    if isinstance(reply, Mapping):
        return dict(reply)
    if isinstance(reply, list | tuple | BaseModel) or is_dataclass(reply):
        return reply
    raise TargetError(f"the reply is {describe_shape(reply)}. {_FORMS}")


def _refuse_object(answer: Any) -> None:
    """A snapshot turns any object into text, which must not be graded as the answer."""
    if answer is not None and not isinstance(answer, str | Number | dict | list):
        raise TargetError(f"the reply's 'answer' is {describe_shape(answer)}. Make it text.")


def _as_contexts(items: list[Any]) -> list[Any] | None:
    """What a retriever returns: ids, passages, (id, score) pairs or mappings."""
    if all(isinstance(item, dict) and _is_context(item) for item in items):
        return items
    if all(_is_scored_id(item) for item in items):
        return [{"id": name, "score": score} for name, score in items]
    if not all(type(item) in (str, int) for item in items):
        return None
    are_ids = all(re.fullmatch(_ID, str(item)) for item in items)
    return [{"id" if are_ids else "text": item} for item in items]


def _is_context(item: dict[str, Any]) -> bool:
    is_message = "role" in item or item.get("type", "Document") != "Document"
    return not is_message and not item.keys().isdisjoint(_CONTEXT_KEYS)


def _is_scored_id(item: Any) -> bool:
    kinds = [type(part) for part in item] if isinstance(item, list) else None
    return kinds in ([str, float], [str, int], [int, float])


def _read_messages(messages: list[Any], request: Request) -> Run:
    from goldgate.transcripts.runs import run_from_messages

    if not messages or not all(isinstance(message, dict) for message in messages):
        raise TargetError(f"the reply is a list, but not of chat messages. {_FORMS}")
    try:
        run = run_from_messages(messages)
    except ValueError as error:
        raise TargetError(f"the reply is not a chat transcript: {error}. {_FORMS}") from None
    if turns := run.turns:
        # Earlier turns are an echo of the history. Later ones are the agent prompting itself.
        run = Run.from_turns(turns[request.index_among([turn.query for turn in turns]) :])
        if earlier := [turn.answer for turn in run.turns[:-1] if turn.answer]:
            run.interim_texts = [*earlier, *(run.interim_texts or ())]
        run.turns = ()
    if run.answer is None and not run.tool_calls and not run.error:
        raise TargetError("the reply's messages hold no answer or tool call by the assistant")
    return run


def _read_messages_and_keys(data: dict[str, Any], request: Request) -> Run:
    """Keys beside `messages` add to what the messages say."""
    run = _read_messages(data.pop("messages"), request)
    if data.get("__interrupt__"):  # LangGraph's state, as a service sends it
        run.termination, run.answer = AWAITING_APPROVAL, run.answer or ""
        for call in run.tool_calls or ():
            if call.result is None and call.error is None:
                call.status = "pending"
    said = {key: getattr(run, key) for key in (*RUN_KEYS, "error")}
    stated = {key: value for key, value in data.items() if value is not None}
    known = {key: value for key, value in said.items() if value is not None}
    return run_from_mapping(snapshot(known) | stated)


def read_text(text: str, paths: Mapping[str, str], request: Request) -> Run:
    """Read what a command printed or a service sent: JSON if it is, else the answer itself."""
    text = text.strip()
    if not text:
        raise TargetError("the reply is empty. Send the answer as text, or as JSON.")
    data = parse_json(text)
    if data is NOT_JSON:
        _refuse_damaged(text, expects_json=bool(paths))
        return read_reply(text, request)
    if paths:
        return read_reply(_picked(data, paths), request)
    is_list_of_messages = isinstance(data, list) and any(isinstance(item, dict) for item in data)
    if data is None or isinstance(data, dict | str) or is_list_of_messages:
        return read_reply(data, request)
    return read_reply(text, request)


def parse_json(text: str) -> Any:
    try:
        return json.loads(text)
    except ValueError:
        return NOT_JSON
    except RecursionError:
        raise TargetError("the reply is nested too deeply to read") from None


def _refuse_damaged(text: str, *, expects_json: bool) -> None:
    """Graded as plain text, a damaged reply could pass on words that were never the answer."""
    if text[:15].lower().startswith(("<!doctype html", "<html")):
        raise TargetError("the reply is a web page. Check the URL, and whether it needs a login.")
    squeezed = "".join(text[:200].split())
    if expects_json or re.match(_OPENS_AS_JSON, squeezed) or _holds_reply(text):
        raise TargetError(
            "the reply is not valid JSON. Send one whole JSON document and nothing else; "
            "a command's logs belong on standard error."
        )


def _holds_reply(text: str) -> bool:
    """Whether a reply stands among other lines, or was printed in a language's own notation."""
    text = re.sub(r"\x1b\[[\d;]*m", "", text)  # Node colours what it prints.
    if re.search(_STRUCTURED_KEY, text):
        return True
    # An answer may quote JSON of its own, in a fence or in the middle of a sentence.
    unfenced = "".join(text.split("```")[::2])
    key = re.search(_TEXT_KEY, unfenced)
    return bool(key and re.search(_OBJECT_ENDS_LINE, unfenced[key.end() :]))


def _picked(data: Any, paths: Mapping[str, str]) -> dict[str, Any]:
    if error := reported_error(data, paths):
        return {"error": error}
    if "error" not in paths and (error := admitted_failure(data)):
        return {"error": error}
    return {key: get_path(data, path) for key, path in paths.items() if key != "error"}


def reported_error(data: Any, paths: Mapping[str, str]) -> str | None:
    """The failure that a JSON reply or event reports about itself, if any."""
    try:
        return error_text(get_path(data, paths.get("error", "error")))
    except MissingPathError:
        return None
