"""Changes that keep nearly all of a source's terms: another pairing, order or qualifier.

Word overlap cannot see these, and gives such an answer its highest score. Most may also be a
paraphrase, so they only make a pass unsure.
"""

import re
from collections.abc import Iterator, Sequence
from itertools import pairwise

from goldgate.judges.rules.comparison import SAME_SUBJECT, ParsedText
from goldgate.judges.rules.context_conflicts import NEGATION, Fault, conflicts
from goldgate.judges.rules.passages import Passage
from goldgate.judges.rules.support import listed, quoted
from goldgate.text import english
from goldgate.text.terms import Clause, Term, is_among

FEW_TERMS = 2
"""Clauses that differ by more terms than this are not compared place by place."""

_BOUND = re.compile(
    r"(?i)\b(?:(?P<upper>up to|at most|no more than|a maximum of)"
    r"|at least|no (?:less|fewer) than|a minimum of) \W{0,3}(?P<figure>\d+(?:[.,]\d+)*)"
)
# Each pair reverses or widens a statement, in words too small to be terms.
_QUALIFIERS = [
    (re.compile(rf"(?i)\b(?:{one})\b"), re.compile(rf"(?i)\b(?:{other})\b"))
    for one, other in (
        ("if|when|provided", "unless|except|regardless"),
        ("only|some|certain|sometimes", "all|both|every|always|everyone|anyone"),
        ("may|might|can|could", "must"),
        (r"\d+ (?:business|working) days", r"\d+ (?:calendar )?days"),
    )
]
_LINK = re.compile(
    r"\b(from|to|and|or|except|including)(?= (?:(?:for|an?|the|your) )*[*`]*(\w{3,}))",
    re.IGNORECASE,
)
_OPPOSITE_LINKS = ({"from", "to"}, {"and", "or"}, {"except", "including"})


def rearrangements(claim: ParsedText, near: Sequence[Passage]) -> Iterator[Fault]:
    """`near` are the passages closest to the claim, the closest first."""
    prose = [passage for passage in near if not passage.is_record]
    if not prose:
        return
    own = {term.key for term in claim.terms if term.kind != "light"}
    if len(own & prose[0].keys) >= max(2, SAME_SUBJECT * min(len(own), len(prose[0].keys))):
        yield from reversed_bounds(claim.text, prose[0].text)
        yield from _qualifiers(claim.text, prose[0].text)
        yield from _links(claim.text, prose[0].text)
    if "|" in claim.text and sum(term.is_value for term in claim.terms) == 1:
        # The cells of a table's row are clauses, and only together say whose value it is.
        row = Clause(claim.terms, claim.keys)
        if not any(clause.negative for clause in claim.clauses):
            found = conflicts(row, claim, prose, frozenset())
            yield from (fault._replace(decisive=False) for fault in found if fault.kind == "value")
    known = set().union(*(passage.keys for passage in prose))
    for clause in claim.clauses:
        if not (closest := _closest_clauses(clause, prose)):
            continue
        if all(_is_replaced(clause, other, known, claim) for other, _ in closest):
            other = closest[0][0]
            new, old = listed(_only_in(clause, other)), listed(_only_in(other, clause))
            yield Fault("name", f"the answer has {new} for {old}", False)
        elif all(_is_reversed(clause, claim.text, other, text) for other, text in closest):
            yield Fault("name", f"the context has another order: {quoted(closest[0][1])}", False)


def _closest_clauses(clause: Clause, near: Sequence[Passage]) -> list[tuple[Clause, str]]:
    """Those that share the most with it, if that is half of either, each with its sentence."""
    ranked = [
        (shared, other, passage)
        for passage in near
        for other in passage.clauses
        if (shared := len(clause.substance & other.keys))
    ]
    most = max((shared for shared, _, _ in ranked), default=0)
    return [
        (other, passage.text)
        for shared, other, passage in ranked
        if shared == most and 2 * shared >= min(len(clause.substance), len(other.substance))
    ]


