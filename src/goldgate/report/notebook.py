"""Renders reports as HTML without scripts, which takes a notebook's own style."""

import html
from collections.abc import Iterable, Iterator

from goldgate._util.phrasing import truncate
from goldgate.report.escape import for_xml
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

CASES_SHOWN = 25
LONGEST_TEXT = 300

# These classes keep a notebook from typesetting the text between two dollar signs.
_NO_MATHEMATICS = "tex2jax_ignore mathjax_ignore"


def render_notebook(report: Report) -> str:
    notes: list[Line] = [f"Warning: {warning}" for warning in report.warnings]
    opening = _paragraph(report.title, "")
    if headline := report.headline:
        notes[:0] = [*headline.reasons, *headline.notes]
        opening = _paragraph(headline.status.upper(), headline.text)
    body = "".join([opening, _list(notes), *_blocks(urgent_first(report.sections))])
    return f'<div class="{_NO_MATHEMATICS}">{body}</div>'


def _blocks(blocks: Iterable[Block | None]) -> Iterator[str]:
    for block in visible(blocks, "text"):
        match block:
            case Section(title, inner, summary=summary):
                yield _paragraph(title if block.titled else "", summary)
                yield from _blocks(inner)
            case Paragraph():
                yield _paragraph("", block.plain)
            case Bullets(lines):
                yield _list(lines)
            case Quote(text, title):
                yield _paragraph(title, text)
            case Facts(pairs):
                yield _list(f"{name}: {value}" for name, value in pairs if value)
            case Finding(title, _, lines, summary):
                yield _paragraph(title, summary) + _list(lines)
            case Steps(steps, title):
                yield _paragraph(title, "") + _list(f"{name}: {text}" for name, text, _ in steps)
            case Table():
                yield _table(block)
            case CaseList():
                yield from _cases(block)
            case DiffList():
                yield from _diffs(block)


def _cases(listed: CaseList) -> Iterator[str]:
    yield _table(CaseList(listed.cases[:CASES_SHOWN]).as_table())
    if (more := len(listed.cases) - CASES_SHOWN) > 0:
        yield f"<p>And {more:,} more, which <code>to_pandas()</code> lists.</p>"


def _diffs(listed: DiffList) -> Iterator[str]:
    groups, rest = listed.limited(CASES_SHOWN, CASES_SHOWN)
    columns = [*map(Column, ("Case", "From", *map(str.capitalize, listed.sides)))]
    for group in groups:
        yield _paragraph(f"{group.title}:", listed_ids([*group.ids]))
        rows = [
            Row([p.id, p.place, " → ".join(p.before), " → ".join(p.after)]) for p in group.pairs
        ]
        yield _table(Table(columns, rows)) if rows else ""
    yield _paragraph("", rest and sentence(rest))


def _paragraph(title: str, text: str) -> str:
    parts = filter(None, [title and f"<b>{_escaped(title)}</b>", _escaped(text)])
    return f"<p>{' '.join(parts)}</p>" if title or text else ""


def _list(lines: Iterable[Line]) -> str:
    return f"<ul>{_cells('li', (paragraph_of(line).plain for line in lines))}</ul>"


def _table(table: Table) -> str:
    columns, rows, rest = table.as_text()
    head = f"<thead><tr>{_cells('th', (column.header for column in columns))}</tr></thead>"
    body = "".join(f"<tr>{_cells('td', (cell.text for cell in row))}</tr>" for row in rows)
    return f"<table>{head}<tbody>{body}</tbody></table>{_paragraph('', rest and sentence(rest))}"


def _cells(tag: str, texts: Iterable[str]) -> str:
    escaped = (_escaped(truncate(text, LONGEST_TEXT)) for text in texts)
    return "".join(f'<{tag} style="text-align:left">{text}</{tag}>' for text in escaped)


def _escaped(text: str) -> str:
    return html.escape(for_xml(text))
