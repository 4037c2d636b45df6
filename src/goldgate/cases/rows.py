"""One row or mapping, however it was written, as the fields of a Case."""

import contextlib
import itertools
import re
from collections.abc import Callable, Mapping
from dataclasses import fields
from typing import Any

from pydantic import ValidationError

from goldgate._util.field_aliases import TOOL_CALL_NAMES, field_by_alias
from goldgate.cases.chat_input import as_message, message_text, not_text
from goldgate.cases.field_names import ColumnMapping, map_columns
from goldgate.cases.sources import CaseLocation
from goldgate.core.case import AnyOf, Case, ExpectedCall, Probe, Source
from goldgate.core.errors import Fault, InputError, did_you_mean
from goldgate.files import (
    header_key,
    parse_flag,
    parse_list_cell,
    parse_structure,
    validation_faults,
)
from goldgate.files.parsed_values import is_missing
from goldgate.files.validation import Keys, dotted_path

_NESTED_KEYS = [each.name for kind in (AnyOf, ExpectedCall, Source, Probe) for each in fields(kind)]
_LIST_AS_TEXT = ('["', "['", "[{", "[]")
_WRITTEN_LIST = re.compile(r"""\[\s*["'{]""")
_CALL_KEYS = {
    **field_by_alias(TOOL_CALL_NAMES),
    # What other tools record beside a call, which says nothing of what is expected.
    **dict.fromkeys(TOOL_CALL_NAMES["id"], ""),
    **dict.fromkeys(["type", "description", "reasoning", "output", "mock_tool_output"], ""),
}
_RETRIEVAL_KEYS = {"reference_contexts": "sources", "reference": "context_reference"}
_MESSAGE_KEYS = ("role", "type", "content")
_USER_ROLES = ("user", "human")


def _items(value: Any, is_cell: bool) -> Any:
    if isinstance(value, str):
        if is_cell or value.startswith(_LIST_AS_TEXT):
            return parse_list_cell(value)
        return [value]
    if isinstance(value, (list, tuple)):
        return value
    return value.tolist() if hasattr(value, "tolist") else [value]


def _texts(value: Any, is_cell: bool) -> Any:
    return [str(item).lower() if type(item) is bool else item for item in _items(value, is_cell)]


def _by_line(value: Any, is_cell: bool) -> Any:
    """Alt+Enter starts a new item. Joined, two forbidden facts would never be found."""
    items = _texts(value, is_cell)
    if not isinstance(value, str) or "\n" not in value or _WRITTEN_LIST.match(value):
        return items
    lines = (item.splitlines() if isinstance(item, str) else [item] for item in items)
    return [line for each in lines for line in each if str(line).strip()]


def _tool_names(value: Any, is_cell: bool) -> Any:
    """No tool has a comma in its name, and "a, b" as one name would never be matched."""
    if isinstance(value, str) and not value.startswith(("[", "{", "(", '"')):
        return [name for part in re.split(r"[|,;\n]", value) if (name := part.strip())]
    return _items(value, is_cell)


def _calls(value: Any, is_cell: bool) -> Any:
    return [_call(each) if isinstance(each, dict) else each for each in _tool_names(value, is_cell)]


def _call(written: dict[str, Any]) -> dict[str, Any]:
    if written.keys() != {"name", "args"}:
        inner = written.get("function")
        pairs = (inner if isinstance(inner, dict) else written).items()
        written = {
            name: item
            for key, item in pairs
            if item is not None and (name := _CALL_KEYS.get(header_key(str(key)), key))
        }
    if isinstance(written.get("args"), str):
        return written | {"args": parse_structure(written["args"])}
    return written


def _references(value: Any, is_cell: bool) -> Any:
    """A reference is prose or code, where a bracket need not open a list of alternatives."""
    if not isinstance(value, str):
        return _texts(value, False)
    if is_cell and value.startswith(('["', "['")):
        items = parse_list_cell(value)
        if all(isinstance(item, str) for item in items):
            return items
    return [value]


