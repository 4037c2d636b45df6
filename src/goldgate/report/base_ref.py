"""What a reviewer must see of a run under `--base`: what was accepted, and what was loosened."""

from goldgate._util.phrasing import format_list
from goldgate.core.verdict import Base
from goldgate.report.sections import Column, Row, Section, Table

ROWS_SHOWN = 30


def base_sections(base: Base | None) -> list[Section]:
    if base is None:
        return []
    by_reason: dict[str, list[str]] = {}
    for each in base.accepted:
        by_reason.setdefault(each.reason, []).append(each.case)
    tables = {
        ("Accepted", "Reason"): by_reason.items(),
        ("Removed or loosened", "Change"): [(each.change, each.cases) for each in base.loosened],
    }
    sections = []
    for (title, header), entries in tables.items():
        rows = [Row([text, format_list(ids, 10)]) for text, ids in entries]
        table = Table([Column(header), Column("Cases")], rows, limit=ROWS_SHOWN, noun="change")
        sections.append(Section(f"{title} since {base.ref}", [table], urgent=True))
    return sections
