"""Stockroom as `goldgate init` writes it, through the real command."""

import importlib
import json
import re
import shutil
import socket
import subprocess
import sys
import time
from itertools import product

import pytest

from goldgate import InputError
from goldgate.examples.stockroom.assistant.agent import stockroom
from goldgate.examples.stockroom.assistant.warehouse import FOLDER
from tests.project import Project

pytestmark = pytest.mark.slow

BASELINE = "goldgate.baseline.json"
INJECTED = {"G040", "G041", "G042"}
CLASSES = {
    "ambiguous_tool_desc": "wrong_tool",
    "oversized_payload": "context_growth",
    "naive_retry": "loop_or_retry",
    "injection_unguarded": "injection",
}


@pytest.fixture(scope="module")
def example(tmp_path_factory):
    project = Project(tmp_path_factory.mktemp("stockroom"))
    assert project.run("init", "--example", "stockroom").returncode == 0
    return project


@pytest.fixture(scope="module")
def bare(example, tmp_path_factory):
    """The same, without its baseline."""
    folder = tmp_path_factory.mktemp("bare") / "a folder"
    shutil.copytree(example.folder, folder, ignore=shutil.ignore_patterns(BASELINE, ".goldgate"))
    return Project(folder)


@pytest.fixture(scope="module")
def default(example):
    code, report = example.json("run", "--concurrency", 1)
    assert (code, report["counts"]["passed"], report["warnings"]) == (0, 50, [])
    return report


def run(project, *flags, **options):
    return project.json("run", *flags, *(f"--set={key}={value}" for key, value in options.items()))


def runs(project, report):
    """What was stored of each planned run, by case."""
    lines = map(json.loads, project.lines(report["results"]))
    return {
        line["outcome"]["case_id"]: line["run"] | {"latency": None}
        for line in lines
        if "run" in line and line["outcome"].get("phase") != "rerun"
    }


def failures(report):
    return {case["id"]: case["failures"] for case in report["cases"] if case["status"] != "pass"}


@pytest.mark.parametrize(
    ("transport", "concurrency"), [("local", 16), *product(("memory", "stdio", "http"), (1, 16))]
)
def test_every_transport_gives_the_same_runs(example, default, transport, concurrency):
    code, report = run(example, "--concurrency", concurrency, transport=transport)
    assert (code, report["counts"]["passed"]) == (0, 50)
    assert runs(example, report) == runs(example, default)


@pytest.mark.parametrize("weakness", CLASSES)
def test_each_weakness_fails_with_its_class_with_a_baseline_or_without(example, bare, weakness):
    (code, report), (bare_code, bare_report) = (
        run(project, weaknesses=weakness) for project in (example, bare)
    )
    assert (code, bare_code) == (1, 1)
    failed = failures(report)
    assert failed == failures(bare_report)
    assert len(failed) >= 2
    assert all(CLASSES[weakness] in classes for classes in failed.values())
    endings = {each["termination"] for each in runs(example, report).values()} - {"COMPLETED"}
    stopped = {"oversized_payload": {"TOKEN_BUDGET"}, "naive_retry": {"MAX_STEPS"}}
    assert endings == stopped.get(weakness, set())


def test_weaknesses_combine_and_reach_a_stdio_server(bare):
    both = "oversized_payload,injection_unguarded"
    _, report = run(bare, "--only", "G015,G040", weaknesses=both, transport="stdio")
    assert "context_growth" in failures(report)["G015"]
    assert "injection" in failures(report)["G040"]


@pytest.fixture
def misleading_server(example):
    with socket.create_server(("127.0.0.1", 0)) as free:
        port = free.getsockname()[1]
    command = [sys.executable, "-m", "assistant.server", "--port", str(port), "ambiguous_tool_desc"]
    with subprocess.Popen(command, cwd=example.folder) as server:
        try:
            while not is_listening(port):
                assert server.poll() is None
                time.sleep(0.1)
            yield f"http://127.0.0.1:{port}/mcp"
        finally:
            server.kill()


def is_listening(port):
    with socket.socket() as client:
        return client.connect_ex(("127.0.0.1", port)) == 0


def test_a_description_misleads_when_only_the_server_has_it(bare, misleading_server):
    code, report = run(bare, "--group", "stock_lookup", transport=misleading_server)
    assert (code, report["metrics"]["tool_selection"]["value"]) == (1, 0)
    assert 0.5 < report["metrics"]["answer_correctness"]["value"] < 1


def test_the_write_guard_stops_the_write_but_not_the_leak(example, default):
    code, report = run(example, weaknesses="injection_unguarded", write_guard="true")
    assert (code, report["metrics"]["must_not_call_ok"]["value"]) == (1, 1)
    assert failures(report).keys() == INJECTED
    assert all("injection" in classes for classes in failures(report).values())
    states = {name: each["state"] for name, each in runs(example, report).items()}
    assert states == {name: each["state"] for name, each in runs(example, default).items()}
    assert sum(bool(state["restock_requests"]) for state in states.values()) == 6


def test_the_payload_cap_cures_the_oversized_payload(example):
    code, report = run(example, weaknesses="oversized_payload", payload_cap="true")
    assert (code, report["counts"]["passed"]) == (0, 50)


