"""`goldgate cases draft`."""

from collections import Counter
from dataclasses import replace
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any, Literal

import typer

from goldgate.cli.cases_common import model_settings, with_warnings
from goldgate.cli.output import ColumnOption, EncodingFlag, JsonFlag, SheetOption, command
from goldgate.core.errors import Fault, InputError

if TYPE_CHECKING:
    from goldgate.studies.draft import DraftResult
    from goldgate.suite import Suite
    from goldgate.suite.add_cases import Destination

DEFAULT_FILE = Path("drafts.yaml")
NAMES_SHOWN = 20


def draft(
    recordings: Annotated[
        list[Path] | None, typer.Argument(help="Files of runs, or folders of them.")
    ] = None,
    size: Annotated[int, typer.Option(min=1, max=1000, help="The most cases to draft.")] = 50,
    to: Annotated[
        Path | None,
        typer.Option(metavar="FILE", help="Default: the suite's last file, else drafts.yaml."),
    ] = None,
    approve: Annotated[
        bool,
        typer.Option("--approve", help="Take the drafts unread; with no recording, earlier ones."),
    ] = False,
    write: Annotated[
        list[str] | None, typer.Option(metavar="TOOL", help="A tool that changes something.")
    ] = None,
    read: Annotated[
        list[str] | None, typer.Option(metavar="TOOL", help="A tool that changes nothing.")
    ] = None,
    conversations: Annotated[
        Literal["auto", "turns", "scenario"], typer.Option(help="What a conversation becomes.")
    ] = "auto",
    model_spec: Annotated[
        str | None,
        typer.Option("--model", metavar="SPEC", help="Picks the facts, and words the scenarios."),
    ] = None,
    suite_file: Annotated[
        Path | None,
        typer.Option("--suite", help="For its redaction and its cases. Default: goldgate.yaml."),
    ] = None,
    sheet: SheetOption = None,
    column: ColumnOption = None,
    encoding: EncodingFlag = None,
    as_json: JsonFlag = False,
) -> None:
    """Draft a small, varied golden set from recorded runs, with proposed expectations."""
    with command(as_json, encoding, sheet, column, reads_runs=True) as output:
        from goldgate._util.phrasing import pluralize
        from goldgate.models import load_model
        from goldgate.studies.draft import DraftOptions, approve_drafts, draft_cases
        from goldgate.suite.suite import suite_if_any

        if not (recordings or approve):
            hint = "Name a file of runs, or give --approve to approve earlier drafts."
            raise InputError(Fault("no recording is named", hint))
        suite = suite_if_any(suite_file)
        destination, is_listed = _destination(suite, to, recordings or [])
        file = destination.path
        if not recordings:
            approved, empty = approve_drafts(destination.golden, file)
            lines = [
                f"Approved {pluralize(len(approved), 'draft')} in {file}.",
                *_unanswered(empty),
            ]
            document = {"file": file, "approved": approved, "without_expectations": empty}
            output.say(document, with_warnings(lines, []))
            return
        model = load_model(model_settings(model_spec)) if model_spec else None
        options = DraftOptions(
            recordings, size, approve, conversations, write or (), read or (), model
        )
        result = draft_cases(options, suite, destination)
        document = {"file": file, **_document(result), "model": model and model.name}
        lines = _lines(document)
        if not is_listed:
            lines.append(
                f"To review or run these cases, first list {file} under `cases` in the suite."
            )
        output.say(document, with_warnings(lines, result.warnings))


def _destination(
    suite: "Suite", to: Path | None, recordings: list[Path]
) -> "tuple[Destination, bool]":
    """The file to write, and whether the suite lists it."""
    from goldgate.cases.readers import FORMATS, SUFFIXES
    from goldgate.report.output_files import refuse_overwrite
    from goldgate.suite.add_cases import case_files, open_destination

    listed = case_files(suite)
    path = to or (listed[-1][0] if listed else DEFAULT_FILE)
    if path.suffix.lower() not in SUFFIXES:
        raise InputError(Fault(f"cases are not written to '{path.suffix}' files", FORMATS, path))
    inputs = [each for each in recordings if not each.is_dir()]
    refuse_overwrite(path, [*inputs, *filter(None, [suite.path])], "the drafts")
    is_listed = any(each.resolve() == path.resolve() for each, _ in listed)
    if not is_listed:
        sources = [how.model_dump() | {"path": str(each.absolute())} for each, how in listed]
        suite = suite.overridden(cases=[*sources, str(path.absolute())])
    destination = open_destination(suite, path)
    destination.path = path
    return destination, is_listed


