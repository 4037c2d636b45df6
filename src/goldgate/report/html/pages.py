"""The pages of results and of a comparison: the report, then a browser of every case."""

from goldgate._util.phrasing import one_line
from goldgate.core.results import Results
from goldgate.core.verdict import Comparison, Summary, Verdict
from goldgate.diff.cases import diff_case
from goldgate.gate import GateSettings, summarise
from goldgate.recordings.results_file import Header, read_header
from goldgate.report.comparison import CHANGE_TONES, changes_of, comparison_report
from goldgate.report.diff import diffs_by_case
from goldgate.report.html.case_browser import browser, case_facets, case_item, store_cases
from goldgate.report.html.diff_details import with_diff
from goldgate.report.html.page import Page, dated
from goldgate.report.prose import commit_label, figure, options_label
from goldgate.report.verdict import verdict_report, worst_first
from goldgate.suite.run_diffs import stored_runs


def results_page(verdict: Verdict, results: Results, gate: GateSettings) -> str:
    header = read_header(results.path) if results.path else None
    page = Page(dated(header.suite, header.created) if header else "")
    report = verdict_report(verdict, results, gate)
    # A baseline's runs were only measured, and it ends well however many of them failed.
    if report.headline and header and header.purpose == "baseline" and verdict.decision == "pass":
        report.headline.status, report.headline.tone = "baseline", ""
    if report.headline:
        opening = [_origin(header), _pass_rate(verdict.summary)]
        report.headline.notes = [*filter(None, opening), *report.headline.notes]
    stored, facets = store_cases(page, results, verdict.summary.cases), case_facets(verdict)
    diffs, items = diffs_by_case(verdict.differences), []
    for case in worst_first(verdict):
        item = case_item(case, results.cases[case.id], [("", stored[case.id])], facets[case.id])
        if case.id in diffs:
            group, diff = diffs[case.id]
            item = with_diff(item, page, diff, ("Baseline", f"Run {diff.attempt + 1}"), group)
        items.append(item)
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
    grouped = diffs_by_case(comparison.differences)
    others = {key for key, case in asked.items() if key not in grouped and not case.held_out}
    others -= {key for key, case in before.cases.items() if case.held_out}
    olds, news = (stored_runs(side.path, others, reruns=False) for side in (before, after))
    items = []
    for case in latest.values():
        change = changes.get(case.id, "unchanged")
        sides = [(t, s[case.id]) for t, s in zip("AB", stored, strict=True) if case.id in s]
        facets = {"Status in B": [case.status] if case.id in after.cases else []}
        item = case_item(case, asked[case.id], sides, facets, (change, CHANGE_TONES[change]))
        group, diff = grouped.get(case.id) or (
            None,
            diff_case(case.id, olds.get(case.id, ()), news.get(case.id, ()), case.status),
        )
        items.append(with_diff(item, page, diff, "AB", group) if diff else item)
    order = list(CHANGE_TONES)
    items.sort(key=lambda item: order.index(item["status"]))
    report = comparison_report(comparison, list(zip(names, summaries, strict=True)))
    if report.headline:
        # The header of a scored recording tells of the comparison, and not of its runs.
        headers = (side.path and read_header(side.path) for side in (before, after))
        origins = (_origin(h) if h and h.purpose != "score" else "" for h in headers)
        notes = [f"{side}: {text}" for side, text in zip("AB", origins, strict=True) if text]
        report.headline.notes = sorted([*notes, *report.headline.notes], key=lambda n: str(n)[0])
    return page.render(report, browser("Cases", items))


def _origin(header: Header | None) -> str:
    if header is None:
        return ""
    parts = {
        "Commit": commit_label(header),
        "Options": one_line(options_label(header.options), 400),
    }
    return " · ".join(f"{name}: {text}" for name, text in parts.items() if text)


def _pass_rate(summary: Summary) -> str:
    """Under repeats it differs from the share of cases that passed, so both are defined."""
    rate = summary.metrics.get("pass_rate")
    if rate is None:
        return ""
    told = f"Pass rate: {figure(rate.value, rate.unit)}, the share of planned runs that passed"
    if all(case.attempts <= 1 for case in summary.cases):
        return f"{told}."
    return f"{told}, averaged over cases. A case counts as passed only if all its runs did."
