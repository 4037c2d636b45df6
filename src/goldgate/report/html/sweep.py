"""The page of a sweep: controls over the settings that were run, and the chosen one's report."""

from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any

from goldgate._util.json_values import json_text
from goldgate.core.rag import TARGETS, is_from_ids
from goldgate.core.verdict import CaseResult, Metric
from goldgate.report import prose
from goldgate.report.comparison import changes_of
from goldgate.report.html.case_browser import (
    StoredCase,
    browser,
    case_facets,
    case_item,
    store_cases,
)
from goldgate.report.html.page import Page, dated
from goldgate.report.html.renderer import filled, table_json
from goldgate.report.prose import spoken
from goldgate.report.sections import (
    Column,
    Headline,
    Report,
    Row,
    Section,
    Table,
    Widget,
    figures,
)
from goldgate.report.sweep import barred_note, setting_tone, settings_table, sweep_report
from goldgate.report.verdict import verdict_report, worst_first
from goldgate.studies.sweep import Sweep, Trial
from goldgate.suite.stored_verdict import load_verdict

_PER_QUESTION = (*TARGETS, "recall", "coverage")
_UNSET: Any = object()


def sweep_page(sweep: Sweep, folder: Path) -> str:
    """`folder` is the suite's, from which the sweep names its results."""
    page = Page(dated(sweep.suite, sweep.created))
    names = list(dict.fromkeys(name for trial in sweep.settings for name in trial.options))
    points = [
        [trial.options.get(name, sweep.current.get(name, _UNSET)) for name in names]
        for trial in sweep.settings
    ]
    if sweep.has_models:
        names.append("model")
        for point, trial in zip(points, sweep.settings, strict=True):
            point.append("=".join(filter(None, [trial.replaces, trial.model])) or _UNSET)
    ran = [point for point, t in zip(points, sweep.settings, strict=True) if t.counts]
    controls = [_control(name, [point[at] for point in ran]) for at, name in enumerate(names)]
    axes = _plot_axes(sweep.settings)
    reports = _SettingReports(page, sweep, folder)
    table = table_json(settings_table(sweep))
    settings = [
        {
            "name": trial.name,
            "preset": trial.preset,
            "ran": trial.counts is not None,
            "best": trial.best,
            "tone": setting_tone(trial),
            "point": [_key(value) for value in point],
            "plot": [_plotted(trial.metrics.get(name)) for name in axes],
            "row": row,
            "details": reports.store(trial),
        }
        for trial, point, row in zip(sweep.settings, points, table["rows"], strict=True)
    ]
    headers = ["Setting", *table["headers"]]
    data = {"controls": controls, "settings": settings, "axes": axes, "headers": headers}
    report = sweep_report(sweep, folder)
    if report.headline and sweep.axes:
        best = f"★ marks a best trade-off, as measured, of {', '.join(sweep.axes)}."
        report.headline.notes = [best, *report.headline.notes]
    return page.render(report, Widget({"is": "sweep", **data}))


def _key(value: Any) -> str:
    if value is _UNSET:
        return "default"
    return json_text(int(value) if isinstance(value, float) and value.is_integer() else value)


def _control(name: str, values: Sequence[Any]) -> dict[str, Any]:
    """A switch for on and off, a slider for numbers, else a list."""
    distinct = {_key(value): value for value in values}
    kinds = {type(value) for value in distinct.values() if value is not _UNSET}
    kind, keys = "choice", list(distinct)
    if distinct.keys() == {"true", "false"}:
        kind, keys = "switch", ["false", "true"]
    elif kinds <= {int, float} and len(distinct.keys() - {_key(_UNSET)}) > 1:
        kind = "slider"
        keys.sort(key=lambda key: float("-inf") if distinct[key] is _UNSET else distinct[key])
    return {"name": name, "kind": kind, "values": keys}


