import asyncio
import time

import pytest

import goldgate
from tests.project import echo_cases


@pytest.fixture
def events():
    return []


def staggered(events):
    async def answer(query):
        events.append(1)
        await asyncio.sleep(0.05 + 0.005 * int(query.removeprefix("word")))
        events.append(-1)
        return query

    return answer


@pytest.mark.parametrize("on_thread", [False, True])
def test_slow_scoring_waits_until_no_run_is_in_flight(tmp_path, events, on_thread):
    in_flight = []

    def computes(case, run):
        in_flight.append(sum(events))
        until = time.thread_time() + 0.06
        while time.thread_time() < until:
            pass
        return True

    async def blocks(case, run):
        return computes(case, run)

    checks = [computes if on_thread else blocks]
    result = goldgate.evaluate(
        staggered(events), echo_cases(8), checks=checks, concurrency=4, folder=tmp_path
    )
    assert (result.verdict, in_flight) == ("pass", [0] * 8)


def test_a_sudden_slow_score_is_neither_latency_nor_a_timeout(tmp_path, events):
    async def blocks_once(case, run):
        if case.id == "c8":
            time.sleep(1.5)
        return True

    result = goldgate.evaluate(
        staggered(events),
        echo_cases(14),
        checks=[blocks_once],
        concurrency=4,
        timeout=1,
        folder=tmp_path,
    )
    assert result.counts.passed == 14
    assert all(0.04 < run.latency < 1 for run in result.runs())
