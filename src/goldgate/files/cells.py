"""Lists, mappings and flags inside a table's cells. Each parser raises ValueError with a hint."""

import ast
import contextlib
import json
import re
import warnings
from typing import Any

from goldgate.files.json_text import parse_json
from goldgate.files.parsed_values import ParseError, is_too_deep

_FLAGS = {
    **dict.fromkeys(["yes", "y", "true", "t", "1", "1.0", "on", "x", "✓", "✔"], True),
    **dict.fromkeys(["no", "n", "false", "f", "0", "0.0", "off", "-", ""], False),
    # Excel writes TRUE and FALSE in the language that it runs in.
    **dict.fromkeys(["wahr", "vrai", "verdadero", "verdadeiro", "vero", "waar"], True),
    **dict.fromkeys(["falsch", "faux", "falso", "onwaar"], False),
}
_STRING = re.compile(r"""('(?:[^'\\]++|\\.)*+'|"(?:[^"\\]++|\\.)*+")(\s+(?=['"]))?""", re.DOTALL)
# Such as "[1] Smith, 2020" or "{name} is here": the bracket closes, and prose follows.
_BRACKETED_PROSE = re.compile(r"""[\[{][^\[\]{}"'“‘]*[\]}]\s*[^\s,\]}]""")
# A Markdown table's rule, two of its rows, or code's "or".
_BARS_AS_TEXT = re.compile(
    r"\| ?:?-{2,}+:? ?\||^ ?:?-{3,}+:? ?\||^ *+\|[^\n]*\| *\r?\n *\|| \|\| ", re.MULTILINE
)
_NEEDS_ESCAPES = re.compile(r"[\x00-\x08\x0b-\x1f\ud800-\udfff\ufffe\uffff]|_x[0-9A-Fa-f]{4}_")
_NUMBER = re.compile(r"[-+][0-9.,]+")
_FORMULA_STARTS = ("=", "+", "-", "@")


def header_key(header: str) -> str:
    """`Expected Facts`, `expected-facts` and `expectedFacts` are all `expected_facts`."""
    words = re.sub(r"(?<=[a-z])(?=[A-Z])", " ", header.strip().strip("\ufeff\u200b"))
    return re.sub(r"[\s-]+", "_", words.strip().lower())


def parse_flag(value: object) -> bool:
    flag = _FLAGS.get(str(value).strip().lower())
    if flag is None:
        raise ValueError(f"'{value}' is neither yes nor no. Write yes or no.")
    return flag


def parse_list_cell(text: str) -> list[Any]:
    """JSON, else a Python literal, else items separated by `|`. A Markdown table is one item."""
    text = text.strip()
    if text.startswith(("[", "{")) and not _BRACKETED_PROSE.match(text):
        value = parse_structure(text)
        return value if isinstance(value, list) else [value]
    if text.startswith(('"', "('", '("')):
        with contextlib.suppress(ValueError):
            value = parse_structure(text)
            return value if isinstance(value, list) else [value]
    if _BARS_AS_TEXT.search(text):
        return [text]
    return [item for part in text.split("|") if (item := part.strip())]


def parse_structure(text: str) -> Any:
    """JSON, else a Python literal, which is parsed and never run."""
    try:
        return parse_json(text)
    except ParseError as error:
        if "not valid JSON" not in error.problem:
            raise
        try:
            return _python_literal(text)
        except (ValueError, SyntaxError, TypeError, RecursionError, MemoryError):
            hint = 'Use straight double quotes, as in ["a", "b"] or {"key": "value"}.'
            raise ParseError(error.problem, hint) from None


def _python_literal(text: str) -> Any:
    # NumPy prints ['a' 'b'], which Python would silently join into one item.
    text = _STRING.sub(lambda found: f"{found[1]}," if found[2] else found[1], text)
    with warnings.catch_warnings(action="ignore"):
        value = json.loads(json.dumps(ast.literal_eval(text), default=_set_as_list))
    if is_too_deep(value):
        raise RecursionError
    return value


def _set_as_list(value: Any) -> list[Any]:
    if not isinstance(value, set):
        raise TypeError
    return sorted(value)


def protect_cell(text: str) -> str:
    """A cell that no spreadsheet runs as a formula, and that `read_table` reads back exactly."""
    is_formula = text.startswith(_FORMULA_STARTS) and not _NUMBER.fullmatch(text)
    cell = "'" + text if is_formula else text
    if not text or _NEEDS_ESCAPES.search(text) or unprotect_cell(cell.strip()) != text:
        return "'" + json.dumps(text).replace("_x", r"\u005fx")
    return cell


def unprotect_cell(cell: str) -> str:
    if cell.startswith("'\"") and cell.endswith('"'):
        with contextlib.suppress(ValueError):
            return str(json.loads(cell[1:]))
    is_guarded = cell.startswith("'") and cell[1:].startswith(_FORMULA_STARTS)
    # In "'-v' means verbose" the apostrophe opens a quotation.
    return cell[1:] if is_guarded and not re.match(r"'[^\s'(]*'(\s|$)", cell) else cell
