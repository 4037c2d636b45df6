"""The sheets of an Excel workbook, as the text that Excel shows."""

import datetime
import decimal
import io
import math
import re
import warnings
import zipfile
from pathlib import Path
from typing import Any

from goldgate._util.imports import import_extra
from goldgate.core.errors import Fault, InputError
from goldgate.files.delimited import Record
from goldgate.files.text import read_bytes

MAX_UNPACKED_BYTES = 200 * 2**20
MAX_CELLS = 5_000_000

# In a number format: quoted text, colours and locales, padding, escapes and currencies.
_DECORATION = re.compile(r'"[^"]*"|\[[^\]]*\]|[_*\\].|[$€£¥ ()]')


def open_workbook(path: Path, *, formulas: bool) -> Any:
    data = read_bytes(path)
    openpyxl = import_extra("openpyxl", "xlsx", f"reading {path.name}")
    try:
        with zipfile.ZipFile(io.BytesIO(data)) as archive:
            if sum(part.file_size for part in archive.infolist()) > MAX_UNPACKED_BYTES:
                problem = f"the workbook unpacks to over {MAX_UNPACKED_BYTES >> 20} MB"
                raise InputError(Fault(problem, "Save the sheet as CSV.", path))
        with warnings.catch_warnings(action="ignore"):
            return openpyxl.load_workbook(io.BytesIO(data), data_only=not formulas)
    except InputError:
        raise
    except Exception as error:  # openpyxl lets through whatever its XML and zip readers raise
        hint = "Save it again as .xlsx, without a password, or as CSV."
        raise InputError(Fault("this is not a readable xlsx workbook", hint, path)) from error


def sheet_records(sheet: Any, path: Path) -> tuple[list[Record], list[Fault]]:
    """The rows of a sheet opened with formulas, and a fault for each cell that has no value."""
    # The public iterators would create every cell up to a stray one in the sheet's far corner.
    used = {at: cell for at, cell in sheet._cells.items() if cell.value is not None}
    if len({row for row, _ in used}) * max((column for _, column in used), default=0) > MAX_CELLS:
        problem = f"sheet '{sheet.title}' spans more than {MAX_CELLS:,} cells"
        raise InputError(Fault(problem, "Save it as CSV.", path))
    if any(cell.data_type == "f" for cell in used.values()):
        computed = open_workbook(path, formulas=False)[sheet.title]
        used = {at: computed.cell(*at) for at in used}
    texts = {at: _shown(cell) for at, cell in used.items()}
    for merged in sheet.merged_cells.ranges:
        top = texts.get((merged.min_row, merged.min_col), "")
        texts |= {(row, merged.min_col): top for row in range(merged.min_row, merged.max_row + 1)}
    rows: dict[int, list[str]] = {}
    for (row, column), text in sorted(texts.items()):
        cells = rows.setdefault(row, [])
        cells += [""] * (column - len(cells) - 1) + [text]
    hint = "Fix the formula and save the workbook in Excel, or type the value."
    faults = [
        Fault("a formula gives no value", hint, path, f"cell {cell.coordinate}")
        for cell in used.values()
        if cell.data_type == "e" or (cell.value is None and cell.data_type == "n")
    ]
    return [Record(number, cells, number) for number, cells in rows.items()], faults


def _shown(cell: Any) -> str:
    value = cell.value
    if isinstance(value, bool):
        return str(value).lower()
    if isinstance(value, int | float):
        return _shown_number(value, cell.number_format)
    if isinstance(value, datetime.datetime):
        return value.isoformat(" ").removesuffix(" 00:00:00").removesuffix(":00")
    if isinstance(value, datetime.time):
        return value.isoformat().removesuffix(":00")
    return "" if value is None else str(value).replace("_x000D_", "")


def _shown_number(number: float, style: str) -> str:
    """The digits that the cell shows, and its per cent sign. Units and separators are left out."""
    plain = str(number) if isinstance(number, int) else f"{number:.15g}"
    bare = _DECORATION.sub("", style).partition(";")[0]
    shape = re.fullmatch(r"(?:[#,]*(0+)|[#,]*#)(?:\.(0*)(#*))?(%?)", bare)
    if not shape or not math.isfinite(number):
        return plain
    digits, fixed, optional, percent = shape.groups("")
    with decimal.localcontext(rounding=decimal.ROUND_HALF_UP):
        size = abs(decimal.Decimal(plain)) * (100 if percent else 1)
        whole, _, fraction = f"{size:.{len(fixed + optional)}f}".partition(".")
    text = f"{whole.zfill(len(digits))}.{fraction.rstrip('0').ljust(len(fixed), '0')}".rstrip(".")
    return ("-" if number < 0 and float(text) else "") + text + percent
