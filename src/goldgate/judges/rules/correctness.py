"""Whether an answer gives what a reference gives, be that a phrase or several paragraphs."""

import math
import re
from collections import Counter
from dataclasses import replace

from goldgate.judges.rules import coefficients
from goldgate.judges.rules.comparison import ParsedText, is_year, rivals
from goldgate.judges.rules.context_conflicts import conflicts
from goldgate.judges.rules.coverage import short_agreement
from goldgate.judges.rules.passages import Passages, words
from goldgate.judges.rules.reference_conflicts import retraction, stance
from goldgate.judges.rules.regression import Assessment, Features
from goldgate.judges.rules.support import THRESHOLD, Support, language_error, listed, quoted
from goldgate.text import fold
from goldgate.text.claims import substance
from goldgate.text.expected_facts import doubt_about
from goldgate.text.language import foreign_language
from goldgate.text.normalize import without_numbering
from goldgate.text.tokens import CURRENCIES, tokens

SHORT_REFERENCE_TERMS = 16
"""With more terms than this, a reference is one of many ways to word a right answer."""
LEAST_RECALL = 0.3
"""An answer with a smaller share of a long reference's terms fails, however apt they are."""
FAIR_LENGTH = 2
"""An answer loses nothing for its length up to this many times the reference's."""
UNSURE = 0.6
"""The confidence of a rule that no labels have measured."""
FOREIGN_PHRASE_TOKENS = 3
CANDIDATES = 4
ADDED_SHARE = 0.65
COPIED_SHARE = 0.9

# Where a reference goes on from its point to a reason, a means or a remark.
_DETAIL = re.compile(
    r"[;(—]|\s[-–]\s|,? (?:because|which|whose|so that|by \w+ing|thanks to)\b"
    r"|, (?:as|since|with|who|where)\b"
)
_ASKS_FOR_MORE = re.compile(
    r"(?i)\b(?:why|how (?!many|much|long|old|far|often|soon)|explain|describe|list|compare|and"
    r"|(?:what|which)(?: \w+)? (?:are|were))\b|\?.*\?"
)
_ASKS_FOR_VALUE = re.compile(r"(?i)^\W*when\b|\bhow (?:many|much|long|old|far|often|soon)\b")


def best_agreement(query: str, answer: str, references: list[str]) -> Support:
    found = []
    for reference in references:
        found.append(agreement(query, answer, reference))
        if found[-1].score == 1:
            break
    return max(found, key=lambda support: support.score)


def agreement(query: str, answer: str, reference: str) -> Support:
    """How far the answer says what the reference says, beyond what the query already said."""
    if fold(answer).split() == fold(reference).split():
        return Support(1.0, "the answer is the reference", settled=True)
    answer = without_echo(query, answer)
    if not answer.strip():
        return Support(0.0, "the answer only repeats the query", settled=True)
    if language := foreign_language(f"{query} {answer}") or _language_of_prose(answer, reference):
        return _in_other_language(query, answer, reference, language)
    asked, said, expected = map(ParsedText.of, (query, answer, reference))
    support = (_with_long if is_long(expected) else _with_short)(asked, said, expected)
    if not support.supported and (point := _main_point(asked, said, expected, support)):
        reason = f"the answer gives the main point, {quoted(point)}, without the details"
        return Support(UNSURE, reason)
    return support


def is_long(expected: ParsedText) -> bool:
    statements = sum(len(each.terms) > 2 for each in expected.sentences)
    return len(expected.terms) > SHORT_REFERENCE_TERMS or statements > 2


def without_echo(query: str, answer: str) -> str:
    """A query that is repeated as a sentence of its own answers nothing."""
    asked = re.findall(r"\w+", query)
    if (
        len(asked) < 3
        or " ".join(asked).lower() not in " ".join(re.findall(r"\w+", answer)).lower()
    ):
        return answer
    echo = r"\W+".join(asked)
    return re.sub(rf"(?im)(?:^|(?<=[.!?:\"“'*])) *{echo}(?:[.?!\"”]+|$)", " ", answer)


