"""Whether a fact's words occur in a text, and where."""

import re
from collections.abc import Iterator
from functools import lru_cache
from typing import NamedTuple

from goldgate.text.fact_variants import MONTHS, other_wordings, with_month_names
from goldgate.text.normalize import fold, without_latex, without_numbering, without_struck
from goldgate.text.numbers import NUMBER_WORDS, with_scales, with_whole_figures
from goldgate.text.tokens import CURRENCIES, american, tokens_of_folded

NEARBY_CHARACTERS = 160

_PREFIX = r"\w[-_]$"
_CURRENCY_FIRST = rf"([{CURRENCIES}]) (-?\d\S*)"
_CURRENCY_LAST = rf"(?<= )(-?\d\S*) ([{CURRENCIES}])"
_ADDRESS = r"[\w.+-]+@[\w-]+(?:\.[\w-]+)+|(?:[a-z\d-]+\.)+(?:com|org|net|edu|gov|io)"
_ADJACENT_NUMBERS = r" \d+ \d+ "
_HAS_MONTH = rf"(?i)\b(?:{'|'.join(name[:3] for name in MONTHS)})"

# Text in which each word is read alone: no markup, no list, no figure in several parts.
_PLAIN = re.compile(r"(?!\d+\. )(?:(?:[A-Za-z]++[0-9]*+|[0-9]++(?! [0-9]))[.,]?+(?: |\Z))++")
_ALSO_COMMON_WORDS = frozenset({"US", "IT", "WHO"})
_READ_TOGETHER = NUMBER_WORDS | {"cent"}

# "A" and "I" are words when another word follows, unless it is one that follows a name.
_NO_WORD_FOLLOWS = r"(?![*_]* +[*_\"“$]*(?!(?:is|was|and|or|because|as|since|seems|fits)\b)\w)"
_ONE_LETTER_WORDS = {
    "A": rf"(?:(?<=[\w,] )A|A{_NO_WORD_FOLLOWS}|a{_NO_WORD_FOLLOWS})",
    "I": rf"(?:[Ii](?! was){_NO_WORD_FOLLOWS}|(?<=[a-z] )I(?= [a-z]+(?:es|ts)\b))",
}


class Occurrence(NamedTuple):
    """The tokens near a fact, each with a space on either side."""

    before: str
    after: str


def mentions(text: str, fact: str) -> bool:
    """Whether the fact's words and numbers appear in the text, whole and in a row.

    A fact that ends in a hyphen or an underscore, like `RSR-`, is the start of an identifier.
    """
    return _plainly_mentions(text, fact) or _mentions(text, fact)


def _plainly_mentions(text: str, fact: str) -> bool:
    """A short cut for the commonest case. False only means that it cannot tell."""
    padded = f" {text.lower().replace('.', ' ').replace(',', ' ')} "
    return (
        f" {fact.lower()} " in padded
        and (len(fact) > 1 or fact.isdigit())
        and fact not in _ALSO_COMMON_WORDS
        and _PLAIN.fullmatch(text) is not None
        and _READ_TOGETHER.isdisjoint(padded.split())
    )


def _mentions(text: str, fact: str) -> bool:
    return any(occurrences(text, fact))


def occurrences(text: str, fact: str) -> Iterator[Occurrence]:
    if "[" not in fact and _asserted(fact) == fact:  # A fact such as "[2]" asks for the mark.
        text = _asserted(text)
    if pattern := _case_sensitive_pattern(fact):
        yield from _matches(pattern, without_latex(text))
    elif "." in fact and re.fullmatch(_ADDRESS, address := fold(fact).strip()):
        before = r"(?<![^\W_])(?<!\w[._+-])" if "@" in address else r"(?<![^\W_])(?<!\w-)"
        yield from _matches(rf"{before}{re.escape(address)}(?![.-]?[^\W_])", fold(text))
    else:
        yield from _as_tokens(text, fact, whole_figures=True)
        # The groups of 555-123-456 are not thousands.
        if re.search(_ADJACENT_NUMBERS, spaced_tokens(fact)):
            yield from _as_tokens(text, fact, whole_figures=False)
        yield from _as_dates(text, fact)


