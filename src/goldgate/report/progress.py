"""Progress on standard error, for a person watching."""

import contextlib
import os
import sys
from collections import Counter
from collections.abc import Callable, Iterator
from typing import TYPE_CHECKING

from goldgate.core.results import Outcome
from goldgate.report.escape import for_terminal
from goldgate.runner.scheduler import Progress

if TYPE_CHECKING:
    import rich.progress


class _Warnings(Progress):
    def warn(self, warning: str) -> None:
        print(for_terminal(f"Warning: {warning}"), file=sys.stderr, flush=True)


class _Bar(_Warnings):
    def __init__(self, display: "rich.progress.Progress") -> None:
        self._display = display
        self._task = display.add_task("", total=None, trouble="")
        self._statuses: Counter[str] = Counter()

    def begin(self, label: str, runs: int) -> None:
        self._statuses.clear()
        self._display.reset(self._task, total=runs, description=label, trouble="")

    def advance(self, outcome: Outcome) -> None:
        self._statuses[outcome.status] += 1
        trouble = f"{self._statuses['fail']} failed, {self._statuses['error']} errors"
        self._display.update(self._task, advance=1, trouble=trouble)


def _can_redraw() -> bool:
    """Whether standard error is a terminal. A notebook's `!command` has one only in name.

    Jupyter marks its kernels, and not its terminals. A kernel that something else started is
    known by the pair of values that ipykernel sets.
    """
    in_kernel = "JPY_PARENT_PID" in os.environ or (
        (os.environ.get("TERM"), os.environ.get("GIT_PAGER")) == ("xterm-color", "cat")
    )
    return sys.stderr.isatty() and not in_kernel


@contextlib.contextmanager
def progress_bar() -> Iterator[Progress]:
    """A bar on standard error when that is a terminal; logs get only warnings."""
    if not _can_redraw():
        yield _Warnings()
        return
    from rich import progress
    from rich.console import Console

    with progress.Progress(
        progress.TextColumn("{task.description}", markup=False),
        progress.BarColumn(),
        progress.MofNCompleteColumn(),
        progress.TextColumn("{task.fields[trouble]}"),
        progress.TimeRemainingColumn(),
        console=Console(stderr=True),
        transient=True,
    ) as display:
        yield _Bar(display)


@contextlib.contextmanager
def judgment_counter() -> Iterator[Callable[[int, int], None]]:
    """A count of judgments on standard error when that is a terminal; logs get nothing."""
    watched = _can_redraw()

    def write(text: str) -> None:
        if watched:
            print(f"\r{text:<40}\r", end="", file=sys.stderr, flush=True)

    try:
        yield lambda done, total: write(f"Judged {done:,} of {total:,}")
    finally:
        write("")
