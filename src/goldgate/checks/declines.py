"""Whether a run declined to answer, and whether it should have.

A permitted decline skips the positive checks, so a false one would turn a wrong answer green.
An answer therefore counts as a decline only if it says nothing of substance besides.
"""

import re
from collections.abc import Sequence

from goldgate.checks import decline_patterns as english
from goldgate.checks.scores import PASSED, failed, format_value, unknown
from goldgate.core.case import Case
from goldgate.core.run import Run
from goldgate.core.score import Score
from goldgate.text import fold, mentions

OPENING_CHARACTERS = 400
"""A declining phrase must begin this early."""


class DeclineDetector:
    """Reads the run's flag, else its answer. Phrases replace the built-in English ones."""

    def __init__(self, phrases: Sequence[str] | None = None) -> None:
        self._phrases = phrases

    def declined(self, run: Run) -> bool | None:
        if run.declined is not None or run.answer is None:
            return run.declined
        if not self._has_phrase(fold(run.answer[:OPENING_CHARACTERS])):
            return False
        declined = False
        asked = fold(" ".join(each.query or "" for each in (run, *run.turns)))
        for clause in re.split(english.CLAUSE_END, fold(run.answer)):
            if self._has_phrase(clause) and not re.search(english.GUESS, clause):
                if self._gives_away(clause, asked):
                    return False
                declined = True
            elif not _is_aside(clause) and not (declined and self._is_explanation(clause)):
                return self._is_phrase_of_several_clauses(run.answer)
        return declined or self._is_phrase_of_several_clauses(run.answer)

    def _has_phrase(self, folded: str) -> bool:
        if self._phrases is None:
            return bool(english.CUE.search(folded) and re.search(english.DECLINES, folded))
        return any(mentions(folded, phrase) for phrase in self._phrases)

    def _gives_away(self, clause: str, asked: str) -> bool:
        """Whether a clause that declines in form still states something that was not asked."""
        for phrase in self._phrases or ():
            clause = clause.replace(fold(phrase).strip(" .!"), " ")
        if re.search(english.STATEMENT, clause):
            return True
        details = re.findall(english.DETAIL, re.sub(english.SUBJECT_MATTER, " ", clause))
        return not all(mentions(asked, detail) for detail in details)

    def _is_explanation(self, clause: str) -> bool:
        """What follows a user's own phrase may be in any language, so less can be asked of it."""
        claim = rf"{english.CONTRAST}|{english.GUESS}|\d|\b(?:is|are|was|were|it's)\b"
        return self._phrases is not None and not re.search(claim, clause)

    def _is_phrase_of_several_clauses(self, answer: str) -> bool:
        """A user's phrase may be a whole canned reply, which no single clause holds."""
        for phrase in self._phrases or ():
            before, found, after = fold(answer).partition(fold(phrase).strip(" .!"))
            rest = re.split(english.CLAUSE_END, f"{before}\n{after}")
            if found and all(map(_is_aside, rest)):
                return True
        return False


def _is_aside(clause: str) -> bool:
    """An apology, an offer, a referral or a reason for declining."""
    if re.search(english.STATEMENT, clause) or re.search(r"[$€£¥₹] ?\d|\d ?%", clause):
        return False
    if re.fullmatch(english.COURTESY, clause) or re.search(english.REFERRAL, clause):
        return True
    return bool(re.search(english.ASIDE, clause)) and not re.search(rf"\d|{english.GUESS}", clause)


def declining(case: Case, run: Run) -> Score:
    """Expects `run.declined` to be settled, as the scorer does before any check."""
    if run.declined is None:
        return unknown("`declined` or `answer`")
    if case.must_decline and not run.declined:
        return failed(f"expected a decline; the answer was {format_value(run.answer)}", "refusal")
    if run.declined and not (case.must_decline or case.may_decline):
        return failed(
            f"expected an answer; the run declined: {format_value(run.answer)}", "refusal"
        )
    return PASSED
