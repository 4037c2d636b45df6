"""`goldgate cases`: looking after a golden set."""

from collections import Counter
from pathlib import Path
from typing import Annotated, Any

import typer

from goldgate.cli.cases_add import add
from goldgate.cli.cases_card import card
from goldgate.cli.cases_common import (
    FilesArgument,
    case_sources,
    open_suite,
    with_warnings,
)
from goldgate.cli.cases_draft import draft
from goldgate.cli.cases_hold import hold
from goldgate.cli.cases_synth import synth
from goldgate.cli.help import CasesCommands
from goldgate.cli.output import ColumnOption, EncodingFlag, JsonFlag, SheetOption, command
from goldgate.core.errors import Fault, InputError

GROUPS_NAMED = 20

app = typer.Typer(
    cls=CasesCommands, help="Look after a golden set.", rich_markup_mode=None, no_args_is_help=True
)


@app.command()
def check(
    files: FilesArgument = None,
    sheet: SheetOption = None,
    column: ColumnOption = None,
    write_ids: Annotated[
        bool, typer.Option("--write-ids", help="Write derived ids into the files.")
    ] = False,
    encoding: EncodingFlag = None,
    as_json: JsonFlag = False,
) -> None:
    """Read cases, and report faults, duplicates and contradictions."""
    with command(as_json, encoding) as output:
        from goldgate._util.phrasing import format_list, pluralize
        from goldgate._util.serialization import to_data
        from goldgate.cases import editor, lint
        from goldgate.cases.drafts import cases_without_expectations, draft_warnings
        from goldgate.cases.holdout import split_warnings
        from goldgate.cases.loader import UNANSWERED
        from goldgate.checks import Scorer
        from goldgate.suite.ungradable_cases import judge_warnings

        suite = open_suite(files, sheet, column)
        golden = suite.golden_set()
        scorer = Scorer(folder=files[0].parent) if files and not suite.path else suite.scorer
        faults = [
            golden.fault(case, each) for case in golden.cases for each in scorer.problems(case)
        ]
        waiting = cases_without_expectations(golden.cases, suite.settings.defaults)
        faults += [golden.fault(case, UNANSWERED) for case in waiting]
        if faults := faults + lint.contradictions(golden):
            raise InputError(*faults)
        duplicates = lint.duplicates(golden)
        warnings = (
            golden.warnings
            + draft_warnings(golden.cases)
            + split_warnings(golden)
            + [suite.secrets.mask(each) for each in judge_warnings(scorer, golden.cases)]
            + [
                str(golden.fault(case, f"'{case.id}' is a duplicate of '{first.id}'"))
                for first, *others in duplicates
                for case in others
            ]
        )
        changed = editor.write_ids(golden) if write_ids else []
        groups = Counter(case.group for case in golden.cases)
        held_out = sum(case.held_out for case in golden.cases)
        document: dict[str, Any] = {
            "cases": [to_data(case, whole=True) for case in golden.cases] if as_json else [],
            "groups": groups,
            "warnings": warnings,
            "duplicates": [[case.id for case in group] for group in duplicates],
            "ids_written": len(golden.without_id) if changed else 0,
        }
        counts = format_list([f"{group} {count}" for group, count in groups.items()], GROUPS_NAMED)
        lines = [
            f"{pluralize(len(golden.cases), 'case')} ({counts})"
            + (f", {held_out} held out." if held_out else ".")
        ]
        lines += [f"Wrote ids into {path}." for path in changed]
        output.say(document, with_warnings(lines, warnings))


@app.command()
def convert(
    source: Annotated[Path, typer.Argument(help="A file of cases, ours or another tool's.")],
    destination: Annotated[
        Path | None,
        typer.Argument(help="Its ending names the format. Default: SOURCE as .cases.yaml."),
    ] = None,
    to: Annotated[Path | None, typer.Option("--output", "-o", help="The destination.")] = None,
    sheet: SheetOption = None,
    column: ColumnOption = None,
    force: Annotated[bool, typer.Option("--force", help="Replace the destination.")] = False,
    encoding: EncodingFlag = None,
    as_json: JsonFlag = False,
) -> None:
    """Rewrite cases in Goldgate's form, marking what cannot be carried over."""
    with command(as_json, encoding) as output:
        from goldgate._util.phrasing import pluralize
        from goldgate.cases import load_cases
        from goldgate.cases.writer import refused_assertions, write_cases
        from goldgate.core.case import has_expectations
        from goldgate.report.output_files import refuse_overwrite

        if destination and to:
            raise InputError(Fault("the destination is given twice", "Leave out --output."))
        path = destination or to or source.with_name(f"{source.stem}.cases.yaml")
        refuse_overwrite(path, [source], "the converted cases")
        if path.exists() and not force:
            hint = "Name another file, or replace it with --force."
            raise InputError(Fault("the file already exists", hint, path))
        sources = case_sources([source], sheet, column or [])
        golden = load_cases(sources, folder=Path(), suite_has_checks=True)
        write_cases(path, golden.cases)
        warnings = golden.warnings + [
            str(golden.fault(case, "the case has nothing to check unless the suite lists checks"))
            for case in golden.cases
            if not has_expectations(case)
        ]
        refused = [
            {"id": case.id, "assertion": text}
            for case in golden.cases
            for text in refused_assertions(case)
        ]
        lines = [f"Wrote {pluralize(len(golden.cases), 'case')} to {path}."]
        if refused:
            lines.append(f"Marked 'unsupported' there: {len(refused)} of its assertions.")
        document = {
            "output": str(path),
            "count": len(golden.cases),
            "unsupported": refused,
            "warnings": warnings,
        }
        output.say(document, with_warnings(lines, warnings))


for function in (add, draft, hold, card, synth):
    app.command()(function)
