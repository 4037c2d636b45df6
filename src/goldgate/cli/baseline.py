"""`goldgate baseline`."""

from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from goldgate.cli import flags
from goldgate.cli.output import (
    EXIT_BROKEN,
    ColumnOption,
    EncodingFlag,
    JsonFlag,
    Output,
    SheetOption,
    command,
    resumable,
)
from goldgate.core.errors import Fault, InputError

if TYPE_CHECKING:
    from goldgate.suite.baseline import BaselineResult


def baseline(
    suite_file: flags.SuitePath = flags.DEFAULT_SUITE,
    recordings: Annotated[
        list[Path] | None,
        typer.Option("--from", metavar="RESULTS", help="Use recorded runs, and call nothing."),
    ] = None,
    repeats: Annotated[int | None, typer.Option(min=1, help="Runs of each case: 5.")] = None,
    update: Annotated[
        bool, typer.Option("--update", help="Run only new and edited cases.")
    ] = False,
    pool: Annotated[
        bool, typer.Option("--pool", help="Add this measurement to the earlier ones.")
    ] = False,
    options: flags.Options = None,
    concurrency: flags.Concurrency = None,
    only: flags.Only = None,
    groups: flags.Groups = None,
    release: flags.Release = False,
    resume: flags.Resume = False,
    sheet: SheetOption = None,
    column: ColumnOption = None,
    encoding: EncodingFlag = None,
    as_json: JsonFlag = False,
) -> None:
    """Measure how each case behaves now, for `run` to compare with."""
    with command(as_json, encoding, sheet, column) as output:
        from goldgate._util.concurrency import run_sync
        from goldgate.report.progress import progress_bar
        from goldgate.suite import Selection, load_suite
        from goldgate.suite.baseline import adopt_baseline, measure_baseline

        suite = load_suite(suite_file).overridden(
            options=flags.parse_options(options), concurrency=concurrency
        )
        selection = Selection(only or (), groups or (), release)
        if recordings and (repeats or update or resume or options):
            hint = "Drop --repeats, --update, --resume and --set."
            raise InputError(Fault("--from makes no runs", hint))
        if pool and update:
            raise InputError(Fault("--pool measures every chosen case", "Drop --update."))
        if recordings:
            measured = run_sync(adopt_baseline(suite, selection, recordings, pool=pool))
        else:
            with resumable(), progress_bar() as progress:
                work = measure_baseline(
                    suite,
                    selection,
                    repeats=repeats,
                    update=update,
                    pool=pool,
                    resume=resume,
                    progress=progress,
                )
                measured = run_sync(work)
        _report(output, measured)


def _report(output: Output, measured: "BaselineResult") -> None:
    from goldgate._util.phrasing import pluralize
    from goldgate.gate.baseline_file import runs_folder
    from goldgate.report.prose import titled_ids

    results = measured.results
    journal = results.path and str(results.path)
    if measured.baseline is None:
        message = f"No baseline was written: {measured.problem}."
        output.error(message, verdict="broken", reasons=[message], results=journal)
        raise typer.Exit(EXIT_BROKEN)
    records = measured.baseline.cases
    failing = [key for key, record in records.items() if not record.passes]
    flaky = [key for key, record in records.items() if 0 < record.passes < record.attempts]
    stable = len(records) - len(failing) - len(flaky)
    folder = runs_folder(measured.path)
    has_runs = any(record.runs for record in records.values())
    commit = f"Commit {measured.path}{f' and {folder}/' if has_runs else ''}."
    lines = [
        f"Wrote {measured.path}: {pluralize(len(records), 'case')}, of which {len(results.cases)} "
        f"measured now in {pluralize(len(results.outcomes), 'run')}.",
        f"  Always passed: {stable}",
        *(
            f"  {titled_ids(name, ids)}"
            for name, ids in [("Flaky", flaky), ("Never passed", failing)]
            if ids
        ),
    ]
    if measured.rescored:
        lines.append(f"  {titled_ids('Rescored from stored runs', measured.rescored)}")
    lines += [f"  Warning: {warning}" for warning in measured.warnings]
    if measured.floors:
        floors = ", ".join(f"{name}: {floor}" for name, floor in measured.floors.items())
        lines += [
            "Suggested floors, below the noise that was measured:",
            f"  gate: {{floors: {{{floors}}}}}",
        ]
    lines.append(f"{commit} From now on, a run is compared with it.")
    document = {
        "baseline": str(measured.path),
        "runs_folder": str(folder) if has_runs else None,
        "rescored": measured.rescored,
        "counts": {
            "cases": len(records),
            "measured": len(results.cases),
            "runs": len(results.outcomes),
        },
        "flaky": flaky,
        "failing": failing,
        "suggested_floors": measured.floors,
        "warnings": measured.warnings,
        "results": journal,
    }
    output.say(document, "\n".join(lines))
