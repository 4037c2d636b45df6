"""Contexts as short passages, which can be looked up by their terms."""

import math
import re
from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, field
from functools import cached_property, lru_cache
from itertools import pairwise

from goldgate.judges.rules.comparison import NumberIndex
from goldgate.text import fold
from goldgate.text.clauses import clauses, terms
from goldgate.text.json_records import Field, Record, records
from goldgate.text.quantities import UNITS, implied_scales
from goldgate.text.sentences import sentences, windows
from goldgate.text.terms import Clause, Term
from goldgate.text.tokens import tokens

_LONGEST_PASSAGE = 800
_PROSE_WORDS = 12
"""A JSON string longer than this is read as sentences."""
_WORD = re.compile(r"[^\W_]+")
_TRUTHS = {True: "yes", False: "no", None: "unknown"}
_MEASURED = {
    "currency": r"price|amount|total|balance|cost|fee",
    "unit": r"temp|value|weight|distance|duration",
}


@dataclass(frozen=True, slots=True)
class Flag:
    """A field that is true, false, zero or null. Its name is all that it says."""

    name: str
    keys: frozenset[str]
    value: bool | None


@dataclass(slots=True)
class Passage:
    """A sentence, or the short fields of one JSON object."""

    pieces: list[str]
    """The sentence, or each field in words."""
    clauses: Sequence[Clause]
    around: set[str] = field(default_factory=set)
    """The keys of what it belongs to: the sentence before, or the objects that hold it."""
    flags: Sequence[Flag] = ()
    is_record: bool = False
    keys: set[str] = field(init=False)

    def __post_init__(self) -> None:
        self.keys = {key for clause in self.clauses for key in clause.keys}
        self.keys.update(key for flag in self.flags for key in flag.keys)

    @property
    def text(self) -> str:
        return " ".join(self.pieces)

    @property
    def terms(self) -> list[Term]:
        return [term for clause in self.clauses for term in clause.terms]


class Passages:
    def __init__(self, contexts: Iterable[str]) -> None:
        self._contexts = list(contexts)
        self.all = [passage for context in self._contexts for passage in _read(context)]
        self.places: dict[str, list[int]] = defaultdict(list)
        for place, passage in enumerate(self.all):
            for key in passage.keys:
                self.places[key].append(place)
        self.numbers = NumberIndex(term for passage in self.all for term in passage.terms)

    @cached_property
    def scales(self) -> frozenset[float]:
        return frozenset().union(*map(implied_scales, self._contexts))

    @cached_property
    def pairs(self) -> set[tuple[str, str]]:
        """Each word with the one after it."""
        return {pair for context in self._contexts for pair in pairwise([*words(context), ""])}

    @cached_property
    def words(self) -> set[str]:
        return {first for first, _ in self.pairs}

    def rarity(self, key: str) -> float:
        return math.log(1 + len(self.all) / len(self.places[key])) if key in self.places else 0.0

    def closest(self, keys: Iterable[str], count: int) -> list[int]:
        """The places of the passages that hold most of the keys, rare ones counting for more."""
        scores: dict[int, float] = defaultdict(float)
        for key in sorted(set(keys)):
            rarity = self.rarity(key)
            for place in self.places.get(key, ()):
                scores[place] += rarity
        return sorted(scores, key=lambda place: (-scores[place], place))[:count]


def words(text: str) -> list[str]:
    """As written, with small words too: a change of tense or of person shows."""
    return [word for word in _WORD.findall(fold(text)) if word not in ("a", "an", "the")]


@lru_cache(maxsize=256)
def _read(context: str) -> tuple[Passage, ...]:
    found = records(context)
    if found is None:
        return tuple(_prose(context, set()))
    keys_of: dict[int, set[str]] = {}
    passages = []
    for record in found:
        around = keys_of.get(id(record.parent), set())
        own = _record(record, around)
        keys_of[id(record)] = around | own.keys
        passages += [own] if own.pieces else []
        for each in filter(_is_prose, record.fields):
            passages += _prose(str(each.value), keys_of[id(record)])
    return tuple(passages)


def _prose(text: str, around: set[str]) -> Iterator[Passage]:
    before: set[str] = set()
    for sentence in sentences(text):
        for piece in windows(sentence, _LONGEST_PASSAGE):
            passage = Passage([piece], clauses(piece), around | before)
            before = passage.keys
            yield passage


def _is_prose(each: Field) -> bool:
    text = each.value if isinstance(each.value, str) else ""
    return len(text) > _LONGEST_PASSAGE or (text.count(" ") >= _PROSE_WORDS and "." in text)


def _record(record: Record, around: set[str]) -> Passage:
    fields = [each for each in record.fields if not _is_prose(each)]
    title = next((each.value for each in fields if each.name in ("name", "title")), "")
    pieces = [
        _in_words(record.name, title if isinstance(title, str) else "", each) for each in fields
    ]
    found = [*clauses(record.name)]
    for each in record.fields:
        plain = isinstance(each.value, str) and not _is_prose(each)
        found += clauses(f"{each.name} is {_with_unit(each, record)}" if plain else each.name)
    return Passage(pieces, found, around, list(_flags(fields)), is_record=True)


def _with_unit(each: Field, record: Record) -> str:
    """A number's unit may be in its name, as in `weight_kg`, or in a field beside it."""
    text = str(each.value)
    if not text[-1:].isdigit():
        return text
    *rest, last = tokens(each.name) or [""]
    if last in UNITS and (rest or last.endswith("s")) and last != "min":
        return f"{text} {last}"
    for other in record.fields:
        if other.name in _MEASURED and re.search(_MEASURED[other.name], each.name):
            return f"{text} {other.value}"
    return text


def _in_words(owner: str, title: str, each: Field) -> str:
    """Among several records, a field must say whose it is."""
    if title and each.value != title:
        name = f"{each.name} of {title}"
    else:
        name = f"{owner} {each.name}".strip() or "result"
    if isinstance(each.value, str):
        return f"The {name} is {each.value}."
    return f"{name[0].upper()}{name[1:]}: {_TRUTHS[each.value]}."


def _flags(fields: Sequence[Field]) -> Iterator[Flag]:
    """A first word that several names share, as in `can_edit` and `can_view`, is left out."""
    prefixes = Counter(each.name.partition(" ")[0] for each in fields)
    for each in fields:
        if not isinstance(each.value, str) or each.value == "0":
            prefix, _, rest = each.name.partition(" ")
            found = terms(rest if rest and prefixes[prefix] > 1 else each.name)
            found = [term for term in found if term.kind != "light"] or found
            reverse = sum(term.opposite for term in found) + any(term.negated for term in found)
            value = None if each.value is None else (each.value is True) != bool(reverse % 2)
            if found:
                yield Flag(each.name, frozenset(term.key for term in found), value)
