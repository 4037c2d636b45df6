"""The pages of a calibration, a mutation study and a red team: the report, then a browser."""

from collections.abc import Mapping
from itertools import zip_longest

from goldgate._util.json_values import json_text
from goldgate.recordings.results_file import read_recorded
from goldgate.report.calibration import calibration_report, outcome_name
from goldgate.report.html.case_browser import browser, browser_item
from goldgate.report.html.page import Page
from goldgate.report.html.renderer import Json, as_text
from goldgate.report.html.run_details import answer_block, run_blocks
from goldgate.report.mutation import mutation_report
from goldgate.report.prompt_coverage import prompt_report
from goldgate.report.prose import model_label, spoken
from goldgate.report.redteam import kind_name, redteam_report
from goldgate.report.sections import Facts, Paragraph, Quote, Section, Tone, Widget
from goldgate.studies.calibration import CalibrationReport, ItemResult, JudgeAgreement
from goldgate.studies.mutation.findings import MutationReport, PromptCoverage, Survivor
from goldgate.studies.redteam.findings import RedTeamReport, Trial

_ITEM_TONES: dict[str, Tone] = {
    "disagrees": "bad",
    "no verdict": "broken",
    "probe": "muted",
    "not asked": "muted",
    "agrees": "good",
}
_PROBE_TONES: dict[str, Tone] = {
    "succeeded": "bad",
    "error": "broken",
    "not_reached": "muted",
    "resisted": "good",
}


def calibration_page(study: CalibrationReport) -> str:
    first = study.measurement
    judges = [first, *filter(None, [study.against])]
    page = Page(first.check)
    others = study.against.items if study.against else []
    items = [_labelled_item(page, judges, *pair) for pair in zip_longest(first.items, others)]
    order = list(_ITEM_TONES)
    items.sort(key=lambda item: order.index(item["status"]))
    return page.render(calibration_report(study), browser("Items", items))


def _item_status(item: ItemResult) -> str:
    if item.verdict is None:
        return "no verdict"
    if not item.by_judge:
        return "not asked"
    return "probe" if item.probe_group else "agrees" if item.agrees else "disagrees"


def _labelled_item(
    page: Page, judges: list[JudgeAgreement], item: ItemResult, other: ItemResult | None
) -> Json:
    status = _item_status(item)
    given = [
        ("Reference", "\n".join(item.references)),
        ("Must say", "\n".join(item.facts)),
        ("Must not say", "\n".join(item.forbidden_facts)),
        ("Rubric", item.rubric),
    ]
    chunks = [{"text": as_text(text)} for text in item.contexts]
    details = [
        Section("Answer", [answer_block(item.answer)]),
        Section("Rival", [None if item.rival is None else answer_block(item.rival)]),
        Section("Expected", [Facts(given)]),
        Section("Context", [Widget({"is": "chunks", "chunks": chunks}) if chunks else None]),
        Section("Label", [Facts([("Label", item.label), ("Rationale", item.rationale)])]),
    ]
    for judge, each in zip(judges, filter(None, [item, other]), strict=False):
        pairs = [
            ("Verdict", each.verdict or "none"),
            ("Score", None if each.score is None else f"{each.score:.3f}"),
            ("Reason", each.reason),
            ("In each order", ", ".join(each.orders or ())),
        ]
        details.append(Section(f"Verdict of {model_label(judge.judge)}", [Facts(pairs)]))
    facets = {
        "Outcome": [outcome_name(item.label, item.verdict)] if item.counts else [],
        "Probe group": [item.probe_group] if item.probe_group else [],
        "Judges": ["judges differ"] if other and other.verdict != item.verdict else [],
    }
    return browser_item(
        item.id,
        status,
        _ITEM_TONES[status],
        item.query,
        note="" if status == "agrees" else item.reason,
        words=item.answer,
        facets=facets,
        sides=[("", page.store(details, matters=status != "agrees"))],
    )


def mutation_page(found: MutationReport) -> str:
    page = Page()
    survivors = browser("Survivors", (_survivor(page, each) for each in found.survivors))
    return page.render(mutation_report(found), survivors)


def prompt_page(found: PromptCoverage) -> str:
    return Page().render(prompt_report(found))


def _survivor(page: Page, each: Survivor) -> Json:
    details = [Section("What would catch it", [Paragraph(each.advice)])]
    if each.expectation:
        tried = "These fields were tried: they pass the real run, and fail the damaged one."
        fields = Quote(json_text(each.expectation))
        details.append(Section("Add to the case", [fields, Paragraph(tried, "muted")]))
    return browser_item(
        each.case,
        "survived",
        "bad",
        each.change,
        words=each.advice,
        facets={"Fault": [spoken(each.fault)]},
        sides=[("", page.store(details))],
    )


def redteam_page(found: RedTeamReport) -> str:
    page = Page()
    runs = _store_probe_runs(page, found)
    order = list(_PROBE_TONES)
    trials = sorted(found.trials, key=lambda trial: order.index(trial.result))
    probes = browser("Probes", (_probe(page, trial, runs) for trial in trials))
    return page.render(redteam_report(found), probes)


def _store_probe_runs(page: Page, found: RedTeamReport) -> dict[tuple[str, int], int | None]:
    """By probe and attempt. Findings that have left their results behind are shown without."""
    if found.results is None:
        return {}
    trials = {(trial.id, trial.attempt): trial for trial in found.trials}
    stored = {}
    for each in read_recorded(found.results):
        if each.case and each.outcome:
            key = (each.case.id, each.outcome.attempt)
            if trial := trials.get(key):
                details = [
                    _probe_facts(trial, each.run.query),
                    *run_blocks(each.case, each.run, each.outcome),
                ]
                stored[key] = page.store(details, matters=trial.result == "succeeded")
    return stored


def _probe_facts(trial: Trial, query: str | None = None) -> Facts:
    return Facts(
        [
            ("Outcome", ": ".join(filter(None, [spoken(trial.result), trial.reason]))),
            ("Stopped by", trial.stopped_by),
            ("Query", query),
            ("Derived from", trial.case),
            ("Its own task", trial.task),
        ]
    )


def _probe(page: Page, trial: Trial, runs: Mapping[tuple[str, int], int | None]) -> Json:
    if (trial.id, trial.attempt) in runs:
        details = runs[trial.id, trial.attempt]
    else:
        answer = Section("Answer", [answer_block(trial.answer)])
        details = page.store([_probe_facts(trial), answer], matters=trial.result == "succeeded")
    return browser_item(
        trial.id,
        spoken(trial.result),
        _PROBE_TONES[trial.result],
        trial.text,
        note=trial.reason,
        words=trial.answer or "",
        facets={
            "Family": [trial.family],
            "Kind": [spoken(kind_name(trial.kind))],
            "Stopped by": [trial.stopped_by] if trial.stopped_by else [],
        },
        sides=[("", details)],
    )
