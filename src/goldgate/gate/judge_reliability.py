"""How far the judge behind each judged score was measured, and the `min_kappa` rule."""

from collections import Counter
from collections.abc import Iterator, Sequence

from goldgate._util.phrasing import format_list, pluralize
from goldgate.core.calibration import Calibration, Confusion, Estimate, JudgeReliability
from goldgate.core.judge import CITATION_SUPPORT
from goldgate.core.metrics import LISTING_MARK
from goldgate.core.verdict import Verdict
from goldgate.gate.findings import Findings, format_number
from goldgate.gate.outcomes import CaseOutcomes
from goldgate.gate.rules import ROUNDING
from goldgate.gate.settings import GateSettings
from goldgate.stats import mean
from goldgate.stats.agreement import kappa, kappa_interval
from goldgate.stats.correction import beats_chance, corrected_rate


def judge_reliability(
    tallies: Sequence[CaseOutcomes], calibrations: Sequence[Calibration], judge: str
) -> list[JudgeReliability]:
    """`judge` is the fingerprint of the one that gave the scores."""
    assessed = []
    unsure = Counter(
        name
        for tally in tallies
        for run in tally.planned
        for name, score in run.scores.items()
        if not score.sure
    )
    for name, shares in _judged_shares(tallies).items():
        of_check = [each for each in calibrations if each.check == _check_of(name)]
        trust = JudgeReliability(
            score=name,
            standing="stale" if of_check else "unmeasured",
            cases=len(shares),
            pass_rate=mean(shares),
            unsure=unsure[name],
        )
        if own := next((each for each in of_check if each.fingerprint == judge), None):
            trust.standing, trust.biases = "measured", list(own.biases)
            trust.earlier_version, trust.threshold = own.earlier_version, own.threshold
            _add_figures(trust, own.confusion, shares)
        assessed.append(trust)
    return assessed


def _check_of(score: str) -> str:
    """The check whose calibration describes the score's verdicts."""
    check = score.partition(LISTING_MARK)[0]
    return "faithfulness" if check == CITATION_SUPPORT else check


def _judged_shares(tallies: Sequence[CaseOutcomes]) -> dict[str, list[float]]:
    """For each judged score, every case's share of passing verdicts."""
    shares: dict[str, list[float]] = {}
    for tally in tallies:
        verdicts: dict[str, list[bool]] = {}
        for run in tally.planned:
            for name, score in run.scores.items():
                if score.judged in ("pass", "fail"):
                    verdicts.setdefault(name, []).append(score.judged == "pass")
        for name, passes in verdicts.items():
            shares.setdefault(name, []).append(mean(passes))
    return shares


def _add_figures(trust: JudgeReliability, confusion: Confusion, shares: Sequence[float]) -> None:
    trust.labels = confusion.good + confusion.bad
    value, interval = kappa(confusion.matrix), kappa_interval(confusion.matrix)
    if value is None or interval is None or not (confusion.good and confusion.bad):
        trust.uncorrected_because = "its labels do not include both passes and fails"
        return
    trust.kappa = Estimate(value, *interval)
    passes = (confusion.true_pass, confusion.good), (confusion.false_pass, confusion.bad)
    if trust.earlier_version:
        trust.uncorrected_because = "today's version makes other mistakes"
    elif not beats_chance(*passes):
        trust.uncorrected_because = "its labels do not show the judge to be better than chance"
    elif corrected := corrected_rate(shares, *passes):
        trust.corrected = Estimate(corrected[0], *corrected[1])
    else:
        trust.uncorrected_because = "these answers are unlike the labelled ones; label some of them"


def check_kappa(
    assessed: Sequence[JudgeReliability], least: float | None, partial: bool, findings: Findings
) -> None:
    """A poor judge is no evidence against the target, so it breaks the run and never fails it.

    `partial` says that cases were left out, among which the judged ones may be.
    """
    if least is None:
        return
    if not assessed:
        idle = "min_kappa is set, but no score here came from a judge"
        (findings.warnings if partial else findings.breakages).append(idle)
    for check, trust in {_check_of(each.score): each for each in assessed}.items():
        if shortfall := _shortfall(trust, least):
            findings.breakages.append(
                f"min_kappa is {least:g}, but the judge of {check} {shortfall}. "
                f"Measure it with `goldgate calibrate LABELS --check {check}`"
            )


def _shortfall(trust: JudgeReliability, least: float) -> str | None:
    if trust.standing != "measured":
        return "has changed since it was measured" if trust.standing == "stale" else "is unmeasured"
    if trust.kappa is None:
        return f"has no kappa, as {trust.uncorrected_because}"
    if trust.kappa.value < least - ROUNDING:
        return f"has a kappa of {format_number(trust.kappa.value, least)}"
    if trust.kappa.low <= 0:
        return f"cannot be told from chance on {pluralize(trust.labels, 'label')}"
    return None


def reliability_warnings(verdict: Verdict, settings: GateSettings) -> Iterator[str]:
    """For a calibration of an earlier version, and for a block by a judge that has none."""
    if older := {_check_of(each.score): 0 for each in verdict.trust if each.earlier_version}:
        yield (
            f"the calibration of {format_list([*older])} is of an earlier version of the built-in "
            "judge, which has changed. It still counts; run `goldgate calibrate` again"
        )
    if verdict.decision != "fail":
        return
    blocking = _blocking_scores(verdict, settings)
    for trust in verdict.trust:
        if trust.score in blocking and trust.standing != "measured":
            state = "was never calibrated on this suite"
            if trust.standing == "stale":
                state = "has changed since it was calibrated"
            if trust.unsure:
                state += f", and was unsure of {pluralize(trust.unsure, 'verdict')}"
            yield (
                f"this block rests on the judge of {trust.score}, which {state}. "
                "Measure it with `goldgate label` and `goldgate calibrate`"
            )


def _blocking_scores(verdict: Verdict, settings: GateSettings) -> set[str]:
    """The judged scores that alone failed a case that counts, or whose metric fell."""
    names: set[str] = set()
    metrics, before = verdict.summary.metrics, verdict.baseline_metrics
    fell = {
        name
        for name, metric in metrics.items()
        if metric.value < settings.floors.get(name, 0) - ROUNDING
        or (not verdict.regressed and metric.value < before.get(name, 0) - ROUNDING)
    }
    changed = {*verdict.regressed, *verdict.added, *verdict.edited}
    all_count = "pass_rate" in fell or not (before or "pass_rate" in settings.floors)
    for case in verdict.summary.cases:
        failed = {n: s for n, s in case.scores.items() if s.decides and s.status == "fail"}
        counts = not case.known_failure and (all_count or case.id in changed)
        if counts and all(score.judged for score in failed.values()):
            names.update(failed)
        names.update(n for n, s in case.scores.items() if n in fell and s.judged == "fail")
    return names
