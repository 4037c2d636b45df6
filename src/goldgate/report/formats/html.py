"""A verdict as one interactive HTML file."""

from goldgate.report.formats import ReportFormat
from goldgate.report.html.pages import results_page

FORMAT = ReportFormat(lambda given: results_page(given.verdict, given.results, given.gate))
