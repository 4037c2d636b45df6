"""Crossing between sync and async code, and calling the user's code under a time limit."""

import asyncio
import atexit
import contextlib
import contextvars
import inspect
import os
import queue
import signal
import threading
from collections.abc import Callable, Coroutine, Iterator
from typing import Any, TypeVar

from goldgate._util.event_loop_lag import counted, counted_on_thread

_Result = TypeVar("_Result")

IDLE_SECONDS = 30


class _Worker:
    """A daemon thread that does jobs in order, and ends after idling in the pool."""

    def __init__(self) -> None:
        self.jobs: queue.SimpleQueue[Callable[[], None]] = queue.SimpleQueue()
        threading.Thread(target=self._work, name="goldgate-worker", daemon=True).start()

    def _work(self) -> None:
        while True:
            try:
                self.jobs.get(timeout=IDLE_SECONDS)()
            except queue.Empty:
                with contextlib.suppress(ValueError):  # not in the pool: someone holds it
                    _idle.remove(self)
                    return


_idle: list[_Worker] = []
if hasattr(os, "register_at_fork"):
    os.register_at_fork(after_in_child=_idle.clear)


class DedicatedThread:
    """One thread and one set of context variables, for calls that belong together."""

    def __init__(self) -> None:
        try:
            self._worker = _idle.pop()
        except IndexError:
            self._worker = _Worker()
        self.context = contextvars.copy_context()
        self._asked = 0
        self._done = 0

    @property
    def busy(self) -> bool:
        """True while a call has not returned, so that another would wait behind it."""
        return self._done < self._asked

    async def __aenter__(self) -> "DedicatedThread":
        return self

    async def __aexit__(self, *exception: object) -> None:
        worker = self._worker
        if self.busy:
            worker.jobs.put(lambda: _idle.append(worker))
        else:
            _idle.append(worker)

    async def run(self, function: Callable[..., _Result], *args: Any) -> _Result:
        """Call `function` on the thread, raising whatever it raises."""
        loop = asyncio.get_running_loop()
        # The exception travels as a value: a future refuses StopIteration.
        ended: asyncio.Future[tuple[Any, BaseException | None]] = loop.create_future()

        def settle(ending: tuple[Any, BaseException | None]) -> None:
            if not ended.done():
                ended.set_result(ending)

        def job() -> None:
            ending: tuple[Any, BaseException | None]
            try:
                ending = self.context.run(function, *args), None
            except BaseException as error:
                ending = None, error
            self._done += 1
            with contextlib.suppress(RuntimeError):  # the loop has closed since
                loop.call_soon_threadsafe(settle, ending)

        self._asked += 1
        self._worker.jobs.put(job)
        result: _Result
        result, error = await ended
        if error is not None:
            raise error
        return result


def dedicated_thread() -> DedicatedThread:
    """Use as `async with own_thread() as thread: await thread.run(...)`."""
    return DedicatedThread()


async def in_thread(function: Callable[..., _Result], *args: Any) -> _Result:
    """Call a blocking function without blocking the loop. Cancelling abandons the call."""
    async with dedicated_thread() as thread:
        return await thread.run(function, *args)


GRACE_SECONDS = 5.0
"""How long cancelled work may take to clean up before it is abandoned."""
LAST_SECONDS = 0.5
"""How long tasks that the target left behind may take to end."""


def run_sync(work: Coroutine[Any, Any, _Result]) -> _Result:
    """Like `asyncio.run`, but it works inside a running loop and never waits on a hung task."""
    return run_on(asyncio.new_event_loop(), work, is_last=True)


class _SharedLoop:
    """A client made at import keeps its connections on the loop that first used it."""

    def __init__(self) -> None:
        self.forget()

    def forget(self) -> None:
        self._loop: asyncio.AbstractEventLoop | None = None
        self._in_use = threading.Lock()

    def run(self, work: Coroutine[Any, Any, _Result]) -> _Result:
        """`run_sync`, on one loop for the whole process. A call made meanwhile gets its own."""
        in_use = self._in_use
        if not in_use.acquire(blocking=False):
            return run_sync(work)
        try:
            if self._loop is None or self._loop.is_running():  # A second Ctrl-C left it so.
                self._loop = asyncio.new_event_loop()
            return run_on(self._loop, work)
        finally:
            in_use.release()

    def close(self) -> None:
        if self._loop and not self._loop.is_running():
            _close(self._loop)


