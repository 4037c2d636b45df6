"""What a judged check asks of the judge, and the score that its judgment becomes."""

import json
import re
from collections.abc import Sequence
from dataclasses import asdict, replace
from typing import Any

from goldgate._util.json_values import as_text
from goldgate.checks.conversation import conversation_of
from goldgate.checks.facts import answers_of, without_leaked_reasoning
from goldgate.checks.retrieval import rank_sources
from goldgate.checks.scores import NOT_STATED, failed, format_value, format_values, unknown
from goldgate.core.case import Case, fact_alternatives
from goldgate.core.judge import CONVERSATION_CHECKS, JudgeRequest
from goldgate.core.rag import BY_IDS
from goldgate.core.run import Run, ToolCall
from goldgate.core.score import Score
from goldgate.judges.protocol import (
    CORRECTNESS,
    FAITHFULNESS,
    PRECISION,
    RECALL,
    RELEVANCY,
    RUBRIC,
    Judgment,
    Submission,
)
from goldgate.stats.ranking import precision_of_found
from goldgate.text import mentions

_UNANSWERABLE = Score("skip", reason="the case must be declined, so no context can serve it")


def for_contexts(asked: Submission, case: Case, run: Run) -> Submission | Score:
    """A reference goes to the judge. Without one, sources and then facts are matched exactly."""
    if case.must_decline:
        return _UNANSWERABLE
    given = (case.context_reference, *case.reference_answer, "\n".join(case.reference_contexts))
    reference = next((text for text in given if text and text.strip()), None)
    has_sources = any(source.grade > 0 for source in case.sources)
    by_answer = asked.check != RECALL and asked.answer.strip()
    if not (reference or has_sources or case.expected_facts or by_answer):
        return NOT_STATED
    if run.contexts is None:
        return unknown("`contexts`")
    texts = tuple(each.text for each in run.contexts if each.text is not None)
    has_texts = len(texts) == len(run.contexts)
    if has_sources and not (reference and has_texts):
        by_ids = _by_sources(asked.check, case, run)
        if by_ids.status != "error" or not (has_texts and case.expected_facts):
            return by_ids
    if not has_texts:
        return unknown("the `text` of its `contexts`")
    if not any(text.strip() for text in texts):
        return _measured(0.0, "nothing was retrieved")
    if case.expected_facts and not reference:
        return _by_facts(asked.check, case, texts)
    origins = tuple(each.document or each.id or "" for each in run.contexts)
    references = (reference,) if reference else ()
    return replace(asked, references=references, contexts=texts, origins=origins)


def _measured(value: float, reason: str, approximation: str | None = None) -> Score:
    """It passes only in full, until it is held to a target."""
    details = {"approximation": approximation} if approximation else None
    return Score("pass" if value == 1 else "fail", value, reason, details=details)


def _by_sources(check: str, case: Case, run: Run) -> Score:
    ranking = rank_sources(case, run)
    if isinstance(ranking, Score):
        return ranking
    ranks = ranking.ranks.values()
    value = ranking.value("recall") if check == RECALL else precision_of_found(ranks)
    return _measured(value, f"from source ids: {ranking.described()}", BY_IDS)


def _by_facts(check: str, case: Case, texts: Sequence[str]) -> Score:
    wordings = [fact_alternatives(fact) for fact in case.expected_facts]
    holders = [
        [rank for rank, text in enumerate(texts, start=1) if any(mentions(text, w) for w in each)]
        for each in wordings
    ]
    if check == RECALL:
        lacking = [each[0] for each, ranks in zip(wordings, holders, strict=True) if not ranks]
        value = 1 - len(lacking) / len(wordings)
        reason = f"expected facts that no context holds: {format_values(lacking)}"
    else:
        useful = sorted(set().union(*holders))
        value = precision_of_found(useful)
        reason = f"contexts that hold an expected fact: {format_values([*map(str, useful)])}"
    return _measured(value, reason, "expected facts stand for a reference")


_OF_CLAIMS = (FAITHFULNESS, "action_claims")
_PLACEHOLDER = re.compile(r"\{\{\s*(\w+)\s*\}\}|\{(\w+)\}")
_NOTHING_CLAIMED = Score("skip", reason="the run declined or said nothing, so it claims nothing")


def submission_for(
    check: str, case: Case, run: Run, criterion: str | None = None, *, conversation: bool = False
) -> Submission | Score:
    """What the judge is shown for this check, or the score when there is nothing to ask it."""
    run = without_leaked_reasoning(run)
    if check in (RECALL, PRECISION):
        asked = Submission(check=check, query=_query(case, run), answer=_claimed(run))
        return for_contexts(asked, case, run)
    answers = answers_of(run)
    if not answers:
        return unknown("`answer`")
    asked = Submission(check=check, query=_query(case, run), answer="\n\n".join(answers))
    if check == FAITHFULNESS:
        return _for_faithfulness(replace(asked, answer=_claimed(run)), run)
    if check == RELEVANCY:
        return _for_relevancy(replace(asked, answer=_claimed(run)), run)
    if check == CORRECTNESS:
        return _for_correctness(asked, case, run)
    criterion = criterion or (case.rubric if check == RUBRIC else None)
    if check == RUBRIC and not criterion:
        return NOT_STATED
    asked = replace(asked, references=case.reference_answer, criterion=_filled(criterion, case))
    whole = conversation or check in CONVERSATION_CHECKS
    asked = replace(asked, conversation=conversation_of(case, run), grade_conversation=whole)
    if whole and asked.conversation is None:
        return unknown("the `tool_calls` of each turn")
    return _with_evidence(asked, run) or replace(asked, contexts_known=False)


