"""JSON, YAML and JSON Lines files, with faults that name their line."""

import bisect
import io
import re
from collections.abc import Iterator, Sequence
from functools import lru_cache
from pathlib import Path
from typing import Any, BinaryIO

from goldgate.core.errors import Fault, InputError
from goldgate.files.encoding import decode, decode_lines, default_encoding, is_wide
from goldgate.files.json_text import members, parse_json, root_offset
from goldgate.files.parsed_values import ParseError
from goldgate.files.text import MAX_BYTES, open_file, read_text

JSON_LINES_SUFFIXES = (".jsonl", ".ndjson")
YAML_SUFFIXES = (".yaml", ".yml")
_MAX_BAD_LINES = 1000

Children = dict[str | int, tuple[int, Any]]


def read_document(path: Path | str) -> Any:
    """A file's value. JSON Lines give a list, whatever the file is called; empty gives None."""
    path = Path(path)
    if path.suffix.lower() in JSON_LINES_SUFFIXES:
        return [value for _, value in read_json_lines(path)]
    text = read_text(path)
    try:
        match document_format(path, text):
            case "yaml":
                from goldgate.files.yaml_text import parse_yaml

                return parse_yaml(text)
            case "jsonl":
                return [value for _, value in _parse_lines(text_lines(text), path)]
        return parse_json(text) if text and not text.isspace() else None
    except ParseError as error:
        raise InputError(_fault(error, path, error.line)) from None


def document_format(path: Path, text: str) -> str:
    """One of "json", "jsonl" and "yaml"."""
    suffix = path.suffix.lower()
    if suffix in JSON_LINES_SUFFIXES:
        return "jsonl"
    if suffix in YAML_SUFFIXES or (suffix != ".json" and not re.match(r"\s*[\[{]", text)):
        return "yaml"
    first = re.match(r"\s*+(\{[^\n]*+)\n\s*+\{", text)
    return "jsonl" if first and first[1].rstrip().endswith("}") else "json"


def read_json_lines(path: Path | str) -> Iterator[tuple[int, Any]]:
    """Stream (line, value). Bad lines are raised together, after the good ones are yielded."""
    return _parse_lines(_stream_lines(Path(path)), Path(path))


def text_lines(text: str) -> Iterator[str]:
    """Lines with their ends. `str.splitlines` would also break at characters that JSON allows."""
    return iter(io.StringIO(text, newline=""))


def _stream_lines(path: Path) -> Iterator[str]:
    with open_file(path) as file:
        line = file.readline(MAX_BYTES)
        if is_wide(line) or b"\r" in line.rstrip():
            data = line + file.read(MAX_BYTES)
            if len(data) >= MAX_BYTES:
                raise _too_long(path)
            yield from text_lines(decode(data, path)[0])
        else:
            yield from decode_lines(_bounded_lines(line, file, path), path)


def _bounded_lines(line: bytes, file: BinaryIO, path: Path) -> Iterator[bytes]:
    while line:
        if len(line) == MAX_BYTES:
            raise _too_long(path)
        yield line
        line = file.readline(MAX_BYTES)


def _too_long(path: Path) -> InputError:
    problem = f"over {MAX_BYTES >> 20} MB would have to be read at once"
    return InputError(Fault(problem, "Split the file.", path))


def _parse_lines(lines: Iterator[str], path: Path) -> Iterator[tuple[int, Any]]:
    faults: list[Fault] = []
    for number, line in enumerate(lines, 1):
        if not (line := line.lstrip("\ufeff").rstrip()):
            continue
        try:
            value = parse_json(line)
        except ParseError as error:
            if line in ("[", "{"):
                hint = "Put each value on one line, or name the file .json."
                fault = Fault("this value spans several lines", hint, path, f"line {number}")
                raise InputError(*faults, fault) from None
            faults.append(_fault(error, path, number))
            if len(faults) == _MAX_BAD_LINES:
                break
        else:
            yield number, value
    if faults:
        raise InputError(*faults)


def _fault(error: ParseError, path: Path, line: int | None) -> Fault:
    return Fault(error.problem, error.hint, path, f"line {line}" if line else None)


def line_of(path: Path | str, keys: Sequence[str | int]) -> int | None:
    """The line of a nested key, or of the nearest thing around it that the file does hold."""
    try:
        status = Path(path).stat()
        if not Path(path).is_file():
            return None
        return _outline(Path(path).resolve(), status.st_mtime_ns, status.st_size).line_of(keys)
    except (OSError, InputError, ValueError, IndexError, RecursionError):
        return None


class _Outline:
    """Where a document's values are, worked out only as far as it is asked."""

    def __init__(self, path: Path) -> None:
        with default_encoding():  # whoever read the file has warned of a guess, if it made one
            self.text = read_text(path)
        self.format = document_format(path, self.text)
        self.line_starts = [0, *(end.end() for end in re.finditer(r"\r\n?|\n", self.text))]
        self.known: dict[tuple[str | int, ...], Children] = {}

    def line_of(self, keys: Sequence[str | int]) -> int | None:
        line, node = None, None
        for depth, key in enumerate(keys):
            above = tuple(keys[:depth])
            if above not in self.known:
                self.known[above] = self.children(node)
            if key not in self.known[above]:
                break
            line, node = self.known[above][key]
        return line

    def children(self, node: Any) -> Children:
        """Those of the root when `node` is None."""
        if self.format == "yaml":
            from goldgate.files.yaml_text import child_nodes, compose

            return child_nodes(node or compose(self.text))
        if self.format == "jsonl" and node is None:
            starts = [line.start() for line in re.finditer(r"\S[^\r\n]*", self.text)]
            return {index: (self.line_at(start), start) for index, start in enumerate(starts)}
        entries = members(self.text, root_offset(self.text) if node is None else node)
        return {each.key: (self.line_at(each.start), each.value_start) for each in entries}

    def line_at(self, offset: int) -> int:
        return bisect.bisect(self.line_starts, offset)


@lru_cache(maxsize=1)
def _outline(path: Path, modified: int, size: int) -> _Outline:
    """A file's faults come together, so its outline is kept until the file changes."""
    return _Outline(path)
