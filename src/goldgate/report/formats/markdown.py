"""A verdict as Markdown, short enough for a pull-request comment."""

from goldgate.report.formats import ReportFormat
from goldgate.report.markdown import markdown_report

FORMAT = ReportFormat(lambda given: markdown_report(given.verdict, given.results))
