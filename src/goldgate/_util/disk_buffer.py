"""A place on disk for what is too much to keep in memory."""

import pickle
import tempfile
from typing import Any

from goldgate.core.errors import GoldgateError

_IN_MEMORY = 16 * 2**20


class DiskBuffer:
    """The file has no name, so only this process can read it, and nothing outlives it."""

    def __init__(self) -> None:
        self._file = tempfile.SpooledTemporaryFile(_IN_MEMORY)  # noqa: SIM115
        self._size = 0

    def put(self, value: Any) -> int:
        """The ticket that gets the value back. All is put before any is got."""
        ticket = self._size
        try:
            self._size += self._file.write(pickle.dumps(value, pickle.HIGHEST_PROTOCOL))
        except OSError as error:
            problem = f"cannot write to {tempfile.gettempdir()}: {error.strerror}"
            raise GoldgateError(f"{problem}. Make room there, or set TMPDIR.") from error
        return ticket

    def get(self, ticket: int) -> Any:
        self._file.seek(ticket)
        return pickle.load(self._file)

    def close(self) -> None:
        self._file.close()
