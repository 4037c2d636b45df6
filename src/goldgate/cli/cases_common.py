"""What the `cases` commands share: finding the golden set, and wording their results."""

import json
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

import typer

from goldgate.cli.flags import DEFAULT_SUITE
from goldgate.core.errors import Fault, InputError

if TYPE_CHECKING:
    from goldgate.cases import CaseSource
    from goldgate.suite import Suite

WARNINGS_SHOWN = 30

FilesArgument = Annotated[
    list[Path] | None,
    typer.Argument(help="Files of cases, or a suite file. Default: goldgate.yaml."),
]


def open_suite(files: list[Path] | None, sheet: str | None, columns: list[str] | None) -> "Suite":
    """The suite that is named, or one that has nothing but these files of cases."""
    from goldgate.suite import Suite, load_suite

    if files and (len(files) > 1 or not is_suite(files[0])):
        return Suite({"cases": case_sources(files, sheet, columns or [])}, Path())
    if sheet or columns:
        hint = "Name a file of cases, or set them under 'cases' in the suite."
        raise InputError(Fault("--sheet and --column do not apply to a suite", hint))
    return load_suite(files[0] if files else DEFAULT_SUITE)


def is_suite(path: Path) -> bool:
    from goldgate.files import read_document

    if path.is_dir():
        return True
    if path.suffix.lower() not in (".yaml", ".yml") or not path.is_file():
        return False
    if not isinstance(document := read_document(path), dict):
        return False
    cases = document.get("cases")
    first = cases[0] if isinstance(cases, list) and cases else cases
    names_files = isinstance(first, str) or (isinstance(first, dict) and "path" in first)
    return "target" in document or names_files


def case_sources(files: list[Path], sheet: str | None, columns: list[str]) -> "list[CaseSource]":
    from pydantic import ValidationError

    from goldgate.cases import CaseSource
    from goldgate.files import validation_faults
    from goldgate.files.table_options import parse_columns

    renames = parse_columns(columns)
    try:
        return [CaseSource(path=str(path), sheet=sheet, columns=renames) for path in files]
    except ValidationError as error:
        raise InputError(*validation_faults(error, place=lambda keys: "--column")) from None


def model_settings(spec: str) -> Any:
    try:
        return json.loads(spec) if spec.lstrip().startswith("{") else spec
    except ValueError:
        hint = 'Write a name, or {"model": "openai:MODEL", "max_output_tokens": 8000}.'
        raise InputError(Fault("--model is not valid JSON", hint)) from None


def with_warnings(lines: list[str], warnings: list[str]) -> str:
    lines = lines + [f"Warning: {each}" for each in warnings[:WARNINGS_SHOWN]]
    if len(warnings) > WARNINGS_SHOWN:
        lines.append(f"And {len(warnings) - WARNINGS_SHOWN} more warnings, which --json lists.")
    return "\n".join(line.replace("\n", "\\n") for line in lines)
