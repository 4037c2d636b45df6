"""The scheduler's driver, when runs are made by a cluster's workers."""

import asyncio
import os
import pickle
import signal
import sys
import time
from collections.abc import AsyncIterator, Awaitable, Callable, Collection
from contextlib import aclosing, asynccontextmanager, suppress
from dataclasses import replace
from importlib import metadata
from typing import Any

from goldgate._util.concurrency import GRACE_SECONDS
from goldgate._util.secrets import Secrets
from goldgate.cluster import worker
from goldgate.cluster.bundle import bundle_suite
from goldgate.cluster.client import LOCAL, dask_client
from goldgate.cluster.messages import HostRequest, Reply, SuiteBundle, decrypt, encrypt
from goldgate.core.case import Case
from goldgate.core.context import current_context
from goldgate.core.errors import (
    FatalTargetError,
    Fault,
    GoldgateError,
    InputError,
    describe_exception,
)
from goldgate.core.run import Run
from goldgate.suite import Suite

WORKER_WAIT_SECONDS = 60.0
MOST_KILLS = 3

_MOST_SUBMISSIONS = 30
_LOOK_SECONDS = 5.0
_KILLED = (-signal.SIGTERM, -getattr(signal, "SIGKILL", signal.SIGTERM))
"""A host that ends so was ended from outside. Any other end is the target's own doing."""


class _KilledError(Exception):
    """The host was killed before it answered."""


@asynccontextmanager
async def cluster_driver(
    address: str, warn: Callable[[str], None], suite: Suite, cases: Collection[Case]
) -> AsyncIterator["ClusterDriver"]:
    """What a worker cannot build is an InputError, before any run is made."""
    at_once = suite.settings.runs_at_once
    setup = bundle_suite(suite, cases, warn, in_place=address == LOCAL)
    async with (
        dask_client(address, at_once) as client,
        aclosing(ClusterDriver(client, setup, warn)) as driver,
    ):
        await driver.start(at_once)
        yield driver


