"""A verdict as Markdown, short enough for a pull-request comment."""

from goldgate.core.results import Results
from goldgate.core.verdict import Verdict
from goldgate.report.formats import ReportFormat
from goldgate.report.markdown import render_markdown
from goldgate.report.verdict import verdict_report

ROWS_SHOWN = 20
MOST_CHARACTERS = 60_000
"""GitHub refuses a comment of more than 65,536."""


def markdown_report(verdict: Verdict, results: Results) -> str:
    text = render_markdown(verdict_report(verdict, results), limit=ROWS_SHOWN)
    if len(text) > MOST_CHARACTERS:
        text = text[: text.rindex("\n", 0, MOST_CHARACTERS)] + "\n\n*Cut short to fit a comment.*\n"
    return text


FORMAT = ReportFormat(lambda given: markdown_report(given.verdict, given.results))
