"""Changing, adding and removing rows in CSV, TSV and xlsx. Cells are `protect_cell` text."""

import io
import re
import zipfile
from collections.abc import Iterable, Mapping, Sequence
from pathlib import Path
from typing import Any

from goldgate._util.imports import import_extra
from goldgate.core.errors import Fault, InputError
from goldgate.files.edits import Splice, append_lines, apply_splices, encode_for_file
from goldgate.files.tables import WORKBOOK_SUFFIXES, Table
from goldgate.files.text import read_encoded
from goldgate.files.workbook import open_workbook

MAX_WORKBOOK_CELL = 32_767

Cells = Mapping[str, str]

_LOST_ON_SAVING = re.compile(r"xl/(drawings/drawing|charts/|media/|vbaProject|threadedComments/)")


def new_table(path: Path, rows: Sequence[Sequence[str]]) -> bytes:
    """A table in the format that the path names."""
    if path.suffix.lower() in WORKBOOK_SUFFIXES:
        book = import_extra("openpyxl", "xlsx", f"writing {path.name}").Workbook()
        for number, row in enumerate(rows, 1):
            _put(book.active, number, enumerate(row), path)
        return _saved(book)
    delimiter = "," if path.suffix.lower() == ".csv" else "\t"
    text = append_lines("", (_joined(row, delimiter) for row in rows))
    # Without the mark, Excel reads UTF-8 as Windows-1252.
    return text.encode("utf-8" if text.isascii() else "utf-8-sig")


def edit_table(table: Table, changes: Mapping[int, Cells], added: Sequence[Cells]) -> bytes:
    """`changes` is by row number. A column that is new goes last."""
    named = (column for cells in (*changes.values(), *added) for column in cells)
    columns = list(dict.fromkeys([*table.columns, *named]))
    heading = {column: column for column in columns[len(table.columns) :]}
    changes = {table.header.number: heading, **changes}
    if table.delimiter is None:
        return _edited_workbook(table, columns, changes, added)
    text, encoding = read_encoded(table.path)
    splices = []
    for record in table.records():
        cells, change = record.cells or [], changes.get(record.number, {})
        if record.number < table.header.number or not (change or (heading and any(cells))):
            continue
        if cells == table.header.cells:
            change = heading
        end = record.start + len(text[record.start : record.end].rstrip("\r\n"))
        padded = cells + [""] * len(columns)
        row = [change.get(column, cell) for column, cell in zip(columns, padded, strict=False)]
        kept = len(cells) if row[: len(cells)] == cells else 0
        tail = _joined([""] * bool(kept) + row[kept:], table.delimiter)
        splices.append(Splice(end if kept else record.start, end, tail))
    rows = (_joined([new.get(each, "") for each in columns], table.delimiter) for new in added)
    return encode_for_file(append_lines(apply_splices(text, splices), rows), encoding, table.path)


def without_row(table: Table, number: int) -> bytes:
    """The rows below it move up."""
    if table.delimiter is None:
        book = _editable_workbook(table)
        sheet = book[table.sheet]
        if any(merged.max_row >= number for merged in sheet.merged_cells.ranges):
            problem = "merged cells would not move up with their rows"
            raise InputError(
                Fault(problem, "Delete the row in Excel.", table.path, f"row {number}")
            )
        _delete_row(sheet, number)
        return _saved(book)
    text, encoding = read_encoded(table.path)
    record = next(each for each in table.records() if each.number == number)
    return encode_for_file(text[: record.start] + text[record.end :], encoding, table.path)


def _delete_row(sheet: Any, number: int) -> None:
    """openpyxl moves the cells up, but leaves their links and the rows' heights and hiding."""
    sheet.delete_rows(number)
    for cell in sheet._cells.values():
        if cell.hyperlink:
            cell.hyperlink.ref = cell.coordinate
    rows = sheet.row_dimensions
    rows.pop(number, None)
    for below in sorted(each for each in rows if each > number):
        rows[below - 1] = rows.pop(below)
        rows[below - 1].index = below - 1


def _joined(cells: Iterable[str], delimiter: str) -> str:
    special = {delimiter, '"', "\r", "\n"}
    return delimiter.join(
        cell if special.isdisjoint(cell) else '"' + cell.replace('"', '""') + '"' for cell in cells
    )


def _editable_workbook(table: Table) -> Any:
    book = open_workbook(table.path, formulas=True)
    with zipfile.ZipFile(table.path) as archive:
        has_objects = any(map(_LOST_ON_SAVING.match, archive.namelist()))
    cells = (cell for sheet in book.worksheets for cell in sheet._cells.values())
    if has_objects or any(cell.data_type == "f" for cell in cells):
        problem = "saving would lose this workbook's pictures, charts, macros or formulas' values"
        hint = "Make the change in Excel, or convert it with `goldgate cases convert`."
        raise InputError(Fault(problem, hint, table.path))
    return book


def _edited_workbook(
    table: Table, columns: list[str], changes: Mapping[int, Cells], added: Sequence[Cells]
) -> bytes:
    book = _editable_workbook(table)
    last = max(record.number for record in table.records())
    for number, change in [*changes.items(), *enumerate(added, last + 1)]:
        placed = ((columns.index(column), text) for column, text in change.items())
        _put(book[table.sheet], number, placed, table.path)
    return _saved(book)


def _put(sheet: Any, row: int, cells: Iterable[tuple[int, str]], path: Path) -> None:
    for index, text in cells:
        cell = sheet.cell(row, index + 1)
        if len(text) > MAX_WORKBOOK_CELL:
            problem = f"a cell of a workbook holds at most {MAX_WORKBOOK_CELL:,} characters"
            raise InputError(Fault(problem, "Use another format.", path, f"row {row}"))
        if type(cell).__name__ == "MergedCell":
            place = f"cell {cell.coordinate}"
            raise InputError(Fault("a merged cell cannot be set", "Unmerge it.", path, place))
        cell.value = text or None
        if text:
            cell.data_type = "s"


def _saved(book: Any) -> bytes:
    buffer = io.BytesIO()
    book.save(buffer)
    return buffer.getvalue()
