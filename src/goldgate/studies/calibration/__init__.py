"""Measuring a judge against labels, and making those labels."""

from goldgate.studies.calibration.findings import (
    CalibrationReport,
    ItemResult,
    JudgeAgreement,
    JudgeComparison,
)
from goldgate.studies.calibration.study import CalibrationOptions, calibrate

__all__ = [
    "CalibrationOptions",
    "CalibrationReport",
    "ItemResult",
    "JudgeAgreement",
    "JudgeComparison",
    "calibrate",
]
