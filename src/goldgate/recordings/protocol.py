"""What a recording format is, and the file that it is given to read."""

from collections.abc import Callable, Iterable, Iterator, Mapping
from dataclasses import dataclass, replace
from functools import cached_property
from itertools import chain, islice
from pathlib import Path
from typing import TYPE_CHECKING, Any, ParamSpec, TypeVar

from goldgate.cases import CASE_HEADERS
from goldgate.cases.field_names import ALIASES, is_mappable_field
from goldgate.core.errors import Fault, InputError
from goldgate.files import (
    TABLE_SUFFIXES,
    header_key,
    read_document,
    read_json_lines,
    read_table,
    read_text,
)
from goldgate.files.parsed_values import rows_of_columns
from goldgate.files.table_options import table_options
from goldgate.files.text import open_file
from goldgate.recordings.recorded_run import RecordedRun
from goldgate.recordings.table_rows import (
    KNOWN_HEADERS,
    canonical_name,
    describes_run,
    plain_problem,
)

if TYPE_CHECKING:
    from goldgate.tracing.span import Span

_JSON_LINES_SUFFIXES = (".jsonl", ".ndjson")
_DOCUMENT_SUFFIXES = (".json", ".yaml", ".yml")
# A .txt file may be a table, but also a note or a log.
_SURE_TABLES = tuple(suffix for suffix in TABLE_SUFFIXES if suffix != ".txt")
RECORD_SUFFIXES = (".json", *_JSON_LINES_SUFFIXES, *_SURE_TABLES)
_WRAPPERS = (
    *("test_cases", "conversational_test_cases", "test_results", "goldens"),
    *("runs", "results", "samples", "rows", "records", "data", "conversations", "transcripts"),
    *("items", "examples"),
)
_MOST_FAULTS = 1000
_HEAD_BYTES = 2**20

_Given = ParamSpec("_Given")
_Read = TypeVar("_Read")

Record = tuple[str, Any]
"""A value of a file with its place there, such as "line 3"; the whole file's place is empty."""


class RecordingFile:
    """A file to be read. Its records are a table's rows, JSON's lines, or a document's items."""

    def __init__(self, path: Path) -> None:
        self.path = path
        self.is_unparsable = False
        """Set once its first record was asked for, and could not be read."""

    @property
    def first_record(self) -> Any:
        """None if there is none. The file is parsed once, however many formats look at it."""
        return self._started[0][0][1] if self._started[0] else None

    def peek(self, *words: str) -> Any:
        """`first_record` if the file's start has one of these JSON strings, else None.

        It spares a format that comes before the traces from parsing files that are not its own.
        """
        if not any(f'"{word}"'.encode() in self._head for word in words):
            return None
        try:
            return self.first_record
        except InputError:
            return None  # it may be spans side by side; if not, the next reader says what is wrong

    @cached_property
    def document(self) -> Any:
        """The whole value of a JSON or YAML file."""
        return read_document(self.path)

    @cached_property
    def _head(self) -> bytes:
        if not self.path.is_file() or self.path.suffix.lower() in _SURE_TABLES:
            return b""
        with open_file(self.path) as file:
            return file.read(_HEAD_BYTES).replace(b"\0", b"")  # UTF-16 too

    def records(self) -> Iterator[Record]:
        """They are streamed, so the format that takes the file reads them once."""
        return chain(*self._started)

    def read_each(
        self, read: Callable[[Any, str], _Read], records: Iterable[Record] | None = None
    ) -> Iterator[_Read]:
        """`read(record, place)` for each record. Its ValueErrors are raised together at the end."""
        path, faults = self.path, []
        for place, record in self.records() if records is None else records:
            try:
                yield read(record, f"{path}, {place}" if place else str(path))
            except InputError as error:
                faults += [
                    replace(each, file=path, place=", ".join(filter(None, (place, each.place))))
                    for each in error.faults
                ]
            except ValueError as error:
                faults.append(Fault(plain_problem(error), "", path, place))
            if len(faults) >= _MOST_FAULTS:
                break
        if faults:
            raise InputError(*faults)

    @cached_property
    def _started(self) -> tuple[list[Record], Iterator[Record]]:
        try:
            records = _records(self)
            if table_options().columns:
                records = ((place, _renamed(record)) for place, record in records)
            return list(islice(records, 1)), records
        except InputError:
            self.is_unparsable = True
            raise


