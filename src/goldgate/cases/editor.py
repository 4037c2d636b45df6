"""Edits to the user's own files of cases, which keep their format, columns and order."""

from collections import defaultdict
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from goldgate.cases.defaults import apply_defaults, validate_defaults
from goldgate.cases.field_names import map_columns
from goldgate.cases.loader import GoldenSet
from goldgate.cases.readers import open_table, renames_for
from goldgate.cases.rows import Row
from goldgate.cases.sources import CaseFile, CaseLocation, CaseSource
from goldgate.cases.writer import (
    FieldsByCase,
    all_as_written,
    as_cell,
    case_to_row,
    cell_like,
    write_cases,
)
from goldgate.core.case import Case
from goldgate.core.errors import Fault, InputError
from goldgate.files import TABLE_SUFFIXES, read_json_lines, write_atomically
from goldgate.files.cells import unprotect_cell
from goldgate.files.document_edits import document_items, edit_document, edit_item
from goldgate.files.encoding import named_encoding
from goldgate.files.table_edits import edit_table, without_row
from goldgate.files.table_options import table_options, with_nested

Fields = Mapping[str, Any]


def set_fields(golden: GoldenSet, changes: Mapping[str, Fields]) -> list[Path]:
    """Set fields, given as JSON values by case id, and return the files that changed.

    Each file is replaced atomically, and none is touched unless all can be. Load them again after.
    """
    by_file: dict[CaseFile, dict[int, Fields]] = defaultdict(dict)
    for case_id, fields in changes.items():
        place = golden.places[case_id]
        by_file[place.file][place.position] = fields
    for file, edits in by_file.items():
        _edited(file, edits, ())
    # Built again one by one, because two sheets of one workbook are edits to the same file.
    written: dict[Path, None] = {}
    for file, edits in by_file.items():
        path, content = _edited(file, edits, ())
        write_atomically(path, content)
        written[path] = None
    return list(written)


@dataclass(frozen=True, slots=True)
class CaseEdit:
    """A file's new content, which is not yet written."""

    path: Path
    content: bytes
    case: Case | None
    """As it will be read from there. None if it was removed."""


def edit_case(golden: GoldenSet, case_id: str, fields: Fields, defaults: Fields) -> CaseEdit:
    """Set one case's fields, given as JSON values. A field that is None is no longer stated."""
    place = golden.places[case_id]
    path, source = _editable(place.file)
    written: Mapping[str, Any]
    with named_encoding(source.encoding):
        if place.file.is_table:
            table = open_table(path, source)
            row = next(row for number, row in table if number == place.position)
            cells = {
                key: cell_like(row.get(key, ""), name, value)
                for key, (name, value) in _under_own_keys(
                    fields, table.columns, source, path
                ).items()
                if value is not None or key in table.columns
            }
            keys = tuple(dict.fromkeys([*table.columns, *cells]))
            _refuse_new_meanings(table.columns, keys, source, path)
            content = edit_table(table, {place.position: cells}, ())
            written = row | {key: unprotect_cell(cell.strip()) for key, cell in cells.items()}
        else:

            def changed(item: Any) -> Fields:
                item = item if isinstance(item, dict) else {"query": item}
                old = case_to_row(next(each for each in golden.cases if each.id == case_id))
                own = {
                    key: _as_written(value, old.get(name), item.get(key))
                    for key, (name, value) in _under_own_keys(fields, item, source, path).items()
                }
                return {k: v for k, v in (item | own).items() if v is not None or k not in own}

            content, item = edit_item(path, place.file.under, *_rank(golden, place), changed)
            written = with_nested(dict(item or {}), [*table_options().columns, *source.columns])
            keys = tuple(written)
    plan = map_columns(keys, renames_for(source, keys))
    read = Row(written, plan, place, is_cell=place.file.is_table)
    case = read.case()
    if "id" not in read.data and case_id.startswith(case.id):
        case.id = case_id  # The loader numbers repeated inputs.
    apply_defaults(case, validate_defaults(defaults), read.data)
    return CaseEdit(path, content, case)


def _as_written(value: Any, read: Any, written: Any) -> Any:
    """The entries of a list that stay keep their spelling, such as 93 for "93"."""
    if not all(isinstance(each, list) for each in (value, read, written)) or len(read) != len(
        written
    ):
        return value
    return [written[read.index(each)] if each in read else each for each in value]


def remove_case(golden: GoldenSet, case_id: str) -> CaseEdit:
    place = golden.places[case_id]
    path, source = _editable(place.file)
    index, count = _rank(golden, place)
    if count == 1:
        problem = "this is the file's only case, and a file of cases cannot be empty"
        raise InputError(
            Fault(problem, "Add another first, or take the file out of the suite.", path)
        )
    with named_encoding(source.encoding):
        if place.file.is_table:
            return CaseEdit(path, without_row(open_table(path, source), place.position), None)
        content, _ = edit_item(path, place.file.under, index, count, lambda item: None)
        return CaseEdit(path, content, None)


def _rank(golden: GoldenSet, place: CaseLocation) -> tuple[int, int]:
    """A case's index among those of its file, and their number."""
    positions = [each.position for each in golden.places.values() if each.file is place.file]
    return positions.index(place.position), len(positions)


