"""Removing what does not change what a text says: case, accents, Markdown, LaTeX and citations."""

import re
import unicodedata
from functools import lru_cache

_PLAIN_FORMS = {
    **dict.fromkeys("‐‑‒–−﹣", "-"),
    **dict.fromkeys("‘’‚ʼ′‛ʹ", "'"),
    **dict.fromkeys("、،", ", "),
    **dict.fromkeys("。।", ". "),
    **dict.fromkeys("—―", " - "),
    "⁄": "/",
    "٫": ".",
    "٬": ",",
    "٪": "%",
}
# Korean has spaces, but joins its particles to the word before them.
_UNSPACED_SCRIPTS = (
    *("CJK", "IDEOGRAPHIC", "HIRAGANA", "KATAKANA", "HANGUL"),
    *("THAI", "LAO", "KHMER", "MYANMAR", "TIBETAN"),
)
_FRACTIONS = {"¼": ".25", "½": ".5", "¾": ".75"}

_THIN_SEPARATOR = r"(?<=\d)[\u00a0\u2009\u202f](?=\d{3}(?!\d))"
_AFTER_DIGIT = r"(?<=\d)[¼½¾²³¹⁰⁴-⁹⅐-⅞，]"
_LATIN_ACCENTS = r"(?<=[a-z])[\u0300-\u036f]+"
_MARKUP_SIGN = re.compile(r"[*`<\[\\&${]")
_LINK = r"\[([^\[\]\n]*)\]\(([^()\s]*)\)"
_EMPHASIS = r"\*\*+|`|</?(?:b|i|u|em|strong|code)>|\\(?=[^\w\s])"

_SYMBOLS = {
    **dict.fromkeys(("left", "right", "displaystyle"), ""),
    **dict.fromkeys(("quad", "qquad"), " "),
    "times": "×",
    "cdot": "·",
    "div": "÷",
    "pm": "±",
    "approx": "≈",
    "circ": "°",
    "le": "≤",
    "leq": "≤",
    "ge": "≥",
    "geq": "≥",
    "neq": "≠",
    "infty": "∞",
    "pi": "π",
    "euro": "€",
    "pounds": "£",
    "textdollar": "$",
}
_SYMBOL = rf"(?:\^(?=\\circ))?\\({'|'.join(_SYMBOLS)})(?![A-Za-z])"
# A dollar sign that a digit follows opens a price, so "$5-$10" holds no formula.
_FORMULA = r"(?<![\\\w$])(\$\$?)(?=\S|\s+\\)((?:\\.|[^$\\\n]){1,400}+)(?<!\s)\1(?![\d$])"
_THOUSANDS = r"(?<=\d)(?:,\\!|\\[,;: ])\s?(?=\d{3}(?!\d))"
_STYLE = (
    r"\\(?:boxed|fbox|[mh]box|text(?:bf|it|rm|tt|sf|sc|normal)?|math(?:bf|it|rm|tt|sf|bb|cal)"
    r"|emph|underline|boldsymbol|bm|operatorname|num|(?:text)?color\{\w+\})\s?\{([^{}]*+)\}"
)
_LATEX_FRACTION = r"(\d?)\\[dt]?frac(?:\{([^{}]*+)\}\{([^{}]*+)\}|(\d)(\d))"
_DEEPEST_NESTING = 4

_STRUCK = r"~~[^~\n]+~~|<(s|del|strike)>[^<]*</\1>"
_CITATION = (
    r"(?<![:=] )(?<!\bis )(?<!\bare )(?<![:=\[])(?!\A\S+\Z)"  # not a list that is itself the answer
    r"\[\^?\d\d?(?:(?:, ?|[-–])\d\d?)*\](?!\([^()\s]*\) [a-z])|【\d[^【】]*】"
)
_LIST_MARKER = r"(?m)^[ \t#*>]*(\d\d?)[.)]\**[ \t]+(?=\S)"


