"""What the processes of one test session share: a suite's budget and its concurrency."""

import asyncio
import contextlib
import itertools
from collections.abc import AsyncIterator, Iterable
from pathlib import Path

from goldgate.core.results import Outcome
from goldgate.files.locks import try_lock

POLL_SECONDS = 0.02


class SharedLimits:
    """With no folder there is only this process."""

    def __init__(self, folder: Path | None) -> None:
        self._folder = folder
        self._runs, self._cost = 0, 0.0
        self._bytes_read = 0
        if folder:
            folder.mkdir(parents=True, exist_ok=True)

    @contextlib.asynccontextmanager
    async def turn(self, at_once: int) -> AsyncIterator[int]:
        """Wait until a run may start, and say how many this process may then make at once."""
        if self._folder is None:
            yield at_once
            return
        for slot in itertools.cycle(range(at_once)):
            with contextlib.ExitStack() as held:
                if try_lock(self._folder / f"{slot}.lock", held):
                    yield 1
                    return
            if slot == at_once - 1:
                await asyncio.sleep(POLL_SECONDS)

    def spend(self, outcomes: Iterable[Outcome]) -> None:
        costs = [outcome.cost or 0.0 for outcome in outcomes]
        if self._folder is None:
            self._count(costs)
            return
        with (self._folder / "spent").open("ab", buffering=0) as ledger:
            ledger.write("".join(f"{cost}\n" for cost in costs).encode())

    def spent(self) -> tuple[int, float]:
        """The runs that have ended in any process, and their cost."""
        if self._folder:
            with (self._folder / "spent").open("a+b") as ledger:
                ledger.seek(self._bytes_read)
                lines = [line for line in ledger if line.endswith(b"\n")]
            self._bytes_read += sum(map(len, lines))
            self._count([float(line) for line in lines])
        return self._runs, self._cost

    def _count(self, costs: list[float]) -> None:
        self._runs += len(costs)
        self._cost += sum(costs)
