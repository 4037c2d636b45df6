"""`goldgate history`."""

from pathlib import Path
from typing import Annotated

import typer

from goldgate.cli.output import JsonFlag, command


def history(
    source: Annotated[
        Path, typer.Argument(metavar="SUITE", help="A suite file, or a folder for all its suites.")
    ] = Path(),
    case: Annotated[
        str | None, typer.Option(metavar="ID", help="Follow one case, to where it first failed.")
    ] = None,
    metrics: Annotated[
        list[str] | None,
        typer.Option("--metric", metavar="NAME", help="A metric to show; may be repeated."),
    ] = None,
    last: Annotated[int, typer.Option(min=1, metavar="N", help="How many runs to list.")] = 20,
    as_json: JsonFlag = False,
) -> None:
    """List past verdicts and metrics, and since when each failing case has failed."""
    with command(as_json) as output:
        from goldgate.history.runs import load_history
        from goldgate.report.history import history_document, history_report, shown_metrics
        from goldgate.report.terminal import print_report

        found = load_history(source, last=last, case=case)
        names = shown_metrics(found, metrics or ())
        output.emit(
            lambda: history_document(found),
            lambda stream: print_report(history_report(found, names), stream),
        )
