"""`goldgate cases card`."""

from dataclasses import asdict
from pathlib import Path
from typing import Annotated

import typer

from goldgate.cli.cases_common import FilesArgument, open_suite
from goldgate.cli.output import ColumnOption, EncodingFlag, JsonFlag, SheetOption, command


def card(
    files: FilesArgument = None,
    to: Annotated[
        Path | None, typer.Option("--output", "-o", help="Write the card here, not to the screen.")
    ] = None,
    sheet: SheetOption = None,
    column: ColumnOption = None,
    encoding: EncodingFlag = None,
    as_json: JsonFlag = False,
) -> None:
    """Write a dataset card in Markdown: coverage, gaps and a content hash."""
    with command(as_json, encoding) as output:
        from goldgate.cases.coverage import measure_coverage
        from goldgate.cli.verdict_output import prepare_reports
        from goldgate.files import write_atomically
        from goldgate.report.dataset_card import dataset_card
        from goldgate.report.markdown import render_markdown

        suite = open_suite(files, sheet, column)
        coverage = measure_coverage(suite.golden_set(allow_unchecked=True), suite.settings.defaults)
        text = render_markdown(dataset_card(coverage))
        if to:
            prepare_reports([to], suite.input_files())
            write_atomically(to, text)
        document = asdict(coverage) | {"markdown": text, "output": to and str(to)}
        output.say(document, f"Wrote {to} ({coverage.hash})." if to else text.rstrip("\n"))
