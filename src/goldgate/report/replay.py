"""What changed in the model's requests, and what replay spent and saved."""

from collections import Counter
from collections.abc import Collection, Sequence

from goldgate._util.phrasing import format_list, one_line, pluralize
from goldgate.core.diff import DiffGroup
from goldgate.core.traffic import Change, ReplayTotals
from goldgate.report.prose import figure, spoken
from goldgate.report.sections import Column, Row, Section, Table

ROWS_SHOWN = 15
ROWS_IN_BRIEF = 3
LONGEST_TEXT = 200


def replay_line(totals: ReplayTotals) -> str:
    runs = totals.replayed_runs + totals.live_runs
    made = f"{pluralize(totals.live_calls, 'model call')} made{_for(totals.spent)}"
    saved = f", saving {figure(totals.saved, 'usd')}" if totals.saved else ""
    return (
        f"Replay: {made}, and {totals.replayed_calls:,} replayed{saved}."
        f" {totals.replayed_runs:,} of {pluralize(runs, 'finished run')} needed no call."
    )


def _for(spent: float | None) -> str:
    return f" for {figure(spent, 'usd')}" if spent else ""


def describe_change(change: Change) -> str:
    """What changed and where, without the text."""
    if change.kind == "code" and not (change.before or change.after):
        return f"code: another {spoken(change.name)} from the same replies"
    name = "" if change.name == change.kind else f": {change.name}"
    return spoken(change.kind) + name + (f", {change.location}" if change.location else "")


def changes_section(changes: Sequence[Change], differences: Sequence[DiffGroup] = ()) -> Section:
    """A result that changed in many fields reads better whole, as the first differences show it."""
    paired = {diff.id for group in differences if group.kind == "result" for diff in group.cases}
    results = [c for c in changes if c.kind == "tool_result" and paired.issuperset(c.cases)]
    fields = Counter(change.name for change in results)
    details = {change for change in results if fields[change.name] > ROWS_IN_BRIEF}
    return Section("What changed", [changes_table(changes, details)], urgent=True)


def changes_table(changes: Sequence[Change], details: Collection[Change] = ()) -> Table:
    rows = [
        Row(
            [
                describe_change(each),
                one_line(each.before or "", LONGEST_TEXT),
                one_line(each.after or "", LONGEST_TEXT) or ("(removed)" if each.before else ""),
                format_list(list(each.cases)),
            ],
            detail=each in details,
        )
        for each in changes
    ]
    columns = [Column(header) for header in ("Change", "Before", "After", "Cases")]
    return Table(
        columns, rows, limit=ROWS_SHOWN, brief_limit=ROWS_IN_BRIEF, noun="change", stacked=True
    )
