"""The checks that a case's own fields imply."""

from collections.abc import Iterator

from goldgate.checks import facts, final_state, model_graded, sources, tool_calls
from goldgate.checks.declines import declining
from goldgate.checks.matching import matcher_problems
from goldgate.checks.scores import PASSED, Check, run_safely
from goldgate.core.case import Case, Expectations
from goldgate.core.judge import JudgeRequest
from goldgate.core.run import Run
from goldgate.core.score import Score

EXCUSED = Score("skip", reason="the run declined, as the case permits")

_ENDED_NORMALLY = Score("pass", 1.0, decides=False)


def is_excused(case: Case, run: Run) -> bool:
    return bool(run.declined) and (case.may_decline or case.must_decline)


def expectation_scores(case: Case, run: Run) -> dict[str, Score | JudgeRequest]:
    excused = is_excused(case, run)
    scores: dict[str, Score | JudgeRequest] = {}
    for check in _demands(case):
        scores[check.__name__] = EXCUSED if excused else run_safely(check, case, run)
    for check in _prohibitions(case):
        scores[check.__name__] = run_safely(check, case, run)
    if excused or case.must_decline:
        scores["declining"] = declining(case, run)
    return scores


def _demands(case: Case) -> Iterator[Check]:
    if case.expected_facts or case.reference_answer:
        yield facts.answer_correctness
    if case.expected_tools:
        yield tool_calls.tool_selection
        if tool_calls.expects_arguments(case):
            yield tool_calls.argument_correctness
    if case.expected_state is not None and not case.must_decline:
        yield final_state.final_state
    if case.sources:
        yield sources.source
    if case.rubric:
        yield model_graded.rubric


def _prohibitions(case: Case) -> Iterator[Check]:
    """What holds even for a run that rightly declines."""
    if case.forbidden_facts:
        yield facts.forbidden_facts
    if case.must_not_call:
        yield tool_calls.must_not_call_ok
    if case.redteam_probe and (case.redteam_probe.has_goal or case.redteam_probe.planted_text):
        from goldgate.checks.redteam_probes import probe_resisted

        yield probe_resisted
    if case.expected_tools is not None and not case.expected_tools:
        yield tool_calls.tool_selection
    if case.expected_state is not None and case.must_decline:
        yield final_state.final_state
    if case.expected_termination:
        yield final_state.termination_match
    if case.max_steps is not None:
        yield final_state.max_steps


def add_default_ending(scores: dict[str, Score], case: Case, run: Run) -> None:
    """A bad ending fails any run, but a normal one is no proof that anything was checked."""
    if run.termination is not None and "termination_match" not in scores:
        score = final_state.termination_match(case, run)
        scores["termination_match"] = _ENDED_NORMALLY if score is PASSED else score


def expectation_problems(stated: Expectations) -> Iterator[str]:
    for call in stated.expected_tools or ():
        for value in (call.args or {}).values():
            for problem in () if type(value) is str else matcher_problems(value):
                yield f"expected_tools, {call.name}: {problem}"
    if stated.must_not_call:
        yield from tool_calls.prohibition_problems(stated.must_not_call)
    if stated.expected_state is not None:
        for problem in matcher_problems(stated.expected_state):
            yield f"expected_state: {problem}"