def _only_in(clause: Clause, other: Clause) -> list[Term]:
    return [term for term in _of_substance(clause) if not is_among(term, other.keys)]


def _of_substance(clause: Clause) -> list[Term]:
    return [term for term in clause.terms if term.kind != "light"]


def _is_replaced(clause: Clause, other: Clause, known: set[str], claim: ParsedText) -> bool:
    """The clauses are the same but for a term or two, in the same place."""
    new, old = _only_in(clause, other), _only_in(other, clause)
    if max(len(new), len(old)) > FEW_TERMS:
        return False
    mine, theirs = _places(clause, new), _places(other, old)
    places = set(mine.values()) & set(theirs.values())
    # A term that belongs somewhere else is seldom a synonym.
    moved = {place for term, place in theirs.items() if term.key in claim.keys}
    moved |= {place for term, place in mine.items() if term.key in known}
    is_copy = len(new) == len(old) == 1 and len(clause.substance) > 1
    is_specific = english.GENERAL_STEMS.isdisjoint(term.key for term in new)
    return bool(places & moved or (places and is_copy and is_specific))


def _places(clause: Clause, odd: list[Term]) -> dict[Term, tuple[str, str]]:
    """The shared terms on each side of each odd one. An end of the clause is empty."""
    found: dict[Term, tuple[str, str]] = {}
    before, waiting, skipped = "", [], set(odd)
    for term in _of_substance(clause):
        if term in skipped:
            waiting.append(term)
        else:
            found |= dict.fromkeys(waiting, (before, term.key))
            before, waiting = term.key, []
    return found | dict.fromkeys(waiting, (before, ""))


def _is_reversed(clause: Clause, sentence: str, other: Clause, source: str) -> bool:
    """Who does what to whom: the sides of a verb are exchanged, or else its voice is."""
    mine, theirs = (
        [term for term in _of_substance(one) if term.key in two.substance]
        for one, two in ((clause, other), (other, clause))
    )
    order = {term.key: at for at, term in enumerate(theirs)}
    if len(order) < len(theirs) or len(clause.substance ^ other.substance) > FEW_TERMS:
        return False
    for (before, middle), (_, after) in pairwise(pairwise(mine)):
        at = order[middle.key]
        first, last = order[before.key] - at, order[after.key] - at
        if middle.kind == "word" and first * last < 0:
            is_passive = f"{middle.written} by " in sentence
            if (first > 0) == (is_passive == (f"{theirs[at].written} by " in source)):
                return not (after.is_value and before.kind == "word")
    return False


def reversed_bounds(sentence: str, source: str) -> Iterator[Fault]:
    """Such as "at least 5 days" for "up to 5 days"."""
    given = [*_BOUND.finditer(source)]
    for own in _BOUND.finditer(sentence) if given else ():
        same = [each for each in given if each["figure"] == own["figure"]]
        if same and all(bool(each["upper"]) != bool(own["upper"]) for each in same):
            is_plain = not NEGATION.search(_BOUND.sub("", f"{sentence} {source}"))
            yield Fault(
                "value", f"the answer has {quoted(own[0])} for {quoted(same[0][0])}", is_plain
            )


def _qualifiers(sentence: str, source: str) -> Iterator[Fault]:
    for pair in _QUALIFIERS:
        for one, other in (pair, pair[::-1]):
            new, old = one.search(sentence), other.search(source)
            if new and old and not one.search(source) and not other.search(sentence):
                yield Fault(
                    "denial", f"the answer has {quoted(new[0])} for {quoted(old[0])}", False
                )


def _links(sentence: str, source: str) -> Iterator[Fault]:
    """Such as "to Leeds" for "from Leeds"."""
    mine, theirs = (set(_LINK.findall(text.lower())) for text in (sentence, source))
    old_links = {word: link for link, word in sorted(theirs - mine)}
    for link, word in sorted(mine - theirs):
        if {link, old := old_links.get(word)} in _OPPOSITE_LINKS:
            yield Fault("denial", f'the answer has "{link}" for "{old}" before "{word}"', False)