def _plot_axes(trials: Sequence[Trial]) -> list[str]:
    """Across, then up. An agent's sweep has no faithfulness, and is shown by what it spends."""
    measured = {name for trial in trials for name in trial.metrics}
    if {"coverage", "faithfulness"} <= measured:
        return ["coverage", "faithfulness"]
    spent = [name for name in ("cost", "input_tokens", "latency") if name in measured]
    return [spent[0], "pass_rate"] if spent and "pass_rate" in measured else []


def _plotted(metric: Metric | None) -> dict[str, Any] | None:
    if metric is None:
        return None
    text = prose.figure(metric.value, metric.unit)
    ends = filled(low=metric.low, high=metric.high)
    return {"value": metric.value, "text": text, "rate": metric.unit == "rate", **ends}


class _SettingReports:
    """The current setting is stored first, and stands beside each later one."""

    def __init__(self, page: Page, sweep: Sweep, folder: Path) -> None:
        self._page = page
        self._current = sweep.settings[0]
        self._folder = folder
        self._current_cases: dict[str, StoredCase] = {}

    def store(self, trial: Trial) -> int:
        path = self._folder / trial.results if trial.results else None
        if path is None or not path.is_file():
            return self._page.store_report(_without_results(trial))
        verdict, results, gate = load_verdict(path)
        stored = store_cases(self._page, results, verdict.summary.cases)
        is_current = trial is self._current
        if is_current:
            self._current_cases = stored
        earlier = {} if is_current else self._current.metrics
        beside = replace(verdict, baseline_metrics={k: m.value for k, m in earlier.items()})
        changes = changes_of(trial.comparison) if trial.comparison else {}
        facets = case_facets(verdict)
        items = []
        for case in worst_first(verdict):
            sides = [(trial.name, stored[case.id])]
            if not is_current and case.id in self._current_cases:
                sides.append((self._current.name, self._current_cases[case.id]))
            change = {"Change": [changes[case.id]] if case.id in changes else []}
            item = case_item(case, results.cases[case.id], sides, facets[case.id] | change)
            items.append(item | filled(figures=_figures(case)))
        report = verdict_report(beside, results, gate, before="Current")
        if headline := report.headline:
            headline.text = f"{trial.name}: {headline.text}"
            headline.notes = [*_against_current(trial), *prose.model_notes(verdict.summary)]
        # Beside the controls there is no room for a side column of prose.
        report.sections = [
            replace(each, place="full", urgent=True) if each.place == "side" else each
            for each in report.sections
        ]
        report.warnings = ()  # The sweep's own headline has those of all its settings.
        return self._page.store_report(report, browser("Questions", items))


def _without_results(trial: Trial) -> Report:
    counts = f": {prose.tally(trial.counts)}" if trial.counts else ""
    headline = Headline(
        spoken(trial.standing), f"{trial.name}{counts}", trial.reasons, tone=setting_tone(trial)
    )
    rows = [
        Row(
            [
                prose.metric_label(name, metric),
                prose.figure(metric.value, metric.unit),
                prose.interval(metric),
            ]
        )
        for name, metric in trial.metrics.items()
    ]
    table = Table([Column("Metric"), *figures("Value", "95% interval")], rows)
    gone = [f"{trial.results} is gone, so its cases cannot be shown."] if trial.results else []
    return Report("Results", headline, [Section("Metrics", [table])], gone)


def _figures(case: CaseResult) -> str:
    values = ((name, case.scores[name].value) for name in _PER_QUESTION if name in case.scores)
    return " · ".join(
        f"{name} {value:.2f}" + " (from ids)" * is_from_ids(case.scores[name])
        for name, value in values
        if value is not None
    )


def _against_current(trial: Trial) -> list[str]:
    if trial.standing == "current":
        return []
    lines = [f"Against the current setting: {spoken(trial.standing)}"]
    lines += map(prose.sentence, trial.reasons)
    if trial.lost:
        lines.append(f"Lost: {prose.listed_ids(trial.lost)}")
    return lines + ([barred_note(trial)] if trial.barred else [])
