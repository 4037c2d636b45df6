"""Spans from a file: JSON in any arrangement, or protobuf, either perhaps gzipped."""

import contextlib
import gzip
import json
import re
import zlib
from collections.abc import Generator, Iterator
from itertools import chain
from pathlib import Path
from typing import Any, BinaryIO, cast

from goldgate.core.errors import Fault, InputError
from goldgate.files.encoding import decode, decode_lines, is_wide
from goldgate.files.json_text import parse_json
from goldgate.files.parsed_values import ParseError
from goldgate.files.text import MAX_BYTES, open_file
from goldgate.tracing.read.json_formats import holds_spans, parse_spans
from goldgate.tracing.read.otlp import spans_or_logs_from_protobuf
from goldgate.tracing.span import Span

Value = tuple[str, Any]
"""A JSON value or a protobuf message's bytes, after its place in the file."""

_HEAD = 2**20
_GZIP, _ZSTD = b"\x1f\x8b", b"\x28\xb5\x2f\xfd"
_SIGN = re.compile(
    rb'(?:trace_?id|resource_?(?:spans|logs|metrics)|"batches)\\*"\s*:', re.IGNORECASE
)
# CloudWatch's exports to S3 put the time before each record.
_STAMP = re.compile(r'\d{4}-\d\d-\d\dT[\d:.]+Z (?=\{")')
_OPENING = re.compile(r'^(?:\{\s*"|\[\s*\{)', re.MULTILINE)
_PRINTED_SPAN = re.compile(rb'^\{\r?\n +"name"', re.MULTILINE)
_LOGS = (".log", ".txt", ".out")
_SPACE = re.compile(r"\s*")
_VALUES_PROBED = 20
_AS_EXPORTED = "Give the file as the exporter wrote it."
_skip_value = json.JSONDecoder().raw_decode


def spans_of_file(path: Path) -> Iterator[Span] | None:
    """None for a recording of another kind."""
    if not path.is_file():
        return None
    values = _values(path)
    probed: list[Value] = []
    for place, value in values:
        probed.append((place, value))
        if isinstance(value, bytes) or holds_spans(value):
            return _spans(chain(probed, values), path)
        if len(probed) == _VALUES_PROBED:
            break
    values.close()
    with open_file(path) as file:
        if file.read(2) == _GZIP:
            raise InputError(Fault("this gzip file holds no spans", "Unpack it.", path))
    return None


def _spans(values: Iterator[Value], path: Path) -> Iterator[Span]:
    for place, value in values:
        read = spans_or_logs_from_protobuf if isinstance(value, bytes) else parse_spans
        try:
            yield from read(value)
        except ValueError as error:
            raise InputError(Fault(str(error), _AS_EXPORTED, path, place)) from None


def _values(path: Path) -> Generator[Value, None, None]:
    """Nothing, if the file's start shows no sign of a span."""
    with _unpacked(path) as file:
        head = file.read(_HEAD)
        file.seek(0)
        if head.startswith(_ZSTD):
            raise InputError(Fault("this file is packed with zstd", "Unpack it.", path))
        # Every message of spans starts with field 1 and has a field 2, whose tag no text holds.
        if b"\x12" in head and head[:1] == b"\n":
            yield "", _bounded(file.read(MAX_BYTES + 1), path)
        elif b"\x12" in head and head[0] < 0x20 and head[4:5] == b"\n":
            yield from _framed(file, path)
        elif _SIGN.search(head.replace(b"\0", b"")) and path.suffix.lower() not in (".csv", ".tsv"):
            is_plain = not is_wide(head)
            is_printed = path.suffix.lower() in _LOGS and _PRINTED_SPAN.search(head)
            in_lines = is_plain and not is_printed and _is_in_lines(head)
            yield from _lines(file, path) if in_lines else _documents(file, path)


