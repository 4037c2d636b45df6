"""A labels file as items, or every fault in it."""

import contextlib
import math
import unicodedata
from collections.abc import Callable, Iterable, Iterator, Mapping
from dataclasses import dataclass, field
from functools import lru_cache
from pathlib import Path
from typing import Any, NamedTuple, TypeVar

from goldgate._util.field_aliases import RUN_NAMES
from goldgate._util.json_values import json_text
from goldgate.cases.field_names import ALIASES, likely_typo, map_columns
from goldgate.cases.loader import MAX_FAULTS
from goldgate.cases.rows import Row
from goldgate.cases.sources import CaseFile, CaseLocation
from goldgate.core.case import Case
from goldgate.core.errors import Fault, InputError
from goldgate.core.run import Context, Run
from goldgate.files import (
    TABLE_SUFFIXES,
    header_key,
    parse_flag,
    parse_structure,
    read_document,
    read_json_lines,
    read_table,
)
from goldgate.files.documents import JSON_LINES_SUFFIXES
from goldgate.files.table_options import column_flag, table_options
from goldgate.judges.protocol import FAITHFULNESS

_GRADES = {
    **dict.fromkeys(["pass", "passed", "p", "correct", "right", "good", "ok", "faithful"], "pass"),
    **dict.fromkeys(["fail", "failed", "incorrect", "wrong", "bad", "unfaithful", "✗"], "fail"),
}
_CHOICES = {
    **dict.fromkeys(["answer", "a", "1", "1.0", "first"], "answer"),
    **dict.fromkeys(["rival", "b", "2", "2.0", "second"], "rival"),
    **dict.fromkeys(["tie", "draw", "same", "equal"], "tie"),
}
# One person's cross is a tick and another's a fail, and a dash may mean "not looked at".
_AMBIGUOUS = ("x", "-", "")
_NO_NUMBER = ("nan", "n/a", "#n/a", "na", "null", "none", "-")


def is_blank(value: Any) -> bool:
    return value is None or value != value or (isinstance(value, str) and not value.strip())


def read_grade(value: Any) -> str:
    word = _word(value)
    if word in _GRADES:
        return _GRADES[word]
    if word not in _AMBIGUOUS:
        with contextlib.suppress(ValueError):
            return "pass" if parse_flag(word) else "fail"
    raise ValueError(f"{_shown(value)} is not a label. Write pass or fail.")


def read_choice(value: Any) -> str:
    if choice := _CHOICES.get(_word(value)):
        return choice
    raise ValueError(f"{_shown(value)} does not name one of a pair. Write answer, rival or tie.")


def read_number(value: Any) -> float | None:
    text = _word(value).replace(",", ".")
    if text in _NO_NUMBER:
        return None
    with contextlib.suppress(ValueError):
        if math.isfinite(number := float(text.removesuffix("%"))):
            return number / 100 if text.endswith("%") else number
    raise ValueError(f"{_shown(value)} is not a number. Write one, such as 0.8.")


def read_share(value: Any) -> float | None:
    if (number := read_number(value)) is None or 0 <= number <= 1:
        return number
    raise ValueError(f"{_shown(value)} is out of range. Scale it to lie between 0 and 1.")


def read_words(value: Any) -> str:
    if isinstance(value, Mapping | list):
        raise ValueError("expected text. Put it in quotes.")
    return str(value)


def read_contexts(value: Any) -> list[Context]:
    """Text is one context, whatever it holds, unless all of it is a list of contexts."""
    if isinstance(value, str) and value.startswith("["):
        with contextlib.suppress(ValueError):
            if isinstance(items := parse_structure(value), list) and all(map(_is_context, items)):
                value = items
    return [_context(item) for item in (value if isinstance(value, list) else [value])]


def read_turns(value: Any) -> tuple[dict[str, Any], ...]:
    turns = parse_structure(value) if isinstance(value, str) else value
    if turns and isinstance(turns, list) and all(isinstance(turn, dict) for turn in turns):
        return tuple(turns)
    raise ValueError("expected a JSON list of turns, as `goldgate label` writes it.")


def _is_context(item: Any) -> bool:
    return isinstance(item, str) or (isinstance(item, dict) and isinstance(item.get("text"), str))


def _context(item: Any) -> Context:
    if not _is_context(item):
        return Context(json_text(item))
    if isinstance(item, str):
        return Context(item)
    return Context(item["text"], document=str(item.get("document") or item.get("id") or ""))


def _word(value: Any) -> str:
    word = unicodedata.normalize("NFKC", str(value)).strip().strip("*").lower().rstrip(".!")
    return word[0] if word in ("1.00", "0.00", "1,0", "0,0", "1,00", "0,00") else word


def _shown(value: Any) -> str:
    return f"'{value!s:.60}'"


