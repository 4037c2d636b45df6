"""Records of CSV and TSV text, each with its place in the text."""

import csv
import re
from collections.abc import Iterator
from typing import NamedTuple

from goldgate.files.text import MAX_BYTES

DELIMITERS = (",", ";", "\t", "|")

_LINE = re.compile(r"[^\r\n]*+(?:\r\n?|\n)|[^\r\n]++")


class Record(NamedTuple):
    """One row as saved. `cells` is None when its quotes do not pair up."""

    number: int
    """The row that a spreadsheet shows it in."""
    cells: list[str] | None
    line: int = 0
    start: int = 0
    end: int = 0


def declared_delimiter(text: str) -> str | None:
    """The delimiter that Excel's `sep=;` first line names."""
    found = re.match(r'"?sep=([^"\r\n])"?[,;\t ]*[\r\n]', text, re.IGNORECASE)
    return found[1] if found else None


def read_records(text: str, delimiter: str) -> Iterator[Record]:
    csv.field_size_limit(max(csv.field_size_limit(), MAX_BYTES))
    offset = lines_read = number = 0

    def lines() -> Iterator[str]:
        nonlocal offset, lines_read
        for line in _LINE.finditer(text, offset):
            offset, lines_read = line.end(), lines_read + 1
            yield line[0]

    while offset < len(text):
        start, line = offset, lines_read + 1
        try:
            for cells in csv.reader(
                lines(), delimiter=delimiter, strict=True, skipinitialspace=True
            ):
                number += 1
                yield Record(number, cells, line, start, offset)
                start, line = offset, lines_read + 1
        except csv.Error:
            first = next(_LINE.finditer(text, start))
            offset, lines_read, number = first.end(), line, number + 1
            yield Record(number, _split_typed(first[0], delimiter), line, start, offset)


def _split_typed(line: str, delimiter: str) -> list[str] | None:
    """A line typed by hand, with spaces after a closing quote or a quotation that opens a cell."""
    mark = re.escape(delimiter)
    cell = re.compile(f' *"((?:[^"]|"")*+)" *{mark}|([^{mark}]*){mark}')
    cells = []
    for found in cell.finditer(line.rstrip("\r\n") + delimiter):
        if found[2] and found[2].count('"') % 2:
            return None
        cells.append(found[2] if found[1] is None else found[1].replace('""', '"'))
    return cells
