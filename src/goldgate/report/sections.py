"""What a report says, as data. Builders make it once, and each renderer lays it out.

All text here is plain and unescaped. `only` keeps a section or a column to one medium: the
interactive "page", or "text", which is the terminal, Markdown and notebooks.

`detail` marks what a reader seldom needs. The terminal leaves it to `--verbose` (see `brief.py`),
and Markdown folds it. Nothing that bears on how far a result can be trusted is a detail.
"""

from collections import Counter
from collections.abc import Hashable, Iterable, Mapping, Sequence
from dataclasses import KW_ONLY, dataclass, field, replace
from typing import Any, Literal

from goldgate._util.phrasing import pluralize, truncate

Tone = Literal["good", "bad", "broken", "warn", "muted", "info", ""]
Medium = Literal["text", "page"]

STATUS_TONES: dict[str, Tone] = {
    "pass": "good",
    "fail": "bad",
    "error": "broken",
    "broken": "broken",
    "inconclusive": "warn",
    "skip": "muted",
}


@dataclass(slots=True)
class Paragraph:
    text: str
    tone: Tone = ""
    _: KW_ONLY
    strong: bool = False
    title: str = ""
    code: str = ""
    """A command or a hash, which follows the text."""
    detail: bool = False
    """Only among a headline's notes."""

    @property
    def plain(self) -> str:
        return " ".join(filter(None, [self.title, self.text, self.code]))


Line = str | Paragraph


@dataclass(slots=True)
class Bullets:
    lines: Sequence[str]


@dataclass(slots=True)
class Quote:
    """Someone's text, whole and with its line breaks."""

    text: str
    title: str = ""


@dataclass(slots=True)
class Facts:
    """Names with their values. Those that are None or empty are left out."""

    pairs: Sequence[tuple[str, str | None]]


@dataclass(slots=True)
class Finding:
    title: str
    tone: Tone = ""
    lines: Sequence[Line] = ()
    summary: str = ""
    """Text formats put it on the title's line."""


@dataclass(slots=True)
class Steps:
    """Part of a run, in order: each step is a label, a text of any length and a tone."""

    steps: Sequence[tuple[str, str, Tone]]
    title: str = ""


@dataclass(slots=True)
class Column:
    header: str
    numeric: bool = False
    _: KW_ONLY
    only: Medium | None = None
    longest: int | None = None
    """Text formats shorten its cells to this."""


CHART = Column("", only="page")
"""A column of bars or gauges."""


@dataclass(slots=True)
class Cell:
    text: str
    tone: Tone = ""
    _: KW_ONLY
    badge: bool = False
    lower_is_better: bool = False
    filters: tuple[str, str] | None = None
    """A facet and a value, to which a click narrows the page's list."""


@dataclass(slots=True)
class Bar:
    whole: float
    parts: Sequence[tuple[float, Tone]]


@dataclass(slots=True)
class Gauge:
    """A value and its interval on a line. `marks` are a `limit`, a `before` or a `zero`."""

    value: float
    interval: tuple[float | None, float | None]
    scale: tuple[float, float]
    tone: Tone = ""
    marks: Mapping[str, float | None] = field(default_factory=dict)


AnyCell = str | Cell | Bar | Gauge


@dataclass(slots=True)
class Row:
    cells: Sequence[AnyCell]
    tone: Tone = ""
    rank: int = 0
    """Where not all rows can be shown, those of lower rank come first."""
    detail: bool = False


@dataclass(slots=True)
class Table:
    columns: Sequence[Column]
    rows: Sequence[Row]
    _: KW_ONLY
    limit: int | None = None
    """Text formats show no more rows than this, and count the rest."""
    brief_limit: int | None = None
    """The same for the terminal without `--verbose`."""
    noun: str = "row"
    stacked: bool = False
    """Its cells are long, so the terminal labels them, and gives each a line if need be."""
    fold: int = 20
    """On the page, the rows after these are a click away."""
    legend: Mapping[str, str] = field(default_factory=dict)
    """What the marks of its gauges stand for."""

    def as_text(self, limit: int | None = None) -> tuple[list[Column], list[list[Cell]], str]:
        """The columns and rows of a text format, and what it must say of those left out.

        `limit` replaces the table's own, if it has one.
        """
        rows, most, rest = self.rows, self.limit and (limit or self.limit), ""
        if most and len(rows) > most:
            left_out = pluralize(len(rows) - most, f"more {self.noun}")
            rows, rest = self.ranked()[:most], f"and {left_out}, which --json lists"
        kept = [(at, column) for at, column in enumerate(self.columns) if column.only != "page"]
        cells = [[_text_cell(row.cells[at], column, row) for at, column in kept] for row in rows]
        return [column for _, column in kept], cells, rest

    def ranked(self) -> list[Row]:
        return sorted(self.rows, key=lambda row: row.rank)


@dataclass(slots=True)
class CaseEntry:
    id: str
    group: str
    status: str
    query: str
    labels: str = ""
    reasons: Sequence[str] = ()
    diagnosis: str = ""
    ran: bool = True
    _: KW_ONLY
    deciding: int | None = None
    """How many of the reasons, from the first, decided its status. By default all."""
    kind: Hashable = None
    """Cases of one kind went wrong in the same way, so that one can stand for the others."""
    alike: Sequence[str] = ()
    """The ids of the cases that it stands for."""
    detail: bool = False


