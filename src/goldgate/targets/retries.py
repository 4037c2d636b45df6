"""Sending a request again, when the service is known to have done no work for it."""

import asyncio
import time
from collections.abc import Awaitable, Callable

from goldgate._util.backoff import backoff, jittered
from goldgate.core.errors import TargetError
from goldgate.core.run import Run
from goldgate.targets.timeouts import time_left

_FIRST_WAIT = 0.25
_LONGEST_WAIT = 20.0


class NotServedError(TargetError):
    """The service did no work for the request, so sending it again is safe."""

    def __init__(self, problem: str, *, wait: float = 0.0, most_tries: int | None = None) -> None:
        super().__init__(problem)
        self.wait = wait
        self.most_tries = most_tries


async def with_back_off(exchange: Callable[[], Awaitable[Run]]) -> Run:
    """The run's latency is that of the try which was served."""
    tried = 0
    while True:
        tried += 1
        started = time.perf_counter()
        try:
            run = await exchange()
        except NotServedError as refusal:
            wait = jittered(backoff(tried, _FIRST_WAIT, _LONGEST_WAIT), at_least=refusal.wait)
            if tried == refusal.most_tries:
                raise
            if wait >= time_left():
                raise TargetError(
                    f"{refusal} Waiting {wait:.1f} s after try {tried} would time out."
                ) from None
            await asyncio.sleep(wait)
        else:
            run.latency = time.perf_counter() - started
            return run
