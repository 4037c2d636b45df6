"""Finding the cases in a file, whichever tool wrote it."""

import re
from collections.abc import Iterable, Iterator, Mapping
from pathlib import Path
from typing import Any

from goldgate.cases import adk, promptfoo
from goldgate.cases.field_names import (
    CASE_FIELDS,
    CASE_HEADERS,
    ColumnMapping,
    column_renames,
    is_mappable_field,
    map_columns,
)
from goldgate.cases.formats import case_format
from goldgate.cases.rows import Row
from goldgate.cases.sources import CaseFile, CaseLocation, CaseSource, check_fields
from goldgate.core.errors import Fault, InputError, did_you_mean
from goldgate.files import (
    TABLE_SUFFIXES,
    Table,
    header_key,
    parse_structure,
    read_document,
    read_json_lines,
    read_table,
)
from goldgate.files.documents import JSON_LINES_SUFFIXES, YAML_SUFFIXES
from goldgate.files.parsed_values import rows_of_columns
from goldgate.files.table_options import column_flag, field_paths, table_options, with_nested

SUFFIXES = (*TABLE_SUFFIXES, ".json", *JSON_LINES_SUFFIXES, *YAML_SUFFIXES)
FORMATS = "Use .csv, .tsv, .xlsx, .json, .jsonl or .yaml."

_LIST_KEYS = ("cases", "eval_cases", "evalCases", "tests", "goldens")
_OTHER_LIST_KEYS = (
    "examples",
    "tasks",
    "samples",
    "test_cases",
    "data",
    "items",
    "rows",
    "questions",
)
QUERY_WORDS = ("quer", "quest", "prompt", "ask", "input", "message", "user", "text")
_INPUTS = {"query", "inputs", "turns", "scenario"}


def open_table(path: Path, source: CaseSource) -> Table:
    return read_table(path, [*CASE_HEADERS, "__expected", *source.columns], source.sheet)


def _is_repeat(sample: Any) -> bool:
    return isinstance(sample, dict) and sample.get("epoch", 1) != 1


def _holds_objects(table: Table) -> bool:
    """LangSmith and Langfuse export their examples' objects as JSON, each in a cell."""
    written = {cell.strip() for cell in table.header.cells or ()}
    return "expectedOutput" in written or written >= {"inputs", "outputs"}


def _with_objects(cells: Mapping[str, str]) -> dict[str, Any]:
    """Raises ValueError for a broken object, which would otherwise be sent as text."""
    return {
        column: parse_structure(cell) if cell.startswith(('{"', "{'", "[{", "{}")) else cell
        for column, cell in cells.items()
    }


def query_hint(names: Iterable[str]) -> str:
    flag = column_flag(names, "query", QUERY_WORDS)
    return f"Call it 'query', or map it with {flag}, or in a suite with columns: {{HEADER: query}}."


def renames_for(source: CaseSource, keys: Iterable[str]) -> tuple[tuple[str, str], ...]:
    """The suite's `columns`, and those of the flag --column that are among these keys."""
    options = table_options()
    # Of a recording's fields, such as `answer`, a case has none.
    flagged = {
        key: name
        for key, name in options.found_in(keys).items()
        if is_mappable_field(name) or not options.reads_runs
    }
    try:
        check_fields(flagged)
    except ValueError as error:
        raise InputError(Fault(str(error), place="--column")) from None
    return (*column_renames(source.columns), *column_renames(flagged))


