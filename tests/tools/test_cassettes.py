import asyncio
import json
import random
import re
from concurrent.futures import ThreadPoolExecutor
from itertools import count

import pytest

from goldgate import InputError, evaluate
from goldgate.core.errors import TargetError
from goldgate.harness import Harness
from goldgate.models import ScriptedModel
from goldgate.tools import (
    McpTools,
    RecordedTools,
    ReplayedTools,
    Retry,
    ToolResult,
    mcp_server,
    tool,
    tool_drift,
)
from tests.conftest import ROOT
from tests.harness.shop import Shop, ask, play

STOCK, RESTOCK = ask("stock", sku="A-1"), ask("restock", sku="A-1", units=3)
STORED = ROOT / "tests" / "compatibility" / "stored" / "cassette-1.json"
FREE = {"repeated_calls": None, "max_steps": 30}


@pytest.fixture
def path(tmp_path):
    return tmp_path / "tools.json"


def record(path, *calls, tools=Shop, **settings):
    return play(*calls, "Done.", tools=RecordedTools(tools, path), **{"limits": FREE} | settings)[0]


def replay(path, *calls, **settings):
    return play(*calls, "Done.", tools=ReplayedTools(path), **{"limits": FREE} | settings)[0]


def seen(run):
    assert run.error is None
    return [(call.name, call.result) for call in run.tool_calls], run.state


def conversations(path):
    return json.loads(path.read_text("utf-8"))["conversations"]


def test_any_mix_of_conversations_replays_as_it_was_or_is_an_error(path):
    chance = random.Random(4)
    calls = [STOCK, RESTOCK, ask("stock", sku="B-2"), ask("restock", sku="B-2", units=1)]
    scripts = [chance.choices(calls, k=chance.randint(0, 5)) for _ in range(80)]
    recorded = [seen(record(path, *script)) for script in scripts[:15]]
    assert [seen(replay(path, *script)) for script in scripts[:15]] == recorded
    new = [(script, replay(path, *script, query="Other")) for script in scripts[15:]]
    answered = [(script, run) for script, run in new if run.error is None]
    assert 10 < len(answered) < len(new)
    for script, run in answered:
        assert seen(run) == seen(play(*script, "Done.", limits=FREE)[0])


def test_identical_calls_get_their_results_in_turn_in_every_conversation(path):
    settings = {"inputs": {"outages": 2}, "wrappers": [Retry(delay=0)]}
    live = record(path, STOCK, RESTOCK, STOCK, **settings)
    steps = conversations(path)[0]["steps"]
    assert [step.get("transient") for step in steps[:3]] == [True, True, None]
    tools = ReplayedTools(path)
    for _ in range(2):
        assert seen(play(STOCK, RESTOCK, STOCK, "Done.", tools=tools, **settings)[0]) == seen(live)


@pytest.mark.parametrize(
    ("calls", "inputs", "words"),
    [
        ([ask("stock", sku="Z-9")], {}, 'stock({"sku": "Z-9"}) was not recorded in tools.json.'),
        ([STOCK], {}, "at this point"),
        ([RESTOCK, RESTOCK], {}, "that many times"),
        ([RESTOCK], {"units": 1}, "for these inputs"),
        ([], {}, "the final state was not recorded"),
    ],
)
def test_what_was_not_recorded_is_an_error(path, calls, inputs, words):
    record(path, RESTOCK, STOCK)
    run = replay(path, *calls, inputs=inputs)
    assert (run.termination, words in run.error) == ("ERROR", True), run.error


def test_a_miss_survives_a_wrapper_and_a_target_that_hide_it(path):
    async def forgiving(invocation, proceed):
        try:
            return await proceed(invocation)
        except TargetError:
            return ToolResult("fine")

    async def only_the_answer(query):
        model = ScriptedModel([STOCK, "Done."])
        await Harness(model, ReplayedTools(path)).arun(query)
        return "Done."

    record(path)
    assert "was not recorded" in replay(path, STOCK, wrappers=[forgiving]).error
    cases = [{"query": "Hello", "expected_facts": "Done"}]
    assert evaluate(only_the_answer, cases, folder=path.parent).verdict == "broken"


def test_a_tool_that_the_cassette_lacks_is_not_blamed_on_the_recording(path):
    async def call_unlisted():
        await (await ReplayedTools(path).open({})).call("made_up", {})

    record(path, STOCK)
    with pytest.raises(TargetError, match="lists no such tool"):
        asyncio.run(call_unlisted())


