"""What --sheet and --column say about the tables that a command reads."""

import shlex
from collections.abc import Callable, Iterable, Iterator, Mapping
from contextlib import contextmanager
from contextvars import ContextVar
from dataclasses import dataclass, field
from functools import reduce
from typing import Any

from goldgate.core.errors import Fault, InputError
from goldgate.files.cells import header_key

_NAMES_KEPT = 60


@dataclass(slots=True)
class TableOptions:
    """A command may read several files, so each option applies wherever it can."""

    sheet: str | None = None
    columns: dict[str, str] = field(default_factory=dict)
    """Each header, or dotted path into a JSON record, with the field that it fills."""
    reads_runs: bool = False
    """Whether a recording or a labels file may still use what the golden set does not."""
    used: set[str | None] = field(default_factory=set)
    """The headers that were found; None stands for the sheet."""
    seen: dict[str, None] = field(default_factory=dict)

    def found_in(self, keys: Iterable[str]) -> dict[str, str]:
        """The keys that a flag names, as they are written, each with its field."""
        wanted = {header_key(header): header for header in self.columns}
        found = {}
        for key in keys:
            if len(self.seen) < _NAMES_KEPT:
                self.seen[str(key)] = None
            if header := wanted.get(header_key(str(key))):
                self.used.add(header)
                found[key] = self.columns[header]
        return found

    def renamed(
        self, record: Mapping[str, Any], field_of: Callable[[str], str | None]
    ) -> dict[str, Any]:
        """Another column for a field that a flag fills gives way. `field_of` knows the fields."""
        record = with_nested(record, self.columns)
        found = self.found_in(record)
        if unknown := [name for name in found.values() if not field_of(name)]:
            raise InputError(Fault(f"'{unknown[0]}' is not a field of this file", place="--column"))
        filled = set(map(field_of, found.values()))
        others = {
            f"metadata.{key}" if field_of(header_key(str(key))) in filled else key: value
            for key, value in record.items()
            if key not in found
        }
        return others | {name: record[key] for key, name in found.items()}

    def refuse_unused(self) -> None:
        """A mistyped header would leave its field empty without a word."""
        among = f"The columns are: {', '.join(self.seen):.300}." if self.seen else "Leave it out."
        faults = [
            Fault(f"--column '{header}' is in no file that was read", among)
            for header in self.columns
            if header not in self.used
        ]
        if self.sheet is not None and None not in self.used:
            hint = "Leave it out; a suite's own 'sheet' comes first."
            faults.append(Fault("--sheet applies to no workbook that was read", hint))
        if faults:
            raise InputError(*faults)


_options: ContextVar[TableOptions | None] = ContextVar("table options", default=None)


def table_options() -> TableOptions:
    return _options.get() or TableOptions()


@contextmanager
def using_table_options(options: TableOptions) -> Iterator[None]:
    token = _options.set(options)
    try:
        yield
    finally:
        _options.reset(token)


def parse_columns(flags: Iterable[str]) -> dict[str, str]:
    pairs = [each.rpartition("=") for each in flags]
    if not all(header.strip() and name.strip() for header, _, name in pairs):
        raise InputError(Fault("--column needs HEADER=FIELD", 'Write --column "Ask=query".'))
    return {header.strip(): name.strip() for header, _, name in pairs}


def column_flag(names: Iterable[str], name: str, words: tuple[str, ...]) -> str:
    """The flag that would read the likeliest of these columns as the field `name`."""
    listed = list(names)
    likely = (each for word in words for each in listed if word in each.lower())
    return "--column " + shlex.quote(next(likely, "HEADER")[:60] + f"={name}")


def field_paths(record: Mapping[str, Any], depth: int = 2) -> Iterator[str]:
    """A record's keys, with those of nested objects as the dotted paths that --column takes."""
    for key, value in record.items():
        if depth and isinstance(value, Mapping) and value:
            yield from (f"{key}.{path}" for path in field_paths(value, depth - 1))
        else:
            yield str(key)


def with_nested(record: Mapping[str, Any], headers: Iterable[str]) -> dict[str, Any]:
    """The record, with a key for each dotted path that leads to a value in it."""
    paths = (path for path in headers if "." in path and path not in record)
    values = {path: reduce(_child, path.split("."), record) for path in paths}
    return {**record, **{path: value for path, value in values.items() if value is not None}}


def _child(value: Any, key: str) -> Any:
    if isinstance(value, list) and key.isdecimal():
        return value[int(key)] if int(key) < len(value) else None
    return value.get(key) if isinstance(value, Mapping) else None
