"""A judge against labels: its figures, its biases, and each item."""

from collections.abc import Iterator
from typing import Any

from goldgate.core.phrasing import counted
from goldgate.report.calibration import MEANINGS, conclusion, standing
from goldgate.report.html import blocks
from goldgate.report.html.blocks import Block, Cell, Tone, cell, panel, spoken, table
from goldgate.report.html.page import Page
from goldgate.report.prose import judge_note, listed_ids, model_label
from goldgate.studies.calibration import ItemResult, Measurement, Study

_STATUSES: dict[str, Tone] = {
    "disagrees": "bad",
    "no verdict": "broken",
    "probe": "muted",
    "not asked": "muted",
    "agrees": "good",
}


def calibration_page(study: Study) -> str:
    first = study.measurement
    judges = [first, *filter(None, [study.against])]
    page = Page("Calibration", first.check)
    others = {item.id: item for item in study.against.items} if study.against else {}
    items = [_item(page, judges, item, others.get(item.id)) for item in first.items]
    order = list(_STATUSES)
    items.sort(key=lambda item: order.index(item["status"]))
    errors = f", {counted(first.errors, 'error')}" if first.errors else ""
    kappa = "" if first.kappa is None else f": kappa {first.kappa:.2f}"
    # Without --min-kappa nothing was gated, and green would read as praise of the judge.
    is_quiet = study.verdict == "pass" and not study.reasons
    return page.render(
        blocks.headline(
            "measured" if is_quiet else study.verdict,
            "" if is_quiet else blocks.TONES[study.verdict],
            f"{model_label(first.judge)}{kappa} on {counted(first.n, 'labelled item')}{errors}",
            reasons=[*study.reasons, standing(first), *_comparison(study)],
            notes=[judge_note(each.usage) for each in judges if each.usage],
            warnings=study.warnings,
        ),
        *(blocks.columns([_figures(each)], [_matrix(each, each is first)]) for each in judges),
        blocks.columns(*([_probes(each)] for each in judges), even=True),
        blocks.browser("Items", items),
    )


def _comparison(study: Study) -> Iterator[str]:
    if study.comparison and study.against:
        yield from conclusion(study.comparison, study.measurement.judge, study.against.judge)


def _figures(found: Measurement) -> Block | None:
    rows: list[list[Cell]] = []
    least = min([0, *(ends[0] for ends in found.intervals.values() if ends)])
    for name, ends in found.intervals.items():
        value = getattr(found, name, None)
        if ends and value is not None:
            rows.append(
                [
                    name,
                    f"{value:.3f}",
                    blocks.gauge(value, ends, (least, 1), zero=0 if least < 0 else None),
                    cell(f"{ends[0]:.3f} to {ends[1]:.3f}", "muted"),
                    cell(MEANINGS.get(name, ""), "muted"),
                ]
            )
    if (correlation := found.score_correlation) is not None:
        meaning = cell("with human_score", "muted")
        rows.append(["score_correlation", f"{correlation:.3f}", "", "", meaning])
    return panel(
        f"Agreement of {model_label(found.judge)}",
        table(["Figure", ">Value", "", ">95% interval", "Meaning"], rows),
        *(blocks.paragraph(f"No {name}: {why}.", "muted") for name, why in found.undefined.items()),
    )


def _matrix(found: Measurement, filters: bool) -> Block | None:
    def count(label: str, verdict: str, number: int) -> Cell:
        tone: Tone = "muted" if not number else "good" if label == verdict else "bad"
        wanted = ("Outcome", _outcome(label, verdict)) if filters and number else None
        return cell(f"{number:,}", tone, filters=wanted)

    rows = (
        [f"labelled {label}", *(count(label, *pair) for pair in row.items())]
        for label, row in found.matrix.items()
    )
    headers = ["Label", *(f">judged {verdict}" for verdict in found.matrix)]
    return panel("Labels against verdicts", table(headers, rows))


def _outcome(label: str | None, verdict: str | None) -> str:
    return f"labelled {label}, judged {verdict}"


def _probes(found: Measurement) -> Block | None:
    tones: dict[str, Tone] = {"biased": "bad", "clear": "good"}
    findings = [
        blocks.finding(
            f"{spoken(probe.name)}: {probe.status}"
            + (f" towards {probe.favours}" if probe.favours else ""),
            tones.get(probe.status, "muted"),
            probe.detail + ("" if probe.p_value is None else f" (p = {probe.p_value:.2g})"),
        )
        for probe in found.probes
    ]
    split = f"Verdicts differ within the probe groups {listed_ids(found.split_groups)}"
    title = f"Probes of {model_label(found.judge)}"
    return panel(title, *findings, blocks.paragraph(split) if found.split_groups else None)


def _status(item: ItemResult) -> str:
    if item.verdict is None:
        return "no verdict"
    if not item.by_judge:
        return "not asked"
    return "probe" if item.probe_group else "agrees" if item.agrees else "disagrees"


def _item(
    page: Page, judges: list[Measurement], item: ItemResult, other: ItemResult | None
) -> dict[str, Any]:
    status = _status(item)
    verdicts = (
        panel(
            f"Verdict of {model_label(judge.judge)}",
            blocks.facts(
                [
                    ("Verdict", each.verdict or "none"),
                    ("Score", None if each.score is None else f"{each.score:.3f}"),
                    ("Reason", each.reason),
                    ("In each order", each.orders and ", ".join(each.orders)),
                ]
            ),
        )
        for judge, each in zip(judges, (item, other), strict=False)
        if each
    )
    details = [
        panel("Answer", blocks.answer(item.answer)),
        panel("Label", blocks.facts([("Label", item.label), ("Rationale", item.rationale)])),
        *verdicts,
    ]
    facets = {
        "Outcome": [_outcome(item.label, item.verdict)] if item.counts else [],
        "Probe group": [item.probe_group] if item.probe_group else [],
        "Judges": ["judges differ"] if other and other.verdict != item.verdict else [],
    }
    return blocks.item(
        item.id,
        status,
        _STATUSES[status],
        item.query,
        note="" if status == "agrees" else item.reason,
        words=item.answer,
        facets=facets,
        sides=[("", page.store(details, matters=status != "agrees"))],
    )
