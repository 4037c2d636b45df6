"""The report of a sweep: a row for each setting, then how it compares with the current one."""

import shlex
from collections.abc import Iterator
from pathlib import Path

from goldgate._util.phrasing import pluralize, truncate
from goldgate.core.metrics import Unit
from goldgate.report.prose import figure, listed_ids, metric_label, options_label, sentence, spoken
from goldgate.report.sections import (
    STATUS_TONES,
    AnyCell,
    Cell,
    Column,
    Finding,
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
from goldgate.studies.sweep import Sweep, SweepPlan, Trial

REASONS_SHOWN = 2
SETTINGS_EXPLAINED = 4

_MODEL_METRICS: dict[str, Unit] = {"pass_rate": "rate", "cost": "usd", "latency": "seconds"}
_TONES: dict[str, Tone] = {
    "better": "good",
    "worse": "bad",
    "broken": "broken",
    "mixed": "warn",
    "declines_more": "warn",
    "current": "",
}


def sweep_report(sweep: Sweep, folder: Path, path: Path | None = None) -> Report:
    """`folder` is the suite's, from which the sweep names its results; `path` is its own file."""
    better = sum(trial.standing == "better" for trial in sweep.settings)
    size = f"{pluralize(len(sweep.settings), 'setting')} on {pluralize(sweep.cases, 'case')}"
    spent = pluralize(sweep.runs, "run") + (f", {figure(sweep.cost, 'usd')}" if sweep.cost else "")
    notes = [*map(sentence, sweep.notes)]
    if sweep.fixed:
        notes.insert(0, f"Every setting has {truncate(options_label(sweep.fixed), 400)}")
    finding = f"{better or 'none'} better than the current one"
    if sweep.has_models:
        finding = _cheapest(sweep)
    headline = Headline(
        "sweep" if sweep.is_complete else "broken",
        f"{size} ({spent}): {finding}",
        [] if sweep.is_complete else ["Not every setting was measured."],
        [Paragraph(note, "muted") for note in notes],
    )
    best = Paragraph(f"* A best trade-off, as measured, of {', '.join(sweep.axes)}.", "muted")
    # The page draws the table within its controls, and each setting's reasons with its verdict.
    settings = [settings_table(sweep), best if sweep.axes else None]
    if sweep.baseline:
        known = (
            f"{k} {figure(sweep.baseline[k], unit)}"
            for k, unit in _MODEL_METRICS.items()
            if k in sweep.baseline
        )
        headline.notes = [f"The baseline has {', '.join(known)}", *headline.notes]
    sections = [
        Section("Settings", settings, titled=False, only="text"),
        Section(
            "Reasons",
            [*map(_reasons, sorted(sweep.settings, key=_interest, reverse=True))],
            titled=False,
            only="text",
            brief_limit=SETTINGS_EXPLAINED,
            noun="explanation",
        ),
    ]
    return Report("Sweep", headline, sections, sweep.warnings, [*_next_steps(sweep, folder, path)])


def _cheapest(sweep: Sweep) -> str:
    if sweep.cheapest is None:
        passes = any(trial.verdict == "pass" for trial in sweep.settings)
        return "the cheapest is unknown" if passes else "the gate would pass none"
    name = _label(sweep, next(trial for trial in sweep.settings if trial.name == sweep.cheapest))
    is_sure = all("cost" in t.metrics for t in sweep.settings if t.verdict == "pass")
    return f"the cheapest {'' if is_sure else 'of known cost '}that the gate would pass is {name}"


def _label(sweep: Sweep, trial: Trial) -> str:
    is_named = trial is sweep.settings[0] and sweep.current_models
    models = f" ({listed_ids(sweep.current_models)})" if is_named else ""
    return truncate(trial.name + models, 80)


def barred_note(trial: Trial) -> str:
    return sentence(trial.barred or "") if trial.verdict else f"Never marked best: {trial.barred}"


def setting_tone(trial: Trial) -> Tone:
    return _TONES.get(trial.standing, "muted")


def settings_table(sweep: Sweep) -> Table:
    if sweep.has_models:
        columns = [Column("Setting", only="text"), *figures("Passed", "cost", "latency", "Lost")]
        return Table([*columns, Column("Gate")], [_model_row(sweep, t) for t in sweep.settings])
    axes = [axis for axis in sweep.axes if axis != "pass_rate"]
    labels = (metric_label(a, *(trial.metrics.get(a) for trial in sweep.settings)) for a in axes)
    columns = [Column("  Setting", only="text"), *figures("Passed", *labels)]
    columns += [*figures("Improved", "Regressed", only="text"), Column("Standing")]
    return Table(columns, [_row(trial, axes) for trial in sweep.settings])


def _row(trial: Trial, axes: list[str]) -> Row:
    counts, comparison = trial.counts, trial.comparison
    metrics = (trial.metrics.get(name) for name in axes)
    moved = (comparison.improved, comparison.regressed) if comparison else ((), ())
    cells: list[AnyCell] = [
        f"{'*' if trial.best else ' '} {truncate(trial.name, 80)}",
        f"{counts.passed}/{counts.cases}" if counts else "",
        *(figure(metric.value, metric.unit) if metric else "" for metric in metrics),
        *(str(len(ids) or "") for ids in moved),
        Cell(spoken(trial.standing), setting_tone(trial), badge=True),
    ]
    stands_out = trial.standing in ("better", "worse", "broken", "not_run")
    return Row(cells, setting_tone(trial) if stands_out else "")


def _model_row(sweep: Sweep, trial: Trial) -> Row:
    counts, verdict = trial.counts, trial.verdict or trial.standing
    metrics = (trial.metrics.get(name) for name in ("cost", "latency"))
    cells: list[AnyCell] = [
        _label(sweep, trial),
        f"{counts.passed}/{counts.cases}" if counts else "",
        *(figure(metric.value, metric.unit) if metric else "" for metric in metrics),
        str(len(trial.lost) or ""),
        Cell(spoken(verdict), STATUS_TONES.get(verdict, "muted"), badge=True),
    ]
    return Row(cells)


def _reasons(trial: Trial) -> Finding | None:
    # A mixed setting's reasons run from its losses to its gains, and both ends matter.
    cut = len(trial.reasons) - REASONS_SHOWN
    lines = [trial.reasons[0], trial.reasons[-1]] if cut > 0 else list(trial.reasons)
    if cut > 0:
        lines.append(f"and {pluralize(cut, 'more reason')}, which --json lists")
    if trial.comparison:
        moved = {"Improved": trial.comparison.improved, "Regressed": trial.comparison.regressed}
        if trial.verdict:
            del moved["Regressed"]
        lines += [f"{title}: {listed_ids(ids)}" for title, ids in moved.items() if ids]
    if trial.lost:
        lines.append(f"Lost: {listed_ids(trial.lost)}")
    if trial.barred and trial.standing != "broken":
        lines.append(barred_note(trial))
    shown = [truncate(line, 400) for line in lines]
    return Finding(truncate(trial.name, 200), lines=shown) if lines else None


def _next_steps(sweep: Sweep, folder: Path, path: Path | None) -> Iterator[Line]:
    ran = [trial for trial in sweep.settings if trial.results]
    if len(ran) > 1:
        other = max(ran[1:], key=_interest)
        files = shlex.join(str(folder / (trial.results or "")) for trial in (ran[0], other))
        name = truncate(other.name, 60)
        yield Paragraph(f"{name} in full:", code=f"goldgate compare {files}")
    if path:
        yield Paragraph(f"Saved to {path}", "muted")


def _interest(trial: Trial) -> tuple[bool, ...]:
    is_better = trial.standing == "better" and trial.verdict in (None, "pass")
    return is_better, trial.standing not in ("same", "broken"), trial.best


def plan_text(plan: SweepPlan) -> str:
    size = (
        f"{pluralize(len(plan.settings), 'setting')} on {pluralize(len(plan.chosen.cases), 'case')}"
    )
    lines = [f"Would make {pluralize(plan.runs, 'run')}: {size}."]
    lines += [f"  {' '.join(setting.name.split())}" for setting in plan.settings]
    if plan.baseline and any(setting.model for setting in plan.settings):
        lines.append("The gate may add reruns to settle doubts about the baseline's cases.")
    if left_out := plan.chosen.left_out:
        lines.append(f"{pluralize(len(left_out), 'case')} held out or filtered away.")
    lines += [f"Warning: {warning}" for warning in plan.warnings]
    return "\n".join([*lines, "The target was not called."])
