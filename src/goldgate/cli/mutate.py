"""`goldgate mutate`."""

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
from goldgate.core.errors import Fault, InputError


def mutate(
    suite_file: flags.SuitePath = flags.DEFAULT_SUITE,
    recordings: Annotated[
        list[Path] | None,
        typer.Option("--from", metavar="RESULTS", help="Damage recorded runs, and call nothing."),
    ] = None,
    floor: Annotated[
        float | None, typer.Option(min=0, max=1, help="Fail below this catch rate.")
    ] = None,
    faulty_settings: Annotated[
        bool, typer.Option("--faulty-settings", help="Also run the suite's faulty settings.")
    ] = False,
    sample: Annotated[int, typer.Option(min=1, help="The most runs to damage.")] = 200,
    seed: Annotated[int, typer.Option(help="Picks the calls and numbers to damage.")] = 0,
    prompt: Annotated[
        bool, typer.Option("--prompt", help="Drop each line of the system prompt instead.")
    ] = False,
    sections: Annotated[
        bool, typer.Option("--sections", help="With --prompt, drop whole sections.")
    ] = False,
    dry_run: Annotated[
        bool, typer.Option("--dry-run", help="With --prompt, state the cost and call nothing.")
    ] = False,
    repeats: Annotated[
        int | None, typer.Option(min=1, help="With --prompt, runs of each case for each line.")
    ] = None,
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
    """Damage passing runs, to see which faults the gate would miss.

    With --prompt, find the lines of the system prompt that no case protects.
    """
    with command(as_json, encoding, sheet, column, reads_runs=True) as output:
        from goldgate._util.concurrency import run_sync
        from goldgate.cli.verdict_output import prepare_reports
        from goldgate.core.verdict import EXIT_CODES
        from goldgate.files import write_atomically
        from goldgate.history.stored_files import save_study
        from goldgate.report.mutation import mutation_document, mutation_report
        from goldgate.report.progress import progress_bar
        from goldgate.studies.mutation import mutate_suite
        from goldgate.suite import Selection
        from goldgate.suite.suite import suite_for_recordings

        if prompt and (recordings or faulty_settings or floor is not None):
            problem = "--from, --floor and --faulty-settings do not apply to --prompt"
            raise InputError(Fault(problem, "Run the two studies apart."))
        if not prompt and (sections or dry_run or repeats):
            problem = "--sections, --dry-run and --repeats apply only to --prompt"
            raise InputError(Fault(problem, "Add --prompt."))
        needs_no_suite = (
            recordings and suite_file == flags.DEFAULT_SUITE and not suite_file.exists()
        )
        suite = suite_for_recordings(None if needs_no_suite else suite_file, None).overridden(
            options=flags.parse_options(options), repeats=repeats, concurrency=concurrency
        )
        prepare_reports([html], [*(recordings or ()), *suite.input_files()])
        selection = Selection(only or (), groups or ())
        if prompt:
            from goldgate.cli.mutate_prompt import run_prompt_study

            run_prompt_study(
                output,
                suite,
                selection,
                by_section=sections,
                dry_run=dry_run,
                html=html,
                verbose=verbose,
            )
            return
        with progress_bar() as progress:
            work = mutate_suite(
                suite,
                selection,
                recordings=recordings or (),
                floor=floor,
                with_settings=faulty_settings,
                sample=sample,
                seed=seed,
                progress=progress,
            )
            found = run_sync(work)
        save_study(suite, "mutate", mutation_document(found))
        if html:
            from goldgate.report.html.study_pages import mutation_page

            write_atomically(html, mutation_page(found))
        output.report(lambda: mutation_document(found), lambda: mutation_report(found), verbose)
        raise typer.Exit(EXIT_CODES[found.verdict])
