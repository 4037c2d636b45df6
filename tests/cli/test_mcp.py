"""`goldgate mcp` as a process, with the official client before it and an official server behind."""

import asyncio
import json
import re
import signal
import subprocess
import sys
from contextlib import contextmanager

import pytest
from mcp import Client, StdioServerParameters
from typer.testing import CliRunner

from goldgate.cli.app import app
from goldgate.tools import McpTools
from tests.conftest import ROOT
from tests.harness.shop import ask, play
from tests.project import COMMAND, Project

pytestmark = pytest.mark.slow

SERVER = '''
import os
from mcp.server import MCPServer
from mcp.server.mcpserver import Image
from mcp.server.mcpserver.exceptions import ToolError

server, total = MCPServer("counter"), []

@server.tool(title="Adder")
def add(amount: int) -> int:
    """Add to the total."""
    if amount < 0:
        raise ToolError(f"refused, although you sent {os.environ['SHOP_TOKEN']}")
    total.append(amount)
    return sum(total)

@server.tool()
def picture():
    return Image(data=b"not really", format="png")

if __name__ == "__main__":
    server.run()
'''
CALLS = [("add", {"amount": 2}), ("add", {"amount": 2}), ("picture", {})]
STORED = ROOT / "tests" / "compatibility" / "stored" / "cassette-1.json"


def talk(server, calls, **settings):
    async def session():
        async with Client(server, **settings) as client:
            tools = (await client.list_tools()).tools
            results = [await client.call_tool(*call) for call in calls]
            return tools, [(r.content, r.structured_content, r.is_error) for r in results]

    return asyncio.run(session())


def on_stdio(project, *flags):
    args = [*COMMAND[1:], "mcp", *flags]
    env = {"SHOP_TOKEN": "open-sesame"}
    return StdioServerParameters(command=COMMAND[0], args=args, cwd=project.folder, env=env)


@contextmanager
def on_http(project, *flags):
    with project.start("mcp", "--port", 0, *flags) as process:
        try:
            line = process.stderr.readline()
            process.url = re.fullmatch(r"goldgate: serving at (http://127.0.0.1:\S+)\n", line)[1]
            yield process
        finally:
            process.kill()


@pytest.fixture(scope="module")
def recorded(tmp_path_factory):
    """The project, with no server left in it, and what that server says with no proxy."""
    project, module = Project(tmp_path_factory.mktemp("proxy")), {"__name__": "counter"}
    server = project.write("server.py", SERVER)
    exec(SERVER, module)
    direct = talk(module["server"], CALLS)
    proxy = on_stdio(project, "--record", "tools.json", "--", sys.executable, "server.py")
    tools, results = talk(proxy, [*CALLS, ("add", {"amount": -1})])
    assert (tools, results[:3]) == direct
    assert "open-sesame" in results[3][0][0].text
    server.unlink()
    return project, direct


def test_a_replay_on_stdio_is_the_server_without_its_secret(recorded):
    project, direct = recorded
    assert "you sent [redacted]" in (text := (project.folder / "tools.json").read_text())
    assert "open-sesame" not in text
    assert len(json.loads(text)["conversations"]) == 1
    proxy = on_stdio(project, "--replay", "tools.json")
    assert talk(proxy, CALLS, mode="legacy") == direct


def test_a_miss_on_http_reaches_the_client_the_harness_the_file_and_the_exit_code(recorded):
    project, (tools, results) = recorded
    with on_http(project, "--replay", "tools.json", "--misses", "missed", "--json") as proxy:
        listed, answers = talk(proxy.url, [CALLS[2], *CALLS[:1], ("add", {"amount": 7})])
        assert (listed, answers[0], answers[2][2]) == (tools, results[2], True)
        run, _ = play(ask("add", amount=9), "Done.", tools=McpTools(url=proxy.url))
        assert 'add({"amount": 9}) was not recorded' in run.error
        proxy.send_signal(signal.SIGTERM)
        out, err = proxy.communicate(timeout=30)
    assert (proxy.returncode, "Traceback" in err) == (3, False)
    assert json.loads(out)["unanswered"] == project.lines("missed")
    assert project.lines("missed")[-1] == run.error


def test_faults_reach_the_official_client_and_drift_is_found_over_http(recorded):
    project, _ = recorded
    with on_http(project, "--replay", "tools.json", "--faults", "malformed=1,tools=add") as proxy:
        _, results = talk(proxy.url, CALLS)
        assert [getattr(content[0], "text", None) for content, *_ in results] == ["�", "�", None]
        drift = ["mcp", "--drift", str(project.folder / "tools.json"), "--url", proxy.url, "--json"]
        done = CliRunner().invoke(app, drift)
    found = [(each["tool"], each["place"]) for each in json.loads(done.stdout)["drift"]]
    assert (done.exit_code, found) == (1, [("add", "outputSchema")])


@pytest.mark.parametrize(
    ("flags", "words"),
    [
        ([], "exactly one source"),
        (["--replay", STORED, "--tools", "app:Shop"], "exactly one source"),
        (["--replay", STORED, "--record", "other.json"], "clash"),
        (["--replay", STORED, "--host", "127.0.0.1"], "only with --port"),
        (["--replay", STORED, "--misses", STORED], "--misses would overwrite this input"),
        (["--replay", STORED, "--faults", "error=1,tools=stok"], "Did you mean 'stock'"),
        (["--url", "nowhere"], "whole URL"),
        (["--url", "${NO_SUCH_VARIABLE}"], "is not set"),
        (["--", "./no-such-program"], "could not be started"),
    ],
)
def test_bad_usage_is_refused_before_anything_is_served(flags, words):
    done = CliRunner().invoke(app, ["mcp", "--json", *map(str, flags)])
    assert (done.exit_code, words in json.loads(done.stdout)["error"]) == (2, True), done.stdout


def test_a_signal_ends_the_proxy_while_its_input_is_still_open(tmp_path):
    with Project(tmp_path).start("mcp", "--replay", STORED, stdin=subprocess.PIPE) as proxy:
        try:
            print('{"jsonrpc": "2.0", "id": 1, "method": "ping"}', file=proxy.stdin, flush=True)
            assert json.loads(proxy.stdout.readline())["id"] == 1
            proxy.terminate()
            assert (proxy.wait(30), proxy.stderr.read()) == (0, "")
        finally:
            proxy.kill()
