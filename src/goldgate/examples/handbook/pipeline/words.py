"""Text as the terms that a search compares."""

import re
import unicodedata
from collections.abc import Callable
from functools import cache

import snowballstemmer

from goldgate import Fault, InputError

Terms = Callable[[str], list[str]]

_FILLER_TEXT = """
    a about am an and any are as at be been but by can could d did do does for from get had has
    have how i if in into is it its ll m many may me much must my no not of on or our please re s
    should so such t tell than that the their then there these they this those to us ve was we
    were what when where which who whom why will with would you your
"""
FILLER = frozenset(_FILLER_TEXT.split())

# Thai, Japanese and Chinese put no spaces between words, so pairs of characters stand for them.
_UNSPACED = "\u0e00-\u0e7f\u3040-\u30ff\u3400-\u9fff"
_WORD = re.compile(rf"(?=([{_UNSPACED}]{{2}}))|([^\W_{_UNSPACED}]+)")


@cache
def analyser(stemmer: str) -> Terms:
    """`porter`, or another of Snowball's stemmers, which are named for their languages."""
    stem = cache(_snowball(stemmer))

    def terms(text: str) -> list[str]:
        found = _WORD.findall(unicodedata.normalize("NFKC", text).casefold())
        return [pair or stem(word) for pair, word in found if word not in FILLER]

    return terms


def _snowball(language: str) -> Callable[[str], str]:
    if language not in snowballstemmer.algorithms():
        hint = f"Use one of: {', '.join(snowballstemmer.algorithms())}."
        raise InputError(Fault(f"there is no stemmer '{language}'", hint))

    def stem(word: str) -> str:
        if language == "porter" and (len(word) < 3 or not word.isascii()):
            return word  # such as "ms", or a name from another language
        # A stemmer cannot be shared between threads, and is cheap to make.
        return str(snowballstemmer.stemmer(language).stemWord(word))

    return stem
