"""`goldgate cases synth`."""

from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

import typer

from goldgate.cli.cases_common import model_settings, open_suite, with_warnings
from goldgate.cli.flags import DEFAULT_SUITE
from goldgate.cli.output import (
    EXIT_BROKEN,
    ColumnOption,
    EncodingFlag,
    JsonFlag,
    SheetOption,
    command,
)

if TYPE_CHECKING:
    from goldgate.studies.synthesis import SynthesisResult

NEXT_STEP = "Next: read them, then list the file under `cases` in the suite."


def synth(
    docs: Annotated[Path, typer.Argument(help="A folder of documents, or one document.")],
    model_spec: Annotated[
        str, typer.Option("--model", metavar="SPEC", help="Such as openai:MODEL or module:object.")
    ],
    count: Annotated[int, typer.Option(min=1, max=1000, help="Cases to accept.")] = 20,
    kinds: Annotated[
        list[str] | None,
        typer.Option(help="Of single,multi,paraphrase,unanswerable. Default: all."),
    ] = None,
    to: Annotated[
        Path, typer.Option("--output", "-o", metavar="F", help="Its ending names the format.")
    ] = Path("synthetic.yaml"),
    against: Annotated[
        list[Path] | None,
        typer.Option(metavar="F", help="Cases or a suite not to repeat. Default: goldgate.yaml."),
    ] = None,
    seed: Annotated[int, typer.Option(help="Chooses the passages.")] = 0,
    max_calls: Annotated[
        int | None, typer.Option(min=2, help="Calls of the model. Default: 40 and 4 a case.")
    ] = None,
    concurrency: Annotated[int, typer.Option(min=1, help="Calls at once.")] = 4,
    append: Annotated[bool, typer.Option("--append", help="Add to the output file.")] = False,
    force: Annotated[bool, typer.Option("--force", help="Replace the output file.")] = False,
    sheet: SheetOption = None,
    column: ColumnOption = None,
    encoding: EncodingFlag = None,
    as_json: JsonFlag = False,
) -> None:
    """Draft cases from documents with a model, keeping those that the documents bear out."""
    with command(as_json, encoding, sheet, column) as output:
        from goldgate._util.concurrency import run_sync
        from goldgate.models import load_model
        from goldgate.report.output_files import refuse_overwrite
        from goldgate.studies import synthesis

        order = synthesis.SynthesisOptions(
            count, synthesis.parse_kinds(kinds or ()), seed, max_calls, concurrency
        )
        destination = synthesis.OutputFile(to, append=append, force=force)
        passages, warnings = synthesis.read_passages(docs)
        named = against or [DEFAULT_SUITE] * DEFAULT_SUITE.is_file()
        suites = [open_suite([path], None, None) for path in named]
        known = synthesis.known_cases(suites, destination)
        refuse_overwrite(
            to,
            [*[docs] * docs.is_file(), *filter(None, (each.path for each in suites))],
            "the cases",
        )
        model = load_model(model_settings(model_spec))
        study = synthesis.Synthesizer(model, passages, order, known)
        try:
            run_sync(study.run(destination.keep))
        except KeyboardInterrupt as interrupt:
            so_far = _document(study.result, model.name, to)
            interrupt.add_note(f"{_headline(so_far)} {_spending(so_far)}. Add --append to go on.")
            raise
        study.result.warnings += warnings
        document = {"requested": count, **_document(study.result, model.name, to)}
        output.say(document, _text(document))
        if study.result.is_broken or not study.result.cases:
            raise typer.Exit(EXIT_BROKEN)


def _document(result: "SynthesisResult", model: str, path: Path) -> dict[str, Any]:
    costs = [call.cost for call in result.replies if call.cost is not None]
    return {
        "output": str(path) if result.cases else None,
        "accepted": len(result.cases),
        "kinds": dict(result.kinds),
        "rejected": dict(result.rejected.most_common()),
        "stopped": result.stopped,
        "model": model,
        "calls": result.calls,
        "input_tokens": sum(call.input_tokens or 0 for call in result.replies),
        "output_tokens": sum(call.output_tokens or 0 for call in result.replies),
        "cost": sum(costs) if costs else None,
        "unpriced_calls": result.calls - len(costs),
        "ids": [case.id for case in result.cases],
        "warnings": result.warnings,
    }


def _headline(document: dict[str, Any]) -> str:
    from goldgate._util.phrasing import pluralize

    if not document["accepted"]:
        return "No draft was accepted, so nothing was written."
    kinds = ", ".join(f"{kind} {number}" for kind, number in document["kinds"].items())
    return f"Wrote {pluralize(document['accepted'], 'case')} to {document['output']} ({kinds})."


def _spending(document: dict[str, Any]) -> str:
    from goldgate._util.phrasing import pluralize
    from goldgate.report.prose import figure, model_label

    parts = [
        model_label(document["model"]),
        pluralize(document["calls"], "call"),
        f"{document['input_tokens']:,} tokens in and {document['output_tokens']:,} out",
    ]
    if document["cost"] is not None:
        parts.append(figure(document["cost"], "usd"))
    if document["unpriced_calls"]:
        parts.append(f"cost unknown for {pluralize(document['unpriced_calls'], 'call')}")
    return f"Model: {', '.join(parts)}"


def _text(document: dict[str, Any]) -> str:
    from goldgate._util.phrasing import pluralize
    from goldgate.studies.synthesis import REASONS

    rejected = document["rejected"]
    lines = [_headline(document)]
    if document["stopped"]:
        lines.append(f"Stopped short of {document['requested']:,}: {document['stopped']}")
    lines.append(f"Rejected {pluralize(sum(rejected.values()), 'draft')}{':' if rejected else '.'}")
    lines += [f"{number:5,}  {reason}: {REASONS[reason]}" for reason, number in rejected.items()]
    lines.append(_spending(document))
    return with_warnings(lines + [NEXT_STEP] * bool(document["accepted"]), document["warnings"])
