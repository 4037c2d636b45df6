"""A golden set's dataset card: its coverage, its gaps and a content hash."""

from goldgate.cases.coverage import Coverage, Shares
from goldgate.report.sections import (
    Bullets,
    Column,
    Paragraph,
    Report,
    Row,
    Section,
    Table,
    figures,
)

ROWS_SHOWN = 50
LONGEST_NAME = 100


def dataset_card(coverage: Coverage) -> Report:
    def portion(count: int) -> str:
        return f"{count:,} ({count / coverage.count:.0%})"

    def section(title: str, header: str, shares: Shares) -> Section:
        columns = [Column(header, longest=LONGEST_NAME), *figures("Cases", "Held out")]
        rows = [Row([name, portion(n.cases), f"{n.held_out:,}"]) for name, n in shares.items()]
        return Section(title, [Table(columns, rows, limit=ROWS_SHOWN, noun=header.lower())])

    totals = {
        "All": coverage.count,
        "Tuned": coverage.count - coverage.held_out,
        "Held out": coverage.held_out,
        "Retired from held out": coverage.retired,
        "Curated": coverage.curated,
        "Synthetic": coverage.synthetic,
        "Critical": coverage.critical,
        "Known failures": coverage.known_failures,
    }
    rows = [Row([name, portion(count)]) for name, count in totals.items()]
    table = Table([Column("Kind"), *figures("Cases")], rows)
    sections = [
        Section("Cases", [Paragraph("Content hash:", code=coverage.hash), table], titled=False),
        section("Groups", "Group", coverage.groups),
        section("Inputs", "Form", coverage.forms),
        section("Expectations", "Kind", coverage.expectations),
        section("Expected tools", "Tool", coverage.tools),
        section("Forbidden tools", "Tool", coverage.forbidden_tools),
        section("Sources", "Document", coverage.sources),
        section("Origins", "Origin", coverage.origins),
        Section("Gaps", [Bullets(coverage.gaps) if coverage.gaps else Paragraph("None found.")]),
    ]
    return Report("Dataset card", None, sections)
