"""`goldgate clean`."""

from pathlib import Path
from typing import Annotated

import typer

from goldgate.cli.output import JsonFlag, command

KEPT_BY_DEFAULT = 20


def clean(
    source: Annotated[
        Path, typer.Argument(metavar="SUITE", help="A suite file, or a folder for all its suites.")
    ] = Path(),
    keep: Annotated[
        int | None,
        typer.Option(min=0, metavar="N", help="Keep each command's latest N. Default: 20."),
    ] = None,
    older_than: Annotated[
        str | None,
        typer.Option(metavar="AGE", help="Remove by age, such as 30d, and keep the latest."),
    ] = None,
    dry_run: Annotated[bool, typer.Option("--dry-run", help="List, and remove nothing.")] = False,
    as_json: JsonFlag = False,
) -> None:
    """Remove old results from .goldgate/."""
    with command(as_json) as output:
        from goldgate._util.phrasing import pluralize
        from goldgate.history.clean import clean_folder
        from goldgate.recordings.recorded_run import parse_time

        before = None if older_than is None else parse_time(older_than, "--older-than")
        if keep is None:
            keep = KEPT_BY_DEFAULT if before is None else 1
        done = clean_folder(source, keep=keep, before=before, dry_run=dry_run)
        removed = [*map(str, done.removed)]
        size = f"{pluralize(len(removed), 'file')} ({done.freed_bytes / 1e6:.1f} MB)"
        lines = [*removed, f"Would remove {size}"] if dry_run else [f"Removed {size}"]
        lines[-1] += f", leaving {done.kept:,}."
        document = {
            "removed": removed,
            "freed_bytes": done.freed_bytes,
            "kept": done.kept,
            "dry_run": dry_run,
            "warnings": done.warnings,
        }
        output.say(document, "\n".join([*lines, *(f"Warning: {w}" for w in done.warnings)]))
