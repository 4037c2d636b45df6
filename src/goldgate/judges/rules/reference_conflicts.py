"""Answers that hold the words of a reference, yet do not stand by it."""

import re
from collections.abc import Iterator
from itertools import chain

from goldgate.judges.rules import comparison
from goldgate.judges.rules.comparison import ParsedText
from goldgate.judges.rules.support import quoted
from goldgate.text import fold
from goldgate.text.expected_facts import takes_back
from goldgate.text.stems import stem
from goldgate.text.terms import Clause, Term, is_among

_STANCE = re.compile(
    r"\W*(?:\w+ly, )?(?:(yes|yeah|yep|true|correct)|no|nope|false|incorrect)\s*(?:[,.!;:-]|$)"
)
_DISOWNING = re.compile(
    r"\b(?:that|this|which|it)(?:'s| is| was)(?: \w+ly)?"
    r"(?: (?:wrong|false|incorrect|untrue|outdated|a (?:myth|lie|mistake))"
    r"|(?:n't| not| no longer) (?:true|right|correct|the case))\b(?! to| that)"
    r"|\bnone of (?:this|that|it) (?:is|was) (?:true|right|correct)\b"
    r"|\b(?:just kidding|scratch that|i was wrong|i take that back|(?:actually|wait),? no\b[,.!])"
)
_CORRECTING = re.compile(
    r"\b(?:actually|in fact|in reality|really|correction|but now|wait|i mean|sorry"
    r"|or maybe|or perhaps"
    r"|on second thoughts?|(?:correct|real|right|true) answer)\b|^\W*no[,.]"
)
_SUCCESSION = re.compile(r"\bwho (?:replaced|succeeded|took over from)\b")
_UNSURE = re.compile(r"(?:not sure|n.t know|not know|unsure|unclear) (?:whether|if)\b")
_CORRECTING_KEYS = frozenset(map(stem, ("fact", "real", "wait", "maybe", "perhaps", "true")))
_TERMS_OF_A_RETRACTION = 3


def stance(text: str) -> bool | None:
    """True for a text that opens with a yes, and False for a no."""
    found = _STANCE.match(fold(text[:80]))
    return bool(found[1]) if found else None


def stance_taken(asked: ParsedText, said: ParsedText) -> bool | None:
    """The yes or no of an answer, else whether it affirms or denies the words of the query."""
    if (side := stance(said.text)) is not None:
        return side
    pairs = [
        (len(one.substance & other.keys), one, other)
        for one in asked.clauses
        for other in said.clauses
    ]
    shared, question, reply = max(pairs, key=lambda pair: pair[0], default=(0, Clause(), Clause()))
    if not shared or not {"whether", "if", "know", "sure"}.isdisjoint(fold(said.text).split()):
        return None
    if comparison.opposed(question, reply):
        return False
    return True if shared == len(question.substance) else None


def contradiction(asked: ParsedText, said: ParsedText, expected: ParsedText) -> str | None:
    """Why the answer goes against the reference, if it does."""
    wanted = expected.wanted(asked)
    core = [term for term in wanted if term.is_exact] or wanted
    if reason := retraction(asked, said, expected):
        return reason
    stated = not core
    for sentence in said.sentences:
        holds = any(is_among(term, sentence.keys) for term in core)
        stated |= holds
        if holds and len(said.sentences) == 1 and _UNSURE.search(sentence.text):
            return f"the answer does not commit itself: {quoted(sentence.text)}"
        if _denies(sentence, asked, expected, core):
            return f"the answer goes against the reference: {quoted(sentence.text)}"
        if stated and _disowns(sentence, expected, holds=holds):
            return f"the answer takes back what it said: {quoted(sentence.text)}"
    known = asked.keys | expected.keys
    others = chain(
        _other_results(asked, said, known, core),
        _second_answers(asked, said, known, core),
        _answers_beside_list(asked, said, known, core),
    )
    if other := next(others, None):
        return f"the answer also gives {quoted(other.written)}, against {quoted(expected.text)}"
    return None


def retraction(asked: ParsedText, said: ParsedText, expected: ParsedText) -> str | None:
    """A later sentence withdraws what came before it, and the reference tells of no such thing."""
    found = next((each for each in said.sentences[1:] if withdraws(each.text, asked.text)), None)
    if found is None or any(withdraws(each.text, asked.text) for each in expected.sentences):
        return None
    return f"the answer takes back what it said: {quoted(found.text)}"


def withdraws(text: str, query: str) -> bool:
    """Whether a sentence does no more than call what came before it wrong, or ended."""
    folded = fold(text)
    is_brief = len(ParsedText.of(text).terms) <= _TERMS_OF_A_RETRACTION
    return takes_back(folded, query) or (is_brief and bool(_DISOWNING.search(folded)))