def fold(text: str) -> str:
    """Lower-case text without Markdown, LaTeX, Latin accents or typographic variants."""
    if text.isascii() and not _MARKUP_SIGN.search(text):
        return text.lower()
    text = without_latex(without_entities(text))
    return _without_markup(text.lower() if text.isascii() else _fold_unicode(text))


def _fold_unicode(text: str) -> str:
    # Compatibility forms would turn 8² into 82, and 8½ into 81/2.
    text = re.sub(_AFTER_DIGIT, lambda found: _FRACTIONS.get(found[0], f" {found[0]}"), text)
    text = text.replace("´", "'")  # NFKD would make it a space and an accent
    text = unicodedata.normalize("NFKD", re.sub(_THIN_SEPARATOR, ",", text)).casefold()
    text = unicodedata.normalize("NFC", re.sub(_LATIN_ACCENTS, "", text))
    return "".join(map(_plain_form, text))


@lru_cache(maxsize=8192)
def _plain_form(character: str) -> str:
    """Afterwards, a character beyond ASCII is a currency, part of a word, or set apart."""
    if character.isascii():
        return character
    if character in _PLAIN_FORMS:
        return _PLAIN_FORMS[character]
    category = unicodedata.category(character)
    if category == "Nd":
        return str(unicodedata.digit(character))
    if category == "Cf" or "\ufe00" <= character <= "\ufe0f":
        return ""
    if category[0] in "PZC":
        return " "
    if character in "€£¥₹":
        return character
    stands_alone = category[0] == "S" or unicodedata.name(character, "").startswith(
        _UNSPACED_SCRIPTS
    )
    return f" {character} " if stands_alone else character


def _without_markup(text: str) -> str:
    # A link's address moves to the end: it must not split a phrase, yet it may hold a fact.
    addresses = [address for _, address in re.findall(_LINK, text)]
    text = re.sub(_EMPHASIS, "", re.sub(_LINK, r"\1", text))
    return " ".join([text, *addresses])


def without_latex(text: str) -> str:
    r"""`\boxed{7{,}200}` as 7,200, and `$\frac{1}{2}$` as 1/2."""
    if text.count("$") > 1:
        text = re.sub(_FORMULA, r"\2", text)
    if "{" in text:
        text = re.sub(r"(?<=\d)\{([,.])\}(?=\d)", r"\1", text)
    if "\\" not in text:
        return text
    text = re.sub(_SYMBOL, lambda found: _SYMBOLS[found[1]], re.sub(_THOUSANDS, ",", text))
    for _ in range(_DEEPEST_NESTING):
        text = re.sub(_LATEX_FRACTION, _as_fraction, re.sub(_STYLE, r"\1", text))
    return re.sub(r"\\[,;: ]", " ", text).replace("\\!", "")


def _as_fraction(found: re.Match[str]) -> str:
    whole = f"{found[1]} " if found[1] else ""
    return f"{whole}{found[2] or found[4] or ''}/{found[3] or found[5] or ''}"


def without_entities(text: str) -> str:
    """A name needs its semicolon, since `&copy=1` is part of an address."""
    if "&" not in text:
        return text
    import html

    entity = r"&(?:#\d{1,8};?|#[xX][\da-fA-F]{1,8};?|\w{2,32};)"
    return re.sub(entity, lambda found: html.unescape(found[0]), text)


def without_struck(text: str) -> str:
    return re.sub(_STRUCK, " ", text) if "~~" in text or "</" in text else text


def without_numbering(text: str) -> str:
    """Leave out citation marks and the numbers of a list. "42. That is all." is no list."""
    if "[" in text or "【" in text:
        text = re.sub(_CITATION, " ", text)
    if "1." not in text and "1)" not in text:
        return text
    following = {1}

    def unmarked(found: re.Match[str]) -> str:
        if int(found[1]) not in following:
            return found[0]
        following.add(int(found[1]) + 1)
        return ""

    return re.sub(_LIST_MARKER, unmarked, text)
