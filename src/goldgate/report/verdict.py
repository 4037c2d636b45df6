"""The report of a verdict: its reasons, groups, metrics, failed cases and diagnosis."""

from collections import Counter
from collections.abc import Collection, Iterator, Mapping, Sequence
from pathlib import Path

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
from goldgate.report.next_steps import steps_to_decide, steps_to_understand
from goldgate.report.prose import figure, spoken, tally
from goldgate.report.relevance import (
    expected_failures,
    merged_reasons,
    named_cases,
    telling_metrics,
)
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
GROUPS_IN_BRIEF = 5
METRICS_SHOWN = 10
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
    suite: Path | None = None,
) -> Report:
    """In order: the verdict, what broke, why, and what to do next.

    `before` names what the verdict's `baseline_metrics` are of. `suite` is the file that was run.
    """
    summary, expected = verdict.summary, expected_failures(verdict, results)
    cases = worst_first(verdict) if with_passing else failing_cases(verdict)
    failed = [c for c in cases if c.status in ("fail", "error") and c.id not in expected]
    unseen = len({case.id for case in cases if case.held_out}.intersection(verdict.regressed))
    sections = [
        *_blame(verdict),
        *base_sections(verdict.base),
        _cases(cases, verdict, results, expected),
        _failure_classes(summary),
        _groups(verdict, failed),
        _metrics(verdict, gate or GateSettings(), before),
        _group_metrics(summary),
        *_changes(verdict),
        *diff_sections(verdict.differences, (before.lower(), "now"), held_out=unseen),
        *_diagnosis(verdict, has_failures=bool(failed)),
    ]
    steps = [*steps_to_understand(verdict, results, failed)]
    steps += steps_to_decide(verdict, results, suite) if suite else ()
    headline = _headline(verdict, failed, expected)
    return Report("Results", headline, sections, verdict.warnings, steps)


def failing_cases(verdict: Verdict) -> list[CaseResult]:
    """The cases that did not pass, those that matter most first."""
    named, regressed = named_cases(verdict), set(verdict.regressed)
    cases = [case for case in verdict.summary.cases if case.status in ("fail", "error")]
    return sorted(
        cases,
        key=lambda c: (
            c.id not in named,
            c.id not in regressed,
            c.known_failure,
            c.status != "fail",
        ),
    )


def worst_first(verdict: Verdict) -> list[CaseResult]:
    passing = (case for case in verdict.summary.cases if case.status in ("pass", "skip"))
    return [*failing_cases(verdict), *passing]


def counts_bar(counts: Counts) -> Bar:
    return Bar(
        counts.cases, [(counts.passed, "good"), (counts.failed, "bad"), (counts.errors, "broken")]
    )


def _headline(
    verdict: Verdict, failed: Sequence[CaseResult], expected: Collection[str]
) -> Headline:
    counts = verdict.summary.counts
    text = tally(counts)
    reasons = [reason for reason in verdict.reasons if not text.startswith(reason)]
    named = named_cases(verdict)
    brief: list[Line] = [*merged_reasons(reasons, (case for case in failed if case.id in named))]
    lists = {name.title(): ids for name, ids in prose.case_lists(verdict).items()}
    notes = [*_notes(verdict, lists)]
    # Only in brief are these cases left out, and so named here.
    listed = {*verdict.flaky, *(c.id for c in verdict.summary.cases if c.known_failure)}
    cases = (case.id for case in verdict.summary.cases if case.id in expected)
    lists["Failing, with no regression found"] = [key for key in cases if key not in listed]
    if named.issuperset(verdict.regressed):
        del lists["Regressed"]
    # Where nothing was checked, nothing was passed.
    status = "measured" if verdict.decision == "pass" and counts.unchecked else verdict.decision
    return Headline(status, text, reasons, notes, brief=[*brief, *_notes(verdict, lists)])


def _notes(verdict: Verdict, lists: Mapping[str, list[str]]) -> Iterator[Line]:
    summary = verdict.summary
    yield from (prose.titled_ids(title, ids) for title, ids in lists.items() if ids)
    yield from prose.model_notes(summary)
    is_free = summary.models and all(name.startswith(STAND_IN) for name in summary.models)
    if verdict.replay and (verdict.replay.replayed_calls or verdict.replay.spent or not is_free):
        from goldgate.report.replay import replay_line

        yield Paragraph(replay_line(verdict.replay))
    yield from (Paragraph(note, "muted") for note in _gate_notes(verdict))
    if note := _sensitivity(verdict):
        # What the gate could have missed bears on every verdict but a failure.
        yield Paragraph(note, "muted", detail=verdict.decision == "fail")
    if summary.held_out:
        yield Paragraph(f"Held out: {tally(summary.held_out)}{_held_out_gap(verdict)}", strong=True)
    for title, counts in (("Curated", summary.curated), ("Synthetic", summary.synthetic)):
        if counts and counts.cases:
            yield Paragraph(f"{title}: {tally(counts)}", strong=True)


def _gate_notes(verdict: Verdict) -> Iterator[str]:
    """What the gate saw beyond its reasons."""
    if verdict.base and verdict.decision != "pass":
        yield (
            f"Gated against {verdict.base.ref}, which measuring again does not change. Record an"
            " intended change with `goldgate accept CASE --reason TEXT`."
        )
    yield from prose.calibration_notes(verdict.trust)
    if verdict.reruns:
        reruns = pluralize(verdict.reruns, "rerun")
        yield f"{reruns} looked into doubts; the figures leave them out."


