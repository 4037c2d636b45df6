import asyncio
import os
import socket
import subprocess
import sys
import threading
import time
from contextlib import contextmanager

import pytest
import uvicorn
from mcp import types
from mcp.server import MCPServer, Server
from mcp.server.mcpserver.exceptions import ToolError
from mcp.shared.exceptions import MCPError
from pydantic import BaseModel, ValidationError
from starlette.responses import PlainTextResponse

from goldgate.core.errors import FatalTargetError
from goldgate.harness import Harness
from goldgate.models import ScriptedModel
from goldgate.tools import McpTools, Retry
from tests.harness import shop
from tests.harness.shop import Shop, ask, play

pytestmark = pytest.mark.slow

HOOKS = {"reset": "reset", "state": "report"}
COMMAND = [sys.executable, shop.__file__]
TOKEN = {"Authorization": "Bearer letmein"}


class Gatekeeper:
    """Stands before a server as a proxy does: it wants a token, and can be made to fail."""

    def __init__(self, app):
        self.app, self.status = app, None

    async def __call__(self, scope, receive, send):
        app = self.app
        if scope["type"] == "http":
            known = (b"authorization", b"Bearer letmein") in scope["headers"]
            if status := self.status if known else 401:
                app = PlainTextResponse("no", status)
        await app(scope, receive, send)


@contextmanager
def serving(server):
    gate = Gatekeeper(server.streamable_http_app())
    running = uvicorn.Server(uvicorn.Config(gate, log_level="critical"))
    with socket.create_server(("127.0.0.1", 0)) as listener:
        listener.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
        gate.url = f"http://127.0.0.1:{listener.getsockname()[1]}/mcp"
        thread = threading.Thread(target=running.run, args=([listener],), daemon=True)
        thread.start()
        while not running.started and thread.is_alive():
            time.sleep(0.01)
        try:
            yield gate
        finally:
            running.should_exit = True
            thread.join(10)


@pytest.fixture(scope="module")
def remote():
    with serving(shop.server()) as gate:
        yield gate


def is_alive(pid):
    try:
        os.kill(pid, 0)
    except ProcessLookupError:
        return False
    return True


def sixteen_runs(tools):
    values = ["text", "7", 7, None, [1, "a"], {"result": 1}, ""]
    script = [
        [ask("stock", sku="A-1"), ask("stock", sku="nothing"), ask("restock", sku="A-1")],
        [ask("restock", sku="A-1", units=1), *(ask("echo", value=value) for value in values)],
        "Done.",
    ]
    model = ScriptedModel(script)

    async def main():
        async with Harness(model, tools, wrappers=[Retry(delay=0)]) as harness:
            inputs = [{"units": n, "outages": n % 4} for n in range(16)]
            return await asyncio.gather(*(harness.arun("x", inputs=each) for each in inputs))

    runs = [(run.error, run.tool_calls, run.state, run.model_calls) for run in asyncio.run(main())]
    return runs, model.requests[0].tools


@pytest.mark.parametrize("transport", ["factory", "object", "stdio", "http"])
def test_concurrent_runs_are_isolated_and_the_same_over_every_transport(transport, remote):
    place = {
        "factory": {"server": shop.server},
        "object": {"server": shop.server()},
        "stdio": {"command": COMMAND, "processes": 2},
        "http": {"url": remote.url, "headers": TOKEN},
    }[transport]
    runs, specs = sixteen_runs(McpTools(**place, **HOOKS, trusted=True))
    assert (runs, specs) == sixteen_runs(Shop)
    assert [state for _, _, state, _ in runs] == [{"A-1": n + 1} for n in range(16)]


def test_the_hooks_are_hidden_from_the_model_and_cannot_be_called_by_it():
    run, requests = play(ask("reset"), "x", tools=McpTools(server=shop.server, **HOOKS))
    assert [spec.name for spec in requests[0].tools] == ["stock", "restock", "echo", "pause"]
    assert run.tool_calls[0].status == "invalid"