CASE_FIELDS = ("query", "group", "reference_answer", "expected_facts", "forbidden_facts", "rubric")
_OWN_FIELDS = (
    *("id", "check", "answer", "rival", "context", "answer_model", "probe_group", "graded_turns"),
    *("human_label", "human_score", "rationale"),
    *("judge_label", "judge_label_swapped", "judge_score", "judge_reason"),
)
# Where two names for one field are present, the earlier one here fills it.
NAMES = {
    **{name: name for name in (*CASE_FIELDS, *_OWN_FIELDS)},
    **{alias: name for alias, name in ALIASES.items() if name in CASE_FIELDS},
    **dict.fromkeys([*RUN_NAMES["answer"], "model_answer"], "answer"),
    **dict.fromkeys(["answer_a", "output_1"], "answer"),
    **dict.fromkeys(["answer_b", "output_2"], "rival"),
    **dict.fromkeys(RUN_NAMES["contexts"], "context"),
    "label": "human_label",
    "criterion": "rubric",
}
_LIST_KEYS = ("items", "labels", "rows", "records", "data")
_WORDS = {"answer": ("answer", "resp", "reply"), "human_label": ("label", "verdict", "grade")}
_MENDS = {
    "answer": "Add the answer that was labelled.",
    "human_label": "Add it, with pass or fail for each answer.",
}


class Columns(NamedTuple):
    fields: dict[str, str]
    """The key that fills each field."""
    problems: list[tuple[str, str]]


@lru_cache(maxsize=256)
def label_columns(keys: tuple[str, ...]) -> Columns:
    written = {header_key(str(key)): key for key in keys}
    fields = {NAMES[name]: written[name] for name in reversed(NAMES) if name in written}
    problems = []
    for name, key in written.items():
        meant = None if name in NAMES else likely_typo(name, NAMES)
        if meant and NAMES[meant] not in fields:
            problems.append((f"'{key}' is not a field", f"Did you mean '{meant}'?"))
    return Columns(fields, problems)


def read_rows(file: CaseFile, path: Path) -> Iterator[tuple[CaseLocation, Any]]:
    """A table's rows hold every column, so that an empty cell differs from a missing column."""
    suffix = path.suffix.lower()
    if suffix in TABLE_SUFFIXES:
        file.is_table = True
        table = read_table(path, NAMES)
        blank = dict.fromkeys(table.columns)
        _validate_header(list(_renamed(blank)), CaseLocation(file, table.header.number))
        yield from ((CaseLocation(file, at), _renamed(blank | cells)) for at, cells in table)
        file.warnings += table.warnings
    elif suffix in JSON_LINES_SUFFIXES:
        file.by_line = True
        yield from (
            (CaseLocation(file, line), _renamed(item)) for line, item in read_json_lines(path)
        )
    else:
        items = _listed(read_document(path), file)
        yield from ((CaseLocation(file, index), _renamed(item)) for index, item in enumerate(items))


def _renamed(item: Any) -> Any:
    options = table_options()
    return options.renamed(item, NAMES.get) if options.columns and isinstance(item, dict) else item


def _validate_header(names: list[str], place: CaseLocation) -> None:
    columns = label_columns(tuple(names))
    problems = columns.problems or [
        (
            f"there is no column '{field}', among: {', '.join(names):.300}",
            f"{hint} Or name it with {column_flag(names, field, _WORDS[field])}.",
        )
        for field, hint in _MENDS.items()
        if field not in columns.fields
    ]
    if problems:
        raise InputError(*(place.fault(*problem) for problem in problems))


def _listed(document: Any, file: CaseFile) -> Iterable[Any]:
    if isinstance(document, dict):
        key = next((key for key in _LIST_KEYS if isinstance(document.get(key), list)), None)
        file.under = (key,) if key else ()
        document = document[key] if key else [document]
    if not isinstance(document, list | None):
        hint = "Give a table, or a list of items with query, answer and human_label."
        raise InputError(Fault("there is no list of labelled items here", hint, file.path))
    return document or ()


_Value = TypeVar("_Value")


@dataclass(slots=True, kw_only=True)
class LabelledItem:
    """A labelled answer, as the case and the run that a suite would have had."""

    id: str
    case: Case
    run: Run
    label: str | None
    check: str | None = None
    rival: str | None = None
    human_score: float | None = None
    rationale: str | None = None
    probe_group: str | None = None
    answer_model: str | None = None
    conversation: tuple[dict[str, Any], ...] | None = None
    """Set when the label is of the whole conversation."""
    recorded: tuple[Any, ...] = ()
    """`judge_label` as written, then `judge_label_swapped` if the file has it."""
    recorded_score: float | None = None
    recorded_reason: str | None = None


