"""The report of a run: the verdict and its figures, then every case."""

from goldgate.core.results import Results
from goldgate.core.verdict import CaseResult, Verdict
from goldgate.gate import GateSettings
from goldgate.recordings.results_file import read_header
from goldgate.report import prose
from goldgate.report.html import blocks, scorecard
from goldgate.report.html.case_browser import case_item, store_cases
from goldgate.report.html.page import Page


def results_page(verdict: Verdict, results: Results, gate: GateSettings) -> str:
    summary = verdict.summary
    page = Page("Results", origin(results))
    word: str = verdict.decision
    tone = blocks.TONES[word]
    if word == "pass" and _is_baseline(results):
        word, tone = "baseline", ""
    stored = store_cases(page, results, summary.cases)
    facets = scorecard.case_facets(verdict)
    notes = [
        *prose.model_notes(summary),
        *prose.gate_notes(verdict),
        *filter(None, [prose.held_out_line(verdict)]),
        *prose.synthetic_lines(summary),
    ]
    counts = [scorecard.failures_panel(summary)], [scorecard.groups_panel(summary)]
    beside = [blocks.columns(*counts, even=True), scorecard.diagnosis_panel(verdict)]
    if verdict.diagnosis and verdict.diagnosis.component != "none":
        beside.reverse()
    return page.render(
        blocks.headline(
            word,
            tone,
            prose.tally(summary.counts),
            reasons=prose.reasons(verdict),
            notes=notes,
            warnings=verdict.warnings,
        ),
        blocks.columns([scorecard.metrics_panel(verdict, gate)], beside),
        blocks.browser(
            "Cases",
            (
                case_item(case, results.cases[case.id], [("", stored[case.id])], facets[case.id])
                for case in worst_first(verdict)
            ),
        ),
    )


def _is_baseline(results: Results) -> bool:
    """Its runs were only measured, and it ends well however many of them failed."""
    return results.path is not None and read_header(results.path).purpose == "baseline"


def worst_first(verdict: Verdict) -> list[CaseResult]:
    passing = (case for case in verdict.summary.cases if case.status == "pass")
    return [*prose.failing_cases(verdict), *passing]


def origin(results: Results) -> str:
    if results.path is None:
        return ""
    header = read_header(results.path)
    return dated(header.suite, header.created)


def dated(suite: str | None, created: str) -> str:
    return " · ".join(filter(None, [suite, f"{created[:16].replace('T', ' ')} UTC"]))
