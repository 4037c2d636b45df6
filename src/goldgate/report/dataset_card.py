"""A golden set's dataset card, as Markdown."""

from goldgate.core.phrasing import shortened
from goldgate.golden.coverage import Coverage, Shares
from goldgate.report.escape import for_markdown

ROWS_SHOWN = 50
LONGEST_NAME = 100


def dataset_card(coverage: Coverage) -> str:
    def portion(count: int) -> str:
        return f"{count:,} ({count / coverage.count:.0%})"

    def section(title: str, header: str, shares: Shares) -> list[str]:
        rows = [
            f"| {for_markdown(shortened(name, LONGEST_NAME))} "
            f"| {portion(share.cases)} | {share.held_out:,} |"
            for name, share in list(shares.items())[:ROWS_SHOWN]
        ]
        if len(shares) > len(rows):
            rows += ["", f"And {len(shares) - len(rows):,} more, which `--json` lists."]
        table = [f"| {header} | Cases | Held out |", "|---|--:|--:|", *rows]
        return [f"## {title}", "\n".join(table)] if rows else []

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
    total_rows = [f"| {name} | {portion(count)} |" for name, count in totals.items()]
    blocks = [
        "# Dataset card",
        f"Content hash: `{coverage.hash}`",
        "\n".join(["| Kind | Cases |", "|---|--:|", *total_rows]),
        *section("Groups", "Group", coverage.groups),
        *section("Inputs", "Form", coverage.forms),
        *section("Expectations", "Kind", coverage.expectations),
        *section("Expected tools", "Tool", coverage.tools),
        *section("Forbidden tools", "Tool", coverage.forbidden_tools),
        *section("Sources", "Document", coverage.sources),
        *section("Origins", "Origin", coverage.origins),
        "## Gaps",
        "\n".join(f"- {for_markdown(gap)}" for gap in coverage.gaps) or "None found.",
    ]
    return "\n\n".join(blocks) + "\n"
