"""Reading server-sent events."""

import re
from collections.abc import Iterator

_LINE_END = re.compile(rb"\r\n|\r|\n")


class EventParser:
    """Turns chunks of bytes, cut anywhere, into (name, data) pairs."""

    def __init__(self) -> None:
        self._line = bytearray()
        self._after_return = False
        self._name = ""
        self._data: list[str] = []

    def feed(self, chunk: bytes) -> Iterator[tuple[str, str]]:
        if not chunk:
            return
        rest = chunk.removeprefix(b"\n") if self._after_return else chunk
        self._after_return = chunk.endswith(b"\r")
        *ended, unended = _LINE_END.split(rest)
        for piece in ended:
            line = (self._line + piece).decode("utf-8-sig", "replace")
            self._line.clear()
            if line:
                self._read_field(line)
            elif self._data or self._name:
                yield self._name, "\n".join(self._data)
                self._name, self._data = "", []
        self._line += unended

    def _read_field(self, line: str) -> None:
        field, _, value = line.partition(":")
        if field == "data":
            self._data.append(value.removeprefix(" "))
        elif field == "event":
            self._name = value.strip()
