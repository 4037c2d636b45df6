import asyncio
import dataclasses
import time

import pytest

from goldgate import Case, evaluate
from goldgate.core.context import RunContext, context_with, current_context


def identity(query, run_id):
    context = current_context()
    return f"{context.case_id} {context.run_id == run_id} {context.scope is not None}"


def on_a_thread(query, run_id):
    time.sleep(0.005)
    return identity(query, run_id)


async def in_a_task(query, run_id):
    await asyncio.sleep(0.005)
    return await asyncio.create_task(asyncio.to_thread(identity, query, run_id))


def sync_fixture():
    yield


async def async_fixture():
    yield


@pytest.mark.parametrize("fixture", [None, sync_fixture, async_fixture])
@pytest.mark.parametrize("target", [on_a_thread, in_a_task])
def test_overlapping_runs_each_see_their_own_context(target, fixture):
    cases = [Case(id=f"c{n}", query="?", checks=[{"equals": f"c{n} True True"}]) for n in range(8)]
    evaluation = evaluate(target, cases, fixture=fixture, concurrency=8)
    assert (evaluation.verdict, evaluation.metrics["equals"].n) == ("pass", 8)
    assert current_context() == RunContext()


def test_a_copy_keeps_every_field():
    context = RunContext(*(object() for _ in dataclasses.fields(RunContext)))
    assert context.copy() == context
    assert context.copy() is not context


def test_a_change_ends_with_its_block_and_keeps_the_other_fields():
    with context_with(case_id="a"):
        with pytest.raises(KeyError), context_with(opening_query="Hello"):  # noqa: PT012
            assert current_context() == RunContext(case_id="a", opening_query="Hello")
            raise KeyError
        assert current_context() == RunContext(case_id="a")
