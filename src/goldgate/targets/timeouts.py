"""Bounding the time of code that may crash, hang, ignore cancellation or block the loop."""

import asyncio
import math
import signal
import threading
from collections.abc import Awaitable, Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from time import perf_counter
from types import FrameType
from typing import Any, ClassVar

from goldgate._util.concurrency import abandon
from goldgate._util.event_loop_lag import LoopStalls, loop_stalls
from goldgate.core.context import RunContext, current_context, set_context
from goldgate.core.errors import FatalTargetError
from goldgate.targets.crashes import describe_crash, user_code_location

# Programs ignore this signal by default, so one that arrives late does no harm.
_SIGNAL = getattr(signal, "SIGURG", None)


class Watchdog:
    """Calls `on_stall(seconds)` inside whatever code has held the loop for `patience` seconds."""

    _active: ClassVar[list["Watchdog"]] = []

    def __init__(self, patience: float, on_stall: Callable[[float], None]) -> None:
        self._patience = patience
        self._on_stall = on_stall
        self._stopped = threading.Event()
        self._unanswered_since: float | None = None

    def start(self) -> None:
        """Does nothing where signals cannot reach the loop, or the program uses this one."""
        if _SIGNAL is None or not _on_main_thread():
            return
        if signal.getsignal(_SIGNAL) not in (signal.SIG_DFL, Watchdog._handle):
            return
        signal.signal(_SIGNAL, Watchdog._handle)
        self._active.append(self)
        arguments = (asyncio.get_running_loop(), threading.get_ident(), _SIGNAL)
        threading.Thread(target=self._watch, args=arguments, daemon=True).start()

    def stop(self) -> None:
        self._stopped.set()
        if self in self._active:
            self._active.remove(self)
            if not self._active and _SIGNAL is not None and _on_main_thread():
                signal.signal(_SIGNAL, signal.SIG_DFL)

    def forgive(self) -> None:
        """Count the stall afresh, for the next code that holds the loop."""
        self._unanswered_since = perf_counter()

    def _watch(self, loop: asyncio.AbstractEventLoop, thread: int, number: int) -> None:
        while not self._stopped.wait(min(self._patience / 10, 0.25)):
            if self._unanswered_since is None:
                self._unanswered_since = perf_counter()
                try:
                    loop.call_soon_threadsafe(self._answer)
                except RuntimeError:  # the loop has closed
                    return
            elif loop.is_closed():
                return
            elif self._stall() >= self._patience:
                signal.pthread_kill(thread, number)

    def _answer(self) -> None:
        self._unanswered_since = None

    def _stall(self) -> float:
        since = self._unanswered_since
        return 0.0 if since is None else perf_counter() - since

    @staticmethod
    def _handle(number: int, frame: FrameType | None) -> None:
        for watchdog in Watchdog._active:
            if (stall := watchdog._stall()) >= watchdog._patience:
                watchdog._on_stall(stall)


def _on_main_thread() -> bool:
    return threading.current_thread() is threading.main_thread()


_GRACE_AFTER_TIMEOUT = 0.25


class _Interrupted(BaseException):
    """Raised inside code that blocks the loop; `except Exception` does not catch it."""


@dataclass(slots=True)
class Attempt:
    """One piece of the user's code under a deadline, and how it ended."""

    timekeeper: "TimeoutRunner"
    who: str
    context: RunContext
    """What the code sees as the current context, with this attempt added."""
    deadline: float = math.inf
    started: float = 0.0
    elapsed: float = 0.0
    timed_out: bool = False
    value: Any = None
    error: BaseException | None = None
    delay: float = 0.0
    """The most of `elapsed` that its result may have spent waiting for scoring to yield."""
    _stalls: LoopStalls | None = None
    _stalled_before: float = 0.0

    def allow(self, seconds: float) -> None:
        """Start the clock afresh."""
        self.started = self.timekeeper.now()
        self.deadline = self.started + seconds
        self._stalls = loop_stalls.get()
        self._stalled_before = self._stalls.total if self._stalls else 0.0

    def time_left(self) -> float:
        """The time for which other runs' scoring held the loop is given back."""
        stalled = self._stalls.total - self._stalled_before if self._stalls else 0.0
        return self.deadline + stalled - self.timekeeper.now()

    def finish(self) -> None:
        self.elapsed = self.timekeeper.now() - self.started
        self.timed_out |= self.time_left() < 0
        if self._stalls and self._stalls.latest and self._stalls.total > self._stalled_before:
            self.delay = self._stalls.delay(perf_counter() - self.elapsed)

    def failure(self) -> str | None:
        if not self.timed_out:
            return None if self.error is None else describe_crash(self.error, self.who)
        text = f"{self.who} timed out after {self.timekeeper.timeout:g} s"
        if self.error is not None:
            text += user_code_location(self.error)
            text += "".join(f"; {note}" for note in getattr(self.error, "__notes__", ()))
        if isinstance(self.error, _Interrupted):
            text += ", blocking the event loop. Await the slow call, or use a plain def."
        return text


