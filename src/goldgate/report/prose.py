"""Figures and failures in words, the same in every report."""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from typing import Any

from goldgate._util.json_values import as_text, json_text
from goldgate._util.phrasing import case_name, format_list, pluralize, truncate
from goldgate.core.calibration import Estimate, JudgeReliability
from goldgate.core.case import Case, Fact, fact_alternatives
from goldgate.core.judge import JudgeUsage
from goldgate.core.metrics import Unit
from goldgate.core.run import STAND_IN, ToolCall
from goldgate.core.verdict import (
    CaseResult,
    Counts,
    Difference,
    Metric,
    Summary,
    Verdict,
)
from goldgate.recordings.results_file import Header

IDS_SHOWN = 12

_UNMEASURED = {
    "unmeasured": "was not measured against labels; `goldgate label` and `calibrate` do that",
    "stale": "has changed since it was measured; run `goldgate calibrate` again",
}


def figure(value: float, unit: Unit) -> str:
    if unit == "rate":
        return f"{value:.3f}"
    if unit == "seconds":
        return f"{value:.2f} s" if abs(value) >= 1 else f"{value * 1000:.3g} ms"
    if unit == "usd":
        return f"{'-' * (value < 0)}${abs(value):.{2 if abs(value) >= 1 else 5}f}"
    if unit == "tokens":
        return f"{value:z,.0f}"
    if unit in ("ratio", "count"):
        return f"{value:.2f}"
    return f"{value:,.0f} {unit}" if abs(value) >= 1000 else f"{value:.4g} {unit}"


def metric_label(name: str, *measured: Metric | Difference | None) -> str:
    return f"{name} (from ids)" if any(each and each.from_ids for each in measured) else name


def interval(metric: Metric | Difference) -> str:
    if metric.low is None or metric.high is None:
        return ""
    return f"{figure(metric.low, metric.unit)} to {figure(metric.high, metric.unit)}"


def tally(counts: Counts) -> str:
    parts = [f"{counts.passed:,} of {pluralize(counts.cases, 'case')} passed"]
    if counts.unchecked:
        parts = [f"nothing was checked in {pluralize(counts.cases, 'case')}"]
    if counts.failed:
        parts.append(f"{counts.failed:,} failed")
    if counts.errors:
        parts.append(pluralize(counts.errors, "error"))
    return ", ".join(parts)


def explanations(case: CaseResult) -> list[str]:
    """Why a case did not pass: its deciding scores first, then the measures that explain them."""
    failed = [
        (name, score)
        for name, score in case.scores.items()
        if score.status == "fail" or (score.status == "error" and score.decides)
    ]
    failed.sort(key=lambda pair: not pair[1].decides)
    lines = [f"{name}{'' if s.sure else ' (unsure)'}: {s.reason}" for name, s in failed]
    return [case.error, *lines] if case.error and case.error not in lines else lines


def sentence(text: str) -> str:
    """With a full stop, and a capital unless it opens with a name such as `pass_rate`."""
    first = text.partition(" ")[0]
    return (text[:1].upper() + text[1:] if first.isalpha() else text).removesuffix(".") + "."


def wordings(fact: Fact) -> str:
    return " or ".join(fact_alternatives(fact))


def spoken(name: str) -> str:
    return name.replace("_", " ")


def query_of(case: Case) -> str:
    """What the case asks, whatever its form."""
    inputs = ", ".join(f"{name}={value}" for name, value in case.inputs.items())
    return case.query or (case.turns[0].query if case.turns else case.scenario) or inputs


def arguments(args: Mapping[str, Any]) -> str:
    return ", ".join(f"{name}={json_text(value)}" for name, value in args.items())


def call_arguments(call: ToolCall) -> str:
    return call.raw_args or "arguments not recorded" if call.args is None else arguments(call.args)


def listed_ids(ids: list[str]) -> str:
    return format_list(ids, IDS_SHOWN, longest=60)