def _language_of_prose(*texts: str) -> str | None:
    """The title of a foreign song does not make an answer foreign."""
    prose = (text for text in texts if not ParsedText.of(text).is_phrase)
    return next(filter(None, map(foreign_language, prose)), None)


def _in_other_language(query: str, answer: str, reference: str, language: str) -> Support:
    """A name or a value can be looked for in any language. A statement cannot be compared."""
    expected = tokens(without_numbering(reference))
    if tokens(without_numbering(answer)) == expected:
        return Support(1.0, "the answer is the reference", settled=True)
    doubt = doubt_about(answer, reference, query)
    if len(expected) > FOREIGN_PHRASE_TOKENS or (doubt and not doubt.is_sure):
        raise language_error("the answer or its reference", language)
    does = "states" if doubt is None else "does not state"
    return Support(float(doubt is None), f"the answer {does} {quoted(reference)}", True, UNSURE)


def _with_short(asked: ParsedText, said: ParsedText, expected: ParsedText) -> Support:
    """The rules decide. Of two answers that pass, pasted text must not have the higher score."""
    support = short_agreement(asked.text, said.text, expected.text)
    features = short_features(asked, said, expected, support)
    support = replace(support, confidence=coefficients.SHORT_CONFIDENCE.of(support.score, features))
    if support.supported and not (expected.is_phrase or support.settled):
        passing = Assessment(_overlap(said, expected), True)
        support = replace(support, score=passing.score(coefficients.CORRECTNESS))
        # An answer is usually fuller than a brief reference, so an addition may well be true.
        if addition := _addition(asked, said, expected):
            return replace(support, reason=f"{support.reason}; {addition}", confidence=UNSURE)
    return support


def short_features(
    asked: ParsedText, said: ParsedText, expected: ParsedText, support: Support
) -> Features:
    wanted = expected.wanted(asked)
    return {
        "length": math.log1p(len(said.terms)),
        "exact_terms": sum(term.is_exact for term in wanted) / max(1, len(wanted)),
        "conflict": float(support.settled),
    }


def _with_long(asked: ParsedText, said: ParsedText, expected: ParsedText) -> Support:
    if not any(map(said.has, expected.terms)) and stance(said.text) is None:
        return Support(0.0, f"the answer has nothing of {quoted(expected.text)}")
    assessment, objection = assess(asked, said, expected)
    score = assessment.score(coefficients.CORRECTNESS)
    confidence = coefficients.CORRECTNESS_CONFIDENCE.of(score, assessment.features)
    wanted = expected.wanted(asked)
    missing = sorted((t for t in wanted if not said.has(t)), key=lambda term: not term.is_exact)
    reason = f"the answer has {len(wanted) - len(missing)} of the reference's {len(wanted)} terms"
    reason += f", but not {listed(missing)}" if missing else ""
    if score < THRESHOLD and assessment.features["excess_length"]:
        reason += f"; it is {len(said.text) / len(expected.text):.0f} times as long"
    return Support(score, objection or reason, bool(objection), confidence)


def assess(
    asked: ParsedText, said: ParsedText, expected: ParsedText
) -> tuple[Assessment, str | None]:
    """For a long reference. The text is the objection that fails the answer, if there is one."""
    sides = {stance(said.text), stance(expected.text)}
    objection = (
        (f"the answer goes against {quoted(expected.text)}" if sides == {True, False} else None)
        or retraction(asked, said, expected)
        or _conflict(said, expected)
        or _changed_figure(asked, said, expected)
        or _addition(asked, said, expected)
    )
    features = _overlap(said, expected)
    fails = objection or features["recall"] < LEAST_RECALL
    return Assessment(features, False if fails else None), objection


