"""The process in which a worker runs one suite's target. It ends when its input does."""

import asyncio
import contextlib
import os
import pickle
import shutil
import sys
import threading
from pathlib import Path
from typing import BinaryIO

from goldgate._util.concurrency import GRACE_SECONDS, run_sync
from goldgate._util.user_code_guard import exit_now, running_user_code
from goldgate.cluster.messages import BundledFile, SuiteBundle
from goldgate.core.context import RunContext, set_context
from goldgate.core.errors import GoldgateError
from goldgate.suite import Suite
from goldgate.targets import Driver

_Order = tuple[int, bytes]


class _Host:
    """Answers each numbered order, of which the first is the setup."""

    def __init__(self, scratch: Path) -> None:
        self._scratch = scratch
        self._orders: asyncio.Queue[_Order | None] = asyncio.Queue()
        # Whatever the target reads or prints must not touch the pipes that carry the orders.
        self._input: BinaryIO = os.fdopen(os.dup(0), "rb")
        self._output: BinaryIO = os.fdopen(os.dup(1), "wb")
        os.dup2(os.open(os.devnull, os.O_RDONLY), 0)
        os.dup2(2, 1)

    async def serve(self) -> None:
        loop = asyncio.get_running_loop()
        threading.Thread(target=self._listen, args=(loop,), daemon=True).start()
        if (order := await self._orders.get()) is None:
            return
        with contextlib.ExitStack() as stack:
            try:
                setup: SuiteBundle = pickle.loads(order[1])
                suite = _suite(setup, self._scratch)
                stack.enter_context(suite.model_access())
                driver = suite.driver(setup.cases)
            except GoldgateError as error:
                self._answer(order[0], error)
                return
            with running_user_code():
                await self._serve_runs(driver, order[0])

    async def _serve_runs(self, driver: Driver, number: int) -> None:
        loop = asyncio.get_running_loop()
        async with contextlib.aclosing(driver):
            self._answer(number, None)
            playing: set[asyncio.Task[None]] = set()
            while order := await self._orders.get():
                task = loop.create_task(self._run_case(driver, *order))
                playing.add(task)
                task.add_done_callback(playing.discard)
            for task in playing:
                task.cancel()
            if playing:
                await asyncio.wait(playing, timeout=GRACE_SECONDS)

    def _listen(self, loop: asyncio.AbstractEventLoop) -> None:
        with contextlib.suppress(RuntimeError):  # the loop has closed
            with contextlib.suppress(EOFError, OSError, pickle.UnpicklingError):
                while True:
                    loop.call_soon_threadsafe(self._orders.put_nowait, pickle.load(self._input))
            loop.call_soon_threadsafe(self._orders.put_nowait, None)
        # The worker may be dead, so nobody else would end a target that hangs.
        threading.Event().wait(GRACE_SECONDS + 1)
        shutil.rmtree(self._scratch, ignore_errors=True)
        exit_now(1)

    async def _run_case(self, driver: Driver, number: int, order: bytes) -> None:
        try:
            case, is_timed, traffic = pickle.loads(order)
            context = RunContext(timelines=[] if is_timed else None, traffic=traffic)
            context.replay = "passthrough"
            set_context(context)
            # An id made here is new even when Dask repeats a task whose worker was lost.
            run = await driver.run(case, os.urandom(16).hex())
            self._answer(number, (run, context.timelines, traffic))
        except GoldgateError as error:
            self._answer(number, error)
        except Exception as error:  # Unanswered, the run would be awaited for ever.
            self._answer(number, GoldgateError(f"a worker crashed with {type(error).__name__}"))

    def _answer(self, number: int, answer: object) -> None:
        message = pickle.dumps((number, pickle.dumps(answer)))
        with contextlib.suppress(OSError):  # the worker is gone
            self._output.write(message)
            self._output.flush()


def _suite(setup: SuiteBundle, scratch: Path) -> Suite:
    for name, value in setup.variables.items():
        if value is None:
            os.environ.pop(name, None)
        else:
            os.environ[name] = value
    sys.path[:] = dict.fromkeys([*setup.import_path, *sys.path])
    folder = setup.folder
    if setup.entries is not None:
        _unpack(setup.entries, folder := scratch)
        os.chdir(folder)
    return Suite(setup.written, folder, setup.path)


def _unpack(entries: list[BundledFile], folder: Path) -> None:
    for name, mode, content in entries:
        if content is None:
            (folder / name).mkdir()
        else:
            (folder / name).write_bytes(content)
            (folder / name).chmod(mode)


if __name__ == "__main__":
    try:
        run_sync(_Host(Path(sys.argv[1])).serve())
    finally:
        shutil.rmtree(sys.argv[1], ignore_errors=True)