def _current_attempt() -> Attempt | None:
    attempt: Attempt | None = current_context().attempt
    return attempt


def time_left() -> float:
    """Seconds until the calling target is timed out."""
    attempt = _current_attempt()
    return math.inf if attempt is None else attempt.time_left()


@contextmanager
def pause_clock() -> Iterator[None]:
    """Leave the time spent inside out of the calling target's latency and timeout."""
    attempt = _current_attempt()
    if attempt is None or attempt.deadline == math.inf:
        yield
        return
    since, deadline, attempt.deadline = attempt.timekeeper.now(), attempt.deadline, math.inf
    try:
        yield
    finally:
        waited = attempt.timekeeper.now() - since
        attempt.started += waited
        attempt.deadline = deadline + waited


class TimeoutRunner:
    """Runs each piece of work in a task of its own, which can be left behind if it hangs."""

    def __init__(self, timeout: float) -> None:
        self.timeout = timeout
        self._stalled = 0.0
        self._watchdog: Watchdog | None = None

    def now(self) -> float:
        """A clock that leaves out the time for which a hung run held up all the others."""
        return perf_counter() - self._stalled

    async def run(
        self,
        attempt: Attempt,
        seconds: float,
        work: Callable[[Any], Awaitable[Any]],
        argument: Any,
        grace: float = _GRACE_AFTER_TIMEOUT,
    ) -> None:
        """Fill in the attempt. If the caller is cancelled, the work has `grace` to clean up."""
        if self._watchdog is None:
            self._watchdog = Watchdog(self.timeout, self._interrupt)
            self._watchdog.start()
        task = asyncio.get_running_loop().create_task(_perform(attempt, seconds, work, argument))
        try:
            await asyncio.sleep(0)  # work that never waits is done by now, and needs no timer
            while not task.done() and (left := attempt.time_left()) > 0:
                await asyncio.wait([task], timeout=min(left, self.timeout))
        except asyncio.CancelledError:
            await self._cancel(task, grace)
            raise
        if not task.done():
            attempt.timed_out = True
            attempt.elapsed = self.now() - attempt.started
            await self._cancel(task, _GRACE_AFTER_TIMEOUT)
        if isinstance(attempt.error, (FatalTargetError, KeyboardInterrupt)):
            raise attempt.error

    def close(self) -> None:
        if self._watchdog is not None:
            self._watchdog.stop()
            self._watchdog = None

    async def _cancel(self, task: asyncio.Task[None], grace: float) -> None:
        abandon(task)
        await asyncio.wait([task], timeout=grace)

    def _interrupt(self, stall: float) -> None:
        """Called inside the blocking code, whose context says whose it is."""
        attempt = _current_attempt()
        if attempt is None or attempt.timekeeper is not self or attempt.time_left() > 0:
            return
        attempt.timed_out = True
        attempt.started -= stall
        self._stalled += stall
        if self._watchdog is not None:
            self._watchdog.forgive()
        raise _Interrupted


async def _perform(
    attempt: Attempt, seconds: float, work: Callable[[Any], Awaitable[Any]], argument: Any
) -> None:
    context = attempt.context.copy()
    context.attempt = attempt
    set_context(context)
    attempt.allow(seconds)
    try:
        attempt.value = await work(argument)
    except GeneratorExit:
        raise
    except BaseException as error:  # SystemExit would otherwise stop the whole loop
        attempt.error = error
    attempt.finish()
