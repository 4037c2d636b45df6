"""A real cluster of two worker processes on loopback, shared by all of these tests."""

import asyncio
import logging
import socket
import time
from collections import Counter
from functools import partial
from itertools import accumulate
from pathlib import Path

import psutil
import pytest
from distributed import Client, LocalCluster

from goldgate._util.concurrency import run_sync
from goldgate._util.serialization import to_data
from goldgate.cluster import client as cluster_client
from goldgate.cluster import driver
from goldgate.cluster.driver import cluster_driver
from goldgate.core.errors import FatalTargetError, InputError
from goldgate.recordings.results_file import read_recorded
from goldgate.suite import Selection, load_suite
from goldgate.suite.run import run_suite
from tests.project import echo_cases

pytestmark = pytest.mark.slow

SECRET = "sk-0123456789-never-on-disk"
# The ledger is the test's window on the workers. Goldgate itself reads nothing that they write.
LEDGER = """
    import os, signal, time
    from pathlib import Path

    def note(ledger, *words):
        with open(ledger, "a") as file:
            file.write(" ".join(map(str, words)) + "\\n")

    def once(ledger, name):
        try:
            Path(f"{ledger}.{name}").touch(exist_ok=False)
        except FileExistsError:
            return False
        return True
"""


@pytest.fixture(scope="module")
def cluster(tmp_path_factory):
    with (
        LocalCluster(
            n_workers=2,
            threads_per_worker=3,
            host="127.0.0.1",
            dashboard_address=None,
            scheduler_kwargs={"dashboard_address": "127.0.0.1:0"},
            local_directory=str(tmp_path_factory.mktemp("workers")),
            silence_logs=logging.INFO,
        ) as started,
        Client(started, set_as_default=False) as client,
    ):
        yield client


@pytest.fixture
def gate(cluster, project):
    cluster.wait_for_workers(2, timeout=120)
    project.write("notes.py", LEDGER)

    def gate(*, address=cluster.scheduler.address, resume=False, **settings):
        suite = load_suite(project.folder).overridden(**settings)
        source = partial(cluster_driver, address, gate.warnings.append) if address else None
        return run_sync(run_suite(suite, Selection(), resume=resume, source=source))

    gate.warnings = []
    gate.noting = partial(gate, options={"ledger": str(project.folder / ".ledger")})
    gate.ledger = lambda: [line.split() for line in project.lines(".ledger")]
    return gate


def is_running(pid):
    try:
        return psutil.Process(int(pid)).status() != psutil.STATUS_ZOMBIE
    except psutil.NoSuchProcess:
        return False


def stored(results):
    """The journal's runs and scores, without what differs from one run to the next."""
    lines = {}
    for each in read_recorded(results.path):
        each.outcome.scores.pop("latency", None)
        for run in (each.run, *each.run.turns):
            run.latency = None
        assert (each.case_id, each.outcome.attempt) not in lines
        lines[each.case_id, each.outcome.attempt] = to_data(each.run), each.outcome
    return lines


def test_results_equal_one_machines_and_the_limit_holds(gate, project):
    app = """
        from contextlib import contextmanager
        from notes import *
        from shop.stock import UNITS

        @contextmanager
        def world():
            yield {"open": True}

        def answer(query, history, ledger, sku="A1"):
            note(ledger, 1, os.getppid(), __file__)
            time.sleep(0.1)
            note(ledger, -1)
            call = {"name": "get_stock", "args": {"sku": sku}, "result": UNITS[sku]}
            return {"answer": f"{query} {len(history)} {UNITS[sku]}", "tool_calls": [call]}
    """
    cases = [
        *echo_cases(8, expected_tools=["get_stock"], expected_state={"open": True}),
        {"id": "wrong", "query": "q", "expected_facts": "43"},
        {"id": "crash", "query": "q", "inputs": {"sku": "Z"}, "expected_facts": "42"},
        {"id": "talk", "turns": ["one", "two"], "expected_facts": "two 2 42"},
    ]
    project.suite(app, cases, "fixture: app:world\nrepeats: 2\nconcurrency: 3")
    project.write("shop/units.txt", "42")
    stock = "UNITS = {'A1': open(__file__.replace('stock.py', 'units.txt')).read()}"
    project.write("shop/stock.py", stock)

    verdict, results = gate.noting()
    notes = gate.ledger()
    assert max(accumulate(int(note[0]) for note in notes)) == 3
    starts = [note for note in notes if note[0] == "1"]
    assert len({worker for _, worker, _ in starts}) == 2
    for copy in {Path(file) for _, _, file in starts}:
        assert not copy.is_relative_to(project.folder)
        assert not copy.parent.exists()

    local_verdict, local_results = gate.noting(address=None)
    assert Counter(each.status for each in results.outcomes) == {"pass": 18, "fail": 2, "error": 2}
    assert stored(results) == stored(local_results)
    assert (verdict.decision, verdict.reasons) == (local_verdict.decision, local_verdict.reasons)


def test_a_crash_stops_the_run_and_a_resume_sees_repaired_data_but_refuses_new_code(gate, project):
    app = """
        from notes import *
        from hint import CRASHES_AT

        def answer(query, ledger):
            note(ledger, query)
            if query == CRASHES_AT:
                os._exit(0)
            return query
    """
    project.suite(app, echo_cases(3), "concurrency: 1")
    hint = "CRASHES_AT = open(__file__.replace('hint.py', 'crash.txt')).read().strip()"
    project.write("hint.py", hint)
    project.write("crash.txt", "word1")
    verdict, results = gate.noting()
    assert verdict.decision == "broken"
    assert "ended its process" in results.stopped

    project.write("hint.py", "CRASHES_AT = None")
    with pytest.raises(InputError, match=r"its source: hint\.py"):
        gate.noting(resume=True)

    project.write("hint.py", hint)
    project.write("crash.txt", "nothing")
    verdict, resumed = gate.noting(resume=True)
    assert (verdict.decision, resumed.path, len(stored(resumed))) == ("pass", results.path, 3)
    assert [query for (query,) in gate.ledger()] == ["word0", "word1", "word1", "word2"]


