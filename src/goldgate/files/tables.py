"""CSV, TSV and xlsx tables, with the header found wherever it is."""

import itertools
from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass, field
from pathlib import Path

from goldgate.core.errors import Fault, InputError, did_you_mean
from goldgate.files.cells import header_key, unprotect_cell
from goldgate.files.delimited import DELIMITERS, Record, declared_delimiter, read_records
from goldgate.files.table_options import table_options
from goldgate.files.text import read_text

WORKBOOK_SUFFIXES = (".xlsx", ".xlsm")
TABLE_SUFFIXES = (".csv", ".tsv", ".tab", ".txt", *WORKBOOK_SUFFIXES)

_ROWS_SEARCHED = 30
_MAX_BAD_ROWS = 100


@dataclass(slots=True)
class Table:
    """Iterate for (row number, cells by column). Cells are trimmed, and empty ones left out.

    Rows that cannot be trusted are raised together, after the good ones have been yielded.
    """

    path: Path
    header: Record
    columns: list[str]
    """A known header in its known spelling; any other as it was written."""
    records: Callable[[], Iterable[Record]]
    delimiter: str | None = None
    sheet: str | None = None
    faults: list[Fault] = field(default_factory=list)
    warnings: list[str] = field(default_factory=list)
    """Complete once the rows have been read."""

    def __iter__(self) -> Iterator[tuple[int, dict[str, str]]]:
        faults, short = list(self.faults), []
        width = len(self.columns)
        for record in self.records():
            cells = record.cells
            if record.number <= self.header.number or cells == self.header.cells:
                continue
            if cells and cells[0] == "```" and not "".join(cells[1:]):  # pasted from a chat
                continue
            if cells is None or (len(cells) > width and "".join(cells[width:]).strip()):
                faults.append(self._misshapen(record))
                if len(faults) >= _MAX_BAD_ROWS:
                    break
            elif row := {
                column: unprotect_cell(text) if text[0] == "'" else text
                for column, cell in zip(self.columns, cells, strict=False)
                if (text := cell.strip())
            }:
                if len(cells) < width and self.delimiter:
                    short.append(record.number)
                yield record.number, row
        if short:
            self.warnings.append(
                f"{self.path}: {len(short)} row(s), first row {short[0]}, have fewer cells than "
                "the header; their last columns are read as empty."
            )
        if faults:
            raise InputError(*faults)

    def _misshapen(self, record: Record) -> Fault:
        place = f"row {record.number}"
        if record.line != record.number:
            place += f" (line {record.line})"
        if record.cells is None:
            hint = 'Close it, and write a quote inside a quoted cell as "".'
            return Fault("a quote is not closed", hint, self.path, place)
        problem = f"the row has {len(record.cells)} cells and the header {len(self.columns)}"
        hint = f"Put double quotes around a cell that holds {self.delimiter!r}."
        return Fault(problem, hint, self.path, place)


def read_table(path: Path | str, known_headers: Iterable[str], sheet: str | None = None) -> Table:
    """Read a table whose header is the early row that holds most of `known_headers`."""
    path = Path(path)
    known = {header_key(name): name for name in known_headers}
    options = table_options()
    known = {header_key(header): header for header in options.columns} | known
    if path.suffix.lower() in WORKBOOK_SUFFIXES:
        if sheet is None:
            sheet = options.sheet
            options.used.add(None)
        return _read_sheet(path, known, sheet)
    if sheet is not None:
        raise InputError(Fault("only an xlsx workbook has sheets", "Leave out 'sheet'.", path))
    text = read_text(path)
    declared = declared_delimiter(text)
    usual = "," if path.suffix.lower() == ".csv" else "\t"
    candidates = [declared] if declared else dict.fromkeys([usual, *DELIMITERS])
    headers = {
        each: _find_header(itertools.islice(read_records(text, each), bool(declared), None), known)
        for each in candidates
    }
    delimiter = max(headers, key=lambda each: _header_score(headers[each], known))
    header = headers[delimiter]
    columns = _columns(header, known, path)
    return Table(path, header, columns, lambda: read_records(text, delimiter), delimiter)


def _read_sheet(path: Path, known: dict[str, str], name: str | None) -> Table:
    from goldgate.files.workbook import open_workbook, sheet_records

    book = open_workbook(path, formulas=True)
    sheets = [each for each in book.worksheets if each.sheet_state == "visible"]
    if name is not None:
        sheets = [each for each in book.worksheets if each.title.lower() == name.lower()]
    if not sheets:
        hint = did_you_mean(name or "", book.sheetnames)
        raise InputError(Fault(f"there is no sheet '{name}'", hint, path))
    read = {each.title: sheet_records(each, path) for each in sheets}
    headers = {title: _find_header(rows, known) for title, (rows, _) in read.items()}
    scores = {title: _header_score(header, known)[0] for title, header in headers.items()}
    if not any(scores.values()):  # The error should list a table's columns, not a cover's title.
        scores = {title: min(2, _header_score(each, known)[1]) for title, each in headers.items()}
    title, *others = [title for title in scores if scores[title] >= min(2, max(scores.values()))]
    rows, faults = read[title]
    header = headers[title]
    padding = [""] * (max((len(row.cells or ()) for row in rows), default=0))
    widened = header._replace(cells=[*(header.cells or ()), *padding][: len(padding)])
    table = Table(path, header, _columns(widened, known, path), lambda: rows, None, title, faults)
    if others:
        table.warnings.append(
            f"{path}: sheet '{title}' was read, and not {', '.join(map(repr, others))}. "
            "Choose with 'sheet' or --sheet."
        )
    return table


def _header_score(record: Record, known: dict[str, str]) -> tuple[int, int]:
    """How much a row looks like the header: its known names, then its width."""
    cells = [cell for cell in record.cells or () if cell.strip()]
    return len({header_key(cell) for cell in cells if len(cell) < 200} & known.keys()), len(cells)


def _find_header(rows: Iterable[Record], known: dict[str, str]) -> Record:
    filled = (row for row in rows if row.cells is None or "".join(row.cells).strip())
    early = list(itertools.islice(filled, _ROWS_SEARCHED))
    best = max(early, key=lambda row: _header_score(row, known)[0], default=Record(0, []))
    names, width = _header_score(best, known)
    if names > 1 or (names and width > 1):
        return best
    # One known word alone may be a title, and with none the first row of several cells will do.
    wide = [row for row in early if _header_score(row, known)[1] > 1]
    if names:
        return next((row for row in wide if _header_score(row, known)[0]), best)
    return wide[0] if len(wide) * 2 > len(early) else best


def _columns(header: Record, known: dict[str, str], path: Path) -> list[str]:
    if header.cells is None:
        raise InputError(Fault("a quote is not closed", "Close it.", path, f"row {header.number}"))
    if not header.cells:
        raise InputError(Fault("the table is empty", "Add a header row, and rows below it.", path))
    columns = [
        known.get(header_key(cell), unprotect_cell(cell.strip()) or f"column {number}")
        for number, cell in enumerate(header.cells, 1)
    ]
    if len(set(columns)) < len(columns):
        ordered = sorted(columns)
        twice = {first for first, second in itertools.pairwise(ordered) if first == second}
        hint, place = "Rename one, or join them.", f"row {header.number}"
        raise InputError(
            *(
                Fault(f"two columns are called '{name}'", hint, path, place)
                for name in sorted(twice)
            )
        )
    return columns
