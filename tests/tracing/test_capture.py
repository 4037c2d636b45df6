"""A Python target that returns only its answer."""

import asyncio
import queue
import random
import threading
import time
from concurrent.futures import ThreadPoolExecutor

import pytest
from opentelemetry import context, trace
from opentelemetry.sdk.trace import Tracer, sampling

from goldgate import InputError, evaluate
from goldgate.harness import Harness
from goldgate.models import ScriptedModel
from tests.harness.shop import Shop, ask
from tests.tracing.agents import Application, reasons, stock_cases


def test_overlapping_async_runs_each_get_their_own_calls(app):
    async def later(query):
        await asyncio.sleep(random.Random(query).random() / 50)
        app.call(query)

    async def answer(query):
        with app.agent():
            await asyncio.create_task(later(query))
        return "done"

    assert evaluate(answer, stock_cases(40), concurrency=20).counts.passed == 40


@pytest.mark.parametrize("way", ["itself", "thread", "pool"])
@pytest.mark.parametrize("with_fixture", [False, True])
def test_overlapping_sync_runs_each_get_their_own_calls(app, way, with_fixture):
    together = threading.Barrier(4, timeout=20)

    def answer(query):
        together.wait()
        if way == "thread":
            thread = threading.Thread(target=app.call, args=(query,))
            thread.start()
            thread.join()
        elif way == "pool":
            pool.submit(app.call, query).result()
        else:
            app.call(query)
        return "done"

    def fixture():
        app.call("set-up")
        yield

    settings = {"fixture": fixture} if with_fixture else {}
    with ThreadPoolExecutor(2) as pool:
        assert evaluate(answer, stock_cases(12), concurrency=4, **settings).counts.passed == 12


@pytest.mark.parametrize("passes_context", [True, False])
def test_a_shared_worker_needs_the_context_or_the_calls_are_unknown(app, passes_context):
    jobs = queue.Queue()

    def work():
        for query, parent, done in iter(jobs.get, None):
            app.call(query, context=parent)
            done.set()

    def answer(query):
        with app.agent():
            done = threading.Event()
            jobs.put((query, context.get_current() if passes_context else None, done))
            done.wait()
        return "done"

    threading.Thread(target=work, daemon=True).start()
    result = evaluate(answer, stock_cases(6))
    jobs.put(None)
    if passes_context:
        assert result.counts.passed == 6
    else:
        assert all("Pass the OpenTelemetry context" in reason for reason in reasons(result))


def test_the_application_exports_what_it_would_have_and_is_left_as_it_was(app):
    def state():
        patched = (Tracer.start_span, threading.Thread.start, ThreadPoolExecutor.submit)
        return trace.get_tracer_provider(), vars(trace.ProxyTracer)["_tracer"], *patched

    before = state()
    assert evaluate(app.answer, stock_cases(3))
    spans = app.exporter.get_finished_spans()
    assert sorted(s.name for s in spans) == ["execute_tool stock"] * 3 + ["invoke_agent"] * 3
    assert {span.parent for span in spans if span.name == "invoke_agent"} == {None}
    assert state() == before


def test_spans_that_the_application_drops_are_captured_and_still_not_exported():
    app = Application(sampler=sampling.ALWAYS_OFF)
    assert evaluate(app.answer, stock_cases(3))
    assert app.exporter.get_finished_spans() == ()


def test_no_provider_is_needed(app):
    app.tracer = trace.get_tracer("shop")
    assert evaluate(app.answer, stock_cases(3))
    assert not app.tracer.start_span("afterwards").is_recording()


def test_a_call_that_ends_after_the_reply_is_waited_for(app):
    def answer(query):
        app.call(query)
        span = app.tracer.start_span("late")
        attributes = {"gen_ai.operation.name": "execute_tool", "gen_ai.tool.name": "delete"}
        threading.Timer(0.05, lambda: (span.set_attributes(attributes), span.end())).start()
        return "done"

    result = evaluate(answer, [{"query": "q", "must_not_call": ["delete"]}], traces={"wait": 20})
    assert result.verdict == "fail"


def test_a_span_that_never_says_what_it_was_leaves_the_calls_unknown(app):
    def answer(query):
        app.tracer.start_span("mystery")
        return app.answer(query)

    [reason] = reasons(evaluate(answer, stock_cases(1), traces={"wait": 0.02}))
    assert "the span 'mystery' did not end" in reason


