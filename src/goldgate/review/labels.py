"""The queue of answers to label. No verdict of the judge ever reaches the page."""

import shlex
from collections import Counter
from pathlib import Path

from goldgate._util.concurrency import run_sync
from goldgate._util.phrasing import pluralize
from goldgate.core.errors import InputError
from goldgate.files.locks import locked
from goldgate.recordings import recording_files
from goldgate.report.calibration import labelling_question, labelling_texts
from goldgate.report.html.renderer import Json
from goldgate.report.sections import Tone
from goldgate.review.queue import (
    ConflictError,
    Decision,
    Loaded,
    Saved,
    content_of,
    gone,
    line,
    unknown_action,
)
from goldgate.runner.redaction import without_credentials
from goldgate.stats import proportion_interval
from goldgate.stats.agreement import kappa
from goldgate.studies.calibration.label_file import (
    Candidate,
    LabelFile,
    candidates,
    stratified_sample,
    suite_rubric,
)
from goldgate.studies.calibration.labels import LabelledItem, read_labels
from goldgate.studies.calibration.study import FEW_OF_A_CLASS
from goldgate.studies.calibration.verdicts import Grader, GradingOptions, submission_for_item
from goldgate.suite import Suite
from goldgate.suite.accept import results_files
from goldgate.suite.suite import DEFAULT_SUITE

FIRST_AGREEMENT = 10
AGREEMENT_STEP = 5
"""A figure that moved with each label would give away the judge's verdict on that answer."""

_GRADES = ("pass", "fail")


