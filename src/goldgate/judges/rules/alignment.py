"""Small changes in a sentence that otherwise follows its source: a denial, a name or a value.

Each term is compared with the one that has the most of the same terms around it, so the change is
found even where a sentence merges, splits or reorders those of its source. A plain change is a
decisive fault. Any other may be a paraphrase, and only makes a pass unsure.
"""

import re
from collections.abc import Callable, Iterator, Sequence
from functools import lru_cache
from typing import NamedTuple

from goldgate.judges.rules import comparison
from goldgate.judges.rules.comparison import SAME_SUBJECT, ParsedText
from goldgate.judges.rules.context_conflicts import NEGATION, Fault
from goldgate.judges.rules.passages import Passage
from goldgate.judges.rules.support import quoted
from goldgate.text import english
from goldgate.text.clauses import clauses
from goldgate.text.terms import Clause, Term

WINDOW = 3
"""The terms on each side that make up a term's surroundings."""
PLAIN_FIT = 3
"""A change is plain only with this many of them in common."""

_IMPLIED_DENIAL = re.compile(
    r"(?i)\b(?:avoid|prevent|instead|rather|unless|unable|refus|lack|until)"
)
_CONDITION = re.compile(r"\b(?:if|when)\b")


class Position(NamedTuple):
    """A term of substance in its sentence."""

    term: Term
    clause: Clause
    before: list[Term]
    after: list[Term]
    around: set[str]
    is_denied: bool
    """It is the first that a denial reaches."""
    sentence: str


def reversals(claim: ParsedText, near: Sequence[Passage]) -> Iterator[Fault]:
    """A term is denied on one side alone, or is the opposite of its counterpart."""
    sources = [
        each for passage in near if not passage.is_record for each in _positions(passage.text)
    ]
    for own in _positions(claim.text):
        found = [other for other in sources if other.term.key == own.term.key]
        ranks = [(_fit(own, each), len(own.clause.keys & each.clause.keys)) for each in found]
        fit, _ = best = max(ranks, default=(0, 0))
        closest = [each for each, rank in zip(found, ranks, strict=True) if rank == best]
        if fit and all(_differ(own, other) for other in closest):
            other = closest[0]
            is_close = fit >= min(PLAIN_FIT, len(own.around), len(other.around))
            is_plain = (
                (is_close or _same_neighbours(own, other) == 2)
                and _restates(own, other)
                and _is_plain(own, other)
                and _is_plain(other, own)
            )
            if is_plain or fit > 1 or own.is_denied:
                yield Fault("denial", f"the context says {quoted(other.sentence)}", is_plain)
        elif own.is_denied and _affirms_surroundings(sources, own):
            yield Fault("denial", f"the context does not deny {quoted(own.term.written)}", False)


def substitutions(
    claim: ParsedText, near: Sequence[Passage], said: ParsedText, is_new: Callable[[Term], bool]
) -> Iterator[Fault]:
    """A new term stands where the source has one that the claim lacks. `said` is the answer."""
    new = [own for own in _positions(claim.text) if is_new(own.term)]
    for passage in near if new else ():
        for other in _positions(passage.text):
            for own in () if claim.has(other.term) else new:
                if (is_plain := _replaces(own, other, said)) is not None:
                    new_term, old_term = quoted(own.term.written), quoted(other.term.written)
                    reason = f"the answer has {new_term} for {old_term}"
                    is_plain &= passage is near[0] or _restates(own, other)
                    yield Fault("value" if own.term.is_value else "name", reason, is_plain)


@lru_cache(maxsize=4096)
def _positions(sentence: str) -> list[Position]:
    row: list[tuple[Term, Clause, bool]] = []
    carried = False
    for clause in clauses(sentence):
        # "Over" is light where it means "about", but it is also the opposite of "under".
        terms = [t for t in clause.terms if t.kind != "light" or t.written == "over"]
        first = next((term for term in terms if term.negated), None)
        # "It must not be used" has nothing of substance, so it denies the condition that follows.
        row += [(term, clause, term is first or (carried and term is terms[0])) for term in terms]
        carried = clause.negative and not terms and bool(_CONDITION.search(sentence))
    terms, found = [term for term, _, _ in row], []
    for at, (term, clause, is_denied) in enumerate(row):
        before, after = terms[max(0, at - WINDOW) : at], terms[at + 1 : at + 1 + WINDOW]
        around = {each.key for each in (*before, *after)}
        found.append(Position(term, clause, before, after, around, is_denied, sentence))
    return found


def _fit(one: Position, other: Position) -> int:
    return len(one.around & other.around)


