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
from goldgate.studies.calibration.options import judge_candidates, labelled_items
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


async def calibrate(
    request: CalibrationOptions,
    suite: Suite,
    progress: Callable[[int, int], None] = lambda done, total: None,
) -> CalibrationReport:
    limits = _error_limits(request.max_errors)
    labels, check = labelled_items(read_labels(request.labels), request.check)
    earlier = read_calibrations(suite.calibration_path) if request.save else []
    chosen = judge_candidates(request.judges, request.rubrics, labels, check, suite)
    terms = GradingOptions(
        at_once=suite.settings.concurrency or DEFAULT_CONCURRENCY,
        budget=suite.settings.budget.cost,
        scrub=suite.redactor.text if suite.redactor else None,
        progress=progress,
    )
    findings = Findings(warnings=labels.warnings)
    measurer = AgreementStudy(labels, check, terms, findings)
    found = [await measurer.measure(each, probes=request.probes) for each in chosen]
    sound = [each for each in found if _is_sound(each, limits, findings)]
    _note_limits(found[0], findings)
    if request.min_kappa is not None and found[0] in sound:
        _check_kappa(found[0], request.min_kappa, findings)
    savable = [each for each in sound if each.fingerprint and each.confusion]
    if request.save and sound and not savable:
        findings.warnings.append("nothing is saved: the gate uses no recorded verdicts or pairs")
    records = [_record(each, labels.path, earlier) for each in savable]
    if saving := request.save and records and not findings.breakages:
        save_calibrations(suite.calibration_path, records)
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


def _record(found: JudgeAgreement, labels: Path, earlier: Sequence[Calibration]) -> Calibration:
    """A bias that was found stays on record until a probe clears it."""
    same = [e for e in earlier if (e.check, e.fingerprint) == (found.check, found.fingerprint)]
    statuses = {name: "biased" for each in same for name in each.biases}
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
    )