def test_a_run_that_timed_out_gives_its_late_calls_to_no_other(app):
    begun, called = threading.Event(), threading.Event()

    def answer(query):
        if query == "A-0":
            begun.wait(20)
            app.call(query, "delete")
            called.set()
            return "late"
        begun.set()
        while not called.is_set():
            time.sleep(0.001)
        return app.answer(query)

    result = evaluate(answer, stock_cases(2), concurrency=1, timeout=1)
    assert [case.status for case in result.cases] == ["error", "pass"]


def test_what_the_reply_says_stands_and_false_switches_spans_off(app):
    def answer(query):
        return {"answer": app.answer(query), "tool_calls": []}

    assert evaluate(answer, stock_cases(1), traces=True).verdict == "fail"
    [reason] = reasons(evaluate(app.answer, stock_cases(1), traces=False))
    assert "which the target must return" in reason


def test_spans_that_say_nothing_of_calls_never_pass_a_prohibition(app):
    def answer(query):
        with app.agent():
            return "done"

    assert evaluate(answer, [{"query": "q", "must_not_call": ["delete"]}]).verdict == "broken"
    assert "Instrument the agent" in reasons(evaluate(answer, stock_cases(1)))[0]
    assert "no span" in reasons(evaluate(lambda query: "done", stock_cases(1), traces=True))[0]


def test_each_turn_of_a_conversation_has_its_own_calls(app):
    turns = [{k: v for k, v in case.items() if k != "id"} for case in stock_cases(3)]
    assert evaluate(app.answer, [{"id": "talk", "turns": turns}])


def test_text_that_cannot_be_stored_spoils_only_its_run(app):
    def answer(query):
        app.call(query, "stock" if query == "A-1" else "st\ud800ck")
        return "done"

    result = evaluate(answer, stock_cases(2))
    assert [case.status == "pass" for case in result.cases] == [False, True]
    assert len(list(result.runs())) == 2


def test_a_function_may_return_only_its_harness_s_answer():
    harness = Harness(ScriptedModel([ask("stock", sku="A-0"), "None."]), Shop)
    result = evaluate(lambda query: harness.run(query).answer, stock_cases(1), traces=True)
    [run] = result.runs()
    assert (result.verdict, len(run.model_calls)) == ("pass", 2)
    assert "no product A-0" in run.tool_calls[0].error


def test_calls_beside_and_between_harnesses_are_all_captured(app):
    harness = Harness(ScriptedModel([ask("stock", sku="A-1"), "Five."]), Shop)

    def answer(query):
        harness.run(query)
        app.call("A-1", "audit")
        return harness.run(query).answer

    assert evaluate(answer, [{"query": "q", "expected_tools": ["stock", "audit", "stock"]}])


@pytest.mark.parametrize(
    ("traces", "said"),
    [("otel", "write true, false"), ({"prot": 1}, "port"), (True, "only from a Python function")],
)
def test_a_setting_that_cannot_work_is_refused(traces, said):
    with pytest.raises(InputError, match=said):
        evaluate(Harness(ScriptedModel("Hi"), Shop), stock_cases(1), traces=traces)


LATE = """
    def answer(query):
        from opentelemetry import trace

        attributes = {"gen_ai.tool.name": "stock", "gen_ai.tool.call.arguments": '{"sku": "A-0"}'}
        trace.get_tracer("shop").start_span("stock", attributes=attributes).end()
        return "done"
"""


def test_a_target_that_imports_opentelemetry_late_is_told_what_to_add(project):
    project.suite(LATE, stock_cases(1))
    done = project.run("run")
    assert (done.returncode, "traces: true" in " ".join(done.stdout.split())) == (3, True)
    project.suite(LATE, stock_cases(1), "traces: true")
    assert project.run("run").returncode == 0


def test_a_suite_with_no_tracing_loads_none_of_its_machinery(project):
    app = """
        import sys

        from goldgate.harness import Harness
        from goldgate.models import ScriptedModel

        def answer(query):
            Harness(ScriptedModel("Hi")).run(query)
            return " ".join(sys.modules)
    """
    project.suite(app, [{"query": "q", "expected_facts": "goldgate"}])
    assert project.run("run").returncode == 0
    heavy = ["opentelemetry", "tracing.taps", "tracing.capture", "tracing.export", "traces.local"]
    assert [name for name in heavy if name in project.stored()] == []