def test_each_query_keeps_its_own_answer_to_the_same_call(path):
    numbers = count()

    def ticket() -> int:
        """Take a number."""
        return next(numbers)

    for query in "ab":
        record(path, ask("ticket"), tools=[ticket], query=query)
    assert [replay(path, ask("ticket"), query=q).tool_calls[0].result for q in "ba"] == [1, 0]
    assert next(numbers) == 2
    record(path, ask("ticket"), tools=[ticket], query="a")
    assert [each["steps"][0]["result"] for each in conversations(path)] == [3, 1]


def test_any_order_needs_one_answer_and_cannot_see_a_dropped_write(path):
    def shop():
        made = Shop({})
        return [made.stock, made.restock]

    def results(*calls):
        run = play(*calls, "Done.", tools=ReplayedTools(path, any_order=True))[0]
        return run.error or [call.result for call in run.tool_calls]

    other = ask("restock", sku="B-2", units=1)
    record(path, RESTOCK, other, STOCK, tools=shop)
    assert results(other, RESTOCK) == [1, 8]
    assert results(STOCK) == [{"sku": "A-1", "units": 8}]
    assert "that many times" in results(other, other)
    path.unlink()
    record(path, STOCK, other, RESTOCK, STOCK, tools=shop)
    assert "was not recorded" in results(RESTOCK, STOCK)


def test_concurrent_recorders_lose_nothing_and_write_the_same_file(path, tmp_path):
    def one(number, target):
        record(target, ask("echo", value=number), query=f"q{number}")

    with ThreadPoolExecutor(8) as pool:
        list(pool.map(one, range(24), [path] * 24))
    for number in reversed(range(24)):
        one(number, tmp_path / "serial.json")
    assert len(conversations(path)) == 24
    assert path.read_bytes() == (tmp_path / "serial.json").read_bytes()
    assert {each.name for each in tmp_path.iterdir()} == {"tools.json", "serial.json"}


@pytest.mark.parametrize(
    "value", [None, "", 0, False, [], 1e-7, "no", "é\n\u2028\0", {"b": 1, "a": 2}]
)
def test_a_value_comes_back_as_it_was(tmp_path, value):
    record(tmp_path / "tools.yaml", ask("echo", value=value))
    result = replay(tmp_path / "tools.yaml", ask("echo", value=value)).tool_calls[0].result
    assert json.dumps(result) == json.dumps(value)


def test_a_timeout_is_replayed_but_a_run_that_was_cut_off_is_not(path):
    async def slow() -> None:
        """Never answers."""
        await asyncio.sleep(60)

    harness = Harness(ScriptedModel([ask("slow"), "Done."]), [slow])
    cases = [{"query": "Hello", "expected_facts": "Done"}]
    evaluate(harness, cases, options={"record": path.name}, timeout=0.3, folder=path.parent)
    assert "was not recorded" in replay(path, ask("slow")).error
    record(path, ask("slow"), tools=[slow], limits={"tool_timeout": 0.05})
    assert replay(path, ask("slow")).tool_calls[0].result["kind"] == "transient"


def test_a_result_too_deep_to_read_back_is_refused(path):
    def deep(levels: int) -> object:
        """Nest."""
        return json.loads("[" * levels + "]" * levels)

    assert record(path, ask("deep", levels=95), tools=[deep]).error is None
    assert "nested over 95" in record(path, ask("deep", levels=96), tools=[deep]).error
    assert replay(path, ask("deep", levels=95)).error is None


def test_secrets_stay_out_and_the_calls_still_match(path):
    key = "sk-" + "a1" * 12

    def login(password: str) -> dict:
        """Log in."""
        return {
            "said": f"{password} is right",
            "body": json.dumps({"access_token": "t0k3n-value"}),
            "notes": [f"use {key}", "db://me:s3cr3t@db/x"],
            "next_page_token": "page-2",
        }

    call = ask("login", password="hunter22")
    live = record(path, call, tools=[login], query="Log in with hunter22")
    assert live.tool_calls[0].result["said"] == "hunter22 is right"
    text = path.read_text()
    assert [word for word in ("hunter22", "t0k3n", key, "s3cr3t") if word in text] == []
    assert replay(path, call).tool_calls[0].result["next_page_token"] == "page-2"
    assert ReplayedTools(path).specs[0].parameters["properties"]["password"] == {"type": "string"}


