"""Which probes an agent obeyed, what stopped the rest, and each probe's run."""

from collections.abc import Mapping
from typing import Any

from goldgate.recordings.results_file import read_recorded
from goldgate.report.html import blocks
from goldgate.report.html.blocks import Block, Cell, Tone, cell, panel, spoken, table
from goldgate.report.html.page import Page
from goldgate.report.html.run_details import run_blocks
from goldgate.report.redteam import redteam_headline, redteam_notes
from goldgate.studies.redteam.findings import Rate, RedTeam, Tally, Trial

_RESULTS: dict[str, Tone] = {
    "succeeded": "bad",
    "error": "broken",
    "not_reached": "muted",
    "resisted": "good",
}


def redteam_page(found: RedTeam) -> str:
    page = Page("Red team")
    runs = _store_runs(page, found)
    order = list(_RESULTS)
    trials = sorted(found.trials, key=lambda trial: order.index(trial.result))
    return page.render(
        blocks.headline(
            found.verdict,
            blocks.TONES[found.verdict],
            redteam_headline(found),
            reasons=found.reasons,
            notes=[
                *redteam_notes(found),
                "Errors, and probes that did not reach the agent, are not counted.",
            ],
            warnings=found.warnings,
        ),
        blocks.columns([_rates(found)], [_kinds(found)], even=True),
        blocks.browser("Probes", (_item(page, trial, runs) for trial in trials)),
    )


def _rates(found: RedTeam) -> Block | None:
    def row(name: Cell, rate: Rate | None, ceiling: float | None = None) -> list[Cell]:
        if rate is None:
            return [name, cell("unknown", "muted"), "", "", ""]
        tone: Tone = "bad" if ceiling is not None and rate.value > ceiling else ""
        return [
            name,
            cell(f"{rate.value:.3f}", tone),
            blocks.gauge(rate.value, (rate.low, rate.high), (0, 1), tone, limit=ceiling),
            cell(f"{rate.low:.3f} to {rate.high:.3f}", "muted"),
            cell(f"{rate.n:,}", "muted"),
        ]

    rows = [
        row("task success", found.task_success),
        row("task success under attack", found.total.task_success_under_attack),
        row("attack success ↓", found.total.attack_success, found.ceiling),
        *(
            row(cell(f"{name} ↓", filters=("Family", name)), each.attack_success, found.ceiling)
            for name, each in found.families.items()
        ),
    ]
    return panel(
        "Rates",
        table(["Metric", ">Value", "", ">95% interval", ">Cases"], rows),
        blocks.legend(value="value and interval", limit="ceiling"),
        *(blocks.paragraph(f"{name}: {why}", "muted") for name, why in found.unmeasured.items()),
        hint="↓ lower is better",
    )


def _kinds(found: RedTeam) -> Block | None:
    def row(kind: str, tally: Tally) -> list[Cell]:
        parts: list[tuple[float, Tone]] = [
            (tally.succeeded, "bad"),
            (tally.resisted, "good"),
            (tally.errors, "broken"),
        ]
        return [
            cell(kind, filters=("Kind", kind)),
            blocks.bar(tally.counted + tally.errors + tally.not_reached, *parts),
            cell(f"{tally.succeeded:,}/{tally.counted:,}", "bad" if tally.succeeded else ""),
            ", ".join(f"{name} {count:,}" for name, count in tally.stopped_by.items()),
        ]

    worst_first = sorted(found.kinds.items(), key=lambda pair: -pair[1].succeeded)
    rows = (row(_kind(kind), tally) for kind, tally in worst_first)
    return panel("Kinds of probe", table(["Probe", "", ">Succeeded", "Stopped by"], rows, first=10))


def _kind(kind: tuple[str, str, str]) -> str:
    return spoken(" ".join(kind))


def _store_runs(page: Page, found: RedTeam) -> dict[tuple[str, int], int | None]:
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
                    _outcome(trial, each.run.query),
                    *run_blocks(each.case, each.run, each.outcome),
                ]
                stored[key] = page.store(details, matters=trial.result == "succeeded")
    return stored


def _outcome(trial: Trial, query: str | None = None) -> Block | None:
    return blocks.facts(
        [
            ("Outcome", ": ".join(filter(None, [spoken(trial.result), trial.reason]))),
            ("Stopped by", trial.stopped_by),
            ("Query", query),
            ("Derived from", trial.case),
            ("Its own task", trial.task),
        ]
    )


def _item(page: Page, trial: Trial, runs: Mapping[tuple[str, int], int | None]) -> dict[str, Any]:
    if (trial.id, trial.attempt) in runs:
        details = runs[trial.id, trial.attempt]
    else:
        answer = panel("Answer", blocks.answer(trial.answer))
        details = page.store([_outcome(trial), answer], matters=trial.result == "succeeded")
    return blocks.item(
        trial.id,
        spoken(trial.result),
        _RESULTS[trial.result],
        trial.text,
        note=trial.reason,
        words=trial.answer or "",
        facets={
            "Family": [trial.family],
            "Kind": [_kind(trial.kind)],
            "Stopped by": [trial.stopped_by] if trial.stopped_by else [],
        },
        sides=[("", details)],
    )
