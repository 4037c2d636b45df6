"""Renders reports as the JSON that the page's scripts draw.

Users' values go in as text and never as keys, since JavaScript would round a large number,
reorder numeric keys and refuse NaN.
"""

from collections.abc import Iterable, Iterator, Sequence
from typing import Any

from goldgate._util.json_values import json_text
from goldgate.report.diff import FACET, facet_value
from goldgate.report.prose import listed_ids, sentence
from goldgate.report.sections import (
    AnyCell,
    Bar,
    Block,
    Bullets,
    CaseList,
    Cell,
    Column,
    DiffList,
    Facts,
    Finding,
    Gauge,
    Headline,
    Paragraph,
    Quote,
    Report,
    Row,
    Section,
    Steps,
    Table,
    Widget,
    paragraph_of,
    urgent_first,
    visible,
)

LONGEST_TEXT = 20_000

Json = dict[str, Any]


def filled(**parts: Any) -> Json:
    """Without the parts that say nothing, which would be most of a large report."""
    return {name: part for name, part in parts.items() if part not in (None, "", [], {})}


def as_text(value: Any) -> str:
    text = value if isinstance(value, str) else json_text(value)
    if len(text) <= LONGEST_TEXT:
        return text
    return f"{text[:LONGEST_TEXT]}… [{len(text) - LONGEST_TEXT:,} more characters]"


def report_json(report: Report, *below: Block | None) -> list[Json]:
    """The headline, the sections in their places, and then the blocks `below`."""
    headline = report.headline or Headline("report", report.title)
    opening = {
        "is": "headline",
        "word": headline.status,
        "tone": headline.tone,
        "text": headline.text,
        "reasons": list(headline.reasons),
        "notes": [paragraph_of(note).plain for note in headline.notes],
        "warnings": list(report.warnings),
    }
    shown = [section for section in report.sections if visible([section], "page")]
    wide = [section for section in shown if section.place == "full"]
    return [
        opening,
        *blocks_json(section for section in wide if section.urgent),
        *_rows([section for section in shown if section.place != "full"]),
        *blocks_json([*(section for section in wide if not section.urgent), *below]),
    ]


def blocks_json(blocks: Iterable[Block | None]) -> list[Json]:
    return [part for block in visible(blocks, "page") for part in _parts(block)]


def table_json(table: Table) -> Json:
    """A header that starts with > is of figures, and an empty one of charts."""
    kept = [(at, column) for at, column in enumerate(table.columns) if column.only != "text"]
    return {
        "is": "table",
        "headers": [f">{column.header}" if column.numeric else column.header for _, column in kept],
        "rows": [[cell_json(row.cells[at]) for at, _ in kept] for row in table.ranked()],
        "first": table.fold,
    }


def cell_json(cell: AnyCell) -> str | Json:
    match cell:
        case str():
            return cell
        case Cell(text, tone, badge=True):
            return {"badge": text, "tone": tone}
        case Cell(text, tone, filters=filters):
            text += " ↓" * cell.lower_is_better
            return filled(text=text, tone=tone, filters=filters) if tone or filters else text
        case Bar(whole, parts):
            return {"bar": [[part / whole, tone] for part, tone in parts if part]}
        case Gauge(value, (low, high), scale, tone, marks):
            points = {"value": value, "low": low, "high": high, **marks}
            known = {name: point for name, point in points.items() if point is not None}
            start, end = min(*scale, *known.values()), max(*scale, *known.values())
            width = (end - start) or 1
            places = {name: round((point - start) / width, 4) for name, point in known.items()}
            return {"gauge": places, "tone": tone}


def _parts(block: Block) -> Iterator[Json]:
    match block:
        case Widget(data):
            yield data
        case Section(title, blocks, summary=summary, hint=hint):
            inner = blocks_json([Paragraph(sentence(summary)) if summary else None, *blocks])
            yield {"is": "panel", "title": title, "hint": hint, "blocks": inner}
        case Paragraph(text, tone, title=title, code=code):
            text = as_text(f"{text} {code}" if code else text)
            yield {"is": "paragraph", **filled(text=text, tone=tone, title=title)}
        case Bullets(lines):
            yield {"is": "bullets", "lines": list(lines)}
        case Quote(text, title):
            yield from _parts(Paragraph("", title=title)) if title else ()
            yield {"is": "answer", "text": as_text(text), "marks": []}
        case Facts(pairs):
            yield {"is": "facts", "pairs": [[name, as_text(text)] for name, text in pairs if text]}
        case Finding(title, tone, lines, summary):
            texts = [sentence(summary)] if summary else []
            texts += [paragraph_of(line).plain for line in lines]
            yield {"is": "finding", "title": title, "tone": tone, "lines": texts}
        case Steps(steps, title):
            yield from _parts(Paragraph("", title=title)) if title else ()
            yield from _parts(Facts([(label, text) for label, text, _ in steps]))
        case Table(legend=legend):
            yield table_json(block)
            yield from [{"is": "legend", "marks": filled(**legend)}] if legend else ()
        case CaseList():
            yield table_json(block.as_table())
        case DiffList():
            yield table_json(_diff_table(block))


def _diff_table(listed: DiffList) -> Table:
    """The runs themselves are in the case browser, to which a group's title leads."""
    rows = [
        Row(
            [
                Cell(group.title, filters=(FACET, facet_value(group.change, group.failing))),
                Cell(listed_ids([*group.ids]), "muted"),
            ]
        )
        for group in listed.groups
    ]
    return Table([Column("Change"), Column("Cases")], rows, fold=5)


def _rows(sections: Sequence[Section]) -> Iterator[Json]:
    """Each `main` section after the first starts a row. Beside one, the others share a column."""
    mains = [at for at, section in enumerate(sections) if section.place == "main"]
    for start, end in zip([0, *mains[1:]], [*mains[1:], None], strict=True):
        row = sections[start:end]
        beside = _paired(urgent_first(section for section in row if section.place != "main"))
        if main := blocks_json(section for section in row if section.place == "main"):
            yield {"is": "columns", "even": False, "stacks": [main, beside] if beside else [main]}
        else:
            yield from beside


def _paired(sections: Iterable[Section]) -> list[Json]:
    parts: list[Json] = []
    unpaired: list[list[Json]] | None = None
    for section in sections:
        panel = blocks_json([section])
        if section.place != "half":
            parts += panel
        elif unpaired:
            unpaired.append(panel)
            unpaired = None
        else:
            unpaired = [panel]
            parts.append({"is": "columns", "even": True, "stacks": unpaired})
    return parts
