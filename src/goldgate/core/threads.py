"""Running blocking code from async code.

The standard executors join their threads at exit, so one hung call would hang the process.
These threads are daemons, and one that never returns is simply left behind.
"""

import asyncio
import contextlib
import contextvars
import os
import queue
import threading
from collections.abc import Callable
from typing import Any, TypeVar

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
