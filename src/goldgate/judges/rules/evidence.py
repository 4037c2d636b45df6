"""What contexts hold against one claim: its faults, and how far its wording departs."""

import itertools
import re
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass

from goldgate.judges.protocol import JudgeError
from goldgate.judges.rules import comparison
from goldgate.judges.rules.alignment import reversals
from goldgate.judges.rules.comparison import ParsedText
from goldgate.judges.rules.context_conflicts import Fault, conflicts
from goldgate.judges.rules.passages import Passage, Passages, words
from goldgate.judges.rules.rearrangement import rearrangements
from goldgate.judges.rules.reference_conflicts import stance, withdraws
from goldgate.judges.rules.support import listed, quoted
from goldgate.text import english
from goldgate.text.claims import substance
from goldgate.text.terms import Term, is_among

CANDIDATES = 8
NEW_SHARE = 0.7
"""A claim or clause is new when the contexts lack this share of its specific terms."""
UNRELATED_TERMS = 3
UNRELATED_SHARE = 0.7
"""With this many unseen terms, and this share of them, even a hedged claim may be new."""
OPERANDS = 8

_HEDGE = re.compile(
    r"\b(?:may|might|could|often|typically|usually|generally|commonly|sometimes|tends?|var(?:y|ies)"
    r"|depend\w*|consult\w*|advis[ae]\w*|recommend\w*|consider\w*|suggest\w*|seems?|such as"
    r"|for (?:example|instance)|overall|important|essential|crucial|ensur\w+|help\w*)\b|:\W*$",
    re.IGNORECASE,
)
_LABEL = re.compile(r"\**(?:[\w&-]+ ?){1,4}(?::\*\*|\*\*:)")
# Sample queries and commands hold made-up names and values on purpose.
_EXAMPLE = re.compile(
    r"(?i:\bfor (?:example|instance)\b).*[\"`]|[\"`][^\"`]*:$|^\W*[\"`].*[\"`]:"
    r"|\$[A-Z_]{4}|`[^`]*<[^<>`]+>"
)
_CALCULATION = re.compile(
    r"[=≈]|\b(?:total\w*|sum|together|altogether|combined|difference|leav\w+|by|more|less|fewer"
    r"|(?:in|de)crease|margin|ratio|share|average|each|so|or|makes|comes)\b",
    re.IGNORECASE,
)


@dataclass(frozen=True, slots=True)
class Findings:
    """What the rules hold against one claim."""

    faults: list[Fault]
    """Conflicts, and names and values from nowhere; the decisive ones first."""
    unseen: Sequence[Term] = ()
    """Specific terms that the contexts lack, which may be a paraphrase."""
    terms: int = 1
    novelty: float = 0.0
    """Its unseen terms, each counted by the share of its clause that is unseen."""
    stray: int = 0
    """Names and values that the contexts hold, but not in the closest passages."""
    has_mismatch: bool = False
    """A weak fault, or a denial or an opposite that the closest passages do not share."""
    words: int = 1
    new_words: int = 0
    """Its words that the contexts lack, small words included."""
    is_personal: bool = False
    """It says "I" or "my" where the contexts do not."""
    is_new: bool = False
    """It flatly asserts something, in a whole clause of words that the contexts lack."""
    is_quoted: bool = False
    is_from_fields: bool = False
    """A JSON record holds it word for word. Entailment models read records poorly."""
    of_records: bool = False
    """Its closest passage is a JSON record, which cannot be retold without new words."""
    doubt: str | None = None
    """What may be a conflict, though too loosely worded to fail on."""

    @property
    def decisive(self) -> Fault | None:
        return self.faults[0] if self.faults and self.faults[0].decisive else None

    @property
    def objection(self) -> str:
        if self.faults and (self.decisive or not self.is_new):
            return self.faults[0].reason
        if self.unseen:
            return f"the context lacks {listed(self.unseen)}"
        return "no passage of the context puts these words together"


