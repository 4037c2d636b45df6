"""Reports of verdicts, runs and studies. The names here are what a report format needs."""

from typing import TYPE_CHECKING

from goldgate._util.imports import lazy_exports

if TYPE_CHECKING:
    from goldgate.report.formats import ReportFormat, ReportInput

__all__ = ["ReportFormat", "ReportInput"]

__getattr__ = lazy_exports(__name__, {"formats": ["ReportFormat", "ReportInput"]})
