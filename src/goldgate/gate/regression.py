"""The decision against a baseline, paired by case."""

from collections.abc import Sequence
from dataclasses import dataclass

from goldgate._util.phrasing import format_list
from goldgate.core.verdict import Verdict
from goldgate.gate.baseline import Baseline
from goldgate.gate.case_metrics import check_case_metrics
from goldgate.gate.case_regressions import check_cases, check_new_cases, check_rescored_cases
from goldgate.gate.comparability import check_metrics_compared
from goldgate.gate.exact_runs import (
    against_recording,
    check_exact_cases,
    check_exact_metrics,
    lost_its_pass,
)
from goldgate.gate.findings import Findings
from goldgate.gate.metric_changes import describe_possible_rise, metric_change, pairs_by_metric
from goldgate.gate.outcomes import CaseOutcomes
from goldgate.gate.paired_cases import PairedCase, PairedCases, pair_with_baseline
from goldgate.gate.reruns import PendingTest
from goldgate.gate.samples import first_runs
from goldgate.gate.sequential_tests import run_sequential_tests
from goldgate.gate.settings import GateSettings
from goldgate.gate.summary import pass_values
from goldgate.stats import mean


@dataclass(slots=True)
class BaselineComparison:
    """Where the comparison stands on the runs made so far."""

    pairing: PairedCases
    gated: list[PairedCase]
    """The pairs that can block: all but the known failures."""
    regressed: list[str]
    questions: list[PendingTest]
    is_certain: bool = False
    """Replayed runs prove a regression, so no rerun is worth its price."""


def compare_with_baseline(
    pairing: PairedCases, baseline: Baseline, settings: GateSettings, findings: Findings
) -> BaselineComparison:
    gated = [pair for pair in pairing.pairs if not pair.tally.case.known_failure]
    # A case that only reruns measured enters no figure, but it can still regress by itself.
    recovered = [
        pair_with_baseline(baseline.cases[tally.case.id], tally)
        for tally in pairing.unmeasured
        if not tally.case.known_failure
    ]
    earlier_failures = len(findings.failures)
    proven = check_exact_cases(gated, findings)
    compared = list(map(against_recording, gated))
    if any(pair.is_exact for pair in compared) and not settings.deterministic:
        check_exact_metrics(compared, settings, findings)
    is_certain = len(findings.failures) > earlier_failures
    settled = set(proven)
    sampled = [pair for pair in compared if not (pair.is_exact or pair.id in settled)]
    sampled += [
        pair
        for pair, held in zip(gated, compared, strict=True)
        if held.is_exact and lost_its_pass(pair)
    ]
    regressed, questions = check_cases(sampled + recovered, settings, findings)
    settled |= {*regressed, *(each.case_id for each in questions if each.case_id)}
    others = [pair for pair in gated + recovered if pair.id not in settled]
    changed, changing = check_rescored_cases(others, settings, findings)
    regressed, questions = regressed + changed, questions + changing
    jumped, jumping = check_case_metrics(compared, settings, findings)
    regressed = list(dict.fromkeys(proven + regressed + jumped))
    named = {*regressed, *(each.case_id for each in questions)}
    questions += [each for each in jumping if each.case_id not in named]
    questions += check_new_cases(pairing.added, "not in the baseline", settings, findings)
    questions += check_new_cases(pairing.edited, "edited", settings, findings)
    questions += run_sequential_tests(compared, settings, findings)
    check_metrics_compared(gated, settings, findings, baseline.ref)
    return BaselineComparison(pairing, gated, regressed, questions, is_certain)


def check_any_pass(tallies: Sequence[CaseOutcomes], baseline: Baseline, findings: Findings) -> None:
    """A baseline of a dead system would approve that system for ever."""
    if any(record.passes for record in baseline.cases.values()):
        return
    gated = [tally for tally in tallies if not tally.case.known_failure]
    if any(tally.failures for tally in gated) and not any(tally.passes for tally in gated):
        findings.breakages.append(
            "no case passed, now or in the baseline, so no regression could show."
            " Fix the target, then run `goldgate baseline`"
        )


def warn_of_possible_rises(
    pairs: Sequence[PairedCase], settings: GateSettings, findings: Findings
) -> None:
    sampled = [pair for pair in pairs if not against_recording(pair).is_exact]
    for name, having in pairs_by_metric(sampled, settings).items():
        amount = having[0].before.kinds.get(name)
        if settings.direction_of(name, amount) == "lower":
            sample = first_runs(having, min(len(pair.runs) for pair in having))
            if warning := describe_possible_rise(metric_change(name, sample, settings)):
                findings.warnings.append(warning)


def describe_changes(inquiry: BaselineComparison, verdict: Verdict) -> None:
    """Add to the verdict what changed, in the system and in the golden set."""
    pairing = inquiry.pairing
    verdict.regressed = inquiry.regressed
    verdict.suspects = [each.case_id for each in inquiry.questions if each.case_id]
    worse = {*verdict.regressed, *verdict.suspects}
    for pair in pairing.pairs:
        passed, before, passes, attempts = pair.table(len(pair.runs))
        if not passed and passes == attempts:
            verdict.fixed.append(pair.id)
        elif 0 < passed + passes < before + attempts and pair.id not in worse:
            verdict.flaky.append(pair.id)
    verdict.added = [tally.case.id for tally in pairing.added]
    verdict.edited = [tally.case.id for tally in pairing.edited]
    verdict.removed = pairing.removed
    verdict.baseline_metrics = _baseline_metrics(pairing.pairs)
    changes = {"new": verdict.added, "edited": verdict.edited, "removed": verdict.removed}
    told = "; ".join(f"{kind}: {format_list(ids)}" for kind, ids in changes.items() if ids)
    if told and pairing.ref is None:
        is_release = any(tally.case.held_out for tally in pairing.added + pairing.edited)
        flags = "--update --release" if is_release else "--update"
        verdict.warnings.append(
            f"the baseline is out of date ({told}). Run `goldgate baseline {flags}`"
        )


def _baseline_metrics(pairs: Sequence[PairedCase]) -> dict[str, float]:
    values = pass_values([(pair.before.passes, pair.before.attempts) for pair in pairs])
    for pair in pairs:
        for name, sample in pair.before.metrics.items():
            values.setdefault(name, []).append(sample.mean)
    return {name: mean(each) for name, each in values.items()}
