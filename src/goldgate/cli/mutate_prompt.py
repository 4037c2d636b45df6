"""`goldgate mutate --prompt`. It is imported only when that runs."""

import sys
from dataclasses import asdict
from pathlib import Path

import typer

from goldgate._util.concurrency import run_sync
from goldgate.cli.output import Output
from goldgate.core.verdict import EXIT_CODES
from goldgate.files import write_atomically
from goldgate.history.stored_files import save_study
from goldgate.report.html.study_pages import prompt_page
from goldgate.report.progress import progress_bar
from goldgate.report.prompt_coverage import estimate_text, prompt_document, prompt_report
from goldgate.studies.mutation.findings import PromptEstimate
from goldgate.studies.mutation.prompt_study import estimate_from_baseline, mutate_prompt
from goldgate.suite import Selection, Suite


def run_prompt_study(
    output: Output,
    suite: Suite,
    selection: Selection,
    *,
    by_section: bool,
    dry_run: bool,
    html: Path | None,
    verbose: bool,
) -> None:
    def describe(estimate: PromptEstimate) -> str:
        unit = "section" if by_section else "line"
        return estimate_text(estimate, unit, suite.settings.budget.runs)

    if dry_run:
        estimate = estimate_from_baseline(suite, selection, by_section)
        text = f"{describe(estimate)}\nThe target was not called."
        output.say({"dry_run": True, **asdict(estimate)}, text)
        return
    with progress_bar() as progress:
        work = mutate_prompt(
            suite,
            selection,
            by_section=by_section,
            progress=progress,
            announce=lambda estimate: print(describe(estimate), file=sys.stderr, flush=True),
        )
        found = run_sync(work)
    save_study(suite, "mutate", prompt_document(found))
    if html:
        write_atomically(html, prompt_page(found))
    output.report(lambda: prompt_document(found), lambda: prompt_report(found), verbose)
    raise typer.Exit(EXIT_CODES[found.verdict])
