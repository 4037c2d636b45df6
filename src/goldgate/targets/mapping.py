"""The mapping that a target replies with: ordinary forms are read, and slips are named."""

import contextlib

from pydantic import ValidationError

from goldgate.core.aliases import RUN_NAMES, field_by_alias
from goldgate.core.errors import TargetError
from goldgate.core.run import Run
from goldgate.core.serial import type_adapter
from goldgate.files import header_key
from goldgate.recordings.run_fields import (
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
from goldgate.targets.paths import describe_shape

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