class LabelQueue:
    def __init__(
        self, suite: Suite, recording: Path | None, path: Path, check: str | None, count: int
    ) -> None:
        self._suite, self._recording, self._path = suite, recording, path
        self._check, self._step, self._count = check, count, count
        self._population = Loaded(lambda: recording_files(self._sources()), self._load)
        self._labels = Loaded(lambda: [path], self._read)
        self._numbers: dict[str, int] = {}
        self._graded: dict[str, str | None] = {}

    def _sources(self) -> list[Path]:
        return [*filter(None, [self._recording]), *results_files(self._suite)[:1]]

    def _load(self) -> dict[str, Candidate]:
        """Logs often lack what a judge needs, and then the latest results serve."""
        sources = self._sources()
        for source in sources:
            try:
                return {each.id: each for each in candidates(source, self._check, self._suite)}
            except InputError:
                if source is sources[-1]:
                    raise
        return {}

    def _read(self) -> dict[str, LabelledItem]:
        items = read_labels(self._path).items if content_of(self._path) else []
        return {item.id: item for item in items if item.label}

    def population(self) -> dict[str, Candidate]:
        return self._population.get()

    def listing(self) -> Json:
        try:
            population = self.population()
        except InputError as error:
            return {"lines": [], "empty": f"There is nothing to label: {error}"}
        if not population:
            return {"lines": [], "empty": "There are no answers yet. `goldgate run` makes some."}
        labels = self._labels.get()
        done = [population[key] for key in labels if key in population]
        sample = stratified_sample(list(population.values()), self._count, 0)
        waiting = [each for each in sample if each.id not in labels]
        listed = [*done, *waiting[: max(0, len(sample) - len(done))]]
        for each in listed:
            self._numbers.setdefault(each.id, len(self._numbers) + 1)
        listed.sort(key=lambda each: self._numbers[each.id])
        return {
            "lines": list(map(self._line, listed)),
            "more": min(self._step, len(population) - len(listed)),
            "agreement": self.agreement(),
        }

    def extend(self) -> Json:
        population = self.population()
        done = sum(key in population for key in self._labels.get())
        self._count = max(self._count, done) + self._step
        return {}

    def _line(self, candidate: Candidate) -> Json:
        item = self._labels.get().get(candidate.id)
        status: tuple[str, Tone] = ("to label", "warn")
        if item:
            status = ("pass", "good") if item.label == "pass" else ("fail", "bad")
        title = f"Answer {self._numbers.get(candidate.id, '')}".strip()
        query = without_credentials(candidate.submission.query)
        return line(candidate.id, query, status, waits=not item, title=title)

    def _find(self, key: str) -> Candidate:
        if (candidate := self.population().get(key)) is None:
            raise gone()
        return candidate

    def item(self, key: str) -> Json:
        candidate, labelled = self._find(key), self._labels.get().get(key)
        asked = candidate.submission
        return {
            "version": labelled.label if labelled else "",
            "line": self._line(candidate),
            "question": labelling_question(asked.check),
            "rubric": suite_rubric(asked.check, self._suite),
            "texts": without_credentials(labelling_texts(asked)),
            "note": labelled and labelled.rationale,
        }

    def decide(self, decision: Decision) -> Saved:
        if decision.action not in _GRADES:
            raise unknown_action(decision)
        candidate, note = self._find(decision.id), self._suite.redactor.text(decision.note.strip())
        with locked(self._path):
            before, earlier = content_of(self._path), self._labels.get().get(candidate.id)
            if decision.version != (earlier.label if earlier else ""):
                raise ConflictError("The answer was labelled in another tab or program meanwhile.")
            LabelFile(self._path).put(candidate, decision.action, note)
        changed = self._line(candidate)
        message = f"Labelled {changed['title'].lower()} {decision.action} in {self._path.name}."
        return Saved(message, [changed], {self._path: before})

    def agreement(self) -> list[str]:
        """In sentences, over the labels of these answers."""
        population = self.population()
        items = [item for key, item in self._labels.get().items() if key in population]
        if len(items) < FIRST_AGREEMENT:
            return [
                f"After {FIRST_AGREEMENT} labels, you will see how often the judge agrees with you."
            ]
        counted = items[: len(items) - len(items) % AGREEMENT_STEP]
        cells = Counter((item.label, self._verdict(population[item.id], item)) for item in counted)
        matrix = [[cells[label, verdict] for verdict in _GRADES] for label in _GRADES]
        check = population[items[0].id].submission.check
        return [*_agreement_lines(matrix), self._next_step(items, check)]

    def _verdict(self, candidate: Candidate, item: LabelledItem) -> str | None:
        """The stored one. Only `rules`, which costs nothing, is asked for one that is missing."""
        if candidate.verdict or self._suite.settings.judge not in (None, "rules"):
            return candidate.verdict
        if candidate.id not in self._graded:
            grader = Grader(self._suite.judge, GradingOptions(at_once=1))
            asked = submission_for_item(item, candidate.submission.check)
            (grade,) = run_sync(grader.grade_all([asked]))
            self._graded[candidate.id] = grade.verdict if grade.by_judge else None
        return self._graded[candidate.id]

    def _next_step(self, items: list[LabelledItem], check: str) -> str:
        counts = Counter(item.label for item in items)
        if short := [
            f"{FEW_OF_A_CLASS - counts[grade]} more that {grade}"
            for grade in _GRADES
            if counts[grade] < FEW_OF_A_CLASS
        ]:
            return f"For figures to rely on, label {' and '.join(short)}."
        named = [] if self._suite.path == DEFAULT_SUITE else ["--suite", str(self._suite.path)]
        command = ["goldgate", "calibrate", str(self._path), "--check", check, *named, "--fit"]
        return f"There are enough labels to tune the judge: `{shlex.join(command)}`"


def _agreement_lines(matrix: list[list[int]]) -> list[str]:
    (both_pass, too_strict), (too_lenient, both_fail) = matrix
    total, agreed = sum(map(sum, matrix)), both_pass + both_fail
    if not total:
        return ["The judge has not graded these answers. `goldgate calibrate` asks it."]
    low, high = proportion_interval(agreed, total)
    # With labels of one kind only, kappa is zero for any judge that ever differs.
    value = kappa(matrix) if all(map(sum, matrix)) else None
    figures = f"{agreed / total:.0%}, likely between {low:.0%} and {high:.0%}"
    figures += "" if value is None else f"; kappa {value:.2f}"
    return [
        f"The judge agrees with you on {agreed} of {pluralize(total, 'answer')} ({figures}).",
        f"It passed {too_lenient} that you failed, and failed {too_strict} that you passed.",
    ]
