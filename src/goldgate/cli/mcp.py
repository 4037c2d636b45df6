"""`goldgate mcp`."""

from pathlib import Path
from typing import Annotated

import typer

from goldgate.cli.output import JsonFlag, command


def mcp(
    server: Annotated[
        list[str] | None,
        typer.Argument(metavar="-- COMMAND", help="The program that serves the live tools."),
    ] = None,
    url: Annotated[
        str | None, typer.Option("--url", metavar="URL", help="Or their HTTP endpoint.")
    ] = None,
    tools: Annotated[
        str | None, typer.Option(metavar="MODULE:NAME", help="Or the Python tools.")
    ] = None,
    record: Annotated[
        Path | None, typer.Option(metavar="F", help="Add every call to this cassette.")
    ] = None,
    replay: Annotated[
        Path | None, typer.Option(metavar="F", help="Answer from this cassette alone.")
    ] = None,
    drift: Annotated[
        Path | None, typer.Option(metavar="F", help="Compare the tools with this cassette.")
    ] = None,
    faults: Annotated[
        list[str] | None,
        typer.Option(metavar="K=V,...", help="Spoil shares of calls, as in error=0.1,seed=3."),
    ] = None,
    port: Annotated[
        int | None, typer.Option(min=0, max=65535, help="Serve HTTP; 0 picks a free port.")
    ] = None,
    host: Annotated[
        str | None, typer.Option(metavar="ADDRESS", help="With --port; 127.0.0.1 by default.")
    ] = None,
    headers: Annotated[
        list[str] | None, typer.Option("--header", metavar="'K: V'", help="A header for --url.")
    ] = None,
    reset: Annotated[
        str | None, typer.Option(metavar="TOOL", help="The hook that starts a conversation.")
    ] = None,
    state: Annotated[
        str | None, typer.Option(metavar="TOOL", help="The hook that reports the state.")
    ] = None,
    redact: Annotated[
        str | None, typer.Option(metavar="MODULE:NAME", help="Scrubs each text of the cassette.")
    ] = None,
    same_order: Annotated[
        bool | None,
        typer.Option("--same-order/--any-order", help="Whether replayed writes keep their order."),
    ] = None,
    misses: Annotated[
        Path | None, typer.Option(metavar="F", help="Add a line for each unanswered call.")
    ] = None,
    as_json: JsonFlag = False,
) -> None:
    """Record, replay or spoil tools for any agent, as an MCP server."""
    with command(as_json) as output:
        from goldgate.cli.mcp_proxy import ProxyOptions, report_drift, serve

        if misses:
            from goldgate.report.output_files import refuse_overwrite

            refuse_overwrite(misses, filter(None, [record, replay]), "--misses")
        asked = ProxyOptions(
            command=server or None,
            url=url,
            tools=tools,
            record=record,
            replay=replay,
            drift=drift,
            faults=faults,
            port=port,
            host=host,
            header=headers,
            reset=reset,
            state=state,
            redact=redact,
            same_order=same_order,
            misses=misses,
        )
        raise typer.Exit(report_drift(asked, drift, output) if drift else serve(asked, output))
