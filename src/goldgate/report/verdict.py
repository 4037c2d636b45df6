"""The report of a verdict: its reasons, groups, metrics, failed cases and diagnosis."""

import shlex
from collections import Counter
from collections.abc import Iterator, Mapping

from goldgate._util.phrasing import pluralize, truncate
from goldgate.core.rag import TARGETS
from goldgate.core.results import Results
from goldgate.core.run import STAND_IN
from goldgate.core.verdict import CaseResult, Counts, Metric, Summary, Verdict
from goldgate.gate import GateSettings
from goldgate.gate.rules import ROUNDING
from goldgate.report import prose
from goldgate.report.base_ref import base_sections
from goldgate.report.diff import diff_sections
from goldgate.report.prose import figure, spoken, tally
from goldgate.report.sections import (
    CHART,
    AnyCell,
    Bar,
    CaseEntry,
    CaseList,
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

GROUPS_SHOWN = 40
GROUPS_UNFOLDED = 8
METRICS_UNFOLDED = 15
LOWER_IS_BETTER = "↓ lower is better"

_GROUPS_ACROSS = 5
_NEVER_FOLDED = ("pass_rate", "coverage")


def verdict_report(
    verdict: Verdict,
    results: Results,
    gate: GateSettings | None = None,
    *,
    before: str = "Baseline",
    with_passing: bool = False,
) -> Report:
    """`before` names what the verdict's `baseline_metrics` are of."""
    summary = verdict.summary
    cases = worst_first(verdict) if with_passing else failing_cases(verdict)
    unseen = len({case.id for case in cases if case.held_out}.intersection(verdict.regressed))
    sections = [
        *_blame(verdict),
        *base_sections(verdict.base),
        *_changes(verdict),
        *diff_sections(verdict.differences, (before.lower(), "now"), held_out=unseen),
        _failure_classes(summary),
        _groups(summary),
        _metrics(verdict, gate or GateSettings(), before),
        _group_metrics(summary),
        _cases(cases, verdict, results),
        *_diagnosis(verdict),
    ]
    text = tally(summary.counts)
    reasons = [reason for reason in verdict.reasons if not text.startswith(reason)]
    headline = Headline(verdict.decision, text, reasons, [*_notes(verdict)])
    steps = _next_steps(cases, results)
    if steps and verdict.replay and verdict.regressed and not verdict.blame:
        steps.insert(0, Paragraph("Which edit did it:", "muted", code=_blame_command(results)))
    return Report("Results", headline, sections, verdict.warnings, steps)


def failing_cases(verdict: Verdict) -> list[CaseResult]:
    """The cases that did not pass, those that matter most first."""
    regressed = set(verdict.regressed)
    cases = [case for case in verdict.summary.cases if case.status in ("fail", "error")]
    return sorted(cases, key=lambda c: (c.id not in regressed, c.known_failure, c.status != "fail"))


def worst_first(verdict: Verdict) -> list[CaseResult]:
    passing = (case for case in verdict.summary.cases if case.status in ("pass", "skip"))
    return [*failing_cases(verdict), *passing]


def counts_bar(counts: Counts) -> Bar:
    return Bar(
        counts.cases, [(counts.passed, "good"), (counts.failed, "bad"), (counts.errors, "broken")]
    )


def _notes(verdict: Verdict) -> Iterator[Line]:
    summary = verdict.summary
    yield from prose.model_notes(summary)
    is_free = summary.models and all(name.startswith(STAND_IN) for name in summary.models)
    if verdict.replay and (verdict.replay.replayed_calls or verdict.replay.spent or not is_free):
        from goldgate.report.replay import replay_line

        yield Paragraph(replay_line(verdict.replay))
    yield from (Paragraph(note, "muted") for note in _gate_notes(verdict))
    if summary.held_out:
        yield Paragraph(f"Held out: {tally(summary.held_out)}{_held_out_gap(verdict)}", strong=True)
    for title, counts in (("Curated", summary.curated), ("Synthetic", summary.synthetic)):
        if counts and counts.cases:
            yield Paragraph(f"{title}: {tally(counts)}", strong=True)


def _gate_notes(verdict: Verdict) -> Iterator[str]:
    """What the gate saw beyond its reasons, and what it could not have seen."""
    for name, ids in prose.case_lists(verdict).items():
        if ids:
            yield prose.titled_ids(name.title(), ids)
    if verdict.base and verdict.decision != "pass":
        yield (
            f"Gated against {verdict.base.ref}, which measuring again does not change. Record an"
            " intended change with `goldgate accept CASE --reason TEXT`."
        )
    yield from prose.calibration_notes(verdict.trust)
    if verdict.reruns:
        reruns = pluralize(verdict.reruns, "rerun")
        yield f"{reruns} looked into doubts; the figures leave them out."
    if verdict.detectable_drop is not None:
        points = f"{float(f'{verdict.detectable_drop * 100:.2g}'):g}"
        yield f"The smallest drop in pass rate that this suite detects is about {points} points."
    elif verdict.baseline_metrics:
        yield "This suite is too small to detect a drop that is spread over its cases."


def _held_out_gap(verdict: Verdict) -> str:
    gap = verdict.held_out_gap
    if gap is None:
        return ""
    rates = f"pass rate {gap.after:.3f} against {gap.before:.3f} on the tuned cases"
    spread = f" ({prose.interval(gap)})" if prose.interval(gap) else ""
    return f"; {rates}, a gap of {gap.change:+.3f}{spread}"


def _blame(verdict: Verdict) -> Iterator[Section]:
    if verdict.blame:
        from goldgate.report.blame import blame_section

        yield blame_section(verdict.blame)


def _changes(verdict: Verdict) -> Iterator[Section]:
    if verdict.changes:
        from goldgate.report.replay import changes_section

        yield changes_section(verdict.changes)


def _failure_classes(summary: Summary) -> Section:
    classes = Counter(spoken(name) for case in summary.cases for name in case.failures)
    failed = summary.counts.failed
    rows = [
        Row([Cell(name, filters=("Failure", name)), Bar(failed, [(count, "bad")]), f"{count:,}"])
        for name, count in classes.most_common()
    ]
    table = Table([Column("Class"), CHART, *figures("Cases")], rows)
    return Section("Failure classes", [table], place="half", only="page")


def _groups(summary: Summary) -> Section:
    rows = [
        Row(
            [
                Cell(name, filters=("Group", name)),
                counts_bar(counts),
                f"{counts.cases:,} unchecked"
                if counts.unchecked
                else f"{counts.passed}/{counts.cases}",
                f"{counts.failed or ''}",
                f"{counts.errors or ''}",
            ],
            "bad" if counts.failed else "broken" if counts.errors else "",
            rank=counts.passed - counts.cases,
        )
        for name, counts in summary.groups.items()
    ]
    columns = [Column("Group", longest=50), CHART, *figures("Passed")]
    columns += figures("Failed", "Errors", only="text")
    table = Table(columns, rows, limit=GROUPS_SHOWN, noun="group", fold=GROUPS_UNFOLDED)
    return Section("Groups", [table], titled=False, place="half")


def _metrics(verdict: Verdict, gate: GateSettings, before: str) -> Section:
    metrics, earlier = verdict.summary.metrics, verdict.baseline_metrics
    has_known_failures = any(case.known_failure for case in verdict.summary.cases)
    has_limits = any(_limits(name, gate) for name in metrics)
    rows = []
    for name, metric in metrics.items():
        limits, was = _limits(name, gate), earlier.get(name)
        tone = _metric_tone(name, metric, was, gate)
        # The gate holds limits against the other cases alone, so this miss may be none.
        tone = "warn" if tone == "bad" and has_known_failures else tone
        scale = (0, 1 if metric.unit == "rate" else 0)
        marks = {"limit": limits[0][1] if limits else None, "before": was}
        cells: list[AnyCell] = [
            Cell(prose.metric_label(name, metric), lower_is_better=metric.direction != "higher"),
            Cell(figure(metric.value, metric.unit), tone),
            Gauge(metric.value, (metric.low, metric.high), scale, tone, marks),
            Cell(prose.interval(metric), "muted"),
        ]
        if has_limits:
            cells.append(", ".join(f"{word} {figure(at, metric.unit)}" for word, at in limits))
        if earlier:
            cells.append("" if was is None else figure(was, metric.unit))
        # What is off, or has a target, is never among the rows that are folded away.
        leads = name in _NEVER_FOLDED or bool(tone or limits)
        rows.append(Row([*cells, Cell(str(metric.n), "muted"), metric.direction], rank=-leads))
    columns = [Column("Metric"), *figures("Value"), CHART, *figures("95% interval")]
    columns += figures("Target", only="page") * has_limits + figures(before) * bool(earlier)
    columns += [*figures("Cases"), Column("Better", only="text")]
    legend = {
        "value": "value and interval",
        "limit": "target" if has_limits else "",
        "before": before.lower() if earlier else "",
    }
    fold = max(METRICS_UNFOLDED, sum(row.rank < 0 for row in rows))
    table = Table(columns, rows, fold=fold, legend=legend)
    return Section("Metrics", [table], hint=LOWER_IS_BETTER, titled=False, place="main")


def _limits(name: str, gate: GateSettings) -> list[tuple[str, float]]:
    bounds = (("floor", gate.floors), ("ceiling", gate.ceilings))
    own = [(word, limits[name]) for word, limits in bounds if name in limits]
    return own or ([("aim", TARGETS[name])] if name in TARGETS else [])


def _metric_tone(name: str, metric: Metric, before: float | None, gate: GateSettings) -> Tone:
    """Red past a limit. Amber short of an aim, or with the whole interval worse than before."""
    for word, limit in _limits(name, gate):
        if (limit - metric.value if word != "ceiling" else metric.value - limit) > ROUNDING:
            return "warn" if word == "aim" else "bad"
    if before is None or metric.low is None or metric.high is None or not gate.gates(name):
        return ""
    shortfall = before - metric.high if metric.direction == "higher" else metric.low - before
    return "warn" if shortfall > ROUNDING else ""


def _group_metrics(summary: Summary) -> Section:
    """The largest groups side by side, a few to a table."""

    def value(metrics: Mapping[str, Metric], key: str) -> str:
        return figure(metrics[key].value, metrics[key].unit) if key in metrics else ""

    groups = summary.group_metrics
    names = sorted(groups, key=lambda name: -summary.groups[name].cases)[:GROUPS_SHOWN]
    tables = []
    for start in range(0, len(names), _GROUPS_ACROSS):
        across = names[start : start + _GROUPS_ACROSS]
        columns = [Column("Metric"), *figures(*(truncate(name, 40) for name in across))]
        rows = [
            Row([prose.metric_label(key, metric), *(value(groups[g], key) for g in across)])
            for key, metric in summary.metrics.items()
        ]
        tables.append(Table(columns, rows, fold=GROUPS_UNFOLDED))
    return Section("Metrics by group", tables, titled=False)


def _cases(cases: list[CaseResult], verdict: Verdict, results: Results) -> Section:
    """The page has its case browser instead."""
    regressed, flaky = set(verdict.regressed), set(verdict.flaky)
    diagnosed = {
        case.id: f"diagnosis: {case.component} ({spoken(case.cause)})"
        for case in (verdict.diagnosis.cases if verdict.diagnosis else ())
        if case.component != "none"
    }

    def entry(case: CaseResult) -> CaseEntry:
        labels = {
            f"{case.passes}/{case.attempts} runs passed": case.attempts > 1
            and case.status != "skip",
            "regressed": case.id in regressed,
            "flaky": case.id in flaky,
            "known failure": case.known_failure,
            "held out": case.held_out,
            "synthetic": case.synthetic,
        }
        return CaseEntry(
            case.id,
            case.group,
            case.status,
            prose.query_of(results.cases[case.id]),
            ", ".join([*case.failures, *(label for label, holds in labels.items() if holds)]),
            [] if case.status == "pass" else prose.explanations(case),
            diagnosed.get(case.id, ""),
            ran=case.attempts > 0,
        )

    listed = CaseList([*map(entry, cases)])
    return Section("Cases", [listed], titled=False, urgent=True, only="text")


def _diagnosis(verdict: Verdict) -> Iterator[Section]:
    diagnosis = verdict.diagnosis
    if diagnosis is None:
        return
    findings = (
        Finding(
            finding.component,
            "bad" if finding.below_target else "warn",
            summary=f"{finding.reason}. {finding.advice} "
            f"Cases: {prose.listed_ids([*finding.cases])}",
        )
        for finding in diagnosis.findings
    )
    blames = diagnosis.component != "none"
    yield Section(
        "Diagnosis",
        [*findings, *(Paragraph(note, "muted") for note in diagnosis.notes)],
        summary=(f"fix {diagnosis.component} first, as " if blames else "") + diagnosis.reason,
        urgent=blames,
        place="side",
    )


def _blame_command(results: Results) -> str:
    return shlex.join(["goldgate", "blame", str(results.path)])


def _next_steps(cases: list[CaseResult], results: Results) -> list[Line]:
    if not results.path:
        return []
    failed = next(
        (case.id for case in cases if case.attempts and case.status in ("fail", "error")), None
    )
    arguments = shlex.join([str(results.path), *filter(None, [failed])])
    return [Paragraph("Step by step:", "muted", code=f"goldgate show {arguments}")]
