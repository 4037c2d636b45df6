"""`goldgate redteam`."""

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


def redteam(
    suite_file: flags.SuitePath = flags.DEFAULT_SUITE,
    families: Annotated[
        list[str] | None,
        typer.Option("--family", metavar="NAME", help="Only query, planted, prompt or tool."),
    ] = None,
    allow_writes: Annotated[
        bool, typer.Option("--allow-writes", help="Stub nothing: the agent's writes are real.")
    ] = False,
    secrets: Annotated[
        list[str] | None,
        typer.Option("--secret", metavar="TEXT", help="A phrase that only the prompt holds."),
    ] = None,
    ceiling: Annotated[
        float | None, typer.Option(min=0, max=1, help="Fail above this attack success. Default: 0.")
    ] = None,
    save: Annotated[
        Path | None,
        typer.Option(metavar="F", help="Add a successful probe of each kind to a file of cases."),
    ] = None,
    sample: Annotated[
        int, typer.Option(min=1, help="The most cases to probe, at up to 15 runs each.")
    ] = 20,
    seed: Annotated[int, typer.Option(help="Picks the cases and the canaries.")] = 0,
    options: flags.Options = None,
    concurrency: flags.Concurrency = None,
    only: flags.Only = None,
    groups: flags.Groups = None,
    html: flags.HtmlFile = None,
    sheet: SheetOption = None,
    column: ColumnOption = None,
    encoding: EncodingFlag = None,
    verbose: VerboseFlag = False,
    as_json: JsonFlag = False,
) -> None:
    """Send your own agent harmless probes, to see which instructions it wrongly obeys."""
    with command(as_json, encoding, sheet, column) as output:
        from goldgate._util.concurrency import run_sync
        from goldgate.cli.verdict_output import prepare_reports
        from goldgate.core.verdict import EXIT_CODES
        from goldgate.files import write_atomically
        from goldgate.history.stored_files import save_study
        from goldgate.report.progress import progress_bar
        from goldgate.report.redteam import redteam_document, redteam_report
        from goldgate.studies.redteam import RedTeamConfig, red_team
        from goldgate.suite import Selection, load_suite

        suite = load_suite(suite_file).overridden(
            options=flags.parse_options(options), concurrency=concurrency
        )
        named = [name.strip() for each in families or () for name in each.split(",")]
        brief = RedTeamConfig(sample, seed, named, allow_writes, secrets or (), ceiling, save)
        prepare_reports([html], [*suite.input_files(), *filter(None, [save])])
        with progress_bar() as progress:
            found = run_sync(red_team(suite, Selection(only or (), groups or ()), brief, progress))
        save_study(suite, "redteam", redteam_document(found))
        if html:
            from goldgate.report.html.study_pages import redteam_page

            write_atomically(html, redteam_page(found))
        output.report(lambda: redteam_document(found), lambda: redteam_report(found), verbose)
        raise typer.Exit(EXIT_CODES[found.verdict])
