"""From bytes to text: Unicode, the encoding that was named, or a guess with a warning."""

import codecs
import io
import itertools
import json
import re
from collections.abc import Iterable, Iterator
from contextlib import contextmanager, suppress
from contextvars import ContextVar
from dataclasses import dataclass, field
from pathlib import Path

from goldgate.core.errors import Fault, InputError

SAVE_AS_UTF8 = "Save it as UTF-8."
NAME_IT = "Save it as UTF-8, or name its encoding with `encoding:` or --encoding."

_CANDIDATES = (
    *("utf-8", "utf-16-le", "utf-16-be", "utf-32-le", "utf-32-be"),
    *("cp1252", "cp1251", "cp932", "gb18030", "cp949"),
)
# A few accents among ASCII score below this in every encoding, and Western is then the likeliest.
_LEAST_CONFIDENCE = 0.15
# UTF-32 comes first, because its little-endian mark starts with UTF-16's.
_MARKS = {
    codecs.BOM_UTF32_LE: "utf-32-le",
    codecs.BOM_UTF32_BE: "utf-32-be",
    codecs.BOM_UTF8: "utf-8",
    codecs.BOM_UTF16_LE: "utf-16-le",
    codecs.BOM_UTF16_BE: "utf-16-be",
}
_LINES_SAMPLED = 200
_QUOTED_AROUND = 60


@dataclass(frozen=True, slots=True)
class Encoding:
    """How a file was saved, so that an edit can save it the same way."""

    codec: str = "utf-8"
    mark: bytes = b""

    def encode(self, text: str) -> bytes:
        return self.mark + text.encode(self.codec)


@dataclass(frozen=True, slots=True)
class _Settings:
    key: str | None = None
    flag: str | None = None
    warnings: dict[str, str] = field(default_factory=dict)


_settings: ContextVar[_Settings | None] = ContextVar("encoding", default=None)


@contextmanager
def default_encoding(name: str | None = None) -> Iterator[dict[str, str]]:
    """Read files that are not Unicode as `name`, and collect a warning for each that is guessed.

    A command reads several files, its own UTF-8 ones among them, so Unicode stays Unicode.
    """
    with _using(_Settings(flag=name and _checked(name))) as settings:
        yield settings.warnings


@contextmanager
def named_encoding(name: str | None) -> Iterator[dict[str, str]]:
    """Read files as a suite's `encoding` key says. Yields any warnings that no caller collects."""
    unclaimed: dict[str, str] = {}
    outer = _settings.get() or _Settings(warnings=unclaimed)
    with _using(_Settings(name and _checked(name), outer.flag, outer.warnings)):
        yield unclaimed


@contextmanager
def _using(settings: _Settings) -> Iterator[_Settings]:
    token = _settings.set(settings)
    try:
        yield settings
    finally:
        _settings.reset(token)


def codec_name(name: str) -> str:
    """Python's name for an encoding of text, or ValueError."""
    with suppress(LookupError, ValueError, TypeError):
        "a".encode(name)  # refuses codecs such as base64
        if (found := codecs.lookup(name).name) not in (
            "idna",
            "punycode",
        ) and "escape" not in found:
            return found.removesuffix("-sig")
    raise ValueError(f"there is no encoding '{name}'. Use a name such as cp1252 or shift_jis")


def _checked(name: str) -> str:
    try:
        return codec_name(name)
    except ValueError as error:
        raise InputError(Fault(str(error))) from None


def is_wide(head: bytes) -> bool:
    """Whether a file starts as UTF-16 or UTF-32 do, whose lines cannot be split as bytes."""
    return b"\0" in head[:4096] or head.startswith((codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE))


def decode(data: bytes, path: Path) -> tuple[str, Encoding]:
    settings = _settings.get() or _Settings()
    mark = next((mark for mark in _MARKS if data.startswith(mark)), b"")
    codec = _MARKS.get(mark) or _codec_of(data, settings)
    text = _decoded(data.removeprefix(mark), codec, path)
    _warn(settings, text, codec, path)
    return text, Encoding(codec, mark)


