"""Single cases: one that used to pass and now fails, and one that has no record."""

from collections.abc import Sequence

from goldgate._util.phrasing import case_name, one_line
from goldgate.core.results import Outcome
from goldgate.gate.baseline import CaseRecord
from goldgate.gate.findings import Findings, limit_reasons
from goldgate.gate.outcomes import CaseOutcomes, measured_outcomes
from goldgate.gate.paired_cases import PairedCase
from goldgate.gate.reruns import CASES_SHARE, PendingTest
from goldgate.gate.rules import failure_reason
from goldgate.gate.settings import GateSettings
from goldgate.stats import failure_streak_limits, fisher_p_value

LONGEST_STREAK = 40
RELIABLE = 0.8
TRIES_OF_A_NEW_CASE = 3
ALARMING_P_VALUE = 0.2


def check_cases(
    pairs: Sequence[PairedCase], settings: GateSettings, findings: Findings
) -> tuple[list[str], list[PendingTest]]:
    """The ids of the regressed cases, and a question for each suspect. One pass clears it."""
    regressed, questions = [], []
    for pair in pairs:
        if not (_fails_at_first(pair.tally) and pair.before.passes):
            continue
        level = settings.false_blocks * CASES_SHARE / len(pairs)
        if pair.planned > 1:
            level /= 2  # the other half is for a fall that stops short of no passes at all
        passed, before, passes, attempts = pair.table(len(pair.runs))
        if settings.deterministic:
            worse = passes * before < passed * attempts
        elif passes:
            worse = pair.planned > 1 and fisher_p_value(pair.table()) <= level
        else:
            needed = streak_needed(passed, before, level)
            needed = needed and needed + _replayed_failures(pair)
            worse = needed is not None and attempts >= needed
            if needed and not worse:
                questions.append(_suspect(pair, needed))
        if worse:
            regressed.append(pair)
    reasons = [
        f"{case_name(pair.id)} regressed: {describe_pass_counts(pair)}"
        + failure_reason(pair.runs, "; ")
        for pair in regressed
    ]
    findings.failures += limit_reasons(reasons, "cases regressed")
    return [pair.id for pair in regressed], questions


def check_rescored_cases(
    pairs: Sequence[PairedCase], settings: GateSettings, findings: Findings
) -> tuple[list[str], list[PendingTest]]:
    """A check that a case's stored runs fail must not hide that it now fails in another way."""
    regressed, reasons, questions = [], [], []
    for pair in pairs:
        if not (pair.before.expected_failures and pair.runs):
            continue
        failures = [_unexpected_failure(run, pair.before) for run in pair.runs]
        if not (any if settings.deterministic else all)(failures):
            continue
        before, level = pair.before.attempts, settings.false_blocks * CASES_SHARE / len(pairs)
        needed = streak_needed(before, before, level) or LONGEST_STREAK
        evidence = (
            f"{case_name(pair.id)} fails its changed checks, and not as its stored runs do:"
            f" {failures.count(None)}/{len(failures)} now;"
            f" {one_line(next(filter(None, failures)))}"
        )
        if settings.deterministic or len(failures) >= needed:
            regressed.append(pair.id)
            reasons.append(evidence)
        else:
            needs = [(pair.tally, next_batch(len(failures), needed))]
            questions.append(PendingTest(one_line(pair.id), evidence, needs, True, pair.id))
    findings.failures += limit_reasons(reasons, "such cases failed")
    return regressed, questions


def _unexpected_failure(run: Outcome, record: CaseRecord) -> str | None:
    for name, score in run.scores.items():
        is_expected = record.expected_failures & {(name, None), (name, score.reason)}
        if score.status == "fail" and score.decides and not is_expected:
            return score.reason or name
    return None


def _replayed_failures(pair: PairedCase) -> int:
    """A run that starts as a recorded failure did is no new evidence of failure."""
    replayed = (run.traffic for run in pair.runs if run.traffic and run.traffic.replayed_calls)
    return sum(bool(each.recorded and each.recorded.status == "fail") for each in replayed)


def _fails_at_first(tally: CaseOutcomes) -> bool:
    """In a planned run or, if those were all errors, in the first run that stands in for them."""
    if tally.passes or tally.failures:
        return bool(tally.failures)
    return any(run.status == "fail" for run in measured_outcomes(tally.reruns)[:1])


def streak_needed(passes: int, attempts: int, level: float) -> int | None:
    """A reliable case is always pursued, even where the record is too short to prove anything."""
    fallback = LONGEST_STREAK if passes >= RELIABLE * attempts else None
    return failure_streak_limits(attempts, level, LONGEST_STREAK).get(passes, fallback)


def describe_pass_counts(pair: PairedCase) -> str:
    return "{}/{} before, {}/{} now".format(*pair.table(len(pair.runs)))


def next_batch(streak: int, needed: int) -> int:
    """Most suspects are cleared by one rerun; after that, batches grow to save round trips."""
    return min(needed - streak, 1 if streak == 1 else 2 * streak)


def _suspect(pair: PairedCase, needed: int) -> PendingTest:
    failures = len(pair.runs)
    spotless = pair.before.passes == pair.before.attempts
    return PendingTest(
        one_line(pair.id),
        f"{case_name(pair.id)} may have regressed: {describe_pass_counts(pair)}",
        [(pair.tally, next_batch(failures, needed))],
        spotless or fisher_p_value(pair.table(failures)) <= ALARMING_P_VALUE,
        pair.id,
    )


def check_new_cases(
    tallies: Sequence[CaseOutcomes], kind: str, settings: GateSettings, findings: Findings
) -> list[PendingTest]:
    """A new or edited case must pass within three tries; if deterministic, every time."""
    reasons, questions = [], []
    for tally in tallies:
        if not _fails_at_first(tally) or tally.case.known_failure:
            continue
        runs = measured_outcomes(tally.planned + tally.reruns)
        tries = runs[: max(TRIES_OF_A_NEW_CASE, len(tally.planned))]
        passes = [run.status for run in tries].count("pass")
        name = one_line(tally.case.id)
        evidence = f"{name} is {kind} and passed {passes}/{len(tries)}{failure_reason(runs)}"
        if settings.deterministic or (not passes and len(tries) >= TRIES_OF_A_NEW_CASE):
            reasons.append(evidence)
        elif not passes:
            questions.append(PendingTest(name, evidence, [(tally, 1)], True, tally.case.id))
    findings.failures += limit_reasons(reasons, "such cases failed")
    return questions


def check_unmeasured(tallies: Sequence[CaseOutcomes]) -> list[PendingTest]:
    """`max_errors` is for stray errors, and must not hide a case that always crashes."""
    return [
        PendingTest(one_line(tally.case.id), "", [(tally, 1)], alarming=False)
        for tally in tallies
        if tally.planned and not tally.case.known_failure
        if not measured_outcomes(tally.planned + tally.reruns)
    ]
