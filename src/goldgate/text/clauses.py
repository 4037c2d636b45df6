"""A sentence as clauses, and what each of them denies."""

from collections.abc import Iterator, Sequence
from functools import lru_cache
from itertools import pairwise

from goldgate.text import english
from goldgate.text.lexing import COMMA, NOT, STOP, Item, items
from goldgate.text.terms import Clause, Term

_LONGEST_LIST_ITEM = 4
_LONGEST_ACRONYM = 6
_SUPPOSING = frozenset({"if", "unless", "whether"})


@lru_cache(maxsize=8192)
def clauses(sentence: str) -> tuple[Clause, ...]:
    """The result is shared between callers, who must not change it."""
    row = items(sentence)
    _join_neighbours(row)
    return tuple(clause for part in _parts(row) if (clause := _clause(part)).terms)


def terms(sentence: str) -> list[Term]:
    return [term for clause in clauses(sentence) for term in clause.terms]


def keys(sentence: str) -> set[str]:
    return {key for clause in clauses(sentence) for key in clause.keys}


def _join_neighbours(row: Sequence[Item]) -> None:
    """Let "SKU 12" vouch for SKU-12, "take out" for takeout, and a long name for its initials."""
    for first, second in pairwise(row):
        if isinstance(first, Term) and isinstance(second, Term):
            if first.opens and first.kind == "word" and second.kind == "name":
                first.kind = "name" if not first.written.endswith(("ing", "ly", "s")) else "word"
            joined = first.written.lower() + (second.key if second.is_value else second.written)
            first.parts += (english.sense(joined.lower())[0],)
            second.parts += first.parts[-1:]
            second.follows = first.key
            first.precedes = second.key
    initials = ""
    for item in row:
        if isinstance(item, Term) and item.written[0].isupper():
            initials = (initials + item.written[0].lower())[-_LONGEST_ACRONYM:]
            item.parts += tuple(initials[start:] for start in range(len(initials) - 1))
        elif item not in ("of", "and", "for", "the"):
            initials = ""


def _parts(row: Sequence[Item]) -> Iterator[list[Item]]:
    part: list[Item] = []
    for place, item in enumerate(row):
        if isinstance(item, str) and _ends_clause(item, part, row, place):
            yield part
            part = [item] if item in _SUPPOSING else []
        else:
            part.append(item)
    yield part


def _ends_clause(item: str, part: list[Item], row: Sequence[Item], place: int) -> bool:
    if item == STOP or item in english.CLAUSE_OPENERS:
        return True
    if item == COMMA:
        # A denial covers the whole of "no garage, street or valet parking".
        return not (NOT in part[:-1] and _list_goes_on(row[place + 1 : place + 16]))
    if item == "and":
        small = [each for each in part if isinstance(each, str)]
        has_verb = NOT in small or not english.AUXILIARIES.isdisjoint(small)
        return has_verb or len(part) - len(small) > 2 or row[place + 1 : place + 2] == [NOT]
    return False


def _list_goes_on(rest: Sequence[Item]) -> bool:
    length = 0
    for item in rest:
        length = 0 if item == COMMA else length + 1
        if item == "or":
            return True
        if length > _LONGEST_LIST_ITEM or item in (STOP, "and", "but", "is", "are", "it"):
            return False
    return False


def _clause(part: Sequence[Item]) -> Clause:
    clause = Clause()
    for item in part:
        if isinstance(item, Term):
            item.negated = clause.negative
            clause.terms.append(item)
            clause.keys.update((item.key, *item.readings, *item.parts))
        elif item == NOT:
            clause.negative = True
        else:
            clause.small_words.add(item)
    clause.supposed = not clause.small_words.isdisjoint(_SUPPOSING)
    if clause.negative and not any(term.negated and term.kind != "light" for term in clause.terms):
        # "Parking is not available" denies its subject, and "Lift it without help" does not.
        clause.negative = "without" not in clause.small_words or part.count(NOT) > 1
        for term in clause.terms:
            term.negated = clause.negative
    return clause
