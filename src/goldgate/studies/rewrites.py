"""Runs whose model requests a study rewrites, and which count only if the rewrite took effect."""

import contextlib
from collections.abc import AsyncIterator, Collection
from dataclasses import dataclass
from typing import Protocol, cast

from goldgate.core.case import Case
from goldgate.core.context import current_context
from goldgate.core.errors import Fault, InputError
from goldgate.core.results import Results
from goldgate.core.run import Run
from goldgate.replay import ModelRequest, Recording
from goldgate.runner.scheduler import DriverProtocol
from goldgate.suite import Suite

HOW_TO_BE_SEEN = (
    "The agent must call its model over HTTP, and a command or a service must take the provider's"
    " base URL from the environment"
)


class CheckedRewrite(Protocol):
    """Serves one run."""

    def __call__(self, request: ModelRequest, /) -> ModelRequest: ...

    def problem(self, answered: Recording) -> str | None:
        """Why the run says nothing of the change, given the calls that a model answered."""


@dataclass(frozen=True, slots=True)
class RewriteGuard:
    """Makes an error of each run whose `CheckedRewrite` has a problem."""

    driver: DriverProtocol

    async def run(self, case: Case, run_id: str) -> Run:
        run = await self.driver.run(case, run_id)
        capture = current_context().traffic
        if capture and capture.rewrite and not run.error:
            run.error = cast("CheckedRewrite", capture.rewrite).problem(capture.captured)
        return run


@contextlib.asynccontextmanager
async def guarded_driver(suite: Suite, cases: Collection[Case]) -> AsyncIterator[DriverProtocol]:
    async with contextlib.aclosing(suite.driver(cases)) as driver:
        yield RewriteGuard(driver)


def with_capture(suite: Suite, flag: str) -> Suite:
    """The suite with its model traffic captured, whether or not it has `replay`."""
    if suite.replay_mode == "offline":
        problem = f"{flag} calls a model, and the suite's `replay` is offline"
        raise InputError(Fault(problem, "Remove its `mode`.", suite.path))
    return suite if suite.replay_mode else suite.overridden(replay=True)


def unattributed_calls(results: Results) -> str | None:
    """Such calls escape the rewrite, and any of the runs may have made them."""
    if any(each.traffic and each.traffic.unattributed_calls for each in results.outcomes):
        return (
            "some model calls could be tied to no run, and so were sent unchanged. A service must"
            " pass on the header x-goldgate-run, and a shared thread needs each run's context"
        )
    return None
