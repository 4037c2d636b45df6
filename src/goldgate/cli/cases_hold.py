"""`goldgate cases hold`."""

from collections import Counter
from typing import Annotated, Any

import typer

from goldgate.cli.cases_common import (
    FilesArgument,
    open_suite,
    with_warnings,
)
from goldgate.cli.output import ColumnOption, EncodingFlag, JsonFlag, SheetOption, command
from goldgate.core.errors import Fault, InputError

DEFAULT_REASON = "it was used for a fix."
NONE_HELD_OUT = (
    "no case could be held out. That needs three cases or more, and one that is not critical, "
    "a known failure, made from a run, retired or repeated."
)


def hold(
    files: FilesArgument = None,
    retire: Annotated[
        list[str] | None,
        typer.Option(
            metavar="ID", help="Make a held-out case that was used for a fix a tuned one."
        ),
    ] = None,
    reason: Annotated[str | None, typer.Option(help="Why it is retired, for its notes.")] = None,
    dry_run: Annotated[bool, typer.Option("--dry-run", help="Change no file.")] = False,
    sheet: SheetOption = None,
    column: ColumnOption = None,
    encoding: EncodingFlag = None,
    as_json: JsonFlag = False,
) -> None:
    """Keep back about one case in five, across groups, for runs with --release."""
    with command(as_json, encoding) as output:
        from goldgate._util.phrasing import pluralize
        from goldgate.cases.editor import set_fields
        from goldgate.cases.holdout import (
            choose_held_out,
            replacements_needed,
            retirement_changes,
            split_warnings,
        )

        if reason and not retire:
            raise InputError(Fault("--reason says why a case is retired", "Add --retire ID."))
        golden = open_suite(files, sheet, column).golden_set(allow_unchecked=True)
        if retire:
            changes = retirement_changes(golden, retire, reason or DEFAULT_REASON)
        else:
            changes = {case.id: {"held_out": True} for case in choose_held_out(golden)}
        changed = [] if dry_run else set_fields(golden, changes)
        for case in golden.cases:
            for name, value in changes.get(case.id, {}).items():
                setattr(case, name, value)

        held_out = [case.id for case in golden.cases if case.held_out]
        sizes = Counter(case.group for case in golden.cases)
        held = Counter(case.group for case in golden.cases if case.held_out)
        warnings = split_warnings(golden) + ([] if held_out or retire else [NONE_HELD_OUT])
        document: dict[str, Any] = {
            "held_out": held_out,
            "added": [] if retire else list(changes),
            "retired": list(changes) if retire else [],
            "groups": {name: {"cases": n, "held_out": held[name]} for name, n in sizes.items()},
            "replacements_needed": replacements_needed(golden.cases),
            "files": changed,
            "warnings": warnings,
        }
        shares = ", ".join(f"{name} {held[name]}/{size}" for name, size in sizes.items())
        done = f"Retired {', '.join(changes)}" if retire else f"Held out {len(changes):,} more"
        total = pluralize(len(golden.cases), "case")
        lines = [f"{done}. Now {len(held_out):,} of {total} held out ({shares})."]
        lines += [f"Changed {path}." for path in changed] or ["No file was changed."]
        output.say(document, with_warnings(lines, warnings))
