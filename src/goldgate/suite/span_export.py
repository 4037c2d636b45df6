"""A suite's runs as spans, sent on once they are scored and redacted."""

import asyncio
from dataclasses import replace

from goldgate._util.concurrency import in_thread
from goldgate.core.case import Case
from goldgate.core.context import context_with, current_context, set_context
from goldgate.core.results import Outcome
from goldgate.core.run import Run
from goldgate.runner.scheduler import DriverProtocol
from goldgate.tracing.export import Exporter
from goldgate.tracing.run_spans import run_spans
from goldgate.tracing.timeline import Timeline


class ExportingDriver:
    """A driver that notes when each part of a run happened, for `export` to tell."""

    def __init__(self, driver: DriverProtocol) -> None:
        self._driver = driver
        self._exporter = Exporter()
        self._latest: dict[object, list[Timeline]] = {}
        """By task: a run is made and then recorded by one, which makes no other meanwhile."""

    async def run(self, case: Case, run_id: str) -> Run:
        noted = self._latest[asyncio.current_task()] = [Timeline()]
        # A harness inside a check is no turn of the run's, and must not export what it read.
        set_context(replace(current_context(), timelines=[]))
        with context_with(timelines=noted):
            return await self._driver.run(case, run_id)

    def export(self, run: Run, outcome: Outcome) -> None:
        self._exporter.export(run_spans(run, outcome, self._latest.pop(asyncio.current_task())))

    async def aclose(self) -> None:
        await in_thread(self._exporter.close)