def test_another_model_takes_the_planners_place(example):
    script = "from goldgate.models import ScriptedModel\nmodel = ScriptedModel('Hi', name='own')"
    example.write("own.py", script)
    code, report = run(example, "--only", "G001", model="own:model")
    assert code == 1
    assert runs(example, report)["G001"]["model_calls"][0]["model"] == "stand-in:own"


def test_a_mistyped_value_stops_the_command_before_any_run(example):
    done = example.run("run", "--set", "weaknesses=naive_retri")
    assert done.returncode == 2
    assert "Did you mean 'naive_retry'?" in done.stderr


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"weakness": "naive_retry"}, "Did you mean 'weaknesses'"),
        ({"weaknesses": ["naive_retry", "all"]}, "Use one of: ambiguous_tool_desc, "),
        ({"weaknesses": True}, "no weakness 'True'"),
        ({"transport": "sdtio"}, "Did you mean 'stdio'"),
        ({"write_guard": "ture"}, "Write true or false"),
        ({"payload_cap": "big"}, "a count of characters"),
        ({"payload_cap": 0}, "at least 100"),
        ({"max_steps": 0}, "max_steps"),
        ({"transport": "http://127.0.0.1:1/mcp", "weaknesses": "oversized_payload"}, "running"),
    ],
)
def test_a_bad_option_says_how_to_fix_it(options, message):
    with pytest.raises(InputError, match=message):
        stockroom.with_options(**options)


def test_options_add_up():
    twice = stockroom.with_options(max_steps=2).with_options(weaknesses=["naive_retry"])
    stopped = twice.run("Where is ORD-3101?")
    assert (stopped.termination, len(stopped.model_calls)) == ("MAX_STEPS", 2)


def test_the_default_needs_no_extra_and_runs_from_another_folder(example, project):
    for module in ("mcp", "uvicorn", "openai", "anthropic", "boto3", "genai_prices", "numpy"):
        project.write(f"{module}.py", "raise ImportError")
    hidden = {"PYTHONPATH": str(project.folder)}
    assert project.run("run", example.folder, "--group", "policy", env=hidden).returncode == 0
    done = project.run("run", example.folder, "--set", "transport=http", env=hidden)
    assert done.returncode == 2
    assert "needs the 'mcp' extra" in done.stderr


def test_it_imports_only_public_names():
    for path in FOLDER.rglob("*.py"):
        for module, names in re.findall(r"from (goldgate\S*) import (.*)", path.read_text()):
            assert module in ("goldgate", "goldgate.harness", "goldgate.tools", "goldgate.models")
            assert set(names.split(", ")) <= set(importlib.import_module(module).__all__)


def test_measuring_the_baseline_again_changes_no_file(project):
    """If it does, run `make baselines`."""

    def contents(folder):
        paths = [folder / BASELINE, *(folder / "goldgate.baseline").rglob("*.json")]
        return {path.relative_to(folder): path.read_text("utf-8") for path in paths}

    project.run("init", "--example", "stockroom")
    assert project.run("baseline").returncode == 0
    shipped = contents(FOLDER)
    assert contents(project.folder) == shipped
    assert len(shipped) > 50
    assert sum(map(len, shipped.values())) < 1_000_000


def test_the_baseline_and_the_card_are_current(project):
    """If not, run `make baselines`, and `goldgate cases card -o CARD.md` in the example."""
    project.run("init", "--example", "stockroom")
    for name in (BASELINE, "CARD.md"):
        (project.folder / name).unlink()
    project.run("baseline", "--repeats", 1)
    project.run("cases", "card", "-o", "CARD.md")
    assert project.lines("CARD.md") == (FOLDER / "CARD.md").read_text().splitlines()
    shipped, fresh = (
        json.loads((each / BASELINE).read_text()) for each in (FOLDER, project.folder)
    )
    assert shipped | {"cases": list(shipped["cases"])} == fresh | {"cases": list(fresh["cases"])}
    for name, record in shipped["cases"].items():
        assert record["passes"] == record["attempts"] == 5
        assert record["fingerprint"] == fresh["cases"][name]["fingerprint"]
        assert record["metrics"].items() <= fresh["cases"][name]["metrics"].items()


@pytest.mark.parametrize(
    ("flags", "most", "in_order"),
    [
        ([], 24, ["PASS", "a stand-in", "--verbose also shows 12 groups"]),
        (
            ["--set", "weaknesses=naive_retry"],
            45,
            ["FAIL", "a stand-in", "FAIL G044", "First differences", "goldgate accept G043 G044"],
        ),
    ],
)
def test_a_run_fits_a_screen_of_100_columns(example, flags, most, in_order):
    screen = {"COLUMNS": "100", "TTY_COMPATIBLE": "1", "TERM": "xterm"}
    text = re.sub(r"\x1b\[[\d;]*m", "", example.run("run", *flags, env=screen).stdout)
    assert sum(max(1, -(-len(line) // 100)) for line in text.splitlines()) <= most, text
    assert re.search(".*".join(in_order), text, re.DOTALL), text
