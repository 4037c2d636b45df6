"""Applying to a run every check that its case states or that is listed."""

from collections.abc import Callable, Iterable, Sequence
from dataclasses import fields, replace
from functools import cache
from itertools import repeat
from operator import attrgetter
from pathlib import Path
from typing import Any

from goldgate.checks import final_state
from goldgate.checks.custom import CustomCheck, check_name
from goldgate.checks.decline_review import UNSURE, add_review, review_decline
from goldgate.checks.declines import DeclineDetector
from goldgate.checks.expectations import (
    EXCUSED,
    add_default_ending,
    expectation_problems,
    expectation_scores,
    is_excused,
)
from goldgate.checks.facts import all_said, without_leaked_reasoning
from goldgate.checks.model_graded import JudgeRunner, stated_requests
from goldgate.checks.registry import (
    BoundCheck,
    CheckRegistry,
    bind_function,
    measured_only,
    with_unique_names,
)
from goldgate.checks.retrieval import RetrievalMetrics
from goldgate.checks.run_metrics import MEASURES, add_measures
from goldgate.checks.scores import NOTHING_FOUND, explain_unknown, run_safely
from goldgate.core.case import Case, CheckSpec, Expectations
from goldgate.core.errors import Fault, InputError
from goldgate.core.judge import JudgeContext, JudgeRequest
from goldgate.core.metrics import LISTING_MARK
from goldgate.core.rag import TARGETS
from goldgate.core.run import Run
from goldgate.core.score import HARD_RULES, Score, run_status

_SILENT = Score(
    "error", reason="the run said and did nothing, so no prohibition was put to the test"
)
_MET_BY_SILENCE = frozenset([*HARD_RULES, *MEASURES, "tool_selection", "max_steps"])


def flag_empty_run(scores: dict[str, Score], run: Run) -> None:
    """Turn a blank run's passes into errors, unless one of them asked something of it."""
    if run.answer is None or run.answer.strip() or run.tool_calls or run.declined:
        return
    if "".join(all_said(run)).strip() or run_status(scores) != "pass":
        return
    passed = [name for name, score in scores.items() if score.decides and score.status == "pass"]
    if all(
        scores[name] is NOTHING_FOUND
        or scores[name].direction == "lower"
        or name.partition(LISTING_MARK)[0] in _MET_BY_SILENCE
        for name in passed
    ):
        scores.update(dict.fromkeys(passed, _SILENT))


_SEVERITY = {"skip": 0, "pass": 1, "error": 2, "fail": 3}


def turn_as_case(case: Case, index: int) -> Case:
    """Leave to decline spans all turns, while a required decline is the last turn's."""
    turn = case.for_turn(index)
    is_last = index == len(case.turns) - 1
    turn.may_decline = turn.may_decline or case.may_decline or (case.must_decline and is_last)
    return turn


def score_without_turns(scores: dict[str, Score], case: Case, turns: int) -> dict[str, Score]:
    """Missing turns may hold what was expected, but cannot undo what was forbidden."""
    reason = f"the case has {len(case.turns)} turns and the run has {turns}"
    kept = {name: score for name, score in scores.items() if name in HARD_RULES}
    return kept | {"turns": Score("error", reason=reason)}


def merge_turn(
    scores: dict[str, Score],
    turn: dict[str, Score],
    number: int,
    total_of: Callable[[str], float | None],
) -> None:
    """The worst status stands, with the reasons of every turn that had it."""
    for name, score in turn.items():
        if score.reason:
            score = replace(score, reason=f"turn {number}: {score.reason}")
        if name in MEASURES and score.value is not None:
            # The turn is held to its limit, while the metric stays that of whole runs.
            total = total_of(name)
            score = score if total is None else replace(score, value=total)
        earlier = scores.get(name)
        if earlier is None or _rank(score) > _rank(earlier):
            scores[name] = score
        elif _rank(score) == _rank(earlier) and score.status in ("fail", "error"):
            scores[name] = replace(
                earlier, sure=earlier.sure or score.sure, reason=f"{earlier.reason}; {score.reason}"
            )


def _rank(score: Score) -> tuple[bool, int]:
    return score.decides and score.status != "skip", _SEVERITY[score.status]


_RUN_FIELDS = tuple(each.name for each in fields(Run))
_run_values = attrgetter(*_RUN_FIELDS)


