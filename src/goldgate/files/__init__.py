"""Reading files as people save them, and writing them atomically."""

from goldgate.files.cells import (
    header_key,
    parse_flag,
    parse_list_cell,
    parse_structure,
    protect_cell,
)
from goldgate.files.documents import line_of, read_document, read_json_lines
from goldgate.files.tables import TABLE_SUFFIXES, Table, read_table
from goldgate.files.text import read_text, write_atomically
from goldgate.files.validation import validation_faults

__all__ = [
    "TABLE_SUFFIXES",
    "Table",
    "header_key",
    "line_of",
    "parse_flag",
    "parse_list_cell",
    "parse_structure",
    "protect_cell",
    "read_document",
    "read_json_lines",
    "read_table",
    "read_text",
    "validation_faults",
    "write_atomically",
]