def _sources(value: Any, is_cell: bool) -> Any:
    items = _items(value, is_cell)
    if len(items) == 1 and isinstance(items[0], dict) and not items[0].keys() & {"id", "grade"}:
        return [{"id": name, "grade": grade} for name, grade in items[0].items()]
    return items


def _structure(value: Any, is_cell: bool) -> Any:
    return parse_structure(value) if is_cell and isinstance(value, str) else value


def _state(value: Any, is_cell: bool) -> Any:
    if is_cell and isinstance(value, str) and not value.startswith(("{", "[")):
        with contextlib.suppress(ValueError):
            return parse_structure(value)
        return value
    return _structure(value, is_cell)


def _mode(value: Any, is_cell: bool) -> Any:
    return header_key(value) if isinstance(value, str) else value


def _label(value: Any, is_cell: bool) -> Any:
    return value.strip() if isinstance(value, str) else value


def _flag(value: Any, is_cell: bool) -> bool:
    return parse_flag(value)


_READERS: dict[str, Callable[[Any, bool], Any]] = {
    **dict.fromkeys(["expected_facts", "forbidden_facts"], _by_line),
    **dict.fromkeys(["reference_contexts", "tags"], _texts),
    **dict.fromkeys(["checks", "turns"], _items),
    **dict.fromkeys(["must_not_call", "ignore_tools"], _tool_names),
    **dict.fromkeys(["inputs", "metadata", "retrieval", "redteam_probe"], _structure),
    **dict.fromkeys(["trajectory_match_mode", "args_match"], _mode),
    **{each.name: _flag for each in fields(Case) if each.type is bool},
    "group": _label,
    "expected_tools": _calls,
    "reference_answer": _references,
    "sources": _sources,
    "expected_state": _state,
}


