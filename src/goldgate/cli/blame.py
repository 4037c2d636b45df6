"""`goldgate blame`."""

import sys
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from goldgate.cli import flags
from goldgate.cli.output import (
    ColumnOption,
    EncodingFlag,
    JsonFlag,
    SheetOption,
    VerboseFlag,
    command,
    resumable,
)
from goldgate.core.errors import Fault, GoldgateError, InputError

if TYPE_CHECKING:
    from goldgate.core.blame import Blame
    from goldgate.core.results import Results
    from goldgate.core.verdict import Verdict
    from goldgate.studies.blame.plan import BlamePlan
    from goldgate.suite import Suite


def blame(
    source: Annotated[
        Path, typer.Argument(metavar="RESULTS", help="A run's results; or a suite, for its latest.")
    ] = flags.DEFAULT_SUITE,
    suite_file: Annotated[
        Path | None, typer.Option("--suite", metavar="F", help="For results kept elsewhere.")
    ] = None,
    max_runs: Annotated[int | None, typer.Option(min=1, help="Stop after so many runs.")] = None,
    max_cost: Annotated[
        float | None, typer.Option(min=1e-6, metavar="USD", help="Stop at this cost.")
    ] = None,
    dry_run: Annotated[
        bool, typer.Option("--dry-run", help="State the cost, and call nothing.")
    ] = False,
    resume: flags.Resume = False,
    options: flags.Options = None,
    concurrency: flags.Concurrency = None,
    markdown: flags.MarkdownFile = None,
    html: flags.HtmlFile = None,
    encoding: EncodingFlag = None,
    sheet: SheetOption = None,
    column: ColumnOption = None,
    verbose: VerboseFlag = False,
    as_json: JsonFlag = False,
) -> None:
    """Name the edits that broke a failed run's cases, by undoing them in the model's requests."""
    with command(as_json, encoding, sheet, column) as output:
        from dataclasses import asdict

        from goldgate._util.concurrency import run_sync
        from goldgate.cli.verdict_output import prepare_reports, report_files
        from goldgate.core.verdict import EXIT_CODES
        from goldgate.report.blame import blame_document, blame_report, describe_estimate
        from goldgate.report.formats import ReportInput
        from goldgate.report.output_files import write_reports
        from goldgate.studies.blame.plan import plan_blame
        from goldgate.suite import load_suite
        from goldgate.suite.stored_verdict import load_verdict

        path, suite_file = _failed_run(source, suite_file)
        suite = load_suite(suite_file).overridden(
            options=flags.parse_options(options), concurrency=concurrency
        )
        verdict, failed, gate = load_verdict(path)
        plan = run_sync(plan_blame(suite, verdict, failed, max_runs=max_runs, max_cost=max_cost))
        if dry_run:
            document = {"dry_run": True, "cases": list(plan.cases), **asdict(plan.estimate)}
            output.say(document, describe_estimate(plan.estimate, len(plan.cases)))
            return
        files = report_files(None, markdown=markdown, html=html)
        prepare_reports([file.path for file in files], [path, *suite.input_files()])
        found = verdict.blame = _run_blame(plan, failed, resume=resume)
        write_reports(files, ReportInput(verdict, failed, gate))
        output.report(
            lambda: blame_document(found) | {"run": str(path)},
            lambda: blame_report(found, str(path)),
            verbose,
        )
        raise typer.Exit(EXIT_CODES["pass" if found.is_conclusive else "inconclusive"])


def check_can_blame(suite: "Suite", cluster: str | None) -> None:
    """For `run --blame`, before the run is paid for."""
    from goldgate.studies.blame.plan import NEEDS_RECORDINGS

    if not suite.replay_mode:
        raise InputError(Fault("--blame needs recorded model calls", NEEDS_RECORDINGS, suite.path))
    if suite.replay_mode == "offline" or cluster:
        problem = "--blame works neither offline nor on a cluster"
        raise InputError(Fault(problem, "Run `goldgate blame` afterwards."))


def add_blame(suite: "Suite", verdict: "Verdict", results: "Results") -> None:
    """With what the run left of the budget. The verdict stands, whatever becomes of blame."""
    from goldgate._util.concurrency import run_sync
    from goldgate.studies.blame.plan import plan_blame

    budget = suite.settings.budget
    runs = budget.runs and budget.runs - len(results.outcomes)
    cost = budget.cost and budget.cost - sum(outcome.cost or 0 for outcome in results.outcomes)
    if any(left is not None and left <= 0 for left in (runs, cost)):
        verdict.warnings.append("the budget left nothing for blame. Run `goldgate blame`")
        return
    try:
        plan = run_sync(plan_blame(suite, verdict, results, max_runs=runs, max_cost=cost))
        verdict.blame = _run_blame(plan, results)
        verdict.warnings += verdict.blame.warnings
    except GoldgateError as error:
        verdict.warnings.append(f"blame could not run: {error}")


def _run_blame(plan: "BlamePlan", failed: "Results", *, resume: bool = False) -> "Blame":
    """State the cost, make the experiments, and keep the answer with the failed run."""
    from goldgate._util.concurrency import run_sync
    from goldgate.report.blame import describe_estimate
    from goldgate.report.progress import progress_bar
    from goldgate.studies.blame.study import find_blame, store_blame

    print(describe_estimate(plan.estimate, len(plan.cases)), file=sys.stderr, flush=True)
    with resumable(), progress_bar() as progress:
        found = run_sync(find_blame(plan, resume=resume, progress=progress))
    store_blame(found, failed)
    return found


def _failed_run(source: Path, suite: Path | None) -> tuple[Path, Path]:
    """Its results and its suite file."""
    from goldgate.history.stored_files import stored_files, suite_location
    from goldgate.recordings.results_file import is_results_file, read_footer, read_header

    if is_results_file(source):
        header = read_header(source)
        if header.purpose != "run":
            problem = f"these are the results of `goldgate {header.purpose}`"
            raise InputError(Fault(problem, "Name those of a failed `goldgate run`.", source))
        beside = source.parent.parent.parent / (header.suite or flags.DEFAULT_SUITE)
        return source, suite or (beside if beside.is_file() else flags.DEFAULT_SUITE)
    folder, name = suite_location(suite or source)
    for stored in reversed(stored_files(folder, name)):
        footer = read_footer(stored.path) if stored.command == "run" else None
        if footer and footer.verdict in ("fail", "inconclusive"):
            return stored.path, folder / (stored.suite or flags.DEFAULT_SUITE)
    hint = "Run `goldgate run` first, or name a results file."
    raise InputError(Fault("there is no failed run to explain", hint, suite or source))
