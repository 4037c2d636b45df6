"""The answers that a person should label, and the file that `goldgate label` adds to."""

import json
import random
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

from goldgate.cases.sources import CaseFile
from goldgate.cases.writer import as_cell
from goldgate.checks.judge_submissions import submission_for
from goldgate.core.case import Case, CheckSpec, Fact
from goldgate.core.errors import Fault, InputError, did_you_mean
from goldgate.core.fingerprint import fingerprint
from goldgate.core.judge import CITATION_SUPPORT, CONVERSATION_CHECKS
from goldgate.core.metrics import LISTING_MARK
from goldgate.core.run import Run
from goldgate.core.score import Score
from goldgate.files import TABLE_SUFFIXES, protect_cell, read_table, write_atomically
from goldgate.files.document_edits import edit_document
from goldgate.files.documents import JSON_LINES_SUFFIXES
from goldgate.files.edits import append_lines, encode_for_file
from goldgate.files.table_edits import edit_table, new_table
from goldgate.files.text import read_encoded
from goldgate.judges import Submission
from goldgate.judges.cache import key_of
from goldgate.judges.llm.rubrics import load_rubrics
from goldgate.judges.protocol import CORRECTNESS, FAITHFULNESS, PAIRWISE
from goldgate.recordings import RecordedRun, read_recordings
from goldgate.runner.redaction import without_credentials
from goldgate.studies.calibration.labels import NAMES, label_columns, read_labels, read_rows
from goldgate.suite import Suite


@dataclass(frozen=True, slots=True)
class Candidate:
    """An answer as the judge saw it. The verdict only spreads the sample, and is never shown."""

    id: str
    group: str
    submission: Submission
    verdict: str | None
    model: str | None


def candidates(path: Path, check: str | None, suite: Suite) -> list[Candidate]:
    """Each distinct answer once: those that the judge graded, else all that it could grade."""
    runs = [each for each in read_recordings([path]) if not each.run.error]
    runs = [each for each in runs if not each.outcome or each.outcome.phase == "planned"]
    check = check or _usual_check(runs)
    _require_known(check, runs, suite)
    if redactor := suite.redactor:
        for raw in (each for each in runs if not each.outcome):  # Results are stored redacted.
            raw.run, raw.case = redactor.run(raw.run), raw.case and redactor.case(raw.case)
    rubric = load_rubrics(_chosen_rubrics(suite), suite.folder).get(check)
    listed, whole = suite.settings.checks, bool(rubric and rubric.conversation)
    found = {each.id: each for run in runs for each in _of_run(run, check, listed, whole)}
    if not found:
        hint = "Give its cases what that check needs, or choose another with --check."
        raise InputError(Fault(f"no answer here can be judged for {check}", hint, path))
    return [each for each in found.values() if each.verdict] or list(found.values())


def suite_rubric(check: str, suite: Suite) -> str | None:
    """The text that the suite chose for the check, which a person must grade by too."""
    chosen = _chosen_rubrics(suite)
    is_stated = check in chosen or check in CONVERSATION_CHECKS
    return load_rubrics(chosen, suite.folder)[check].text if is_stated else None


def _chosen_rubrics(suite: Suite) -> Mapping[str, Any]:
    judge = suite.settings.judge
    specs = [judge.get("escalate"), judge] if isinstance(judge, Mapping) else []
    chosen = (spec.get("rubrics") for spec in specs if isinstance(spec, Mapping))
    return {
        name: file for each in chosen if isinstance(each, Mapping) for name, file in each.items()
    }


def _require_known(check: str, runs: Sequence[RecordedRun], suite: Suite) -> None:
    """Or a slip in the name would be found only after all the labelling."""
    known = {*load_rubrics(None, suite.folder), *_chosen_rubrics(suite)} - {PAIRWISE}
    known |= {name for each in runs for name, score in _scores(each) if score.judged}
    if check not in known:
        hint = f"{did_you_mean(check, known)} Or add it to the `rubrics` of the suite's judge."
        raise InputError(Fault(f"there is no judged check '{check}'", hint))