class FileReader:
    """Yields a file's rows, and a Fault for whatever cannot become one."""

    def __init__(self, path: Path, source: CaseSource) -> None:
        self.path, self.source = path, source
        self.file = CaseFile(path, source, path.suffix.lower() in TABLE_SUFFIXES)
        self.renames = column_renames(source.columns)
        self.default_test: Mapping[str, Any] = {}
        self.shared_evaluators: list[Any] | None = None
        self.options = table_options()

    def _plan(self, keys: tuple[str, ...]) -> ColumnMapping:
        if not self.options.columns:
            return map_columns(keys, self.renames)
        return map_columns(keys, renames_for(self.source, keys))

    def __iter__(self) -> Iterator[Row | Fault]:
        suffix = self.path.suffix.lower()
        try:
            if self.file.is_table:
                yield from self._table(open_table(self.path, self.source))
            elif suffix in JSON_LINES_SUFFIXES:
                yield from self._json_lines()
            elif suffix in SUFFIXES or not self.path.is_file():
                yield from self._items(self._listed(read_document(self.path)))
            else:
                yield Fault(f"cases are not read from '{suffix}' files", FORMATS, self.path)
        except InputError as error:
            yield from error.faults

    def _table(self, table: Table) -> Iterator[Row | Fault]:
        header = CaseLocation(self.file, table.header.number)
        if promptfoo.is_table(table.columns):
            for column in promptfoo.unknown_columns(table.columns):
                yield header.fault(f"'{column}' is not promptfoo's", "Did you mean '__expected'?")
            yield from self._promptfoo_table(table)
        else:
            plan = self._plan(tuple(table.columns))
            yield from (header.fault(*problem) for problem in plan.problems.values())
            for name in self.source.columns:
                if name not in table.columns:
                    yield header.fault(
                        f"there is no column '{name}'", did_you_mean(name, table.columns)
                    )
            filled = {*plan.fields.values(), *(parent for parent, _ in plan.entries.values())}
            if not filled & _INPUTS and not plan.problems:
                problem = f"no column holds the query, among: {', '.join(table.columns):.300}"
                raise InputError(header.fault(problem, query_hint(table.columns)))
            # Excel saves columns that were only formatted. One counts once a cell of it is filled.
            named = (name for name in plan.unused if not re.fullmatch(r"column \d+", name))
            has_objects = _holds_objects(table) and not plan.problems
            self.file.unused |= {} if has_objects else dict.fromkeys(named)
            self.file.has_bad_header = bool(plan.problems)
            plan = plan._replace(problems={})
            for number, cells in table:
                place = CaseLocation(self.file, number)
                try:
                    item = _with_objects(cells) if has_objects else None
                except ValueError as error:
                    yield place.fault(str(error))
                    continue
                if item and case_format(item):
                    yield from self._item(item, place)
                else:
                    yield Row(cells, plan, place, is_cell=True)
        self.file.warnings += table.warnings

    def _promptfoo_table(self, table: Table) -> Iterator[Row | Fault]:
        self.file.foreign = "promptfoo"
        # Variables are case-sensitive, so they keep the spelling that the header gave them.
        written = {
            column: cell.strip() if header_key(cell) == column else column
            for column, cell in zip(table.columns, table.header.cells or (), strict=False)
        }
        for number, cells in table:
            renamed = {written.get(column, column): cell for column, cell in cells.items()}
            test = promptfoo.from_cells(renamed, written.values())
            yield from self._item(test, CaseLocation(self.file, number))

    def _json_lines(self) -> Iterator[Row | Fault]:
        self.file.by_line = True
        for line, item in read_json_lines(self.path):
            yield from self._item(item, CaseLocation(self.file, line))

    def _listed(self, document: Any) -> list[Any]:
        if isinstance(document, list) and adk.is_flat_session(document):
            return [{"name": self.path.name.partition(".")[0], "data": document}]
        if not isinstance(document, dict):
            return document if isinstance(document, list) else self._not_a_list(document)
        key = next((key for key in _LIST_KEYS if key in document), None)
        if key is None:
            key = next(
                (key for key in _OTHER_LIST_KEYS if isinstance(document.get(key), list)), None
            )
            plan = self._plan(tuple(document))
            # Under Goldgate's own names, lists are one case's turns and facts.
            is_own = set(document) <= set(CASE_FIELDS) and isinstance(document.get("query"), list)
            has_query = "query" in plan.fields.values() and len(document) > 1
            if has_query and not is_own and (rows := rows_of_columns(document)):
                self.file.foreign = "an object of columns"
                return rows
            if any(name in _INPUTS and each != key for each, name in plan.fields.items()):
                self.file.foreign = "a single case"
                return [document]
            if key is None:
                return self._not_a_list(document)
            self._refuse_keys_beside_cases(document, key)
            if "eval" in document:  # an Inspect log has each sample once for each epoch
                return [each for each in document[key] if not _is_repeat(each)]
        self.file.under = (key,)
        if key == "tests" and (problems := list(promptfoo.config_problems(document))):
            raise InputError(*(Fault(*each, self.path) for each in problems))
        if key == "tests" and not {"defaultTest", "prompts", "providers"}.isdisjoint(document):
            return self._promptfoo_config(document)
        if key == "cases":
            self._refuse_keys_beside_cases(document, key)
            if isinstance(document.get("evaluators"), list):
                self.shared_evaluators = document["evaluators"]
        return document[key] if isinstance(document[key], list) else self._not_a_list(document[key])

    def _not_a_list(self, value: Any) -> list[Any]:
        if value is None:
            return []
        hint = "Write a list of cases, at the top or under the key 'cases'."
        problem = "there is no list of cases here"
        if isinstance(value, dict):
            problem += f"; it has {', '.join(map(str, value)):.300}"
        raise InputError(Fault(problem, hint, self.path))

    def _refuse_keys_beside_cases(self, document: dict[str, Any], under: str) -> None:
        """Such keys look as if they applied to every case, and would not."""
        plan = map_columns(tuple(key for key in document if key != under))
        about_the_set = ("id", "notes", "metadata", "origin", "tags")
        keys = [key for key, field in plan.fields.items() if field not in about_the_set]
        keys += plan.problems
        if keys := keys + [key for key in document if key in ("defaults", "defaultTest")]:
            hint = "Move it into each case, or under 'defaults' in the suite file."
            raise InputError(
                *(Fault(f"'{key}' is not read beside '{under}'", hint, self.path) for key in keys)
            )

    def _promptfoo_config(self, config: dict[str, Any]) -> list[Any]:
        self.file.foreign = "promptfoo"
        self.default_test = config.get("defaultTest") or {}
        return config["tests"] if isinstance(config["tests"], list) else [config["tests"]]

    def _items(self, items: Iterable[Any]) -> Iterator[Row | Fault]:
        for index, item in enumerate(items):
            if isinstance(item, str) and self.file.under == ("tests",):
                yield from self._included(item.removeprefix("file://"))
            else:
                yield from self._item(item, CaseLocation(self.file, index))

    def _included(self, pattern: str) -> Iterator[Row | Fault]:
        """A file of tests that a promptfoo configuration names."""
        if self.file.is_included:
            raise InputError(Fault("an included file includes another", "List both.", self.path))
        source = CaseSource(path=pattern or ".")
        for path in source.files(self.path.parent):
            reader = FileReader(path, source)
            reader.default_test, reader.file.is_included = self.default_test, True
            reader.file.warnings, reader.file.unused = self.file.warnings, self.file.unused
            yield from reader

    def _item(self, item: Any, place: CaseLocation) -> Iterator[Row | Fault]:
        if isinstance(item, str):
            item = {"query": item}
        if not isinstance(item, dict):
            yield place.fault("this is not a case", "Write a mapping with a query.")
            return
        try:
            if self.options.columns or self.source.columns:
                item = with_nested(item, [*self.options.columns, *self.source.columns])
            if self.shared_evaluators is not None and "inputs" in item:
                own = item.get("evaluators")
                item = item | {
                    "evaluators": (own if isinstance(own, list) else []) + self.shared_evaluators
                }
            rows: Iterable[dict[str, Any]] = (item,)
            if promptfoo.is_test(item) or self.default_test:
                self.file.foreign = "promptfoo"
                rows = list(promptfoo.to_rows(item, self.default_test))
            elif adk.is_eval_case(item):
                self.file.foreign, self.file.presets = "Google ADK", adk.PRESETS
                rows = (adk.to_row(item),)
            elif other := case_format(item):
                self.file.foreign, self.file.presets = other.tool, dict(other.presets)
                rows = (other.to_row(item),)
        except ValueError as error:
            yield place.fault(str(error))
            return
        for row in rows:
            plan = self._plan(tuple(row))
            key = next((key for key, field in plan.fields.items() if field == "query"), "")
            if isinstance(row.get(key), dict):
                paths = list(field_paths(row))
                problem = f"the query is not text, among: {', '.join(paths):.300}"
                yield place.fault(problem, query_hint(paths), (key,))
            else:
                yield Row(row, plan, place, is_cell=False)
