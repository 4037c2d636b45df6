"""Whether as much was compared as the user thinks. Where less was, the verdict says so."""

from collections.abc import Collection, Sequence

from goldgate._util.phrasing import format_list, one_line, pluralize
from goldgate.core.errors import did_you_mean
from goldgate.core.metrics import BUILT_IN_KINDS
from goldgate.gate.baseline import Baseline
from goldgate.gate.findings import Findings
from goldgate.gate.metric_changes import pairs_by_metric, values_of
from goldgate.gate.outcomes import CaseOutcomes, case_means
from goldgate.gate.paired_cases import PairedCase, PairedCases
from goldgate.gate.reruns import ERRORS_OF_AN_OUTAGE
from goldgate.gate.rules import warn_of_missing_values
from goldgate.gate.settings import GateSettings
from goldgate.stats import mean


def check_enough_compared(
    pairing: PairedCases, baseline: Baseline, left_out: Collection[str], findings: Findings
) -> None:
    """Cases that a filter left out are not missing, and new cases may be run by themselves."""
    same = len(pairing.pairs) + len(pairing.unmeasured)
    edited, added, removed = len(pairing.edited), len(pairing.added), len(pairing.removed)
    not_run = sum(case_id in left_out for case_id in baseline.cases)
    accept = "accept those cases with `goldgate accept CASE --reason TEXT`"
    update = (
        f"If that is intended, {accept if baseline.ref else 'run `goldgate baseline --update`'}"
    )
    if 2 * removed > len(baseline.cases):
        findings.breakages.append(
            f"{removed:,} of the baseline's {pluralize(len(baseline.cases), 'case')} are no longer"
            f" in the golden set: {format_list(pairing.removed)}. {update}"
        )
    elif same < edited or same + not_run < edited + added:
        findings.breakages.append(
            f"only {same:,} of {pluralize(same + edited + added, 'case')} could be compared with"
            f" the baseline ({edited:,} edited, {added:,} new). {update}"
        )
    marked = [
        pair.id
        for pair in pairing.pairs
        if pair.tally.case.known_failure and pair.before.passes == pair.before.attempts
        if pair.tally.failures
    ]
    if 2 * len(marked) > same + not_run:
        findings.breakages.append(
            f"most cases passed in the baseline, but fail now and are marked known_failure:"
            f" {format_list(marked)}. If that is intended,"
            f" {accept if baseline.ref else 'run `goldgate baseline`'}"
        )
    elif marked:
        findings.warnings.append(
            f"passed in the baseline, and not gated now as known failures: {format_list(marked)}"
        )


def describe_compared(compared: int, baseline: Baseline, left_out: Collection[str]) -> str:
    text = "no case was compared with the baseline"
    if compared:
        cases = pluralize(compared, "case")
        text = f"no regression was found in the {cases} compared with the baseline"
    not_run = sum(case_id in left_out for case_id in baseline.cases)
    were = "was" if not_run == 1 else "were"
    return f"{text}; {not_run:,} more {were} filtered or held out" if not_run else text


def check_metrics_compared(
    pairs: Sequence[PairedCase], settings: GateSettings, findings: Findings, ref: str | None = None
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
        elif name not in BUILT_IN_KINDS:
            note_lost_values(name, having, settings, findings)
        elif name not in settings.floors and name not in settings.ceilings:
            tallies = [pair.tally for pair in having]
            warn_of_missing_values(name, tallies, findings, is_required=name in settings.margins)
    for name in settings.margins:
        if pairs and settings.gates(name) and name not in metrics:
            findings.breakages.append(
                f"{name} has a margin but is not in the baseline. Run {_how_to_measure(ref)},"
                f" or correct the name. {did_you_mean(name, metrics)}".rstrip()
            )
    _note_new_metrics(
        [pair.tally for pair in pairs], {*metrics, *settings.margins}, settings, findings, ref
    )


def _how_to_measure(ref: str | None) -> str:
    """Measuring alone does not change the baseline of a git ref."""
    then = " and then `goldgate accept '*' --reason TEXT`" if ref else ""
    return f"`goldgate baseline`{then}"


def note_lost_values(
    name: str, pairs: Sequence[PairedCase], settings: GateSettings, findings: Findings
) -> None:
    """Of the cases that always had a value, since a check may be skipped now and then."""
    steady = [pair for pair in pairs if pair.before.metrics[name].size == pair.before.attempts]
    # A decline has no answer to score, and `coverage` counts it.
    answered = [pair for pair in steady if 0 not in values_of("coverage", pair.runs)]
    lost = [pair.id for pair in answered if not values_of(name, pair.runs)]
    if lost:
        is_broken = name in settings.margins and 2 * len(lost) > len(pairs)
        (findings.breakages if is_broken else findings.warnings).append(
            f"{name} has no value now in {len(lost):,} of {pluralize(len(pairs), 'case')},"
            f" so it was not compared in: {format_list(lost)}"
        )


def _note_new_metrics(
    tallies: Sequence[CaseOutcomes],
    known: set[str],
    settings: GateSettings,
    findings: Findings,
    ref: str | None,
) -> None:
    seen = {name for tally in tallies for run in tally.planned for name in run.scores}
    if not (names := set(filter(settings.gates, seen - known))):
        return
    new = {name: mean(each) for name, each in case_means(tallies).items() if name in names}
    # Older baselines never held tool errors, which matters only when there are some.
    if not new.get("tool_error_rate"):
        new.pop("tool_error_rate", None)
    elif new["tool_error_rate"] > 0.5:
        findings.breakages.append(
            "most tool calls return an error, and the baseline has no tool_error_rate to compare"
            f" with. If that is normal, run {_how_to_measure(ref)}"
        )
    if new:
        findings.warnings.append(
            f"not in the baseline, so not compared: {format_list(sorted(new))}."
            " Run `goldgate baseline`"
        )


def _rerun_outage(name: str, pairs: Sequence[PairedCase]) -> str | None:
    """Reruns that give a metric no value would clear a doubt about it on no evidence."""
    scores = [
        score for p in pairs for run in p.runs[p.planned :] if (score := run.scores.get(name))
    ]
    errors = [score.reason for score in scores if score.status == "error"]
    is_outage = len(errors) >= ERRORS_OF_AN_OUTAGE and 2 * len(errors) > len(scores)
    return errors[-1] or "no reason was recorded" if is_outage else None