@dataclass(frozen=True, slots=True)
class RecordingFormat:
    read: Callable[[RecordingFile], "Iterable[RecordedRun] | Iterable[Span] | None"]
    """Returns None for a file of another format."""
    suffixes: tuple[str, ...] = RECORD_SUFFIXES
    """The files that are taken from a folder. A plugin is asked about no others."""
    gives_spans: bool = False
    """Spans are joined into runs once every file has been read."""


def laid_out_as(tool: str) -> Callable[[Callable[_Given, _Read]], Callable[_Given, _Read]]:
    """Make a reader of one record raise ValueError where a key is missing or of another type."""

    def decorate(read: Callable[_Given, _Read]) -> Callable[_Given, _Read]:
        def checked(*args: _Given.args, **kwargs: _Given.kwargs) -> _Read:
            try:
                return read(*args, **kwargs)
            except KeyError as error:
                raise ValueError(f"this record of {tool} has no {error}") from None
            except (TypeError, AttributeError, IndexError):
                raise ValueError(f"this record is not laid out as those of {tool} are") from None

        return checked

    return decorate


def _renamed(record: Any) -> Any:
    return table_options().renamed(record, _field_of) if isinstance(record, Mapping) else record


def _field_of(name: str) -> str | None:
    if name in KNOWN_HEADERS:
        return canonical_name(name)
    return ALIASES.get(name, name) if is_mappable_field(name) else None


def _records(file: RecordingFile) -> Iterator[Record]:
    path, suffix = file.path, file.path.suffix.lower()
    if suffix in _JSON_LINES_SUFFIXES:
        return ((f"line {line}", value) for line, value in read_json_lines(path))
    if suffix in _DOCUMENT_SUFFIXES:
        return _document_records(file.document)
    if suffix not in _SURE_TABLES and read_text(path).lstrip().startswith(("[", "{")):
        return _document_records(file.document)
    return _table_records(path)


def _table_records(path: Path) -> Iterator[Record]:
    table = read_table(path, (*KNOWN_HEADERS, *CASE_HEADERS))
    # Empty cells are kept as unknown, so that a row with no answer is still a run.
    empty = dict.fromkeys(table.columns)
    is_mapped = bool(table_options().columns)
    has_queries = "query" in map(canonical_name, _renamed(empty))
    for number, cells in table:
        named = _renamed(cells) if is_mapped else cells
        names = set(map(canonical_name, named))
        if has_queries and not (names & {"query", "error"} or describes_run(named)):
            hint = "Remove it if it is a total or a note."
            raise InputError(
                Fault("the row has no query and no answer", hint, path, f"row {number}")
            )
        yield f"row {number}", empty | cells


def _document_records(document: Any) -> Iterator[Record]:
    if document is None:
        return iter(())
    items = _unwrapped(document) if isinstance(document, Mapping) else document
    if not isinstance(items, list):
        return iter([("", items)])
    return ((f"item {number}", item) for number, item in enumerate(items, 1))


def _unwrapped(document: Mapping[str, Any]) -> Any:
    """The records inside an object, or the object itself if it is one record."""
    if isinstance(document.get("testRunData"), Mapping):
        return _unwrapped(document["testRunData"])
    lists = [
        value
        for key, value in document.items()
        if header_key(str(key)) in _WRAPPERS and isinstance(value, list)
    ]
    if lists and not any(
        canonical_name(key) in ("query", "answer", "messages") for key in document
    ):
        return list(chain(*lists))
    has_columns = {"query", "answer"} <= set(map(canonical_name, document))
    return (has_columns and rows_of_columns(document)) or document
