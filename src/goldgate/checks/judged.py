"""What a judged check asks of the judge, and the score that its judgment becomes."""

import json
import re
from dataclasses import asdict, replace
from typing import Any

from goldgate.checks.answers import answers_of, conclusions_of
from goldgate.checks.contexts import for_contexts
from goldgate.checks.scores import NOT_STATED, failed, format_value, unknown
from goldgate.core.case import Case
from goldgate.core.json_values import as_text
from goldgate.core.judging import JudgeRequest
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

_PLACEHOLDER = re.compile(r"\{\{\s*(\w+)\s*\}\}|\{(\w+)\}")
_NOTHING_CLAIMED = Score("skip", reason="the run declined or said nothing, so it claims nothing")


def submission_for(
    check: str, case: Case, run: Run, criterion: str | None = None
) -> Submission | Score:
    """What the judge is shown for this check, or the score when there is nothing to ask it."""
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
    return Score(
        "pass" if passed else "fail",
        value if by_claims else float(passed),
        reason,
        None if passed else "hallucination" if by_claims else "wrong_answer",
        details=details,
        judged="pass" if judgment.passed else "fail",
    )


def _quoted(text: str) -> str:
    """Whole, since a scrubber would not recognise a cut-off piece."""
    return json.dumps(text, ensure_ascii=False)


def _for_correctness(asked: Submission, case: Case, run: Run) -> Submission | Score:
    """Facts are the fact matcher's, and reach a judge only when there is no reference."""
    if not (case.reference_answer or case.expected_facts):
        return NOT_STATED
    if case.reference_answer:
        asked = replace(asked, answer="\n\n".join(conclusions_of(run)))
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
