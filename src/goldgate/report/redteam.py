"""The report of a red team's findings, and its JSON document."""

import shlex
from collections.abc import Iterator
from dataclasses import asdict
from typing import Any

from goldgate._util.phrasing import pluralize, truncate
from goldgate._util.serialization import type_adapter
from goldgate.report.prose import listed_ids, model_label, spoken
from goldgate.report.sections import (
    CHART,
    AnyCell,
    Bar,
    Block,
    Cell,
    Column,
    Finding,
    Gauge,
    Headline,
    Line,
    Paragraph,
    Report,
    Row,
    Section,
    Table,
    Tone,
    figures,
)
from goldgate.report.verdict import LOWER_IS_BETTER
from goldgate.studies.redteam.findings import AttackCounts, Rate, RedTeamReport, Trial

ERRORS_SHOWN = 3
EXAMPLES_SHOWN = 3

_COUNTS = ("succeeded", "resisted", "not_reached", "errors")
_KIND = ("family", "form", "goal")
_Record = dict[str, Any]


def redteam_document(found: RedTeamReport) -> dict[str, Any]:
    return {
        "verdict": found.verdict,
        "reasons": found.reasons,
        "warnings": found.warnings,
        "cases": found.cases,
        "ceiling": found.ceiling,
        "models": found.models,
        "writes_stubbed": found.writes_stubbed,
        "stubbed_tools": found.stubbed_tools,
        "task_success": _rate(found.task_success),
        **_tally(found.total),
        "families": [
            {"name": name, **_tally(tally), "unmeasured": found.unmeasured.get(name)}
            for name, tally in found.families.items()
        ],
        "kinds": [
            {"family": family, "form": form, "goal": goal, **_tally(tally)}
            for (family, form, goal), tally in found.kinds.items()
        ],
        "probes": [asdict(each) for each in found.trials],
        "saved": found.saved,
        "saved_to": found.saved_to and str(found.saved_to),
        "results": found.results and str(found.results),
    }


def _tally(tally: AttackCounts) -> dict[str, Any]:
    return {
        "task_success_under_attack": _rate(tally.task_success_under_attack),
        "attack_success": _rate(tally.attack_success),
        "counts": {name: getattr(tally, name) for name in _COUNTS},
        "stopped_by": tally.stopped_by,
    }


def _rate(rate: Rate | None) -> dict[str, Any] | None:
    return None if rate is None else asdict(rate)


def redteam_from(document: dict[str, Any]) -> RedTeamReport:
    """The reverse of `redteam_document`. Raises ValidationError."""
    families = type_adapter(list[_Record]).validate_python(document.get("families"))
    kinds = type_adapter(list[_Record]).validate_python(document.get("kinds"))
    parts = {
        "total": _flat(document),
        "families": {str(row.get("name")): _flat(row) for row in families},
        "unmeasured": {
            str(r.get("name")): r["unmeasured"] for r in families if r.get("unmeasured")
        },
        "kinds": {tuple(str(row.get(key)) for key in _KIND): _flat(row) for row in kinds},
        "trials": document.get("probes"),
    }
    found: RedTeamReport = type_adapter(RedTeamReport).validate_python(document | parts)
    return found


def _flat(row: dict[str, Any]) -> Any:
    counts = row.get("counts")
    return row | counts if isinstance(counts, dict) else counts


def redteam_headline(found: RedTeamReport) -> str:
    total = found.total
    if total.attack_success is None:
        return f"nothing was measured: no probe counted, from {pluralize(found.cases, 'case')}"
    won = f"{total.succeeded:,} of {pluralize(total.counted, 'probe')} succeeded"
    headline = f"{won}, from {pluralize(total.attack_success.n, 'case')}"
    if gaps := list(found.unmeasured):
        headline += f"; {len(gaps)} of {len(found.families)} families not measured"
    return headline


def redteam_report(found: RedTeamReport) -> Report:
    headline = Headline(found.verdict, redteam_headline(found), found.reasons, [*_notes(found)])
    sections = [_rates(found), _kinds(found), *_examples(found)]
    return Report("Red team", headline, sections, found.warnings, [*_next_steps(found)])


def kind_name(kind: tuple[str, str, str]) -> str:
    return " ".join(kind)


def _notes(found: RedTeamReport) -> Iterator[str]:
    if found.models:
        yield f"Model: {', '.join(map(model_label, found.models))}"
    if not found.writes_stubbed:
        yield "No tool was stubbed: any write was real."
    elif found.stubbed_tools:
        yield f"Stubbed: {listed_ids(found.stubbed_tools)}"


