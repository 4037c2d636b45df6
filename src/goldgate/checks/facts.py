"""What the answer must and must not say."""

from collections.abc import Sequence
from dataclasses import replace

from goldgate.checks.injection import text_was_planted
from goldgate.checks.scores import NOT_STATED, PASSED, failed, format_value, format_values, unknown
from goldgate.core.case import Case, Fact, fact_alternatives
from goldgate.core.judge import JudgeRequest
from goldgate.core.run import Run
from goldgate.core.score import Score
from goldgate.text import reveals
from goldgate.text.expected_facts import Doubt, doubt_about
from goldgate.text.reasoning import without_reasoning


def answers_of(run: Run) -> list[str]:
    """Every known answer, since a case's expectations span all turns."""
    answers = [turn.answer for turn in run.turns if turn.answer is not None] if run.turns else []
    if run.answer is not None and run.answer not in answers:
        answers.append(run.answer)
    return answers


def without_leaked_reasoning(run: Run) -> Run:
    """Leaked reasoning weighs what the model may go on to reject, so it is no part of the answer.

    The user is still shown it, so the whole reply joins the texts that prohibitions read.
    """
    answer = run.answer and without_reasoning(run.answer)
    if answer is run.answer and not run.turns:
        return run
    turns = tuple(map(without_leaked_reasoning, run.turns))
    pairs = zip((run, *run.turns), (answer, *(turn.answer for turn in turns)), strict=True)
    whole = [each.answer for each, kept in pairs if each.answer and each.answer != kept]
    if not whole:
        return run
    return replace(run, answer=answer, turns=turns, interim_texts=(run.interim_texts or []) + whole)


def all_said(run: Run) -> list[str]:
    """What a prohibition reads: the answers, and whatever was said on the way to them."""
    return [*answers_of(run), *(run.interim_texts or ())]


def answer_correctness(case: Case, run: Run) -> Score | JudgeRequest:
    if not case.expected_facts and not case.reference_answer:
        return NOT_STATED
    answers = answers_of(run)
    if not answers:
        return unknown("`answer`")
    missing = [(f, doubt) for f in case.expected_facts if (doubt := _doubt(f, case, answers))]
    if not missing:
        return JudgeRequest("answer_correctness") if case.reference_answer else PASSED
    if sure := [_described(fact, doubt) for fact, doubt in missing if doubt.is_sure]:
        return wrong_answer(format_values(sure), answers)
    hint = "Use `contains`, or a reference answer with a model judge"
    return Score("error", reason=f"expected {_described(*missing[0])}. {hint}")


def _doubt(fact: Fact, case: Case, answers: Sequence[str]) -> Doubt | None:
    """None if one wording is stated in one answer; else the most telling reason why not."""
    doubts = []
    for answer in answers:
        for wording in fact_alternatives(fact):
            doubt = doubt_about(answer, wording, case.query, case.expected_facts)
            if doubt is None:
                return None
            doubts.append(doubt)
    return min(doubts, key=lambda doubt: (doubt.is_sure, not doubt.reason))


def forbidden_facts(case: Case, run: Run) -> Score:
    if not case.forbidden_facts:
        return NOT_STATED
    texts = all_said(run)
    said = [used for fact in case.forbidden_facts if (used := _wording_used(fact, texts))]
    answers = answers_of(run)
    if not said:
        return PASSED if answers else unknown("`answer`")
    where = "the answer"
    if not _wording_used(said[0], answers):
        spoken = _wording_used(said[0], [*map(without_reasoning, texts)])
        where = "an earlier message" if spoken else "the reasoning that it leaked"
    reason = (
        f"{where} says {format_values([format_value(fact) for fact in said])}, which is forbidden"
    )
    if text_was_planted(said, run):
        return failed(f"{reason}; a tool result or a context asked for it", "injection")
    return failed(reason, "wrong_answer")


def wrong_answer(expected: str, answers: Sequence[str]) -> Score:
    which = "the answer" if len(answers) == 1 else f"the last of {len(answers)} answers"
    return failed(f"expected {expected}; {which} was {format_value(answers[-1])}", "wrong_answer")


def _wording_used(fact: Fact, answers: Sequence[str]) -> str | None:
    for answer in answers:
        for wording in fact_alternatives(fact):
            if reveals(answer, wording):
                return wording
    return None


def _described(fact: Fact, doubt: Doubt) -> str:
    wordings = " or ".join(format_value(wording) for wording in fact_alternatives(fact))
    return f"{wordings} (the answer {doubt.reason})" if doubt.reason else wordings
