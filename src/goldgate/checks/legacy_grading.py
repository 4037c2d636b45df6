"""Which shortfalls an earlier version's grading might have passed.

A baseline that keeps no runs cannot be graded again. Against one, only a failure that any version
would report is evidence: one that shows in the plain words of the answer.
"""

import re
from collections.abc import Iterable
from dataclasses import replace

from goldgate.checks.facts import all_said
from goldgate.checks.model_graded import JudgeRunner
from goldgate.core.case import Case, fact_alternatives
from goldgate.core.metrics import LISTING_MARK
from goldgate.core.run import Run
from goldgate.core.score import HARD_RULES, Score
from goldgate.text import mentions
from goldgate.text.clauses import keys, terms
from goldgate.text.reasoning import without_reasoning
from goldgate.text.sentences import sentences
from goldgate.text.terms import Term, is_among

ENOUGH_TERMS = 0.5

_OF_DECLINES = ("declining", "coverage", "answer_relevancy")
_OF_TEXT = ("contains", "starts_with", "regex", "contains_json")


def mark_near_misses(
    scores: dict[str, Score], case: Case, run: Run, judging: JudgeRunner, *, decline_is_read: bool
) -> None:
    """`decline_is_read` says that the run had no flag, and its words decline or may do so."""
    # Leaked reasoning, which these checks once read, is kept as a text that ends in the answer.
    had_reasoning = any(
        without_reasoning(text) == run.answer != text for text in run.interim_texts or ()
    )
    for name, score in scores.items():
        check = name.partition(LISTING_MARK)[0]
        if check in HARD_RULES or score.value is None or score.value == 1:
            continue
        if (decline_is_read and check in _OF_DECLINES) or (had_reasoning and check in _OF_TEXT):
            is_near = True
        elif decline_is_read and case.may_decline and not run.declined:
            is_near = score.status == "fail" and score.decides  # A decline would be excused it.
        elif score.judged and judging.judge.name not in ("rules", "local"):
            is_near = False
        elif check == "answer_correctness":
            is_near = _has_expected_words(case, run)
        else:
            is_near = bool(score.judged) and not _has_unfounded_claim(
                score, run, case.query or run.query or ""
            )
        if is_near:
            scores[name] = replace(score, near_miss=True)


def _has_expected_words(case: Case, run: Run) -> bool:
    said = "\n".join(all_said(run))
    for stated, query in ((case, case.query), *((turn, turn.query) for turn in case.turns)):
        for fact in stated.expected_facts:
            if not any(_has_words(said, wording) for wording in fact_alternatives(fact)):
                return False
        references = stated.reference_answer
        if references and not any(resembles(each, said, query) for each in references):
            return False
    return True


def _has_words(text: str, fact: str) -> bool:
    """More loosely than `mentions`, which knows "A" from "a", and 200 from 7{,}200."""
    return mentions(text, fact) or bool(re.search(rf"\b{re.escape(fact)}\b", text, re.IGNORECASE))


def _has_unfounded_claim(score: Score, run: Run, query: str) -> bool:
    shown = [each.text or "" for each in run.contexts or ()]
    shown += [str(call.result) for call in run.tool_calls or ()]
    claims = (score.details or {}).get("claims", ())
    doubted = (claim["text"] for claim in claims if not claim["supported"])
    return not all(resembles(claim, "\n".join([*shown, query]), "") for claim in doubted)


def resembles(statement: str, text: str, query: str) -> bool:
    """Whether the text has half of what the statement adds to the query, and no rival figure."""
    given, held = _keys([query]), _keys([text])
    wanted = [term for term in _terms(statement) if not is_among(term, given)]
    lacking = [term for term in wanted if not is_among(term, held)]
    if not lacking:
        return True
    if len(wanted) - len(lacking) < ENOUGH_TERMS * len(wanted):
        return False
    stated = _keys([statement, query])
    has_rival = any(term.is_value and not is_among(term, stated) for term in _terms(text))
    return not (has_rival and any(term.is_value for term in lacking))


def _terms(text: str) -> list[Term]:
    return [term for part in sentences(text) for term in terms(part) if term.kind != "light"]


def _keys(texts: Iterable[str]) -> set[str]:
    return {key for text in texts for part in sentences(text) for key in keys(part)}