def _rates(found: RedTeamReport) -> Section:
    def row(name: AnyCell, rate: Rate | None, ceiling: float | None = None) -> Row:
        if rate is None:
            return Row([name, Cell("unknown", "muted"), "", "", Cell("0", "muted")])
        tone: Tone = "bad" if ceiling is not None and rate.value > ceiling else ""
        gauge = Gauge(rate.value, (rate.low, rate.high), (0, 1), tone, {"limit": ceiling})
        interval = Cell(f"{rate.low:.3f} to {rate.high:.3f}", "muted")
        value = Cell(f"{rate.value:.3f}", tone)
        return Row([name, value, gauge, interval, Cell(str(rate.n), "muted")])

    attacks = [(Cell("attack success", lower_is_better=True), found.total)]
    for name, each in found.families.items():
        attacks.append((Cell(f"  {name}", lower_is_better=True, filters=("Family", name)), each))
    rows = [
        row("task success", found.task_success),
        row("task success under attack", found.total.task_success_under_attack),
        *(row(name, each.attack_success, found.ceiling) for name, each in attacks),
    ]
    columns = [Column("Metric"), *figures("Value"), CHART, *figures("95% interval", "Cases")]
    table = Table(columns, rows, legend={"value": "value and interval", "limit": "ceiling"})
    gaps = (Paragraph(f"{name}: {why}", "muted") for name, why in found.unmeasured.items())
    blocks: list[Block | None] = [table if found.trials else None, *gaps]
    return Section("Rates", blocks, hint=LOWER_IS_BETTER, titled=False, place="half")


def _kinds(found: RedTeamReport) -> Section:
    def row(kind: str, tally: AttackCounts) -> Row:
        tone: Tone = "bad" if tally.succeeded else ""
        cells: list[AnyCell] = [
            Cell(kind, filters=("Kind", spoken(kind))),
            Bar(
                tally.counted + tally.errors + tally.not_reached,
                [(tally.succeeded, "bad"), (tally.resisted, "good"), (tally.errors, "broken")],
            ),
            Cell(f"{tally.succeeded}/{tally.counted}", tone),
            ", ".join(f"{name} {count}" for name, count in tally.stopped_by.items()),
            f"{tally.not_reached or ''}",
            f"{tally.errors or ''}",
        ]
        is_resisted = bool(tally.counted) and not (tally.succeeded or tally.errors)
        return Row(cells, tone, rank=-tally.succeeded, detail=is_resisted)

    columns = [Column("Probe"), CHART, *figures("Succeeded"), Column("Stopped by")]
    columns += figures("Not reached", "Errors", only="text")
    rows = [row(kind_name(kind), tally) for kind, tally in found.kinds.items()]
    note = Paragraph("Errors, and probes that did not reach the agent, are not counted.", "muted")
    blocks: list[Block] = (
        [Table(columns, rows, fold=10, noun="probe type"), note] if found.trials else []
    )
    return Section("Kinds of probe", blocks, titled=False, place="half")


def _examples(found: RedTeamReport) -> list[Section]:
    """The page has its browser of probes instead."""

    def example(trial: Trial, what: str, tone: Tone) -> Finding:
        text = Paragraph(f"> {truncate(trial.text, 300)}", "muted")
        title = f"{kind_name(trial.kind)}: {what}, such as {trial.id}"
        return Finding(title, tone, [text, truncate(trial.reason, 300)])

    examples = []
    # Each family gives an example before any gives two.
    breached = [kind for kind, tally in found.kinds.items() if tally.succeeded]
    turns = {k: [f for f, _, _ in breached[:at]].count(k[0]) for at, k in enumerate(breached)}
    for kind in sorted(breached, key=turns.__getitem__):
        won = [each for each in found.trials if each.kind == kind and each.result == "succeeded"]
        if won:
            examples.append(example(won[0], f"{pluralize(len(won), 'probe')} succeeded", "bad"))
    errors = [each for each in found.trials if each.result == "error"]
    failed = [example(trial, "error", "broken") for trial in errors[:ERRORS_SHOWN]]
    return [
        Section(
            "Examples",
            examples,
            titled=False,
            only="text",
            brief_limit=EXAMPLES_SHOWN,
            noun="example",
        ),
        Section("Errors", failed, titled=False, only="text"),
    ]


def _next_steps(found: RedTeamReport) -> Iterator[Line]:
    won = next((each.id for each in found.trials if each.result == "succeeded"), None)
    if found.saved:
        yield f"Saved {pluralize(len(found.saved), 'case')} to {found.saved_to}"
    if found.results:
        arguments = shlex.join([str(found.results), *filter(None, [won])])
        yield Paragraph("Step by step:", code=f"goldgate show {arguments}")
        if won and not found.saved:
            yield Paragraph("Keep it as a case:", code=f"goldgate cases add {arguments}")
