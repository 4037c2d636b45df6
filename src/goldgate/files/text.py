"""Text in whatever encoding it was saved in, and writes that never leave half a file."""

import contextlib
import os
import stat
from collections.abc import Iterator
from pathlib import Path
from typing import BinaryIO

from goldgate.core.errors import Fault, InputError, did_you_mean
from goldgate.files.encoding import Encoding, decode

MAX_BYTES = 512 * 2**20


@contextlib.contextmanager
def open_file(path: Path) -> Iterator[BinaryIO]:
    """Open for reading; whatever goes wrong is the user's to fix."""
    if path.is_dir():
        raise InputError(Fault("this is a folder", "Name a file in it.", path))
    try:
        with path.open("rb") as file:
            yield file
    except FileNotFoundError:
        near = did_you_mean(path.name, (other.name for other in path.parent.glob("*")))
        hint = near if near.endswith("?") else "Check the path."
        raise InputError(Fault("there is no such file", hint, path)) from None
    except OSError as error:
        problem = f"the file cannot be read ({error.strerror})"
        raise InputError(Fault(problem, "Check its path and permissions.", path)) from None


def read_bytes(path: Path) -> bytes:
    with open_file(path) as file:
        status = os.fstat(file.fileno())
        # A pipe or a device reports no size, so the read itself is bounded.
        size = status.st_size if stat.S_ISREG(status.st_mode) else MAX_BYTES
        if size > MAX_BYTES or len(data := file.read(size + 1)) > MAX_BYTES:
            raise InputError(Fault(f"the file is over {MAX_BYTES >> 20} MB", "Split it.", path))
    return data


def read_text(path: Path | str) -> str:
    """A file's text, without its byte-order mark and with its line ends as they are."""
    return read_encoded(Path(path))[0]


def read_encoded(path: Path) -> tuple[str, Encoding]:
    return decode(read_bytes(path), path)


def write_atomically(path: Path | str, content: str | bytes) -> None:
    """Replace a file whole or not at all, keeping its mode and any link that points to it."""
    target = Path(os.path.realpath(path))
    data = content.encode(errors="backslashreplace") if isinstance(content, str) else content
    if target.is_dir():
        raise InputError(Fault("this is a folder", "Name a file to write.", path))
    if Path(path).exists() and not Path(path).is_file():
        Path(path).write_bytes(data)  # a pipe or a device must be written to, never replaced
        return
    target.parent.mkdir(parents=True, exist_ok=True)
    draft = target.with_name(f".{target.name[:100]}.{os.urandom(4).hex()}.tmp")
    try:
        with draft.open("xb") as file:
            with contextlib.suppress(FileNotFoundError):
                draft.chmod(stat.S_IMODE(target.stat().st_mode))
            file.write(data)
            file.flush()
            os.fsync(file.fileno())
        draft.replace(target)
    except OSError as error:
        raise OSError(error.errno, error.strerror, str(path)) from error
    finally:
        draft.unlink(missing_ok=True)
