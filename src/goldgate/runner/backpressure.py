"""Keeping slow scoring and runs in flight apart, since they share one loop and one GIL."""

import asyncio
import contextlib
from collections.abc import Coroutine
from typing import Any

from goldgate._util.event_loop_lag import (
    NOTICEABLE_SECONDS,
    LoopStalls,
    ScoringTime,
    scoring_time,
    timed_steps,
)
from goldgate.core.results import Outcome

SLOW_SHARE = 0.1
"""Of a run's latency. Waiting costs throughput, which a smaller error is not worth."""
SHORTEST_PATIENCE = 0.25
INSTANT_SECONDS = 0.001
"""A target as quick as this never waited, so nothing can come between its start and end."""
_DECAY = 0.8


class _Count:
    def __init__(self) -> None:
        self.value = 0
        self._is_zero = asyncio.Event()

    def lower(self) -> None:
        self.value -= 1
        if not self.value:
            self._is_zero.set()

    async def wait_for_zero(self, seconds: float) -> None:
        self._is_zero.clear()
        with contextlib.suppress(TimeoutError):
            async with asyncio.timeout(seconds):
                await self._is_zero.wait()


class ScoringWaits:
    """While scoring is slow, or not yet timed, it waits for the runs in flight, and they for it.

    Each wait is bounded, so that a hung run keeps no finished one from the journal.
    """

    def __init__(self, concurrency: int) -> None:
        self.stalls = LoopStalls()
        self._concurrency = concurrency
        self.running, self._scoring = _Count(), _Count()
        self._busy = 0.0
        self._is_slow = True

    @property
    def _patience(self) -> float:
        return max(SHORTEST_PATIENCE, self._busy / SLOW_SHARE)

    @property
    def holds_runs_back(self) -> bool:
        return self._is_slow and self._scoring.value > 0

    async def wait_for_scoring(self) -> None:
        await self._scoring.wait_for_zero(self._patience + self._busy * self._concurrency)

    async def score(self, work: Coroutine[Any, Any, Outcome], latency: float | None) -> Outcome:
        self._scoring.value += 1
        spent = ScoringTime(self.stalls)
        token = scoring_time.set(spent)
        try:
            if self._is_slow and self.running.value and (latency or 0) >= INSTANT_SECONDS:
                # A finished run was paid for, so Ctrl-C must not lose it here.
                with contextlib.suppress(asyncio.CancelledError):
                    await self.running.wait_for_zero(self._patience)
            return await timed_steps(work, spent)
        finally:
            scoring_time.reset(token)
            self._busy = max(spent.busy, self._busy * _DECAY)
            self._is_slow = self._busy > max(NOTICEABLE_SECONDS, SLOW_SHARE * (latency or 0))
            self._scoring.lower()
