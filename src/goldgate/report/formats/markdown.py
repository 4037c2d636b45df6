"""A verdict as Markdown, short enough for a pull-request comment."""

from dataclasses import replace
from pathlib import Path

from goldgate.core.results import Results
from goldgate.core.verdict import Verdict
from goldgate.gate import GateSettings
from goldgate.report.formats import ReportFormat
from goldgate.report.markdown import render_markdown
from goldgate.report.next_steps import steps_to_decide
from goldgate.report.sections import Section
from goldgate.report.verdict import verdict_report

ROWS_SHOWN = 20
MOST_CHARACTERS = 60_000
"""GitHub refuses a comment of more than 65,536."""


def markdown_report(
    verdict: Verdict, results: Results, gate: GateSettings | None = None, suite: Path | None = None
) -> str:
    report = verdict_report(verdict, results, gate)
    # The reader has no results file, so only the steps that need none are given.
    steps = Section("Next", [*steps_to_decide(verdict, results, suite)] if suite else [])
    # They keep the terminal's order, since what is long is folded.
    report.sections = [replace(each, urgent=False) for each in (*report.sections, steps)]
    text = render_markdown(report, limit=ROWS_SHOWN)
    if len(text) > MOST_CHARACTERS:
        text = text[: text.rindex("\n", 0, MOST_CHARACTERS)]
        text += "\n\n</details>" * (text.count("<details>") - text.count("</details>"))
        text += "\n\n*Cut short to fit a comment.*\n"
    return text


FORMAT = ReportFormat(
    lambda given: markdown_report(given.verdict, given.results, given.gate, given.suite)
)
