"""`goldgate label`."""

import shlex
from pathlib import Path
from typing import Annotated

import typer

from goldgate.cli import flags
from goldgate.cli.output import ColumnOption, EncodingFlag, JsonFlag, SheetOption, command


def label(
    results: Annotated[Path, typer.Argument(metavar="RESULTS", help="Results, or a recording.")],
    out: Annotated[
        Path, typer.Option(metavar="F", help="The labels file to write or add to.")
    ] = Path("labels.csv"),
    count: Annotated[int, typer.Option(min=1, help="How many answers to sample.")] = 40,
    check: flags.Check = None,
    seed: Annotated[int, typer.Option(help="Another number draws another sample.")] = 0,
    suite_file: flags.JudgingSuite = None,
    sheet: SheetOption = None,
    column: ColumnOption = None,
    encoding: EncodingFlag = None,
    as_json: JsonFlag = False,
) -> None:
    """Mark sampled answers pass or fail, without seeing the judge's verdict."""
    with command(as_json, encoding, sheet, column, reads_runs=True) as output:
        from goldgate.cli.label_session import LabelSession
        from goldgate.report.output_files import refuse_overwrite
        from goldgate.studies.calibration.label_file import (
            LabelFile,
            candidates,
            stratified_sample,
            suite_rubric,
        )
        from goldgate.suite.suite import suite_if_any

        suite = suite_if_any(suite_file)
        refuse_overwrite(out, [results, *suite.input_files()], "the labels")
        population = candidates(results, check, suite)
        judged = population[0].submission.check
        labels, sample = LabelFile(out), stratified_sample(population, count, seed)
        earlier = sum(each.id in labels.done for each in population)
        waiting = [each for each in sample if each.id not in labels.done]
        sitting = LabelSession(labels, waiting[: max(0, len(sample) - earlier)], earlier)
        sitting.run(suite_rubric(judged, suite))

        labelled = sum(each.id in labels.done for each in population)
        left = max(0, len(sample) - labelled)
        lines = [f"{labelled} labelled for {judged} in {out}." if labelled else "None labelled."]
        if left:
            lines.append(f"{left} to go: the same command carries on.")
        if labelled:
            named = ["--suite", str(suite_file)] if suite_file else []
            measure = shlex.join(["goldgate", "calibrate", str(out), "--check", judged, *named])
            lines.append(f"Measure the judge: {measure}")
        figures = {"labelled": labelled, "added": labelled - earlier, "left": left}
        output.say({"labels": str(out), "check": judged, **figures}, "\n".join(lines))
