"""The files that a verdict can be written as. A format is a module and a line of the table."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass
from pathlib import Path

from goldgate._util.registry import Registry
from goldgate.core.results import Results
from goldgate.core.verdict import Verdict
from goldgate.gate import GateSettings
from goldgate.recordings.recorded_run import RecordedRun
from goldgate.recordings.results_file import read_recorded


@dataclass(slots=True)
class ReportInput:
    """What a report is written from. The suite's `redact` has been applied to all of it."""

    verdict: Verdict
    results: Results
    gate: GateSettings
    suite: Path | None = None
    """The suite file, if the runs were made from one just now."""

    def runs(self) -> Iterator[RecordedRun]:
        """Each stored run with its case and outcome, read one at a time."""
        if self.results.path:
            yield from read_recorded(self.results.path)


@dataclass(slots=True)
class ReportFormat:
    render: Callable[[ReportInput], str | bytes]
    """The file's content. Text is written as UTF-8."""
    adds_warnings: bool = False
    """It appends to the verdict's warnings, so it is written before the reports that show them."""


REPORT_FORMATS = Registry(
    "report format",
    "goldgate.report_formats",
    ReportFormat,
    {
        "bedrock": "goldgate.report.formats.bedrock:FORMAT",
        "csv": "goldgate.report.formats.csv:FORMAT",
        "html": "goldgate.report.formats.html:FORMAT",
        "junit": "goldgate.report.formats.junit:FORMAT",
        "markdown": "goldgate.report.formats.markdown:FORMAT",
    },
)
