"""Arguments and flags that several commands take."""

import json
from pathlib import Path
from typing import Annotated, Any

import typer

from goldgate.core.errors import Fault, InputError

SuitePath = Annotated[Path, typer.Argument(metavar="SUITE", help="The suite file.")]
Options = Annotated[
    list[str] | None, typer.Option("--set", metavar="K=V", help="Set an option of the target.")
]
Repeats = Annotated[int | None, typer.Option(min=1, help="Runs of each case.")]
Concurrency = Annotated[int | None, typer.Option(min=1, help="Runs at once.")]
Only = Annotated[
    list[str] | None, typer.Option(metavar="ID", help="Only these cases; ids or patterns.")
]
Groups = Annotated[
    list[str] | None, typer.Option("--group", metavar="NAME", help="Only these groups.")
]
Release = Annotated[bool, typer.Option("--release", help="Include the held-out cases.")]
Resume = Annotated[bool, typer.Option("--resume", help="Finish the interrupted run.")]
CasesFile = Annotated[
    Path | None, typer.Option("--cases", metavar="F", help="The golden set to score against.")
]
SuiteFile = Annotated[
    Path | None, typer.Option("--suite", metavar="F", help="A suite whose cases and checks apply.")
]
Check = Annotated[
    str | None, typer.Option(metavar="C", help="The judged check; usually answer_correctness.")
]
JudgingSuite = Annotated[
    Path | None,
    typer.Option("--suite", metavar="F", help="The suite; goldgate.yaml if there is one."),
]
CsvFile = Annotated[Path | None, typer.Option("--csv", metavar="F", help="Write a row a case.")]
JunitFile = Annotated[Path | None, typer.Option("--junit", metavar="F", help="Write JUnit XML.")]
MarkdownFile = Annotated[
    Path | None, typer.Option("--markdown", metavar="F", help="Write a pull-request summary.")
]
BedrockFile = Annotated[
    Path | None,
    typer.Option("--bedrock", metavar="F", help="Write a Bedrock Evaluations data set."),
]
HtmlFile = Annotated[
    Path | None, typer.Option("--html", metavar="F", help="Write the report, as one HTML file.")
]
Reports = Annotated[
    list[str] | None,
    typer.Option("--report", metavar="FORMAT=F", help="Write a report in any installed format."),
]

DEFAULT_SUITE = Path("goldgate.yaml")


def parse_options(pairs: list[str] | None) -> dict[str, Any]:
    """`--set` values are JSON where they can be, so `5` is a number and `007` is text."""
    options = {}
    for pair in pairs or ():
        key, equals, text = pair.partition("=")
        if not equals or not key.strip():
            raise InputError(Fault(f"--set '{pair}' is not K=V", "Write it as --set top_k=5."))
        try:
            options[key.strip()] = json.loads(text.lower() if text in ("True", "False") else text)
        except ValueError:
            options[key.strip()] = text
    return options