def _same_neighbours(one: Position, other: Position) -> int:
    sides = ((one.before[::-1], other.before[::-1]), (one.after, other.after))
    return sum(bool(mine and theirs) and mine[0].key == theirs[0].key for mine, theirs in sides)


def _crosses(one: Position, other: Position) -> bool:
    return not {term.key for term in one.before}.isdisjoint(term.key for term in other.after)


def _restates(one: Position, other: Position) -> bool:
    """Either sentence holds most of the other."""
    mine, theirs = ({each.term.key for each in _positions(side.sentence)} for side in (one, other))
    return len(mine & theirs) >= SAME_SUBJECT * min(len(mine), len(theirs))


def _differ(one: Position, other: Position) -> bool:
    if one.term.opposite != other.term.opposite:
        return not any(each.is_denied or each.term.negated for each in (one, other))
    return any(
        first.is_denied and not (second.is_denied or second.clause.negative)
        for first, second in ((one, other), (other, one))
    )


def _affirms_surroundings(sources: Sequence[Position], own: Position) -> bool:
    is_on_subject = sum(other.term.key in own.around for other in sources) > 1
    return is_on_subject and not any(other.clause.negative for other in sources)


def _is_plain(own: Position, other: Position) -> bool:
    """Whether nothing else on this side could make up for the difference."""
    if own.sentence.rstrip("\"'” *").endswith("?"):
        return False
    senses = {(term.key, term.opposite) for term in (*other.before, *other.after)}
    if any((term.key, not term.opposite) in senses for term in (*own.before, *own.after)):
        return False
    if own.term.opposite != other.term.opposite:
        # "A is above B" and "B is below A" agree.
        if _crosses(own, other) and _crosses(other, own):
            return False
        bounds = [
            each.after[0].key for each in (own, other) if each.after and each.after[0].is_value
        ]
        return _same_neighbours(own, other) == 2 or (len(bounds) == 2 and bounds[0] == bounds[1])
    is_of_condition = any(each.is_denied and not each.term.negated for each in (own, other))
    if own.clause.supposed != other.clause.supposed and not is_of_condition:
        return False
    if _IMPLIED_DENIAL.search(own.sentence):
        return False
    if own.is_denied:
        small = own.clause.small_words
        if "or" in small or ("without" in small and "with" not in other.clause.small_words):
            return False
        scope = [term.key for term in own.after if term.negated and term in own.clause.terms]
        return other.around.issuperset(scope[:2])
    # "Excluded from the plan" is "not in the plan", so the word before must be on both sides.
    for previous in own.before[-1:]:
        if previous.key not in other.around and (
            previous in own.clause.terms or not other.term.negated
        ):
            return False
        if previous in own.clause.terms:
            return True
    # Without a subject of its own, the clause may lie under a denial in the one before.
    counts = [len(NEGATION.findall(side.sentence)) for side in (own, other)]
    return counts[0] < counts[1] or not any(term.negated for term in (*own.before, *own.after))


def _replaces(own: Position, other: Position, said: ParsedText) -> bool | None:
    """True if it plainly does, False if it may, and None if it does not."""
    new, old, fit = own.term, other.term, _fit(own, other)
    if not fit:
        return None
    if new.is_value or old.is_value or new.family == old.family == "period":
        if not comparison.rivals(old, [new], set()):
            return None
        is_alike = new.unit == old.unit or _same_neighbours(own, other) == 2
        return (
            is_alike and fit > 1 and not said.has(old) and not (new.approximate or old.approximate)
        )
    if _is_name(new) and _is_name(old):
        is_plain = fit >= PLAIN_FIT or (fit > 1 and _restates(own, other))
        return (
            is_plain and not said.has(old) and _are_rivals(own, other) and _are_rivals(other, own)
        )
    is_general = not english.GENERAL_STEMS.isdisjoint((new.key, old.key))
    in_same_slot = fit >= PLAIN_FIT and _same_neighbours(own, other) == 2
    return False if in_same_slot and not is_general and not said.has(old) else None


def _is_name(term: Term) -> bool:
    return term.kind == "name" or (term.opens and comparison.may_be_name(term))


def _are_rivals(one: Position, other: Position) -> bool:
    """Not so an abbreviation, a title, or one more item of a list."""
    term = one.term
    if term.written.isupper() and term.written[0] == other.term.written[0]:
        return False
    if term.key in english.GENERIC_NAMES or term.key in english.GENERAL_STEMS:
        return False
    return term.kind == "name" or (other.term.kind == "name" and _same_neighbours(one, other) > 0)
