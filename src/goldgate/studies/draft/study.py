"""`cases draft`: choosing recorded inputs, proposing expectations, and writing the cases."""

import contextlib
from collections import Counter, defaultdict
from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from pathlib import Path

from goldgate._util.concurrency import run_sync
from goldgate._util.disk_buffer import DiskBuffer
from goldgate._util.phrasing import format_list, pluralize
from goldgate._util.secrets import map_text
from goldgate.cases import GoldenSet, with_defaults
from goldgate.cases.drafts import FROM_FAILED_RUN, FROM_GOOD_RUN
from goldgate.cases.editor import set_fields
from goldgate.cases.lint import input_key
from goldgate.cases.loader import FROM_RUN
from goldgate.cases.near_duplicates import Words, are_alike, words_of
from goldgate.checks.declines import DeclineDetector
from goldgate.checks.facts import answers_of
from goldgate.core.case import NEEDS_APPROVAL, UNREVIEWED, Case, has_expectations, is_draft
from goldgate.core.errors import Fault, InputError, describe_exception
from goldgate.core.run import ModelCall, Run
from goldgate.files.output_folder import WORKING_FOLDER
from goldgate.models import Model
from goldgate.recordings import RecordedRun, read_recordings, recording_files
from goldgate.studies.draft.conversations import ConversationForm, in_form
from goldgate.studies.draft.expectations import propose_expectations, successful_writes
from goldgate.studies.draft.model_edits import Draft, ModelEditor
from goldgate.studies.draft.selection import Group, Reason, RecordedInput, choose, group_inputs
from goldgate.studies.draft.source_runs import rejection_path, save_source_run
from goldgate.studies.draft.tool_effects import ToolEffects
from goldgate.studies.draft.traffic import Traffic
from goldgate.suite import Suite
from goldgate.suite.add_cases import (
    Destination,
    failure_reasons,
    input_of,
    notes_on,
    place_of,
)
from goldgate.targets import needs_user


@dataclass(frozen=True, slots=True)
class DraftOptions:
    recordings: Sequence[Path]
    size: int = 50
    approve: bool = False
    conversations: ConversationForm = "auto"
    writes: Sequence[str] = ()
    reads: Sequence[str] = ()
    model: Model | None = None


@dataclass(slots=True)
class DraftResult:
    tools: ToolEffects
    groups: list[Group]
    skipped: Counter[str]
    cases: list[Case] = field(default_factory=list)
    reasons: dict[str, Reason] = field(default_factory=dict)
    """Why each case was chosen, by its id."""
    near_duplicates: int = 0
    rejected: int = 0
    model_calls: list[ModelCall] = field(default_factory=list)
    warnings: list[str] = field(default_factory=list)

    @property
    def runs(self) -> int:
        return sum(group.runs for group in self.groups)

    @property
    def coverage(self) -> float:
        """The share of runs whose group has a case, new or old."""
        return sum(group.runs for group in self.groups if group.has_case) / self.runs

    @property
    def tool_coverage(self) -> float:
        """The share of runs that called the same tools as the run of some case."""
        covered = {group.tools for group in self.groups if group.has_case}
        return sum(group.runs for group in self.groups if group.tools in covered) / self.runs


