"""Figures and failures in words, the same in every report."""

from goldgate.core.case import Case, Fact, wordings_of
from goldgate.core.judging import JudgeUsage
from goldgate.core.metrics import Unit
from goldgate.core.phrasing import case_name, counted, listed, shortened
from goldgate.core.run import STAND_IN
from goldgate.core.verdict import (
    CaseResult,
    Comparison,
    Counts,
    Difference,
    Metric,
    Summary,
    Verdict,
)
from goldgate.report.trust import trust_note

IDS_SHOWN = 12
GROUP_HEADERS = ("Group", "Passed", "Failed", "Errors")
_GROUPS_ACROSS = 5


def figure(value: float, unit: Unit) -> str:
    if unit == "rate":
        return f"{value:.3f}"
    if unit == "seconds":
        return f"{value:.2f} s" if abs(value) >= 1 else f"{value * 1000:.3g} ms"
    if unit == "usd":
        return f"${value:.2f}" if abs(value) >= 1 else f"${value:.5f}"
    if unit == "tokens":
        return f"{value:,.0f}"
    if unit in ("ratio", "count"):
        return f"{value:.2f}"
    return f"{value:,.0f} {unit}" if abs(value) >= 1000 else f"{value:.4g} {unit}"


def interval(metric: Metric | Difference) -> str:
    if metric.low is None or metric.high is None:
        return ""
    return f"{figure(metric.low, metric.unit)} to {figure(metric.high, metric.unit)}"


def tally(counts: Counts) -> str:
    parts = [f"{counts.passed:,} of {counted(counts.cases, 'case')} passed"]
    if counts.failed:
        parts.append(f"{counts.failed:,} failed")
    if counts.errors:
        parts.append(counted(counts.errors, "error"))
    return ", ".join(parts)


def explanations(case: CaseResult) -> list[str]:
    """Why a case did not pass: its deciding scores first, then the measures that explain them."""
    wanting = [
        (name, score)
        for name, score in case.scores.items()
        if score.status == "fail" or (score.status == "error" and score.decides)
    ]
    wanting.sort(key=lambda pair: not pair[1].decides)
    lines = [f"{name}: {score.reason}" for name, score in wanting]
    return [case.error, *lines] if case.error and case.error not in lines else lines


def sentence(text: str) -> str:
    """With a full stop, and a capital unless it opens with a name such as `pass_rate`."""
    first = text.partition(" ")[0]
    return (text[:1].upper() + text[1:] if first.isalpha() else text).removesuffix(".") + "."


def wordings(fact: Fact) -> str:
    return " or ".join(wordings_of(fact))


def comparison_headline(comparison: Comparison) -> str:
    moved = f"{len(comparison.regressed)} regressed, {len(comparison.improved)} improved"
    return f"{moved} of {counted(comparison.paired, 'case')} (p = {comparison.p_value:.3g})"


def opening(case: Case) -> str:
    """What the case asks, whatever its form."""
    inputs = ", ".join(f"{name}={value}" for name, value in case.inputs.items())
    return case.query or (case.turns[0].query if case.turns else case.scenario) or inputs


def listed_ids(ids: list[str]) -> str:
    return listed(ids, IDS_SHOWN, longest=60)


def titled_ids(title: str, ids: list[str]) -> str:
    """A lone number would be read as a count: "Flaky: 5"."""
    return f"{title}: {case_name(ids[0]) if len(ids) == 1 else listed_ids(ids)}"


def case_lists(verdict: Verdict) -> dict[str, list[str]]:
    """What became of cases since the baseline."""
    names = ("regressed", "fixed", "flaky", "added", "edited", "removed")
    return {name: getattr(verdict, name) for name in names}


def reasons(verdict: Verdict) -> list[str]:
    """The reasons, less one that only repeats the headline."""
    headline = tally(verdict.summary.counts)
    return [reason for reason in verdict.reasons if not headline.startswith(reason)]


def gate_notes(verdict: Verdict) -> list[str]:
    """What the gate saw beyond its reasons, and what it could not have seen."""
    notes = [titled_ids(name.title(), ids) for name, ids in case_lists(verdict).items() if ids]
    notes += map(trust_note, verdict.trust)
    if verdict.reruns:
        notes.append(
            f"{counted(verdict.reruns, 'rerun')} looked into doubts; the figures leave them out."
        )
    if verdict.detectable_drop is not None:
        points = f"{float(f'{verdict.detectable_drop * 100:.2g}'):g}"
        notes.append(
            f"The smallest drop in pass rate that this suite detects is about {points} points."
        )
    elif verdict.baseline_metrics:
        notes.append("This suite is too small to detect a drop that is spread over its cases.")
    return notes