def test_secrets_reach_the_target_but_no_disk_or_log(gate, cluster, project, monkeypatch, capfd):
    app = """
        from notes import *

        def answer(query, token):
            print("sending", token)
            files = [path for path in Path.cwd().parent.rglob("*") if path.is_file()]
            on_disk = any(token.encode() in path.read_bytes() for path in files)
            seen = [name for name in ("PASSED_ON", "KEPT_HERE") if name in os.environ]
            return f"{token} {token[::-1]} on disk: {on_disk}; sees {seen}"
    """
    facts = [SECRET[::-1], "on disk: False", "sees ['PASSED_ON']"]
    settings = "options: {token: '${SHOP_TOKEN}'}\ncluster: {env: [PASSED_ON]}"
    project.suite(app, [{"query": "a private query", "expected_facts": facts}], settings)
    project.write(".env", f"SHOP_TOKEN={SECRET}")
    project.write("server.pem", SECRET)
    for name, value in {"SHOP_TOKEN": SECRET, "PASSED_ON": "1", "KEPT_HERE": "1"}.items():
        monkeypatch.setenv(name, value)
    # Dask may log a task's arguments and spill its result.
    held, task = [], driver.ClusterDriver._task

    async def watched(self, order, prefer):
        result = await task(self, order, prefer)
        held.append(repr((order, result)))
        return result

    monkeypatch.setattr(driver.ClusterDriver, "_task", watched)
    verdict, _ = gate(concurrency=1)
    assert verdict.decision == "pass"
    assert gate.warnings == ["workers are not sent links and key files: server.pem"]
    printed, logs = capfd.readouterr().err, str(cluster.get_worker_logs())
    assert "sending ${SHOP_TOKEN}" in printed
    assert "start_host" in logs
    assert "sending" not in logs
    assert held
    for text in (printed, logs, project.stored(), *held):
        assert SECRET not in text
    assert "private query" not in "".join(held)


def test_what_a_worker_cannot_build_is_bad_input(gate, project):
    project.suite("import absent_library", echo_cases(1))
    with pytest.raises(InputError, match=r"on the worker .*absent_library"):
        gate(concurrency=1)
    assert not project.stored()


def test_killing_a_worker_and_a_host_loses_and_duplicates_nothing(gate, project):
    app = """
        from notes import *

        def answer(query, ledger, run_id):
            note(ledger, query, run_id, os.getpid())
            if query == "word6" and once(ledger, "host"):
                os.kill(os.getpid(), signal.SIGKILL)
            if query == "word14" and once(ledger, "worker"):
                os.kill(os.getppid(), signal.SIGKILL)
                time.sleep(60)
            time.sleep(0.05)
            return query
    """
    project.suite(app, echo_cases(24), "concurrency: 4")
    verdict, results = gate.noting()
    assert verdict.decision == "pass"
    assert stored(results).keys() == {(f"c{n}", 0) for n in range(24)}
    queries, run_ids, hosts = zip(*gate.ledger(), strict=True)
    calls = Counter(queries)
    assert min(calls["word6"], calls["word14"]) >= 2
    # Only the runs in flight at each kill are made again, each as a new session.
    assert len(set(run_ids)) == len(run_ids) <= 24 + 2 * 4
    assert "the process running case c6 was killed" in gate.warnings
    deadline = time.monotonic() + 30
    while any(map(is_running, set(hosts))):
        assert time.monotonic() < deadline, "a host outlived its worker or its suite"
        time.sleep(0.1)


def test_a_local_cluster_listens_on_loopback_only_and_uses_the_folder_itself(project):
    app = """
        import os, psutil

        def answer(query):
            sockets = psutil.Process(os.getppid()).net_connections()
            hosts = {each.laddr.ip for each in sockets if each.status == "LISTEN"}
            print("a line from the target")
            return f"{open('.hidden').read()} at {sorted(hosts)}"
    """
    project.suite(app, [{"query": "q", "expected_facts": "here at ['127.0.0.1']"}])
    project.write(".hidden", "here")
    done = project.run("run", "--cluster", "local", "--concurrency", "1", "--json")
    assert (done.returncode, done.stderr) == (0, "a line from the target\n")


def test_a_cluster_without_workers_is_not_awaited_for_ever(monkeypatch, project):
    monkeypatch.setattr(driver, "WORKER_WAIT_SECONDS", 0.2)
    project.suite("", echo_cases(1))

    async def main():
        async with cluster_client.dask_client("local", 1) as client:
            await client.retire_workers(list(await client.nthreads()), close_workers=True)
            suite = load_suite(project.folder)
            async with cluster_driver(client.scheduler.address, print, suite, ()):
                pass

    with pytest.raises(FatalTargetError, match="no worker"):
        asyncio.run(main())


def test_a_wrong_address_is_bad_input(gate, project, monkeypatch):
    monkeypatch.setattr(cluster_client, "CONNECT_SECONDS", 0.2)
    project.suite("", echo_cases(1))
    with pytest.raises(InputError, match="not an address"):
        gate(address="locall")
    with socket.socket() as deaf:
        deaf.bind(("127.0.0.1", 0))
        with pytest.raises(InputError, match="no Dask scheduler"):
            gate(address=f"127.0.0.1:{deaf.getsockname()[1]}")