@dataclass(slots=True)
class CaseList:
    """Cases with why they did not pass, those that matter most first."""

    cases: Sequence[CaseEntry]

    def as_table(self) -> Table:
        rows = [
            Row([case.id, case.group, case.status, case.query, "; ".join(case.reasons)])
            for case in self.cases
        ]
        return Table([*map(Column, ("Case", "Group", "Status", "Query", "Why"))], rows)


@dataclass(slots=True)
class RunPair:
    """A case's old and new run, a line for each step from the first that differs."""

    id: str
    place: str
    before: Sequence[str]
    after: Sequence[str]


@dataclass(slots=True)
class DiffEntry:
    title: str
    change: str
    failing: bool
    ids: Sequence[str]
    pairs: Sequence[RunPair]


@dataclass(slots=True)
class DiffList:
    """Groups of cases whose runs changed in the same way, the largest first."""

    groups: Sequence[DiffEntry]
    sides: tuple[str, str]
    _: KW_ONLY
    brief: bool = False
    """Of less weight, so that renderers show less of it."""
    whole: bool = False
    """Every step of a pair is shown."""

    def limited(self, groups: int, pairs: int) -> tuple[list[DiffEntry], str]:
        """The pairs are dealt out to the groups in turn. The text counts the groups left out."""
        kept, rest = self.groups[:groups], self.groups[groups:]
        places = sorted((n, at) for at, group in enumerate(kept) for n in range(len(group.pairs)))
        counts = Counter(at for _, at in places[:pairs])
        cases = pluralize(sum(len(group.ids) for group in rest), "more case")
        return (
            [replace(group, pairs=group.pairs[: counts[at]]) for at, group in enumerate(kept)],
            f"and {cases} in {pluralize(len(rest), 'group')}, which --json lists" if rest else "",
        )


@dataclass(slots=True)
class Widget:
    """What only the page's scripts can draw. Its `is` names the function that does."""

    data: dict[str, Any]


@dataclass(slots=True)
class Section:
    """Left out when it has nothing to show."""

    title: str
    blocks: "Sequence[Block | None]"
    _: KW_ONLY
    summary: str = ""
    hint: str = ""
    tone: Tone = ""
    titled: bool = True
    """False where text formats need no title, as above a table whose header names it."""
    urgent: bool = False
    """First where reading starts at the top: Markdown, notebooks and its part of the page."""
    leads: bool = False
    """In the terminal it stands straight under the headline's first line, without its title."""
    place: Literal["full", "main", "side", "half"] = "full"
    """On the page, `side` stands beside `main`, `half` pairs up, and `full` goes below them."""
    only: Medium | None = None
    detail: str = ""
    """If it is a detail, what to call it where it is left out: "3 findings"."""
    brief_limit: int | None = None
    """The terminal without `--verbose` shows no more of its blocks, each of which is a `noun`."""
    noun: str = "item"


Block = (
    Paragraph | Bullets | Quote | Facts | Finding | Steps | Table | CaseList | DiffList | Widget
) | Section


@dataclass(slots=True)
class Headline:
    status: str
    text: str
    reasons: Sequence[str] = ()
    notes: Sequence[Line] = ()
    tone: Tone | None = None
    """By default that of the status. A status without a tone is no verdict."""
    brief: Sequence[Line] | None = None
    """The reasons and notes, less what the sections below them say again."""

    def __post_init__(self) -> None:
        if self.tone is None:
            self.tone = STATUS_TONES.get(self.status, "")


@dataclass(slots=True)
class Report:
    title: str
    headline: Headline | None
    sections: Sequence[Section]
    warnings: Sequence[str] = ()
    next_steps: Sequence[Line] = ()
    """Commands and local paths, which only the terminal shows."""
    left_out: str = ""
    """What a shortened report does not show, and how to see it."""


def figures(*headers: str, only: Medium | None = None) -> list[Column]:
    return [Column(header, numeric=True, only=only) for header in headers]


def paragraph_of(line: Line) -> Paragraph:
    return Paragraph(line) if isinstance(line, str) else line


def visible(blocks: Iterable[Block | None], medium: Medium) -> list[Block]:
    """The blocks that have something to show in this medium."""
    return [block for block in blocks if block and _shows(block, medium)]


def urgent_first(sections: Iterable[Section]) -> list[Section]:
    return sorted(sections, key=lambda section: not section.urgent)


def _shows(block: Block, medium: Medium) -> bool:
    match block:
        case Section(only=only, summary=summary, blocks=blocks):
            inner = (each and _shows(each, medium) for each in blocks)
            return only in (None, medium) and (bool(summary) or any(inner))
        case Table(rows=parts) | CaseList(parts) | Bullets(parts) | Steps(parts, ""):
            return bool(parts)
        case DiffList(groups):
            return bool(groups)
        case Facts(pairs):
            return any(value for _, value in pairs)
        case Widget():
            return medium == "page"
        case _:
            return True


def _text_cell(cell: AnyCell, column: Column, row: Row) -> Cell:
    if not isinstance(cell, Cell):
        cell = Cell(cell if isinstance(cell, str) else "")
    text = truncate(cell.text, column.longest) if column.longest else cell.text
    return Cell(text, row.tone or cell.tone)