class Evidence:
    """Contexts, as prose or JSON, parsed once to check any number of claims."""

    def __init__(self, contexts: Iterable[str], query: str = "") -> None:
        self.passages = Passages(contexts)
        self._asked = ParsedText.of(query)
        self._scales = self.passages.scales | self._asked.scales

    def findings(self, claim: str) -> Findings:
        """Raises JudgeError for a claim with nothing to check, such as a bare "Yes"."""
        if not self.passages.all:
            return Findings([Fault("no context", "there is no context to support it")])
        said = ParsedText.of(substance(claim) or claim)
        if not said.terms:
            raise JudgeError(f"{quoted(claim)} has no terms to check; it needs a model judge")
        own = [term for term in said.terms if term.kind != "light"] or said.terms
        own = list({term.key: term for term in own}.values())
        near = self._closest(own)
        lacking = self._lacking(claim, said, own, near)
        unseen = [term for term in lacking if not is_general(term)]
        specific = [term for term in own if term in unseen or term not in lacking]
        faults = [*self._conflicts(said, near), *self._inventions(lacking, said, near)]
        reversed_ = [*reversals(said, near), *rearrangements(said, near)]
        if not any(fault.decisive for fault in faults):
            faults += [fault for fault in reversed_ if fault.decisive][:1]
        faults.sort(key=lambda fault: not fault.decisive)
        of_records = bool(near) and near[0].is_record
        row = words(said.text)
        new_words = [word for word in row if word not in self.passages.words]
        new_keys = {term.key for term in unseen}
        nearby = set().union(*(passage.keys | passage.around for passage in near[:2]))
        return Findings(
            faults,
            unseen,
            terms=len(own),
            novelty=sum(
                len(each.substance & new_keys) ** 2 / len(each.substance) for each in said.clauses
            ),
            stray=sum(
                term.is_exact and term.key in self.passages.places and not is_among(term, nearby)
                for term in own
            ),
            has_mismatch=any(not fault.decisive for fault in faults) or _reverses(said, near),
            words=max(1, len(row)),
            new_words=len(new_words),
            is_personal=any(word in ("i", "me", "my") for word in new_words),
            is_new=_is_new(said, specific, unseen, lacking, of_records)
            or (not of_records and _is_unrelated(specific, unseen, near)),
            is_quoted=any(row == words(passage.text) for passage in near[:2]),
            is_from_fields=of_records and not lacking,
            of_records=of_records,
            doubt=next((fault.reason for fault in (*faults, *reversed_)), None),
        )

    def _lacking(
        self, claim: str, said: ParsedText, own: list[Term], near: list[Passage]
    ) -> list[Term]:
        """The query may say what a claim is about, but is no evidence for it."""
        absent = [term for term in own if not self._has(term)]
        absent = [term for term in absent if not _is_calculated(term, said, absent)]
        initials = "".join(each.written for each in _acronyms(said) if self._has(each))
        absent = [term for term in absent if term.kind != "name" or term.written[0] not in initials]
        adds = any(term not in absent and not self._asked.has(term) for term in own)
        # A yes vouches for the words of the question, so they need support like any others.
        if stance(claim) or not adds:
            return [
                term
                for term in absent
                if not (
                    self._asked.has(term) and near and (term.is_value or (adds and term.is_exact))
                )
            ]
        return [term for term in absent if not self._asked.has(term)]

    def _conflicts(self, said: ParsedText, near: list[Passage]) -> Iterator[Fault]:
        if withdraws(said.text, self._asked.text) and not any(
            said.keys <= passage.keys for passage in near
        ):
            yield Fault("denial", "it takes back what the context says")
        for clause in said.clauses:
            nearby = near + self._closest(clause.terms) if len(said.clauses) > 1 else near
            distinct = list({id(passage): passage for passage in nearby}.values())
            yield from conflicts(clause, said, distinct, self._scales)

    def _inventions(
        self, lacking: list[Term], said: ParsedText, near: list[Passage]
    ) -> Iterator[Fault]:
        invented = [term for term in lacking if self._is_invented(term, said, near)]
        firm = [term for term in invented if not _may_be_derived(term, said)]
        if invented:
            is_value = any(term.is_value for term in firm or invented)
            yield Fault(
                "invented value" if is_value else "invented name",
                f"the context lacks {listed(firm or invented)}",
                decisive=bool(firm) and not _EXAMPLE.search(said.text),
            )

    def _closest(self, own: list[Term]) -> list[Passage]:
        keys = (key for term in own for key in (term.key, *term.readings))
        return [self.passages.all[place] for place in self.passages.closest(keys, CANDIDATES)]

    def _has(self, term: Term) -> bool:
        if term.kind == "number":
            return self.passages.numbers.states(term, self._scales)
        known = self.passages.places.keys()
        if is_among(term, known) or comparison.is_abbreviated(term, known):
            return True
        if (
            term.kind == "name"
            and len(term.written) > 2
            and term.written.lower() in self.passages.words
        ):
            return True
        return not term.is_value and any(part in known for part in term.parts if len(part) > 2)

    def _is_invented(self, term: Term, said: ParsedText, near: list[Passage]) -> bool:
        if term.is_value:
            return term.written != "one"
        name = said.name_around(term)
        if term.kind != "name" or not any(self._has(part) for part in name):
            return term.kind == "name" and len(term.written) > 1
        # A known name may be given in full, but not with one of its parts changed.
        others = (other for passage in near for other in passage.terms if other.kind == "name")
        return any(
            comparison.in_same_slot(term, other) and other.key not in said.keys for other in others
        )


