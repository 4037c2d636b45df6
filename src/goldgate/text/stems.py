"""One key for the inflections of an English word. Keys are for comparing, not for showing."""

import re
from functools import lru_cache

from goldgate.text.tokens import american

_IRREGULAR = {
    form: forms[0]
    for forms in map(
        str.split,
        re.split(
            r",\s*",
            """begin began begun, break broke broken, bring brought, build built, buy bought,
            catch caught, child children, choose chose chosen, die died dying death dead,
            draw drew drawn, drive drove driven, eat ate eaten, fall fell fallen, feel felt,
            fight fought, fly flew flown, foot feet, forbid forbade forbidden, freeze froze frozen,
            grow grew grown, hide hid hidden, hold held, keep kept, lead led,
            lose lost loss, man men, meet met, pay paid, person people, rise rose risen, run ran,
            sell sold sale sales, send sent, shoot shot, sing sang sung, speak spoke spoken,
            spend spent, stand stood, steal stole stolen, strike struck, teach taught,
            throw threw thrown, tooth teeth, wear wore worn, win won winner, woman women,
            write wrote written, life lives, news, https""",
        ),
    )
    for form in forms
}
_SHORTEST_STEM = 3
_PLURAL = re.compile(r"(?<![sui])s$")
_INFLECTION = re.compile(r"(?<=[a-z]{2})(?:(?<!e)ed|ing)$")
_DERIVATION = re.compile(
    r"(?<=[a-z]{4})(?:ation|ment|ness|ally|ly|able|ion|ity|ive|ical|ic|ate|at|al|er|or|ful)$"
    r"|(?<=[a-z]{3}[ci]a)n$"
)
_DOUBLED = re.compile(r"([b-df-hj-np-rt-z])\1$")


@lru_cache(maxsize=65536)
def stem(word: str) -> str:
    """Takes a folded word. "Ships", "shipped" and "shipping" all give "ship"."""
    word = _IRREGULAR.get(word) or american(word)
    if len(word) <= _SHORTEST_STEM or not word.isascii() or word in ("news", "https"):
        return word
    word = _PLURAL.sub("", word)
    uninflected = _INFLECTION.sub("", word)
    if re.search("[aeiouy]", uninflected):
        word = uninflected
    word = _DERIVATION.sub("", _DERIVATION.sub("", word.replace("iz", "is")))
    if len(word) > _SHORTEST_STEM:
        word = _DOUBLED.sub(r"\1", re.sub("y$", "i", word.removesuffix("e")))
    return word
