"""Which of a verdict's cases and metrics explain it, and which are only detail."""

import re
from collections.abc import Iterable, Sequence

from goldgate._util.phrasing import case_name, one_line
from goldgate.core.metrics import is_pass_metric
from goldgate.core.results import Results
from goldgate.core.score import HARD_RULES
from goldgate.core.verdict import CaseResult, Metric, Verdict
from goldgate.gate import GateSettings
from goldgate.gate.rules import ROUNDING

_WORD = re.compile(r"[^\s,;:()]+")


def words_of(reasons: Iterable[str]) -> set[str]:
    """Among them are the names of the cases and metrics that the gate spoke of."""
    return {word for reason in reasons for word in _WORD.findall(reason)}


def named_cases(verdict: Verdict) -> set[str]:
    """The cases that have a reason to themselves, which opens with their name."""
    openings = {
        reason[: space.start()] for reason in verdict.reasons for space in re.finditer(" ", reason)
    }
    cases = (case for case in verdict.summary.cases if case.status != "pass")
    return {case.id for case in cases if case_name(case.id) in openings}


def broke_hard_rule(case: CaseResult, results: Results) -> bool:
    """No baseline excuses this, and no acceptance waives it."""
    if case.status != "fail":
        return False
    scores = (case.scores[name] for name in HARD_RULES if name in case.scores)
    return results.cases[case.id].critical or any(score.status == "fail" for score in scores)


def expected_failures(verdict: Verdict, results: Results) -> set[str]:
    """The failed cases that have no part in the verdict: known, flaky, or failing before."""
    failed = [case for case in verdict.summary.cases if case.status == "fail"]
    blamed = {*verdict.regressed, *verdict.suspects, *named_cases(verdict)}
    blamed.update(case.id for case in failed if broke_hard_rule(case, results))
    known = {case.id for case in failed if case.known_failure} - blamed
    # A fall that is spread over many cases, or a floor, is the doing of every failure.
    if not verdict.baseline_metrics or (verdict.decision != "pass" and not verdict.regressed):
        return known
    blamed |= {*verdict.added, *verdict.edited, *words_of(verdict.reasons)}
    return known | ({case.id for case in failed} - blamed)


def telling_metrics(verdict: Verdict, gate: GateSettings) -> set[str]:
    """Those that moved or that a reason names. With no baseline, those that failed a case."""
    summary, before = verdict.summary, verdict.baseline_metrics
    if summary.counts.unchecked:  # The measures are all that there is.
        return set(summary.metrics)
    names = words_of(verdict.reasons)
    if before:
        names.update(
            name
            for name, metric in summary.metrics.items()
            if name in before and gate.gates(name) and _has_moved(name, metric, before[name], gate)
        )
    else:
        names.update(n for n, m in summary.metrics.items() if is_pass_metric(n) and m.value < 1)
        names.update(
            name
            for case in summary.cases
            if case.status == "fail"
            for name, score in case.scores.items()
            if score.status == "fail" and score.decides
        )
    return names & summary.metrics.keys()


def _has_moved(name: str, metric: Metric, before: float, gate: GateSettings) -> bool:
    """Either way: by more than its margin, or so far that a rate's interval lacks `before`."""
    from goldgate.gate.metric_changes import RATE_MARGIN, relative_margin

    if metric.unit == "rate":
        margin = gate.margins.get(name, 0 if gate.deterministic else RATE_MARGIN) or 0
    else:
        margin = relative_margin(name, gate) * abs(before)
    low, high = metric.value - margin, metric.value + margin
    if metric.unit == "rate" and metric.low is not None and metric.high is not None:
        low, high = max(low, metric.low), min(high, metric.high)
    # A baseline stores its means rounded.
    slack = ROUNDING + 1e-4 * abs(before)
    return not low - slack <= before <= high + slack


def merged_reasons(reasons: Sequence[str], cases: Iterable[CaseResult]) -> list[str]:
    """Reasons that differ only in their case become one, less the failure that its entry gives."""
    failures = {case_name(case.id): _first_failure(case) for case in cases}
    merged: dict[tuple[str, bool], list[str]] = {}
    for reason in reasons:
        name = max((n for n in failures if reason.startswith(f"{n} ")), key=len, default="")
        told = reason.removeprefix(name).lstrip()
        if name and told.endswith((f"; {failures[name]}", f": {failures[name]}")):
            told = told[: -len(failures[name]) - 2]
        merged.setdefault((told, bool(name)), []).append(name)
    return [
        f"{_subject(names, told)} {told}" if is_of_cases else told
        for (told, is_of_cases), names in merged.items()
    ]


def _first_failure(case: CaseResult) -> str:
    failed = (s.reason or n for n, s in case.scores.items() if s.status == "fail" and s.decides)
    return one_line(next(failed, ""))


def _subject(names: Sequence[str], told: str) -> str:
    is_singular = len(names) > 1 and re.search(r"^(is|fails|regressed: it) ", told)
    return f"{'each of ' if is_singular else ''}{', '.join(names)}"
