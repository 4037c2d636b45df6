"""Keeping the user's code from changing the working directory or the exit status for Goldgate."""

import contextlib
import os
from collections.abc import Iterator
from pathlib import Path
from typing import NoReturn

EXIT_BROKEN = 3

_ENDED_EARLY = (
    b"goldgate: the target ended the process with os._exit. Make it return or raise instead."
    b" A command can go on with --resume.\n"
)

exit_now = os._exit

_guarded_processes: list[int] = []
_moved_to: dict[Path, Path] = {}
"""Where the user's code went, from each working directory that it left."""


@contextlib.contextmanager
def running_user_code() -> Iterator[None]:
    """A change of directory holds only inside these blocks, so Goldgate's paths keep their meaning.

    A path that Goldgate uses inside such a block must be absolute.
    """
    home = _working_directory()
    if home and (away := _moved_to.pop(home, None)):
        with contextlib.suppress(OSError):  # It may have been a temporary folder.
            os.chdir(away)
    guard_exit()
    try:
        yield
    finally:
        _release_exit()
        if home and (away := _working_directory()) != home:
            os.chdir(home)
            if away:
                _moved_to[home] = away


def _working_directory() -> Path | None:
    try:
        return Path.cwd()
    except FileNotFoundError:
        return None


def guard_exit() -> None:
    """Code that ends the process with `os._exit(0)` must not look like a pass to CI."""
    _guarded_processes.append(os.getpid())
    os._exit = _guarded_exit


def _release_exit() -> None:
    _guarded_processes.pop()
    if not _guarded_processes:
        os._exit = exit_now


def _guarded_exit(status: int) -> NoReturn:
    if os.getpid() in _guarded_processes:  # A forked child ends in this way as a rule.
        os.write(2, _ENDED_EARLY)
        status = EXIT_BROKEN
    exit_now(status)
