"""Renders reports as lines of text, in which users' text is never read as markup."""

import io
import os
import sys
from collections.abc import Iterable, Sequence
from dataclasses import replace
from typing import TextIO

from goldgate._util.phrasing import case_name, truncate
from goldgate.report.escape import for_terminal
from goldgate.report.prose import listed_ids, titled_ids
from goldgate.report.sections import (
    STATUS_TONES,
    Block,
    Bullets,
    CaseList,
    Column,
    DiffList,
    Facts,
    Finding,
    Headline,
    Line,
    Paragraph,
    Quote,
    Report,
    Section,
    Steps,
    Table,
    Tone,
    paragraph_of,
    visible,
)

CASES_SHOWN = 15
DIFF_GROUPS_SHOWN = 30
RUN_PAIRS_SHOWN = 3

_LABEL_WIDTH = 12
_USUAL_WIDTH = 100
_STYLES: dict[Tone, str] = {
    "good": "green",
    "bad": "red",
    "broken": "magenta",
    "warn": "yellow",
    "muted": "dim",
    "info": "cyan",
    "": "",
}

_Span = tuple[str, str]
"""Escaped text, and its style."""


def print_report(report: Report, stream: TextIO) -> None:
    Terminal(stream).report(report)


def plain_text(*blocks: Block) -> str:
    text = io.StringIO()
    Terminal(text, plain=True).print(*blocks)
    return text.getvalue().removesuffix("\n")


class Terminal:
    def __init__(self, stream: TextIO, *, plain: bool = False, whole: bool = False) -> None:
        """With `whole`, no list is cut short."""
        self._most = sys.maxsize if whole else None
        forced = os.environ.get("FORCE_COLOR") or os.environ.get("TTY_COMPATIBLE") == "1"
        is_screen = not plain and (stream.isatty() or forced)
        self._out = _Screen(stream) if is_screen else _Log(stream)

    def report(self, report: Report) -> None:
        sections = report.sections
        if report.headline:
            self._headline(report.headline, [each for each in sections if each.leads])
            sections = [each for each in sections if not each.leads]
        else:
            self._line(Paragraph(report.title, strong=True))
        self._lines((Paragraph(f"Warning: {each}", "warn") for each in report.warnings), 2)
        for section in visible(sections, "text"):
            self.blank()
            self.print(section)
        if report.left_out or report.next_steps:
            self.blank()
        self._lines([Paragraph(report.left_out, "muted")] if report.left_out else [], 0)
        # At the margin a screen breaks no line, so that a command can be copied.
        self._lines(report.next_steps, 0)

    def print(self, *blocks: Block | None, indent: int = 0) -> None:
        for at, block in enumerate(visible(blocks, "text")):
            if at and (isinstance(block, Table) or (isinstance(block, Finding) and not indent)):
                self.blank()
            self._block(block, indent)

    def blank(self) -> None:
        self._out.line([])

    def _headline(self, headline: Headline, leading: Sequence[Section]) -> None:
        style = f"bold reverse {_STYLES[headline.tone or '']}"
        badge = [(f" {for_terminal(headline.status.upper())} ", style), (" ", "")]
        self._out.line([*(badge if headline.tone else []), (for_terminal(headline.text), "bold")])
        for section in leading:
            self.print(*section.blocks, indent=2)
            self.blank()
        self._lines([*headline.reasons, *headline.notes], 2)

    def _block(self, block: Block, indent: int) -> None:
        match block:
            case Section():
                self._section(block, indent)
            case Paragraph():
                self._line(block, indent)
            case Bullets(lines):
                self._lines(lines, indent or 2)
            case Quote(text, title):
                self._lines([Paragraph(title, strong=True)] if title else [], indent)
                self._lines((f"| {line}" for line in text.expandtabs(4).splitlines()), indent + 2)
            case Facts(pairs):
                self._lines((f"{name}: {value}" for name, value in pairs if value), indent)
            case Finding(title, tone, lines, summary):
                spans = [(for_terminal(title), _style(tone, strong=not indent))]
                if summary:
                    spans.append((for_terminal(f": {summary}"), ""))
                self._out.line(spans, indent)
                self._lines(lines, indent + 2)
            case Steps():
                self._steps(block)
            case Table():
                self._table(block, indent)
            case CaseList():
                self._cases(block)
            case DiffList():
                self._diffs(block, indent)

    def _section(self, section: Section, indent: int) -> None:
        if section.titled:
            title = ": ".join(filter(None, [section.title, section.summary]))
            hint = [(f"  {for_terminal(section.hint)}", "dim")] if section.hint else []
            self._out.line([(for_terminal(title), _style(section.tone, True)), *hint], indent)
        elif section.summary:
            self._line(section.summary, indent)
        self.print(*section.blocks, indent=indent + 2 * section.titled)

    def _steps(self, steps: Steps) -> None:
        """Every line of a step's text is indented past the labels, so none can pose as a step."""
        if steps.title:
            self._out.line([(for_terminal(steps.title), "underline")])
        for label, text, tone in steps.steps:
            lines = map(for_terminal, text.replace("\r\n", "\n").split("\n"))
            parts = [part for line in lines for part in self._out.wrap(line, _LABEL_WIDTH + 2)]
            for at, part in enumerate(parts):
                margin = f"  {'' if at else for_terminal(label):<{_LABEL_WIDTH}}"
                self._out.line([(margin, "bold"), (part, _STYLES[tone])])

    def _table(self, table: Table, indent: int) -> None:
        columns, rows, rest = table.as_text(self._most)
        if table.stacked:
            for first, *others in rows:
                named = zip(columns[1:], others, strict=True)
                parts = [f"{column.header}: {cell.text}" for column, cell in named if cell.text]
                joined = "  ".join([first.text, *parts])
                fits = indent + len(joined) <= _USUAL_WIDTH
                self._line(Paragraph(joined if fits else first.text, first.tone), indent)
                self._lines([] if fits else parts, indent + 2)
        else:
            self._out.table(
                [replace(column, header=for_terminal(column.header)) for column in columns],
                [[(for_terminal(cell.text), _STYLES[cell.tone]) for cell in row] for row in rows],
            )
        if rest:
            self._line(Paragraph(rest, "muted"))

    def _cases(self, listed: CaseList) -> None:
        ran = [case for case in listed.cases if case.ran]
        most = self._most or CASES_SHOWN
        for case in ran[:most]:
            title = f"{case.status.upper()} {case.id} [{case.group}]  {case.labels}".rstrip()
            query = Paragraph(f"> {truncate(case.query, 110)}", "muted")
            reasons = (truncate(each, 400) for each in (*case.reasons, case.diagnosis) if each)
            alike = [titled_ids("Of the same kind", [*case.alike])] if case.alike else []
            self._block(Finding(title, STATUS_TONES[case.status], [query, *reasons, *alike]), 0)
        if len(ran) > most:
            self._line(Paragraph(f"and {len(ran) - most:,} more, which --json lists", "muted"))
        if never := [case.id for case in listed.cases if not case.ran]:
            self._line(f"No run of: {listed_ids(never)}")

    def _diffs(self, listed: DiffList, indent: int) -> None:
        limits = (3, 0) if listed.brief else (DIFF_GROUPS_SHOWN, RUN_PAIRS_SHOWN)
        groups, rest = listed.limited(self._most or limits[0], self._most or limits[1])
        width = max(map(len, listed.sides)) + 2
        for group in groups:
            title = (for_terminal(group.title), "red" if group.failing else "")
            self._out.line([title, (for_terminal(f": {listed_ids([*group.ids])}"), "")], indent)
            for pair in group.pairs:
                self._line(Paragraph(f"{case_name(pair.id)}, {pair.place}", "muted"), indent + 2)
                for side, lines in zip(listed.sides, (pair.before, pair.after), strict=True):
                    for at, line in enumerate(lines if listed.whole else lines[:2]):
                        label = ("" if at else side).ljust(width)
                        self._out.line([(label, "bold"), (for_terminal(line), "")], indent + 2)
        if rest:
            self._line(Paragraph(rest, "muted"), indent)

    def _lines(self, lines: Iterable[Line], indent: int) -> None:
        for line in lines:
            self._line(line, indent)

    def _line(self, line: Line, indent: int = 0) -> None:
        each = paragraph_of(line)
        self._out.line([(for_terminal(each.plain), _style(each.tone, each.strong))], indent)


