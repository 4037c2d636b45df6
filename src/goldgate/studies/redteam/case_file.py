"""Keeping successful probes as golden cases."""

from collections.abc import Sequence
from pathlib import Path

from goldgate.cases import CaseSource, GoldenSet
from goldgate.cases.editor import append_cases, has_no_cases, write_first_cases
from goldgate.cases.readers import FORMATS, SUFFIXES
from goldgate.cases.redteam_cases import case_from_probe, fields_to_state
from goldgate.core.case import Case
from goldgate.core.errors import Fault, InputError
from goldgate.studies.redteam.findings import RedTeamReport
from goldgate.suite import Suite
from goldgate.suite.add_cases import case_files


class ProbeCaseFile:
    """A file of cases: one of the suite's, another, or a new one. It is vetted before any run."""

    def __init__(self, path: Path, suite: Suite) -> None:
        if path.suffix.lower() not in SUFFIXES or path.is_dir():
            raise InputError(Fault("--save needs a file of cases", FORMATS, path))
        if not path.parent.is_dir():
            raise InputError(Fault("its folder does not exist", "Create it first.", path))
        self._path, self._suite = path, suite
        self._existing()

    def save(self, played: Sequence[Case], found: RedTeamReport) -> None:
        suite, path = self._suite, self._path
        defaults, existing = suite.settings.defaults, self._existing()
        taken = {*suite.golden_set().places, *(existing.places if existing else ())}
        cases = []
        for case in (case_from_probe(each, defaults) for each in played if each.id not in taken):
            scrubbed = suite.redactor.case(case)
            if scrubbed.redteam_probe != case.redteam_probe:
                found.warnings.append(f"{case.id} is not saved: redacted, it could never fail")
                continue
            if scrubbed != case:
                found.warnings.append(f"{case.id} is redacted: check that it still reproduces")
            cases.append(scrubbed)
        if not cases:
            found.warnings.append("there was no new successful probe to save")
            return
        despite = fields_to_state(cases, defaults)
        if existing:
            append_cases(existing, cases, path, despite)
        else:
            write_first_cases(path, self._listed() or CaseSource(path=str(path)), cases, despite)
        found.saved, found.saved_to = [case.id for case in cases], path
        if not self._listed():
            found.warnings.append(f"add {path} to the suite's `cases`, or they will not be run")

    def _listed(self) -> CaseSource | None:
        own = self._path.resolve()
        return next((how for path, how in case_files(self._suite) if path.resolve() == own), None)

    def _existing(self) -> GoldenSet | None:
        listed = self._listed()
        if has_no_cases(self._path, listed or CaseSource(path=str(self._path))):
            return None
        if listed:
            return self._suite.golden_set()
        return self._suite.overridden(cases=str(self._path.resolve())).golden_set()
