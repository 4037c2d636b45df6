"""How much of a short reference an answer gives, and whether it changes any of it."""

import re
from collections.abc import Iterator

from goldgate.judges.rules import comparison
from goldgate.judges.rules.comparison import ParsedText
from goldgate.judges.rules.context_conflicts import conflicts
from goldgate.judges.rules.passages import Passages
from goldgate.judges.rules.rearrangement import reversed_bounds
from goldgate.judges.rules.reference_conflicts import contradiction, stance, stance_taken
from goldgate.judges.rules.support import THRESHOLD, Support, doubted, listed, quoted
from goldgate.text import english, mentions
from goldgate.text.expected_facts import doubt_about
from goldgate.text.terms import Term, is_among

WEIGHTS = {"light": 0.25, "word": 1.0, "name": 2.0}
VALUE_WEIGHT = 3.0
PHRASE_COVERAGE = 0.6
STATEMENT_COVERAGE = 0.45
"""The share of a reference's weight that passes, for a phrase and for whole sentences."""
EXCUSED = 0.25
"""What is lost of the weight of a detail that a shorter form leaves out."""
CONFLICT = 0.25
"""What a conflict leaves of the score."""

_CLAUSES_PAIRED = 20
_ASIDE = re.compile(r"\s*(?<!\b[OΘ])\([^()]*\)")
_FORMULA = re.compile(r"\b[OΘ]\(|\w\^\w")


def short_agreement(query: str, answer: str, reference: str) -> Support:
    """How far the answer says what the reference says, beyond what the query already said."""
    asked, said, expected = ParsedText.of(query), ParsedText.of(answer), ParsedText.of(reference)
    if (support := _yes_or_no(asked, said, expected)) is not None:
        return _unless_contradicted(support, asked, said, expected)
    if expected.is_phrase or not expected.terms:
        doubt = doubt_about(answer, reference, query)
        # A fact may be part of an identifier, as 8 is of A-8. A reference may not.
        if doubt is None and not any(term.kind == "identifier" for term in said.beyond(expected)):
            stated = Support(1.0, f"the answer states {quoted(reference)}")
            return _unless_contradicted(stated, asked, said, expected)
        if doubt and doubt.reason:
            return Support(CONFLICT, doubted(reference, doubt), settled=True)
        if not expected.terms:
            return Support(0.0, f"the answer lacks {quoted(reference)}")
    forms = [expected]
    if expected.is_phrase and (bare := ParsedText.of(_ASIDE.sub("", reference))).terms:
        forms += [bare] if bare is not expected else []
    supports = (
        _unless_contradicted(_coverage(asked, said, form), asked, said, form) for form in forms
    )
    return max(supports, key=lambda support: support.score)


def _yes_or_no(asked: ParsedText, said: ParsedText, expected: ParsedText) -> Support | None:
    """None unless the reference opens with a yes or a no, and that decides the matter."""
    side, reference = stance(expected.text), quoted(expected.text)
    if side is None:
        return None
    taken = stance_taken(asked, said)
    if taken is None:
        return None if expected.terms else Support(0.0, f"the answer does not say {reference}")
    if taken != side and (stance(said.text) is not None or not expected.terms):
        return Support(0.0, f"the answer goes against {reference}", settled=True)
    says_more = len(expected.sentences) > 2 or any(term.is_exact for term in expected.beyond(asked))
    if taken == side and not says_more:
        return Support(1.0, f"the answer agrees with {reference}", settled=True)
    return None


def _unless_contradicted(
    support: Support, asked: ParsedText, said: ParsedText, expected: ParsedText
) -> Support:
    if not support.score:
        return support
    bounds = (each.reason for each in reversed_bounds(said.text, expected.text) if each.decisive)
    if reason := contradiction(asked, said, expected) or _swap(said, expected) or next(bounds, ""):
        return Support(support.score * CONFLICT, reason, settled=True)
    return support


