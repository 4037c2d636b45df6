"""`goldgate review`."""

import contextlib
import threading
from pathlib import Path
from typing import Annotated

import typer

from goldgate.cli import flags
from goldgate.cli.output import ColumnOption, EncodingFlag, JsonFlag, SheetOption, command
from goldgate.core.errors import Fault, InputError


def review(
    suite_file: flags.SuitePath = flags.DEFAULT_SUITE,
    runs: Annotated[
        Path | None,
        typer.Option(metavar="F", help="A recording to label and to make cases from."),
    ] = None,
    to: Annotated[
        Path | None, typer.Option(metavar="F", help="The suite's file that new cases go to.")
    ] = None,
    labels: Annotated[
        Path | None, typer.Option(metavar="F", help="The labels file; labels.csv by the suite.")
    ] = None,
    check: flags.Check = None,
    count: Annotated[int, typer.Option(min=1, help="How many answers to sample.")] = 40,
    port: Annotated[int, typer.Option(min=0, max=65535, help="By default, any free one.")] = 0,
    opens: Annotated[
        bool | None,
        typer.Option("--open/--no-open", help="Open a browser; by default, from a terminal."),
    ] = None,
    sheet: SheetOption = None,
    column: ColumnOption = None,
    encoding: EncodingFlag = None,
    as_json: JsonFlag = False,
) -> None:
    """Approve cases, label answers and decide on changes, in a browser."""
    with command(as_json, encoding, sheet, column, reads_runs=bool(runs or labels)) as output:
        from goldgate._util.imports import import_extra

        for module in ("starlette", "uvicorn"):
            import_extra(module, "review", "`goldgate review`")

        import webbrowser

        from goldgate.report.output_files import refuse_overwrite
        from goldgate.review.changes import bugs_path
        from goldgate.review.server import Review, ReviewOptions, serve
        from goldgate.studies.calibration.label_file import LabelFile
        from goldgate.suite import load_suite
        from goldgate.suite.add_cases import case_files

        suite = load_suite(suite_file)
        inputs = [*suite.input_files(), *filter(None, [runs])]
        refuse_overwrite(bugs_path(suite), inputs, "the list of bugs")
        path = labels or suite.folder / "labels.csv"
        refuse_overwrite(path, [*inputs, bugs_path(suite)], "the labels")
        if to and not any(each.resolve() == to.resolve() for each, _ in case_files(suite)):
            hint = "Name one of those under `cases`, or add it there."
            raise InputError(Fault("this is not one of the suite's files of cases", hint, to))
        options = ReviewOptions(labels=path, runs=runs, to=to, check=check, count=count)
        queues = Review(suite, options)
        # What was named on the command line is refused there, and not later in the browser.
        queues.cases.golden()
        if labels:
            LabelFile(labels)
        if check:
            queues.labels.population()
        if runs:
            queues.runs.listing()

        def announce(address: str) -> None:
            said = f"Review at {address}\nEach decision is saved at once. Press Ctrl-C to stop."
            output.say({"url": address}, said)
            if output.stream.isatty() and not as_json if opens is None else opens:
                # A browser that runs in the terminal would otherwise keep the server from starting.
                threading.Thread(target=webbrowser.open, args=[address], daemon=True).start()

        with contextlib.suppress(KeyboardInterrupt):
            serve(queues, port, announce)
