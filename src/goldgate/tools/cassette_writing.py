"""Adding conversations to a cassette that other threads and processes may be adding to."""

import threading
from collections import deque
from collections.abc import Sequence
from pathlib import Path
from typing import NamedTuple

from goldgate.core.errors import Fault, InputError
from goldgate.files import write_atomically
from goldgate.files.locks import locked
from goldgate.files.text import MAX_BYTES
from goldgate.tools.cassette import (
    Conversation,
    StoredTool,
    cassette_text,
    part_text,
    read_cassette,
)
from goldgate.tools.drift import differences


class Entry(NamedTuple):
    identity: str
    query: str
    text: str

    @classmethod
    def of(cls, conversation: Conversation) -> "Entry":
        return cls(conversation.identity(), conversation.query, part_text(conversation))


class CassetteWriter:
    """A conversation replaces an earlier one that asked the same. Every other is kept."""

    def __init__(self, path: Path) -> None:
        self._path = path
        self._lock = threading.Lock()
        self._waiting: deque[tuple[Entry, str | None]] = deque()
        self._entries: dict[str, Entry] = {}
        self._tools: list[StoredTool] | None = None
        self._seen: tuple[int, ...] | None = None
        if path.exists():
            read_cassette(path)  # whatever else the file is, it must not be overwritten

    def add(self, entry: Entry, replacing: str | None) -> None:
        self._waiting.append((entry, replacing))

    def save(self, tools: Sequence[StoredTool]) -> None:
        """One write serves all who were waiting for it. Raises InputError if the tools differ."""
        with self._lock:
            if not self._waiting and self._tools == tools and self._seen == self._stamp():
                return
            with locked(self._path):
                self._refresh()
                self._require_same(tools)
                self._write(list(tools))

    def _refresh(self) -> None:
        if (stamp := self._stamp()) == self._seen:
            return
        self._tools, self._entries = None, {}
        if stamp is not None:
            cassette = read_cassette(self._path)
            self._tools = cassette.tools
            self._entries = {each.identity: each for each in map(Entry.of, cassette.conversations)}
        self._seen = stamp

    def _require_same(self, tools: Sequence[StoredTool]) -> None:
        if self._tools is not None and (drift := differences(self._tools, tools)):
            problem = f"the tools have changed since this cassette was recorded ({drift[0]})"
            hint = "Delete it to record afresh, or record to another file."
            raise InputError(Fault(problem, hint, self._path))

    def _write(self, tools: list[StoredTool]) -> None:
        taken, entries = list(self._waiting.copy()), dict(self._entries)
        for entry, replacing in taken:
            entries.pop(replacing or "", None)
            if entries.get(entry.identity) != entry:  # an unchanged one keeps its place
                entries.pop(entry.identity, None)
                entries[entry.identity] = entry
        # By query, so that the order in which runs ended leaves no trace in a diff.
        ordered = sorted(entries.values(), key=lambda each: each.query)
        text = cassette_text([*map(part_text, tools)], [each.text for each in ordered])
        data = text.encode(errors="backslashreplace")
        if len(data) > MAX_BYTES:
            problem = f"the cassette would be over {MAX_BYTES >> 20} MB"
            raise InputError(Fault(problem, "Record fewer cases to each file.", self._path))
        write_atomically(self._path, data)
        # Only now, so that after a failed write everyone who was waiting hears of it.
        for _ in taken:
            self._waiting.popleft()
        self._tools, self._entries, self._seen = tools, entries, self._stamp()

    def _stamp(self) -> tuple[int, ...] | None:
        try:
            status = self._path.stat()
        except FileNotFoundError:
            return None
        return status.st_ino, status.st_mtime_ns, status.st_size
