"""A text parsed into terms, and the tests of whether two terms or clauses match or conflict."""

import re
from bisect import bisect_left, bisect_right
from collections import defaultdict
from collections.abc import Iterable, Iterator, Set
from dataclasses import dataclass
from functools import cached_property, lru_cache

from goldgate.text import english, quantities
from goldgate.text.clauses import clauses
from goldgate.text.places import PLACES
from goldgate.text.sentences import sentences
from goldgate.text.terms import Clause, Term, is_among
from goldgate.text.tokens import CURRENCIES

PHRASE_TERMS = 6
SAME_SUBJECT = 0.75
"""Two clauses are about the same thing when one holds this share of the other's terms."""

ROUNDING = 0.05
LOOSE_ROUNDING = 0.1
"""The most that rounding may change a value by, without and with a word like "about"."""

_QUANTITY = re.compile(r"-?(?:0|[1-9]\d{0,14})(?:\.\d{1,20})?")
_COMMON_ENDING = re.compile(
    r"(?:(?<![aiou])s|ing|ly|ed|ion|ment|ery|ity|[ae]nce|al|ure|age|ive|ise|ize)$"
)


@dataclass(frozen=True)
class ParsedText:
    """A query, an answer or a reference, parsed once."""

    text: str
    clauses: tuple[Clause, ...]
    terms: list[Term]
    keys: set[str]
    parts: tuple["ParsedText", ...] = ()

    @staticmethod
    @lru_cache(maxsize=512)
    def of(text: str) -> "ParsedText":
        parts = tuple(_parsed(sentence, clauses(sentence)) for sentence in sentences(text))
        return _parsed(text, tuple(clause for part in parts for clause in part.clauses), parts)

    @property
    def sentences(self) -> tuple["ParsedText", ...]:
        return self.parts or (self,)

    @cached_property
    def is_phrase(self) -> bool:
        """A name, a value or a few words, rather than a statement."""
        has_verb = any(english.AUXILIARIES & clause.small_words for clause in self.clauses)
        is_sentence = self.text.rstrip().endswith((".", "!")) and self.text.count(" ") > 2
        return len(self.terms) <= PHRASE_TERMS and not has_verb and not is_sentence

    @cached_property
    def is_list(self) -> bool:
        return " and " in self.text or self.text.count(",") > 1

    @cached_property
    def numbers(self) -> list[Term]:
        return numeric(self.terms)

    @cached_property
    def scales(self) -> frozenset[float]:
        return quantities.implied_scales(self.text)

    @cached_property
    def _index(self) -> "NumberIndex":
        return NumberIndex(self.numbers)

    def has(self, term: Term) -> bool:
        if term.kind == "number":
            return self._index.states(term)
        return is_among(term, self.keys) or is_abbreviated(term, self.keys)

    def beyond(self, other: "ParsedText") -> list[Term]:
        """The terms of substance that the other lacks."""
        fresh = [term for term in self.terms if not other.has(term)]
        return [term for term in fresh if term.kind != "light"] or fresh

    def wanted(self, asked: "ParsedText") -> list[Term]:
        """What an answer must give: the terms that the query lacks, else all of substance."""
        fresh = [term for term in self.beyond(asked) if term.kind != "light" or self.is_phrase]
        wanted = fresh or [term for term in self.terms if term.kind != "light"] or self.terms
        return list({(term.key, term.unit): term for term in reversed(wanted)}.values())[::-1]

    def frame(self, term: Term) -> set[str]:
        """The other terms of substance in this one's clause."""
        clause = self._clauses[term]
        return {other.key for other in clause.terms if other.kind != "light"} - {term.key}

    @cached_property
    def _clauses(self) -> dict[Term, Clause]:
        return {term: clause for clause in self.clauses for term in clause.terms}

    def name_around(self, term: Term) -> list[Term]:
        """The whole name that a term belongs to; empty if it is no name."""
        return self._names.get(term, [])

    @cached_property
    def _names(self) -> dict[Term, list[Term]]:
        names: list[list[Term]] = []
        for term in self.terms:
            if may_be_name(term):
                if names and term.follows == names[-1][-1].key:
                    names[-1].append(term)
                else:
                    names.append([term])
        return {term: name for name in names for term in name}


