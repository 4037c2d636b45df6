"""The figures of one set of results: metrics, groups, failure classes and the diagnosis."""

from collections import Counter

from goldgate.core.rag import TARGETS
from goldgate.core.verdict import Metric, Summary, Verdict
from goldgate.gate import GateSettings
from goldgate.gate.limits import ROUNDING
from goldgate.report import prose
from goldgate.report.diagnosis import diagnosis_lines
from goldgate.report.html import blocks
from goldgate.report.html.blocks import Block, Cell, Tone, cell, panel, spoken, table
from goldgate.report.prose import figure

GROUPS_SHOWN = 8
METRICS_SHOWN = 15

_ALWAYS = ("pass_rate", "coverage")


def metrics_panel(verdict: Verdict, gate: GateSettings, before: str = "Baseline") -> Block | None:
    """`before` names what the verdict's `baseline_metrics` are of."""
    metrics, earlier = verdict.summary.metrics, verdict.baseline_metrics
    has_known_failures = any(case.known_failure for case in verdict.summary.cases)
    has_limits = any(_limits(name, gate) for name in metrics)
    tones = {name: _tone(name, each, earlier.get(name), gate) for name, each in metrics.items()}
    # What is off, or has a target, is never among the rows that are folded away.
    leading = {name for name in metrics if name in _ALWAYS or tones[name] or _limits(name, gate)}
    rows = []
    for name in sorted(metrics, key=lambda name: name not in leading):
        metric, tone = metrics[name], tones[name]
        limits, was = _limits(name, gate), earlier.get(name)
        # The gate holds limits against the other cases alone, so this miss may be none.
        tone = "warn" if tone == "bad" and has_known_failures else tone
        scale = (0, 1 if metric.unit == "rate" else 0)
        limit = limits[0][1] if limits else None
        row: list[Cell] = [
            name if metric.direction == "higher" else f"{name} ↓",
            cell(figure(metric.value, metric.unit), tone),
            blocks.gauge(
                metric.value, (metric.low, metric.high), scale, tone, limit=limit, before=was
            ),
            cell(prose.interval(metric), "muted"),
        ]
        if has_limits:
            row.append(", ".join(f"{word} {figure(at, metric.unit)}" for word, at in limits))
        if earlier:
            row.append("" if was is None else figure(was, metric.unit))
        rows.append([*row, cell(f"{metric.n:,}", "muted")])
    if not rows:
        return None
    headers = ["Metric", ">Value", "", ">95% interval"]
    headers += [">Target"] * has_limits + [f">{before}"] * bool(earlier) + [">Cases"]
    legend = blocks.legend(
        value="value and interval",
        limit="target" if has_limits else "",
        before=before.lower() if earlier else "",
    )
    first = max(METRICS_SHOWN, len(leading))
    return panel("Metrics", table(headers, rows, first=first), legend, hint="↓ lower is better")


def _limits(name: str, gate: GateSettings) -> list[tuple[str, float]]:
    bounds = (("floor", gate.floors), ("ceiling", gate.ceilings))
    own = [(word, limits[name]) for word, limits in bounds if name in limits]
    return own or ([("aim", TARGETS[name])] if name in TARGETS else [])


def _tone(name: str, metric: Metric, before: float | None, gate: GateSettings) -> Tone:
    """Red past a limit. Amber short of an aim, or with the whole interval worse than before."""
    for word, limit in _limits(name, gate):
        if (limit - metric.value if word != "ceiling" else metric.value - limit) > ROUNDING:
            return "warn" if word == "aim" else "bad"
    if before is None or metric.low is None or metric.high is None or not gate.gates(name):
        return ""
    shortfall = before - metric.high if metric.direction == "higher" else metric.low - before
    return "warn" if shortfall > ROUNDING else ""


def groups_panel(summary: Summary) -> Block | None:
    worst_first = sorted(summary.groups.items(), key=lambda pair: pair[1].passed / pair[1].cases)
    rows = (
        [
            cell(name, filters=("Group", name)),
            blocks.counts_bar(counts),
            f"{counts.passed:,}/{counts.cases:,}",
        ]
        for name, counts in worst_first
    )
    return panel("Groups", table(["Group", "", ">Passed"], rows, first=GROUPS_SHOWN))


def failures_panel(summary: Summary) -> Block | None:
    classes = Counter(spoken(name) for case in summary.cases for name in case.failures)
    rows = (
        [
            cell(name, filters=("Failure", name)),
            blocks.bar(summary.counts.failed, (count, "bad")),
            f"{count:,}",
        ]
        for name, count in classes.most_common()
    )
    return panel("Failure classes", table(["Class", "", ">Cases"], rows))


def diagnosis_panel(verdict: Verdict) -> Block | None:
    diagnosis = verdict.diagnosis
    if diagnosis is None:
        return None
    summary = diagnosis_lines(verdict)[0].removeprefix("Diagnosis: ")
    findings = (
        blocks.finding(
            f"{finding.component}: {spoken(finding.cause)}",
            "bad" if finding.below_target else "warn",
            f"{prose.sentence(finding.reason)} {finding.advice}"
            f" Cases: {prose.listed_ids(list(finding.cases))}",
        )
        for finding in diagnosis.findings
    )
    notes = (blocks.paragraph(note, "muted") for note in diagnosis.notes)
    return panel("RAG diagnosis", blocks.paragraph(prose.sentence(summary)), *findings, *notes)


def case_facets(verdict: Verdict) -> dict[str, dict[str, list[str]]]:
    """By id, what else a case can be filtered by."""
    facets: dict[str, dict[str, list[str]]] = {}
    for case in verdict.summary.cases:
        kinds = {
            "known failure": case.known_failure,
            "held out": case.held_out,
            "synthetic": case.synthetic,
        }
        facets[case.id] = {"Label": [kind for kind, holds in kinds.items() if holds]}
    for name, ids in prose.case_lists(verdict).items():
        for case_id in facets.keys() & ids:
            facets[case_id]["Label"].append(name)
    for each in verdict.diagnosis.cases if verdict.diagnosis else ():
        if each.component != "none":
            facets[each.id]["Diagnosis"] = [f"{each.component}: {spoken(each.cause)}"]
    return facets
