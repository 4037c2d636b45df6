"""The scorecard: the verdict, counts for each group, metrics, then the failures."""

import shlex
from collections.abc import Iterable, Sequence
from typing import TextIO

from rich.console import Console
from rich.padding import Padding
from rich.table import Table
from rich.text import Text

from goldgate.core.phrasing import counted, shortened
from goldgate.core.results import Results
from goldgate.core.verdict import CaseResult, Comparison, Decision, Summary, Verdict
from goldgate.report import prose
from goldgate.report.diagnosis import case_diagnoses, diagnosis_lines
from goldgate.report.escape import for_terminal

CASES_SHOWN = 15
GROUPS_SHOWN = 40
PIPED_WIDTH = 120

_COLOURS: dict[Decision, str] = {
    "pass": "green",
    "fail": "red",
    "broken": "magenta",
    "inconclusive": "yellow",
}


class Terminal:
    """Prints lines and tables in which users' text is never read as markup."""

    def __init__(self, stream: TextIO) -> None:
        width = None if stream.isatty() else PIPED_WIDTH
        self._console = Console(file=stream, width=width, highlight=False, markup=False)

    def line(self, text: str = "", style: str = "", indent: int = 0) -> None:
        if indent and self._console.is_terminal:
            self._console.print(Padding.indent(Text(for_terminal(text), style), indent))
        else:
            # Unwrapped, so that a log can be searched and a command can be copied.
            self._console.print(Text(" " * indent + for_terminal(text), style), soft_wrap=True)

    def headline(self, decision: Decision, text: str, reasons: Iterable[str]) -> None:
        badge = (f" {decision.upper()} ", f"bold reverse {_COLOURS[decision]}")
        self._console.print(Text.assemble(badge, " ", (for_terminal(text), "bold")), soft_wrap=True)
        for reason in reasons:
            self.line(reason, indent=2)

    def table(self, headers: Sequence[str], rows: Iterable[tuple[Sequence[str], str]]) -> None:
        """Each row is its cells and a style. The first column is a name, the rest figures."""
        table = Table(box=None, pad_edge=False, header_style="bold dim")
        for index, header in enumerate(headers):
            table.add_column(header, justify="right" if index else "left", overflow="fold")
        for cells, style in rows:
            table.add_row(*(Text(for_terminal(cell)) for cell in cells), style=style)
        self.line()
        self._console.print(table)

    def warnings(self, warnings: Sequence[str]) -> None:
        if warnings:
            self.line()
        for warning in warnings:
            self.line(f"Warning: {warning}", "yellow")


def print_scorecard(verdict: Verdict, results: Results, stream: TextIO) -> None:
    terminal = Terminal(stream)
    terminal.headline(verdict.decision, prose.tally(verdict.summary.counts), prose.reasons(verdict))
    for note in prose.model_notes(verdict.summary):
        terminal.line(note, indent=2)
    for note in prose.gate_notes(verdict):
        terminal.line(note, "dim", indent=2)
    _groups(terminal, verdict.summary)
    if held_out := prose.held_out_line(verdict):
        terminal.line(held_out, "bold")
    for line in prose.synthetic_lines(verdict.summary):
        terminal.line(line, "bold")
    headers, rows = prose.metric_table(verdict)
    if rows:
        terminal.table(headers, ((row, "") for row in rows))
    for headers, rows in prose.group_metric_tables(verdict.summary, GROUPS_SHOWN):
        terminal.table(list(map(for_terminal, headers)), ((row, "") for row in rows))
    wanting = prose.failing_cases(verdict)
    _failures(terminal, wanting, verdict, results)
    if lines := diagnosis_lines(verdict):
        terminal.line()
        terminal.line(lines[0], "bold")
        for line in lines[1:]:
            terminal.line(line, indent=2)
    terminal.warnings(verdict.warnings)
    if results.path:
        terminal.line()
        ran = next((case.id for case in wanting if case.attempts), None)
        arguments = [str(results.path), ran] if ran else [str(results.path)]
        terminal.line(f"Step by step: goldgate show {shlex.join(arguments)}", "dim")


def _groups(terminal: Terminal, summary: Summary) -> None:
    groups = list(summary.groups.items())
    if len(groups) > GROUPS_SHOWN:
        groups.sort(key=lambda pair: pair[1].passed - pair[1].cases)
    terminal.table(
        prose.GROUP_HEADERS,
        (
            (prose.group_row(name, n), "red" if n.failed else "magenta" if n.errors else "")
            for name, n in groups[:GROUPS_SHOWN]
        ),
    )
    if len(groups) > GROUPS_SHOWN:
        terminal.line(f"and {counted(len(groups) - GROUPS_SHOWN, 'more group')}", "dim")


def _failures(
    terminal: Terminal, cases: Sequence[CaseResult], verdict: Verdict, results: Results
) -> None:
    ran = [case for case in cases if case.attempts]
    diagnosed = case_diagnoses(verdict)
    for case in ran[:CASES_SHOWN]:
        title = f"{case.status.upper()} {case.id} [{case.group}]  {prose.labels(case, verdict)}"
        terminal.line()
        terminal.line(title.rstrip(), "bold red" if case.status == "fail" else "bold magenta")
        terminal.line(f"> {shortened(prose.opening(results.cases[case.id]), 110)}", "dim", 2)
        for explanation in prose.explanations(case) + diagnosed.get(case.id, []):
            terminal.line(shortened(explanation, 400), indent=2)
    if len(ran) > CASES_SHOWN:
        terminal.line()
        terminal.line(f"and {len(ran) - CASES_SHOWN:,} more, which --csv and --json list", "dim")
    if never := [case.id for case in cases if not case.attempts]:
        terminal.line()
        terminal.line(f"No run of: {prose.listed_ids(never)}")


def print_comparison(comparison: Comparison, stream: TextIO) -> None:
    terminal = Terminal(stream)
    headline = prose.comparison_headline(comparison)
    terminal.headline(comparison.verdict, headline, comparison.reasons)
    rows = (
        [
            name,
            *(prose.figure(x, d.unit) for x in (d.before, d.after, d.change)),
            prose.interval(d),
            str(d.n),
            d.direction,
        ]
        for name, d in comparison.metrics.items()
    )
    headers = ["Metric", "A", "B", "Change", "95% interval", "Cases", "Better"]
    terminal.table(headers, ((row, "") for row in rows))
    terminal.line()
    for title, ids in (
        ("Regressed", comparison.regressed),
        ("Improved", comparison.improved),
        ("Only in A", comparison.only_before),
        ("Only in B", comparison.only_after),
        ("Not measured", comparison.unmeasured),
    ):
        if ids:
            terminal.line(f"{title}: {prose.listed_ids(ids)}")
    terminal.warnings(comparison.warnings)
