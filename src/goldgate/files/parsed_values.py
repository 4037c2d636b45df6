"""What JSON and YAML values share: limits, and numbers that remember their spelling."""

from collections.abc import Mapping
from typing import Any, Self

MAX_DEPTH = 100
TOO_DEEP = f"values are nested more than {MAX_DEPTH} deep"


class WrittenFloat(float):
    """A number such as 1.10: a float for arithmetic, and still "1.10" where text is wanted."""

    __slots__ = ("spelling",)
    spelling: str

    def __new__(cls, spelling: str) -> Self:
        number = super().__new__(cls, spelling)
        number.spelling = spelling
        return number

    def __str__(self) -> str:
        return self.spelling

    def __reduce__(self) -> tuple[type[Self], tuple[str]]:
        return type(self), (self.spelling,)


def float_as_written(spelling: str) -> float:
    number = float(spelling)
    return number if repr(number) == spelling else WrittenFloat(spelling)


def is_too_deep(value: Any, most: int = MAX_DEPTH) -> bool:
    level = [value] if isinstance(value, dict | list) else []
    for _ in range(most):
        level = [
            child
            for parent in level
            for child in (parent.values() if isinstance(parent, dict) else parent)
            if isinstance(child, (dict, list))
        ]
        if not level:
            return False
    return True


def is_missing(value: Any) -> bool:
    """A data frame marks an empty cell with NaN."""
    return value is None or (isinstance(value, float) and value != value)


def rows_of_columns(document: Mapping[str, Any]) -> list[dict[str, Any]]:
    """RAGAS's older examples, and pandas by default, write an object of columns."""
    columns = list(document.values())
    if all(isinstance(each, Mapping) and each.keys() == columns[0].keys() for each in columns):
        columns = [[column[row] for row in columns[0]] for column in columns]
    if not all(isinstance(each, list) and len(each) == len(columns[0]) for each in columns):
        return []
    return [dict(zip(document, row, strict=True)) for row in zip(*columns, strict=True)]


class ParseError(ValueError):
    """Text that is not the JSON or YAML that it should be. Lines count from 1."""

    def __init__(self, problem: str, hint: str, line: int | None = None) -> None:
        super().__init__(f"{problem}. {hint}")
        self.problem, self.hint, self.line = problem, hint, line


def repeated_key(key: str, line: int | None) -> ParseError:
    return ParseError(f"the key '{key}' appears twice", "Keep one, or join their values.", line)