def draft_cases(options: DraftOptions, suite: Suite, destination: Destination) -> DraftResult:
    """Add drafts to the destination. The suite gives the redaction, and cases not to repeat."""
    own = {path.resolve() for path in [destination.path, *suite.input_files()]}
    files = [each for each in recording_files(options.recordings) if each.resolve() not in own]
    warnings: list[str] = []
    with contextlib.closing(DiskBuffer()) as buffer:
        tools = ToolEffects(writes=options.writes, reads=options.reads)
        traffic = Traffic(tools, DeclineDetector(suite.settings.decline_phrases), buffer)
        traffic.read(read_recordings(files, None, warnings), destination.golden.cases)
        _require_usable(traffic, options)
        groups = group_inputs(list(traffic.inputs.values()))
        result = DraftResult(traffic.tools, groups, traffic.skipped, warnings=warnings)
        drafter = _Drafter(options, suite, traffic, files, destination.golden, result)
        choose(groups, options.size, drafter.take)
    if result.rejected:
        warnings.append(
            f"left out {pluralize(result.rejected, 'input')} that a reviewer rejected. To draft"
            f" those again, delete the files {WORKING_FOLDER.as_posix()}/drafts/*.rejected."
        )
    if not result.cases:
        problem = "every recorded input already has a case, or a near-duplicate of one"
        problem += ", or was rejected in `goldgate review`" * bool(result.rejected)
        hint = "To approve earlier drafts, give --approve and no recording."
        raise InputError(Fault(problem, hint, destination.path))
    if options.model:
        editor = ModelEditor(options.model, traffic.tools)
        run_sync(editor.edit_all(drafter.drafts))
        result.model_calls = editor.calls
        result.warnings += map(suite.redactor.text, editor.warnings)
    for case in result.cases:
        is_approved = options.approve and has_expectations(case)
        case.tags = (FROM_RUN, UNREVIEWED if is_approved else NEEDS_APPROVAL)
    if suite.settings.user is None and any(map(needs_user, result.cases)):
        result.warnings.append(
            "running a scenario needs a simulated user: add `user: openai:MODEL` to the suite, or"
            " draft with --conversations turns."
        )
    # Stated even at their usual values, so that no default of the suite changes what they mean.
    stated = {"args_match", "max_turns"}.intersection(suite.settings.defaults)
    destination.add(result.cases, {case.id: stated for case in result.cases})
    for case, run in zip(result.cases, drafter.runs, strict=True):
        save_source_run(suite.folder, case, run)
    return result


def approve_drafts(golden: GoldenSet, path: Path) -> tuple[list[str], list[str]]:
    """Approve a file's drafts unread. Gives their ids, and those of drafts that expect nothing."""
    drafts = [
        case
        for case in golden.cases
        if is_draft(case) and (file := golden.places[case.id].file.path) and file.samefile(path)
    ]
    if not drafts:
        hint = "Name a recording to draft some from."
        raise InputError(Fault("there are no drafts to approve", hint, path))
    changes = {
        case.id: {"tags": [UNREVIEWED if tag == NEEDS_APPROVAL else tag for tag in case.tags]}
        for case in drafts
        if has_expectations(case)
    }
    set_fields(golden, changes)
    return list(changes), [case.id for case in drafts if case.id not in changes]


def _require_usable(traffic: Traffic, options: DraftOptions) -> None:
    if not traffic.inputs:
        counts = "; ".join(f"{reason}: {count:,}" for reason, count in traffic.skipped.items())
        problem = f"no run here can become a case ({counts or 'there are only cases'})"
        hint = "Give runs that have a query and an answer."
        raise InputError(Fault(problem, hint, options.recordings[0]))
    if unmatched := traffic.tools.unmatched_flags():
        problem = f"--write or --read names no recorded tool: {format_list(unmatched)}"
        hint = f"The tools are: {format_list(traffic.tools.names, 30) or 'none'}."
        raise InputError(Fault(problem, hint))