def _parsed(text: str, found: tuple[Clause, ...], parts: tuple[ParsedText, ...] = ()) -> ParsedText:
    terms = [term for clause in found for term in clause.terms]
    return ParsedText(text, found, terms, {key for clause in found for key in clause.keys}, parts)


def opposed(first: Clause, second: Clause) -> bool:
    """One denies what the other affirms, or uses its opposite. Doing both cancels out."""
    if first.supposed != second.supposed:
        return False
    denied = first.negative != second.negative
    if denied:
        negative, other = (first, second) if first.negative else (second, first)
        if not _denies(negative, other):
            return False
    return denied != _reversed(first, second)


def _denies(negative: Clause, other: Clause) -> bool:
    scope = [term for term in negative.terms if term.negated]
    scope = [term for term in scope if term.kind != "light"] or scope
    shared = [is_among(term, other.keys) for term in scope]
    return shared[0] and 2 * sum(shared) >= len(shared) - 1


def _reversed(first: Clause, second: Clause) -> bool:
    senses = {(term.key, term.opposite) for term in second.terms}
    own = {(term.key, term.opposite) for term in first.terms}
    flips = sum((key, not way) in senses - own for key, way in own - senses)
    switched = any(
        "off" in one.keys and "off" not in other.keys and "on" in other.small_words
        for one, other in ((first, second), (second, first))
    )
    return (flips + switched) % 2 == 1


def numeric(terms: Iterable[Term]) -> list[Term]:
    """The distinct terms that can state a number."""
    found = (term for term in terms if term.is_value or term.key.isdigit())
    return list({(term.key, term.unit): term for term in found}.values())


def states(term: Term, others: Iterable[Term], scales: Set[float] = frozenset()) -> bool:
    """Whether one of the others is this number: as it is, converted, or rounded to its digits.

    `scales` are what either may be counted in, as a table's figures may be in millions.
    """
    for other in others:
        if other.kind != "number":
            if term.key in (other.key, *other.parts) and not term.readings:
                return True
        elif (value := _in_unit_of(term, other)) == term.key:
            return True
        elif value is not None and (exact := number(value)) is not None:
            factors = [1.0]
            if scales and "%" not in (term.unit, other.unit) and not is_year(other):
                factors += [] if other.step >= 1 else scales
                factors += [] if term.step >= 1 else [1 / scale for scale in scales]
            if any(rounds_to(exact * each, term, rescaled=each != 1) for each in factors):
                return True
    return False


class NumberIndex:
    """A text's numbers by size, so that `states` is tried only on those that are close."""

    def __init__(self, terms: Iterable[Term]) -> None:
        self._by_key: dict[str, list[Term]] = defaultdict(list)
        sized = []
        for term in numeric(terms):
            for key in (term.key, *term.parts, *term.readings):
                self._by_key[key].append(term)
            has_unit = term.kind == "number" and term.readings
            if (value := float(term.key) if has_unit else number(term.key)) is not None:
                sized += [(value * size, term) for size in {1.0, _size_of_unit(term)}]
        sized.sort(key=lambda pair: pair[0])
        self._sizes, self._terms = [size for size, _ in sized], [term for _, term in sized]

    def states(self, term: Term, scales: Set[float] = frozenset()) -> bool:
        same = (other for key in (term.key, *term.readings) for other in self._by_key.get(key, ()))
        return states(term, same, scales) or states(term, self._close_to(term, scales), scales)

    def _close_to(self, term: Term, scales: Set[float]) -> Iterator[Term]:
        if (value := number(term.key)) is None:
            return
        slack = abs(value) * 2 * LOOSE_ROUNDING
        slack = slack if term.approximate else min(slack, max(term.step, 1))
        for scale in {1.0, 100.0, 0.01, *scales, *(1 / each for each in scales)}:
            for factor in {scale, scale * _size_of_unit(term)}:
                start = bisect_left(self._sizes, (value - slack) * factor)
                yield from self._terms[start : bisect_right(self._sizes, (value + slack) * factor)]