def _reverses(said: ParsedText, near: list[Passage]) -> bool:
    senses = {(term.key, term.opposite) for passage in near[:3] for term in passage.terms}
    own = {(term.key, term.opposite) for term in said.terms if term.kind != "light"}
    opposes = any((key, not opposite) in senses for key, opposite in own - senses)
    denies = any(clause.negative for clause in said.clauses) and not any(
        passage.is_record or clause.negative for passage in near[:2] for clause in passage.clauses
    )
    return opposes or denies


def is_general(term: Term) -> bool:
    return term.kind == "light" or (term.kind == "word" and term.key in english.GENERAL_STEMS)


def _is_new(
    said: ParsedText,
    specific: list[Term],
    unseen: list[Term],
    lacking: list[Term],
    of_records: bool,
) -> bool:
    """A whole claim is new, or one clause that was added to the contexts' own words."""
    if not unseen or _HEDGE.search(said.text):
        return False
    if of_records and any(term.is_exact for term in specific if term not in unseen):
        return False
    label = _LABEL.match(said.text)
    labels = ParsedText.of(label[0]).keys if label else set()
    counted, new = ({term.key for term in each} - labels for each in (specific, unseen))
    if len(lacking) > 1 and len(new) >= max(1, NEW_SHARE * len(counted)):
        return True
    return len(new) > 1 and any(clause.substance & counted == new for clause in said.clauses)


def _is_unrelated(specific: list[Term], unseen: list[Term], near: list[Passage]) -> bool:
    """No passage is on its subject, though a long context holds a word or two of it by chance."""
    if len(unseen) < max(UNRELATED_TERMS, UNRELATED_SHARE * len(specific)):
        return False
    return all(sum(is_among(term, each.keys) for term in specific) <= 2 for each in near)


def _acronyms(said: ParsedText) -> Iterator[Term]:
    """Those that the claim also spells out."""
    initials = {part for term in said.terms for part in term.parts}
    return (t for t in said.terms if t.written.isupper() and t.written.lower() in initials)


def _may_be_derived(term: Term, said: ParsedText) -> bool:
    """A small count of things that the contexts list, or the initials of words beside it."""
    if term.kind == "number":
        is_small = term.key in set("23456789") and not term.readings
        return is_small and (term.key not in said.text or said.text.count(",") >= int(term.key) - 1)
    if term.kind != "name" or not term.written.rstrip("s").isupper():
        return term.kind == "name" and term.key in english.GENERAL_STEMS
    others = [each for each in said.terms if each.key != term.key]
    return term.written.rstrip("s").lower() in "".join(each.written[0].lower() for each in others)


def _is_calculated(term: Term, said: ParsedText, absent: list[Term]) -> bool:
    """A sum, difference, product, ratio or change of two supported figures in the same claim."""
    if term.kind != "number" or comparison.is_year(term) or not _CALCULATION.search(said.text):
        return False
    unknown = {each.key for each in absent}
    given = [
        value
        for each in said.numbers
        if each.key not in unknown and not comparison.is_year(each)
        if (value := comparison.number(each.key))
    ]
    return any(
        comparison.rounds_to(result, term)
        for a, b in itertools.permutations(given[:OPERANDS], 2)
        for result in (
            (100 * a / b, abs(100 * (a - b) / b), a + b, a - b)
            if term.unit == "%"
            else (a + b, a - b, a * b, a / b)
        )
    )