@dataclass(slots=True)
class Labels:
    path: Path
    items: list[LabelledItem] = field(default_factory=list)
    """Those that still lack a label too."""
    are_pairs: bool = False
    warnings: list[str] = field(default_factory=list)

    @property
    def has_verdicts(self) -> bool:
        return any(not is_blank(each) for item in self.items for each in item.recorded)


def read_labels(path: Path) -> Labels:
    file, faults, rows = CaseFile(path), [], []
    try:
        for place, written in read_rows(file, path):
            if isinstance(written, Mapping):
                rows.append(_ItemRow(written, place))
            else:
                faults.append(place.fault("this is not an item", "Write a mapping with an answer."))
    except InputError as error:
        faults += error.faults
    are_pairs = any(row.value("rival") is not None for row in rows)
    labels = Labels(path, are_pairs=are_pairs, warnings=file.warnings)
    for row in rows:
        try:
            labels.items.append(row.item(are_pairs))
        except InputError as error:
            faults += error.faults
        if len(faults) >= MAX_FAULTS:
            break
    if faults := faults or _duplicate_ids(rows, labels.items)[:MAX_FAULTS]:
        raise InputError(*faults)
    return labels


def _duplicate_ids(rows: "list[_ItemRow]", items: list[LabelledItem]) -> list[Fault]:
    """Published labels often number their questions, each of which has several answers."""
    sharing: dict[tuple[str, str | None], list[int]] = {}
    for at, item in enumerate(items):
        if not item.probe_group:  # A probe rewords another item.
            sharing.setdefault((item.id, item.check), []).append(at)
    repeated = [places for places in sharing.values() if len(places) > 1]
    if len(repeated) > 1 and all(len({items[at].case.query for at in p}) == 1 for p in repeated):
        return []
    return [
        rows[at].duplicate_of(rows[first], items[at].id)
        for first, *others in repeated
        for at in others
    ]


class _ItemRow:
    def __init__(self, written: Mapping[str, Any], place: CaseLocation) -> None:
        self._written, self._place = written, place
        self._keys, problems = label_columns(tuple(written))
        self._faults: list[Fault] = [place.fault(*problem) for problem in problems]

    def value(self, name: str) -> Any:
        value = self._written[self._keys[name]] if name in self._keys else None
        return None if is_blank(value) else value

    def item(self, is_pair: bool) -> LabelledItem:
        case, text = self._case(), self._text
        if "answer" not in self._keys and self.value("judge_label") is None and not self._faults:
            self._faults.append(self._place.fault("the item has no answer", "Add `answer`."))
        contexts = self._read("context", read_contexts)
        # An empty cell is an empty context, but not in a row that is there for another check.
        if contexts is None and "context" in self._keys and text("check") in (None, FAITHFULNESS):
            contexts = []
        verdicts = [name for name in ("judge_label", "judge_label_swapped") if name in self._keys]
        item = LabelledItem(
            id=text("id") or self._position(),
            case=case,
            run=Run(answer=text("answer") or "", contexts=contexts),
            label=self._read("human_label", read_choice if is_pair else read_grade),
            check=text("check"),
            rival=(text("rival") or "") if is_pair else None,
            human_score=self._read("human_score", read_number),
            rationale=text("rationale"),
            probe_group=text("probe_group"),
            answer_model=text("answer_model"),
            conversation=self._read("graded_turns", read_turns),
            recorded=tuple(map(self.value, verdicts)),
            recorded_score=self._read("judge_score", read_share),
            recorded_reason=text("judge_reason"),
        )
        if self._faults:
            raise InputError(*self._faults)
        return item

    def duplicate_of(self, first: "_ItemRow", item_id: str) -> Fault:
        problem = f"the id '{item_id:.60}' is also that of the item at {first._place.describe()}"
        return self._place.fault(problem, "Give each item an id of its own.")

    def _position(self) -> str:
        file, position = self._place
        return self._place.describe() if file.is_table or file.by_line else f"item {position + 1}"

    def _case(self) -> Case:
        """Read by the golden set's own rules, so that a cell means here what it means there."""
        keys = {name: self._keys[name] for name in CASE_FIELDS if name in self._keys}
        written = {
            "rubric" if name == "rubric" else key: self._written[key] for name, key in keys.items()
        }
        plan = map_columns(tuple(written))
        try:
            return Row(written, plan, self._place, self._place.file.is_table).case()
        except InputError as error:
            self._faults += error.faults
            return Case()

    def _text(self, name: str) -> str | None:
        return self._read(name, read_words)

    def _read(self, name: str, reader: Callable[[Any], _Value]) -> _Value | None:
        value = self.value(name)
        try:
            return None if value is None else reader(value)
        except ValueError as error:
            self._faults.append(self._place.fault(str(error), keys=(self._keys[name],)))
            return None
