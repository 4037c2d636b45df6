"""`goldgate score`."""

from pathlib import Path
from typing import Annotated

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


def score(
    recordings: Annotated[
        list[Path], typer.Argument(metavar="RECORDING", help="Files or folders.")
    ],
    cases: flags.CasesFile = None,
    suite_file: flags.SuiteFile = None,
    only: flags.Only = None,
    groups: flags.Groups = None,
    release: flags.Release = False,
    since: Annotated[
        str | None, typer.Option(metavar="WHEN", help="Only traces since then: 24h, 7d or a date.")
    ] = None,
    sample: Annotated[
        str | None, typer.Option(metavar="SIZE", help="Only so many traced runs: 500, or 10%.")
    ] = None,
    group_by: Annotated[
        str | None,
        typer.Option(metavar="ATTRIBUTE", help="Group traces by a span's or resource's attribute."),
    ] = None,
    csv: flags.CsvFile = None,
    junit: flags.JunitFile = None,
    markdown: flags.MarkdownFile = None,
    html: flags.HtmlFile = None,
    bedrock: flags.BedrockFile = None,
    reports: flags.Reports = None,
    sheet: SheetOption = None,
    column: ColumnOption = None,
    encoding: EncodingFlag = None,
    verbose: VerboseFlag = False,
    as_json: JsonFlag = False,
) -> None:
    """Score and gate runs that are already recorded."""
    with command(as_json, encoding, sheet, column, reads_runs=True) as output:
        from goldgate._util.concurrency import run_sync
        from goldgate.cli.verdict_output import conclude, prepare_reports, report_files
        from goldgate.recordings.recorded_run import TraceFilter
        from goldgate.suite import Selection
        from goldgate.suite.score import score_recordings
        from goldgate.suite.suite import suite_for_recordings

        choice = TraceFilter.of_flags(since, sample, group_by)
        suite = suite_for_recordings(suite_file, cases)
        files = report_files(
            reports, csv=csv, junit=junit, markdown=markdown, html=html, bedrock=bedrock
        )
        prepare_reports([file.path for file in files], [*recordings, *suite.input_files()])
        selection = Selection(only or (), groups or (), release)
        verdict, results = run_sync(score_recordings(recordings, suite, selection, choice))
        conclude(output, suite, verdict, results, files, verbose=verbose)
