"""The pages of results and of a comparison: the report, then a browser of every case."""

from goldgate.core.results import Results
from goldgate.core.verdict import Comparison, Verdict
from goldgate.gate import GateSettings, summarise
from goldgate.recordings.results_file import read_header
from goldgate.report.comparison import CHANGE_TONES, changes_of, comparison_report
from goldgate.report.html.case_browser import browser, case_facets, case_item, store_cases
from goldgate.report.html.page import Page, dated
from goldgate.report.verdict import verdict_report, worst_first


def results_page(verdict: Verdict, results: Results, gate: GateSettings) -> str:
    header = read_header(results.path) if results.path else None
    page = Page(dated(header.suite, header.created) if header else "")
    report = verdict_report(verdict, results, gate)
    # A baseline's runs were only measured, and it ends well however many of them failed.
    if report.headline and header and header.purpose == "baseline" and verdict.decision == "pass":
        report.headline.status, report.headline.tone = "baseline", ""
    stored, facets = store_cases(page, results, verdict.summary.cases), case_facets(verdict)
    items = (
        case_item(case, results.cases[case.id], [("", stored[case.id])], facets[case.id])
        for case in worst_first(verdict)
    )
    return page.render(report, browser("Cases", items))


def comparison_page(
    comparison: Comparison, before: Results, after: Results, names: tuple[str, str]
) -> str:
    page = Page(f"{names[0]} → {names[1]}")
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
        items.append(case_item(case, asked[case.id], sides, facets, (change, CHANGE_TONES[change])))
    order = list(CHANGE_TONES)
    items.sort(key=lambda item: order.index(item["status"]))
    report = comparison_report(comparison, list(zip(names, summaries, strict=True)))
    return page.render(report, browser("Cases", items))
