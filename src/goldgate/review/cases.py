"""The queue of cases: drafts to approve or reject, and the rest of the golden set to edit."""

import contextlib
import threading
from collections.abc import Mapping
from dataclasses import fields, replace
from pathlib import Path
from typing import Any

from pydantic import ValidationError

from goldgate._util.phrasing import format_list, pluralize
from goldgate._util.serialization import to_data
from goldgate.cases import GoldenSet, validate_defaults
from goldgate.cases.drafts import cases_without_expectations
from goldgate.cases.editor import CaseEdit, edit_case, has_no_cases, remove_case
from goldgate.cases.loader import FROM_RUN
from goldgate.cases.sources import CaseLocation
from goldgate.cases.writer import case_to_row
from goldgate.core.case import NEEDS_APPROVAL, UNREVIEWED, Case, ExpectedCall, is_draft
from goldgate.core.errors import Fault, GoldgateError, InputError
from goldgate.core.fingerprint import fingerprint
from goldgate.core.run import Run
from goldgate.files import validation_faults, write_atomically
from goldgate.files.locks import locked
from goldgate.gate import Baseline
from goldgate.gate.baseline_file import read_baseline
from goldgate.recordings.results_file import read_run_at, run_offsets
from goldgate.report.html.renderer import Json, as_text
from goldgate.report.prose import query_of
from goldgate.report.sections import Tone
from goldgate.review.case_check import check_run, obstacles
from goldgate.review.case_form import changed_fields, form_of
from goldgate.review.queue import ConflictError, Decision, Loaded, Saved, gone, line, unknown_action
from goldgate.studies.draft import rejection_path, source_run
from goldgate.suite import Suite
from goldgate.suite.accept import results_files
from goldgate.suite.add_cases import case_files, open_destination


def with_fields(case: Case, changes: Mapping[str, Any], defaults: Mapping[str, Any]) -> Case:
    """The case as it would be read back. A field that is None falls to the suite's default."""
    stated = {each.name: getattr(case, each.name) for each in fields(Case)} | dict(changes)
    unset = [name for name, value in changes.items() if value is None]
    shared = validate_defaults(defaults) if unset else {}
    stated = {name: value for name, value in stated.items() if name not in unset}
    try:
        return Case(**stated, **{name: shared[name] for name in unset if name in shared})
    except ValidationError as error:
        raise InputError(*validation_faults(error, None)) from None


def require_usable(suite: Suite, case: Case) -> None:
    if problems := obstacles(suite, case):
        raise GoldgateError(" ".join(problems))


def _version(case: Case) -> str:
    return fingerprint(to_data(case))


