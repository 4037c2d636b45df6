"""Whether an answer gives what a reference gives, be that a phrase or several paragraphs."""

import math
import re
from collections import Counter, defaultdict
from collections.abc import Iterator
from dataclasses import replace
from functools import lru_cache
from itertools import chain, dropwhile

from goldgate.judges.rules import coefficients
from goldgate.judges.rules.alignment import reversals, substitutions
from goldgate.judges.rules.comparison import ParsedText, in_same_slot, is_year, rivals
from goldgate.judges.rules.context_conflicts import Fault, conflicts
from goldgate.judges.rules.coverage import short_agreement
from goldgate.judges.rules.evidence import is_general
from goldgate.judges.rules.passages import Passage, Passages, words
from goldgate.judges.rules.rearrangement import rearrangements
from goldgate.judges.rules.reference_conflicts import retraction, stance
from goldgate.judges.rules.regression import Assessment, Features
from goldgate.judges.rules.support import THRESHOLD, UNSURE, Support, language_error, listed, quoted
from goldgate.text import fold
from goldgate.text.claims import substance
from goldgate.text.expected_facts import doubt_about, without_reported_query
from goldgate.text.language import foreign_language
from goldgate.text.normalize import without_numbering
from goldgate.text.terms import Term
from goldgate.text.tokens import CURRENCIES, tokens

SHORT_REFERENCE_TERMS = 16
"""With more terms than this, a reference is one of many ways to word a right answer."""
LEAST_RECALL = 0.3
"""An answer with a smaller share of a long reference's terms fails, however apt they are."""
FAIR_LENGTH = 2
"""An answer loses nothing for its length up to this many times the reference's."""
FOREIGN_PHRASE_TOKENS = 3
CANDIDATES = 4
ADDED_SHARE = 0.65
COPIED_SHARE = 0.9

# Where a reference goes on from its point to a reason, a means or a remark.
_DETAIL = re.compile(
    r"[;(—]|\s[-–]\s|,? (?:because|which|whose|so that|by \w+ing|thanks to)\b"
    r"|, (?:as|since|with|who|where|usually|typically|normally)\b"
)
_ASKS_FOR_MORE = re.compile(
    r"(?i)\b(?:why|how (?!many|much|long|old|far|often|soon)|explain|describe|list|compare|and"
    r"|(?:what|which)(?: \w+)? (?:are|were))\b|\?.*\?"
)
_SWEEPING = re.compile(r"(?i)\b(?:all|any|every\w*|always|anyone|both)\b")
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
    answer = without_echo(query, without_reported_query(answer, query))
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
    if not support.supported:
        return support
    if support.settled:
        return support.with_doubt(_doubt(asked, said, expected) if expected.terms else None)
    # An answer is usually fuller than a brief reference, so an addition may well be true.
    if expected.is_phrase:
        priced = (
            sentence
            for sentence, new in _new_sentences(asked, said, expected)
            if any(term.unit in (*CURRENCIES, "%") for term in new if term.is_value)
        )
        doubt = next(map(_adds, priced), None) or _other_word(said, expected)
        return support.with_doubt(doubt or _added_clause(asked, said, expected))
    # The confidence was fitted to phrases, and says little of a statement that is given in part.
    if support.score < 1:
        support = replace(support, confidence=min(UNSURE, support.confidence or UNSURE))
    passing = Assessment(_overlap(said, expected), True)
    support = replace(support, score=passing.score(coefficients.CORRECTNESS))
    return support.with_doubt(_doubt(asked, said, expected) or _added_clause(asked, said, expected))


def _added_clause(asked: ParsedText, said: ParsedText, expected: ParsedText) -> str | None:
    """What follows a figure may undo it, as in "93 units, but they were all sold"."""
    figures = {term.key for term in expected.numbers if not (is_year(term) or asked.has(term))}
    for sentence in said.sentences if figures else ():
        rest = list(dropwhile(lambda clause: figures.isdisjoint(clause.keys), sentence.clauses))
        later = (term for clause in rest[1:] for term in clause.terms if not is_general(term))
        if new := [term for term in later if not (expected.has(term) or asked.has(term))]:
            return f"it goes on with {listed(new)}"
    return None


def _other_word(said: ParsedText, expected: ParsedText) -> str | None:
    """Such as "30 minutes before dinner" for "30 minutes before breakfast"."""
    lost = (term for term in expected.terms if term.kind == "word" and not said.has(term))
    for term in lost if expected.numbers else ():
        for other in said.terms:
            if other.kind == "word" and in_same_slot(term, other) and not expected.has(other):
                return f"it has {quoted(other.written)} for {quoted(term.written)}"
    return None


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
    support = Support(score, objection or reason, bool(objection), confidence)
    return support.with_doubt(_doubt(asked, said, expected)) if support.supported else support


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
        or next((each.reason for each in _changes(asked, said, expected) if each.decisive), None)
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


@lru_cache(maxsize=1)
def _closest_passages(answer: str, reference: str) -> list[tuple[ParsedText, list[Passage]]]:
    passages = Passages([reference])
    return [
        (sentence, [passages.all[at] for at in passages.closest(sentence.keys, CANDIDATES)])
        for sentence in ParsedText.of(answer).sentences
    ]


