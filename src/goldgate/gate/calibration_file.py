"""Calibrations on disk: one for each check and judge, in a file that is meant to be committed."""

import json
from collections.abc import Collection, Sequence
from dataclasses import asdict, astuple, replace
from pathlib import Path
from typing import Any

from pydantic import ValidationError

from goldgate._util.serialization import type_adapter
from goldgate.core.calibration import (
    FORMAT,
    VERSION,
    Calibration,
    fitted_fingerprint,
    fitted_thresholds,
)
from goldgate.core.errors import Fault, InputError
from goldgate.files import validation_faults, write_atomically
from goldgate.gate.file_format import read_stored

MOST_ITEMS = 10**9

_HINT = "Restore it, or remove it and run `goldgate calibrate` again."


def read_calibrations(path: Path) -> list[Calibration]:
    """Empty when there is no such file."""
    if not path.exists():
        return []
    data = read_stored(path, FORMAT, VERSION, _HINT)
    try:
        saved: list[Calibration] = type_adapter(list[Calibration]).validate_python(
            data.get("calibrations")
        )
    except ValidationError as error:
        raise InputError(*validation_faults(error, path, under=["calibrations"])) from None
    if not all(0 <= count <= MOST_ITEMS for each in saved for count in astuple(each.confusion)):
        raise InputError(Fault("a count in this calibration is impossible", _HINT, path))
    if not all(each.threshold is None or 0 < each.threshold < 1 for each in saved):
        raise InputError(
            Fault("a threshold in this calibration is not between 0 and 1", _HINT, path)
        )
    return saved


def save_calibrations(path: Path, new: Sequence[Calibration]) -> None:
    """Each replaces the one of its check and judge. The others stay, for a change of mind."""
    kept = {(each.check, each.fingerprint): each for each in [*read_calibrations(path), *new]}
    listed = [_stored(kept[key]) for key in sorted(kept)]
    # A release that knows no thresholds must refuse them, or it would cite figures that need them.
    version = VERSION if any(each.threshold for each in kept.values()) else 1
    document = {"format": FORMAT, "version": version, "calibrations": listed}
    write_atomically(path, json.dumps(document, indent=2, ensure_ascii=False) + "\n")


def _stored(calibration: Calibration) -> dict[str, Any]:
    data = asdict(calibration)
    del data["earlier_version"]
    return {key: value for key, value in data.items() if value is not None}


def as_fitted(saved: Sequence[Calibration]) -> list[Calibration]:
    """Each under the fingerprint that its judge has in a run, with every check's threshold."""
    return [
        replace(each, fingerprint=fitted_fingerprint(judge, fitted_thresholds(saved, judge)))
        for each in saved
        for judge in [each.fingerprint]
    ]


def with_earlier_versions(
    saved: Sequence[Calibration], judge: str, earlier: Collection[str]
) -> list[Calibration]:
    """Those of `earlier` fingerprints stand in for the judge's own, which come first."""
    inherited = (each for each in saved if each.fingerprint in earlier)
    return [*saved, *(replace(e, fingerprint=judge, earlier_version=True) for e in inherited)]
