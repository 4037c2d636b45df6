"""Where cases come from, and where in its file each one is."""

import glob
from collections.abc import Mapping
from dataclasses import dataclass, field
from pathlib import Path
from typing import Annotated, Any, NamedTuple

from pydantic import AfterValidator, BaseModel, ConfigDict, Field, field_validator, model_validator

from goldgate.cases.field_names import CASE_HEADERS, is_mappable_field
from goldgate.core.errors import Fault, InputError, did_you_mean
from goldgate.files import line_of
from goldgate.files.encoding import codec_name
from goldgate.files.validation import Keys, dotted_path


def check_fields(columns: Mapping[str, str]) -> None:
    for name in columns.values():
        if not is_mappable_field(name):
            known = filter(is_mappable_field, CASE_HEADERS)
            raise ValueError(f"'{name}' is not a field. {did_you_mean(name, known)}")


class CaseSource(BaseModel):
    """A file of cases or a glob, with how to read it. A bare path stands for `{path: ...}`."""

    model_config = ConfigDict(extra="forbid", coerce_numbers_to_str=True, defer_build=True)

    path: str = Field(min_length=1)
    sheet: str | None = None
    encoding: Annotated[str, AfterValidator(codec_name)] | None = None
    columns: dict[str, str] = Field(default_factory=dict)
    """The file's own headers, each with the field that it fills."""

    @model_validator(mode="before")
    @classmethod
    def _from_path(cls, value: Any) -> Any:
        return {"path": value} if isinstance(value, str | Path) else value

    @field_validator("path", mode="before")
    @classmethod
    def _as_text(cls, value: Any) -> Any:
        return str(value) if isinstance(value, Path) else value

    @field_validator("columns")
    @classmethod
    def _fill_fields(cls, columns: dict[str, str]) -> dict[str, str]:
        check_fields(columns)
        return columns

    def files(self, folder: Path) -> list[Path]:
        path = Path(self.path).expanduser()
        if not glob.has_magic(self.path) or (folder / path).exists():
            return [folder / path]
        root = Path(path.anchor) if path.is_absolute() else folder
        pattern = str(path.relative_to(path.anchor))
        try:
            matches = sorted(root.glob(pattern))
        except ValueError as error:
            raise InputError(Fault(str(error), "Write **/*.csv.", folder / path)) from None
        # Excel keeps a lock file, ~$name.xlsx, beside an open workbook.
        found = [each for each in matches if each.is_file() and each.name[0] not in ".~"]
        if not found:
            raise InputError(Fault("no file matches", "Check the pattern.", folder / path))
        return found


@dataclass(slots=True, eq=False)
class CaseFile:
    """One file that is being read, and what has been learnt about it."""

    path: Path | None
    source: CaseSource | None = None
    is_table: bool = False
    by_line: bool = False
    is_included: bool = False
    has_bad_header: bool = False
    under: Keys = ()
    """Where a document keeps its list of cases."""
    foreign: str | None = None
    """The tool whose layout it has, when that is not a plain list of cases."""
    presets: dict[str, Any] = field(default_factory=dict)
    """That tool's ways of matching, which a suite's defaults override."""
    unused: dict[str, None] = field(default_factory=dict)
    warnings: list[str] = field(default_factory=list)


class CaseLocation(NamedTuple):
    """A case's row in a table, its line in JSON Lines, or its index in a list of cases."""

    file: CaseFile
    position: int

    def describe(self, keys: Keys = ()) -> str:
        if self.file.is_table:
            return f"row {self.position}" + (f", column {dotted_path(keys)}" if keys else "")
        path = self.file.path
        line = self.position if self.file.by_line else None
        if path and not line:
            line = line_of(path, (*self.file.under, self.position, *keys))
        where = f"line {line}" if line else f"case {self.position + 1}"
        return f"{where}, {dotted_path(keys)}" if keys else where

    def fault(self, problem: str, hint: str = "", keys: Keys = ()) -> Fault:
        return Fault(problem, hint, self.file.path, self.describe(keys))

    def seen_from(self, other: "CaseLocation") -> str:
        return (
            self.describe() if self.file is other.file else f"{self.file.path}, {self.describe()}"
        )
