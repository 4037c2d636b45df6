"""Turning recorded runs into cases that wait for their right answers."""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from goldgate._util.json_values import json_text
from goldgate._util.secrets import map_text
from goldgate.cases import CaseSource, GoldenSet, case_from_row, with_defaults
from goldgate.cases.editor import append_cases, has_no_cases, write_first_cases
from goldgate.cases.field_names import map_columns
from goldgate.cases.lint import input_key
from goldgate.cases.loader import FROM_RUN
from goldgate.cases.redteam_cases import case_from_probe, fields_to_state
from goldgate.cases.writer import FieldsByCase
from goldgate.core.case import Case, Turn
from goldgate.core.errors import Fault, InputError, describe_exception
from goldgate.core.run import COMPLETED, Run
from goldgate.recordings import RecordedRun, find_runs, read_recordings, recording_files
from goldgate.suite.suite import Suite
from goldgate.suite.trace_scoring import run_warning_signs

LONGEST_REMARK = 500


@dataclass(frozen=True, slots=True)
class AddOptions:
    """Which runs to add: one case's, all, or else those that failed; and how to label them."""

    recording: Path
    case: str | None = None
    everything: bool = False
    id: str | None = None
    group: str | None = None
    origin: str | None = None


@dataclass(slots=True)
class DraftCases:
    cases: list[Case] = field(default_factory=list)
    skipped: list[Fault] = field(default_factory=list)
    warnings: list[str] = field(default_factory=list)

    @property
    def need_expectations(self) -> bool:
        """A probe's case is complete as it stands."""
        return any(case.redteam_probe is None for case in self.cases)


@dataclass(slots=True)
class Destination:
    """A file to add cases to, and the golden set that they join."""

    path: Path
    source: CaseSource
    golden: GoldenSet

    def add(self, cases: Sequence[Case], despite: FieldsByCase) -> None:
        if has_no_cases(self.path, self.source):
            write_first_cases(self.path, self.source, cases, despite)
        else:
            append_cases(self.golden, cases, self.path, despite)


def open_destination(suite: Suite, to: Path | None = None) -> Destination:
    """One of the suite's files, by default its last."""
    files = case_files(suite)
    if not files:
        raise InputError(Fault("the suite names no cases", "Name a file with --to.", suite.path))
    path, source = next(
        each for each in reversed(files) if to is None or each[0].resolve() == to.resolve()
    )
    if not has_no_cases(path, source):
        return Destination(path, source, suite.golden_set(allow_unchecked=True))
    golden = GoldenSet()
    if others := [
        how.model_dump() | {"path": str(each.absolute())} for each, how in files if each != path
    ]:
        golden = suite.overridden(cases=others).golden_set(allow_unchecked=True)
    return Destination(path, source, golden)


def add_cases(wanted: AddOptions, suite: Suite, to: Path | None = None) -> tuple[Path, DraftCases]:
    destination = open_destination(suite, to)
    drafts = draft_cases(wanted, suite, destination.golden)
    destination.add(drafts.cases, fields_to_state(drafts.cases, suite.settings.defaults))
    return destination.path, drafts


def case_files(suite: Suite) -> list[tuple[Path, CaseSource]]:
    return [(path, each) for each in suite.settings.cases for path in each.files(suite.folder)]


