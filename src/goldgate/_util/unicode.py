"""Invisible and look-alike characters: removing them, and showing them."""

import re
import unicodedata
from functools import lru_cache

_BLANKS = "\u034f\u115f\u1160\u3164\uffa0\u2800"
_TAG_CHARACTERS = range(0xE0020, 0xE007F)
_LOOK_ALIKES = dict(
    zip(
        "АВЕКМНОРСТУХЅІЈԚԜаеорсухѕіјԁԛԝһӏвкмнтпгΑΒΕΖΗΙΚΜΝΟΡΤΥΧαεικνορτυχηϲϳօսհոɑɡıǀ",
        "ABEKMHOPCTYXSIJQWaeopcyxsijdqwhlbkmhtnrABEZHIKMNOPTYXaeikvoptuxncjouhnagil",
        strict=True,
    )
)
_DECORATED = (
    r"(?:LATIN (?:(?P<small>SMALL LETTER|LETTER SMALL CAPITAL)|CAPITAL LETTER)"
    r"|INDICATOR SYMBOL LETTER) (?P<letter>[A-Z])(?: WITH .*)?$"
)


def in_plain_letters(text: str) -> str:
    """Without invisible characters and accents, and with a Latin letter for each look-alike."""
    if text.isascii() and text.isprintable():
        return text
    text = re.sub(r"\x1b\[[\d;]{0,40}[A-Za-z]", "", text)
    # A right-to-left override shows what follows it backwards.
    text = re.sub("\u202e([^\u202c\n]*)", lambda found: found[1][::-1], text)
    return "".join(map(_plain_letter, text))


@lru_cache(maxsize=8192)
def _plain_letter(character: str) -> str:
    if ord(character) in _TAG_CHARACTERS:
        return chr(ord(character) - 0xE0000)
    category = unicodedata.category(character)
    if character in _BLANKS or (category in ("Cf", "Cc", "Mn", "Me") and not character.isspace()):
        return ""
    if category in ("Nd", "No") and (digit := unicodedata.digit(character, None)) is not None:
        return character if character in "¹²³" else str(digit)
    if decorated := re.search(_DECORATED, unicodedata.name(character, "")):
        return decorated["letter"].lower() if decorated["small"] else decorated["letter"]
    if category == "No" or character in _LOOK_ALIKES:
        return _LOOK_ALIKES.get(character, character)
    parts = unicodedata.normalize("NFKD", character)
    if parts == character or category == "Lo":
        return "-" if category == "Pd" and character not in "—―" else character
    return "".join(map(_plain_letter, parts))


def visible(text: str) -> str:
    """With an escape for each character that would not be seen, or be taken for a space."""
    if text.isascii():
        return text.replace("\x7f", "\\u007f")
    has_loose_accents = not unicodedata.is_normalized("NFC", text)

    def seen(character: str) -> bool:
        if unicodedata.combining(character):
            return not has_loose_accents
        is_blank = character in _BLANKS or "VARIATION SELECTOR" in unicodedata.name(character, "")
        return character.isascii() or (character.isprintable() and not is_blank)

    return "".join(each if seen(each) else _escaped(ord(each)) for each in text)


def _escaped(code: int) -> str:
    return f"\\u{code:04x}" if code <= 0xFFFF else f"\\U{code:08x}"