class Row:
    """The fields that one case states, with every fault in them."""

    __slots__ = ("data", "faults", "place", "plan")

    def __init__(
        self, written: Mapping[str, Any], plan: ColumnMapping, place: CaseLocation, is_cell: bool
    ) -> None:
        self.plan, self.place = plan, place
        self.faults: list[Fault] = []
        self.data: dict[str, Any] = {}
        data = self._read(written, plan, is_cell, ())
        for key, (parent, entry) in plan.entries.items():
            if key in written:
                self._keep(parent, entry, written[key])
        for key in plan.unused:
            if written.get(key) is not None:
                self._keep_unused(key, written[key])
        if is_cell and "turns" not in data:
            self._unpack_query_cell()
        if isinstance(data.get("query"), list) and "turns" not in data:
            data["turns"] = self._with_references(data.pop("query"))
        if "turns" in data:
            data["turns"] = self._turns(data["turns"])
        if isinstance(query := data.get("query"), str) and "[DEEPEVAL:" in query:
            self.faults.append(place.fault(str(not_text("image or file")), keys=("query",)))
        if "scenario" in data and isinstance(written.get("user_description"), str):
            data["scenario"] = f"{data['scenario']}\nThe user: {written['user_description']}"
            place.file.unused.pop("user_description", None)

    def case(self) -> Case:
        try:
            case = Case(**self.data)
        except ValidationError as error:
            path = self.place.file.path
            self.faults += validation_faults(error, path, known=_NESTED_KEYS, place=self._describe)
        if self.faults:
            raise InputError(*self.faults)
        return case

    def _describe(self, keys: Keys) -> str:
        as_written = {field: key for key, field in self.plan.fields.items()}
        return self.place.describe(keys and (as_written.get(str(keys[0]), keys[0]), *keys[1:]))

    def _read(
        self, written: Mapping[str, Any], plan: ColumnMapping, is_cell: bool, at: Keys
    ) -> Any:
        data = {} if at else self.data
        for key, field in plan.fields.items():
            value = written.get(key)
            if not value if type(value) is str else is_missing(value):
                continue
            try:
                reader = _READERS.get(field)
                data[field] = reader(value, is_cell) if reader else value
                if is_cell and key == "reference_answer" and _lists_alternatives(value):
                    data[field] = parse_list_cell(str(value))
            except ValueError as error:
                self.faults.append(self.place.fault(str(error), keys=(*at, key)))
        for key, (problem, hint) in plan.problems.items():
            if not is_missing(written.get(key)):
                self.faults.append(self.place.fault(problem, hint, (*at, key)))
        if "retrieval" in data:
            self._unpack_retrieval(data, (*at, "retrieval"))
        return data

    def _unpack_retrieval(self, data: dict[str, Any], at: Keys) -> None:
        block = data.pop("retrieval")
        if not isinstance(block, Mapping):
            hint = "Write {reference_contexts: [ids], reference: text}."
            self.faults.append(self.place.fault("expected a mapping", hint, at))
            return
        for key, value in block.items():
            field = _RETRIEVAL_KEYS.get(key)
            if field is None and did_you_mean(key, _RETRIEVAL_KEYS).endswith("?"):
                hint = did_you_mean(key, _RETRIEVAL_KEYS)
                self.faults.append(self.place.fault(f"'{key}' is not a field", hint, (*at, key)))
            elif field is None:
                self._keep_unused(dotted_path((*at, key)), value)
            elif field == "sources" and value is not None:
                data[field] = [*data.get(field, ()), *_sources(value, False)]
            elif value is not None:
                data[field] = value

    def _unpack_query_cell(self) -> None:
        """A cell is a conversation if it lists messages, or a text for each reference."""
        query = self.data.get("query")
        if isinstance(query, str) and _WRITTEN_LIST.match(query):
            with contextlib.suppress(ValueError):
                items = parse_list_cell(query)
                are_messages = all(isinstance(each, dict) and "content" in each for each in items)
                if are_messages or len(items) == len(self.data.get("reference_answer", ())) > 1:
                    self.data["query"] = items

    def _with_references(self, queries: list[Any]) -> list[Any]:
        """Letta lists a reference for each turn. Under `reference_answer` they are alternatives."""
        key = next((key for key, to in self.plan.fields.items() if to == "reference_answer"), "")
        references = self.data.get("reference_answer", ())
        are_texts = all(isinstance(each, str) for each in queries)
        if not are_texts or min(len(queries), len(references)) < 2 or key == "reference_answer":
            return queries
        del self.data["reference_answer"]
        if len(references) != len(queries):
            problem = f"there are {len(queries)} turns, but {len(references)} references"
            hint = "Give one for each turn, or call alternatives for the last 'reference_answer'."
            self.faults.append(self.place.fault(problem, hint, (key,)))
        pairs = itertools.zip_longest(queries, references[: len(queries)])
        return [{"query": query, "reference_answer": reference} for query, reference in pairs]

    def _turns(self, written: Any) -> list[Any]:
        turns = []
        for index, turn in enumerate(written):
            if not isinstance(turn, str) and (message := as_message(turn)):
                if (message.get("role") or message.get("type") or "user") not in _USER_ROLES:
                    self._keep_unused(f"turns[{index + 1}]", turn)
                    continue
                turn = {key: item for key, item in message.items() if key not in _MESSAGE_KEYS}
                try:
                    turn["query"] = message_text(message)
                except ValueError as error:
                    self.faults.append(self.place.fault(str(error), keys=("turns", index)))
                    continue
            if isinstance(turn, Mapping):
                plan = map_columns(tuple(turn), in_turn=True)
                for key in plan.unused:
                    if turn[key] is not None:
                        self._keep_unused(f"turns[{index + 1}].{key}", turn[key])
                turn = self._read(turn, plan, False, ("turns", index))
            turns.append(turn)
        return turns

    def _keep_unused(self, key: str, value: Any) -> None:
        self.place.file.unused[key] = None
        self._keep("metadata", key, value)

    def _keep(self, parent: str, entry: str, value: Any) -> None:
        held = self.data.get(parent, {})
        if isinstance(held, Mapping):
            self.data[parent] = {**held, entry: value}


def _lists_alternatives(value: Any) -> bool:
    """Only under Goldgate's own header: in other tools' references, `|` is just a character."""
    return isinstance(value, str) and "|" in value and "\n" not in value and value[0] not in "[{|"