def _size_of_unit(term: Term) -> float:
    return quantities.UNITS[term.unit][1] if term.kind == "number" and term.readings else 1.0


@lru_cache(maxsize=8192)
def number(key: str) -> float | None:
    """None for what only looks like a quantity: 007, 1.2.3, or the digits of a card."""
    return float(key) if _QUANTITY.fullmatch(key) else None


def rounds_to(exact: float, term: Term, *, rescaled: bool = False) -> bool:
    """Whether the term may stand for the value. A lone 8, or $20, is meant exactly."""
    if (stated := number(term.key)) is None:
        return False
    gap = abs(exact - stated)
    if gap <= abs(stated) * 1e-12 and gap < 0.5:
        return True
    if gap > abs(exact) * (LOOSE_ROUNDING if term.approximate else ROUNDING):
        return False
    whole, _, decimals = term.key.lstrip("-").partition(".")
    zeros = 0 if decimals else len(whole) - len(whole.rstrip("0"))
    # A figure in millions may be padded to cents, as 8.70 for 8.7.
    step = term.step if term.step >= 1 or (term.step and not rescaled) else 10.0 ** -len(decimals)
    if term.approximate:
        step = max(step, 10.0 ** (zeros - len(decimals)))
    elif not term.step and not decimals:
        is_measured = bool(term.readings) and term.unit not in CURRENCIES
        if len(whole) < (2 if is_measured else 3) and term.unit != "%":
            return False
    return gap <= step / 2 * (1 + 1e-9)


def _in_unit_of(term: Term, other: Term) -> str | None:
    """None if they measure different things."""
    if term.readings and other.readings:
        measure, size = quantities.UNITS[term.unit]
        other_measure, other_size = quantities.UNITS[other.unit]
        if measure != other_measure:
            return None
        return (
            term.key
            if term.readings == other.readings
            else f"{float(other.key) * other_size / size:.12g}"
        )
    if "%" in (term.unit, other.unit) and term.key != other.key:
        share, percent = (other, term) if term.unit == "%" else (term, other)
        if share.key.startswith("0.") and percent.readings and share.key.count(".") == 1:
            return f"{float(other.key) * (100 if other is share else 0.01):.12g}"
    return other.key


def is_abbreviated(term: Term, keys: Set[str]) -> bool:
    """Whether the term is the code of a place that the keys spell out."""
    names = PLACES.get(term.written, ())
    return any(all(english.sense(word)[0] in keys for word in name) for name in names)


def may_be_name(term: Term) -> bool:
    """The first word of a sentence may be, unless it is built like a common word."""
    if term.kind == "word" and term.opens:
        return not _COMMON_ENDING.search(term.written) and not english.is_common(term.key)
    return term.kind == "name"


def rivals(term: Term, others: Iterable[Term], known: Set[str]) -> list[Term]:
    """The terms that could stand in this one's place, other than the known ones."""
    return [other for other in others if _alike(term, other) and not is_among(other, known)]


def _alike(term: Term, other: Term) -> bool:
    if term.family:
        return term.family == other.family
    if not term.is_value:
        return may_be_name(term) and may_be_name(other)
    if term.kind != other.kind:
        return False
    if term.kind == "date":
        return (term.key in quantities.WEEKDAYS) == (other.key in quantities.WEEKDAYS)
    if term.kind == "identifier":
        return term.key[:1] == other.key[:1]
    return term.kind != "number" or (
        is_year(term) == is_year(other) and (not other.unit or _measure(other) == _measure(term))
    )


def in_same_slot(term: Term, other: Term) -> bool:
    """Both touch the same word, as the first names of Jane Smith and John Smith do."""
    touches = term.precedes == other.precedes != "" or term.follows == other.follows != ""
    short, long = sorted((term.written.lower(), other.written.lower()), key=len)
    return touches and not long.startswith(short) and len(short) > 1


def is_year(term: Term) -> bool:
    return len(term.key) == 4 and "1000" <= term.key < "2200" and not term.readings


def _measure(term: Term) -> str:
    measure = quantities.UNITS[term.unit][0] if term.readings else ""
    return "time" if measure == "months" else measure
