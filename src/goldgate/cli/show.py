"""`goldgate show`."""

from collections.abc import Iterable
from pathlib import Path
from typing import Annotated

import typer

from goldgate.cli.output import ColumnOption, EncodingFlag, JsonFlag, SheetOption, command


def show(
    recording: Annotated[Path, typer.Argument(help="A file of runs, or a folder of them.")],
    case: Annotated[
        str | None, typer.Argument(help="An id of a case or trace, a query, or a position.")
    ] = None,
    full: Annotated[bool, typer.Option("--full", help="Do not shorten long values.")] = False,
    sheet: SheetOption = None,
    column: ColumnOption = None,
    encoding: EncodingFlag = None,
    as_json: JsonFlag = False,
) -> None:
    """Show recorded runs step by step."""
    with command(as_json, encoding, sheet, column, reads_runs=True) as output:
        from goldgate.recordings import RecordedRun, find_runs, read_recordings
        from goldgate.recordings.results_file import read_differences
        from goldgate.report.diff import diffs_by_case
        from goldgate.report.run import print_runs, run_document

        recorded: Iterable[RecordedRun] = read_recordings([recording])
        if sheet or column:  # whether they apply is known only once all has been read
            recorded = list(recorded)
        runs = enumerate(recorded, 1) if case is None else find_runs(recorded, case, recording)
        diffs = diffs_by_case(read_differences(recording))
        output.emit(
            lambda: [run_document(run, diffs) for _, run in runs],
            lambda stream: print_runs(runs, stream, full=full, diffs=diffs),
        )
