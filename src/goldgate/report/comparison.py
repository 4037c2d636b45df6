"""The report of two sets of results, compared case by case."""

import re
from collections.abc import Mapping, Sequence
from dataclasses import asdict, replace
from typing import Any

from goldgate._util.phrasing import pluralize
from goldgate.core.verdict import Comparison, Counts, Difference, Summary
from goldgate.gate.metric_changes import RELATIVE_MARGIN
from goldgate.report.diff import diff_sections, differences_document
from goldgate.report.prose import figure, interval, listed_ids, metric_label, model_notes, tally
from goldgate.report.relevance import words_of
from goldgate.report.sections import (
    CHART,
    AnyCell,
    Bar,
    Cell,
    Column,
    Facts,
    Gauge,
    Headline,
    Report,
    Row,
    Section,
    Table,
    Tone,
    figures,
)
from goldgate.report.verdict import (
    GROUPS_UNFOLDED,
    LOWER_IS_BETTER,
    METRICS_SHOWN,
    METRICS_UNFOLDED,
    counts_bar,
)

CHANGE_TONES: dict[str, Tone] = {
    "regressed": "bad",
    "improved": "good",
    "not measured": "broken",
    "only in A": "warn",
    "only in B": "warn",
    "unchanged": "muted",
}


def comparison_report(comparison: Comparison, sides: Sequence[tuple[str, Summary]] = ()) -> Report:
    """`sides` are the names and summaries of A and B, which add their counts and groups."""
    moved = f"{len(comparison.regressed)} regressed, {len(comparison.improved)} improved"
    text = f"{moved} of {pluralize(comparison.paired, 'case')} (p = {comparison.p_value:.3g})"
    notes = [
        f"{side}: {line}"
        for side, (name, summary) in zip("AB", sides, strict=False)
        for line in (f"{name}, {tally(summary.counts)}", *model_notes(summary))
    ]
    ids = [
        (change[0].upper() + change[1:], listed_ids(ids))
        for change, ids in _changed_ids(comparison).items()
        if ids
    ]
    sections = [Section("Cases", [Facts(ids)], titled=False, only="text"), _metrics(comparison)]
    sections += diff_sections(comparison.differences, ("A", "B"))
    if sides:
        before, after = (summary for _, summary in sides)
        sections += [_moves(comparison, before, after), _groups(before.groups, after.groups)]
    headline = Headline(comparison.verdict, text, comparison.reasons, notes)
    # This reason only repeats the heading. One that goes on to weigh the figures is kept.
    said = re.compile(r"[\d,]+ of [\d,]+ cases? regressed and [\d,]+ improved \(p = \S+\)")
    headline.brief = [*(each for each in comparison.reasons if not said.fullmatch(each)), *notes]
    return Report("Comparison", headline, sections, comparison.warnings)


def comparison_document(comparison: Comparison) -> dict[str, Any]:
    differences = differences_document(comparison.differences)
    return {**asdict(replace(comparison, differences=[])), "differences": differences}


def changes_of(comparison: Comparison) -> dict[str, str]:
    """By id, for the cases that are not unchanged."""
    return {case_id: change for change, ids in _changed_ids(comparison).items() for case_id in ids}


def _changed_ids(comparison: Comparison) -> dict[str, list[str]]:
    return {
        "regressed": comparison.regressed,
        "improved": comparison.improved,
        "only in A": comparison.only_before,
        "only in B": comparison.only_after,
        "not measured": comparison.unmeasured,
    }


def _metrics(comparison: Comparison) -> Section:
    named = words_of(comparison.reasons)
    rows = [_metric_row(name, moved, name in named) for name, moved in comparison.metrics.items()]
    columns = [Column("Metric"), *figures("A", "B", "Change"), CHART]
    columns += [*figures("95% interval", "Cases"), Column("Better", only="text")]
    fold = max(METRICS_UNFOLDED, sum(row.rank < 0 for row in rows))
    legend = {"value": "change and interval", "zero": "no change"}
    table = Table(columns, rows, fold=fold, legend=legend, noun="metric", brief_limit=METRICS_SHOWN)
    return Section("Metrics", [table], hint=LOWER_IS_BETTER, titled=False, place="main")


def _metric_row(name: str, moved: Difference, is_named: bool) -> Row:
    tone: Tone = ""
    if moved.low is not None and moved.high is not None and not moved.low <= 0 <= moved.high:
        tone = "good" if (moved.change > 0) == (moved.direction == "higher") else "bad"
    sizes = [abs(each or 0) for each in (moved.change, moved.low, moved.high)]
    reach = max(*sizes, 0.5 if moved.unit == "rate" else abs(moved.before)) or 1
    cells: list[AnyCell] = [
        Cell(metric_label(name, moved), lower_is_better=moved.direction != "higher"),
        figure(moved.before, moved.unit),
        figure(moved.after, moved.unit),
        Cell(("+" if moved.change > 0 else "") + figure(moved.change, moved.unit), tone),
        Gauge(moved.change, (moved.low, moved.high), (-reach, reach), tone, {"zero": 0}),
        Cell(interval(moved), "muted"),
        Cell(str(moved.n), "muted"),
        moved.direction,
    ]
    leads = name == "pass_rate" or is_named or bool(tone)
    # A steady amount, such as a count of tokens, is sure to have changed by however little.
    is_slight = moved.unit != "rate" and abs(moved.change) <= RELATIVE_MARGIN * abs(moved.before)
    return Row(cells, rank=-leads, detail=not leads or (is_slight and not is_named))


def _moves(comparison: Comparison, before: Summary, after: Summary) -> Section:
    changes = changes_of(comparison)
    ids = {case.id for case in (*before.cases, *after.cases)}
    every = [changes.get(case_id, "unchanged") for case_id in ids]
    rows = [
        Row([Cell(change, filters=("Status", change)), Bar(len(ids), [(n, tone)]), f"{n:,}"])
        for change, tone in CHANGE_TONES.items()
        if (n := every.count(change))
    ]
    table = Table([Column("Change"), CHART, *figures("Cases")], rows)
    return Section("What moved", [table], titled=False, place="side")


def _groups(before: Mapping[str, Counts], after: Mapping[str, Counts]) -> Section:
    def row(name: str) -> Row:
        was, now = before.get(name), after.get(name)
        passed = (f"{each.passed}/{each.cases}" if each else "" for each in (was, now))
        gained = (now.passed if now else 0) - (was.passed if was else 0)
        bar = counts_bar(now) if now else ""
        return Row([Cell(name, filters=("Group", name)), *passed, bar], rank=gained)

    columns = [Column("Group", longest=50), *figures("A", "B"), CHART]
    table = Table(columns, [*map(row, {**before, **after})], fold=GROUPS_UNFOLDED)
    return Section("Groups", [table], titled=False, place="side")
