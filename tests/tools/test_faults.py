import json
from collections import Counter

import pytest

from goldgate import InputError, evaluate
from goldgate.harness import Harness
from goldgate.models import ScriptedModel
from goldgate.tools import PayloadCap, Retry, ToolFaults
from goldgate.tools.faults import KINDS, parse_tool_faults
from tests.harness.shop import Shop, ask, events, play

RESTOCK = ask("restock", sku="A-1", units=3)


def spoiled(call, **faults):
    run, _ = play(call, "Done.", wrappers=[ToolFaults(**faults)])
    return run


@pytest.mark.parametrize(("kind", "units"), [*zip(KINDS, (5, 5, 8, 8, 8), strict=True)])
def test_each_fault_is_logged_and_only_damage_reaches_the_tool(kind, units):
    run = spoiled(RESTOCK, **{kind: 1}, size=100)
    assert [event.reason for event in events(run, "fault")] == [kind]
    assert (run.state, run.tool_calls[0].error is None) == ({"A-1": units}, units == 8)
    assert run.tool_calls[0].result != 8


@pytest.mark.parametrize("value", [{"rows": [1, 2], "total": 2}, [1], "some text", 1234])
def test_damage_is_what_its_name_says(value):
    def result(kind):
        return spoiled(ask("echo", value=value), **{kind: 1}, size=2000).tool_calls[0].result

    assert result("empty") in ({}, [], "")
    with pytest.raises(json.JSONDecodeError):
        json.loads(result("malformed"))
    assert 2000 <= len(json.dumps(result("oversized"))) < 4000
    assert isinstance(result("oversized"), str if value == 1234 else type(value))


def test_a_real_error_and_other_tools_are_left_alone():
    assert spoiled(ask("stock", sku="Z"), empty=1).tool_calls[0].error == "no product Z"
    assert spoiled(RESTOCK, error=1, tools="st*").tool_calls[0].result == 8
    with pytest.raises(InputError, match="Did you mean 'stock'"):
        spoiled(RESTOCK, error=1, tools="stok")


def test_faults_follow_the_seed_and_not_the_schedule(tmp_path):
    harness = Harness(ScriptedModel([[ask("echo", value=n) for n in range(5)], "Done."]), Shop)
    cases = [{"id": f"c{n}", "query": f"q{n}", "expected_facts": "Done"} for n in range(60)]

    def fates(cases, concurrency, seed):
        options = {"faults": {"error": 0.3, "empty": 0.1, "seed": seed}}
        done = evaluate(harness, cases, options=options, concurrency=concurrency, folder=tmp_path)
        return {
            (run.query, number): "error" if call.error else "empty" if call.result == "" else "none"
            for run in done.runs()
            for number, call in enumerate(run.tool_calls)
        }

    first = fates(cases, 1, seed=1)
    assert first == fates(cases[::-1], 16, seed=1) != fates(cases, 16, seed=2)
    kinds = Counter(first.values())
    assert (66 < kinds["error"] < 114, 14 < kinds["empty"] < 46) == (True, True)


def test_the_retry_and_the_cap_meet_an_injected_fault():
    model = ScriptedModel([ask("stock", sku="A-1"), "Done."])
    harness = Harness(model, Shop, wrappers=[PayloadCap(200), Retry(attempts=20, delay=0)])
    runs = [harness.with_options(faults="error=0.5").run(f"q{n}") for n in range(10)]
    assert any(events(run, "retry") for run in runs)
    assert all(run.tool_calls[0].error is None for run in runs)
    assert events(harness.with_options(faults="oversized=1").run("q"), "payload_cap")


@pytest.mark.parametrize(
    ("given", "words"),
    [
        ("eror=0.1", "Did you mean 'error'"),
        ("error=10%", "from 0 to 1"),
        ("error", "has no value"),
        ("error=0.6,empty=0.6", "add up to 1.2"),
        ("seed=1", "add up to 0"),
        ({"error": float("nan")}, "from 0 to 1"),
        ({"error": 1, "seed": "x"}, "whole number"),
        ({"oversized": 1, "size": 10**12}, "to 10,000,000"),
        (0.1, "Write them as"),
    ],
)
def test_bad_settings_say_how_to_fix_them(given, words):
    with pytest.raises(InputError, match=words):
        parse_tool_faults(given)
