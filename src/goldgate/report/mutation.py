"""A mutation study, for the terminal and as JSON."""

from collections.abc import Iterable
from dataclasses import asdict
from typing import Any, TextIO

from goldgate.core.phrasing import counted, shortened
from goldgate.core.serial import adapter
from goldgate.report.prose import listed_ids
from goldgate.report.terminal import Terminal
from goldgate.studies.mutation.findings import Catches, Impostor, Mutation, Survivor

SURVIVORS_SHOWN = 3


def mutation_document(found: Mutation) -> dict[str, Any]:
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
        "trivial_agents": [_impostor(each) for each in found.trivial_agents],
        "faulty_settings": [_impostor(each) for each in found.faulty_settings],
    }


def mutation_from(document: dict[str, Any]) -> Mutation:
    """The reverse of `mutation_document`. Raises ValidationError."""
    named: dict[str, Any] = {}
    for key in ("faults", "groups"):
        rows = adapter(list[Catches]).validate_python(document.get(key))
        named[key] = {row.name: row for row in rows}
    counts = document.get("counts")
    total = {**counts, "name": "all"} if isinstance(counts, dict) else counts
    found: Mutation = adapter(Mutation).validate_python({**document, **named, "total": total})
    return found


def _catches(catches: Catches) -> dict[str, Any]:
    return {**asdict(catches), "catch_rate": catches.rate}


def _impostor(impostor: Impostor) -> dict[str, Any]:
    return {**asdict(impostor), "caught": impostor.caught}


def mutation_headline(found: Mutation) -> str:
    total = found.total
    headline = f"{total.caught} of {counted(total.applied, 'mutant')} caught"
    if total.rate is not None:
        headline += f" ({total.rate:.1%}), from {counted(found.runs, 'passing run')}"
    return headline


def print_mutation(found: Mutation, stream: TextIO) -> None:
    terminal = Terminal(stream)
    terminal.headline(found.verdict, mutation_headline(found), found.reasons)
    if found.runs:
        _catch_table(terminal, "Fault", found.faults.values())
        _catch_table(terminal, "Group", found.groups.values())
        terminal.line("Unchanged and allowed mutants are not counted.", "dim")
    _impostor_table(terminal, "Trivial agent", found.trivial_agents)
    _impostor_table(terminal, "Faulty setting", found.faulty_settings)
    for fault in found.faults:
        _survivors(terminal, fault, [each for each in found.survivors if each.fault == fault])
    terminal.warnings(found.warnings)


def _catch_table(terminal: Terminal, title: str, rows: Iterable[Catches]) -> None:
    def cells(each: Catches) -> list[str]:
        rate = "" if each.rate is None else f"{each.rate:.0%}"
        counts = (f"{count or ''}" for count in (each.errors, each.unchanged, each.allowed))
        return [each.name, f"{each.caught}/{each.applied}", rate, *counts]

    terminal.table(
        [title, "Caught", "Rate", "Errors", "Unchanged", "Allowed"],
        ((cells(each), "yellow" if each.caught < each.applied else "") for each in rows),
    )


def _impostor_table(terminal: Terminal, title: str, rows: list[Impostor]) -> None:
    if not rows:
        return
    has_floors = any(each.caught_by_floors is not None for each in rows)
    by_floors = {None: [""] * has_floors, True: ["caught"], False: ["missed"]}
    headers = [title, "Verdict", "Cases passed"] + ["Floors alone"] * has_floors
    terminal.table(
        headers,
        (
            (
                [
                    each.name,
                    each.verdict,
                    f"{each.passed}/{each.cases}",
                    *by_floors[each.caught_by_floors],
                ],
                "" if each.caught else "red",
            )
            for each in rows
        ),
    )


def _survivors(terminal: Terminal, fault: str, survivors: list[Survivor]) -> None:
    if not survivors:
        return
    terminal.line()
    terminal.line(f"{fault}: {counted(len(survivors), 'survivor')}", "bold yellow")
    for each in survivors[:SURVIVORS_SHOWN]:
        terminal.line(f"{each.case}: {shortened(each.change, 160)}", indent=2)
        terminal.line(shortened(each.advice, 300), "dim", indent=4)
    if rest := [each.case for each in survivors[SURVIVORS_SHOWN:]]:
        terminal.line(f"Also {listed_ids(rest)}; --json has the advice for each.", "dim", indent=2)
