"""A client of the cluster that the user named, or of one that lasts for a run."""

import logging
import math
import re
from collections.abc import AsyncIterator
from contextlib import AsyncExitStack, asynccontextmanager
from typing import Any

from goldgate._util.imports import import_extra
from goldgate.core.errors import Fault, InputError, describe_exception

LOCAL = "local"
CONNECT_SECONDS = 10

_LOOPBACK = "127.0.0.1"
_FORMS = "Give `local`, or a scheduler's address such as tcp://10.0.0.5:8786."
_LOCAL_CONFIG = {
    # Dask always opens an HTTP port, which with no routes serves nothing.
    "distributed.scheduler.http.routes": [],
    "distributed.worker.http.routes": [],
    "distributed.worker.profile.enabled": False,
}


@asynccontextmanager
async def dask_client(address: str, runs_at_once: int) -> AsyncIterator[Any]:
    distributed = import_extra("distributed", "dask", "--cluster")
    import_extra("cryptography", "dask", "--cluster")
    import dask

    async with AsyncExitStack() as stack:
        if address == LOCAL:
            stack.enter_context(dask.config.set(_LOCAL_CONFIG))
            cluster = await stack.enter_async_context(_local_cluster(distributed, runs_at_once))
            address = cluster.scheduler_address
        elif not re.fullmatch(r"(\w+://)?(\[[\w:.%]+\]|[\w.-]+):\d{1,5}", address):
            raise InputError(Fault(f"--cluster '{address}' is not an address", _FORMS))
        try:
            client = distributed.Client(
                address, asynchronous=True, set_as_default=False, timeout=CONNECT_SECONDS
            )
            await stack.enter_async_context(client)
        except (OSError, ValueError, TypeError, RuntimeError) as error:
            problem = f"no Dask scheduler was reached at {address} ({describe_exception(error)})"
            raise InputError(Fault(problem, _FORMS)) from None
        yield client


def _local_cluster(distributed: Any, runs_at_once: int) -> Any:
    """A worker for each core. Their hosts do the work, so the workers can share this process."""
    from dask.system import CPU_COUNT

    workers = min(CPU_COUNT, runs_at_once)
    return distributed.LocalCluster(
        n_workers=workers,
        threads_per_worker=math.ceil(runs_at_once / workers),
        processes=False,
        protocol="tcp://",
        host=_LOOPBACK,
        dashboard_address=None,
        scheduler_kwargs={"dashboard_address": f"{_LOOPBACK}:0"},
        memory_limit=0,
        silence_logs=logging.CRITICAL,
        asynchronous=True,
    )
