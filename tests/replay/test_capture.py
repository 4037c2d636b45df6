"""Whose call it is, and what is left alone."""

import asyncio
import queue
import subprocess
import sys
import threading
from concurrent.futures import Future, ThreadPoolExecutor

import httpx
import pytest

from goldgate import Case, evaluate
from goldgate.replay import TRAFFIC_UNUSED, Capture, passthrough
from tests.providers import Provider, Raw
from tests.replay.agents import QUERIES, Chat, run_all


def assert_each_run_has_its_own_calls(target, model):
    baseline = run_all(target)
    asked = [each.run.tool_calls[0].args["sku"] for each in baseline]
    assert asked == [f"A-{number}" for number in range(16)]
    assert all(each.session.is_exact for each in run_all(target, baseline=baseline))
    assert len(model.requests) == 32


def test_a_pool_that_all_runs_share_keeps_their_calls_apart(model, agent):
    with ThreadPoolExecutor(3) as pool:
        assert_each_run_has_its_own_calls(lambda query: pool.submit(agent, query).result(), model)


def test_a_thread_that_a_run_starts_is_the_run_s(model, agent):
    def target(query):
        answers = []
        thread = threading.Thread(target=lambda: answers.append(agent(query)))
        thread.start()
        thread.join()
        return answers[0]

    assert_each_run_has_its_own_calls(target, model)


def test_an_event_loop_inside_a_sync_target_is_the_run_s(model):
    async def answer(query):
        agent = Chat(model.url, is_async=True)
        async with agent.client:
            return await asyncio.create_task(agent.run_async(query))

    assert_each_run_has_its_own_calls(lambda query: asyncio.run(answer(query)), model)


@pytest.fixture
def worker(agent):
    """A thread that serves every run from a queue. `ask` starts it if nobody has."""
    jobs, lock = queue.Queue(), threading.Lock()

    def serve():
        for query, future in iter(jobs.get, None):
            try:
                future.set_result(agent(query))
            except Exception as error:
                future.set_exception(error)

    def ask(query):
        with lock:
            if thread.ident is None:
                thread.start()
        jobs.put((query, future := Future()))
        return future.result()

    thread = threading.Thread(target=serve)
    thread.ask = ask
    yield thread
    jobs.put(None)


def test_a_call_that_is_tied_to_no_run_goes_live_and_is_counted(model, agent, worker):
    worker.start()

    def target(query):
        return agent(query) + worker.ask("Hi")

    [again] = run_all(target, QUERIES[:1], run_all(target, QUERIES[:1]))
    assert len(model.requests) == 4
    assert (again.session.replayed.calls, again.session.unattributed_calls) == (2, 1)
    assert not again.session.is_exact
    assert (again.run.tool_calls, again.run.model_calls) == (None, None)
    assert "could not be tied" in again.run.metadata[TRAFFIC_UNUSED]


def test_offline_refuses_a_call_that_is_tied_to_no_run(model, worker):
    worker.start()
    [outcome] = run_all(worker.ask, ["Hi"], offline=True)
    assert "tied to no run" in outcome.run.error
    assert (outcome.session.unattributed_calls, model.requests) == (1, [])


def test_a_worker_that_outlives_the_run_that_started_it_proves_nothing(worker):
    outcomes = run_all(worker.ask)
    assert all(each.run.answer and each.run.tool_calls is None for each in outcomes)
    assert all(each.session.unattributed_calls for each in outcomes)


def test_a_call_after_its_run_has_ended_is_not_the_run_s(agent):
    capture = Capture()
    session = capture.session()
    with capture.installed(), session.activate():
        session.close()
        agent("Hi")
    assert (capture.unattributed_calls, session.recording().exchanges) == (1, ())


@pytest.mark.parametrize(
    ("path", "body"),
    [
        ("/orders", {"model": "bike", "messages": []}),
        ("/surveys/1/responses", {"input": "yes"}),
        ("/chat/messages", {"text": "hello", "model": "bike"}),
        ("/functions/refund/invoke", {"messages": []}),
        ("/v1/chat/completions", ["not", "a", "request"]),
    ],
)
def test_other_traffic_passes_untouched_even_offline(path, body):
    with Provider("openai", [Raw({"ok": True})]) as service:
        [outcome] = run_all(
            lambda query: httpx.post(service.url + path, json=body).text, ["Hi"], offline=True
        )
    assert (outcome.run.answer, service.requests) == ('{"ok": true}', [body])
    assert (outcome.session.live.calls, outcome.session.unattributed_calls) == (0, 0)


def test_passthrough_hides_a_call_from_its_run(model, agent):
    def target(query):
        with passthrough():
            return agent(query)

    [outcome] = run_all(target, ["Hi"])
    assert (len(model.requests), outcome.session.live.calls) == (1, 0)


def test_the_judge_and_the_simulated_user_pass_untouched(model, agent):
    capture, sessions = Capture(), []

    def target(query):
        sessions.append(session := capture.session())
        with session.activate():
            answer = agent(query)
        session.close()
        return answer

    case = Case(
        id="c", scenario="Say hello.", reference_answer="A greeting.", checks=["answer_correctness"]
    )
    with (
        Provider("openai", ["Hi", "[DONE]"]) as user,
        Provider("openai", ["{}"]) as judge,
        capture.installed(),
    ):
        evaluate(target, [case], user=user.spec("u"), judge=judge.spec("j"))
    assert (len(user.requests), bool(judge.requests)) == (2, True)
    assert [each.live.calls for each in sessions] == [1]
    assert capture.unattributed_calls == 0


def test_hooks_last_until_the_last_suite_ends():
    import botocore.auth
    import httpx2
    import urllib3

    def methods():
        return [
            httpx.Client._transport_for_url,
            httpx2.AsyncClient._transport_for_url,
            urllib3.HTTPConnectionPool.urlopen,
            botocore.auth.SigV4Auth.add_auth,
            threading.Thread.start,
            ThreadPoolExecutor.submit,
        ]

    before = methods()
    with Capture().installed():
        with Capture().installed():
            pass
        assert not set(methods()) & set(before)
    assert methods() == before


@pytest.mark.slow
def test_an_sdk_that_is_first_imported_during_a_run_is_captured(model):
    program = f"""
import sys
from goldgate.replay import Capture
capture = Capture()
session = capture.session()
with capture.installed(), session.activate():
    assert not {{"openai", "httpx2", "urllib3", "botocore"}} & set(sys.modules)
    import openai
    client = openai.OpenAI(base_url="{model.url}", api_key="none")
    client.chat.completions.create(model="m", messages=[])
session.close()
print(len(session.recording().exchanges))
"""
    assert subprocess.check_output([sys.executable, "-c", program], text=True) == "1\n"
