"""The baseline's summary: JSON with one line a case, in order, so that a diff shows what changed.

Keys that came after the first release are optional, so every release reads every summary.
"""

import json
from functools import partial
from pathlib import Path
from typing import Annotated, Any, Self

from pydantic import BaseModel, ConfigDict, Field, ValidationError, model_validator

from goldgate.core.errors import InputError
from goldgate.core.judge import GRADING_VERSION
from goldgate.core.metrics import Direction, MetricKind, Unit, check_kind
from goldgate.files import validation_faults, write_atomically
from goldgate.gate.baseline import MOST_ATTEMPTS, Baseline, CaseRecord, ScoreSample, StoredRun
from goldgate.gate.file_format import read_stored

FORMAT = "goldgate-baseline"
VERSION = 1

_HINT = "Run `goldgate baseline` to write it again."
_OPTIONAL = ("accepted", "measurements", "calls", "inputs", "scoring", "runs")
_Value = Annotated[float, Field(allow_inf_nan=False)]
_Attempts = Annotated[int, Field(ge=1, le=MOST_ATTEMPTS)]


class StoredRecord(BaseModel):
    model_config = ConfigDict(defer_build=True)

    passes: Annotated[int, Field(ge=0)]
    attempts: _Attempts
    group: str
    fingerprint: str
    metrics: dict[str, _Value | tuple[_Value, Annotated[_Value, Field(ge=0)], _Attempts]] = {}
    """The value that every attempt had, else the mean, standard deviation and count."""
    units: dict[str, tuple[Unit, Direction]] = {}
    """Of the metrics that are amounts, with the better direction."""
    calls: tuple[str, ...] = ()
    measurements: dict[int, tuple[Annotated[int, Field(ge=0)], _Attempts]] = {}
    runs: str = ""
    inputs: str = ""
    scoring: str = ""
    accepted: str = ""
    grading: int | None = None
    """Where it differs from the file's, as for a record that `--update` kept."""

    @model_validator(mode="after")
    def _fields_fit(self) -> Self:
        if self.passes > self.attempts:
            raise ValueError(f"there are more passes than attempts. {_HINT}")
        if parts := self.measurements.values():
            totals = [sum(column) for column in zip(*parts, strict=True)]
            if totals != [self.passes, self.attempts] or any(a > b for a, b in parts):
                raise ValueError(f"the measurements do not add up to the counts. {_HINT}")
        for unit, direction in self.units.values():
            check_kind(unit, direction)
        return self

    def record(self, grading: int = GRADING_VERSION) -> CaseRecord:
        samples = {
            name: ScoreSample(*stored)
            if isinstance(stored, tuple)
            else ScoreSample(stored, 0, self.attempts)
            for name, stored in self.metrics.items()
        }
        kinds = {name: MetricKind(*stored) for name, stored in self.units.items()}
        optional = {key: getattr(self, key) for key in _OPTIONAL}
        optional["grading"] = self.grading or grading
        return CaseRecord(
            self.fingerprint, self.group, self.passes, self.attempts, samples, kinds, **optional
        )


class _StoredBaseline(BaseModel):
    model_config = ConfigDict(defer_build=True)

    checks: str
    judge: str
    grading: int = 1
    options: dict[str, Any] = {}
    cases: Annotated[dict[str, StoredRecord], Field(min_length=1)]


def read_baseline(path: Path | str) -> Baseline:
    data = read_stored(path, FORMAT, VERSION, _HINT)
    try:
        stored = _StoredBaseline.model_validate(data)
    except ValidationError as error:
        raise InputError(*validation_faults(error, path)) from None
    records = {case_id: case.record(stored.grading) for case_id, case in stored.cases.items()}
    read_runs = partial(_read_runs, Path(path))
    return Baseline(records, stored.checks, stored.judge, read_runs, options=stored.options)


def _read_runs(summary: Path, case_id: str, digest: str) -> list[StoredRun]:
    from goldgate.gate.baseline_runs import RunFolder  # Most runs open no case's file.

    return RunFolder(runs_folder(summary)).read(case_id, digest)


def runs_folder(summary: Path) -> Path:
    """`goldgate.baseline/`, for `goldgate.baseline.json`."""
    return summary.with_suffix("" if summary.suffix else ".runs")


def write_baseline(path: Path | str, baseline: Baseline, *, spaced: bool = False) -> None:
    """`spaced` puts a blank line between cases, so that git can merge changes to neighbours."""
    grading = max((record.grading for record in baseline.cases.values()), default=1)
    head = {
        "format": FORMAT,
        "version": VERSION,
        "checks": baseline.checks,
        "judge": baseline.judge,
        **({"grading": grading} if grading > 1 else {}),
        **({"options": dict(sorted(baseline.options.items()))} if baseline.options else {}),
    }
    lines = [f"  {_json(key)}: {_json(value)},\n" for key, value in head.items()]
    cases = (",\n\n" if spaced else ",\n").join(
        f"    {_json(case_id)}: {_json(record_data(baseline.cases[case_id], grading))}"
        for case_id in sorted(baseline.cases)
    )
    write_atomically(path, f'{{\n{"".join(lines)}  "cases": {{\n{cases}\n  }}\n}}\n')


def _json(value: Any) -> str:
    return json.dumps(value, ensure_ascii=False)


def record_data(record: CaseRecord, grading: int = GRADING_VERSION) -> dict[str, Any]:
    metrics = {
        name: [_short(mean), _short(deviation), size]
        if deviation or size != record.attempts
        else _short(mean)
        for name, (mean, deviation, size) in sorted(record.metrics.items())
    }
    units = {name: [kind.unit, kind.direction] for name, kind in sorted(record.kinds.items())}
    return {
        "passes": record.passes,
        "attempts": record.attempts,
        "group": record.group,
        "fingerprint": record.fingerprint,
        "metrics": metrics,
        **({"units": units} if units else {}),
        **{key: value for key in _OPTIONAL if (value := getattr(record, key))},
        **({"grading": record.grading} if record.grading != grading else {}),
    }


def _short(value: float) -> float:
    rounded = float(f"{value:.6g}")
    return int(rounded) if rounded.is_integer() and abs(rounded) < 1e15 else rounded