@contextlib.contextmanager
def _unpacked(path: Path) -> Iterator[BinaryIO]:
    with open_file(path) as file:
        is_packed = file.read(2) == _GZIP
        file.seek(0)
        try:
            yield cast(BinaryIO, gzip.GzipFile(fileobj=file)) if is_packed else file
        except (gzip.BadGzipFile, EOFError, zlib.error):
            problem = "this gzip file is damaged or cut off"
            raise InputError(Fault(problem, "Export it again.", path)) from None


def _bounded(data: bytes, path: Path) -> bytes:
    if len(data) > MAX_BYTES:
        problem = f"over {MAX_BYTES >> 20} MB would have to be read at once"
        raise InputError(Fault(problem, "Split the file, or write JSON Lines.", path))
    return data


def _framed(file: BinaryIO, path: Path) -> Iterator[Value]:
    """The collector's file exporter writes each message after its length."""
    number = 0
    while prefix := file.read(4):
        number += 1
        size = int.from_bytes(prefix)
        message = file.read(size) if size <= MAX_BYTES else b""
        if len(prefix) < 4 or len(message) < size:
            raise InputError(Fault("it is cut off", "Export it again.", path, f"message {number}"))
        yield f"message {number}", message


def _is_in_lines(head: bytes) -> bool:
    first, ended, _ = head.decode("utf-8-sig", errors="replace").lstrip().partition("\n")
    first = _unstamped(first).rstrip()
    if not ended:  # one long line, which may be the first of many
        return first.startswith("{") and "}{" not in first and "\r" not in first
    try:
        return isinstance(parse_json(first), dict | list)
    except ParseError:
        return False


def _unstamped(line: str) -> str:
    stamp = _STAMP.match(line)
    return line[stamp.end() :] if stamp else line


def _lines(file: BinaryIO, path: Path) -> Iterator[Value]:
    lines = iter(lambda: _bounded(file.readline(MAX_BYTES + 1), path), b"")
    for number, text in enumerate(decode_lines(lines, path), 1):
        if line := _unstamped(text.lstrip("\ufeff").rstrip()):
            try:
                yield f"line {number}", parse_json(line)
            except ParseError:
                if number > 1 and not text.endswith("\n") and _is_unfinished(line):
                    hint = "Remove it, or wait until the exporter has finished."
                    fault = Fault("the last line is cut off", hint, path, f"line {number}")
                    raise InputError(fault) from None
                yield from _side_by_side(line, path, number)


def _is_unfinished(line: str) -> bool:
    try:
        _skip_value(line.lstrip())
    except (ValueError, RecursionError) as error:
        return isinstance(error, json.JSONDecodeError)
    return False


def _documents(file: BinaryIO, path: Path) -> Iterator[Value]:
    text = decode(_bounded(file.read(MAX_BYTES + 1), path), path)[0]
    # The console exporter's spans stand among whatever else the program printed.
    return _side_by_side(text, path, 1, among_text=path.suffix.lower() in _LOGS)


def _end_of_other_output(text: str, start: int) -> int | None:
    """A line that only starts like JSON. None if it could be a damaged span."""
    end = text.find("\n", start)
    line = text[start:end].rstrip()
    return None if end < 0 or line in ("{", "[") or _SIGN.search(line.encode()) else end


def _side_by_side(text: str, path: Path, line: int, *, among_text: bool = False) -> Iterator[Value]:
    """Values that follow one another, each on as many lines as it likes."""
    counted = end = 0
    while gap := (_OPENING.search(text, end) if among_text else _SPACE.match(text, end)):
        start = gap.start() if among_text else gap.end()
        if start == len(text):
            return
        line, counted = line + text.count("\n", counted, start), start
        try:
            end = _skip_value(text, start)[1]
        except (ValueError, RecursionError):
            end = len(text)
            if among_text and (line_end := _end_of_other_output(text, start)):
                end = line_end
                continue
        try:
            value = parse_json(text[start:end])
        except ParseError as error:
            place = f"line {line + (error.line or 1) - 1}"
            raise InputError(Fault(error.problem, error.hint, path, place)) from None
        if not among_text or holds_spans(value):
            yield f"line {line}", value