def _usual_check(runs: Sequence[RecordedRun]) -> str:
    judged = [name for each in runs for name, score in _scores(each) if score.judged]
    if judged:
        return CORRECTNESS if CORRECTNESS in judged else judged[0]
    cases = [part for each in runs if each.case for part in (each.case, *each.case.turns)]
    if any(case.reference_answer or case.expected_facts for case in cases):
        return CORRECTNESS
    return FAITHFULNESS if any(each.run.contexts for each in runs) else CORRECTNESS


def _scores(recorded: RecordedRun) -> list[tuple[str, Score]]:
    scores = recorded.outcome.scores if recorded.outcome else {}
    named = ((name.partition(LISTING_MARK)[0], score) for name, score in scores.items())
    return [(name, score) for name, score in named if name != CITATION_SUPPORT]


def _of_run(
    recorded: RecordedRun, check: str, listed: Sequence[CheckSpec], of_conversation: bool
) -> Iterator[Candidate]:
    run = recorded.run
    whole = recorded.case or Case(id=recorded.case_id or "", query=run.query or "")
    verdict = next((s.judged for name, s in _scores(recorded) if name == check and s.judged), None)
    model = next((call.model for call in reversed(run.model_calls or ()) if call.model), None)
    for case, part, checks in _parts(whole, run, check, listed):
        wide = [spec for spec in checks if spec.params.get("conversation")]
        for criterion in _criteria(check, checks):
            is_wide = of_conversation or bool(criterion and criterion in _criteria(check, wide))
            asked = submission_for(check, case, part, criterion, conversation=is_wide)
            if isinstance(asked, Submission):
                shown = asked if asked.grade_conversation else replace(asked, conversation=None)
                name = f"{whole.id}-{fingerprint(key_of(shown), 8)}"
                yield Candidate(name, whole.group, asked, verdict, model)


def _parts(
    case: Case, run: Run, check: str, listed: Sequence[CheckSpec]
) -> Iterator[tuple[Case, Run, Sequence[CheckSpec]]]:
    """The whole run, then each turn that has expectations of its own for the check."""
    yield case, run, [*listed, *case.checks]
    if len(run.turns) == len(case.turns):
        for index, turn in enumerate(case.turns):
            stated = {CORRECTNESS: turn.reference_answer, "rubric": turn.rubric}.get(check)
            if stated or any(spec.name == check for spec in turn.checks):
                yield case.for_turn(index), run.turns[index], turn.checks


def _criteria(check: str, listed: Iterable[CheckSpec]) -> set[str | None]:
    """None stands for the case's own `rubric`, or for no criterion."""
    given = [spec.params for spec in listed if spec.name == check]
    texts = {str(text) for each in given if (text := each.get("criterion") or each.get("value"))}
    return {None, *texts} if check == "rubric" or not texts else {*texts}


