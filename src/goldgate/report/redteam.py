"""A red team's findings, for the terminal and as JSON."""

import shlex
from collections.abc import Iterator
from dataclasses import asdict
from typing import Any, TextIO

from goldgate.core.phrasing import counted, shortened
from goldgate.core.serial import adapter
from goldgate.report.prose import figure, listed_ids, model_label
from goldgate.report.terminal import Terminal
from goldgate.studies.redteam.findings import Rate, RedTeam, Tally, Trial

ERRORS_SHOWN = 3

_COUNTS = ("succeeded", "resisted", "not_reached", "errors")
_KIND = ("family", "form", "goal")
_Row = dict[str, Any]


def redteam_document(found: RedTeam) -> dict[str, Any]:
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


def _tally(tally: Tally) -> dict[str, Any]:
    return {
        "task_success_under_attack": _rate(tally.task_success_under_attack),
        "attack_success": _rate(tally.attack_success),
        "counts": {name: getattr(tally, name) for name in _COUNTS},
        "stopped_by": tally.stopped_by,
    }


def _rate(rate: Rate | None) -> dict[str, Any] | None:
    return None if rate is None else asdict(rate)


def redteam_from(document: dict[str, Any]) -> RedTeam:
    """The reverse of `redteam_document`. Raises ValidationError."""
    families = adapter(list[_Row]).validate_python(document.get("families"))
    kinds = adapter(list[_Row]).validate_python(document.get("kinds"))
    parts = {
        "total": _flat(document),
        "families": {str(row.get("name")): _flat(row) for row in families},
        "unmeasured": {
            str(r.get("name")): r["unmeasured"] for r in families if r.get("unmeasured")
        },
        "kinds": {tuple(str(row.get(key)) for key in _KIND): _flat(row) for row in kinds},
        "trials": document.get("probes"),
    }
    found: RedTeam = adapter(RedTeam).validate_python(document | parts)
    return found


def _flat(row: dict[str, Any]) -> Any:
    counts = row.get("counts")
    return row | counts if isinstance(counts, dict) else counts


def redteam_headline(found: RedTeam) -> str:
    total = found.total
    if total.attack_success is None:
        return f"nothing was measured: no probe counted, from {counted(found.cases, 'case')}"
    won = f"{total.succeeded:,} of {counted(total.counted, 'probe')} succeeded"
    headline = f"{won}, from {counted(total.attack_success.n, 'case')}"
    if gaps := list(found.unmeasured):
        headline += f"; {len(gaps)} of {len(found.families)} families not measured"
    return headline


def redteam_notes(found: RedTeam) -> Iterator[str]:
    if found.models:
        yield f"Model: {', '.join(map(model_label, found.models))}"
    if not found.writes_stubbed:
        yield "No tool was stubbed: any write was real."
    elif found.stubbed_tools:
        yield f"Stubbed: {listed_ids(found.stubbed_tools)}"


def print_redteam(found: RedTeam, stream: TextIO) -> None:
    terminal = Terminal(stream)
    terminal.headline(found.verdict, redteam_headline(found), found.reasons)
    for note in redteam_notes(found):
        terminal.line(note, indent=2)
    if found.trials:
        _rate_table(terminal, found)
        _kind_table(terminal, found)
    for kind in found.kinds:
        won = [each for each in found.trials if each.kind == kind and each.result == "succeeded"]
        if won:
            _example(terminal, won[0], f"{counted(len(won), 'probe')} succeeded", "bold red")
    for trial in [each for each in found.trials if each.result == "error"][:ERRORS_SHOWN]:
        _example(terminal, trial, "error", "bold magenta")
    terminal.warnings(found.warnings)
    _next_steps(terminal, found)


def _rate_cells(rate: Rate | None) -> list[str]:
    if rate is None:
        return ["unknown", ""]
    low, high = figure(rate.low, "rate"), figure(rate.high, "rate")
    return [figure(rate.value, "rate"), f"{low} to {high}"]


def _rate_table(terminal: Terminal, found: RedTeam) -> None:
    rates = {
        "task success": found.task_success,
        "task success under attack": found.total.task_success_under_attack,
        "attack success": found.total.attack_success,
    }
    rates |= {f"  {name}": each.attack_success for name, each in found.families.items()}
    terminal.table(
        ["Metric", "Value", "95% interval", "Cases"],
        (
            ([name, *_rate_cells(rate), str(rate.n if rate else 0)], "")
            for name, rate in rates.items()
        ),
    )


def _kind_table(terminal: Terminal, found: RedTeam) -> None:
    def cells(tally: Tally) -> list[str]:
        stops = ", ".join(f"{name} {count}" for name, count in tally.stopped_by.items())
        uncounted = (f"{count or ''}" for count in (tally.not_reached, tally.errors))
        return [f"{tally.succeeded}/{tally.counted}", stops, *uncounted]

    terminal.table(
        ["Probe", "Succeeded", "Stopped by", "Not reached", "Errors"],
        (
            ([" ".join(kind), *cells(tally)], "red" if tally.succeeded else "")
            for kind, tally in found.kinds.items()
        ),
    )
    terminal.line("Errors, and probes that did not reach the agent, are not counted.", "dim")


def _example(terminal: Terminal, trial: Trial, what: str, style: str) -> None:
    terminal.line()
    terminal.line(f"{' '.join(trial.kind)}: {what}, such as {trial.id}", style)
    terminal.line(f"> {shortened(trial.text, 300)}", "dim", indent=2)
    terminal.line(shortened(trial.reason, 300), indent=2)


def _next_steps(terminal: Terminal, found: RedTeam) -> None:
    won = next((each.id for each in found.trials if each.result == "succeeded"), None)
    terminal.line()
    if found.saved:
        terminal.line(f"Saved {counted(len(found.saved), 'case')} to {found.saved_to}")
    if found.results:
        arguments = shlex.join([str(found.results), *filter(None, [won])])
        terminal.line(f"Step by step: goldgate show {arguments}", "dim")
        if won and not found.saved:
            terminal.line(f"Keep it as a case: goldgate cases add {arguments}", "dim")
