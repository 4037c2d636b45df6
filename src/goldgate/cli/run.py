"""`goldgate run`."""

from dataclasses import asdict
from functools import partial
from typing import TYPE_CHECKING, Annotated

import typer

from goldgate.cli import flags
from goldgate.cli.output import (
    ColumnOption,
    EncodingFlag,
    JsonFlag,
    Output,
    SheetOption,
    VerboseFlag,
    command,
    resumable,
)

if TYPE_CHECKING:
    from goldgate.suite.replay import ReplayEstimate
    from goldgate.suite.run import RunPlan


def run(
    suite_file: flags.SuitePath = flags.DEFAULT_SUITE,
    options: flags.Options = None,
    preset: Annotated[
        str | None, typer.Option(metavar="NAME", help="Use one of the suite's presets.")
    ] = None,
    base: Annotated[
        str | None, typer.Option(metavar="REF", help="Gate against the baseline at a git ref.")
    ] = None,
    live: Annotated[bool, typer.Option("--live", help="Replay no recorded model call.")] = False,
    offline: Annotated[
        bool, typer.Option("--offline", help="Call no model; exit 4 if a run needs one.")
    ] = False,
    blame: Annotated[
        bool, typer.Option("--blame", help="If the run fails, find the edits that caused it.")
    ] = False,
    repeats: flags.Repeats = None,
    concurrency: flags.Concurrency = None,
    only: flags.Only = None,
    groups: flags.Groups = None,
    release: flags.Release = False,
    resume: flags.Resume = False,
    dry_run: Annotated[
        bool, typer.Option("--dry-run", help="Check all, and call nothing.")
    ] = False,
    cluster: Annotated[
        str | None, typer.Option(metavar="ADDRESS|local", help="Make the runs on a Dask cluster.")
    ] = None,
    csv: flags.CsvFile = None,
    junit: flags.JunitFile = None,
    markdown: flags.MarkdownFile = None,
    html: flags.HtmlFile = None,
    bedrock: flags.BedrockFile = None,
    reports: flags.Reports = None,
    sheet: SheetOption = None,
    column: ColumnOption = None,
    encoding: EncodingFlag = None,
    verbose: VerboseFlag = False,
    as_json: JsonFlag = False,
) -> None:
    """Run the golden set against the target, and gate the results."""
    with command(as_json, encoding, sheet, column) as output:
        from goldgate._util.concurrency import run_sync
        from goldgate.cli.verdict_output import conclude, prepare_reports, report_files
        from goldgate.report.progress import progress_bar
        from goldgate.suite import Selection, load_suite
        from goldgate.suite.run import plan_suite, run_suite

        suite = load_suite(suite_file).with_flags(
            preset, flags.parse_options(options), repeats, concurrency, live=live, offline=offline
        )
        selection = Selection(only or (), groups or (), release)
        files = report_files(
            reports, csv=csv, junit=junit, markdown=markdown, html=html, bedrock=bedrock
        )
        if blame:
            from goldgate.cli.blame import check_can_blame

            check_can_blame(suite, cluster)
        if dry_run:
            _print_plan(output, run_sync(plan_suite(suite, selection, base)))
            return
        prepare_reports([file.path for file in files], suite.input_files())
        with resumable(), progress_bar() as progress:
            source = None
            if cluster is not None:
                from goldgate.cluster.driver import cluster_driver

                source = partial(cluster_driver, cluster, progress.warn)
            verdict, results = run_sync(
                run_suite(
                    suite, selection, resume=resume, progress=progress, source=source, base=base
                )
            )
        if blame and verdict.decision == "fail":
            from goldgate.cli.blame import add_blame

            add_blame(suite, verdict, results)
        conclude(output, suite, verdict, results, files, verbose=verbose, ran_suite=True)


def _describe_estimate(estimate: "ReplayEstimate") -> str:
    from goldgate._util.phrasing import pluralize
    from goldgate.report.prose import figure

    text = f"{estimate.recorded_runs:,} of them can replay a recording."
    if not (estimate.planned_calls and estimate.max_calls):
        return text

    def amount(calls: int, cost: float | None) -> str:
        price = "" if cost is None else f" and {figure(cost, 'usd')}"
        return pluralize(calls, "model call") + price

    return (
        f"{text} If nothing is replayed, the baseline puts them at up to"
        f" {amount(estimate.planned_calls, estimate.planned_cost)}.\n"
        f"At worst, with {pluralize(estimate.max_reruns, 'rerun')}, the run takes"
        f" {amount(estimate.max_calls, estimate.max_cost)}. `gate.max_reruns` and `budget`"
        " limit that."
    )


def _print_plan(output: Output, plan: "RunPlan") -> None:
    from goldgate._util.phrasing import pluralize

    cases, left_out = plan.results.cases, plan.results.left_out
    lines = [f"Would make {pluralize(plan.runs, 'run')} of {pluralize(len(cases), 'case')}."]
    if left_out:
        lines.append(f"{pluralize(len(left_out), 'case')} held out or filtered away.")
    if plan.replay:
        lines.append(_describe_estimate(plan.replay))
    elif plan.has_baseline:
        lines.append("The gate may add reruns to settle doubts about the baseline's cases.")
    lines += [f"Warning: {warning}" for warning in plan.warnings]
    document = {
        "dry_run": True,
        "runs": plan.runs,
        "repeats": plan.results.repeats,
        "counts": {"cases": len(cases), "left_out": len(left_out)},
        "cases": [{"id": case.id, "group": case.group} for case in cases.values()],
        "replay": plan.replay and asdict(plan.replay),
        "warnings": plan.warnings,
    }
    output.say(document, "\n".join([*lines, "The target was not called."]))