class ClusterDriver:
    """One task for each run. The caller's scheduler decides how many exist at once."""

    def __init__(self, client: Any, setup: SuiteBundle, warn: Callable[[str], None]) -> None:
        self._client = client
        self._warn = warn
        self._is_copied = setup.entries is not None
        self._secrets = Secrets({name: value or "" for name, value in setup.variables.items()})
        self._opening = HostRequest(
            os.urandom(8).hex(), os.urandom(32), metadata.version("goldgate"), pickle.dumps(setup)
        )
        self._starts: dict[str, asyncio.Task[None]] = {}

    async def start(self, at_once: int) -> None:
        """Others are started when a run first reaches them."""
        addresses = await self._workers()
        await asyncio.gather(*map(self._have_host, addresses[:at_once]))

    async def run(self, case: Case, run_id: str) -> Run:
        """`run_id` is unused: a run that is made again must not take up a half-done session."""
        from distributed import KilledWorker

        noted, asked = current_context().timelines, current_context().traffic
        order = encrypt(self._opening.key, pickle.dumps((case, noted is not None, asked)))
        for _ in range(MOST_KILLS):
            try:
                run, turns, heard = self._answer(await self._run_case(order))
            except _KilledError:
                self._warn(f"the process running case {case.id} was killed")
            except KilledWorker:  # Dask has itself tried it on several
                break
            except InputError as error:
                raise FatalTargetError(str(error)) from None
            else:
                if noted is not None:
                    noted += turns
                if asked:
                    asked.traffic, asked.captured = heard.traffic, heard.captured
                made: Run = run
                return made
        return Run(query=case.query, error="every process that took this run was killed")

    async def aclose(self) -> None:
        for start in self._starts.values():
            start.cancel()
        # Hosts that are not reached end once they have been idle.
        with suppress(Exception):
            async with asyncio.timeout(2 * GRACE_SECONDS):
                alive = self._starts.keys() & await self._client.nthreads()
                replies = await self._client.run(
                    worker.stop_host, self._opening.session, workers=[*alive], on_error="ignore"
                )
                for sealed in filter(None, replies.values()):
                    self._heard(sealed)

    async def _run_case(self, order: bytes) -> bytes:
        prefer: dict[str, Any] = {}
        for _ in range(_MOST_SUBMISSIONS):
            address, sealed = await self._watched(self._task(order, prefer))
            if sealed is not None:
                return bytes(sealed)
            await self._have_host(address)
            prefer = {"workers": [address], "allow_other_workers": True}
        raise FatalTargetError("the workers lose the target as soon as they have loaded it")

    async def _task(self, order: bytes, prefer: dict[str, Any]) -> Any:
        from distributed import KilledWorker

        name, session = f"goldgate-{os.urandom(16).hex()}", self._opening.session
        try:
            return await self._client.submit(worker.run_case, session, order, key=name, **prefer)
        except KilledWorker:
            raise
        except Exception as error:
            raise _lost(error) from None

    async def _have_host(self, address: str) -> None:
        if address not in self._starts or self._starts[address].done():
            self._starts[address] = asyncio.create_task(self._start_host(address))
        await asyncio.shield(self._starts[address])

    async def _start_host(self, address: str) -> None:
        """A worker that dies meanwhile is left for Dask to notice."""
        try:
            replies = await self._client.run(
                worker.start_host, self._opening, workers=[address], on_error="return"
            )
        except Exception as error:
            raise _lost(error) from None
        reply = replies[address]
        if isinstance(reply, GoldgateError):
            raise reply
        if isinstance(reply, Exception):
            if address not in await self._workers() or _is_disconnection(reply):
                return
            problem = f"the worker {address} cannot run Goldgate ({describe_exception(reply)})"
            raise InputError(Fault(problem, "Install Goldgate and its `dask` extra there."))
        try:
            self._answer(reply)
        except _KilledError:
            return
        except InputError as error:
            if not self._is_copied:
                raise
            where = f"on the worker {address}"
            faults = (replace(each, problem=f"{where}, {each.problem}") for each in error.faults)
            raise InputError(*faults) from None

    def _heard(self, sealed: bytes) -> Reply:
        reply: Reply = pickle.loads(decrypt(self._opening.key, sealed))
        with suppress(OSError, ValueError):  # our own standard error may be closed
            sys.stderr.write(self._secrets.mask(reply.printed))
        return reply

    def _answer(self, sealed: bytes) -> Any:
        reply = self._heard(sealed)
        if reply.answer is None and reply.status in _KILLED:
            raise _KilledError
        if reply.answer is None:
            # Trying again could turn a crash into a pass.
            raise FatalTargetError(
                f"the target ended its process on a worker, with status {reply.status}. "
                "Add --resume to go on"
            )
        answer = pickle.loads(reply.answer)
        if isinstance(answer, GoldgateError):
            raise answer
        return answer

    async def _watched(self, work: Awaitable[Any]) -> Any:
        """Dask would wait for ever for workers that are all gone."""
        task = asyncio.ensure_future(work)
        try:
            while not (await asyncio.wait([task], timeout=_LOOK_SECONDS))[0]:
                await self._workers()
            return task.result()
        finally:
            task.cancel()

    async def _workers(self) -> list[str]:
        deadline = time.monotonic() + WORKER_WAIT_SECONDS
        while time.monotonic() < deadline:
            try:
                if threads := await self._client.nthreads():
                    return list(threads)
            except Exception as error:
                raise _lost(error) from None
            await asyncio.sleep(0.2)
        raise FatalTargetError(f"the cluster has had no worker for {WORKER_WAIT_SECONDS:g} s")


def _is_disconnection(error: Exception) -> bool:
    from distributed.comm.core import CommClosedError

    return isinstance(error, CommClosedError) or "trying to connect" in str(error)


def _lost(error: BaseException) -> FatalTargetError:
    cause = getattr(error, "reason", None) or describe_exception(error)
    return FatalTargetError(f"the cluster failed ({cause}). Add --resume to go on")
