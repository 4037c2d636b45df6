"""`goldgate view`."""

from pathlib import Path
from typing import Annotated

import typer

from goldgate.cli import flags
from goldgate.cli.output import ColumnOption, EncodingFlag, JsonFlag, SheetOption, command
from goldgate.core.errors import Fault, InputError


def view(
    sources: Annotated[
        list[Path] | None,
        typer.Argument(metavar="FILE", help="What to show; two results are compared."),
    ] = None,
    html: flags.HtmlFile = None,
    opens: Annotated[
        bool | None,
        typer.Option("--open/--no-open", help="Open a browser; by default, from a terminal."),
    ] = None,
    sheet: SheetOption = None,
    column: ColumnOption = None,
    encoding: EncodingFlag = None,
    as_json: JsonFlag = False,
) -> None:
    """Open the report of results, a sweep, a calibration, a mutation study or a red team.

    With no file, or with a suite or its folder, it shows the latest results, sweep or study.
    """
    with command(as_json, encoding, sheet, column, reads_runs=True) as output:
        from goldgate.cli.verdict_output import prepare_reports
        from goldgate.cli.view_loader import report_page, resolve_report_source
        from goldgate.files import write_atomically

        sources = sources or [Path()]
        if len(sources) > 2:
            hint = "Name one, or two results to compare."
            raise InputError(Fault(f"{len(sources)} files cannot be shown at once", hint))
        paths = [resolve_report_source(source, alone=len(sources) == 1) for source in sources]
        prepare_reports([html], [*filter(Path.is_file, sources), *paths])
        page = report_page(paths)
        target = html or _default_target(paths)
        write_atomically(target, page)
        if opens is None:
            opens = output.stream.isatty() and not (html or as_json)
        opened = opens and _open(target)
        said = f"Opened {target}" if opened else f"Wrote {target}"
        if opens and not opened:
            said += "; no browser was found to open it in."
        output.say({"html": str(target), "opened": opened}, said)


def _default_target(paths: list[Path]) -> Path:
    """Among the suite's other working files, which git ignores."""
    from goldgate.files.output_folder import REPORTS_FOLDER, WORKING_FOLDER, make_working_folder

    homes = (each for each in paths[-1].parents if each.name == WORKING_FOLDER.name)
    folder = next(homes, WORKING_FOLDER) / REPORTS_FOLDER.name
    make_working_folder(folder)
    return folder / f"{'--'.join(path.stem[:100] for path in paths)}.html"


def _open(path: Path) -> bool:
    import webbrowser

    return webbrowser.open(path.resolve().as_uri())
