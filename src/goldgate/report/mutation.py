"""The report of a mutation study, and its JSON document."""

from collections.abc import Iterable, Sequence
from dataclasses import asdict
from typing import Any

from goldgate._util.phrasing import pluralize, truncate
from goldgate._util.serialization import type_adapter
from goldgate.report.prose import spoken
from goldgate.report.sections import (
    CHART,
    AnyCell,
    Bar,
    Block,
    Cell,
    Column,
    Finding,
    Headline,
    Paragraph,
    Report,
    Row,
    Section,
    Table,
    figures,
)
from goldgate.studies.mutation.findings import (
    NO_FLOOR,
    KillCount,
    MutationReport,
    NegativeControl,
    Survivor,
)

SURVIVORS_SHOWN = 2
GROUPS_SHOWN = 5


def mutation_document(found: MutationReport) -> dict[str, Any]:
    return {
        "verdict": found.verdict,
        "reasons": found.reasons,
        "warnings": found.warnings,
        "catch_rate": found.total.rate,
        "runs": found.runs,
        "counts": {key: value for key, value in asdict(found.total).items() if key != "name"},
        "faults": [_catches(each) for each in found.faults.values()],
        "groups": [_catches(each) for each in found.groups.values()],
        "survivors": [asdict(each) for each in found.survivors],
        "trivial_agents": [_negative_control(each) for each in found.trivial_agents],
        "faulty_settings": [_negative_control(each) for each in found.faulty_settings],
    }


def mutation_from(document: dict[str, Any]) -> MutationReport:
    """The reverse of `mutation_document`. Raises ValidationError."""
    named: dict[str, Any] = {}
    for key in ("faults", "groups"):
        rows = type_adapter(list[KillCount]).validate_python(document.get(key))
        named[key] = {row.name: row for row in rows}
    counts = document.get("counts")
    total = {**counts, "name": "all"} if isinstance(counts, dict) else counts
    found: MutationReport = type_adapter(MutationReport).validate_python(
        {**document, **named, "total": total}
    )
    return found


def _catches(catches: KillCount) -> dict[str, Any]:
    return {**asdict(catches), "catch_rate": catches.rate}


def _negative_control(control: NegativeControl) -> dict[str, Any]:
    return {**asdict(control), "caught": control.caught}


def mutation_report(found: MutationReport) -> Report:
    total = found.total
    text = f"{total.caught} of {pluralize(total.applied, 'mutant')} caught"
    if total.rate is not None:
        text += f" ({total.rate:.1%}), from {pluralize(found.runs, 'passing run')}"
    uncounted = Paragraph("Unchanged and allowed mutants are not counted.", "muted")
    catches = [
        _catch_rates("Fault", found.faults.values()),
        _catch_rates("Group", found.groups.values(), uncounted),
    ]
    sections = [
        *(catches if found.runs else []),
        _controls("Trivial agent", found.trivial_agents),
        _controls("Faulty setting", found.faulty_settings, asked_for=True),
        *(_survivors(fault, found.survivors) for fault in found.faults),
    ]
    # With no floor, nothing was passed, however few were caught.
    status = "mutation" if NO_FLOOR in found.reasons else found.verdict
    return Report("Mutation", Headline(status, text, found.reasons), sections, found.warnings)


def _catch_rates(header: str, every: Iterable[KillCount], note: Paragraph | None = None) -> Section:
    def row(each: KillCount) -> Row:
        survived = each.applied - each.caught - each.errors
        facet = (header, spoken(each.name)) if survived and header == "Fault" else None
        cells: list[AnyCell] = [
            Cell(each.name, filters=facet),
            Bar(each.applied, [(each.caught, "good"), (survived, "bad"), (each.errors, "broken")]),
            f"{each.caught}/{each.applied}",
            "" if each.rate is None else Cell(f"{each.rate:.0%}", "bad" if survived else ""),
            Cell(f"{each.errors or ''}", "broken"),
            Cell(f"{each.unchanged or ''}", "muted"),
            Cell(f"{each.allowed or ''}", "muted"),
        ]
        missed = each.applied - each.caught
        # A fault that was never applied is a gap in the study, and so no detail.
        return Row(cells, "warn" if missed else "", detail=bool(each.applied) and not missed)

    columns = [Column(header), CHART, *figures("Caught", "Rate", "Errors", "Unchanged", "Allowed")]
    most = GROUPS_SHOWN if header == "Group" else None
    table = Table(columns, [*map(row, every)], noun=header.lower(), brief_limit=most)
    return Section(f"{header}s", [table, note], titled=False, place="half")


def _controls(
    header: str, controls: Sequence[NegativeControl], *, asked_for: bool = False
) -> Section:
    """Agents and settings that the suite ought to fail."""
    has_floors = any(each.caught_by_floors is not None for each in controls)

    def row(each: NegativeControl) -> Row:
        outcome = "caught" if each.caught else "not caught"
        badge = Cell(outcome, "good" if each.caught else "bad", badge=True)
        by_floors = [{True: "caught", False: "missed", None: ""}[each.caught_by_floors]]
        cells = [each.verdict, f"{each.passed}/{each.cases}", *by_floors * has_floors]
        is_detail = each.caught and not asked_for
        return Row([each.name, badge, *cells], "" if each.caught else "bad", detail=is_detail)

    columns = [Column(header), Column("Outcome", only="page"), Column("Verdict")]
    columns += figures("Cases passed") + [Column("Floors alone")] * has_floors
    table = Table(columns, [*map(row, controls)], noun=header.lower())
    return Section(f"{header}s", [table], titled=False, place="half")


def _survivors(fault: str, every: Iterable[Survivor]) -> Section:
    """The page has its browser of survivors instead."""
    survivors = [each for each in every if each.fault == fault]
    blocks: list[Block] = [
        Finding(
            f"{each.case}: {truncate(each.change, 160)}",
            lines=[Paragraph(truncate(each.advice, 2000), "muted")],
        )
        for each in survivors
    ]
    title = f"{fault}: {pluralize(len(survivors), 'survivor')}"
    return Section(
        title, blocks, tone="warn", only="text", brief_limit=SURVIVORS_SHOWN, noun="survivor"
    )
