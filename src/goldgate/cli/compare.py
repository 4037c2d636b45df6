"""`goldgate compare`."""

from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from goldgate.cli import flags
from goldgate.cli.output import (
    ColumnOption,
    EncodingFlag,
    JsonFlag,
    SheetOption,
    VerboseFlag,
    command,
)

if TYPE_CHECKING:
    from goldgate.report.sections import Report


def compare(
    before: Annotated[Path, typer.Argument(metavar="A", help="Results or a recording, before.")],
    after: Annotated[Path, typer.Argument(metavar="B", help="The same, after the change.")],
    cases: flags.CasesFile = None,
    suite_file: flags.SuiteFile = None,
    release: flags.Release = False,
    html: flags.HtmlFile = None,
    sheet: SheetOption = None,
    column: ColumnOption = None,
    encoding: EncodingFlag = None,
    verbose: VerboseFlag = False,
    as_json: JsonFlag = False,
) -> None:
    """Compare two results or recordings, case by case."""
    with command(as_json, encoding, sheet, column, reads_runs=True) as output:
        from goldgate._util.concurrency import run_sync
        from goldgate.cli.verdict_output import prepare_reports
        from goldgate.core.verdict import EXIT_CODES
        from goldgate.files import write_atomically
        from goldgate.recordings.results_file import is_results_file
        from goldgate.report.comparison import comparison_document, comparison_report
        from goldgate.report.next_steps import steps_after_comparing
        from goldgate.suite import Selection
        from goldgate.suite.compare import compare_recordings
        from goldgate.suite.suite import suite_for_recordings

        suite = suite_for_recordings(suite_file, cases)
        prepare_reports([html], [before, after, *suite.input_files()])
        selection = Selection(release=release)
        comparison, first, second = run_sync(
            compare_recordings(before, after, suite, selection, keep=html is not None)
        )
        if html:
            from goldgate.report.html.pages import comparison_page

            shown = suite.shown(first), suite.shown(second)
            write_atomically(html, comparison_page(comparison, *shown, (before.name, after.name)))
            # Recordings were stored, scored and redacted, only for the report to read.
            for kept in {first.path, second.path} - {before, after}:
                if kept:
                    kept.unlink()

        def report() -> "Report":
            built = comparison_report(comparison)
            # Any other recording would need this command's cases and flags again.
            if is_results_file(before) and is_results_file(after):
                built.next_steps = [*steps_after_comparing(comparison, before, after)]
            return built

        output.report(lambda: comparison_document(comparison), report, verbose)
        raise typer.Exit(EXIT_CODES[comparison.verdict])
