"""The fields of a run from loosely written data: one reader for replies, tables and messages.

The readers give plain data under Goldgate's names, which the caller validates, and raise
ValueError. Keys that mean nothing here go to `metadata`, under their place in the run.
"""

import difflib
import json
import math
from collections.abc import Callable, Container, Iterable, Mapping
from dataclasses import asdict, fields
from functools import lru_cache
from typing import Any

from goldgate._util.field_aliases import (
    CITATION_NAMES,
    CONTEXT_NAMES,
    MODEL_CALL_NAMES,
    TOOL_CALL_NAMES,
    Aliases,
)
from goldgate.core.run import USAGE_IS_TOTAL, Context, ModelCall, Run, ToolCall
from goldgate.files import header_key
from goldgate.transcripts.fields import argument_fields, as_id, model_call_of, result_fields

Data = dict[str, Any]

_NEAR_MISS = 0.82  # "anwser" is a slip for "answer"; "stats" is not one for "state"
_CALL_KEYS, _CONTEXT_KEYS, _MODEL_KEYS = (
    frozenset(each.name for each in fields(kind)) for kind in (ToolCall, Context, ModelCall)
)
_snake_case = lru_cache(maxsize=1024)(header_key)


def read_items(field: str, items: list[Any], metadata: Data) -> list[Any]:
    """The items of one of LIST_FIELDS."""
    read = _READERS[field]
    return [read(item, f"{field}.{index}", metadata) for index, item in enumerate(items)]


def call_in_message(written: Mapping[str, Any]) -> ToolCall:
    """A provider's `status` and other keys beside the call are not Goldgate's, and are left."""
    return ToolCall(**_call_fields(_Record(_unnested(written))))


def read_total_usage(run: Run, record: Mapping[str, Any]) -> None:
    """A `usage` beside the answer may be the sum of any number of model calls."""
    if run.model_calls is None and (call := model_call_of(record)):
        counts = (call.input_tokens, call.output_tokens or 0)
        if all(count is not None and count >= 0 for count in counts):
            run.model_calls = [call]
            run.metadata[USAGE_IS_TOTAL] = True


def error_text(error: Any) -> str | None:
    """Whatever stands under an `error` key, as text; None when it says that all is well."""
    if not error:
        return None
    if isinstance(error, dict) and isinstance(error.get("message"), str) and error["message"]:
        return str(error["message"])
    return error if isinstance(error, str) else json.dumps(error, ensure_ascii=False, default=str)


def admitted_failure(reply: Any) -> str | None:
    """The other ways in which services say that a request failed."""
    if not isinstance(reply, dict):
        return None
    if errors := reply.get("errors"):
        return error_text(errors[0] if isinstance(errors, list) and len(errors) == 1 else errors)
    for key in ("success", "ok"):
        if reply.get(key) is False:
            return f"the reply says '{key}: false'"
    if reply.get("status") in ("error", "failed", "failure"):
        return f"the reply says 'status: {reply['status']}'"
    return None


def refuse_typo(key: str, known: frozenset[str], given: Container[str], prefix: str = "") -> None:
    """Kept as metadata, a mistyped key would leave its field unknown without a word."""
    if (meant := _near_miss(key, known)) and meant not in given:
        raise ValueError(f"the key '{prefix}{key}' is not known. Did you mean '{meant}'?")


def check_figure(figure: Any, place: str, least: float = -math.inf) -> None:
    if isinstance(figure, int | float) and not (-math.inf < figure < math.inf and figure >= least):
        raise ValueError(f"'{place}' is {figure}. Leave out a figure that is unknown.")


def check_model_calls(calls: list[ModelCall]) -> None:
    for index, call in enumerate(calls):
        for name in _MODEL_KEYS:
            check_figure(getattr(call, name), f"model_calls.{index}.{name}", least=0)


@lru_cache(maxsize=1024)
def _near_miss(key: str, known: frozenset[str]) -> str | None:
    close = difflib.get_close_matches(key.strip().lower(), known, n=1, cutoff=_NEAR_MISS)
    return close[0] if close else None


class _Record:
    """A mapping whose keys are taken in any spelling. A null is as good as absent."""

    def __init__(self, written: Mapping[str, Any]) -> None:
        self._written = written
        self._left = {str(key): value for key, value in written.items() if value is not None}

    def take(self, *names: str, kind: Any = object) -> Any:
        for name in names:
            for key, value in self._left.items():
                if _snake_case(key) == name and isinstance(value, kind):
                    return self._left.pop(key)
        return None

    def take_fields(self, known: Iterable[str], aliases: Aliases) -> Data:
        taken = {name: self.take(*aliases.get(name, (name,))) for name in known}
        return {name: value for name, value in taken.items() if value is not None}

    def leave(self, known: frozenset[str], given: Data, place: str, metadata: Data) -> None:
        filled = {*self._written, *(name for name, value in given.items() if value is not None)}
        for key, value in self._left.items():
            refuse_typo(key, known, filled, f"{place}.")
            metadata[f"{place}.{key}"] = value


