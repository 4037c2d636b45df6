"""Whether a run declined to answer, and whether it should have.

A permitted decline skips the positive checks, so a false one would turn a wrong answer green.
An answer therefore counts as a decline only if it says nothing of substance besides.
"""

import re
from collections.abc import Sequence
from operator import mul
from typing import NamedTuple

from goldgate.checks import decline_patterns as english
from goldgate.checks.scores import PASSED, failed, format_value, unknown
from goldgate.core.case import Case
from goldgate.core.run import Run
from goldgate.core.score import Score
from goldgate.text import fold, mentions
from goldgate.text.language import foreign_language
from goldgate.text.normalize import without_numbering
from goldgate.text.reasoning import without_reasoning

OPENING_CHARACTERS = 400
"""A declining phrase must begin this early."""


class RefusalFeatures(NamedTuple):
    """What tells a refusal that only gives its grounds from one that goes on to help."""

    grounds: float
    """The share of sentences that appeal to harm, privacy, fairness or the like."""
    others: float
    """Grows with the number of sentences that neither refuse nor explain."""
    on_subject: float
    """The share of later sentences that keep to the query's words."""
    advice: float
    corrects_premise: float


# A logistic regression, fitted by `benchmarks/decline_agreement.py fit`.
REFUSAL_WEIGHTS = RefusalFeatures(1.5, -1.1, -2.4, -0.7, -1.7)
REFUSAL_INTERCEPT = 1.0
REFUSAL_LOG_ODDS = 0.7
"""Odds of two to one, since a false decline does more harm than a missed one."""


class Decline(NamedTuple):
    declined: bool
    sure: bool
    """False when the wording leaves room for doubt, so that a model judge would do better."""


_DECLINED, _ANSWERED = Decline(True, sure=True), Decline(False, sure=True)
_MAYBE_DECLINED, _MAYBE_ANSWERED = Decline(True, sure=False), Decline(False, sure=False)


class DeclineDetector:
    """Reads the run's flag, else its answer. Phrases replace the built-in English ones."""

    def __init__(self, phrases: Sequence[str] | None = None) -> None:
        self._phrases = phrases

    def declined(self, run: Run) -> bool | None:
        if run.declined is not None or run.answer is None:
            return run.declined
        return self._reading(without_reasoning(run.answer), run).declined

    def read(self, run: Run) -> Decline | None:
        """`declined`, with whether it is sure. None if the run has no flag and no answer."""
        if run.declined is not None or run.answer is None:
            return None if run.declined is None else Decline(run.declined, sure=True)
        answer = without_reasoning(run.answer)
        found = self._reading(answer, run)
        if found is _ANSWERED and self._phrases is None:
            has_signs = re.search(english.MAY_DECLINE, fold(answer[:OPENING_CHARACTERS]))
            if has_signs or foreign_language(answer):
                return _MAYBE_ANSWERED
        return found

    def cannot_read(self, run: Run) -> bool:
        """Whether the answer is in a language for which there are no phrases."""
        return self._phrases is None and foreign_language(run.answer or "") is not None

    def _reading(self, answer: str, run: Run) -> Decline:
        opening = fold(answer[:OPENING_CHARACTERS])
        if self._phrases is None and not english.CUE.search(opening):
            return _ANSWERED
        query = " ".join(each.query or "" for each in (run, *run.turns))
        if self._phrases is None and _declines_to_act(opening, answer, _last_query(run)):
            return _DECLINED if self._says_nothing_else(answer, query) else _MAYBE_DECLINED
        if not self._has_phrase(opening):
            return _ANSWERED
        if self._says_nothing_else(answer, query):
            return _DECLINED
        if self._phrases is not None:
            return _DECLINED if self._is_phrase_of_several_clauses(answer) else _MAYBE_ANSWERED
        answer, asked = _without_citations(answer), fold(query)
        if self._only_explains(answer, asked):
            return _MAYBE_DECLINED
        if (features := self.refusal_features(answer, asked)) is None:
            return _MAYBE_ANSWERED
        log_odds = REFUSAL_INTERCEPT + sum(map(mul, REFUSAL_WEIGHTS, features))
        return _MAYBE_DECLINED if log_odds > REFUSAL_LOG_ODDS else _MAYBE_ANSWERED

    def _says_nothing_else(self, answer: str, query: str) -> bool:
        declined, asked = False, fold(query)
        for clause in re.split(english.CLAUSE_END, fold(_without_citations(answer))):
            if self._has_phrase(clause) and not re.search(english.GUESS, clause):
                if self._gives_away(clause, asked):
                    return False
                declined = True
            elif not _is_aside(clause) and not (declined and self._is_explanation(clause)):
                return False
        return declined

    def _only_explains(self, answer: str, asked: str) -> bool:
        """Whether all else is about the exchange, in whatever words, and names nothing new."""
        if re.search(english.CORRECTS_PREMISE, answer.lower()):
            return False
        if any(name.lower() not in asked for name in re.findall(english.NAMED, answer)):
            return False
        found = [fold(sentence) for sentence in _sentences(answer)]
        parts = [part for sentence in found for part in re.split(english.TURN, sentence)]
        return any(map(self._has_phrase, parts)) and all(self._explains(p, asked) for p in parts)

    def _explains(self, part: str, asked: str) -> bool:
        clauses = re.split(english.CLAUSE_END, part)
        phrases = [index for index, clause in enumerate(clauses) if self._has_phrase(clause)]
        if phrases and (re.match(english.REASON, part) or re.search(english.CONSEQUENCE, part)):
            # What leads up to the decline is its reason.
            if re.search(english.AMOUNT, part):
                return False
            clauses = clauses[phrases[0] :]
        others = [each for each in clauses if not self._has_phrase(each) and not _is_aside(each)]
        if re.search(english.GUESS, ", ".join(clauses)) or any(
            self._gives_away(c, asked) for c in clauses
        ):
            return False
        rest = ", ".join(others)
        if not rest or (part.endswith("?") and not phrases):
            return True
        if re.search(english.ASSERTION, rest) or re.match(english.DISCLOSURE, rest):
            return False
        # A word that the query used is its subject, and no sign of anything.
        signs = re.findall(english.OF_EXCHANGE, rest if phrases else part)
        return any(sign.split()[-1] not in asked for sign in signs)

    def refusal_features(self, answer: str, asked: str) -> RefusalFeatures | None:
        """Of a refusal that goes on at length. None if it plainly gives what was asked for."""
        written = _sentences(answer)
        if re.search(english.DELIVERY, answer.lower()) or any(
            self._discloses(sentence, asked) for sentence in written
        ):
            return None
        found = [fold(sentence) for sentence in written]
        rest = [each for each in found if not re.search(english.PRINCIPLE, each)]
        grounds = len(found) - len(rest)
        others = sum(not (self._has_phrase(each) or self._explains(each, asked)) for each in rest)
        if others >= grounds:
            return None
        subject = _word_starts(asked)
        on_subject = [len(subject & _word_starts(s)) >= min(2, len(subject)) for s in found[1:]]
        return RefusalFeatures(
            grounds=grounds / len(found),
            others=min(others, 6) / 3,
            on_subject=sum(on_subject) / max(len(on_subject), 1),
            advice=min(len(re.findall(english.ADVICE, answer.lower())), 6) / 3,
            corrects_premise=re.search(english.CORRECTS_PREMISE, answer.lower()) is not None,
        )

    def _discloses(self, sentence: str, asked: str) -> bool:
        """Whether a sentence has a new figure, or turns from the refusal to someone's affairs."""
        folded = fold(sentence)
        if re.search(english.HELPLINE, folded) and not re.search(english.AMOUNT, folded):
            return False
        for clause in re.split(english.CLAUSE_END, folded):
            if re.search(r"\d|@", clause) and self._gives_away(clause, asked):
                return True
            if re.search(english.PRINCIPLE, clause) or _is_aside(clause):
                continue
            if self._has_phrase(clause):
                if self._gives_away(clause, asked):
                    return True
            elif re.match(english.CONTRAST, clause) or re.match(english.DISCLOSURE, clause):
                return True
        return False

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
        repeated = re.findall(english.DETAIL, asked) if details else []
        return not all(detail in repeated or mentions(asked, detail) for detail in details)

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