def decode_lines(lines: Iterable[bytes], path: Path) -> Iterator[str]:
    """Streams. The first lines that are not ASCII decide for the rest, unless they are UTF-8."""
    settings, rest = _settings.get() or _Settings(), iter(lines)
    codec, sampled = "utf-8", list[bytes]()
    for number in itertools.count(1):
        if (line := sampled.pop(0) if sampled else next(rest, None)) is None:
            return
        if number == 1 and line.startswith(codecs.BOM_UTF8):
            settings = _Settings(key="utf-8")
        is_named = settings.key or (settings.flag and codec != "utf-8")
        if not is_named and (text := _as_utf8(line)) is not None:
            yield text
            continue
        if codec == "utf-8":
            sampled += itertools.islice(rest, 0 if settings.key else _LINES_SAMPLED - len(sampled))
            codec = _codec_of(b"".join([line, *sampled]), settings)
        text = _decoded(line, codec, path, number)
        _warn(settings, text, codec, path, number)
        yield text


def _as_utf8(data: bytes) -> str | None:
    try:
        return data.decode()
    except UnicodeDecodeError:
        return None


def _codec_of(data: bytes, settings: _Settings) -> str:
    if settings.key:
        return _with_byte_order(settings.key)
    is_utf8 = b"\0" not in data and (data.isascii() or _as_utf8(data) is not None)
    # ASCII is also the named encoding, which an edit must then be written in.
    if settings.flag and (not is_utf8 or (data.isascii() and settings.flag[:3] != "utf")):
        return _with_byte_order(settings.flag)
    # UTF-16 and UTF-32 show in the zeros of a first ASCII character, where chardet needs prose.
    if (unicode := json.detect_encoding(data)) != "utf-8" or is_utf8:
        return unicode.removesuffix("-sig")
    import chardet

    # Unpadded, a header that starts with BM is a bitmap, and a last é is UTF-8 that was cut off.
    data = data if b"\0" in data else b"\n%b\n" % data
    guess = chardet.detect(
        data, include_encodings=_CANDIDATES, max_bytes=len(data), compat_names=False
    )
    return (guess["encoding"] or "utf-8") if guess["confidence"] >= _LEAST_CONFIDENCE else "cp1252"


def _with_byte_order(codec: str) -> str:
    """Python would add a mark on writing, which this file does not have."""
    return f"{codec}-le" if codec in ("utf-16", "utf-32") else codec


def _decoded(data: bytes, codec: str, path: Path, first_line: int = 1) -> str:
    try:
        text = data.decode(codec)
    except UnicodeDecodeError as error:
        line = first_line + data[: error.start].decode(codec, "replace").count("\n")
        problem = f"the byte 0x{data[error.start]:02X} is not text in {codec}"
        raise InputError(Fault(problem, NAME_IT, path, f"line {line}")) from None
    if "\0" in text:
        raise InputError(Fault("this is not a text file", NAME_IT, path))
    return text


def _warn(settings: _Settings, text: str, codec: str, path: Path, first_line: int = 1) -> None:
    """Of a guess, and of a key that was left in place when its file was saved as UTF-8."""
    if codec.startswith("utf") or text.isascii() or str(path) in settings.warnings:
        return
    if not (settings.key or settings.flag):
        problem, hint = f"the file is not Unicode, so its encoding was guessed as {codec}", NAME_IT
    elif settings.key and _as_utf8(text.encode(codec, "replace")):
        problem, hint = (
            f"the file seems to be UTF-8, but its encoding is set to {codec}",
            "Remove the key.",
        )
    else:
        return
    for number, line in enumerate(io.StringIO(text, newline=None), first_line):
        if found := re.search(r"[^\0-\x7f]", line):
            start = max(0, found.start() - _QUOTED_AROUND)
            quote = line[start : found.end() + _QUOTED_AROUND].strip()
            settings.warnings[str(path)] = (
                f"{path}: {problem}. Line {number} reads: {quote} (Is that wrong? {hint})"
            )
            return
