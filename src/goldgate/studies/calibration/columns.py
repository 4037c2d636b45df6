"""The rows of a labels file in any format, and the field that each column fills."""

from collections.abc import Iterable, Iterator
from functools import lru_cache
from pathlib import Path
from typing import Any, NamedTuple

from goldgate.core.aliases import RUN_NAMES
from goldgate.core.errors import Fault, InputError
from goldgate.files import TABLE_SUFFIXES, header_key, read_document, read_json_lines, read_table
from goldgate.files.documents import JSON_LINES_SUFFIXES
from goldgate.golden.names import ALIASES, likely_typo
from goldgate.golden.sources import CaseFile, CaseLocation

CASE_FIELDS = ("query", "group", "reference_answer", "expected_facts", "forbidden_facts", "rubric")
_OWN_FIELDS = (
    *("id", "check", "answer", "rival", "context", "answer_model", "probe_group"),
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
        _validate_header(table.columns, CaseLocation(file, table.header.number))
        empty = dict.fromkeys(table.columns)
        yield from ((CaseLocation(file, number), empty | cells) for number, cells in table)
        file.warnings += table.warnings
    elif suffix in JSON_LINES_SUFFIXES:
        file.by_line = True
        yield from ((CaseLocation(file, line), item) for line, item in read_json_lines(path))
    else:
        items = _listed(read_document(path), file)
        yield from ((CaseLocation(file, index), item) for index, item in enumerate(items))


def _validate_header(names: list[str], place: CaseLocation) -> None:
    columns = label_columns(tuple(names))
    problems = columns.problems or [
        (f"there is no column '{field}', among: {', '.join(names):.300}", hint)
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
