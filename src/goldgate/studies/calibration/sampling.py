"""The answers of a results file that a person should label."""

import random
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import asdict, dataclass
from pathlib import Path
from typing import Any

from goldgate.checks.judged import submission_for
from goldgate.core.case import Case, CheckSpec
from goldgate.core.errors import Fault, InputError, did_you_mean
from goldgate.core.fingerprint import fingerprint
from goldgate.core.metrics import LISTING_MARK
from goldgate.core.run import Run
from goldgate.core.score import Score
from goldgate.judges import Submission
from goldgate.judges.model.rubrics import load_rubrics
from goldgate.judges.protocol import CORRECTNESS, FAITHFULNESS, PAIRWISE
from goldgate.recordings import RecordedRun, read_recordings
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
    found = {each.id: each for run in runs for each in _of_run(run, check, suite.settings.checks)}
    if not found:
        hint = "Give its cases what that check needs, or choose another with --check."
        raise InputError(Fault(f"no answer here can be judged for {check}", hint, path))
    return [each for each in found.values() if each.verdict] or list(found.values())


def suite_rubric(check: str, suite: Suite) -> str | None:
    """The text that the suite chose for the check, which a person must grade by too."""
    chosen = _chosen_rubrics(suite)
    return load_rubrics(chosen, suite.folder)[check].text if check in chosen else None


def _chosen_rubrics(suite: Suite) -> Mapping[str, Any]:
    judge = suite.settings.judge
    chosen = judge.get("rubrics") if isinstance(judge, Mapping) else None
    return chosen if isinstance(chosen, Mapping) else {}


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
    return [(name.partition(LISTING_MARK)[0], score) for name, score in scores.items()]


def _of_run(recorded: RecordedRun, check: str, listed: Sequence[CheckSpec]) -> Iterator[Candidate]:
    run = recorded.run
    whole = recorded.case or Case(id=recorded.case_id or "", query=run.query or "")
    verdict = next((s.judged for name, s in _scores(recorded) if name == check and s.judged), None)
    model = next((call.model for call in reversed(run.model_calls or ()) if call.model), None)
    for case, part, checks in _parts(whole, run, check, listed):
        for criterion in _criteria(check, checks):
            asked = submission_for(check, case, part, criterion)
            if isinstance(asked, Submission):
                name = f"{whole.id}-{fingerprint(asdict(asked), 8)}"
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
