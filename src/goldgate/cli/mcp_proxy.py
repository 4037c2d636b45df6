"""From the flags of `goldgate mcp` to a running proxy, or a report of drift."""

import contextlib
import ipaddress
import os
import sys
from collections.abc import Iterator
from dataclasses import asdict, dataclass, replace
from functools import partial
from pathlib import Path
from typing import Any

from pydantic import ValidationError

from goldgate._util.concurrency import run_sync
from goldgate._util.imports import import_object
from goldgate._util.user_code_guard import running_user_code
from goldgate.cli.output import EXIT_BROKEN, Output
from goldgate.core.errors import FatalTargetError, Fault, InputError, TargetError
from goldgate.files import validation_faults
from goldgate.report.escape import for_terminal
from goldgate.suite.environment import Environment
from goldgate.tools import RecordedTools, ReplayedTools, Toolset, mcp_server, tool_drift
from goldgate.tools.cassettes.secrets import Redact, Scrubber, server_secrets
from goldgate.tools.faults import ToolFaults, parse_tool_faults
from goldgate.tools.local import as_toolset
from goldgate.tools.mcp.settings import require_sdk
from goldgate.tools.mcp_proxy import Proxy, Upstream, listen, serve_http, serve_stdio

HANG_SECONDS = 30
"""Another agent has a timeout of its own, which only a real wait can test."""

_NEEDS = {"header": "url", "host": "port", "same_order": "replay"}
_CLASHES = {"record": ("replay", "drift"), "drift": ("replay", "faults", "port", "misses")}


@dataclass(frozen=True, kw_only=True)
class ProxyOptions:
    command: list[str] | None
    url: str | None
    tools: str | None
    record: Path | None
    replay: Path | None
    drift: Path | None
    faults: list[str] | None
    port: int | None
    host: str | None
    header: list[str] | None
    reset: str | None
    state: str | None
    redact: str | None
    same_order: bool | None
    misses: Path | None

    def __post_init__(self) -> None:
        given = {name for name, value in vars(self).items() if value not in (None, [])}
        for name, others in _CLASHES.items():
            if name in given and (both := given.intersection(others)):
                raise InputError(Fault(f"--{name} and --{min(both)} clash", "Give one of them."))
        for name, needed in _NEEDS.items():
            if name in given and needed not in given:
                flag = "any-order" if getattr(self, name) is False else name.replace("_", "-")
                raise InputError(Fault(f"--{flag} applies only with --{needed}", "Remove it."))
        if len(given & {"command", "url", "tools", "replay"}) != 1:
            hint = "Give one of -- COMMAND, --url URL, --tools MODULE:NAME and --replay CASSETTE."
            raise InputError(Fault("exactly one source of tools is needed", hint))


def report_drift(asked: ProxyOptions, cassette: Path, output: Output) -> int:
    live, redact = _live(asked)
    with _hiding_secrets(Scrubber(server_secrets(live), redact)):
        found = tool_drift(live, cassette, redact=redact)
    lines = [f"The tools have drifted from {cassette}:", *(f"  {each}" for each in found)]
    document = {"verdict": "fail" if found else "pass", "drift": [*map(asdict, found)]}
    output.say(document, "\n".join(lines) if found else f"The tools still match {cassette}.")
    return 1 if found else 0


def serve(asked: ProxyOptions, output: Output) -> int:
    """Until the client leaves or a signal comes, which is how a server is meant to end."""
    require_sdk()
    proxy = _proxy(asked)
    server = mcp_server(proxy, name="goldgate", reset=asked.reset, state=asked.state)
    with contextlib.ExitStack() as stack:
        listener = None
        if asked.port is not None:
            listener = stack.enter_context(listen(asked.host or "127.0.0.1", asked.port))
        stack.enter_context(running_user_code())
        stack.callback(lambda: run_sync(proxy.aclose()))
        with _hiding_secrets(proxy.scrubber):
            run_sync(proxy.start())
        with contextlib.suppress(KeyboardInterrupt):
            if listener is None:
                serve_stdio(server, output.stream)
            else:
                _announce(*listener.getsockname()[:2])
                serve_http(server, listener)
    missed = proxy.unanswered
    if listener is not None or proxy.faults:
        _tell(f"calls: {proxy.calls}, faults injected: {proxy.injected}, unanswered: {len(missed)}")
    if listener is not None:
        counts = {"calls": proxy.calls, "faults": proxy.injected, "unanswered": missed}
        output.emit(lambda: {"verdict": "broken" if missed else "pass", **counts}, lambda _: None)
    return EXIT_BROKEN if missed else 0