def _disowns(sentence: ParsedText, expected: ParsedText, *, holds: bool) -> bool:
    """A "that is wrong" in a sentence with a subject of its own is about that subject."""
    if not _DISOWNING.search(fold(sentence.text)) or _DISOWNING.search(fold(expected.text)):
        return False
    return holds or len(sentence.beyond(expected)) <= _TERMS_OF_A_RETRACTION


def _other_results(
    asked: ParsedText, said: ParsedText, known: set[str], core: list[Term]
) -> list[Term]:
    """Repeating the numbers of the query is no answer, if another number comes last."""
    if not core or not all(term.kind == "number" and asked.has(term) for term in core):
        return []
    numbers = [term for term in said.terms if term.kind == "number"]
    return comparison.rivals(core[0], numbers[-1:], known)


def _denies(
    sentence: ParsedText, asked: ParsedText, expected: ParsedText, core: list[Term]
) -> bool:
    known = asked.keys | expected.keys
    echoed = {term.key for term in asked.terms if term.negated} if expected.is_phrase else set()
    for clause in sentence.clauses:
        if any(term.negated and term.key in echoed for term in clause.terms):
            continue
        own = clause.substance
        best = max((len(own & other.keys) for other in expected.clauses), default=0)
        closest = [other for other in expected.clauses if len(own & other.keys) == best]
        if not best or not all(
            comparison.opposed(clause, other) or _denies_subject(clause, other, known)
            for other in closest
        ):
            continue
        shortest = min(len(other.substance) for other in closest)
        if expected.is_phrase:
            if all(is_among(term, clause.keys) for term in core) and len(own - known) <= 1:
                return True
        elif len(own & known) >= comparison.SAME_SUBJECT * len(own) and 2 * best >= shortest:
            return True
    return False


def _denies_subject(clause: Clause, other: Clause, known: set[str]) -> bool:
    """To one who asked for the capital, "Paris is not the capital" denies Paris."""
    denied = [term for term in clause.terms if term.negated and term.kind != "light"]
    reverses = any(term.opposite for term in (*denied, *other.terms))
    return (
        bool(denied)
        and not other.negative
        and not reverses
        and all(is_among(term, known) for term in denied)
        and other.substance <= clause.keys
    )


def _second_answers(
    asked: ParsedText, said: ParsedText, known: set[str], core: list[Term]
) -> Iterator[Term]:
    """Rivals of the reference that the answer offers as the reply to the same question."""
    frames: list[set[str]] = []
    replies: list[Term] = []
    for sentence in said.sentences:
        for clause in sentence.clauses:
            held = [term for term in core if is_among(term, clause.keys)]
            rivals = [
                other for term in core for other in comparison.rivals(term, clause.terms, known)
            ]
            if held:
                frames.append(clause.substance - {term.key for term in held})
                yield from (
                    other for other in rivals if _offered_beside(other, held, sentence.text)
                )
            elif rivals and not clause.negative:
                rest = clause.substance - {other.key for other in rivals}
                corrects = _CORRECTING.search(fold(sentence.text)) and rest <= known.union(
                    _CORRECTING_KEYS, *frames
                )
                if frames and (corrects or (rest and rest in frames)):
                    yield rivals[0]
                # A full name is often that of a role or a work, unless it is said to replace one.
                is_one = len(rivals) == 1 or _SUCCESSION.search(sentence.text)
                if rest and rest <= asked.keys and is_one and "is" in clause.small_words:
                    replies.append(rivals[0])
    # The reference comes up only in passing, while a rival is given in the query's own words.
    if frames and all(frame.isdisjoint(asked.keys) and frame for frame in frames):
        yield from replies


def _answers_beside_list(
    asked: ParsedText, said: ParsedText, known: set[str], core: list[Term]
) -> Iterator[Term]:
    """The reference is only an item of a list, and another item is given in the query's words."""
    holding = [each for each in said.sentences if core and all(map(each.has, core))]
    if len(holding) != 1 or not (holding[0].is_list and "," in holding[0].text):
        return
    items = comparison.rivals(core[0], holding[0].terms, known)
    fit = len(asked.keys & holding[0].keys)
    for sentence in said.sentences:
        rest = {term.key for term in sentence.terms if term.kind != "light"}
        rest -= {item.key for item in items} | {term.key for term in core}
        if rest <= asked.keys and len(rest) > fit:
            yield from (item for item in items if item.key in sentence.keys)


def _offered_beside(other: Term, held: list[Term], sentence: str) -> bool:
    """As in "either 30 or 60 days", which commits to neither."""
    one, two = (
        re.escape(other.written.split()[0]),
        "|".join(re.escape(term.written.split()[0]) for term in held),
    )
    between = r"(?: \w+)?,? or (?:maybe |perhaps |possibly )?"
    converted = other.kind == "number" and any(
        term.readings and term.unit != other.unit and other.readings for term in held
    )
    return (
        not converted
        and " or " in sentence
        and bool(re.search(rf"{one}{between}(?:{two})|(?:{two}){between}{one}", sentence))
    )
