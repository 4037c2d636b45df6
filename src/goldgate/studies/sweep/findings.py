"""A sweep as it is reported and stored."""

import json
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, Literal

from pydantic import ValidationError

from goldgate._util.serialization import to_data, type_adapter
from goldgate.core.errors import Fault, InputError
from goldgate.core.verdict import Comparison, Counts, Decision, Metric
from goldgate.files import read_document, validation_faults, write_atomically
from goldgate.files.output_folder import WORKING_FOLDER, stamped_name
from goldgate.files.validation import refuse_version

FORMAT = "goldgate.sweep"
VERSION = 1
SWEEPS_FOLDER = WORKING_FOLDER / "sweeps"

Standing = Literal[
    "current", "better", "worse", "mixed", "declines_more", "unclear", "same", "broken", "not_run"
]


@dataclass(slots=True, kw_only=True)
class Trial:
    """One setting, and what became of it."""

    name: str
    options: dict[str, Any]
    """Those that differ from the current setting's."""
    preset: str | None = None
    model: str | None = None
    """Put into the agent's requests, in place of `replaces` or else of every model."""
    replaces: str | None = None
    standing: Standing = "not_run"
    reasons: list[str] = field(default_factory=list)
    best: bool = False
    """No other setting is as good on every axis, and better on one."""
    barred: str | None = None
    """Why it cannot be marked best, whatever its figures."""
    results: str | None = None
    """The results file, from the suite's folder."""
    counts: Counts | None = None
    metrics: dict[str, Metric] = field(default_factory=dict)
    comparison: Comparison | None = None
    """From the current setting to this one."""
    verdict: Decision | None = None
    """In a sweep of models, the gate's."""
    lost: list[str] = field(default_factory=list)
    """With it, the cases that regressed from the baseline, or without one from the current."""


@dataclass(slots=True, kw_only=True)
class Sweep:
    created: str
    suite: str | None
    cases: int
    repeats: int
    level: float
    """The chance allowed for each setting of being called better by luck."""
    settings: list[Trial]
    """The current one first."""
    current: dict[str, Any] = field(default_factory=dict)
    """The current setting's value of each option that another changes, if the suite gives one."""
    fixed: dict[str, Any] = field(default_factory=dict)
    """The options that every setting shares, those of `--set` among them."""
    axes: list[str] = field(default_factory=list)
    """The metrics behind the marks."""
    runs: int = 0
    cost: float | None = None
    """Dollars spent, as far as is known."""
    current_models: list[str] = field(default_factory=list)
    baseline: dict[str, float] = field(default_factory=dict)
    cheapest: str | None = None
    """In a sweep of models: those that the agent asks for, the baseline's metrics, and the name of
    the cheapest setting that the gate passed."""
    notes: list[str] = field(default_factory=list)
    warnings: list[str] = field(default_factory=list)

    @property
    def is_complete(self) -> bool:
        return all(trial.standing not in ("broken", "not_run") for trial in self.settings)

    @property
    def has_models(self) -> bool:
        return any(trial.model for trial in self.settings)

    def document(self) -> dict[str, Any]:
        return {"format": FORMAT, "version": VERSION, **to_data(self, whole=True)}


def save_sweep(sweep: Sweep, folder: Path) -> Path:
    path = folder / SWEEPS_FOLDER / stamped_name(".json")
    write_atomically(path, json.dumps(sweep.document()) + "\n")
    return path


def read_sweep(path: Path) -> Sweep:
    data = read_document(path)
    if not isinstance(data, dict) or data.get("format") != FORMAT:
        raise InputError(Fault("this is not a sweep", f"Name a file of {SWEEPS_FOLDER}.", path))
    if (version := data.get("version")) != VERSION:
        refuse_version("sweep", version, VERSION, path)
    try:
        sweep: Sweep = type_adapter(Sweep).validate_python(data)
    except ValidationError as error:
        raise InputError(*validation_faults(error, path)) from None
    return sweep