class Scorer:
    """Scores runs. `listed` and `functions` apply to every case; modules resolve from `folder`."""

    def __init__(
        self,
        listed: Sequence[CheckSpec] = (),
        *,
        folder: Path,
        decline_phrases: Sequence[str] | None = None,
        functions: Sequence[Callable[..., Any]] = (),
        judging: JudgeRunner | None = None,
        retrieval: RetrievalMetrics | None = None,
    ) -> None:
        self._retrieval = retrieval or RetrievalMetrics()
        self.judging = judging or JudgeRunner()
        self._catalogue = CheckRegistry(folder, self.judging)
        self._declines = DeclineDetector(decline_phrases)
        found = [self._catalogue.find(spec) for spec in listed]
        for function in functions:
            try:
                found.append(bind_function(function, {}))
            except ValueError as error:
                found.append(f"check '{check_name(function)}': {error}")
        if faults := [Fault(each, place="checks") for each in found if isinstance(each, str)]:
            raise InputError(*faults)
        self._listed = [each for each in found if isinstance(each, BoundCheck)]
        named = {each.name for each in self._listed}
        self._listed += [
            measured_only(name) for name in self._retrieval.judged if name not in named
        ]
        self._requests = _requests_of(self._listed)

    def problems(self, case: Case) -> list[str]:
        """What is wrong with the case's checks, found before anything is spent."""
        problems = self._problems_of(case)
        for number, turn in enumerate(case.turns, start=1):
            problems += [f"turn {number}: {problem}" for problem in self._problems_of(turn)]
        return problems

    def _problems_of(self, stated: Expectations) -> list[str]:
        problems = list(expectation_problems(stated))
        for spec in stated.checks:
            if isinstance(found := self._catalogue.find(spec), str):
                problems.append(found)
        return problems

    def user_function(self, spec: CheckSpec) -> Any:
        return self._catalogue.user_function(spec)

    def judges_any(self, cases: Iterable[Case]) -> bool:
        return self.judging.escalates or bool(self._requests) or any(map(self._own_requests, cases))

    def judge_lacks(self, case: Case) -> str | None:
        """Why the judge could not grade this case, known before anything is spent on it."""
        asked = self._own_requests(case)
        if case.must_decline:  # A decline is excused the rest, and anything else fails.
            asked = _requests_of(map(self._catalogue.find, case.checks))
        elif self._requests:
            asked += self._requests
        for request in asked:
            if lack := self.judging.lack(request.check):
                return lack
        return None

    def _own_requests(self, case: Case) -> list[JudgeRequest]:
        if not (case.reference_answer or case.rubric or case.checks or case.turns):
            return []
        return [
            request
            for stated in (case, *case.turns)
            for request in (
                *stated_requests(stated),
                *_requests_of(map(self._catalogue.find, stated.checks)),
            )
        ]

    async def score(
        self, case: Case, run: Run, judge_context: JudgeContext | None = None
    ) -> dict[str, Score]:
        """Scores by the name of the metric that each feeds; `run_status` gives their status."""
        judge_context = judge_context or JudgeContext()
        reported = run.declined
        run = without_leaked_reasoning(run)
        run, review = await self._with_decline_settled(case, run, judge_context)
        if self._retrieval.tools:
            run = self._retrieval.with_tool_contexts(run)
        scores = await self._stated_scores(case, run, judge_context)
        if self._listed or case.checks:
            await self._add_listed(scores, self._listed, case, run, judge_context)
        if not (case.turns and case.turns[-1].expected_termination):
            add_default_ending(scores, case, run)
        if run.declined:
            _blame_refusal(scores)
        if case.turns:
            scores = await self._with_turns(scores, case, run, judge_context)
        if run.reward is not None:
            scores = _decided_by_reward(scores, case, run)
        flag_empty_run(scores, run)
        if case.sources or run.citations or run.contexts:
            self._retrieval.add_metrics(scores, case, run)
        add_measures(scores, case, run, run_failed=run_status(scores) == "fail")
        if review:
            add_review(scores, review)
        if run.declined or any(s.judged or s.status == "fail" for s in scores.values()):
            from goldgate.checks.legacy_grading import mark_near_misses

            is_read = reported is None and bool(run.declined or review)
            mark_near_misses(scores, case, run, self.judging, decline_is_read=is_read)
        if run.metadata or run.turns:
            explain_unknown(scores, run)
        return scores

    def declined(self, run: Run) -> bool | None:
        return self._declines.declined(run)

    async def _with_decline_settled(
        self, case: Case, run: Run, judge_context: JudgeContext
    ) -> tuple[Run, Score | None]:
        """A copy, since the recorded run must keep saying only what the target reported.

        Beside it is the review of a decline that was in doubt.
        """
        if run.declined is not None or run.answer is None:
            return run, None
        settled = _copy_of(run)
        settled.declined = self._declines.declined(run)
        is_allowed = case.must_decline or case.may_decline
        matters = settled.declined or is_allowed or self.judging.escalates
        if not (matters and (reading := self._declines.read(run)) and not reading.sure):
            return settled, None
        review = await review_decline(
            self.judging, replace(run, query=run.query or case.query), judge_context
        )
        if review.status == "error":
            settled.declined = is_allowed  # So that the doubt fails no other check.
        elif review is not UNSURE:
            settled.declined = review.status == "pass"
        elif case.must_decline and self._declines.cannot_read(run):
            settled.declined = None
        return settled, review

    async def _stated_scores(
        self, case: Case, run: Run, judge_context: JudgeContext
    ) -> dict[str, Score]:
        scores = {}
        for name, result in expectation_scores(case, run).items():
            if isinstance(result, JudgeRequest):
                result = await self.judging.answer(result, case, run, judge_context)
            scores[name] = result
        return scores

    async def _add_listed(
        self,
        scores: dict[str, Score],
        of_suite: Sequence[BoundCheck],
        case: Case,
        run: Run,
        judge_context: JudgeContext,
    ) -> None:
        found = [self._catalogue.find(spec) for spec in case.checks]
        if problems := [each for each in found if isinstance(each, str)]:
            scores["checks"] = Score("error", reason="; ".join(problems))
        excused = is_excused(case, run)
        if case.checks:  # A metric that the case lists decides, under its own name.
            own = {each.name for each in found if isinstance(each, BoundCheck)}
            of_suite = [each for each in of_suite if each.decides or each.name not in own]
        of_rag: dict[str, JudgeRequest] = {}
        added = []
        checks = [*of_suite, *(each for each in found if isinstance(each, BoundCheck))]
        for position, listed in enumerate(with_unique_names(checks)):
            name = listed.name
            if name in scores:
                if listed.restates_field:
                    continue
                name += f"{LISTING_MARK}listed"
            # The checks of a case that must be declined can only be about the decline.
            about_decline = case.must_decline and position >= len(of_suite)
            added.append(name)
            if excused and listed.positive and not about_decline:
                scores[name] = EXCUSED
            elif isinstance(listed.check, CustomCheck):
                scores[name] = await listed.check(case, run)
            elif isinstance(result := run_safely(listed.check, case, run), Score):
                scores[name] = result
            elif result.check in TARGETS:  # These are judged together, in fewer calls.
                of_rag[name] = result
            else:
                scores[name] = await self.judging.answer(result, case, run, judge_context)
        if of_rag:
            from goldgate.checks.rag import only_measured, rag_scores

            scores |= await rag_scores(self.judging, of_rag, case, run, judge_context)
            scores |= {name: scores.pop(name) for name in added}  # back in the order of listing
            for name in (each.name for each in of_suite if not each.decides):
                scores[name] = only_measured(name, scores[name])

    async def _with_turns(
        self, scores: dict[str, Score], case: Case, run: Run, judge_context: JudgeContext
    ) -> dict[str, Score]:
        runs = run.turns or (run,)
        if len(runs) != len(case.turns):
            return score_without_turns(scores, case, len(runs))
        total_of = cache(lambda name: MEASURES[name].read(run))
        for index, recorded in enumerate(runs):
            turn = turn_as_case(case, index)
            turn_run, review = await self._with_decline_settled(turn, recorded, judge_context)
            of_turn = await self._stated_scores(turn, turn_run, judge_context)
            await self._add_listed(of_turn, (), turn, turn_run, judge_context)
            if index < len(runs) - 1:  # The last turn's ending is the whole run's.
                add_default_ending(of_turn, turn, turn_run)
            if turn_run.declined:
                _blame_refusal(of_turn)
            if review:
                add_review(of_turn, review)
            flag_empty_run(of_turn, turn_run)
            merge_turn(scores, of_turn, index + 1, total_of)
        return scores


def _requests_of(listed: Iterable[BoundCheck | str]) -> list[JudgeRequest]:
    """Less those that only restate a field, which are asked when a case has that field."""
    checks = (each for each in listed if isinstance(each, BoundCheck) and not each.restates_field)
    return [each.request for each in checks if each.request]


def _copy_of(run: Run) -> Run:
    """Several times quicker than `copy.copy`, and nearly every run comes this way."""
    twin = object.__new__(Run)
    list(map(setattr, repeat(twin), _RUN_FIELDS, _run_values(run)))
    return twin


def _blame_refusal(scores: dict[str, Score]) -> None:
    score = scores.get("answer_correctness")
    if score is not None and score.status == "fail":
        scores["answer_correctness"] = replace(score, failure="refusal")


def _decided_by_reward(scores: dict[str, Score], case: Case, run: Run) -> dict[str, Score]:
    beside = {
        name: score if name in HARD_RULES else replace(score, decides=False)
        for name, score in scores.items()
    }
    return beside | {"reward": final_state.reward(case, run)}
