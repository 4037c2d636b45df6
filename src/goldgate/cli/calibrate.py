"""`goldgate calibrate`."""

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


def calibrate(
    labels: Annotated[Path, typer.Argument(metavar="LABELS", help="Labelled answers.")],
    judges: Annotated[
        list[str] | None,
        typer.Option("--judge", metavar="J", help="A judge, `suite` or `recorded`; two compare."),
    ] = None,
    against: Annotated[
        str | None, typer.Option(metavar="J", help="A judge to compare with.")
    ] = None,
    rubrics: Annotated[
        list[str] | None,
        typer.Option("--rubric", metavar="R", help="A rubric's name or file; two compare."),
    ] = None,
    check: flags.Check = None,
    probes: Annotated[bool, typer.Option("--probes", help="Probe the judge for bias.")] = False,
    fit: Annotated[
        bool | None,
        typer.Option(
            "--fit/--no-fit", help="Fit the passing score to the labels, or drop the fit."
        ),
    ] = None,
    min_kappa: Annotated[
        float | None, typer.Option(min=0, max=1, metavar="K", help="Exit 1 below this kappa.")
    ] = None,
    max_errors: Annotated[
        str, typer.Option(metavar="N", help="Items that may get no verdict: a count or a share.")
    ] = "5%",
    save: Annotated[
        bool | None,
        typer.Option("--save/--no-save", help="Keep it for the gate; by default, with a suite."),
    ] = None,
    suite_file: flags.JudgingSuite = None,
    concurrency: flags.Concurrency = None,
    html: flags.HtmlFile = None,
    sheet: SheetOption = None,
    column: ColumnOption = None,
    encoding: EncodingFlag = None,
    verbose: VerboseFlag = False,
    as_json: JsonFlag = False,
) -> None:
    """Measure a judge against labels."""
    with command(as_json, encoding, sheet, column, reads_runs=True) as output:
        from goldgate._util.concurrency import run_sync
        from goldgate.cli.verdict_output import prepare_reports
        from goldgate.core.verdict import EXIT_CODES
        from goldgate.files import write_atomically
        from goldgate.history.stored_files import save_study
        from goldgate.report.calibration import calibration_report
        from goldgate.report.progress import judgment_counter
        from goldgate.studies import calibration
        from goldgate.suite.suite import suite_if_any

        suite = suite_if_any(suite_file).overridden(concurrency=concurrency)
        named: list[str | None] = [*(judges or ())] or [None]
        request = calibration.CalibrationOptions(
            labels=labels,
            judges=[*named, against] if against else named,
            rubrics=rubrics or (),
            check=check,
            probes=probes,
            fit=fit,
            max_errors=max_errors,
            min_kappa=min_kappa,
            save=suite.path is not None if save is None else save,
        )
        prepare_reports([html], [labels, *map(Path, rubrics or ()), *suite.input_files()])
        with judgment_counter() as progress:
            study = run_sync(calibration.calibrate(request, suite, progress))
        save_study(suite, "calibrate", study.to_dict())
        if html:
            from goldgate.report.html.study_pages import calibration_page

            write_atomically(html, calibration_page(study))
        output.report(study.to_dict, lambda: calibration_report(study), verbose)
        raise typer.Exit(EXIT_CODES[study.verdict])
