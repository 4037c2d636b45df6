"""`goldgate accept`."""

from pathlib import Path
from typing import Annotated

import typer

from goldgate.cli import flags
from goldgate.cli.output import ColumnOption, EncodingFlag, JsonFlag, SheetOption, command


def accept(
    cases: Annotated[list[str], typer.Argument(metavar="CASE...", help="Ids or patterns.")],
    reason: Annotated[str, typer.Option(metavar="TEXT", help="Why the change is intended.")],
    suite_file: Annotated[
        Path, typer.Option("--suite", metavar="F", help="The suite file.")
    ] = flags.DEFAULT_SUITE,
    sheet: SheetOption = None,
    column: ColumnOption = None,
    encoding: EncodingFlag = None,
    as_json: JsonFlag = False,
) -> None:
    """Take these cases' latest runs into the baseline, as an intended change."""
    with command(as_json, encoding, sheet, column) as output:
        from goldgate.gate.baseline_file import runs_folder
        from goldgate.report.prose import listed_ids
        from goldgate.suite import load_suite
        from goldgate.suite.accept import accept_cases

        suite = load_suite(suite_file)
        done = accept_cases(suite, cases, reason)
        path = suite.baseline_path
        assert path
        by_state: dict[str, list[str]] = {}
        for key in done.cases:
            record = None if key in done.removed else done.baseline.cases[key]
            state = f"{record.passes}/{record.attempts} passed" if record else "removed"
            by_state.setdefault(state, []).append(key)
        lines = [f"Accepted {listed_ids(ids)}: {state}." for state, ids in by_state.items()]
        lines += [f"Warning: {warning}" for warning in done.warnings]
        lines.append(f"Commit {path} and {runs_folder(path)}/.")
        document = {
            "baseline": str(path),
            "accepted": done.cases,
            "removed": done.removed,
            "written": [str(file) for file in done.files],
            "warnings": done.warnings,
        }
        output.say(document, "\n".join(lines))
