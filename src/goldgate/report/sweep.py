"""A sweep as a table: a row for each setting, then the reasons for its standing."""

import shlex
from pathlib import Path
from typing import TextIO

from goldgate.core.phrasing import counted, shortened
from goldgate.report.prose import figure, listed_ids
from goldgate.report.terminal import Terminal
from goldgate.studies.sweep import Sweep, SweepPlan, Trial

REASONS_SHOWN = 2

_STYLES = {"better": "green", "worse": "red", "broken": "magenta", "not_run": "dim"}


def sweep_headline(sweep: Sweep) -> str:
    better = sum(trial.standing == "better" for trial in sweep.settings)
    size = f"{counted(len(sweep.settings), 'setting')} on {counted(sweep.cases, 'case')}"
    spent = counted(sweep.runs, "run") + (f", {figure(sweep.cost, 'usd')}" if sweep.cost else "")
    return f"{size} ({spent}): {better or 'none'} better than the current one"


def print_sweep(sweep: Sweep, path: Path, folder: Path, stream: TextIO) -> None:
    terminal, headline = Terminal(stream), sweep_headline(sweep)
    if sweep.is_complete:
        terminal.line(headline, "bold")
    else:
        terminal.headline("broken", headline, ["Not every setting was measured."])
    columns = [axis for axis in sweep.axes if axis != "pass_rate"]
    terminal.table(
        ["  Setting", "Passed", *columns, "Improved", "Regressed", "Standing"],
        ((_row(trial, columns), _STYLES.get(trial.standing, "")) for trial in sweep.settings),
    )
    terminal.line()
    if sweep.axes:
        terminal.line(f"* A best trade-off, as measured, of {', '.join(sweep.axes)}.", "dim")
    for note in sweep.notes:
        terminal.line(f"{note}.", "dim", 2)
    for trial in sweep.settings:
        _explain(terminal, trial)
    terminal.warnings(sweep.warnings)
    terminal.line()
    ran = [trial for trial in sweep.settings if trial.results]
    if len(ran) > 1:
        other = max(ran[1:], key=_interest)
        files = shlex.join(str(folder / (trial.results or "")) for trial in (ran[0], other))
        terminal.line(f"{shortened(other.name, 60)} in full: goldgate compare {files}", "dim")
    terminal.line(f"Saved to {path}", "dim")


def _interest(trial: Trial) -> tuple[bool, ...]:
    return trial.standing == "better", trial.standing not in ("same", "broken"), trial.best


def _row(trial: Trial, columns: list[str]) -> list[str]:
    counts, comparison = trial.counts, trial.comparison
    metrics = (trial.metrics.get(name) for name in columns)
    moved = (comparison.improved, comparison.regressed) if comparison else ((), ())
    return [
        f"{'*' if trial.best else ' '} {shortened(trial.name, 80)}",
        f"{counts.passed}/{counts.cases}" if counts else "",
        *(figure(metric.value, metric.unit) if metric else "" for metric in metrics),
        *(str(len(ids) or "") for ids in moved),
        trial.standing.replace("_", " "),
    ]


def _explain(terminal: Terminal, trial: Trial) -> None:
    # A mixed setting's reasons run from its losses to its gains, and both ends matter.
    cut = len(trial.reasons) - REASONS_SHOWN
    lines = [trial.reasons[0], trial.reasons[-1]] if cut > 0 else list(trial.reasons)
    if cut > 0:
        lines.append(f"and {counted(cut, 'more reason')}, which --json lists")
    if trial.comparison:
        moved = {"Improved": trial.comparison.improved, "Regressed": trial.comparison.regressed}
        lines += [f"{title}: {listed_ids(ids)}" for title, ids in moved.items() if ids]
    if trial.barred and trial.standing != "broken":
        lines.append(f"Never marked best: {trial.barred}")
    if lines:
        terminal.line()
        terminal.line(shortened(trial.name, 200), "bold")
    for line in lines:
        terminal.line(shortened(line, 400), indent=2)


def plan_text(plan: SweepPlan) -> str:
    size = f"{counted(len(plan.settings), 'setting')} on {counted(len(plan.chosen.cases), 'case')}"
    lines = [f"Would make {counted(plan.runs, 'run')}: {size}."]
    lines += [f"  {' '.join(setting.name.split())}" for setting in plan.settings]
    if left_out := plan.chosen.left_out:
        lines.append(f"{counted(len(left_out), 'case')} held out or filtered away.")
    lines += [f"Warning: {warning}" for warning in plan.warnings]
    return "\n".join([*lines, "The target was not called."])
