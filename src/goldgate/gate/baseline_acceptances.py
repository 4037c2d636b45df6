"""The record of an intended change: a file for each acceptance, in the baseline's `accepted/`.

Files are only ever added. So two branches never conflict here, and an acceptance belongs to a
change exactly when the change's base does not have its file.
"""

from collections.abc import Collection
from datetime import UTC, datetime
from pathlib import Path

from pydantic import BaseModel, ConfigDict, Field, ValidationError

from goldgate.core.errors import InputError
from goldgate.files import validation_faults, write_atomically
from goldgate.gate.baseline import Baseline
from goldgate.gate.baseline_file import StoredRecord, record_data, runs_folder
from goldgate.gate.baseline_runs import file_stem, readable_json
from goldgate.gate.file_format import read_stored

FORMAT = "goldgate-acceptance"
VERSION = 1

_TIME = "%Y%m%d-%H%M%S-%f"
_HINT = "Delete it, and run `goldgate accept` again."


class StoredAcceptance(BaseModel):
    model_config = ConfigDict(defer_build=True)

    case: str
    reason: str = Field(pattern=r"\S")
    checks: str
    judge: str
    record: StoredRecord | None
    """What was accepted, which measuring again cannot change. None for a case's removal."""


def acceptances_folder(summary: Path) -> Path:
    return runs_folder(summary) / "accepted"


def write_acceptance(summary: Path, baseline: Baseline, case_id: str, reason: str) -> Path:
    """`baseline` holds the accepted record, or none if the case was removed."""
    record = baseline.cases.get(case_id)
    document = {
        "format": FORMAT,
        "version": VERSION,
        "case": case_id,
        "reason": reason,
        "checks": baseline.checks,
        "judge": baseline.judge,
        "record": record and record_data(record, grading=0),
    }
    name = f"{datetime.now(UTC):{_TIME}}-{file_stem(case_id)}.json"
    path = acceptances_folder(summary) / name
    write_atomically(path, readable_json(document) + "\n")
    return path


def read_acceptances(summary: Path, skipped: Collection[str]) -> dict[str, StoredAcceptance]:
    """The latest for each case, among the files whose names are not `skipped`."""
    latest = {}
    for path in sorted(acceptances_folder(summary).glob("[0-9]*.json")):
        if path.name not in skipped:
            try:
                read = StoredAcceptance.model_validate(read_stored(path, FORMAT, VERSION, _HINT))
            except ValidationError as error:
                raise InputError(*validation_faults(error, path)) from None
            latest[read.case] = read
    return latest


def acceptances_since(summary: Path, time: datetime) -> dict[str, StoredAcceptance]:
    start = f"{time.astimezone(UTC):{_TIME}}"
    names = (path.name for path in acceptances_folder(summary).glob("*.json"))
    return read_acceptances(summary, {name for name in names if name < start})
