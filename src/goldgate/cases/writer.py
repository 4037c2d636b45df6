"""Cases as the contents of a file that reads back as the same cases."""

import json
from collections.abc import Collection, Mapping, Sequence
from pathlib import Path
from typing import Any

from goldgate._util.phrasing import escape_surrogates
from goldgate._util.secrets import map_text
from goldgate._util.serialization import to_data
from goldgate.cases.field_names import CASE_FIELDS
from goldgate.cases.promptfoo_assertions import UNSUPPORTED
from goldgate.cases.readers import FORMATS, SUFFIXES
from goldgate.core.case import Case
from goldgate.core.errors import Fault, InputError
from goldgate.files import TABLE_SUFFIXES, parse_list_cell, protect_cell, write_atomically
from goldgate.files.documents import JSON_LINES_SUFFIXES, YAML_SUFFIXES
from goldgate.files.edits import encode_for_file
from goldgate.files.encoding import Encoding
from goldgate.files.table_edits import new_table
from goldgate.files.yaml_text import dump_yaml

FieldsByCase = Mapping[str, Collection[str]]
"""Names of fields, by the id of their case."""

_ORDER = tuple(dict.fromkeys(["id", "group", "query", "inputs", "turns", "scenario", *CASE_FIELDS]))
_TYPED_LISTS = (
    "expected_facts",
    "forbidden_facts",
    "must_not_call",
    "ignore_tools",
    "sources",
    "tags",
)


def case_to_row(case: Case, despite: Collection[str] = ()) -> dict[str, Any]:
    """What the case states, in the order that a person would write it.

    The fields in `despite` are stated even when empty, so that no default fills them.
    """
    # A log may cut an emoji in half, which YAML could write but not read back.
    data = map_text(to_data(case), escape_surrogates)
    if despite:
        whole = to_data(case, whole=True)
        data = {name: whole[name] for name in despite if whole[name] is not None} | data
    data = _ordered(data)
    if case.turns:
        data["turns"] = [_ordered(turn) for turn in data["turns"]]
    return data


def all_as_written(cases: Sequence[Case], despite: FieldsByCase | None) -> list[dict[str, Any]]:
    return [case_to_row(case, (despite or {}).get(case.id, ())) for case in cases]


def _ordered(data: dict[str, Any]) -> dict[str, Any]:
    if "sources" in data:
        data["sources"] = [each if "grade" in each else each["id"] for each in data["sources"]]
    return {name: data[name] for name in _ORDER if name in data}


def as_cell(field: str, value: Any) -> str:
    if field != "expected_state":
        if isinstance(value, bool):
            return "yes" if value else "no"
        if isinstance(value, list) and len(value) == 1 and _is_plain(value[0], field):
            value = value[0]
        if isinstance(value, str):
            return protect_cell(value)
    return "" if value is None else protect_cell(json.dumps(value, ensure_ascii=False))


def cell_like(earlier: str, field: str, value: Any) -> str:
    """A list as a person would type it, unless the cell's `earlier` text was in brackets."""
    is_typed = field in _TYPED_LISTS and isinstance(value, list) and not earlier.startswith("[")
    if is_typed and value and all(_is_plain(item, field) and "\r" not in item for item in value):
        by_line = "\n" in earlier and field.endswith("_facts")
        cell = ("\n" if by_line else " | ").join(value)
        if by_line or parse_list_cell(cell) == value:
            return cell
    return as_cell(field, value)


def _is_plain(item: Any, field: str) -> bool:
    """Whether a list's only item would be read back whole without its brackets."""
    separators = "|,;\n" if field in ("must_not_call", "ignore_tools", "expected_tools") else "|\n"
    return (
        isinstance(item, str)
        and item[:1].isalnum()
        and item == item.strip()
        and set(item).isdisjoint(separators)
    )


def refused_assertions(case: Case) -> list[str]:
    return [str(each.params.get("assertion")) for each in case.checks if each.name == UNSUPPORTED]


def write_cases(
    path: Path,
    cases: Sequence[Case],
    despite: FieldsByCase | None = None,
    encoding: str | None = None,
) -> None:
    """Write in the format that the path's ending names."""
    suffix = path.suffix.lower()
    if suffix not in SUFFIXES:
        raise InputError(Fault(f"cases are not written to '{suffix}' files", FORMATS, path))
    items = all_as_written(cases, despite)
    content: str | bytes
    if suffix in TABLE_SUFFIXES:
        columns = [name for name in _ORDER if any(name in item for item in items)]
        rows = [[as_cell(name, item.get(name)) for name in columns] for item in items]
        content = new_table(path, [columns, *rows])
    elif suffix in JSON_LINES_SUFFIXES:
        content = "".join(json.dumps(item, ensure_ascii=False) + "\n" for item in items)
    elif suffix in YAML_SUFFIXES:
        content = dump_yaml(items)
    else:
        content = json.dumps(items, ensure_ascii=False, indent=2) + "\n"
    if encoding and isinstance(content, str):
        content = encode_for_file(content, Encoding(encoding), path)
    write_atomically(path, content)
