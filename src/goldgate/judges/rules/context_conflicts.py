"""What the closest passages hold against one clause of a claim."""

import re
from collections.abc import Iterator, Sequence, Set
from typing import Literal, NamedTuple

from goldgate.judges.rules import comparison
from goldgate.judges.rules.comparison import SAME_SUBJECT, ParsedText
from goldgate.judges.rules.passages import Flag, Passage
from goldgate.judges.rules.support import quoted
from goldgate.text.terms import Clause, Term, is_among

LONG_CLAUSE_TERMS = 4
"""Fewer terms in common may be chance, unless the whole claim restates the passage."""
FIELD_TERMS = 4
"""A field with more terms than this is loose text, too vague to hold against a claim."""


NEGATION = re.compile(
    r"n['’]t\b|\b(?:no|not|never|(?-i:none|^None)|neither|cannot|without|nothing|nobody|lack\w*|avoid\w*"
    r"|prevent\w*|instead|rather|unless|unable|fail\w*|refus\w+)\b",
    re.IGNORECASE,
)


class Fault(NamedTuple):
    kind: Literal[
        "field", "denial", "value", "name", "invented value", "invented name", "no context"
    ]
    reason: str
    decisive: bool = True
    """It fails the answer alone. Any other only lowers the score."""


def conflicts(
    clause: Clause, claim: ParsedText, near: Sequence[Passage], scales: Set[float]
) -> Iterator[Fault]:
    said = claim.keys
    yield from _from_flags(clause, said, near)
    yield from _from_denials(clause, claim, near)
    foresees = not clause.small_words.isdisjoint(("will", "should", "would", "can", "may", "be"))
    if not clause.negative and not clause.supposed:
        for term in clause.terms:
            if term.is_value or comparison.may_be_name(term) or (term.family and not foresees):
                yield from _from_rivals(term, clause, claim, near, scales)


def _from_flags(clause: Clause, said: Set[str], near: Sequence[Passage]) -> Iterator[Fault]:
    by_name: dict[frozenset[str], list[tuple[int, Flag]]] = {}
    for passage in near:
        for flag in passage.flags:
            if flag.keys <= clause.keys and "0" not in clause.keys:
                by_name.setdefault(flag.keys, []).append((_fit(said, passage), flag))
    for name, ranked in by_name.items():
        if any(name < other for other in by_name):
            continue
        best = max(fit for fit, _ in ranked)
        if any(each.is_record and name <= each.keys and _fit(said, each) > best for each in near):
            continue
        flags = [flag for fit, flag in ranked if fit == best]
        reversals = sum(term.opposite for term in clause.terms if term.key in name)
        affirmed = (clause.negative + reversals) % 2 == 0
        if all(flag.value is None for flag in flags):
            if not any(name <= passage.keys for passage in near if not passage.is_record):
                yield Fault("field", f"the field {quoted(flags[0].name)} is null")
        elif all(flag.value != affirmed for flag in flags):
            yield Fault("field", f"it goes against the field {quoted(flags[0].name)}")


def _fit(said: Set[str], passage: Passage) -> int:
    return len(said & passage.keys) + len(said & passage.around)


def _from_denials(clause: Clause, claim: ParsedText, near: Sequence[Passage]) -> Iterator[Fault]:
    ranked = [
        ((fit, len(claim.keys & passage.keys)), opposes, passage)
        for passage in near
        for fit, opposes in _comparisons(clause, passage)
    ]
    best = max((fit for fit, _, _ in ranked), default=None)
    closest = [(opposes, passage) for fit, opposes, passage in ranked if fit == best]
    if closest and all(opposes for opposes, _ in closest):
        passage = closest[0][1]
        reason = f"the context says {quoted(passage.text)}"
        yield Fault("denial", reason, _is_plain_denial(clause, claim, passage, near))


def _is_plain_denial(
    clause: Clause, claim: ParsedText, passage: Passage, near: Sequence[Passage]
) -> bool:
    """Two sentences may place a denial differently and still agree, as "avoid" and "do not" do."""
    if passage.is_record:
        return True
    if passage.text.rstrip("\"'” ").endswith("?") or clause.supposed:
        return False
    own, fit = clause.substance, len(claim.keys & passage.keys)
    if any(own <= other.keys and len(claim.keys & other.keys) > fit for other in near):
        return False
    if len(own & passage.keys) < LONG_CLAUSE_TERMS and not _restates(claim, passage):
        return False
    denials = [len(NEGATION.findall(text)) for text in (claim.text, passage.text)]
    if sum(denials) % 2:
        return True
    if any(denials):
        return {term.key for term in claim.terms} == {term.key for term in passage.terms}
    # Only an opposite is left, which must stand where its counterpart does.
    senses = {(term.key, term.opposite) for term in passage.terms}
    return any(
        (term.key, term.opposite) not in senses
        and term.key == other.key
        and (term.precedes == other.precedes or term.follows == other.follows)
        for term in clause.terms
        for other in passage.terms
    )


