"""A calibration from end to end: read, judge, measure, probe, decide and save."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from datetime import UTC, datetime
from pathlib import Path

from pydantic import ValidationError

from goldgate._util.phrasing import one_line, pluralize
from goldgate.core.calibration import Calibration
from goldgate.core.errors import Fault, InputError
from goldgate.gate import GateSettings
from goldgate.gate.calibration_file import read_calibrations, save_calibrations
from goldgate.gate.findings import Findings, format_number
from goldgate.gate.rules import ROUNDING
from goldgate.studies.calibration.agreement import AgreementStudy, compare_judges, confusion_matrix
from goldgate.studies.calibration.findings import CalibrationReport, JudgeAgreement
from goldgate.studies.calibration.labels import read_labels
from goldgate.studies.calibration.options import (
    SUITE,
    judge_candidates,
    labelled_items,
    require_fittable,
)
from goldgate.studies.calibration.verdicts import GradingOptions
from goldgate.suite import Suite
from goldgate.suite.settings import DEFAULT_CONCURRENCY

FEW_OF_A_CLASS = 10


@dataclass(frozen=True, slots=True, kw_only=True)
class CalibrationOptions:
    labels: Path
    judges: Sequence[str | None] = (None,)
    """One or two. None is the file's recorded verdicts, else the suite's judge."""
    rubrics: Sequence[str] = ()
    check: str | None = None
    probes: bool = False
    max_errors: str = "5%"
    min_kappa: float | None = None
    save: bool = False
    fit: bool | None = None
    """True fits the first judge's threshold, None keeps a saved one, and False drops it."""


async def calibrate(
    request: CalibrationOptions,
    suite: Suite,
    progress: Callable[[int, int], None] = lambda done, total: None,
) -> CalibrationReport:
    limits = _error_limits(request.max_errors)
    labels, check = labelled_items(read_labels(request.labels), request.check)
    earlier = read_calibrations(suite.calibration_path) if request.save or suite.path else []
    named = [request.judges[0] or SUITE, *request.judges[1:]] if request.fit else request.judges
    chosen = judge_candidates(named, request.rubrics, labels, check, suite)
    if request.fit:
        require_fittable(chosen[0], labels, check)
    terms = GradingOptions(
        at_once=suite.settings.concurrency or DEFAULT_CONCURRENCY,
        budget=suite.settings.budget.cost,
        scrub=suite.redactor.text if suite.redactor else None,
        progress=progress,
    )
    findings = Findings(warnings=labels.warnings)
    measurer = AgreementStudy(labels, check, terms, findings)
    found = []
    for each in chosen:
        fit = request.fit if each is chosen[0] else None
        saved = _saved(earlier, check, each.judge.fingerprint if each.judge else None)
        threshold = saved.threshold if saved and fit is None and not labels.are_pairs else None
        if threshold and saved and saved.fitted_on == labels.path.name:
            findings.warnings.append(
                f"the threshold of {each.name} was fitted to {saved.fitted_on}, which flatters "
                "these figures, so they are not saved. Add --fit for cross-validated ones"
            )
        found.append(
            await measurer.measure(each, probes=request.probes, fit=bool(fit), threshold=threshold)
        )
    sound = [each for each in found if _is_sound(each, limits, findings)]
    _note_limits(found[0], findings)
    if request.min_kappa is not None and found[0] in sound:
        _check_kappa(found[0], request.min_kappa, findings)
    savable = [each for each in sound if each.fingerprint and each.confusion]
    if request.save and sound and not savable:
        findings.warnings.append("nothing is saved: the gate uses no recorded verdicts or pairs")
    records = [record for each in savable if (record := _record(each, labels.path, earlier))]
    if saving := request.save and records and not findings.breakages:
        save_calibrations(suite.calibration_path, records)
        _note_new_thresholds(records, earlier, suite, findings)
    return CalibrationReport(
        verdict=findings.decision,
        reasons=findings.reasons,
        warnings=findings.warnings,
        measurement=found[0],
        against=found[1] if len(found) > 1 else None,
        comparison=compare_judges(*found) if len(found) > 1 else None,
        saved=str(suite.calibration_path) if saving else None,
    )


def _error_limits(written: str) -> GateSettings:
    try:
        return GateSettings(max_errors=written)
    except ValidationError:
        hint = "Write a count, such as 2, or a percentage, such as 5%."
        raise InputError(Fault(f"--max-errors cannot be '{written}'", hint)) from None