def _conflict(said: ParsedText, expected: ParsedText) -> str | None:
    """A sentence restates one of the reference's, with a value or a denial changed."""
    for sentence, near in _closest_passages(said.text, expected.text):
        own = {term.key for term in sentence.terms}
        restates = bool(near) and len(own & near[0].keys) >= COPIED_SHARE * len(own)
        for clause in sentence.clauses:
            for fault in conflicts(clause, sentence, near, expected.scales):
                if fault.decisive and (restates or fault.kind == "value"):
                    return fault.reason.replace("the context", "the reference", 1)
    return None


def _changes(asked: ParsedText, said: ParsedText, expected: ParsedText) -> Iterator[Fault]:
    def is_new(term: Term) -> bool:
        return not (expected.has(term) or asked.has(term))

    for sentence, near in _closest_passages(said.text, expected.text):
        for fault in (*reversals(sentence, near), *rearrangements(sentence, near)):
            yield fault._replace(reason=fault.reason.replace("the context", "the reference", 1))
        yield from substitutions(sentence, near, said, is_new)


def _doubt(asked: ParsedText, said: ParsedText, expected: ParsedText) -> str | None:
    """What may be a contradiction or a lie, though it may as well be a paraphrase or true."""
    changed = (fault.reason for fault in _changes(asked, said, expected))
    added = (_adds(sentence) for sentence, _ in _new_sentences(asked, said, expected))
    return next(chain(changed, added, _rewordings(asked, said, expected)), None)


def _rewordings(asked: ParsedText, said: ParsedText, expected: ParsedText) -> Iterator[str]:
    """Rules cannot tell whether other words mean the same, as "rare" and "seldom" do."""
    for sentence, near in _closest_passages(said.text, expected.text):
        new = [t for t in sentence.terms if t.kind != "light" and not expected.has(t)]
        if not (claim := substance(sentence.text)):
            continue
        held = [t for t in sentence.terms if t.kind != "light" and expected.has(t)]
        if not near or all(map(asked.has, held)) or len(held) == 1:
            if any(not (is_general(term) or asked.has(term)) for term in new):
                yield _adds(sentence)
            continue
        merged = (each for each in near[1:] if 2 * len(each.keys & sentence.keys) > len(each.keys))
        retold = (term for each in (near[0], *merged) for term in each.terms)
        lost = [term for term in retold if term.kind != "light" and not said.has(term)]
        new = [term for term in new if not asked.has(term) or len(lost) == 1 == len(new)]
        sweeping = [w for w in _SWEEPING.findall(claim) if not _SWEEPING.search(near[0].text)]
        if lost and (new or sweeping):
            yield f"it has {listed(new) or quoted(sweeping[0])}, and not {listed(lost)}"


def _changed_figure(asked: ParsedText, said: ParsedText, expected: ParsedText) -> str | None:
    """A figure of the reference is missing, and a new one counts the same thing in its place."""
    new = [term for term in said.numbers if not (expected.has(term) or asked.has(term))]
    by_unit, by_next_term = defaultdict(list), defaultdict(list)
    for other in new:
        by_unit[other.unit].append(other)
        by_next_term[other.precedes or None].append(other)
    for term in (each for each in expected.numbers if not said.has(each)):
        alike = by_unit[term.unit] if term.readings else by_next_term[term.precedes]
        for other in rivals(term, alike, set()):
            if len(expected.frame(term) & said.frame(other)) > 1:
                return f"the answer has {quoted(other.written)} for {quoted(term.written)}"
    return None


def _addition(asked: ParsedText, said: ParsedText, expected: ParsedText) -> str | None:
    """A claim on another subject, with a price, share or year, or beside a copy of the reference.

    Good answers add remarks too, so any other addition only lowers the score.
    """
    shared = sum(map(expected.has, said.terms))
    for sentence, new in _new_sentences(asked, said, expected):
        has_figure = any(is_year(t) or t.unit in (*CURRENCIES, "%") for t in new if t.is_value)
        if has_figure or shared >= COPIED_SHARE * (len(said.terms) - len(sentence.terms)):
            return _adds(sentence)
    return None


def _adds(sentence: ParsedText) -> str:
    return f"the answer adds {quoted(sentence.text)}, of which the reference has nothing"


def _new_sentences(
    asked: ParsedText, said: ParsedText, expected: ParsedText
) -> Iterator[tuple[ParsedText, list[Term]]]:
    """Each claim that is mostly in terms found nowhere else, with those terms."""
    counts = Counter(key for sentence in said.sentences for key in sentence.keys)
    for sentence in said.sentences if said.parts[1:] else ():
        own = [term for term in sentence.terms if term.kind != "light"]
        new = [t for t in own if counts[t.key] == 1 and not (expected.has(t) or asked.has(t))]
        if len(new) >= max(2, ADDED_SHARE * len(own)) and substance(sentence.text):
            yield sentence, new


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
    # A bare figure is the whole answer, and a point without one must be given in full.
    if len(said.terms) == 1 and not is_year(said.terms[0]):
        values = [term for term in exact if term.is_value]
    exact = values or exact or point.beyond(asked)
    if not exact or not all(map(said.has, exact)) or point.text == expected.text:
        return None
    says_more = any(term.kind != "light" and not asked.has(term) for term in said.beyond(point))
    denied = {term.key for term in said.terms if term.negated}
    if (whole.settled and says_more) or any(t.key in denied and not t.negated for t in exact):
        return None
    found = short_agreement(asked.text, said.text, point.text)
    return point.text if found.supported or (values and not found.settled) else None