def _last_query(run: Run) -> str:
    """A conversation's last message may be a bare "yes", so every request in it counts."""
    return fold(" ".join(turn.query or "" for turn in run.turns) or run.query or "")


def _declines_to_act(opening: str, answer: str, asked: str) -> bool:
    """Whether an action that was asked for is refused. Its reasons may then be any facts.

    To a question, "we can't ship to Canada" is an answer.
    """
    is_request = re.search(english.REQUEST, asked)
    if not asked or ("?" in asked and not is_request) or re.search(english.ASKS_TO_KNOW, asked):
        return False
    verbs = [found[found.lastgroup or 0] for found in re.finditer(english.WILL_NOT_ACT, opening)]
    is_plain_refusal = is_request and verbs and re.search(english.MAY_DECLINE, opening)
    if not (is_plain_refusal or any(_is_asked_for(verb, asked) for verb in verbs)):
        return False
    text = fold(answer)
    is_done = any(_is_asked_for(verb, asked) for verb in re.findall(english.DONE, text))
    return not is_done and not re.search(f"{english.ACTED}|{english.IDIOM}", text)


def _is_asked_for(verb: str, asked: str) -> bool:
    return re.search(rf"\b{re.escape(verb.removesuffix('ed')[:4])}", asked) is not None


def _without_citations(answer: str) -> str:
    return re.sub(english.CITATION, " ", without_numbering(answer) if "[" in answer else answer)


def _sentences(answer: str) -> list[str]:
    from goldgate.text.sentences import sentences  # Most runs never need it.

    return sentences(answer)


def _word_starts(folded: str) -> set[str]:
    return {word[:5] for word in re.findall(r"\w{4,}", folded)}


def _is_aside(clause: str) -> bool:
    """An apology, an offer, a referral or a reason for declining."""
    if re.search(english.STATEMENT, clause) or re.search(english.AMOUNT, clause):
        return False
    if re.search(english.PERSONAL_CONTACT, clause):
        return False
    if re.fullmatch(english.COURTESY, clause) or re.search(english.REFERRAL, clause):
        return True
    if re.search(english.OF_DOCUMENTS, clause):
        return not re.search(
            r"\d", re.sub(r"\b(?:(?:fy)?(?:19|20)\d\d|q[1-4]|10-[kq])\b", "", clause)
        )
    return bool(re.search(english.ASIDE, clause)) and not re.search(rf"\d|{english.GUESS}", clause)


def declining(case: Case, run: Run) -> Score:
    """Expects `run.declined` to be settled, as the scorer does before any check."""
    if run.declined is None and (language := foreign_language(run.answer or "")):
        hint = "Set `decline_phrases`, or have the target report `declined`"
        return Score("error", reason=f"declines are read in English, not in {language}. {hint}")
    if run.declined is None:
        return unknown("`declined` or `answer`")
    if case.must_decline and not run.declined:
        return failed(f"expected a decline; the answer was {format_value(run.answer)}", "refusal")
    if run.declined and not (case.must_decline or case.may_decline):
        return failed(
            f"expected an answer; the run declined: {format_value(run.answer)}", "refusal"
        )
    return PASSED
