"""What changed in the model's requests, and what replay spent and saved."""

from collections.abc import Sequence

from goldgate._util.phrasing import format_list, one_line, pluralize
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


def changes_section(changes: Sequence[Change]) -> Section:
    return Section("What changed", [changes_table(changes)], urgent=True)


def changes_table(changes: Sequence[Change]) -> Table:
    rows = [
        Row(
            [
                describe_change(each),
                one_line(each.before or "", LONGEST_TEXT),
                one_line(each.after or "", LONGEST_TEXT) or ("(removed)" if each.before else ""),
                format_list(list(each.cases)),
            ]
        )
        for each in changes
    ]
    columns = [Column(header) for header in ("Change", "Before", "After", "Cases")]
    return Table(
        columns, rows, limit=ROWS_SHOWN, brief_limit=ROWS_IN_BRIEF, noun="change", stacked=True
    )
