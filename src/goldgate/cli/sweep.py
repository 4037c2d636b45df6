"""`goldgate sweep`."""

import json
from typing import Annotated, Any

import typer

from goldgate.cli import flags
from goldgate.cli.output import (
    EXIT_BROKEN,
    ColumnOption,
    EncodingFlag,
    JsonFlag,
    SheetOption,
    VerboseFlag,
    command,
)
from goldgate.core.errors import Fault, InputError

_EXAMPLE = "Write it as --grid top_k=3,5."


def sweep(
    suite_file: flags.SuitePath = flags.DEFAULT_SUITE,
    grid: Annotated[
        list[str] | None, typer.Option(metavar="K=V,V", help="Values of an option to try.")
    ] = None,
    presets: Annotated[
        list[str] | None, typer.Option("--preset", metavar="NAME", help="A preset to try.")
    ] = None,
    models: Annotated[
        list[str] | None,
        typer.Option("--model", metavar="A,B", help="Models to put in the agent's requests."),
    ] = None,
    options: flags.Options = None,
    repeats: flags.Repeats = None,
    concurrency: flags.Concurrency = None,
    only: flags.Only = None,
    groups: flags.Groups = None,
    dry_run: Annotated[
        bool, typer.Option("--dry-run", help="List the settings, and call nothing.")
    ] = False,
    html: flags.HtmlFile = None,
    sheet: SheetOption = None,
    column: ColumnOption = None,
    encoding: EncodingFlag = None,
    verbose: VerboseFlag = False,
    as_json: JsonFlag = False,
) -> None:
    """Compare settings of the target with the current one.

    With no --grid, --preset or --model, it tries all the presets. Held-out cases never run.
    """
    with command(as_json, encoding, sheet, column) as output:
        from goldgate._util.concurrency import run_sync
        from goldgate._util.serialization import to_data
        from goldgate.cli.verdict_output import prepare_reports
        from goldgate.files import write_atomically
        from goldgate.report.progress import progress_bar
        from goldgate.report.sweep import plan_text, sweep_report
        from goldgate.studies.sweep import Grid, plan_sweep, run_sweep
        from goldgate.suite import load_suite

        fixed = flags.parse_options(options)
        suite = load_suite(suite_file).overridden(
            options=fixed, repeats=repeats, concurrency=concurrency
        )
        names = [
            name.strip()
            for entry in presets or ()
            for name in ([entry] if entry in suite.settings.presets else entry.split(","))
        ]
        wanted = Grid(parse_grid(grid or []), names, fixed, parse_models(models or []))
        plan = run_sync(plan_sweep(suite, wanted, only or (), groups or ()))
        if dry_run:
            document = {
                "dry_run": True,
                "runs": plan.runs,
                "cases": len(plan.chosen.cases),
                "settings": [to_data(setting, whole=True) for setting in plan.settings],
                "warnings": plan.warnings,
            }
            output.say(document, plan_text(plan))
            return
        prepare_reports([html], suite.input_files())
        with progress_bar() as progress:
            swept, path = run_sync(run_sweep(plan, progress))
        if html:
            from goldgate.report.html.sweep import sweep_page

            write_atomically(html, sweep_page(swept, suite.folder))
        output.report(
            lambda: {**swept.document(), "file": str(path)},
            lambda: sweep_report(swept, suite.folder, path),
            verbose,
        )
        raise typer.Exit(0 if swept.is_complete else EXIT_BROKEN)


def parse_grid(entries: list[str]) -> dict[str, list[Any]]:
    """Values read as those of `--set` do. An option given twice has the values of both."""
    grid: dict[str, list[Any]] = {}
    for entry in entries:
        key, equals, text = entry.partition("=")
        if not (equals and key.strip()):
            raise InputError(Fault(f"--grid '{entry}' is not K=V,V", _EXAMPLE))
        grid.setdefault(key.strip(), []).extend(_values(entry, text))
    return grid


def parse_models(entries: list[str]) -> list[str]:
    models = []
    for name in (name for entry in entries for name in entry.split(",")):
        parts = [part.strip() for part in name.split("=")]
        if len(parts) > 2 or not all(parts):
            hint = "Write it as --model A,B, or as --model OLD=NEW to replace one of several."
            raise InputError(Fault(f"--model '{name}' is not a model's name", hint))
        models.append("=".join(parts))
    return models


def _values(entry: str, text: str) -> list[Any]:
    """As JSON first, since a list or a quoted text may hold commas of its own."""
    try:
        values: list[Any] = json.loads(f"[{text}]")
    except (ValueError, RecursionError):
        values = []
    if values:
        return values
    parts = [part.strip() for part in text.split(",")]
    if not all(parts):
        hint = f'{_EXAMPLE} Empty text is "".'
        raise InputError(Fault(f"--grid '{entry}' has an empty value", hint))
    if any(part.startswith(("[", "{", '"')) for part in parts):
        hint = 'With a list, a mapping or quotes, write every value as JSON: ["a","b"],"c".'
        raise InputError(Fault(f"--grid '{entry}' is not valid JSON", hint))
    return [flags.parse_options([f"value={part}"])["value"] for part in parts]