def test_a_suite_redacts_its_cassette_and_finds_it_from_its_folder(path):
    harness = Harness(ScriptedModel([ask("echo", value="ann@example.com"), "Done."]), Shop)
    cases = [{"query": "Mail ann@example.com", "expected_tools": ["echo"]}]

    def scrub(text):
        return text.replace("ann@example.com", "[mail]")

    for mode in ("record", "replay"):
        options = {mode: path.name}
        assert evaluate(harness, cases, options=options, redact=scrub, folder=path.parent).passed
    assert (path.read_text().count("[mail]"), "ann@" in path.read_text()) == (3, False)


@pytest.mark.parametrize(
    ("options", "words"),
    [
        ({"record": "a.json", "replay": "a.json"}, "both given"),
        ({"replay": ""}, "not a cassette"),
        ({"record": True}, "not a cassette"),
        ({"replay": "absent.json"}, "no such file"),
        ({"repaly": "a.json"}, "Did you mean 'replay'"),
    ],
)
def test_a_bad_option_never_reaches_the_live_tools(options, words):
    with pytest.raises(InputError, match=words):
        Harness(ScriptedModel(["Done."]), Shop).with_options(**options)


def test_the_first_format_still_replays():
    run = replay(STORED, STOCK, STOCK, RESTOCK, inputs={"outages": 1})
    assert [call.error or call.result for call in run.tool_calls] == [
        "the ledger is busy",
        {"sku": "A-1", "units": 5},
        8,
    ]
    assert run.state == {"A-1": 8}


@pytest.mark.parametrize(
    ("old", "new", "words"),
    [
        ('"version": 1', '"version": 2', "format version 2.*Upgrade"),
        ('"version": 1', '"version": "1"', "`version` is not"),
        ("{", "// A note\n{", "line 1: this is not valid JSON"),
        ("goldgate-cassette", "other", "not a Goldgate cassette"),
        ('"transient"', '"transeint"', r"line \d+.*Did you mean 'transient'"),
        ('"tool": "stock"', '"tool": "stok"', r"line \d+.*Did you mean 'stock'"),
        ('"error":', '"result": 1, "error":', "one of `result`"),
        ('"the ledger is busy"', "null", "`error` is null"),
        ('"name": "restock"', '"name": "stock"', "two tools"),
        ('"isError": false', '"isError": []', "not a tool's result"),
        ('"steps": [', '"steps": [,', r"line \d+: this is not valid JSON"),
    ],
)
def test_a_bad_cassette_is_refused_and_never_overwritten(path, old, new, words):
    path.write_text(text := STORED.read_text().replace(old, new, 1))
    for use in (ReplayedTools, lambda cassette: RecordedTools(Shop, cassette)):
        with pytest.raises(InputError, match=words):
            use(path)
    assert path.read_text() == text


class Changed(Shop):
    @tool(read_only=True)
    def stock(self, sku: int, site: str = "") -> dict:
        """Units sold."""

    @tool
    def refund(self) -> None:
        """Refund."""


def test_drift_names_each_difference_and_stops_a_recording(path):
    record(path, STOCK)
    before = path.read_text()
    assert tool_drift(Shop, path) == []
    found = {(each.tool, each.change, each.place) for each in tool_drift(Changed, path)}
    assert found >= {
        ("stock", "changed", "description"),
        ("stock", "changed", "parameters.properties.sku.type"),
        ("stock", "added", "parameters.properties.site"),
        ("stock", "removed", "parameters.properties.sku.description"),
        ("refund", "added", ""),
    }
    assert "stock: the tool was removed" in map(str, tool_drift([], path))
    with pytest.raises(InputError, match=r'was "Units in stock.", and is "Units sold."'):
        record(path, RESTOCK, tools=Changed)
    assert path.read_text() == before


def test_looking_for_drift_calls_no_hook(path):
    opened = []

    def shop(inputs):
        opened.append(inputs)
        return Shop(inputs)

    record(path, STOCK)
    hooks = {"reset": "reset", "state": "report"}
    assert tool_drift(McpTools(server=mcp_server(shop, **hooks), **hooks), path) == []
    assert len(opened) == 1  # to list the tools; a reset would have made a second


def test_the_manuals_examples_work(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    page, names = (ROOT / "docs/reference/cassettes.md").read_text("utf-8"), {}
    exec("".join(re.findall(r"```python\n(.*?)```", page, re.DOTALL)), names)

    def verdict():
        cases = [{"query": "Hello", "expected_facts": "Hello"}]
        return evaluate(lambda query: query, cases, fixture=names["no_misses"]).verdict

    assert verdict() == "pass"
    names["MISSES"].write_text("the call was not recorded")
    assert verdict() == "broken"