def _overlap(said: ParsedText, expected: ParsedText) -> Features:
    length = len(words(said.text)) / max(1, len(words(expected.text)))
    recall = sum(map(said.has, expected.terms)) / max(1, len(expected.terms))
    precision = sum(map(expected.has, said.terms)) / max(1, len(said.terms))
    return {
        "recall": recall,
        "f1": 2 * recall * precision / (recall + precision or 1),
        "excess_length": math.log(max(1, length / FAIR_LENGTH)),
    }


def _conflict(said: ParsedText, expected: ParsedText) -> str | None:
    """A sentence restates one of the reference's, with a value or a denial changed."""
    passages = Passages([expected.text])
    for sentence in said.sentences:
        near = [passages.all[at] for at in passages.closest(sentence.keys, CANDIDATES)]
        own = {term.key for term in sentence.terms}
        restates = bool(near) and len(own & near[0].keys) >= COPIED_SHARE * len(own)
        for clause in sentence.clauses:
            for fault in conflicts(clause, sentence, near, expected.scales):
                if fault.decisive and (restates or fault.kind == "value"):
                    return fault.reason.replace("the context", "the reference", 1)
    return None


def _changed_figure(asked: ParsedText, said: ParsedText, expected: ParsedText) -> str | None:
    """A figure of the reference is missing, and a new one counts the same thing in its place."""
    new = [term for term in said.numbers if not (expected.has(term) or asked.has(term))]
    for term in (each for each in expected.numbers if not said.has(each)):
        for other in rivals(term, new, set()):
            alike = (
                term.unit == other.unit if term.readings else term.precedes == other.precedes != ""
            )
            if alike and len(expected.frame(term) & said.frame(other)) > 1:
                return f"the answer has {quoted(other.written)} for {quoted(term.written)}"
    return None


def _addition(asked: ParsedText, said: ParsedText, expected: ParsedText) -> str | None:
    """A claim on another subject, with a price, share or year, or beside a copy of the reference.

    Good answers add remarks too, so any other addition only lowers the score.
    """
    counts = Counter(key for sentence in said.sentences for key in sentence.keys)
    shared = sum(map(expected.has, said.terms))
    for sentence in said.sentences if said.parts[1:] else ():
        own = [term for term in sentence.terms if term.kind != "light"]
        new = [t for t in own if counts[t.key] == 1 and not (expected.has(t) or asked.has(t))]
        if len(new) >= max(2, ADDED_SHARE * len(own)) and substance(sentence.text):
            has_figure = any(is_year(t) or t.unit in (*CURRENCIES, "%") for t in new if t.is_value)
            if has_figure or shared >= COPIED_SHARE * (len(said.terms) - len(sentence.terms)):
                return (
                    f"the answer adds {quoted(sentence.text)}, of which the reference has nothing"
                )
    return None


def _main_point(
    asked: ParsedText, said: ParsedText, expected: ParsedText, whole: Support
) -> str | None:
    """The reference's opening statement, if the query asks for no more and the answer gives it."""
    if expected.is_phrase or _ASKS_FOR_MORE.search(asked.text):
        return None
    first = next((each for each in expected.sentences if each.terms), expected)
    point = ParsedText.of(_DETAIL.split(first.text, maxsplit=1)[0])
    exact = [term for term in point.beyond(asked) if term.is_exact]
    values = [term for term in exact if term.is_value] if _ASKS_FOR_VALUE.search(asked.text) else []
    if is_long(expected) and not any(term.is_value for term in exact):
        return None
    exact = values or exact
    if not exact or not all(map(said.has, exact)) or point.text == expected.text:
        return None
    says_more = any(term.kind != "light" and not asked.has(term) for term in said.beyond(point))
    denied = {term.key for term in said.terms if term.negated}
    if (whole.settled and says_more) or any(t.key in denied and not t.negated for t in exact):
        return None
    found = short_agreement(asked.text, said.text, point.text)
    return point.text if found.supported or (values and not found.settled) else None