def _restates(claim: ParsedText, passage: Passage) -> bool:
    own = set().union(*(clause.substance for clause in claim.clauses))
    return len(own & passage.keys) >= SAME_SUBJECT * len(own)


def _comparisons(clause: Clause, passage: Passage) -> Iterator[tuple[int, bool]]:
    """For each part of the passage on the same subject: the terms shared, and if it is opposed."""
    own = clause.substance
    if passage.is_record:
        fields = [
            other
            for other in passage.clauses
            if own & other.keys and len(other.substance) <= FIELD_TERMS
            if not any(flag.keys <= other.keys for flag in passage.flags)
        ]
        if fields and 2 * len(own & passage.keys) >= len(own):
            yield len(own & passage.keys), any(comparison.opposed(clause, each) for each in fields)
        return
    for other in passage.clauses:
        shared = len(own & other.keys)
        holds_all = shared == len(other.substance) and 2 * shared >= len(own)
        if (
            shared > 1 and (holds_all or shared >= SAME_SUBJECT * len(own))
        ) or own == other.substance:
            yield shared, comparison.opposed(clause, other)


def _from_rivals(
    term: Term, clause: Clause, claim: ParsedText, near: Sequence[Passage], scales: Set[float]
) -> Iterator[Fault]:
    """The term occurs somewhere, but what the clause says of it is said of another."""
    frame = clause.substance - {term.key}
    scopes = [(passage, *scope) for passage in near for scope in _scopes(passage)]
    holding = [wide for _, terms, _, wide in scopes if _holds(term, terms, scales)]
    held = max((len(frame & wide) for wide in holding), default=0)
    for passage, terms, narrow, _ in scopes:
        fit = len(frame & narrow)
        if fit > held and fit >= (SAME_SUBJECT if term.is_value else 1) * len(frame):
            rivals = comparison.rivals(term, terms, clause.keys if term.is_value else claim.keys)
            for other in sorted(
                rivals, key=lambda other: frame.isdisjoint(_neighbours(other, terms)[:1])
            ):
                if _takes_place(term, clause, other, terms, fit):
                    reason = f"the context has {quoted(other.written)}, not {quoted(term.written)}"
                    is_plain = _is_plain_swap(term, frame & narrow, claim, passage)
                    yield Fault("value" if term.is_value else "name", reason, is_plain)
                    return


def _is_plain_swap(term: Term, shared: Set[str], claim: ParsedText, passage: Passage) -> bool:
    """Long names share words, and a clause or two may be alike by chance."""
    rest = {each.key for each in claim.terms if each.kind != "light"} - {term.key}
    restates = len(rest & (passage.keys | passage.around)) >= SAME_SUBJECT * len(rest)
    if term.is_value or term.family:
        return restates or len(shared) > 2
    name = claim.name_around(term)
    return restates and not any(is_among(part, passage.keys) for part in name)


def _scopes(passage: Passage) -> Iterator[tuple[list[Term], set[str], set[str]]]:
    """Terms that belong together, with their keys, and with those of what they may refer to."""
    if passage.is_record:
        yield passage.terms, passage.keys, passage.keys | passage.around
        return
    # Clauses with no value of their own lend their words: "For returns, allow 5 days".
    lent = [each.keys for each in passage.clauses if not any(t.is_value for t in each.terms)]
    for clause in passage.clauses:
        wide = clause.keys.union(*lent)
        yield clause.terms, clause.keys, wide | passage.around if clause.refers_back else wide


def _holds(term: Term, terms: list[Term], scales: Set[float]) -> bool:
    if term.kind == "number":
        return comparison.states(term, terms, scales)
    return any(is_among(term, {other.key, *other.readings, *other.parts}) for other in terms)


def _takes_place(term: Term, clause: Clause, other: Term, terms: list[Term], fit: int) -> bool:
    if term.kind == "number" and not term.readings and not comparison.is_year(term):
        return term.precedes == other.precedes != "" or (
            fit > 1 and (term.written != "one" or fit == len(clause.substance) - 1)
        )
    if term.is_value or term.family:
        return True
    if clause.keys & {other.follows, other.precedes} and not comparison.in_same_slot(term, other):
        return False
    return fit > 1 and any(
        mine == theirs != ""
        for mine, theirs in zip(
            _neighbours(term, clause.terms), _neighbours(other, terms), strict=True
        )
    )


def _neighbours(term: Term, terms: list[Term]) -> tuple[str, str]:
    row = [each for each in terms if each.kind != "light" or each is term]
    place = next(place for place, each in enumerate(row) if each is term)
    return row[place - 1].key if place else "", row[place + 1].key if row[place + 1 :] else ""