def _swap(said: ParsedText, expected: ParsedText) -> str | None:
    """Every value of the reference may be there, each said of the wrong thing."""
    pairs = {(term.key, term.precedes) for term in said.terms}
    for term in expected.numbers:
        if (
            (term.precedes, term.key) in pairs
            and (term.key, term.precedes) not in pairs
            and term.precedes.isdigit()
        ):
            return f"the answer has {term.key} and {term.precedes} the other way round"
    if sum(term.is_value for term in expected.terms) < 2:
        return None
    moved = dict.fromkeys(_moved_values(said, expected))
    for value, rightful in moved:
        if (rightful, value) in moved:
            both = f"{quoted(value.written)} and {quoted(rightful.written)}"
            return f"the answer has {both} the other way round"
    if expected.is_phrase:
        return None
    passages = Passages([expected.text]).all
    for clause in said.clauses:
        values = [term for term in clause.terms if term.is_value]
        if values and all(map(expected.has, values)):
            for kind, reason, _ in conflicts(clause, said, passages, frozenset()):
                if kind == "value":
                    return reason.replace("the context", "the reference", 1)
    return None


def _moved_values(said: ParsedText, expected: ParsedText) -> Iterator[tuple[Term, Term]]:
    """Each value that the answer gives to the owner of another, with that other."""
    owners = {
        values[0]: clause.substance - {values[0].key}
        for clause in expected.clauses[:_CLAUSES_PAIRED]
        if len(values := [term for term in clause.terms if term.is_value]) == 1
    }
    for clause in said.clauses:
        held = [value for value in owners if is_among(value, clause.keys)]
        if len(held) == 1 and not clause.negative:
            own = owners[held[0]]
            for other in comparison.rivals(held[0], owners, clause.keys):
                if clause.keys & (owners[other] - own) and not clause.keys & (own - owners[other]):
                    yield held[0], other


def _coverage(asked: ParsedText, said: ParsedText, expected: ParsedText) -> Support:
    wanted = expected.wanted(asked)
    missing = [term for term in wanted if not _gives(said, term, asked, expected)]
    reference = quoted(expected.text)
    if not missing:
        return Support(1.0, f"the answer states {reference}")
    excused = [term for term in missing if _is_excused(term, asked, said, expected)]
    needed = [term for term in missing if term not in excused]
    lost = sum(map(_weight, needed)) + EXCUSED * sum(map(_weight, excused))
    share = max(0.0, 1 - lost / sum(map(_weight, wanted)))
    score = _scaled(share, PHRASE_COVERAGE if expected.is_phrase else STATEMENT_COVERAGE)
    for term in missing:
        if other := next(_replacements(term, asked, said, expected), None):
            reason = f"the answer has {quoted(other.written)} for {quoted(term.written)}"
            return Support(score * CONFLICT, reason, term.is_value or not expected.is_phrase)
    if essential := _essential(needed, wanted, expected):
        settled = any(term.is_value or term.key in english.QUALIFIERS for term in essential)
        return Support(score * CONFLICT, _lacking(essential, share, reference), settled)
    if score >= THRESHOLD:
        return Support(score, f"the answer states most of {reference}, but not {listed(missing)}")
    return Support(score, _lacking(missing, share, reference))


def _lacking(terms: list[Term], share: float, reference: str) -> str:
    is_part = share and listed(terms) != reference
    return f"the answer lacks {f'{listed(terms)} of ' if is_part else ''}{reference}"


def _gives(said: ParsedText, term: Term, asked: ParsedText, expected: ParsedText) -> bool:
    if term.kind == "number":
        rounded = (
            comparison.states(other, [term]) for other in said.numbers if other.kind == "number"
        )
        is_none = term.key == "0" and mentions(said.text, "none")
        # Without a unit, 3.1 may be a version, which 3.14 is not.
        is_measure = term.readings or term.step or term.approximate
        exact = (other for other in said.numbers if is_measure or "." not in other.key)
        scales = asked.scales | expected.scales
        return comparison.states(term, exact, scales) or any(rounded) or is_none
    same = [each for each in said.terms if each.key == term.key] if expected.is_phrase else []
    if not same:
        return said.has(term)
    if len(term.key) == 1 and not term.key.isascii() and term.precedes:
        # In a script without spaces, the characters of a word must stand together.
        return any(each.precedes == term.precedes for each in same)
    if all(each.opposite != term.opposite and each.negated == term.negated for each in same):
        return False
    return not _is_of_another_name(term, same, said, expected)