def titled_ids(title: str, ids: list[str]) -> str:
    """A lone number would be read as a count: "Flaky: 5"."""
    return f"{title}: {case_name(ids[0]) if len(ids) == 1 else listed_ids(ids)}"


def case_lists(verdict: Verdict) -> dict[str, list[str]]:
    """What became of cases since the baseline."""
    names = ("regressed", "fixed", "flaky", "added", "edited", "removed")
    return {name: getattr(verdict, name) for name in names}


def minute(created: str) -> str:
    return created[:16].replace("T", " ")


def commit_label(header: Header) -> str:
    """As `git describe --dirty` writes it."""
    return (header.commit or "")[:7] + "-dirty" * bool(header.dirty)


def options_label(options: Mapping[str, Any]) -> str:
    return " ".join(f"{name}={as_text(value)}" for name, value in options.items())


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
            f"{model_label(truncate(name, 80))} in {pluralize(served[name], 'run')}"
            for name in names[:IDS_SHOWN]
        ]
        more = f" and {len(names) - IDS_SHOWN:,} more" if len(names) > IDS_SHOWN else ""
        if shown:
            notes.append(f"{title}: {', '.join(shown)}{more}")
    if summary.unsure_declines:
        notes.append(f"Declines: unsure of {pluralize(summary.unsure_declines, 'run')}")
    return [*notes, judge_note(summary.judging)] if summary.judging else notes


def judge_note(usage: JudgeUsage) -> str:
    parts = [model_label(truncate(usage.name, 80)), pluralize(usage.judgments, "judgment")]
    if usage.escalated:
        parts.append(f"{usage.escalated:,} escalated")
    if usage.unsure:
        parts.append(f"{usage.unsure:,} unsure")
    if usage.cache_hits:
        parts.append(f"{usage.cache_hits:,} from the cache")
    if usage.calls:
        parts.append(pluralize(usage.calls, "call"))
    if usage.input_tokens or usage.output_tokens:  # Some servers report none.
        parts.append(f"{usage.input_tokens:,} tokens in and {usage.output_tokens:,} out")
    if usage.cost:
        parts.append(figure(usage.cost, "usd"))
    if usage.unpriced_calls:
        parts.append(f"cost unknown for {pluralize(usage.unpriced_calls, 'call')}")
    return f"Judge: {', '.join(parts)}"


def calibration_notes(assessed: Sequence[JudgeReliability]) -> list[str]:
    """Scores whose judge is unmeasured, or stale, share a line."""
    notes = [calibration_note(each) for each in assessed if each.standing == "measured"]
    for standing in _UNMEASURED:
        if alike := [each for each in assessed if each.standing == standing]:
            names = ", ".join(each.score for each in alike)
            notes.append(calibration_note(replace(alike[0], score=names)))
    return notes


def calibration_note(trust: JudgeReliability) -> str:
    """How far the judge behind a score was measured."""
    subject = f"The judge of {trust.score}"
    if trust.standing != "measured":
        return f"{subject} {_UNMEASURED[trust.standing]}."
    kappa = f"kappa {_estimate(trust.kappa)}" if trust.kappa else "no kappa"
    biases = f", and is biased in {', '.join(trust.biases)}" if trust.biases else ""
    if trust.threshold:
        subject += f", at its fitted threshold of {trust.threshold:g},"
    if trust.earlier_version:
        subject += ", in an earlier version,"
    correction = (
        f"corrected for its errors, {_estimate(trust.corrected)}"
        if trust.corrected
        else f"not corrected, as {trust.uncorrected_because}"
    )
    return (
        f"{subject} has {kappa} on {trust.labels:,} labels{biases}. "
        f"Its pass rate on the {pluralize(trust.cases, 'case')} that it judged is "
        f"{trust.pass_rate:.2f}; {correction}."
    )


def _estimate(estimate: Estimate) -> str:
    return f"{estimate.value:.2f} ({estimate.low:.2f} to {estimate.high:.2f})"
