"""`goldgate cases add`."""

from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from goldgate.cli.cases_common import open_suite, with_warnings
from goldgate.cli.flags import DEFAULT_SUITE
from goldgate.cli.output import ColumnOption, EncodingFlag, JsonFlag, SheetOption, command

if TYPE_CHECKING:
    from goldgate.suite import Suite

NEXT_STEP = "Next: give each its right answer, such as expected_facts. Until then it is an error."
IDS_SHOWN = 10


def add(
    recording: Annotated[Path, typer.Argument(help="A file of runs, or a folder of them.")],
    case: Annotated[
        str | None,
        typer.Argument(help="A run's id, query or position. Default: those that failed."),
    ] = None,
    to: Annotated[
        Path | None, typer.Option(help="A file of cases, or a suite. Default: goldgate.yaml.")
    ] = None,
    everything: Annotated[bool, typer.Option("--all", help="Add every recorded input.")] = False,
    case_id: Annotated[str | None, typer.Option("--id", help="The new case's id.")] = None,
    group: Annotated[str | None, typer.Option(help="The new cases' group.")] = None,
    origin: Annotated[str | None, typer.Option(help="Their origin, such as a ticket.")] = None,
    sheet: SheetOption = None,
    column: ColumnOption = None,
    encoding: EncodingFlag = None,
    as_json: JsonFlag = False,
) -> None:
    """Turn a recorded run into a case, leaving the right answer for you to supply."""
    # The flags describe the file that --to names, and without one the recording.
    of_recording = (None, None) if to else (sheet, column)
    with command(as_json, encoding, *of_recording, reads_runs=True) as output:
        from goldgate._util.phrasing import pluralize
        from goldgate.suite.add_cases import AddOptions, add_cases

        listing = None if sheet or column else _suite_that_lists(to)
        suite = listing or (open_suite([to], sheet, column) if to else open_suite([], None, None))
        wanted = AddOptions(recording, case, everything, case_id, group, origin)
        file, drafts = add_cases(wanted, suite, to if listing else None)
        ids, skipped = [each.id for each in drafts.cases], [str(each) for each in drafts.skipped]
        listed = ", ".join(ids[:IDS_SHOWN]) + ", ..." * (len(ids) > IDS_SHOWN)
        lines = [f"Added {pluralize(len(ids), 'case')} to {file}: {listed}"]
        lines += [NEXT_STEP] * drafts.need_expectations
        document = {"added": ids, "file": file, "skipped": skipped, "warnings": drafts.warnings}
        warnings = drafts.warnings + [f"not added: {each}" for each in skipped]
        output.say(document, with_warnings(lines, warnings))


def _suite_that_lists(file: Path | None) -> "Suite | None":
    """Naming one of the suite's files must not switch off its redaction, or hide its others."""
    from goldgate.suite import load_suite
    from goldgate.suite.add_cases import case_files

    if file is None or not DEFAULT_SUITE.is_file():
        return None
    suite = load_suite(DEFAULT_SUITE)
    return suite if any(path.resolve() == file.resolve() for path, _ in case_files(suite)) else None