def _is_sound(found: JudgeAgreement, limits: GateSettings, findings: Findings) -> bool:
    """Errors seldom fall at random, so figures that leave many out flatter the judge."""
    total = found.n + found.errors
    if not found.errors:
        if not found.n:
            why = "every item is in a probe group, or failed before the judge was asked"
            findings.breakages.append(f"nothing was measured: {why}")
        return bool(found.n)
    first = next(item for item in found.items if item.verdict is None and not item.probe_group)
    tell = f"{found.judge} gave no verdict on {found.errors} of {pluralize(total, 'item')}"
    why = f"{one_line(first.id)}: {one_line(first.reason)}"
    if found.n and found.errors <= limits.errors_allowed(total):
        findings.warnings.append(f"{tell}, which the figures leave out; {why}")
        return True
    findings.breakages.append(f"{tell} (--max-errors is {limits.max_errors}); {why}")
    return False


def _note_limits(found: JudgeAgreement, findings: Findings) -> None:
    if (counts := found.confusion) and min(counts.good, counts.bad) < FEW_OF_A_CLASS:
        findings.warnings.append(
            f"{counts.good} labelled pass and {counts.bad} fail; label at least "
            f"{FEW_OF_A_CLASS} of each before relying on these figures"
        )
    if found.fit and found.fit.unfitted_because:
        findings.warnings.append(f"no threshold was fitted: {found.fit.unfitted_because}")
    if settled := [item for item in found.items if item.verdict and not item.by_judge]:
        good = [item.id for item in settled if item.label == "pass"]
        findings.warnings.append(
            f"{pluralize(len(settled), 'item')} failed before the judge was asked, as in a "
            "suite: by a fact, or for an empty answer or context. The figures leave such items out"
            + (f"; {len(good)} of them, first {one_line(good[0])}, labelled pass" if good else "")
        )


def _check_kappa(found: JudgeAgreement, least: float, findings: Findings) -> None:
    if found.kappa is None:
        findings.breakages.append(f"there is no kappa: {found.undefined['kappa']}")
    elif not found.kappa >= least - ROUNDING:  # So that a limit of NaN is never met.
        findings.failures.append(f"kappa is {format_number(found.kappa, least)}, below {least:g}")
    elif (interval := found.intervals["kappa"]) and interval[0] <= 0:
        findings.failures.append(f"it cannot be told from chance on {pluralize(found.n, 'label')}")


def _saved(earlier: Sequence[Calibration], check: str, judge: str | None) -> Calibration | None:
    return next(
        (each for each in earlier if (each.check, each.fingerprint) == (check, judge)), None
    )


def _note_new_thresholds(
    records: Sequence[Calibration], earlier: Sequence[Calibration], suite: Suite, findings: Findings
) -> None:
    for record in records:
        saved = _saved(earlier, record.check, record.fingerprint)
        is_new = record.threshold != (saved and saved.threshold)
        if is_new and suite.baseline_path and suite.baseline_path.exists():
            findings.warnings.append(
                f"the threshold of {record.judge} changed, so a baseline that it graded is out of "
                "date. Run `goldgate baseline --update`, and commit both files"
            )


def _record(
    found: JudgeAgreement, labels: Path, earlier: Sequence[Calibration]
) -> Calibration | None:
    """A bias that was found stays on record until a probe clears it."""
    saved = _saved(earlier, found.check, found.fingerprint)
    fitted_on = labels.name if found.threshold else None
    if saved and found.threshold and not found.fit:
        if saved.fitted_on == labels.name:
            return None  # The cross-validated figures stay.
        fitted_on = saved.fitted_on
    statuses = dict.fromkeys(saved.biases if saved else (), "biased")
    statuses |= {each.name: each.status for each in found.probes if each.status != "unmeasured"}
    return Calibration(
        check=found.check,
        judge=found.judge,
        fingerprint=found.fingerprint or "",
        labels=labels.name,
        date=datetime.now(UTC).date().isoformat(),
        confusion=confusion_matrix([item for item in found.items if item.counts]),
        errors=found.errors,
        biases=tuple(name for name, status in statuses.items() if status == "biased"),
        threshold=found.threshold,
        fitted_on=fitted_on,
    )