def _sensitivity(verdict: Verdict) -> str:
    if verdict.detectable_drop is not None:
        points = f"{float(f'{verdict.detectable_drop * 100:.2g}'):g}"
        return f"The smallest drop in pass rate that this suite detects is about {points} points."
    if verdict.baseline_metrics:
        return "This suite is too small to detect a drop that is spread over its cases."
    return ""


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

        yield changes_section(verdict.changes, verdict.differences)


def _failure_classes(summary: Summary) -> Section:
    classes = Counter(spoken(name) for case in summary.cases for name in case.failures)
    failed = summary.counts.failed
    rows = [
        Row([Cell(name, filters=("Failure", name)), Bar(failed, [(count, "bad")]), f"{count:,}"])
        for name, count in classes.most_common()
    ]
    table = Table([Column("Class"), CHART, *figures("Cases")], rows)
    return Section("Failure classes", [table], place="half", only="page")


def _groups(verdict: Verdict, failed: Sequence[CaseResult]) -> Section:
    summary, fixed = verdict.summary, set(verdict.fixed)
    moved = {case.group for case in failed} | {c.group for c in summary.cases if c.id in fixed}
    if summary.counts.unchecked:
        moved = set(summary.groups)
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
            # A lone group would repeat the headline.
            detail=name not in moved or len(summary.groups) == 1,
        )
        for name, counts in summary.groups.items()
    ]
    columns = [Column("Group", longest=50), CHART, *figures("Passed")]
    columns += figures("Failed", "Errors", only="text")
    table = Table(
        columns,
        rows,
        limit=GROUPS_SHOWN,
        brief_limit=GROUPS_IN_BRIEF,
        noun="group",
        fold=GROUPS_UNFOLDED,
    )
    return Section("Groups", [table], titled=False, place="half")


def _metrics(verdict: Verdict, gate: GateSettings, before: str) -> Section:
    metrics, earlier = verdict.summary.metrics, verdict.baseline_metrics
    has_known_failures = any(case.known_failure for case in verdict.summary.cases)
    limited = {name for name in metrics if _limits(name, gate)}
    has_limits, shown = bool(limited), limited | telling_metrics(verdict, gate)
    if "faithfulness" in shown:  # Declining every question would make it perfect.
        shown.add("coverage")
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
        cells += [Cell(str(metric.n), "muted"), metric.direction]
        rows.append(Row(cells, rank=-leads, detail=name not in shown))
    columns = [Column("Metric"), *figures("Value"), CHART, *figures("95% interval")]
    columns += figures("Target") * has_limits + figures(before) * bool(earlier)
    columns += [*figures("Cases"), Column("Better", only="text")]
    legend = {
        "value": "value and interval",
        "limit": "target" if has_limits else "",
        "before": before.lower() if earlier else "",
    }
    fold = max(METRICS_UNFOLDED, sum(row.rank < 0 for row in rows))
    most = None if verdict.summary.counts.unchecked else METRICS_SHOWN + len(limited)
    table = Table(columns, rows, brief_limit=most, noun="metric", fold=fold, legend=legend)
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


def _cases(
    cases: list[CaseResult], verdict: Verdict, results: Results, expected: Collection[str]
) -> Section:
    """The page has its case browser instead."""
    regressed, flaky = set(verdict.regressed), set(verdict.flaky)
    diagnosed = {
        case.id: f"diagnosis: {case.component} ({spoken(case.cause)})"
        for case in (verdict.diagnosis.cases if verdict.diagnosis else ())
        if case.component != "none"
    }

    def entry(case: CaseResult) -> CaseEntry:
        deciding = [
            name
            for name, score in case.scores.items()
            if score.decides and score.status in ("fail", "error")
        ]
        reasons = [] if case.status == "pass" else prose.explanations(case)
        measures = sum(s.status == "fail" and not s.decides for s in case.scores.values())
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
            reasons,
            diagnosed.get(case.id, ""),
            ran=case.attempts > 0,
            deciding=max(len(reasons) - measures, 0),
            # Errors are alike if they open alike, as with the name of an exception.
            kind=(case.status, *deciding, (case.error or "").partition(":")[0]),
            detail=case.id in expected,
        )

    listed = CaseList([*map(entry, cases)])
    return Section("Cases", [listed], titled=False, urgent=True, only="text")


def _diagnosis(verdict: Verdict, *, has_failures: bool) -> Iterator[Section]:
    diagnosis = verdict.diagnosis
    if diagnosis is None:
        return
    findings = [
        Finding(
            finding.component,
            "bad" if finding.below_target else "warn",
            summary=f"{finding.reason}. {finding.advice} "
            f"Cases: {prose.listed_ids([*finding.cases])}",
        )
        for finding in diagnosis.findings
    ]
    blames = diagnosis.component != "none"
    # Its notes say which metrics are approximate, which a reader of them must know.
    notes = [Paragraph(note, "muted") for note in diagnosis.notes]
    explains = blames or bool(findings and has_failures)
    yield Section(
        "Diagnosis",
        [*findings, *notes] if explains else [*notes, *findings],
        summary=(f"fix {diagnosis.component} first, as " if blames else "") + diagnosis.reason,
        urgent=blames,
        place="side",
        detail="" if explains or notes else "the diagnosis",
        brief_limit=None if explains else len(notes),
        noun="finding",
    )