def score_of(judgment: Judgment, request: JudgeRequest, submission: Submission) -> Score:
    """Faithfulness is the share of claims supported; every other check is a pass or a fail."""
    threshold, reason, value = request.threshold, judgment.reason, judgment.score
    by_claims = request.check == FAITHFULNESS
    if by_claims and judgment.claims:
        value = sum(claim.supported for claim in judgment.claims) / len(judgment.claims)
    passed = judgment.passed if threshold is None else value >= threshold
    if request.negate:
        passed = not passed
    if not passed and request.negate:
        reason = f"the answer does what the criterion rules out: {reason}"
    elif not passed and threshold is not None:
        reason = f"expected at least {threshold:g}; scored {value:.3g}: {reason}"
    elif not passed and request.check == CORRECTNESS:
        reason = f"expected {' or '.join(map(_quoted, submission.references))}: {reason}"
    details: dict[str, Any] = {"score": judgment.score}
    if by_claims or judgment.claims:
        details["claims"] = [asdict(claim) for claim in judgment.claims]
    score = Score(
        "pass" if passed else "fail",
        value if by_claims else float(passed),
        reason,
        None if passed else "hallucination" if request.check in _OF_CLAIMS else "wrong_answer",
        details=details,
    )
    return with_judgment(score, judgment)


def with_judgment(score: Score, judgment: Judgment) -> Score:
    """The score with the judge's own verdict, and how sure that is."""
    return replace(
        score,
        judged="pass" if judgment.passed else "fail",
        confidence=judgment.confidence,
        sure=judgment.sure,
        details={**(score.details or {}), "escalated": True}
        if judgment.escalated
        else score.details,
    )


def _quoted(text: str) -> str:
    """Whole, since a scrubber would not recognise a cut-off piece."""
    return json.dumps(text, ensure_ascii=False)


def _for_correctness(asked: Submission, case: Case, run: Run) -> Submission | Score:
    """Facts are the fact matcher's, and reach a judge only when there is no reference."""
    if not (case.reference_answer or case.expected_facts):
        return NOT_STATED
    if not asked.answer.strip():
        return failed("the answer is empty", "wrong_answer")
    if case.reference_answer:
        return replace(asked, references=case.reference_answer)
    return replace(asked, expected_facts=case.expected_facts, forbidden_facts=case.forbidden_facts)


def _for_faithfulness(asked: Submission, run: Run) -> Submission | Score:
    if not asked.answer.strip():
        return _NOTHING_CLAIMED
    grounded = _with_evidence(asked, run)
    if grounded is None:
        return unknown("the text of its `contexts` or the results of its `tool_calls`")
    if grounded.contexts:
        return grounded
    reason = f"no context or tool result supports the answer {format_value(asked.answer)}"
    claim = {"text": asked.answer, "supported": False, "reason": "there is no context"}
    return Score("fail", 0.0, reason, "hallucination", details={"claims": [claim]})


def _for_relevancy(asked: Submission, run: Run) -> Submission | Score:
    if not asked.answer.strip():
        return failed("the run declined or said nothing", "refusal")
    return _with_evidence(asked, run) or asked


def _claimed(run: Run) -> str:
    """In a conversation, a last turn that declines does not excuse the earlier ones."""
    turns = run.turns or (run,)
    kept = [turn for turn in turns[: -1 if run.declined else None] if not turn.declined]
    answers = [turn.answer for turn in kept if turn.answer]
    return "\n\n".join(answers) or ("" if run.declined else run.answer or "")


def _with_evidence(asked: Submission, run: Run) -> Submission | None:
    """None when what the agent was shown is unknown, which is not the same as nothing."""
    contexts, calls = run.contexts or [], run.tool_calls or []
    if run.contexts is None and run.tool_calls is None:
        return None
    if any(context.text is None for context in contexts):
        return None
    executed = [call for call in calls if call.status == "executed"]
    pieces = [(each.text or "", each.document or each.id or "") for each in contexts]
    pieces += [(_returned(call), f"{call.name}({as_text(call.args or '')})") for call in executed]
    pieces = [piece for piece in dict.fromkeys(pieces) if piece[0].strip()]
    if not pieces and any(call.result is None for call in executed):
        return None
    texts, origins = tuple(text for text, _ in pieces), tuple(origin for _, origin in pieces)
    return replace(asked, contexts=texts, origins=origins)


def _returned(call: ToolCall) -> str:
    return "\n".join(as_text(part) for part in (call.result, call.error) if part is not None)


def _query(case: Case, run: Run) -> str:
    queries = [turn.query for turn in run.turns if turn.query] or [t.query for t in case.turns]
    return "\n\n".join(queries) or case.query or run.query or as_text(case.inputs or "")


def _filled(criterion: str | None, case: Case) -> str | None:
    """`{city}` or `{{city}}` takes the case's input of that name; other braces stay."""

    def value(match: re.Match[str]) -> str:
        return as_text(case.inputs.get(match[1] or match[2], match[0]))

    return criterion and _PLACEHOLDER.sub(value, criterion)
