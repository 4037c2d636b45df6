"""Finding the cases in a file, whichever tool wrote it."""

import re
from collections.abc import Iterable, Iterator, Mapping
from pathlib import Path
from typing import Any

from goldgate.cases import adk, promptfoo
from goldgate.cases.field_names import CASE_HEADERS, column_renames, map_columns
from goldgate.cases.rows import Row
from goldgate.cases.sources import CaseFile, CaseLocation, CaseSource
from goldgate.core.errors import Fault, InputError, did_you_mean
from goldgate.files import (
    TABLE_SUFFIXES,
    Table,
    header_key,
    read_document,
    read_json_lines,
    read_table,
)
from goldgate.files.documents import JSON_LINES_SUFFIXES, YAML_SUFFIXES

SUFFIXES = (*TABLE_SUFFIXES, ".json", *JSON_LINES_SUFFIXES, *YAML_SUFFIXES)
FORMATS = "Use .csv, .tsv, .xlsx, .json, .jsonl or .yaml."

_LIST_KEYS = ("cases", "eval_cases", "evalCases", "tests", "goldens")
_INPUTS = {"query", "inputs", "turns", "scenario"}


def open_table(path: Path, source: CaseSource) -> Table:
    return read_table(path, [*CASE_HEADERS, "__expected", *source.columns], source.sheet)


class FileReader:
    """Yields a file's rows, and a Fault for whatever cannot become one."""

    def __init__(self, path: Path, source: CaseSource) -> None:
        self.path, self.source = path, source
        self.file = CaseFile(path, source, path.suffix.lower() in TABLE_SUFFIXES)
        self.renames = column_renames(source.columns)
        self.default_test: Mapping[str, Any] = {}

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
            plan = map_columns(tuple(table.columns), self.renames)
            yield from (header.fault(*problem) for problem in plan.problems.values())
            for name in self.source.columns:
                if name not in table.columns:
                    yield header.fault(
                        f"there is no column '{name}'", did_you_mean(name, table.columns)
                    )
            filled = {*plan.fields.values(), *(parent for parent, _ in plan.entries.values())}
            if not filled & _INPUTS and not plan.problems:
                problem = f"no column holds the query, among: {', '.join(table.columns):.300}"
                hint = "Call it 'query', or map it with columns: {Your header: query}."
                raise InputError(header.fault(problem, hint))
            # Excel saves columns that were only formatted. One counts once a cell of it is filled.
            named = (name for name in plan.unused if not re.fullmatch(r"column \d+", name))
            self.file.unused |= dict.fromkeys(named)
            self.file.has_bad_header = bool(plan.problems)
            plan = plan._replace(problems={})
            for number, cells in table:
                yield Row(cells, plan, CaseLocation(self.file, number), is_cell=True)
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
            plan = map_columns(tuple(document), self.renames)
            if not _INPUTS & {*plan.fields.values()}:
                return self._not_a_list(document)
            self.file.foreign = "a single case"
            return [document]
        self.file.under = (key,)
        if key == "tests" and (problems := list(promptfoo.config_problems(document))):
            raise InputError(*(Fault(*each, self.path) for each in problems))
        if key == "tests" and not {"defaultTest", "prompts", "providers"}.isdisjoint(document):
            return self._promptfoo_config(document)
        if key == "cases":
            self._refuse_keys_beside_cases(document)
        return document[key] if isinstance(document[key], list) else self._not_a_list(document[key])

    def _not_a_list(self, value: Any) -> list[Any]:
        if value is None:
            return []
        hint = "Write a list of cases, at the top or under the key 'cases'."
        raise InputError(Fault("there is no list of cases here", hint, self.path))

    def _refuse_keys_beside_cases(self, document: dict[str, Any]) -> None:
        """Such keys look as if they applied to every case, and would not."""
        plan = map_columns(tuple(document))
        about_the_set = ("id", "notes", "metadata", "origin", "tags")
        keys = [key for key, field in plan.fields.items() if field not in about_the_set]
        keys += plan.problems
        if keys := keys + [key for key in document if key in ("defaults", "defaultTest")]:
            hint = "Move it into each case, or under 'defaults' in the suite file."
            raise InputError(
                *(Fault(f"'{key}' is not read beside 'cases'", hint, self.path) for key in keys)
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
            rows: Iterable[dict[str, Any]] = (item,)
            if promptfoo.is_test(item) or self.default_test:
                self.file.foreign = "promptfoo"
                rows = list(promptfoo.to_rows(item, self.default_test))
            elif adk.is_eval_case(item):
                self.file.foreign, self.file.presets = "Google ADK", adk.PRESETS
                rows = (adk.to_row(item),)
        except ValueError as error:
            yield place.fault(str(error))
            return
        for row in rows:
            yield Row(row, map_columns(tuple(row), self.renames), place, is_cell=False)
