"""Locks between processes. The system frees those of a process that is killed."""

from collections.abc import Iterator
from contextlib import ExitStack, contextmanager, suppress
from pathlib import Path


def try_lock(lock_file: Path, held: ExitStack, *, wait: bool = False) -> bool:
    """Hold the lock until `held` closes, or return False if another has it."""
    from filelock import FileLock, Timeout

    try:
        held.enter_context(FileLock(lock_file, blocking=wait, thread_local=False))
    except Timeout:
        return False
    except OSError:  # where there can be no lock, nobody is kept waiting
        return True
    # Removed while it is still held, so that whoever waits for it starts on a new file.
    held.callback(_remove, lock_file)
    return True


@contextmanager
def locked(path: Path) -> Iterator[None]:
    """Wait for sole use of a file that each write replaces, and so cannot itself be locked."""
    path = path.resolve()
    with ExitStack() as held:
        try_lock(path.with_name(f".{path.name[:100]}.lock"), held, wait=True)
        yield


def _remove(path: Path) -> None:
    with suppress(OSError):
        path.unlink()
