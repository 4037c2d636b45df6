"""A verdict as plain tables, which take a notebook's own style."""

import html
from collections.abc import Iterable, Sequence

from goldgate.core.phrasing import shortened
from goldgate.core.results import Results
from goldgate.core.verdict import Verdict
from goldgate.report import prose
from goldgate.report.diagnosis import diagnosis_lines
from goldgate.report.escape import for_xml

CASES_SHOWN = 25
LONGEST_CELL = 300

# These classes keep a notebook from typesetting the text between two dollar signs.
_NO_MATHEMATICS = "tex2jax_ignore mathjax_ignore"


def notebook_table(verdict: Verdict, results: Results) -> str:
    summary, wanting = verdict.summary, prose.failing_cases(verdict)
    cases = [*wanting, *(case for case in summary.cases if case.status == "pass")]
    notes = [
        *prose.reasons(verdict),
        *prose.model_notes(summary),
        *prose.gate_notes(verdict),
        prose.held_out_line(verdict),
        *prose.synthetic_lines(summary),
        *diagnosis_lines(verdict),
        *(f"Warning: {warning}" for warning in verdict.warnings),
    ]
    case_rows = (
        [
            case.id,
            case.group,
            case.status,
            prose.opening(results.cases[case.id]),
            "" if case.status == "pass" else "; ".join(prose.explanations(case)),
        ]
        for case in cases[:CASES_SHOWN]
    )
    more = len(cases) - CASES_SHOWN
    parts = [
        f"<p><b>{verdict.decision.upper()}</b> {prose.tally(summary.counts)}</p>",
        f"<ul>{_cells('li', filter(None, notes))}</ul>",
        _table(["Case", "Group", "Status", "Query", "Why"], case_rows),
        f"<p>And {more:,} more, which <code>to_pandas()</code> lists.</p>" if more > 0 else "",
        _table(*prose.metric_table(verdict)),
    ]
    return f'<div class="{_NO_MATHEMATICS}">{"".join(parts)}</div>'


def _table(headers: Sequence[str], rows: Iterable[Sequence[str]]) -> str:
    body = "".join(f"<tr>{_cells('td', row)}</tr>" for row in rows)
    return f"<table><thead><tr>{_cells('th', headers)}</tr></thead><tbody>{body}</tbody></table>"


def _cells(tag: str, texts: Iterable[str]) -> str:
    escaped = (html.escape(for_xml(shortened(text, LONGEST_CELL))) for text in texts)
    return "".join(f'<{tag} style="text-align:left">{text}</{tag}>' for text in escaped)