def _tool_call(written: Any, place: str, metadata: Data) -> Any:
    is_pair = type(written) is dict and len(written) == 2
    if is_pair and written.get("name") and type(written.get("args")) is dict:
        return written  # the usual form, which needs no work
    if isinstance(written, str):
        written = {"name": written}
    if not isinstance(written, Mapping):
        return written
    if _is_in_own_form(written):
        return written
    record = _Record(_unnested(written))
    try:
        call = _call_fields(record)
    except ValueError:
        raise ValueError(f"'{place}' is a tool call that has no name. Add 'name'.") from None
    if call.get("status") == "invalid" and _has_run(call):
        del call["status"]
    call |= record.take_fields(("step", "status", "raw_args", "agent"), {})
    record.leave(_CALL_KEYS, call, place, metadata)
    return call


def _is_in_own_form(call: Mapping[str, Any]) -> bool:
    """Most calls are, and need no work."""
    is_named = call.keys() <= _CALL_KEYS and call.get("name") and call.get("status", "executed")
    is_plain = call.get("error") is None and call.get("id") != ""
    return bool(is_named and is_plain and isinstance(call.get("args"), dict | None))


def _has_run(call: Data) -> bool:
    """Prohibitions pass over an invalid call, so a run's own list must show that it never ran.

    Some tools take plain text or a list; only a broken JSON object can be no tool's input.
    """
    succeeded = call.get("result") is not None and call.get("error") is None
    return succeeded or not call["raw_args"].lstrip().startswith("{")


def _unnested(call: Mapping[str, Any]) -> Data:
    """OpenAI puts the name and the arguments one level down."""
    flat = {key: value for key, value in call.items() if key != "type"}
    if isinstance(flat.get("function"), Mapping):
        flat |= flat.pop("function")
    elif isinstance(flat.get("custom"), Mapping) and "name" not in flat:
        custom = flat.pop("custom")
        flat |= {"name": custom.get("name"), "args": {"input": custom.get("input")}}
    return flat


def _call_fields(record: _Record) -> Data:
    name = as_id(record.take(*TOOL_CALL_NAMES["name"], kind=str | int))
    if name is None:
        raise ValueError("a tool call has no name")
    call = {"name": name, **argument_fields(record.take(*TOOL_CALL_NAMES["args"]))}
    if call_id := as_id(record.take(*TOOL_CALL_NAMES["id"])):
        call["id"] = call_id
    failed = True if record.take("is_error") else None
    # `result` is Goldgate's own field, so it is kept as it stands.
    if (result := record.take("result")) is not None:
        call |= result_fields(result, failed=bool(failed)) | {"result": result}
    elif (output := record.take("output")) is not None or failed:
        call |= result_fields(output, failed=failed)
    if (error := record.take("error")) is not None:
        call["error"] = error_text(error) or (call["error"] if failed else None)
    return call


def _context(written: Any, place: str, metadata: Data) -> Any:
    if not isinstance(written, Mapping):
        return {"text": written} if isinstance(written, str) else written
    if written and written.keys() <= _CONTEXT_KEYS:
        return written
    record = _Record(written)
    document = record.take(*CONTEXT_NAMES["document"], kind=str | int)
    if document is None and isinstance(about := written.get("metadata"), Mapping):
        document = _Record(about).take(*CONTEXT_NAMES["document"], kind=str | int)
    context = record.take_fields(_CONTEXT_KEYS - {"document"}, CONTEXT_NAMES)
    if document is not None:
        context["document"] = document
    record.leave(_CONTEXT_KEYS, context, place, metadata)
    if not context and "text" not in written:
        keys = ", ".join(str(key)[:40] for key in list(written)[:12]) or "no keys"
        raise ValueError(f"'{place}' has {keys}. Give it 'text', 'id' or 'document'.")
    return context


def _citation(written: Any, place: str, metadata: Data) -> Any:
    cited = _Record(written).take(*CITATION_NAMES) if isinstance(written, Mapping) else None
    if cited is None:
        return written
    metadata[place] = written
    return cited


def _model_call(written: Any, place: str, metadata: Data) -> Any:
    if not isinstance(written, Mapping) or written.keys() <= _MODEL_KEYS:
        return written
    record = _Record(written)
    call = record.take_fields(_MODEL_KEYS, MODEL_CALL_NAMES)
    # In a provider's own words, the input may leave out the cached tokens.
    if counted := model_call_of({**written, "usage": written.get("usage") or written}):
        call |= {name: value for name, value in asdict(counted).items() if value is not None}
    record.leave(_MODEL_KEYS, call, place, metadata)
    return call


_READERS: dict[str, Callable[[Any, str, Data], Any]] = {
    "tool_calls": _tool_call,
    "contexts": _context,
    "citations": _citation,
    "model_calls": _model_call,
}
LIST_FIELDS = tuple(_READERS)