def _is_of_another_name(
    term: Term, same: list[Term], said: ParsedText, expected: ParsedText
) -> bool:
    """John Doe and Jane Smith do not add up to John Smith."""
    whole = expected.name_around(term)
    if len(whole) < 2 or whole[0] is not term or term.kind != "name":
        return False
    keys = {each.key for each in whole[1:]}
    return all(
        len(name) > 1 and name[0].key == term.key and keys.isdisjoint(each.key for each in name)
        for name in map(said.name_around, same)
    )


def _weight(term: Term) -> float:
    if term.kind == "name" and (term.key in english.GENERIC_NAMES or len(term.key) == 1):
        return WEIGHTS["light"]
    return WEIGHTS.get(term.kind, VALUE_WEIGHT)


def _scaled(share: float, passing: float) -> float:
    """Stretches the share so that the passing one lands on the threshold."""
    if share < passing:
        return THRESHOLD * share / passing
    return THRESHOLD + (1 - THRESHOLD) * (share - passing) / (1 - passing)


def _replacements(
    term: Term, asked: ParsedText, said: ParsedText, expected: ParsedText
) -> Iterator[Term]:
    """What the answer has in the place of a name or value that it lacks."""
    known = asked.keys | expected.keys
    name = [each for each in expected.name_around(term) if _weight(each) > WEIGHTS["light"]]
    if any(each is not term and said.has(each) for each in name):
        if term in name and not (term is not name[0] and said.has(name[0]) and said.has(name[-1])):
            yield from _in_same_slot(term, said, known)
    elif term.is_value or term.family or (term in name and not any(map(said.has, name))):
        frame = expected.frame(term)
        for sentence in said.sentences:
            if (
                expected.is_phrase
                or 2 * len(frame & sentence.keys) >= len(frame)
                or (term.is_value and len(expected.sentences) == 1)
            ):
                for other in comparison.rivals(term, sentence.terms, known - {term.key}):
                    if (
                        term.is_value
                        or term.family
                        or other.kind == "name"
                        or other.precedes == term.precedes
                    ):
                        yield other


def _in_same_slot(term: Term, said: ParsedText, known: set[str]) -> Iterator[Term]:
    for other in said.terms:
        is_name = other.kind == "name" or (other.kind == "word" and said.text.islower())
        if (
            is_name
            and _weight(other) > WEIGHTS["light"]
            and not is_among(other, known)
            and comparison.in_same_slot(term, other)
        ):
            yield other


def _is_excused(term: Term, asked: ParsedText, said: ParsedText, expected: ParsedText) -> bool:
    """A detail that a shorter form leaves out: the rest of a name."""
    name = [each for each in expected.name_around(term) if _weight(each) > WEIGHTS["word"]]
    given = [each for each in name if said.has(each) and not asked.has(each)]
    return (
        term.key not in english.QUALIFIERS
        and bool(given)
        and (given[-1] is name[-1] or len(given) > 1)
    )


def _essential(needed: list[Term], wanted: list[Term], expected: ParsedText) -> list[Term]:
    """A short reference is there for its values."""
    values = [term for term in needed if term.is_value]
    if expected.is_phrase and _FORMULA.search(expected.text):
        return needed
    if expected.is_phrase and expected.is_list:
        return needed if any(not term.follows and not term.precedes for term in needed) else values
    if expected.is_phrase:
        return values or [
            term for term in needed if term.kind == "name" and term.key in english.QUALIFIERS
        ]
    if len(expected.sentences) == 1 and len(values) == sum(term.is_value for term in wanted):
        return values
    return []