def model_label(name: str) -> str:
    if name.startswith(STAND_IN):
        return f"{name.removeprefix(STAND_IN)} [a stand-in, not a real model]"
    return name


def model_notes(summary: Summary) -> list[str]:
    """Which models served the runs, as far as the runs say."""
    notes = []
    for title, served in (("Model", summary.models), ("Simulated user", summary.user_models)):
        # Stand-ins come first, so that cutting the list short never hides one.
        names = sorted(served, key=lambda name: (not name.startswith(STAND_IN), name))
        shown = [
            f"{model_label(shortened(name, 80))} in {counted(served[name], 'run')}"
            for name in names[:IDS_SHOWN]
        ]
        more = f" and {len(names) - IDS_SHOWN:,} more" if len(names) > IDS_SHOWN else ""
        if shown:
            notes.append(f"{title}: {', '.join(shown)}{more}")
    return [*notes, judge_note(summary.judging)] if summary.judging else notes


def judge_note(usage: JudgeUsage) -> str:
    parts = [model_label(shortened(usage.name, 80)), counted(usage.judgments, "judgment")]
    if usage.cache_hits:
        parts.append(f"{usage.cache_hits:,} from the cache")
    if usage.calls:
        parts.append(counted(usage.calls, "call"))
    if usage.input_tokens or usage.output_tokens:  # Some servers report none.
        parts.append(f"{usage.input_tokens:,} tokens in and {usage.output_tokens:,} out")
    if usage.cost:
        parts.append(figure(usage.cost, "usd"))
    if usage.unpriced_calls:
        parts.append(f"cost unknown for {counted(usage.unpriced_calls, 'call')}")
    return f"Judge: {', '.join(parts)}"


def held_out_line(verdict: Verdict) -> str | None:
    counts, gap = verdict.summary.held_out, verdict.held_out_gap
    if counts is None:
        return None
    if gap is None:
        return f"Held out: {tally(counts)}"
    rates = f"pass rate {gap.after:.3f} against {gap.before:.3f} on the tuned cases"
    spread = f" ({interval(gap)})" if interval(gap) else ""
    return f"Held out: {tally(counts)}; {rates}, a gap of {gap.change:+.3f}{spread}"


def synthetic_lines(summary: Summary) -> list[str]:
    parts = {"Curated": summary.curated, "Synthetic": summary.synthetic}
    return [f"{title}: {tally(each)}" for title, each in parts.items() if each and each.cases]


def group_row(name: str, counts: Counts) -> list[str]:
    passed = f"{counts.passed}/{counts.cases}"
    return [shortened(name, 50), passed, f"{counts.failed or ''}", f"{counts.errors or ''}"]


def metric_table(verdict: Verdict) -> tuple[list[str], list[list[str]]]:
    before = verdict.baseline_metrics
    headers = ["Metric", "Value", "95% interval", *["Baseline"] * bool(before), "Cases", "Better"]
    rows = []
    for name, metric in verdict.summary.metrics.items():
        was = [figure(before[name], metric.unit) if name in before else ""] * bool(before)
        value = figure(metric.value, metric.unit)
        rows.append([name, value, interval(metric), *was, str(metric.n), metric.direction])
    return headers, rows


def group_metric_tables(summary: Summary, most: int) -> list[tuple[list[str], list[list[str]]]]:
    """The largest groups side by side, a few to a table."""
    names = sorted(summary.group_metrics, key=lambda name: -summary.groups[name].cases)[:most]
    tables = []
    for start in range(0, len(names), _GROUPS_ACROSS):
        across = names[start : start + _GROUPS_ACROSS]
        columns = [summary.group_metrics[name] for name in across]
        rows = [
            [
                key,
                *(figure(each[key].value, metric.unit) if key in each else "" for each in columns),
            ]
            for key, metric in summary.metrics.items()
        ]
        tables.append((["Metric", *(shortened(name, 40) for name in across)], rows))
    return tables


def failing_cases(verdict: Verdict) -> list[CaseResult]:
    """The cases that did not pass, those that matter most first."""
    regressed = set(verdict.regressed)
    cases = [case for case in verdict.summary.cases if case.status != "pass"]
    return sorted(cases, key=lambda c: (c.id not in regressed, c.known_failure, c.status != "fail"))


def labels(case: CaseResult, verdict: Verdict) -> str:
    notes = {
        f"{case.passes}/{case.attempts} runs passed": case.attempts > 1,
        "regressed": case.id in verdict.regressed,
        "flaky": case.id in verdict.flaky,
        "known failure": case.known_failure,
        "held out": case.held_out,
        "synthetic": case.synthetic,
    }
    return ", ".join([*case.failures, *(note for note, holds in notes.items() if holds)])
