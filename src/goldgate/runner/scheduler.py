"""Making runs: a bounded number at once, within a budget."""

import asyncio
import os
from collections.abc import Iterator, Sequence
from typing import Annotated, NamedTuple, Protocol

from pydantic import BaseModel, ConfigDict, Field

from goldgate._util.concurrency import GRACE_SECONDS
from goldgate._util.event_loop_lag import loop_stalls
from goldgate._util.user_code_guard import running_user_code
from goldgate.core.budget import cost_reached
from goldgate.core.case import Case
from goldgate.core.errors import FatalTargetError
from goldgate.core.results import Outcome, Phase
from goldgate.core.run import Run
from goldgate.runner.backpressure import ScoringWaits
from goldgate.runner.recorder import Recorder, Replay


class Budget(BaseModel):
    """No run starts once either limit is reached. Runs in flight finish."""

    model_config = ConfigDict(extra="forbid", defer_build=True)

    runs: Annotated[int, Field(ge=1)] | None = None
    cost: Annotated[float, Field(gt=0, allow_inf_nan=False)] | None = None


class Job(NamedTuple):
    case: Case
    attempt: int
    phase: Phase = "planned"
    replay: Replay | None = None
    """Without it, the run is wholly live."""


class DriverProtocol(Protocol):
    async def run(self, case: Case, run_id: str) -> Run: ...


class Progress:
    """Hears how the work is going. This one ignores it."""

    def warn(self, warning: str) -> None:
        """Of something that may be worth stopping for, before any run is paid for."""

    def begin(self, label: str, runs: int) -> None: ...

    def advance(self, outcome: Outcome) -> None: ...


class Scheduler:
    """Runs batches of jobs. Runs resumed from a journal count against the budget too."""

    def __init__(
        self,
        driver: DriverProtocol,
        recorder: Recorder,
        budget: Budget,
        concurrency: int,
        progress: Progress,
    ) -> None:
        self._driver = driver
        self._recorder = recorder
        self._budget = budget
        self._concurrency = concurrency
        self._progress = progress
        self._waits = ScoringWaits(concurrency)
        self.results = recorder.results
        self._started = len(self.results.outcomes)
        self._spent = sum(outcome.cost or 0 for outcome in self.results.outcomes)

    def charge(self, runs: int, cost: float) -> None:
        """Count against the budget what was spent elsewhere."""
        self._started += runs
        self._spent += cost

    @property
    def runs_left(self) -> int | None:
        """How many more runs the budget allows, at the mean cost so far; None if unlimited."""
        limits = []
        if self._budget.runs is not None:
            limits.append(self._budget.runs - self._started)
        if self._budget.cost is not None and self._spent:
            limits.append(int((self._budget.cost - self._spent) / (self._spent / self._started)))
        return max(0, min(limits)) if limits else None

    async def run(self, jobs: Sequence[Job], label: str) -> None:
        """Run the jobs, or as many as can be; `results.stopped` says why the rest were not."""
        if not jobs:
            return
        self._progress.begin(label, len(jobs))
        with running_user_code():
            await self._run_all(jobs)

    async def _run_all(self, jobs: Sequence[Job]) -> None:
        self._recorder.redactor.refresh()
        waiting = iter(jobs)
        count = min(self._concurrency, len(jobs))
        workers = [asyncio.create_task(self._work(waiting)) for _ in range(count)]
        try:
            await asyncio.wait(workers, return_when=asyncio.FIRST_EXCEPTION)
        finally:
            for worker in workers:
                worker.cancel()
            await asyncio.wait(workers, timeout=GRACE_SECONDS)
            errors = [w.exception() for w in workers if w.done() and not w.cancelled()]
        for error in errors:
            if error:
                raise error

    async def _work(self, waiting: Iterator[Job]) -> None:
        worker = asyncio.current_task()
        waits = self._waits
        loop_stalls.set(waits.stalls)
        for case, attempt, phase, replay in waiting:
            if worker and worker.cancelling():
                return
            if waits.holds_runs_back:
                await waits.wait_for_scoring()
            if self.results.stopped:
                return
            if spent := self._spent_budget():
                # Reruns that the budget cuts short leave the gate to say `inconclusive`.
                self.results.stopped = spent if phase == "planned" else None
                return
            self._started += 1
            self._recorder.begin(replay)
            waits.running.value += 1
            try:
                run = await self._driver.run(case, os.urandom(16).hex())
            except FatalTargetError as error:
                self._recorder.redactor.refresh()
                self.results.stopped = self._recorder.redactor.text(str(error))
                return
            finally:
                waits.running.lower()
            outcome = await waits.score(
                self._recorder.record(case, run, attempt, phase), run.latency
            )
            self._spent += outcome.cost or 0
            self._progress.advance(outcome)

    def _spent_budget(self) -> str | None:
        if self._budget.runs is not None and self._started >= self._budget.runs:
            return f"the budget of {self._budget.runs} runs is spent"
        return cost_reached(self._budget.cost, self._spent)