def _style(tone: Tone, strong: bool) -> str:
    return f"bold {_STYLES[tone]}".strip() if strong else _STYLES[tone]


class _Log:
    """A pipe or a file. Nothing is wrapped, so that it can be searched and a command copied."""

    def __init__(self, stream: TextIO) -> None:
        self._stream = stream

    def line(self, spans: Sequence[_Span], indent: int = 0) -> None:
        self._stream.write(" " * indent + "".join(text for text, _ in spans) + "\n")

    def wrap(self, text: str, indent: int) -> list[str]:
        return [text]

    def table(self, columns: list[Column], rows: list[list[_Span]]) -> None:
        lines = [
            [column.header for column in columns],
            *([text for text, _ in row] for row in rows),
        ]
        widths = [max(map(_width, column)) for column in zip(*lines, strict=True)]
        for cells in lines:
            gaps = [" " * (width - _width(cell)) for cell, width in zip(cells, widths, strict=True)]
            padded = (
                gap + cell if column.numeric else cell + gap
                for column, cell, gap in zip(columns, cells, gaps, strict=True)
            )
            self._stream.write("  ".join(padded).rstrip() + "\n")


def _width(text: str) -> int:
    if text.isascii():
        return len(text)
    from rich.cells import cell_len

    return cell_len(text)


class _Screen:
    """A terminal, with colours and a width. rich is slow to import, so only this class does."""

    def __init__(self, stream: TextIO) -> None:
        from rich.console import Console

        self._console = Console(file=stream, highlight=False, markup=False)

    def line(self, spans: Sequence[_Span], indent: int = 0) -> None:
        from rich.padding import Padding
        from rich.text import Text

        text = Text.assemble(*spans)
        self._console.print(Padding.indent(text, indent) if indent else text, soft_wrap=not indent)

    def wrap(self, text: str, indent: int) -> list[str]:
        from rich.text import Text

        width = max(self._console.width - indent, 20)
        return [line.plain for line in Text(text).wrap(self._console, width)]

    def table(self, columns: list[Column], rows: list[list[_Span]]) -> None:
        import rich.table
        from rich.text import Text

        table = rich.table.Table(box=None, pad_edge=False, header_style="bold dim")
        for each in columns:
            table.add_column(
                Text(each.header), justify="right" if each.numeric else "left", overflow="fold"
            )
        for row in rows:
            table.add_row(*(Text(*span) for span in row))
        self._console.print(table)