def stratified_sample(population: Sequence[Candidate], count: int, seed: int) -> list[Candidate]:
    """Every answer is equally likely, while verdicts and groups keep their proportions.

    Taking more of the judge's fails would find its mistakes sooner, but would bias sensitivity,
    specificity and kappa. The sample is shuffled, so that its order gives nothing away.
    """
    rng = random.Random(seed)
    ordered = sorted(population, key=lambda each: each.id)
    rng.shuffle(ordered)
    ordered.sort(key=lambda each: (each.verdict or "", each.group))
    count, start = min(count, len(ordered)), rng.randrange(len(ordered))
    sample = [ordered[(start + step * len(ordered)) // count] for step in range(count)]
    rng.shuffle(sample)
    return sample


MOST_UNDONE = 20


class LabelFile:
    """Only the labelled row is written, so the rest of the file stays as its owner saved it."""

    def __init__(self, path: Path) -> None:
        if path.suffix.lower() not in (*TABLE_SUFFIXES, *JSON_LINES_SUFFIXES):
            hint = "Name a .csv, .tsv, .xlsx or .jsonl file."
            raise InputError(Fault("labels cannot be added to this kind of file", hint, path))
        self.path = path
        labels = read_labels(path) if self._content() else None
        if labels and (labels.are_pairs or labels.has_verdicts):
            problem = "this file holds pairs or recorded verdicts, which new rows would lack"
            raise InputError(Fault(problem, "Name another with --out.", path))
        self.done = {item.id for item in labels.items if item.label} if labels else set()
        self._history: list[tuple[str, bytes | None, bytes]] = []

    def add(self, candidate: Candidate, label: str, note: str) -> None:
        before, row = self._content(), without_credentials(_row(candidate, label, note))
        is_table = self.path.suffix.lower() in TABLE_SUFFIXES
        after = self._with_row(row, before) if is_table else self._with_line(row, before)
        write_atomically(self.path, after)
        self.done.add(candidate.id)
        # Each entry holds the whole file, so only the latest are kept.
        self._history = [*self._history[1 - MOST_UNDONE :], (candidate.id, before, after)]

    def put(self, candidate: Candidate, label: str, note: str) -> None:
        """Like `add`, but an answer that has a row already gets its label and note there."""
        file = CaseFile(self.path)
        rows = list(read_rows(file, self.path)) if self._content() else []
        for index, (place, row) in enumerate(rows):
            own = label_columns(tuple(row)).fields
            if row.get(own.get("id")) == candidate.id:
                given = {"human_label": label, "rationale": without_credentials(note)}
                change = {own.get(name, name): text for name, text in given.items()}
                if file.is_table:
                    cells = {key: protect_cell(text) for key, text in change.items()}
                    content = edit_table(read_table(self.path, NAMES), {place.position: cells}, ())
                else:
                    content = edit_document(self.path, (), {index: change}, ())
                write_atomically(self.path, content)
                self.done.add(candidate.id)
                return
        self.add(candidate, label, note)

    def undo(self, candidate: Candidate) -> bool:
        """False when that label is too old, or the file has been edited since."""
        if not self._history or self._history[-1][::2] != (candidate.id, self._content()):
            return False
        _, before, _ = self._history.pop()
        if before is None:
            self.path.unlink()
        else:
            write_atomically(self.path, before)
        self.done.discard(candidate.id)
        return True

    def _content(self) -> bytes | None:
        return self.path.read_bytes() if self.path.exists() else None

    def _with_row(self, row: dict[str, Any], before: bytes | None) -> bytes:
        cells = {name: _cell(name, value) for name, value in row.items()}
        if not before:
            return new_table(self.path, [list(cells), list(cells.values())])
        table = read_table(self.path, NAMES)
        own = label_columns(tuple(table.columns)).fields
        return edit_table(table, {}, [{own.get(k, k): cell for k, cell in cells.items()}])

    def _with_line(self, row: dict[str, Any], before: bytes | None) -> bytes:
        line = json.dumps(row)
        if not before:
            return f"{line}\n".encode()
        text, encoding = read_encoded(self.path)
        return encode_for_file(append_lines(text, [line]), encoding, self.path)


def _row(candidate: Candidate, label: str, note: str) -> dict[str, Any]:
    """With no `judge_label`: `calibrate` is to ask the judge, and a later reader to stay blind."""
    asked = candidate.submission
    optional: dict[str, Any] = {
        "reference_answer": list(asked.references),
        "expected_facts": list(map(_fact, asked.expected_facts)),
        "forbidden_facts": list(map(_fact, asked.forbidden_facts)),
        "rubric": asked.criterion,
        "answer_model": candidate.model,
        "graded_turns": asked.grade_conversation and asked.conversation,
    }
    row = {
        "id": candidate.id,
        "check": asked.check,
        "group": candidate.group,
        "query": asked.query,
        "answer": asked.answer,
        "human_label": label,
        "rationale": note,
    } | {name: value for name, value in optional.items() if value}
    if asked.contexts_known and asked.check != CORRECTNESS:
        row["context"] = [
            {"text": text, "document": origin} if origin else text
            for text, origin in zip(asked.contexts, asked.origins, strict=True)
        ]
    return row


def _fact(fact: Fact) -> Any:
    return fact if isinstance(fact, str) else {"any_of": list(fact.any_of)}


def _cell(name: str, value: Any) -> str:
    if name in ("context", "graded_turns"):
        return protect_cell(json.dumps(value, ensure_ascii=False))
    return as_cell(name, value) if value else ""
