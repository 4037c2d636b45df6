"""What runs in a Dask worker: starting a suite's host, and passing messages to and from it."""

import itertools
import os
import pickle
import queue
import shutil
import signal
import subprocess
import sys
import tempfile
import threading
import time
from collections import deque
from collections.abc import Callable
from concurrent.futures import Future
from contextlib import suppress
from importlib import metadata
from typing import IO, Any, cast

from goldgate._util.concurrency import GRACE_SECONDS, in_thread
from goldgate.cluster.messages import HostRequest, Reply, decrypt, encrypt_reply
from goldgate.core.errors import Fault, InputError

IDLE_SECONDS = 600
"""A caller that is killed cannot stop its hosts. One that was only slow starts them again."""

_LINES_KEPT = 2000
_LONGEST_LINE = 2**14

# By session and worker, as several workers may share a process.
_hosts: dict[tuple[str, str], "_HostProcess"] = {}


async def start_host(opening: HostRequest, dask_worker: Any) -> bytes:
    """The sealed reply, once the target is built or has failed to be."""
    if (own := metadata.version("goldgate")) != opening.version:
        problem = f"the worker {dask_worker.address} has Goldgate {own}, not {opening.version}"
        raise InputError(Fault(problem, "Install the same version on every worker."))
    name = opening.session, dask_worker.address
    host = _hosts.get(name)
    if host is None or not host.is_open:
        host = _hosts[name] = _HostProcess(name, opening, dask_worker.local_directory)
    return await in_thread(host.ready.result)


def run_case(session: str, order: bytes) -> tuple[str, bytes | None]:
    """The task: this worker's address, and the sealed reply unless it has no host yet."""
    from distributed import get_worker

    address = get_worker().address
    host = _hosts.get((session, address))
    asked = host and host.ask(decrypt(host.key, order))
    return address, asked.result() if asked else None


async def stop_host(session: str, dask_worker: Any) -> bytes | None:
    host = _hosts.get((session, dask_worker.address))
    if host is None:
        return None
    host.close()
    return await in_thread(host.ended.result)


class _HostProcess:
    """Every order gets a reply, if only that the process has ended."""

    def __init__(self, name: tuple[str, str], opening: HostRequest, parent_folder: str) -> None:
        self.key = opening.key
        self.is_open = True
        self.ready: Future[bytes] = Future()
        self.ended: Future[bytes] = Future()
        self._name = name
        self._lock = threading.RLock()
        self._numbers = itertools.count(1)
        self._waiting = {0: self.ready}
        self._last_used = time.monotonic()
        self._printed: deque[bytes] = deque(maxlen=_LINES_KEPT)
        self._scratch = tempfile.mkdtemp(prefix="goldgate-", dir=parent_folder)
        self._process = subprocess.Popen(
            [sys.executable, "-P", "-u", "-m", "goldgate.cluster.worker_subprocess", self._scratch],
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            stderr=subprocess.PIPE,
            start_new_session=True,
        )
        # One thread does all the writing, so that a host that does not read blocks no other.
        self._outbox: queue.SimpleQueue[bytes | None] = queue.SimpleQueue()
        self._outbox.put(pickle.dumps((0, opening.setup)))
        self._readers = [_started(self._read_answers), _started(self._read_printed)]
        _started(self._write_orders)
        _started(self._await_end)

    def ask(self, order: bytes) -> Future[bytes] | None:
        with self._lock:
            if not self.is_open:
                return None
            number = next(self._numbers)
            asked = self._waiting[number] = Future[bytes]()
            self._outbox.put(pickle.dumps((number, order)))
        return asked

    def close(self) -> None:
        with self._lock:
            self.is_open = False
            self._outbox.put(None)

    def _write_orders(self) -> None:
        with suppress(OSError), cast(IO[bytes], self._process.stdin) as pipe:
            while order := self._outbox.get():
                pipe.write(order)
                pipe.flush()

    def _read_answers(self) -> None:
        pipe = cast(IO[bytes], self._process.stdout)
        with pipe, suppress(EOFError, pickle.UnpicklingError):
            while True:
                number, answer = pickle.load(pipe)
                with self._lock:
                    self._last_used = time.monotonic()
                    if asked := self._waiting.pop(number, None):
                        asked.set_result(self._reply(answer))
        self.close()

    def _read_printed(self) -> None:
        """It goes to the caller, and never to the worker's log, as it may hold a secret."""
        with cast(IO[bytes], self._process.stderr) as pipe:
            while line := pipe.readline(_LONGEST_LINE):
                self._printed.append(line)

    def _await_end(self) -> None:
        _started(self._watch)
        self._process.wait()
        self.close()
        self._kill()  # what the target left behind would hold the pipes open
        for reader in self._readers:
            reader.join(GRACE_SECONDS / 2)
        shutil.rmtree(self._scratch, ignore_errors=True)
        with self._lock:
            if _hosts.get(self._name) is self:
                del _hosts[self._name]
            for asked in (*self._waiting.values(), self.ended):
                asked.set_result(self._reply(None))
            self._waiting.clear()

    def _watch(self) -> None:
        while self.is_open:
            time.sleep(1)
            with self._lock:
                if not self._waiting and time.monotonic() - self._last_used > IDLE_SECONDS:
                    self.close()
        try:
            self.ended.result(GRACE_SECONDS + 1)
        except TimeoutError:
            self._kill()

    def _kill(self) -> None:
        with suppress(ProcessLookupError, PermissionError):
            if sys.platform == "win32":
                self._process.kill()
            else:
                os.killpg(self._process.pid, signal.SIGKILL)

    def _reply(self, answer: bytes | None) -> bytes:
        lines = [self._printed.popleft() for _ in range(len(self._printed))]
        printed = b"".join(lines).decode(errors="replace")
        return encrypt_reply(self.key, Reply(answer, self._process.returncode, printed))


def _started(work: Callable[[], None]) -> threading.Thread:
    thread = threading.Thread(target=work, name="goldgate-host", daemon=True)
    thread.start()
    return thread