class _Drafter:
    def __init__(
        self,
        options: DraftOptions,
        suite: Suite,
        traffic: Traffic,
        files: Sequence[Path],
        golden: GoldenSet,
        result: DraftResult,
    ) -> None:
        self._options, self._suite, self._traffic = options, suite, traffic
        self._files, self._result = files, result
        self._ids = set(golden.places)
        self._keys = set(map(input_key, golden.cases))
        # A model rewords a scenario, so only its origin and opening show which run it came from.
        self._origins = {(_without_model(case.origin), case.query) for case in golden.cases}
        self._taken: dict[tuple[str, ...], list[Words]] = defaultdict(list)
        for each in traffic.inputs.values():
            if each.has_case:
                recorded = traffic.buffer.get((each.good or each.failed)[0])
                self._taken[each.tools].append(_said(input_of(recorded, recorded.run), recorded))
        self.runs: list[Run] = []
        """Redacted, one for each case."""
        self.drafts: list[Draft] = []
        """Those whose facts came from a good run, which a model may improve."""

    def take(self, each: RecordedInput, reason: Reason) -> bool:
        """Draft a case from this input, unless there is one like it."""
        recorded, *repeats = map(self._traffic.buffer.get, each.good or each.failed)
        words = _said(input_of(recorded, recorded.run), recorded)
        if any(are_alike(words, other) for other in self._taken[each.tools]):
            self._result.near_duplicates += 1
            return False
        self._taken[each.tools].append(words)
        draft = self._redacted(recorded)
        case, run = draft.case, draft.run
        place = place_of(recorded, self._files)
        case.origin = f"{FROM_GOOD_RUN if each.good else FROM_FAILED_RUN}: {place}"
        with_shared = with_defaults(case, self._suite.settings.defaults)
        key = input_key(with_shared)
        # A reviewer may have reworded an earlier draft, which keeps the id that it was given.
        is_known = key in self._keys or case.derived_id() in self._ids
        if is_known or (case.scenario and (case.origin, case.query) in self._origins):
            each.has_case = True
            return False
        if rejection_path(self._suite.folder, with_shared, run).exists():
            self._result.rejected += 1
            return False
        self._keys.add(key)
        if each.good:
            case = draft.case = self._with_expectations(draft, recorded, repeats)
        if recorded.case and recorded.case.reference_answer and not (case.turns or case.scenario):
            # The recording's own right answer outranks what the run happened to say.
            stated = map(self._suite.case_redactor.text, recorded.case.reference_answer)
            case.reference_answer, case.expected_facts = tuple(stated), ()
            case.must_decline = False
        elif each.good:
            self.drafts.append(draft)
        case.id = self._new_id(recorded, case)
        case.notes = notes_on(
            run, map_text(failure_reasons(recorded), self._suite.case_redactor.text)
        )
        if _said(input_of(recorded, run), replace(recorded, run=run)) != words:
            self._result.warnings.append(
                f"'{case.id}' is redacted: check that its input makes sense."
            )
        self._result.cases.append(case)
        self.runs.append(run)
        self._result.reasons[case.id] = reason
        return True

    def _with_expectations(
        self, draft: Draft, recorded: RecordedRun, repeats: list[RecordedRun]
    ) -> Case:
        # The run as it was recorded counts as a repeat, so nothing redacted is expected.
        draft.others = [recorded.run, *self._with_same_writes(recorded, repeats)]
        tools, declines = self._traffic.tools, self._traffic.declines
        case = propose_expectations(
            draft.case, draft.run, tools, others=draft.others, declines=declines
        )
        if answers_of(draft.run) != answers_of(recorded.run):
            for stated in (case, *case.turns):
                stated.reference_answer = ()
        return case

    def _redacted(self, recorded: RecordedRun) -> Draft:
        redactor = self._suite.case_redactor
        try:
            run = redactor.run(recorded.run)
            asked = redactor.case(input_of(recorded, run))
        except Exception as error:
            with self._suite.locate_errors("redact"):
                problem = f"redaction failed, so nothing was drafted: {describe_exception(error)}"
                raise InputError(Fault(problem, "Fix the function.")) from None
        case = replace(in_form(asked, run, self._options.conversations))
        return Draft(case, run, has_own_scenario=bool(asked.scenario))

    def _with_same_writes(self, first: RecordedRun, repeats: list[RecordedRun]) -> list[Run]:
        """A repeat that did something else shows nothing about what may vary."""

        def writes(run: Run) -> list[str]:
            return sorted(call.name for call in successful_writes(run, self._traffic.tools))

        return [each.run for each in repeats if writes(each.run) == writes(first.run)]

    def _new_id(self, recorded: RecordedRun, case: Case) -> str:
        """The recording's own, unless it is taken or holds something that must be redacted."""
        own = recorded.case_id
        is_usable = own and own not in self._ids and self._suite.case_redactor.text(own) == own
        self._ids.add(case_id := own if own and is_usable else case.derived_id())
        return case_id


def _said(asked: Case, recorded: RecordedRun) -> Words:
    """A conversation is compared by its messages, since scenarios share much of their wording."""
    said = "\n".join(turn.query or "" for turn in recorded.run.turns)
    return words_of(Case(id="said", query=said, inputs=asked.inputs) if said else asked)


def _without_model(origin: str | None) -> str:
    return (origin or "").partition(", with ")[0]
