"""The words, names and values of a clause, in a form that can be compared."""

from collections.abc import Set
from dataclasses import dataclass, field
from functools import cached_property
from typing import Literal

Kind = Literal["light", "word", "name", "number", "date", "time", "identifier"]
VALUES = frozenset({"number", "date", "time", "identifier"})


@dataclass(slots=True, eq=False)
class Term:
    key: str
    """Equal for equivalent forms."""
    kind: Kind
    written: str
    readings: tuple[str, ...] = ()
    """Other keys that mean the same, such as a quantity in its base unit."""
    parts: tuple[str, ...] = ()
    """Keys that this term vouches for, such as the month of a date."""
    unit: str = ""
    """What a number counts: its currency, else the word after it."""
    family: str = ""
    """Such as "colour", for a word that excludes others of its kind."""
    follows: str = ""
    precedes: str = ""
    """The keys of the terms that it touches."""
    negated: bool = False
    opposite: bool = False
    """It means the reverse of its key, as "closed" does of "open"."""
    approximate: bool = False
    step: float = 0.0
    """What a number's last digit is worth, if its key hides that: as in 1.8 billion, or 19.50."""
    opens: bool = False
    """It starts a sentence, so that its capital does not show whether it is a name."""

    @property
    def is_value(self) -> bool:
        return self.kind in VALUES

    @property
    def is_exact(self) -> bool:
        """Names and values have no paraphrase."""
        return self.kind == "name" or self.kind in VALUES


@dataclass
class Clause:
    terms: list[Term] = field(default_factory=list)
    keys: set[str] = field(default_factory=set)
    """All that its terms say or vouch for."""
    small_words: set[str] = field(default_factory=set)
    negative: bool = False
    supposed: bool = False
    """It follows an "if", so that it is not asserted."""

    @cached_property
    def substance(self) -> set[str]:
        """The keys of its terms, less the light ones if it has others."""
        keys = {term.key for term in self.terms if term.kind != "light"}
        return keys or {term.key for term in self.terms}

    @property
    def refers_back(self) -> bool:
        return not self.small_words.isdisjoint(("it", "its", "they", "their", "he", "she", "this"))


def is_among(term: Term, keys: Set[str]) -> bool:
    return term.key in keys or not keys.isdisjoint(term.readings)