def may_mention(text: str, fact: str) -> bool:
    """`mentions`, or the fact is struck out, or is part of an address or of a spaced figure."""
    if mentions(text, fact):
        return True
    shown = without_numbering(text)
    if pattern := _case_sensitive_pattern(fact):
        return re.search(pattern, shown) is not None
    in_tokens = (any(_as_tokens(shown, fact, whole_figures=whole)) for whole in (True, False))
    return any(in_tokens) or any(_as_dates(shown, fact))


def _asserted(text: str) -> str:
    return without_numbering(without_struck(text))


def _case_sensitive_pattern(fact: str) -> str | None:
    """For a fact that would be a common word in lower case, or part of one, as in "it's"."""
    if fact in _ALSO_COMMON_WORDS:
        return rf"(?<![^\W_]){'[.]?'.join(fact)}(?![^\W_])"
    letter = fact.strip("(). ").upper()
    if len(letter) != 1 or not "A" <= letter <= "Z" or not fact.isascii():
        return None
    alone = _ONE_LETTER_WORDS.get(letter, f"[{letter}{letter.lower()}]")
    edge = r"[A-Za-zÀ-ɏ\d]"
    return rf"(?<!{edge})(?<!{edge}['’./&]){alone}(?!{edge}|['’./&-]{edge}|[+#])"


def _matches(pattern: str, text: str) -> Iterator[Occurrence]:
    for found in re.finditer(pattern, text):
        yield Occurrence(*map(spaced_tokens, _around(text, found.start(), found.end())))


def _around(text: str, start: int, end: int) -> Occurrence:
    before = text[max(0, start - NEARBY_CHARACTERS) : start]
    return Occurrence(before, text[end : end + NEARBY_CHARACTERS])


def _as_tokens(text: str, fact: str, *, whole_figures: bool) -> Iterator[Occurrence]:
    form = spaced_tokens(fact, whole_figures)
    if form.isspace() or (not fact[-1].isalnum() and re.search(_PREFIX, fold(fact).strip())):
        yield from _as_written(text, fact.strip())
        return
    spaced = spaced_tokens(text, whole_figures)
    yield from _places(form, spaced)
    for other, signs in _other_forms(fact, whole_figures):
        if other != form and other in spaced and all(re.search(sign, text) for sign in signs):
            yield from _places(other, spaced)


def _places(form: str, spaced: str) -> Iterator[Occurrence]:
    start = spaced.find(form)
    while start >= 0:
        end = start + len(form) - 1
        yield _around(spaced, start + 1, end)
        start = spaced.find(form, end)


def _as_dates(text: str, fact: str) -> Iterator[Occurrence]:
    """3/4/2026 may be either day, but is read the same way in the text and in the fact."""
    for day_first, date in _dates_in_words(fact):
        yield from _as_tokens(with_month_names(text, day_first=day_first), date, whole_figures=True)


@lru_cache(maxsize=4096)
def _dates_in_words(fact: str) -> list[tuple[bool, str]]:
    orders = (False, True) if re.search(r"\d", fact) else ()
    dates = [(day_first, with_month_names(fact, day_first=day_first)) for day_first in orders]
    return [(day_first, date) for day_first, date in dates if re.search(_HAS_MONTH, date)]


@lru_cache(maxsize=256)
def spaced_tokens(text: str, whole_figures: bool = True) -> str:
    """The tokens in one spelling, each with a space on either side."""
    folded = fold(with_scales(text))
    found = tokens_of_folded(with_whole_figures(folded) if whole_figures else folded)
    return f" {' '.join(map(american, found))} "


@lru_cache(maxsize=4096)
def _other_forms(fact: str, whole_figures: bool) -> tuple[tuple[str, tuple[str, ...]], ...]:
    forms = [(spaced_tokens(text, whole_figures), signs) for text, signs in other_wordings(fact)]
    for form, signs in [(spaced_tokens(fact, whole_figures), ()), *forms]:
        if not set(CURRENCIES).isdisjoint(form):
            orders = (_CURRENCY_FIRST, _CURRENCY_LAST)
            forms += [(re.sub(order, r"\2 \1", form), signs) for order in orders]
    return tuple(dict.fromkeys(forms))


def _as_written(text: str, fact: str) -> Iterator[Occurrence]:
    folded = fold(fact).strip()
    if re.search(_PREFIX, folded):
        yield from _matches(rf"(?<![^\W_]){re.escape(folded)}", fold(text))
    elif fact:
        yield from _matches(re.escape(fact), text)
