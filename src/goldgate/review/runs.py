"""The queue of recorded runs that no case covers, each of which can become one."""

from collections.abc import Mapping
from dataclasses import replace
from pathlib import Path
from typing import Any

from goldgate.cases import GoldenSet, validate_defaults, with_defaults
from goldgate.cases.lint import input_key
from goldgate.core.case import Case
from goldgate.core.fingerprint import fingerprint
from goldgate.core.run import Run
from goldgate.files.locks import locked
from goldgate.recordings import RecordedRun, read_recordings, recording_files
from goldgate.report.html.renderer import Json
from goldgate.report.prose import query_of
from goldgate.report.sections import Tone
from goldgate.review.case_check import check_run
from goldgate.review.case_form import changed_fields, form_of
from goldgate.review.cases import CaseQueue, require_usable, run_facts, with_fields
from goldgate.review.queue import (
    Decision,
    Loaded,
    Saved,
    content_of,
    gone,
    line,
    unknown_action,
)
from goldgate.studies.draft import propose_expectations, save_source_run
from goldgate.suite import Suite
from goldgate.suite.accept import results_files
from goldgate.suite.add_cases import (
    AddOptions,
    draft_cases,
    has_failed,
    input_of,
    one_for_each_input,
    open_destination,
)


class RunQueue:
    def __init__(
        self, suite: Suite, cases: CaseQueue, recording: Path | None, to: Path | None
    ) -> None:
        self._suite, self._cases, self._recording, self._to = suite, cases, recording, to
        self._runs = Loaded(self._files, self._load)

    def _files(self) -> list[Path]:
        if self._recording:
            return list(recording_files([self._recording]))
        return results_files(self._suite, ["score"])[:1]

    def _load(self) -> dict[str, tuple[RecordedRun, Case]]:
        """Each with its redacted input, the failed ones first."""
        files = self._files()
        runs = one_for_each_input(read_recordings(files)) if files else []
        redactor, found = self._suite.case_redactor, {}
        for recorded in sorted(runs, key=lambda each: not has_failed(each)):
            asked = input_of(recorded, recorded.run)
            if query_of(asked) and not (recorded.case and recorded.case.held_out):
                # Only the input is listed, and to scrub every whole run would slow a long log.
                run = self._redacted(recorded) if self._suite.redactor else recorded.run
                shown = redactor.case(input_of(recorded, run))
                found[fingerprint(input_key(asked))] = recorded, shown
        return found

    def _redacted(self, recorded: RecordedRun) -> Run:
        return self._suite.case_redactor.run(recorded.run)

    def listing(self) -> Json:
        runs, defaults = self._runs.get(), self._suite.settings.defaults
        known = {input_key(case) for case in self._cases.golden().cases} if runs else set()
        return {
            "lines": [
                _line(key, *each)
                for key, each in runs.items()
                if input_key(with_defaults(each[1], defaults)) not in known
            ],
            "empty": "Every recorded run is a case already."
            if runs
            else "No runs were given. `goldgate review --runs FILE` shows those of your logs.",
        }

    def _draft(self, key: str, golden: GoldenSet) -> tuple[Case, Run]:
        if key not in (runs := self._runs.get()):
            raise gone()
        recorded = runs[key][0]
        wanted = AddOptions(self._recording or self._files()[0])
        (case,) = draft_cases(wanted, self._suite, golden, [recorded]).cases
        return with_defaults(case, self._suite.settings.defaults), self._redacted(recorded)

    def item(self, key: str) -> Json:
        case, run = self._draft(key, GoldenSet())
        return {
            "version": "",
            "line": _line(key, *self._runs.get()[key]),
            "about": case.origin,
            "source": "What happened",
            "form": form_of(case).model_dump(),
            "proposed": form_of(propose_expectations(case, run)).model_dump(),
            **run_facts(case, run),
            "check": check_run(self._suite, case, run),
        }

    def _edited(self, request: Decision, golden: GoldenSet) -> tuple[Case, Run]:
        case, run = self._draft(request.id, golden)
        changes = changed_fields(case, request.form, run) if request.form else {}
        return with_fields(case, changes, self._suite.settings.defaults), run

    def check(self, request: Decision) -> Json:
        case, run = self._edited(request, GoldenSet())
        return check_run(self._suite, case, run, ask_judge=request.action == "judge")

    def decide(self, decision: Decision) -> Saved:
        if decision.action != "add":
            raise unknown_action(decision)
        destination = open_destination(self._suite, self._to)
        case, run = self._edited(decision, destination.golden)
        require_usable(self._suite, case)
        own, despite = without_defaults(case, self._suite.settings.defaults)
        with locked(destination.path):
            before = content_of(destination.path)
            destination.add([own], {case.id: despite})
        save_source_run(self._suite.folder, case, run)
        added = _line(decision.id, *self._runs.get()[decision.id], ("added", "good"))
        message = f"Added {case.id} to {destination.path.name}."
        return Saved(message, [added | {"removed": True}], {destination.path: before})


def without_defaults(case: Case, defaults: Mapping[str, Any]) -> tuple[Case, list[str]]:
    """The case less what the suite gives it anyway, and the fields in which the two differ."""
    shared, blank = validate_defaults(defaults), Case()
    same = {name: getattr(blank, name) for name in shared if getattr(case, name) == shared[name]}
    return replace(case, **same), [name for name in shared if name not in same]


def _line(
    key: str, recorded: RecordedRun, asked: Case, decided: tuple[str, Tone] | None = None
) -> Json:
    failed = has_failed(recorded)
    status: tuple[str, Tone] = ("failed", "bad") if failed else ("recorded", "muted")
    title = recorded.place.rpartition(", ")[2].capitalize()
    return line(key, query_of(asked), decided or status, waits=failed and not decided, title=title)