def draft_cases(
    wanted: AddOptions, suite: Suite, golden: GoldenSet, chosen: Sequence[RecordedRun] = ()
) -> DraftCases:
    """New cases for the golden set, of any runs already `chosen`. To have none is an error."""
    chosen = chosen or _chosen(wanted)
    if wanted.id and len(chosen) > 1:
        raise InputError(Fault(f"--id cannot name {len(chosen)} cases", "Add them one at a time."))
    drafts, defaults = DraftCases(), suite.settings.defaults
    known = {input_key(case): case for case in golden.cases}
    ids = {case.id: case for case in golden.cases}
    files = list(recording_files([wanted.recording]))
    for recorded in chosen:
        asked = input_of(recorded, recorded.run)
        if not (asked.query.strip() or asked.inputs or asked.turns or asked.scenario):
            hint = "Record the query, or write the case by hand."
            drafts.skipped.append(Fault("the run's input was not recorded", hint, recorded.place))
            continue
        case = _draft(recorded, wanted, suite, _origin(recorded, files))
        keys = [input_key(with_defaults(each, defaults)) for each in (asked, case)]
        was_redacted = bool(recorded.run.metadata.get("redacted"))
        if was_redacted and asked.redteam_probe and asked.redteam_probe.secrets:
            problem = "the probe's secrets may have been redacted, and then it could never fail"
            drafts.skipped.append(Fault(problem, "Use `goldgate redteam --save`.", recorded.place))
            continue
        twin = known.get(keys[0]) or known.get(keys[1])
        # Redaction changes a query, so then only the id shows that the case is there.
        if twin := twin or (ids.get(recorded.case_id or "") if was_redacted else None):
            drafts.skipped.append(_duplicate(twin, golden, recorded))
            continue
        recorded_id = None if recorded.case_id in ids else recorded.case_id
        case.id = wanted.id or recorded_id or case.derived_id()
        if was_redacted or keys[0] != keys[1]:
            drafts.warnings.append(f"'{case.id}' is redacted: check that its input makes sense.")
        known[keys[1]] = ids[case.id] = case
        drafts.cases.append(case)
    if not drafts.cases:
        raise InputError(*drafts.skipped)
    return drafts


def _chosen(wanted: AddOptions) -> list[RecordedRun]:
    runs: Iterable[RecordedRun] = read_recordings([wanted.recording])
    if wanted.case is not None:
        runs = (run for _, run in find_runs(runs, wanted.case, wanted.recording))
    chosen = one_for_each_input(runs)
    if wanted.case is not None or wanted.everything or len(chosen) == 1:
        return chosen
    if failed := list(filter(has_failed, chosen)):
        return failed
    problem = f"none of the {len(chosen):,} cases recorded here is marked as failed"
    hint = "Name one by its id, query or position, as `goldgate show` lists them, or give --all."
    raise InputError(Fault(problem, hint, wanted.recording))


def one_for_each_input(runs: Iterable[RecordedRun]) -> list[RecordedRun]:
    """Of a case's repeats, the first that failed tells the most."""
    kept: dict[str, RecordedRun] = {}
    for recorded in runs:
        for trace in recorded.traces:
            trace.tree = ()
        key = input_key(input_of(recorded, recorded.run))
        if key not in kept or (has_failed(recorded) and not has_failed(kept[key])):
            kept[key] = recorded
    return list(kept.values())


def has_failed(recorded: RecordedRun) -> bool:
    if recorded.outcome:
        return recorded.outcome.status == "fail"
    if recorded.traces and recorded.case_id is None:
        return bool(run_warning_signs(recorded.run))
    if recorded.traces:
        return recorded.traces[-1].has_failed
    return recorded.run.reward is not None and recorded.run.reward < 1


def input_of(recorded: RecordedRun, run: Run) -> Case:
    """A case with all that was asked, and nothing of what was answered or expected."""
    stated = recorded.case or _stated_beside(recorded)
    # The recorded script comes first, since a run that failed may have ended early.
    said = [turn.query for turn in stated.turns]
    if not (said or stated.scenario) and len(run.turns) > 1:
        said = [turn.query for turn in run.turns if turn.query]
    return Case(
        query=stated.query if said or stated.scenario else run.query or stated.query,
        turns=tuple(Turn(query=query) for query in said),
        scenario=stated.scenario,
        max_turns=stated.max_turns,
        inputs=stated.inputs,
        redteam_probe=probe if (probe := stated.redteam_probe) and probe.has_goal else None,
        # That group would expect a refusal, which may be just what went wrong.
        group="default" if stated.group.lower() == "refuse" else stated.group,
    )