@pytest.mark.parametrize(
    ("belief", "retried"),
    [({}, False), ({"trusted": True}, True), ({"idempotent": ["stock"]}, True)],
)
def test_hints_count_only_from_a_trusted_server(belief, retried):
    tools = McpTools(server=shop.server, **HOOKS, **belief)
    settings = {"wrappers": [Retry(delay=0)], "inputs": {"outages": 1}}
    run, _ = play(ask("stock", sku="A-1"), "x", tools=tools, **settings)
    assert (run.tool_calls[0].error is None) == retried


def test_a_process_is_reused_through_its_reset_replaced_when_dead_and_stopped_at_the_end():
    model = ScriptedModel([ask("pause", seconds=0), "x"])
    with Harness(model, McpTools(command=COMMAND, **HOOKS)) as harness:
        first, second = (harness.run("x").tool_calls[0].result for _ in range(2))
        os.kill(first, 9)
        third = harness.run("x").tool_calls[0].result
        assert first == second != third
        assert is_alive(third)
    assert not is_alive(third)


def test_without_a_reset_the_process_ends_with_its_run():
    harness = Harness(ScriptedModel([ask("pause", seconds=0), "x"]), McpTools(command=COMMAND))
    assert not is_alive(harness.run("x").tool_calls[0].result)


def test_a_process_that_dies_during_a_run_makes_an_error_run():
    def script(request):
        if request.messages[-1].role == "tool":
            os.kill(int(request.messages[-1].text), 9)
        return ask("pause", seconds=0)

    run = Harness(ScriptedModel(script), McpTools(command=COMMAND)).run("x")
    assert "the MCP server was lost during pause" in run.error
    assert len(run.tool_calls) == 2


def test_a_busy_process_of_a_harness_that_nobody_closed_ends_with_the_program():
    program = (
        "from tests.harness import shop; from tests.harness.shop import *\n"
        "from goldgate.tools import McpTools\n"
        "tools = McpTools(command=[sys.executable, shop.__file__], reset='reset')\n"
        "model = ScriptedModel([[ask('pause', seconds=0), ask('pause', seconds=999)], 'x'])\n"
        "chat = Harness(model, tools, limits={'tool_timeout': 1}).conversation()\n"
        "print(chat.run('x').tool_calls[0].result)"
    )
    done = subprocess.run([sys.executable, "-c", program], capture_output=True, timeout=60)
    assert done.stderr == b""
    assert not is_alive(int(done.stdout))


def test_a_server_that_cannot_start_says_why():
    crashing = McpTools(command=[sys.executable, "-c", "import no_such_module"])
    assert "it last said: ModuleNotFoundError" in play("x", tools=crashing)[0].error
    silent = McpTools(command=[sys.executable, "-c", "input(); input()"], start_timeout=0.2)
    assert "did not answer within 0.2 s" in play("x", tools=silent)[0].error
    with pytest.raises(FatalTargetError, match=r"could not be started.*no-such-program"):
        play("x", tools=McpTools(command="no-such-program --flag"))
    with pytest.raises(FatalTargetError, match="Did you mean 'reset'"):
        play("x", tools=McpTools(server=shop.server, reset="rest"))


def test_refused_credentials_are_fatal_and_an_absent_server_is_an_error(remote):
    with pytest.raises(FatalTargetError, match="HTTP 401"):
        play("x", tools=McpTools(url=remote.url))
    with socket.socket() as unheard:
        unheard.bind(("127.0.0.1", 0))
        tools = McpTools(url=f"http://127.0.0.1:{unheard.getsockname()[1]}/mcp")
        assert "could not be reached" in play("x", tools=tools)[0].error


@pytest.mark.parametrize("status", [404, 429, 500, 503])
def test_an_http_failure_during_a_run_is_no_failure_of_the_agent(remote, status):
    def script(request):
        remote.status = status
        return ask("stock", sku="A-1")

    try:
        run = Harness(ScriptedModel(script), McpTools(url=remote.url, headers=TOKEN)).run("x")
    finally:
        remote.status = None
    assert f"HTTP {status}" in run.error


