"""What the context metrics compare the contexts with, and their values where no judge is needed."""

from collections.abc import Sequence
from dataclasses import replace

from goldgate.checks.ranking import rank_sources
from goldgate.checks.scores import NOT_STATED, format_values, unknown
from goldgate.core.case import Case, fact_alternatives
from goldgate.core.run import Run
from goldgate.core.score import Score
from goldgate.judges.protocol import RECALL, Submission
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
    return _measured(value, ranking.described(), "source ids stand for a reference")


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
