"""Changes to a file that leave the rest of it as its owner saved it."""

from collections.abc import Iterable
from pathlib import Path
from typing import NamedTuple

from goldgate.core.errors import Fault, InputError
from goldgate.files.encoding import SAVE_AS_UTF8, Encoding


class Splice(NamedTuple):
    """Put `text` in place of what lies between two offsets."""

    start: int
    end: int
    text: str


def apply_splices(text: str, splices: Iterable[Splice]) -> str:
    parts, offset = [], 0
    for splice in sorted(splices, key=lambda each: each.start):
        parts += [text[offset : splice.start], splice.text]
        offset = splice.end
    return "".join([*parts, text[offset:]])


def line_ending(text: str) -> str:
    """The last one, since those inside a table's cells may differ from those between its rows."""
    last = max(text.rfind("\n"), text.rfind("\r"))
    if last < 0:
        return "\n"
    return "\r\n" if text.endswith("\r\n", 0, last + 1) else text[last]


def append_lines(text: str, lines: Iterable[str]) -> str:
    end = line_ending(text)
    added = "".join(line + end for line in lines)
    return text + end + added if added and text[-1:] not in "\r\n" else text + added


def encode_for_file(text: str, encoding: Encoding, path: Path) -> bytes:
    try:
        return encoding.encode(text)
    except UnicodeEncodeError as error:
        problem = f"the file's encoding cannot hold {text[error.start]!r}"
        raise InputError(Fault(problem, SAVE_AS_UTF8, path)) from None
