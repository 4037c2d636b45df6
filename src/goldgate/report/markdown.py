"""Renders reports as Markdown, in which users' text makes no markup, link or mention."""

import html
import re
from collections.abc import Iterable, Iterator
from dataclasses import replace

from goldgate._util.phrasing import pluralize, truncate
from goldgate.report.escape import for_markdown, for_terminal
from goldgate.report.prose import listed_ids, sentence
from goldgate.report.sections import (
    Block,
    Bullets,
    CaseList,
    Column,
    DiffList,
    Facts,
    Finding,
    Line,
    Paragraph,
    Quote,
    Report,
    Row,
    Section,
    Steps,
    Table,
    paragraph_of,
    urgent_first,
    visible,
)

CASES_SHOWN = 20
DIFFS_SHOWN = 30
LONGEST_CELL = 240
LONGEST_BULLET = 600

_MARKS = {"pass": "✅ ", "fail": "❌ ", "broken": "⚠️ ", "inconclusive": "❔ "}


def render_markdown(report: Report, *, limit: int | None = None) -> str:
    """`limit` is the most rows of a table that can be cut short."""
    notes: list[Line] = [f"Warning: {warning}" for warning in report.warnings]
    if headline := report.headline:
        whole = [*headline.reasons, *headline.notes]
        notes[:0] = whole if headline.brief is None else headline.brief
        parts = [
            f"## {_MARKS.get(headline.status, '')}Goldgate: {for_markdown(headline.status)}",
            f"**{for_markdown(headline.text)}.**",
        ]
    else:
        parts = [f"# {for_markdown(report.title)}"]
    parts.append(_bullets(notes))
    parts += _blocks(urgent_first(report.sections), 3 if headline else 2, limit)
    return "\n\n".join(filter(None, parts)) + "\n"


def _blocks(blocks: Iterable[Block | None], level: int, limit: int | None) -> Iterator[str]:
    for block in visible(blocks, "text"):
        match block:
            case Section():
                parts = _section(block, level, limit)
                yield from _folded(block.detail, parts) if block.detail else parts
            case Paragraph():
                yield _paragraph(block)
            case Bullets(lines):
                yield _bullets(lines)
            case Quote(text, title):
                yield _strong(title)
                yield "\n>\n".join(f"> {for_markdown(line)}" for line in text.splitlines())
            case Facts(pairs):
                yield _bullets(f"{name}: {value}" for name, value in pairs if value)
            case Finding(title, _, lines, summary):
                yield _strong(title) + (f": {for_markdown(summary)}" if summary else "")
                yield _bullets(lines)
            case Steps(steps, title):
                yield _strong(title)
                yield _bullets(f"{label}: {text}" if label else text for label, text, _ in steps)
            case Table():
                yield from _tables(block, limit)
            case CaseList():
                yield from _tables(_case_table(block), limit)
            case DiffList():
                yield from _diffs(block)


def _section(section: Section, level: int, limit: int | None) -> Iterator[str]:
    heading = f"{section.title} ({section.hint})" if section.hint else section.title
    yield f"{'#' * min(level, 6)} {for_markdown(heading)}" if section.titled else ""
    yield for_markdown(section.summary and sentence(section.summary))
    yield from _blocks(section.blocks, level + section.titled, limit)


def _folded(title: str, parts: Iterable[str]) -> list[str]:
    opening = f"<details><summary>{html.escape(title[:1].upper() + title[1:])}</summary>"
    return [opening, *parts, "</details>"]


def _tables(table: Table, limit: int | None) -> Iterator[str]:
    """The rows that are details follow the others, folded."""
    if main := [row for row in table.rows if not row.detail]:
        yield _table(replace(table, rows=main), limit)
    if rest := [row for row in table.rows if row.detail]:
        title = pluralize(len(rest), "more " * bool(main) + table.noun)
        yield from _folded(title, [_table(replace(table, rows=rest), limit)])


def _diffs(listed: DiffList) -> Iterator[str]:
    groups, rest = listed.limited(*((5, 5) if listed.brief else (DIFFS_SHOWN, DIFFS_SHOWN)))
    head = [_row(["Case", "From", *map(str.capitalize, listed.sides)]), "|---|---|---|---|"]
    for group in groups:
        yield f"{_strong(group.title)}: {for_markdown(listed_ids([*group.ids]))}"
        rows = [
            f"{_row([pair.id, pair.place])} {_cell(pair.before)} | {_cell(pair.after)} |"
            for pair in group.pairs
        ]
        yield "\n".join([*head, *rows]) if rows else ""
    yield rest and sentence(rest)


def _cell(lines: Iterable[str]) -> str:
    return "<br>".join(for_markdown(truncate(line, LONGEST_CELL)) for line in lines)


def _paragraph(paragraph: Paragraph) -> str:
    text = _strong(paragraph.text) if paragraph.strong else for_markdown(paragraph.text)
    return " ".join(filter(None, [_strong(paragraph.title), text, _code(paragraph.code)]))


def _strong(text: str) -> str:
    return f"**{escaped}**" if (escaped := for_markdown(text)) else ""


def _code(text: str) -> str:
    """In more backticks than it holds, so that nothing in it can close them."""
    fence = "`" + max(re.findall("`+", text), key=len, default="")
    space = " " if "`" in text else ""
    return text and f"{fence}{space}{for_terminal(text)}{space}{fence}"


def _bullets(lines: Iterable[Line]) -> str:
    texts = (paragraph_of(line).plain for line in lines)
    return "\n".join(f"- {for_markdown(truncate(text, LONGEST_BULLET))}" for text in texts if text)


def _case_table(listed: CaseList) -> Table:
    """Narrow enough for a comment, and with the diagnosis where no cut can reach it."""
    rows = [
        Row(
            [
                case.id,
                ", ".join(filter(None, [case.status, case.labels])),
                case.query,
                "; ".join(filter(None, [case.diagnosis, *case.reasons])),
            ],
            detail=case.detail,
        )
        for case in listed.cases
    ]
    columns = [Column("Case"), Column("Result"), Column("Query", longest=80), Column("Why")]
    return Table(columns, rows, limit=CASES_SHOWN, noun="case")


def _table(table: Table, limit: int | None) -> str:
    columns, rows, rest = table.as_text(limit)
    lines = [
        _row(column.header for column in columns),
        "|" + "".join("--:|" if column.numeric else "---|" for column in columns),
        *(_row(cell.text for cell in row) for row in rows),
    ]
    return "\n".join([*lines, "", for_markdown(sentence(rest))] if rest else lines)


def _row(cells: Iterable[str]) -> str:
    return f"| {' | '.join(for_markdown(truncate(cell, LONGEST_CELL)) for cell in cells)} |"
