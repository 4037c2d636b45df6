"""The decision against a baseline, paired by case."""

from collections.abc import Sequence
from dataclasses import dataclass

from goldgate._util.phrasing import format_list, one_line, pluralize
from goldgate.core.errors import did_you_mean
from goldgate.core.verdict import Verdict
from goldgate.gate.baseline import Baseline
from goldgate.gate.case_tests import check_cases, check_new_cases
from goldgate.gate.findings import Findings
from goldgate.gate.metric_changes import pairs_by_metric
from goldgate.gate.outcomes import CaseOutcomes
from goldgate.gate.paired_cases import PairedCase, PairedCases
from goldgate.gate.reruns import ERRORS_OF_AN_OUTAGE, PendingTest
from goldgate.gate.rules import warn_of_missing_values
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


def compare_with_baseline(
    pairing: PairedCases, settings: GateSettings, findings: Findings
) -> BaselineComparison:
    gated = [pair for pair in pairing.pairs if not pair.tally.case.known_failure]
    regressed, questions = check_cases(gated, settings, findings)
    questions += check_new_cases(pairing.added, "not in the baseline", settings, findings)
    questions += check_new_cases(pairing.edited, "edited", settings, findings)
    questions += run_sequential_tests(gated, settings, findings)
    _check_metrics_measured(gated, settings, findings)
    return BaselineComparison(pairing, gated, regressed, questions)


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


def _check_metrics_measured(
    pairs: Sequence[PairedCase], settings: GateSettings, findings: Findings
) -> None:
    """A gated metric must not slip out of the comparison unnoticed."""
    metrics = pairs_by_metric(pairs, settings)
    allowed = settings.errors_allowed(sum([len(pair.tally.planned) for pair in pairs]))
    for name, having in metrics.items():
        statuses = [
            score.status
            for pair in having
            for run in pair.tally.planned
            if (score := run.scores.get(name))
        ]
        errors = statuses.count("error")
        if errors > allowed:
            findings.breakages.append(
                f"{name} is in the baseline but could not be measured in {pluralize(errors, 'run')}"
            )
        elif errors + statuses.count("skip") == len(statuses):
            notes = findings.breakages if name in settings.margins else findings.warnings
            notes.append(f"{name} is in the baseline but has no value now, so it was not compared")
        elif error := _rerun_outage(name, having):
            findings.breakages.append(f"reruns kept failing to measure {name}: {one_line(error)}")
        elif name not in settings.floors and name not in settings.ceilings:
            tallies = [pair.tally for pair in having]
            warn_of_missing_values(name, tallies, findings, is_required=name in settings.margins)
    for name in settings.margins:
        if pairs and settings.gates(name) and name not in metrics:
            findings.breakages.append(
                f"{name} has a margin but is not in the baseline. Run `goldgate baseline`,"
                f" or hint the name. {did_you_mean(name, metrics)}".rstrip()
            )


def _rerun_outage(name: str, pairs: Sequence[PairedCase]) -> str | None:
    """Reruns that give a metric no value would clear a doubt about it on no evidence."""
    scores = [
        score for p in pairs for run in p.runs[p.planned :] if (score := run.scores.get(name))
    ]
    errors = [score.reason for score in scores if score.status == "error"]
    is_outage = len(errors) >= ERRORS_OF_AN_OUTAGE and 2 * len(errors) > len(scores)
    return errors[-1] or "no reason was recorded" if is_outage else None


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