class CaseQueue:
    def __init__(self, suite: Suite) -> None:
        self._suite = suite
        self._lock = threading.RLock()
        self._golden = Loaded(lambda: [path for path, _ in case_files(suite)], self._load)
        self._offsets = Loaded(lambda: results_files(suite)[:1], self._latest_offsets)
        self._baseline = Loaded(lambda: filter(None, [suite.baseline_path]), self._load_baseline)

    def _load(self) -> GoldenSet:
        files = case_files(self._suite)
        if all(has_no_cases(path, source) for path, source in files):
            return GoldenSet()
        empty = next((path for path, source in files if has_no_cases(path, source)), None)
        return open_destination(self._suite, empty).golden

    def golden(self) -> GoldenSet:
        with self._lock:
            return self._golden.get()

    def listing(self) -> Json:
        cases = self.golden().cases
        # Nobody is to tune on a held-out case, so it is neither shown nor edited.
        hidden = sum(case.held_out for case in cases)
        return {
            "lines": [self._line(case) for case in cases if not case.held_out],
            "empty": "There are no cases yet. `goldgate cases draft` proposes some from your logs.",
            "footnote": hidden and f"Not shown: {pluralize(hidden, 'held-out case')}.",
        }

    def _line(self, case: Case, decided: tuple[str, Tone] | None = None) -> Json:
        waits = self._waits_as(case)
        status: tuple[str, Tone] = (waits, "warn") if waits else ("", "")
        return line(case.id, query_of(case), decided or status, waits=bool(waits and not decided))

    def _waits_as(self, case: Case) -> str | None:
        if is_draft(case):
            return "draft"
        if UNREVIEWED in case.tags:
            return "unreviewed"
        is_empty = FROM_RUN in case.tags and cases_without_expectations(
            [case], self._suite.settings.defaults
        )
        return "needs an answer" if is_empty else None

    def _find(self, key: str) -> tuple[GoldenSet, Case]:
        golden = self.golden()
        case = next((each for each in golden.cases if each.id == key and not each.held_out), None)
        if case is None:
            raise gone()
        return golden, case

    def item(self, key: str) -> Json:
        with self._lock:
            golden, case = self._find(key)
            file = golden.places[key].file
        run, source = self._run_of(case)
        read_only = file.foreign and (
            f"This file has the layout of {file.foreign}, which is read but not edited."
            " `goldgate cases convert` rewrites it."
        )
        return {
            "version": _version(case),
            "line": self._line(case),
            "about": " · ".join(filter(None, [file.path.name if file.path else "", case.origin])),
            "source": source,
            "form": form_of(case).model_dump(),
            "read_only": read_only,
            **run_facts(case, run),
            "check": check_run(self._suite, case, run),
        }

    def check(self, request: Decision) -> Json:
        case = self._find(request.id)[1]
        run = self._run_of(case)[0]
        changes = changed_fields(case, request.form, run) if request.form else {}
        edited = with_fields(case, changes, self._suite.settings.defaults)
        return check_run(self._suite, edited, run, ask_judge=request.action == "judge")

    def _run_of(self, case: Case) -> tuple[Run | None, str]:
        """The run to hold the case against, and what to call it."""
        drafted = source_run(self._suite.folder, case) if FROM_RUN in case.tags else None
        if drafted is None or not self._waits_as(case):
            # A damaged file of runs must not keep the case from being edited.
            with contextlib.suppress(InputError):
                path, offsets = self._offsets.get()
                if path and (runs := [read_run_at(path, at) for at in offsets.get(case.id, ())]):
                    _, run = min(runs, key=lambda each: each[0].status != "fail")
                    return run, "Its latest run"
                if (baseline := self._baseline.get()) and (kept := baseline.runs(case.id)):
                    return kept[0].run, "Its run in the baseline"
        has_failed = "failed run" in (case.origin or "")
        return drafted, f"The {'failed ' * has_failed}run that it was made from"

    def _latest_offsets(self) -> tuple[Path | None, dict[str, list[int]]]:
        path = next(iter(results_files(self._suite)), None)
        return path, run_offsets(path) if path else {}

    def _load_baseline(self) -> Baseline | None:
        path = self._suite.baseline_path
        return read_baseline(path) if path and path.exists() else None

    def decide(self, decision: Decision) -> Saved:
        with self._lock:
            golden, case = self._find(decision.id)
            if decision.version != _version(case):
                raise ConflictError(
                    "The case was changed in another tab or program after you opened it."
                    " Look at it again, then decide."
                )
            if decision.action == "reject" and self._waits_as(case):
                return self._reject(golden, case)
            if decision.action not in ("approve", "save"):
                raise unknown_action(decision)
            return self._save(golden, case, decision)

    def _reject(self, golden: GoldenSet, case: Case) -> Saved:
        edit = remove_case(golden, case.id)
        before: dict[Path, bytes | None] = {**self._write(golden, case, edit)}
        if run := source_run(self._suite.folder, case):
            # The case is gone by now, so this must not be reported as a failure to save.
            with contextlib.suppress(OSError):
                mark = rejection_path(self._suite.folder, case, run)
                mark.touch(exist_ok=False)
                before[mark] = None
        message = f"Rejected {case.id}, and removed it from {edit.path.name}."
        return Saved(message, [self._line(case, ("rejected", "bad")) | {"removed": True}], before)

    def _save(self, golden: GoldenSet, case: Case, decision: Decision) -> Saved:
        defaults, approves = self._suite.settings.defaults, decision.action == "approve"
        changes = (
            changed_fields(case, decision.form, self._run_of(case)[0]) if decision.form else {}
        )
        if approves and {NEEDS_APPROVAL, UNREVIEWED} & {*case.tags}:
            changes["tags"] = [tag for tag in case.tags if tag not in (NEEDS_APPROVAL, UNREVIEWED)]
        wanted = with_fields(case, changes, defaults)
        if not is_draft(wanted):
            require_usable(self._suite, wanted)
        if case.id in golden.without_id and wanted.derived_id() != case.derived_id():
            changes["id"] = case.id
        # An empty list is worth writing only where it says something.
        says = {"expected_tools", *validate_defaults(defaults)}
        changes = {k: None if v in ([], False) and k not in says else v for k, v in changes.items()}
        edit = edit_case(golden, case.id, changes, defaults)
        _require_same(wanted, edit)
        before = self._write(golden, case, edit)
        verb = "Approved" if approves else "Saved"
        status: tuple[str, Tone] | None = ("approved", "good") if approves else None
        return Saved(f"{verb} {case.id} in {edit.path.name}.", [self._line(wanted, status)], before)

    def _write(self, golden: GoldenSet, case: Case, edit: CaseEdit) -> dict[Path, bytes]:
        with locked(edit.path):
            before = edit.path.read_bytes()
            if not self._golden.is_current():
                raise ConflictError(f"{edit.path.name} was changed at the same moment. Try again.")
            write_atomically(edit.path, edit.content)
            self._golden.set(_after(golden, case, edit.case))
        return {edit.path: before}


def run_facts(case: Case, run: Run | None) -> Json:
    """What the form offers from the run, and what it shows of the case without editing it."""
    calls = [call for call in (run.tool_calls if run else None) or () if call.name.strip()]
    made = Case(expected_tools=tuple(ExpectedCall(call.name, call.args) for call in calls))
    row = case_to_row(case)
    return {
        "made_calls": form_of(made).model_dump()["calls"],
        "fixed": [[label, as_text(row[name])] for name, label in _FIXED.items() if name in row],
    }


_FIXED = {
    "inputs": "Inputs",
    "expected_state": "Final state",
    "expected_termination": "Ending",
    "max_steps": "Most steps",
    "checks": "Other checks",
}


def _require_same(wanted: Case, edit: CaseEdit) -> None:
    """A file's layout may have no way to say what the form does."""
    if differing := [
        each.name
        for each in fields(Case)
        if getattr(wanted, each.name) != getattr(edit.case, each.name)
    ]:
        problem = f"once saved, {format_list(differing)} would not read back as you wrote it"
        raise InputError(Fault(problem, "Make this change in the file itself.", edit.path))


def _after(golden: GoldenSet, old: Case, new: Case | None) -> GoldenSet:
    """The golden set after one edit, since reading a long file again would take seconds."""
    cases = [kept for each in golden.cases if (kept := new if each is old else each)]
    if new:
        return replace(golden, cases=cases)
    file, position = golden.places[old.id]
    places = {
        key: CaseLocation(file, place.position - 1)
        if place.file is file and place.position > position
        else place
        for key, place in golden.places.items()
        if key != old.id
    }
    return replace(golden, cases=cases, places=places)