def _refuse_new_meanings(
    columns: Sequence[str], widened: tuple[str, ...], source: CaseSource, path: Path
) -> None:
    """A column such as `answer` is the reference only while no other column grades the answer."""
    renames = renames_for(source, widened)
    after = map_columns(widened, renames).fields
    for key, name in map_columns(tuple(columns), renames).fields.items():
        if after.get(key) != name:
            problem = f"beside a new column, '{key}' would no longer be read as {name}"
            raise InputError(Fault(problem, f"Rename it to {name} first.", path))


def append_cases(
    golden: GoldenSet,
    cases: Sequence[Case],
    to: Path | None = None,
    despite: FieldsByCase | None = None,
) -> Path:
    """Add cases at the end of one of the set's files, by default its last, and return that file."""
    taken = set(golden.places)
    for case in cases:
        if case.id in taken:
            raise InputError(Fault(f"there is already a case '{case.id}'", "Give it another id."))
        taken.add(case.id)
    last = _last_case(golden, to)
    items = all_as_written(cases, despite)
    for case, item in zip(cases, items, strict=True):
        if last in golden.without_id and case.id == case.derived_id():
            del item["id"]
    path, content = _edited(golden.places[last].file, {}, items)
    write_atomically(path, content)
    return path


def has_no_cases(path: Path, source: CaseSource) -> bool:
    """Whether the file is absent, empty, or a table with only its header."""
    if not _has_content(path):
        return True
    with named_encoding(source.encoding):
        return path.suffix.lower() in TABLE_SUFFIXES and not any(open_table(path, source))


def write_first_cases(
    path: Path, source: CaseSource, cases: Sequence[Case], despite: FieldsByCase | None = None
) -> None:
    """Fill a file that `has_no_cases`, under its header if it has one."""
    if _has_content(path):
        file = CaseFile(path, source, is_table=True)
        write_atomically(*_edited(file, {}, all_as_written(cases, despite)))
    else:
        write_cases(path, cases, despite, source.encoding)


def _has_content(path: Path) -> bool:
    return path.exists() and path.stat().st_size > 0


def _last_case(golden: GoldenSet, path: Path | None) -> str:
    last_of_file = {place.file.path: case_id for case_id, place in golden.places.items()}
    for each, case_id in reversed(last_of_file.items()):
        if path is None or (each and each.samefile(path)):
            return case_id
    raise InputError(Fault("none of the cases is in this file", "Name one that has some.", path))


def write_ids(golden: GoldenSet) -> list[Path]:
    """Write each derived id into its file, so that rewording a query no longer changes it."""
    return set_fields(
        golden, {each.id: {"id": each.id} for each in golden.cases if each.id in golden.without_id}
    )


def _editable(file: CaseFile) -> tuple[Path, CaseSource]:
    path, source = file.path, file.source
    if path is None or source is None:
        raise InputError(Fault("these cases were made in Python", "Change them there."))
    if file.foreign:
        problem = f"the layout of {file.foreign} is read but not edited"
        raise InputError(Fault(problem, "Rewrite it first with `goldgate cases convert`.", path))
    return path, source


def _edited(
    file: CaseFile, changes: Mapping[int, Fields], added: Sequence[Fields]
) -> tuple[Path, bytes]:
    path, source = _editable(file)
    with named_encoding(source.encoding):
        return path, _edited_content(file, path, source, changes, added)


def _edited_content(
    file: CaseFile,
    path: Path,
    source: CaseSource,
    changes: Mapping[int, Fields],
    added: Sequence[Fields],
) -> bytes:
    if file.is_table:
        table = open_table(path, source)

        def cells(fields: Fields) -> dict[str, str]:
            own = _under_own_keys(fields, table.columns, source, path)
            return {key: as_cell(name, value) for key, (name, value) in own.items()}

        rows = {number: cells(fields) for number, fields in changes.items()}
        return edit_table(table, rows, [cells(fields) for fields in added])
    if file.by_line:
        indexes = {line: index for index, (line, _) in enumerate(read_json_lines(path))}
        changes = {indexes[line]: fields for line, fields in changes.items()}
    items = document_items(path, file.under)

    def like(item: Any, fields: Fields) -> Fields:
        own = _under_own_keys(fields, item if isinstance(item, dict) else (), source, path)
        return {key: value for key, (_, value) in own.items()}

    changes = {index: like(items[index], fields) for index, fields in changes.items()}
    return edit_document(path, file.under, changes, [like(items[-1], each) for each in added])


def _under_own_keys(
    fields: Fields, keys: Iterable[str], source: CaseSource, path: Path
) -> dict[str, tuple[str, Any]]:
    """Each field with its value, under the file's own name for it."""
    keys = tuple(keys)
    renames = dict(renames_for(source, keys))
    plan = map_columns(keys, tuple(renames.items()))
    names = {name: key for key, name in plan.fields.items()}
    inputs = dict(fields.get("inputs", {}))
    own: dict[str, tuple[str, Any]] = {
        key: ("inputs", inputs.pop(entry))
        for key, (parent, entry) in plan.entries.items()
        if parent == "inputs" and _survives_in_a_cell(inputs.get(entry))
    }
    for name, value in fields.items():
        if name not in names and name in renames:
            problem = f"'{name}' is read as {renames[name]}, so there is nowhere to write {name}"
            raise InputError(Fault(problem, f"Map another column to {name}.", path))
        if name != "inputs" or inputs:
            own[names.get(name, name)] = (name, inputs if name == "inputs" else value)
    return own


def _survives_in_a_cell(value: Any) -> bool:
    return isinstance(value, str) and bool(value)
