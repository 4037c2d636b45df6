"""Results as a data set for Amazon Bedrock Evaluations, with the responses already made."""

import json
from collections.abc import Iterable
from typing import Any

from goldgate._util.phrasing import pluralize
from goldgate.core.case import Case
from goldgate.core.run import Run
from goldgate.recordings.recorded_run import RecordedRun
from goldgate.report.formats import ReportFormat, ReportInput

SOURCE = "goldgate"
"""The name by which an evaluation job must refer to these responses."""
MOST_PROMPTS = 1000

_Row = dict[str, Any]


def bedrock_dataset(stored: Iterable[RecordedRun]) -> tuple[str, list[str]]:
    """JSON Lines, a line for each planned run, and warnings. A job takes one layout of line."""
    planned = sorted(
        (
            (each.outcome.attempt, each.case, each.run)
            for each in stored
            if each.case and each.outcome and each.outcome.phase == "planned"
        ),
        key=lambda each: (each[1].id, each[0]),
    )
    pairs = [(case, run) for _, case, run in planned if not run.error and _prompt(case, run)]
    answered = [(case, run) for case, run in pairs if _last(run).answer is not None]
    pairs = answered or [(case, run) for case, run in pairs if _passages(run) is not None]
    found = [_passages(run) for _, run in pairs]
    # An agent that seldom retrieves would look unfaithful on all of its other answers.
    retrieves = not answered or sum(map(bool, found)) >= len(found) / 2
    is_rag = retrieves and None not in found
    rows = (_rag_row(*pair) if is_rag else _model_row(*pair) for pair in pairs)
    warnings = []
    if left_out := len(planned) - len(pairs):
        warnings.append(
            f"the Bedrock data set leaves out {pluralize(left_out, 'run')} with an error, or "
            "without a query or a reply to grade"
        )
    if retrieves and not is_rag:
        warnings.append("the Bedrock data set holds no contexts, as some runs lack their text")
    if len(pairs) > MOST_PROMPTS:
        warnings.append(
            f"the Bedrock data set has {len(pairs):,} lines, and a job takes {MOST_PROMPTS:,}; "
            f"cut it with `split -l {MOST_PROMPTS}`"
        )
    return "".join(json.dumps(row) + "\n" for row in rows), warnings


def _model_row(case: Case, run: Run) -> _Row:
    row: _Row = {"prompt": _prompt(case, run), "category": case.group}
    if reference := _reference(case):
        row["referenceResponse"] = reference
    return row | {"modelResponses": [{"response": _last(run).answer, "modelIdentifier": SOURCE}]}


def _rag_row(case: Case, run: Run) -> _Row:
    turn: _Row = {"prompt": _content(_prompt(case, run))}
    if reference := _reference(case):
        turn["referenceResponses"] = [_content(reference)]
    found, answer = {"retrievalResults": _passages(run)}, _last(run).answer
    if answer is None:
        output: _Row = {"retrievedResults": found}
    else:
        output = {"text": answer, "retrievedPassages": found}
    return {"conversationTurns": [turn | {"output": {"knowledgeBaseIdentifier": SOURCE, **output}}]}


def _content(text: str) -> _Row:
    return {"content": [{"text": text}]}


def _last(run: Run) -> Run:
    return run.turns[-1] if run.turns else run


def _prompt(case: Case, run: Run) -> str:
    """A conversation's last answer is graded, in the light of all that came before it."""
    if not run.turns:
        return run.query or case.query
    earlier = [f"User: {turn.query}\nAssistant: {turn.answer or ''}" for turn in run.turns[:-1]]
    return "\n".join([*earlier, f"User: {run.turns[-1].query}"])


def _reference(case: Case) -> str | None:
    of_last_turn = case.turns[-1].reference_answer if case.turns else ()
    return next(iter(of_last_turn or case.reference_answer), None)


def _passages(run: Run) -> list[_Row] | None:
    """None unless all that was retrieved is known: a part would understate the support."""
    if run.contexts is None or any(context.text is None for context in run.contexts):
        return None
    return [
        {"content": {"text": context.text}}
        | ({"name": name} if (name := context.id or context.document) else {})
        for context in run.contexts
    ]


def _render(given: ReportInput) -> str:
    dataset, warnings = bedrock_dataset(given.runs())
    given.verdict.warnings += warnings
    return dataset


FORMAT = ReportFormat(_render, adds_warnings=True)
