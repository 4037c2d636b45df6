"""A suite's past verdicts, and since when each failing case has failed."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from functools import cached_property
from pathlib import Path

from goldgate.core.errors import Fault, InputError, did_you_mean
from goldgate.history.stored_files import stored_files, suite_location
from goldgate.recordings.results_file import Footer, Header, read_footer, read_header
from goldgate.runner.journal import RESULTS_FOLDER
from goldgate.suite.stored_verdict import load_verdict

COMMANDS = ("run", "baseline", "score")


@dataclass
class PastRun:
    path: Path
    header: Header
    footer: Footer

    @property
    def verdict(self) -> str:
        """A baseline's runs were only measured, and it ends well however many of them failed."""
        is_measurement = (self.header.purpose, self.footer.verdict) == ("baseline", "pass")
        return "baseline" if is_measurement else self.footer.verdict

    @cached_property
    def statuses(self) -> dict[str, str]:
        return {key: status for status, ids in self.footer.statuses.items() for key in ids}

    def is_like(self, other: "PastRun") -> bool:
        """Whether it tested the same system, as far as flags decide that."""
        mine, theirs = (
            (each.suite, each.purpose == "score", each.fingerprints.get("options"))
            for each in (self.header, other.header)
        )
        return mine == theirs


@dataclass(slots=True)
class Failure:
    """An unbroken series of failures of a case. Errors and runs without it do not break one."""

    case: str
    first_failed: PastRun
    last_passed: PastRun | None = None
    fixed: PastRun | None = None


@dataclass(slots=True)
class History:
    runs: list[PastRun]
    """Oldest first."""
    earlier: int
    """How many older runs are not listed."""
    failures: list[Failure]
    case: str | None = None
    warnings: list[str] = field(default_factory=list)


def load_history(source: Path, *, last: int, case: str | None = None) -> History:
    """Of every case that fails in the latest run, or of one case's latest series of failures."""
    folder, suite = suite_location(source)
    runs, warnings = [], []
    for stored in stored_files(folder, suite):
        if stored.is_results and stored.command in COMMANDS:
            try:
                runs.append(_past_run(stored.path))
            except InputError:
                warnings.append(f"{stored.path} is damaged, and is left out")
    if case is not None:
        known = {key for run in runs for key in run.statuses}
        runs = [run for run in runs if case in run.statuses]
        if known and not runs:
            hint = did_you_mean(case, known) or "Check its id."
            raise InputError(Fault(f"no stored run has the case '{case}'", hint, folder))
    if not runs:
        hint = "Make some with `goldgate run`."
        raise InputError(Fault("there are no results here", hint, folder / RESULTS_FOLDER))
    wanted = runs[-1].footer.statuses.get("fail", []) if case is None else [case]
    alike = [run.is_like(runs[-1]) for run in runs]
    failures = [failure for key in wanted if (failure := _latest_failure(key, runs, alike))]
    return History(runs[-last:], max(0, len(runs) - last), failures, case, warnings)


def _past_run(path: Path) -> PastRun:
    footer = read_footer(path)
    if footer is None or not footer.statuses:  # Interrupted, or older than these fields.
        verdict, results, _ = load_verdict(path)
        footer = Footer.of(verdict, results)
    footer.findings = {"regressed": footer.findings.get("regressed", [])}
    return PastRun(path, read_header(path), footer)


def _latest_failure(case: str, runs: Sequence[PastRun], alike: Sequence[bool]) -> Failure | None:
    """A run with other options can be the pass before a series, if no like one is, and no more."""
    failure, passed, other = None, None, None
    for run, is_alike in zip(runs, alike, strict=True):
        status = run.statuses.get(case)
        if not is_alike:
            other = run if status == "pass" and run.header.suite == runs[-1].header.suite else other
        elif status == "fail" and (failure is None or failure.fixed):
            failure = Failure(case, run, passed or other)
        elif status == "pass":
            passed = run
            if failure and not failure.fixed:
                failure.fixed = run
    return failure
