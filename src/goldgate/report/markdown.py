"""A verdict as Markdown, short enough for a pull-request comment."""

from collections.abc import Iterable, Sequence

from goldgate.core.phrasing import shortened
from goldgate.core.results import Results
from goldgate.core.verdict import Decision, Verdict
from goldgate.report import prose
from goldgate.report.diagnosis import case_diagnoses, diagnosis_lines
from goldgate.report.escape import for_markdown

ROWS_SHOWN = 20
LONGEST_CELL = 240
MOST_CHARACTERS = 60_000
"""GitHub refuses a comment of more than 65,536."""

_MARKS: dict[Decision, str] = {"pass": "✅", "fail": "❌", "broken": "⚠️", "inconclusive": "❔"}


def markdown_report(verdict: Verdict, results: Results) -> str:
    summary = verdict.summary
    notes = [
        *prose.reasons(verdict),
        *prose.model_notes(summary),
        *prose.gate_notes(verdict),
        prose.held_out_line(verdict),
        *prose.synthetic_lines(summary),
        *diagnosis_lines(verdict),
    ]
    notes += [f"Warning: {warning}" for warning in verdict.warnings]
    wanting = prose.failing_cases(verdict)
    diagnosed = case_diagnoses(verdict)
    case_rows = [
        [
            case.id,
            ", ".join(filter(None, [case.status, prose.labels(case, verdict)])),
            shortened(prose.opening(results.cases[case.id]), 80),
            "; ".join(diagnosed.get(case.id, []) + prose.explanations(case)),
        ]
        for case in wanting[:ROWS_SHOWN]
    ]
    groups = sorted(summary.groups.items(), key=lambda pair: pair[1].passed - pair[1].cases)
    group_rows = [prose.group_row(*pair) for pair in groups[:ROWS_SHOWN]]
    headers, metric_rows = prose.metric_table(verdict)
    blocks = [
        f"## {_MARKS[verdict.decision]} Goldgate: {verdict.decision}",
        f"**{prose.tally(summary.counts)}.**",
        "\n".join(f"- {for_markdown(shortened(note, 600))}" for note in notes if note),
        _table(["Case", "Result", "Query", "Why"], case_rows, len(wanting)),
        _table(prose.GROUP_HEADERS, group_rows, len(groups)),
        _table(headers, metric_rows, len(metric_rows)),
        *(
            _table(names, rows, len(rows))
            for names, rows in prose.group_metric_tables(summary, ROWS_SHOWN)
        ),
    ]
    text = "\n\n".join(filter(None, blocks)) + "\n"
    if len(text) > MOST_CHARACTERS:
        text = text[: text.rindex("\n", 0, MOST_CHARACTERS)] + "\n\n*Cut short to fit a comment.*\n"
    return text


def _table(headers: Sequence[str], rows: list[list[str]], total: int) -> str:
    if not rows:
        return ""
    lines = [_row(headers), "|" + "---|" * len(headers), *map(_row, rows)]
    if total > len(rows):
        lines += ["", f"And {total - len(rows):,} more."]
    return "\n".join(lines)


def _row(cells: Iterable[str]) -> str:
    return f"| {' | '.join(for_markdown(shortened(cell, LONGEST_CELL)) for cell in cells)} |"