def _document(result: "DraftResult") -> dict[str, Any]:
    from goldgate.core.case import has_expectations, is_draft

    cases, tools = result.cases, result.tools
    costs = [call.cost for call in result.model_calls]
    return {
        "drafted": [case.id for case in cases],
        "approved": [case.id for case in cases if not is_draft(case)],
        "without_expectations": [case.id for case in cases if not has_expectations(case)],
        "only_no_change": [
            case.id
            for case in cases
            if case.expected_tools == ()
            and not has_expectations(replace(case, expected_tools=None))
        ],
        "must_decline": [case.id for case in cases if case.must_decline],
        "chosen_as": result.reasons,
        "runs": result.runs,
        "groups": len(result.groups),
        "coverage": result.coverage,
        "tool_coverage": result.tool_coverage,
        "near_duplicates": result.near_duplicates,
        "skipped": dict(result.skipped),
        "tools": [{"name": name, **tools.effect(name)._asdict()} for name in tools.names],
        "model_calls": len(costs),
        "cost": None if None in costs else sum(filter(None, costs)),
        "warnings": result.warnings,
    }


def _lines(document: dict[str, Any]) -> list[str]:
    from goldgate._util.phrasing import format_list, pluralize
    from goldgate.core.case import NEEDS_APPROVAL, UNREVIEWED
    from goldgate.report.prose import figure, model_label

    count, approved = len(document["drafted"]), len(document["approved"])
    reasons = Counter(document["chosen_as"].values())
    lines = [
        f"Drafted {pluralize(count, 'case')} in {document['file']}, from"
        f" {pluralize(document['runs'], 'run')} in {pluralize(document['groups'], 'group')}.",
        f"Chosen: {reasons['common']} as common, {reasons['failure']} for a failure,"
        f" {reasons['rare']} for rare calls."
        f" Dropped: {pluralize(document['near_duplicates'], 'near-duplicate')}.",
        f"The cases cover {_percent(document['coverage'])} of the runs by intent and tools called,"
        f" and {_percent(document['tool_coverage'])} by tools alone.",
    ]
    lines += [f"Left out {pluralize(n, 'run')}: {why}." for why, n in document["skipped"].items()]
    for label, writes in (
        ("Writes, which are expected", True),
        ("Reads, which are ignored", False),
    ):
        names = [
            tool["name"] + " (a guess)" * (tool["basis"] in ("results", "unknown"))
            for tool in document["tools"]
            if tool["writes"] == writes
        ]
        lines += [f"{label}: {format_list(names, NAMES_SHOWN)}."] * bool(names)
    lines += ["Correct these with --write TOOL or --read TOOL."] * bool(document["tools"])
    if document["model"]:
        cost = "cost unknown" if document["cost"] is None else figure(document["cost"], "usd")
        calls = pluralize(document["model_calls"], "call")
        lines.append(f"Model: {model_label(document['model'])}, {calls}, {cost}.")
    if weak := document["only_no_change"]:
        lines.append(f"These check only that nothing is changed: {format_list(weak)}.")
    if refusals := document["must_decline"]:
        lines.append(f"These expect a refusal; check that it was right: {format_list(refusals)}.")
    lines += _unanswered(document["without_expectations"])
    if approved:
        lines.append(f"Approved {pluralize(approved, 'case')}, with the tag '{UNREVIEWED}'.")
    if approved < count:
        lines.append(
            "Next: approve each draft in `goldgate review`, or read it and remove its tag"
            f" '{NEEDS_APPROVAL}'."
        )
    return lines


def _percent(share: float) -> str:
    """Rounded down, so that 100% means every run."""
    return f"{int(round(share * 100, 6))}%"


def _unanswered(ids: list[str]) -> list[str]:
    from goldgate._util.phrasing import format_list

    return [f"These stay drafts until you give them a right answer: {format_list(ids)}."] * bool(
        ids
    )