def _stated_beside(recorded: RecordedRun) -> Case:
    """A record that expects nothing has its inputs and group among the run's metadata."""
    columns = recorded.run.metadata
    plan = map_columns(tuple(columns))
    keys = [key for key, name in plan.fields.items() if name in ("inputs", "group")]
    keys += [key for key, (parent, _) in plan.entries.items() if parent == "inputs"]
    try:
        return case_from_row({key: columns[key] for key in keys})
    except InputError as error:
        faults = (
            Fault(each.problem, each.hint, recorded.place, each.place) for each in error.faults
        )
        raise InputError(*faults) from None


def _draft(recorded: RecordedRun, wanted: AddOptions, suite: Suite, origin: str) -> Case:
    redactor = suite.case_redactor
    try:
        run = redactor.run(recorded.run)
        case = redactor.case(input_of(recorded, run))
        reasons = map_text(failure_reasons(recorded), redactor.text)
    except Exception as error:
        with suite.locate_errors("redact"):
            problem = f"redaction failed, so nothing was added: {describe_exception(error)}"
            raise InputError(Fault(problem, "Fix the function.")) from None
    if case.redteam_probe and recorded.case:
        case = case_from_probe(suite.redactor.case(recorded.case), suite.settings.defaults)
        case.group, case.origin = wanted.group or case.group, wanted.origin or case.origin
        return case
    shared: Mapping[str, Any] = with_defaults(Case(), suite.settings.defaults).inputs
    case.inputs = {
        name: value for name, value in case.inputs.items() if (name, value) not in shared.items()
    }
    case.group = wanted.group or case.group
    case.origin = wanted.origin or origin
    case.tags = (FROM_RUN,)
    case.notes = notes_on(run, reasons)
    return case


def _origin(recorded: RecordedRun, files: Sequence[Path]) -> str:
    return f"{'failed' if has_failed(recorded) else 'recorded'} run: {place_of(recorded, files)}"


def place_of(recorded: RecordedRun, files: Sequence[Path]) -> str:
    """Without the folder, which would mean nothing on another machine."""
    return next(
        (
            file.name + recorded.place.removeprefix(str(file))
            for file in files
            if recorded.place.startswith(str(file))
        ),
        recorded.place,
    )


def failure_reasons(recorded: RecordedRun) -> list[str]:
    if recorded.traces:
        return run_warning_signs(recorded.run)
    scores = recorded.outcome.scores.values() if recorded.outcome else ()
    return [each.reason for each in scores if each.decides and each.status == "fail"]


def notes_on(run: Run, reasons: Sequence[str]) -> str:
    return " ".join(map(_one_line, _remarks(run, reasons)))


def _remarks(run: Run, reasons: Sequence[str]) -> Iterator[str]:
    yield "What happened, which may be wrong:"
    calls = [f"{call.name}({json_text(call.args or {})})" for call in run.tool_calls or ()]
    if calls:
        yield f"it called {', '.join(calls)};"
    yield f"it answered {json_text(run.answer)}." if run.answer else "it gave no answer."
    if run.error or run.termination not in (None, COMPLETED):
        yield f"It ended with {run.error or run.termination}."
    if run.reward is not None:
        yield f"Its reward was {run.reward:g}."
    if reasons:
        yield f"It failed: {'; '.join(reasons)}"


def _one_line(remark: str) -> str:
    text = " ".join(remark.encode(errors="replace").decode().split())
    return text if len(text) <= LONGEST_REMARK else f"{text[:LONGEST_REMARK]}..."


def _duplicate(twin: Case, golden: GoldenSet, recorded: RecordedRun) -> Fault:
    problem = f"this input is already there, as case '{twin.id}'"
    if twin.id not in golden.places:
        return Fault(problem, file=recorded.place)
    if twin.held_out:
        hint = f"It is held out: to work on it, run `goldgate cases hold --retire {twin.id}`."
        return golden.fault(twin, problem, hint)
    return golden.fault(twin, problem, "Edit that case instead of adding a duplicate.")
