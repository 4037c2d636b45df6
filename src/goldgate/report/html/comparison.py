"""Two sets of results, case by case."""

from collections import Counter

from goldgate.core.results import Results
from goldgate.core.verdict import Comparison, Counts, Difference
from goldgate.gate import summarise
from goldgate.report import prose
from goldgate.report.html import blocks
from goldgate.report.html.blocks import Block, Cell, Tone, cell, panel, table
from goldgate.report.html.case_browser import case_item, store_cases
from goldgate.report.html.page import Page
from goldgate.report.html.scorecard import GROUPS_SHOWN, METRICS_SHOWN
from goldgate.report.prose import figure

CHANGES: dict[str, Tone] = {
    "regressed": "bad",
    "improved": "good",
    "not measured": "broken",
    "only in A": "warn",
    "only in B": "warn",
    "unchanged": "muted",
}


def comparison_page(
    comparison: Comparison, before: Results, after: Results, names: tuple[str, str]
) -> str:
    page = Page("Comparison", f"{names[0]} → {names[1]}")
    summaries = summarise(before), summarise(after)
    stored = [
        store_cases(page, results, summary.cases)
        for results, summary in zip((before, after), summaries, strict=True)
    ]
    changes = changes_of(comparison)
    latest = {case.id: case for summary in summaries for case in summary.cases}
    asked = before.cases | after.cases
    items = []
    for case in latest.values():
        change = changes.get(case.id, "unchanged")
        sides = [(t, s[case.id]) for t, s in zip("AB", stored, strict=True) if case.id in s]
        facets = {"Status in B": [case.status] if case.id in after.cases else []}
        items.append(case_item(case, asked[case.id], sides, facets, (change, CHANGES[change])))
    order = list(CHANGES)
    items.sort(key=lambda item: order.index(item["status"]))
    notes = [
        f"{side}: {line}"
        for side, name, summary in zip("AB", names, summaries, strict=True)
        for line in (f"{name}, {prose.tally(summary.counts)}", *prose.model_notes(summary))
    ]
    moves = (
        [
            cell(change, filters=("Status", change)),
            blocks.bar(len(items), (count, CHANGES[change])),
            f"{count:,}",
        ]
        for change, count in Counter(item["status"] for item in items).items()
    )
    earlier, later = (summary.groups for summary in summaries)
    groups = (
        [
            cell(name, filters=("Group", name)),
            *(
                f"{n.passed}/{n.cases}" if (n := side.get(name)) else ""
                for side in (earlier, later)
            ),
            blocks.counts_bar(later[name]) if name in later else "",
        ]
        for name in sorted(earlier | later, key=lambda g: _passed(later, g) - _passed(earlier, g))
    )
    return page.render(
        blocks.headline(
            comparison.verdict,
            blocks.TONES[comparison.verdict],
            prose.comparison_headline(comparison),
            reasons=comparison.reasons,
            notes=notes,
            warnings=comparison.warnings,
        ),
        blocks.columns(
            [_differences(comparison)],
            [
                panel("What moved", table(["Change", "", ">Cases"], moves)),
                panel("Groups", table(["Group", ">A", ">B", ""], groups, first=GROUPS_SHOWN)),
            ],
        ),
        blocks.browser("Cases", items),
    )


def _passed(groups: dict[str, Counts], name: str) -> int:
    return groups[name].passed if name in groups else 0


def changes_of(comparison: Comparison) -> dict[str, str]:
    """By id, for the cases that are not unchanged."""
    lists = {
        "regressed": comparison.regressed,
        "improved": comparison.improved,
        "not measured": comparison.unmeasured,
        "only in A": comparison.only_before,
        "only in B": comparison.only_after,
    }
    return {case_id: change for change, ids in lists.items() for case_id in ids}


def _differences(comparison: Comparison) -> Block | None:
    headers = ["Metric", ">A", ">B", ">Change", "", ">95% interval", ">Cases"]
    metrics = comparison.metrics
    leading = {name for name, moved in metrics.items() if name == "pass_rate" or _tone(moved)}
    names = sorted(metrics, key=lambda name: name not in leading)
    first = max(METRICS_SHOWN, len(leading))
    rows = table(headers, (_row(name, metrics[name]) for name in names), first=first)
    legend = blocks.legend(value="change and interval", zero="no change")
    return rows and panel("Metrics", rows, legend, hint="↓ lower is better")


def _tone(moved: Difference) -> Tone:
    if moved.low is None or moved.high is None or moved.low <= 0 <= moved.high:
        return ""
    return "good" if (moved.change > 0) == (moved.direction == "higher") else "bad"


def _row(name: str, moved: Difference) -> list[Cell]:
    tone = _tone(moved)
    sizes = [abs(each or 0) for each in (moved.change, moved.low, moved.high)]
    reach = max(*sizes, 0.5 if moved.unit == "rate" else abs(moved.before)) or 1
    return [
        name if moved.direction == "higher" else f"{name} ↓",
        figure(moved.before, moved.unit),
        figure(moved.after, moved.unit),
        cell(("+" if moved.change > 0 else "") + figure(moved.change, moved.unit), tone),
        blocks.gauge(moved.change, (moved.low, moved.high), (-reach, reach), tone, zero=0),
        cell(prose.interval(moved), "muted"),
        cell(f"{moved.n:,}", "muted"),
    ]
