"""Calling the user's code under a time limit that holds even if it ignores cancellation."""

import asyncio
import inspect
from collections.abc import Callable, Coroutine
from typing import Any, TypeVar

from goldgate.core.threads import in_thread

_Result = TypeVar("_Result")

_abandoned: set[asyncio.Task[Any]] = set()


class TimeLimitError(Exception):
    """Not TimeoutError, which the work itself may raise."""


async def call_async(function: Callable[..., Any], *args: Any) -> Any:
    """A plain function runs on a thread, so that it can be left behind and blocks nothing."""
    if any(map(inspect.iscoroutinefunction, (function, type(function).__call__))):
        returned = function(*args)
    else:
        returned = await in_thread(function, *args)
    return await returned if inspect.isawaitable(returned) else returned


async def with_timeout(seconds: float, work: Coroutine[Any, Any, _Result]) -> _Result:
    """Unlike `asyncio.wait_for`, this does not wait for late work to agree to end."""
    task = asyncio.create_task(work)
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