def _proxy(asked: ProxyOptions) -> Proxy:
    faults = _faults(asked)
    tools: Toolset
    if asked.replay:
        tools = replayed = ReplayedTools(asked.replay, redact=_redactor(asked))
        # With no hints every call counts as a write, and parallel calls could never be replayed.
        has_hints = any(spec.read_only for spec in replayed.specs)
        replayed.any_order = not (has_hints if asked.same_order is None else asked.same_order)
        scrubber = Scrubber()
    else:
        tools, redact = _live(asked)
        scrubber = Scrubber(server_secrets(tools), redact)
        if asked.record:
            tools = RecordedTools(tools, asked.record, redact=redact, each_call=True)
    if asked.misses:
        try:
            asked.misses.open("a").close()
        except OSError as error:
            problem = f"the file cannot be written ({error.strerror})"
            raise InputError(Fault(problem, "Check its path.", asked.misses)) from None
    return Proxy(tools, faults, scrubber, partial(_report_miss, asked.misses))


def _faults(asked: ProxyOptions) -> ToolFaults | None:
    return (
        parse_tool_faults(",".join([f"hang={HANG_SECONDS}", *asked.faults]))
        if asked.faults
        else None
    )


def _live(asked: ProxyOptions) -> tuple[Toolset, Redact | None]:
    own = _redactor(asked)
    if asked.tools:
        return as_toolset(import_object(asked.tools, Path.cwd())), own
    require_sdk()
    environment = Environment()
    # A program gets the whole environment, as it would if the agent had started it itself.
    settings: dict[str, Any] = (
        {"command": asked.command, "env": dict(os.environ)}
        if asked.command
        else environment.expand({"url": asked.url, "headers": _headers(asked.header or [])})
    )
    for name, _ in environment.missing:
        raise InputError(Fault(f"${{{name}}} is not set", f"Export {name}, then run again."))
    try:
        # The hints are passed on, and the agent decides whether to believe them.
        live = Upstream(**settings, reset=asked.reset, state=asked.state, trusted=True)
    except ValidationError as error:
        raise InputError(*validation_faults(error)) from None
    mask = environment.secrets.mask
    return live, (lambda text: own(mask(text))) if own else mask


def _headers(lines: list[str]) -> dict[str, str]:
    if not all(":" in line for line in lines):
        hint = "Write it as --header 'Authorization: Bearer ${TOKEN}'."
        raise InputError(Fault("a header has no colon", hint))
    return {name.strip(): value for name, _, value in (line.partition(":") for line in lines)}


def _redactor(asked: ProxyOptions) -> Redact | None:
    if asked.redact is None:
        return None
    function: Redact = import_object(asked.redact, Path.cwd())
    if not callable(function):
        raise InputError(Fault(f"--redact '{asked.redact}' cannot be called", "Name a function."))
    return function


@contextlib.contextmanager
def _hiding_secrets(scrubber: Scrubber) -> Iterator[None]:
    """A server's last words are quoted in errors. What no retry could fix is bad input."""
    try:
        yield
    except FatalTargetError as error:
        raise InputError(Fault(scrubber.text(str(error)))) from None
    except TargetError as error:
        raise TargetError(scrubber.text(str(error))) from None
    except InputError as error:
        faults = (replace(each, problem=scrubber.text(each.problem)) for each in error.faults)
        raise InputError(*faults) from None


def _announce(address: str, port: int) -> None:
    if not ipaddress.ip_address(address).is_loopback:
        _tell("warning: whoever can reach this port can call the tools, with your credentials")
    _tell(f"serving at http://{f'[{address}]' if ':' in address else address}:{port}/mcp")


def _report_miss(misses: Path | None, message: str) -> None:
    _tell(message)
    if misses:
        with misses.open("a", encoding="utf-8", errors="backslashreplace") as file:
            file.write(f"{for_terminal(message)}\n")


def _tell(message: str) -> None:
    print(f"goldgate: {for_terminal(message)}", file=sys.stderr, flush=True)