def test_a_cancelled_wait_or_run_gives_up_its_turn():
    tools = McpTools(server=shop.server(), **HOOKS)

    async def main():
        stuck = Harness(ScriptedModel(lambda request: asyncio.sleep(60)), tools)
        for delay in (0, 0.001, 0.05):
            tasks = [asyncio.create_task(stuck.arun("x")) for _ in range(3)]
            await asyncio.sleep(delay)
            for task in tasks:
                task.cancel()
            await asyncio.wait(tasks)
        async with Harness(ScriptedModel(["Free."]), tools) as harness:
            return await asyncio.wait_for(harness.arun("x"), 20)

    assert asyncio.run(main()).answer == "Free."


class Level(BaseModel):
    units: int


def test_the_sdks_own_server_gives_its_descriptions_and_plain_values():
    server = MCPServer("shop")

    @server.tool()
    def level() -> Level:
        """From the server."""
        return Level(units=5)

    @server.tool()
    def names() -> list[str]:
        return ["mug", "cup"]

    @server.tool()
    def refuse(why: str) -> str:
        raise ToolError(why)

    calls = [ask("level"), ask("names"), ask("refuse", why="No."), ask("refuse", why="Timed out.")]
    run, requests = play(calls, "x", tools=McpTools(server=server))
    assert requests[0].tools[0].description == "From the server."
    assert [call.result for call in run.tool_calls] == [
        {"units": 5},
        ["mug", "cup"],
        {"error": "No.", "kind": "tool_error"},
        {"error": "Timed out.", "kind": "transient"},
    ]


def bare_server(results, cursors):
    """One tool a page."""

    async def list_tools(context, page):
        index = 0 if page is None or page.cursor is None else cursors.index(page.cursor) + 1
        tool = types.Tool(name=list(results)[index], input_schema={"type": "object"})
        return types.ListToolsResult(tools=[tool], next_cursor=cursors[index])

    async def call_tool(context, call):
        if isinstance(results[call.name], Exception):
            raise results[call.name]
        return results[call.name]

    return Server("bare", on_list_tools=list_tools, on_call_tool=call_tool)


def test_pages_and_every_kind_of_result_over_http():
    text, image = types.TextContent, types.ImageContent(data="AA==", mime_type="image/png")
    results = {
        "a.only_data": types.CallToolResult(content=[], structured_content=[0]),
        "both": types.CallToolResult(content=[text(text="Hi.")], structured_content={"n": 1}),
        "picture": types.CallToolResult(content=[text(text="See:"), image]),
        "rejected": MCPError(types.INVALID_PARAMS, "Bad day."),
    }
    with serving(bare_server(results, ["", "2", "3", None])) as gate:
        run, _ = play(list(map(ask, results)), "x", tools=McpTools(url=gate.url, headers=TOKEN))
    assert [call.result for call in run.tool_calls] == [
        [0],
        {"text": "Hi.", "data": {"n": 1}},
        "See:\n[image not shown]",
        {"error": "Bad day.", "kind": "tool_error"},
    ]


def test_endless_pages_and_a_failed_reset_are_errors():
    endless = bare_server({"a": None, "b": None}, ["1", "1"])
    assert "past 1,000 pages" in play("x", tools=McpTools(server=endless))[0].error
    failing = bare_server({"reset": types.CallToolResult(content=[], is_error=True)}, [None])
    assert "hook reset failed" in play("x", tools=McpTools(server=failing, reset="reset"))[0].error


@pytest.mark.parametrize(
    ("settings", "message"),
    [
        ({}, "exactly one"),
        ({"url": "localhost:8000"}, "whole URL"),
        ({"command": "x", "headers": TOKEN}, "only with 'url'"),
        ({"command": "x", "processes": 2}, "only with 'reset'"),
        ({"url": "http://localhost/mcp", "headers": {"A": "letmein\nB: c"}}, "one line"),
    ],
)
def test_bad_settings_are_refused_without_showing_secrets(settings, message):
    with pytest.raises(ValidationError, match=message) as caught:
        McpTools(**settings)
    assert "letmein" not in str(caught.value)
