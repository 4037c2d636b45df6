"""A text as the words, numbers and signs that carry its meaning, each in one spelling."""

import re
from functools import lru_cache

from goldgate.text.normalize import fold
from goldgate.text.numbers import NUMBER_WORDS, by_value, with_digits

CURRENCIES = "$€£¥₹"

# Written as what a letter is not, because \w leaves out the vowel signs of Indic scripts.
_LETTER = rf"[^\x00-\x60\x7b-\x7f{CURRENCIES}]"
_TOKEN = rf"""(?x)
      (?:usd|eur|gbp)(?=\d) | per\ cent\b
    | (?:non-)? {_LETTER}+ (?: \d+ (?:\.\d+)* {_LETTER}* )* (?:'t\b)?    # a word, or an id like a1
    | \d+ [a-z]+ \d [a-z\d]*                                           # an id like 8f3a
    | (?: (?<![\w%)-]) - )? (?: \d+ | (?<![\w.)\]]) \.\d+ ) (?: [.,']\d+ | :\d\d(?!\d) )*
    | [%@<>=&{CURRENCIES}] | (?<=[a-z+]) [+\#] (?!\w)                  # the signs of c++ and c#
    """
_SIGN_BEFORE_CURRENCY = rf"(?<![\w%)-])-([{CURRENCIES}])(?=\d)"
_SYNONYMS = {
    **dict.fromkeys(("percent", "per cent"), "%"),
    **dict.fromkeys(("usd", "dollar", "dollars"), "$"),
    **dict.fromkeys(("eur", "euro", "euros"), "€"),
    "gbp": "£",
    "&": "and",
}

_MAY_DIFFER = r"our|[iy]s[aei]|ll|[bgt]re|nce|ogue|ae|oe"
_RULES = (
    (
        r"(arm|behavi|cand|col|endeav|fav|flav|harb|hon|hum|lab|neighb|^od|parl|rig|rum|sav|savi"
        r"|splend|tum|val|vap|vig)our",
        r"\1or",
    ),
    (r"(?<=[a-z]{3})([iy])s(e[dsr]?|ers|ing|ations?|ational|able)$", r"\1z\2"),
    (
        r"(cancel|channel|counsel|dial|equal|fuel|jewel|label|level|marvel|model|quarrel|signal"
        r"|total|travel|tunnel)l(ed|ing|[eo]rs?|ous)$",
        r"\1\2",
    ),
    (r"(calib|cent|fib|lit|lust|meag|met|somb|spect|theat)re(s?)$", r"\1er\2"),
    (r"^(defen|licen|offen|preten)c(e[sd]?)$", r"\1s\2"),
    (r"(anal|catal|dial)ogue(s?)$", r"\1og\2"),
    (r"(^an|^h|^p|leuk|gyn|orthop|encyclop|arch)ae(?=[cdmos])", r"\1e"),
    (r"(^f|diarrh|^)oe(?=tus|tal|a$|strogen|dema|sophag)", r"\1e"),
)
_PAIRS = """
    acknowledgement acknowledgment, aeroplane airplane, ageing aging, aluminium aluminum,
    artefact artifact, centred centered, cosy cozy, despatch dispatch, despatched dispatched,
    enquire inquire, enquiries inquiries, enquiry inquiry, enrol enroll, enrolment enrollment,
    fulfil fulfill, fulfilment fulfillment, gramme gram, grey gray, instalment installment,
    jewellery jewelry, judgement judgment, kerb curb, kilogramme kilogram, learnt learned,
    manoeuvre maneuver, mould mold, moustache mustache, plough plow, practise practice,
    practised practiced, practising practicing, programme program, pyjama pajama,
    sceptic skeptic, sceptical skeptical, skilful skillful, speciality specialty, spelt spelled,
    sulphate sulfate, sulphur sulfur, tyre tire, wilful willful, woollen woolen, yoghurt yogurt
"""
_IRREGULAR = {
    british + ending: other + ending
    for british, other in map(str.split, _PAIRS.split(","))
    for ending in ("", "s")
}


def tokens(text: str) -> list[str]:
    """Punctuation is dropped, and each character of a script without spaces is a token."""
    return tokens_of_folded(fold(text))


def tokens_of_folded(folded: str) -> list[str]:
    if "-" in folded:
        folded = re.sub(_SIGN_BEFORE_CURRENCY, r"\1-", folded)
    found = re.findall(_TOKEN, folded)
    if not NUMBER_WORDS.isdisjoint(found):
        found = re.findall(_TOKEN, with_digits(folded))
    return [
        _SYNONYMS.get(token, token) if token.isalpha() or token.isdigit() else _spelling(token)
        for token in found
    ]


def is_number(token: str) -> bool:
    return token[0] in "-.0123456789" and token[-1].isdigit()


def _spelling(token: str) -> str:
    if is_number(token):
        return by_value(token)
    # Joined, so that "non-refundable" does not mention "refundable".
    return _SYNONYMS.get(token) or token.replace("-", "")


@lru_cache(maxsize=65536)
def american(word: str) -> str:
    """Takes a folded word. The result is for comparing: "promise" gives "promize"."""
    if word in _IRREGULAR:
        return _IRREGULAR[word]
    if re.search(_MAY_DIFFER, word):
        for british, other in _RULES:
            word = re.sub(british, other, word)
    return word