_shared_loop = _SharedLoop()
run_on_shared_loop = _shared_loop.run
atexit.register(_shared_loop.close)
if hasattr(os, "register_at_fork"):
    os.register_at_fork(after_in_child=_shared_loop.forget)


def run_on(
    loop: asyncio.AbstractEventLoop, work: Coroutine[Any, Any, _Result], *, is_last: bool = False
) -> _Result:
    """For work that comes in pieces and shares connections. The last piece closes the loop."""
    task = loop.create_task(work)
    try:
        asyncio.get_running_loop()
    except RuntimeError:
        in_running_loop = False
    else:
        in_running_loop = True
    with _cancelled_by_interrupt(task) as interrupts:
        if in_running_loop:
            helper = threading.Thread(
                target=contextvars.copy_context().run, args=(_drive, task, is_last), daemon=True
            )
            helper.start()
            helper.join()
        else:
            _drive(task, is_last)
    if interrupts and (not task.done() or task.cancelled()):
        raise KeyboardInterrupt
    return task.result()


def _drive(task: asyncio.Task[Any], is_last: bool) -> None:
    loop = task.get_loop()
    asyncio.set_event_loop(loop)
    task.add_done_callback(lambda _: loop.stop())
    try:
        while not task.done():
            # A task of the target's that calls sys.exit() ends itself, not the suite.
            with contextlib.suppress(SystemExit):
                loop.run_forever()
    finally:
        task.cancel()  # It is unfinished only if a signal's handler raised.
        if is_last:
            _close(loop)
        asyncio.set_event_loop(None)


def _close(loop: asyncio.AbstractEventLoop) -> None:
    try:
        left = asyncio.all_tasks(loop)
        for task in left:
            task.cancel()
        left.add(loop.create_task(loop.shutdown_asyncgens()))
        with contextlib.suppress(RuntimeError):  # stopped early, as the main task ended
            loop.run_until_complete(asyncio.wait(left, timeout=LAST_SECONDS))
    finally:
        # Abandoned tasks have been reported as errors already; the loop need not complain.
        loop.set_exception_handler(lambda *_: None)
        loop.close()


@contextlib.contextmanager
def _cancelled_by_interrupt(task: asyncio.Task[Any]) -> Iterator[list[int]]:
    """The first Ctrl-C cancels the work so that it can clean up; a second does not wait."""
    interrupts: list[int] = []
    if (
        threading.current_thread() is not threading.main_thread()
        or signal.getsignal(signal.SIGINT) is not signal.default_int_handler
    ):
        yield interrupts
        return

    def interrupt(number: int, frame: object) -> None:
        interrupts.append(number)
        if len(interrupts) > 1 or task.done():
            raise KeyboardInterrupt
        task.get_loop().call_soon_threadsafe(task.cancel)

    signal.signal(signal.SIGINT, interrupt)
    try:
        yield interrupts
    finally:
        signal.signal(signal.SIGINT, signal.default_int_handler)


_abandoned: set[asyncio.Task[Any]] = set()


class TimeLimitError(Exception):
    """Not TimeoutError, which the work itself may raise."""


async def call_async(function: Callable[..., Any], *args: Any) -> Any:
    """A plain function runs on a thread, so that it can be left behind and blocks nothing."""
    if any(map(inspect.iscoroutinefunction, (function, type(function).__call__))):
        returned = function(*args)
    else:
        returned = await in_thread(counted_on_thread, function, *args)
    return await returned if inspect.isawaitable(returned) else returned


async def with_timeout(seconds: float, work: Coroutine[Any, Any, _Result]) -> _Result:
    """Unlike `asyncio.wait_for`, this does not wait for late work to agree to end."""
    task = asyncio.create_task(counted(work))
    try:
        await asyncio.sleep(0)  # work that never waits is done by now, and needs no timer
        if not task.done():
            await asyncio.wait([task], timeout=seconds)
    finally:
        if late := not task.done():
            abandon(task)
    if late:
        raise TimeLimitError(f"no answer within {seconds:g} s")
    if task.cancelled():  # by its own code, which must not pass for the caller's cancellation
        raise RuntimeError("the work was cancelled from inside")
    return task.result()


def abandon(task: asyncio.Task[Any]) -> None:
    """Cancel a task, and keep it from the garbage collector for as long as it goes on."""
    task.cancel()
    _abandoned.add(task)
    task.add_done_callback(_forget)


def _forget(task: asyncio.Task[Any]) -> None:
    _abandoned.discard(task)
    if not task.cancelled():
        task.exception()
