"""What passes between the caller, a worker and its host. Dask may log a repr, so none has one."""

import base64
import pickle
from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING, Any, NamedTuple

if TYPE_CHECKING:
    from cryptography.fernet import Fernet

    from goldgate.core.case import Case


class BundledFile(NamedTuple):
    """A file of the suite's, or with no content a folder."""

    name: str
    mode: int
    content: bytes | None


@dataclass(frozen=True, slots=True, repr=False)
class SuiteBundle:
    """All that a host needs to build the suite's driver."""

    written: dict[str, Any]
    path: Path | None
    folder: Path
    entries: list[BundledFile] | None
    """A copy of the folder; None when the host is on this machine, and uses the folder itself."""
    import_path: list[str]
    variables: dict[str, str | None]
    cases: "list[Case]"
    """For the driver to refuse what it could not play."""


@dataclass(frozen=True, slots=True, repr=False)
class HostRequest:
    """Asks a worker for a host. It is sent outside any task, so Dask keeps no copy."""

    session: str
    key: bytes
    version: str
    setup: bytes


@dataclass(frozen=True, slots=True, repr=False)
class Reply:
    """A host's pickled answer, or else the status that it ended with."""

    answer: bytes | None
    status: int | None
    printed: str
    """What the target has written since the last reply."""


def encrypt(key: bytes, data: bytes) -> bytes:
    """Dask spills results to disk and logs arguments, and a run is not yet redacted.

    This keeps them unreadable there. It does not stand in for TLS: the key crosses the same wire.
    """
    return _cipher(key).encrypt(data)


def decrypt(key: bytes, sealed: bytes) -> bytes:
    return _cipher(key).decrypt(sealed)


def encrypt_reply(key: bytes, reply: Reply) -> bytes:
    return encrypt(key, pickle.dumps(reply))


def _cipher(key: bytes) -> "Fernet":
    """From a key of 32 random bytes."""
    from cryptography.fernet import Fernet

    return Fernet(base64.urlsafe_b64encode(key))
