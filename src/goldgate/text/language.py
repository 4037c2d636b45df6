"""Telling that a text is not in English, so that English rules are not trusted with it."""

import re
import unicodedata
from collections import Counter
from functools import lru_cache

_SCRIPTS = {
    "CJK": "Chinese",
    "HIRAGANA": "Japanese",
    "KATAKANA": "Japanese",
    "HANGUL": "Korean",
    **{name.upper(): name for name in ("Greek", "Hebrew", "Thai")},
}
# Common words that are not also common in English.
_WORDS = {
    "German": "der das ist nicht und ein eine einen im mit für auf sie ich wir sind wird wurde "
    "kein keine zu von den dem nach kann können ihre ihr leider bitte wie wann darf noch nein "
    "alle beträgt gibt es dabei werden oder bei",
    "French": "le la les est pas une des du et je vous nous ne sont dans avec sur que qui été "
    "votre peux désolé cette ce il elle au aux de un en quel quelle oui",
    "Spanish": "el la los las es está una del que por para con se su puedo puede cada lo siento "
    "sí de un en y al esa eso tengo ha sido días cuál cuánto qué cómo pero hay",
    "Portuguese": "não uma os da dos das é está que para com você seu sua foi posso em de um "
    "desculpe isso são dias qual sim ao pode",
    "Italian": "il la di che è non una sono della del con posso questo questa gli le un mi "
    "dispiace suo tuo stato giorni può nel alla",
    "Dutch": "het een niet van zijn ik wij je uw voor op geen wordt kan dat deze de en naar "
    "helaas dagen nog hoe",
    "Swedish": "och är inte att det jag som för på av ett till kan har en med",
    "Danish or Norwegian": "og er ikke det jeg som på af til kan har en med deg dig",
    "Polish": "nie jest się na że czy jak dla są mogę można oraz został zostało dni przez",
    "Turkish": "bir ve bu için değil ile çok yok olarak gün içinde üzgünüm konuda",
    "Indonesian": "yang dan tidak ini itu dengan untuk adalah saya anda dapat bisa dari di maaf",
}
_ENGLISH = (
    "the is are was were be been of and to it its that this with for you your we not have has "
    "can from by at on or what which who how when they there will would but he she his her in a i"
)
DECIMAL_COMMA = frozenset(_WORDS)
"""The languages in which 6.000 is six thousand."""
CHARACTERS_READ = 2000


def foreign_language(text: str) -> str | None:
    """The language or script, or None for English and for too little to tell, such as a name."""
    # A name says nothing of the language around it.
    text = re.sub(r"(?<=[a-z] )[A-Z][a-z]+\b", "", text[:CHARACTERS_READ]).lower()
    words = re.findall(r"[^\W\d_]+", text)
    english = sum(word in _vocabulary(_ENGLISH) for word in words)
    if not text.isascii() and (script := _other_script(text, english)):
        return script
    distinct = set(words)
    name = max(_WORDS, key=lambda each: len(distinct & _vocabulary(_WORDS[each])))
    found = [word for word in words if word in _vocabulary(_WORDS[name])]
    # A name such as "Rio de la Plata" has such words too, so a short text needs a further sign.
    signs = len(set(found) - {"de", "la", "del", "van", "von", "der", "da", "di", "du", "le"})
    signs += not text.isascii() and bool(found) and re.search("[à-ɏ¿¡]", text) is not None
    signs += signs > 0 and len(set(found)) > 2
    return name if signs >= 2 and len(found) > english else None


@lru_cache(maxsize=32)
def _vocabulary(words: str) -> frozenset[str]:
    return frozenset(words.split())


def _other_script(text: str, english_words: int) -> str | None:
    scripts = Counter(_script(letter) for letter in text if letter.isalpha())
    latin = scripts.pop("LATIN", 0)
    # One ideograph says as much as several letters, and a quoted name does not change the language.
    others = scripts.total() + 2 * scripts["CJK"]
    if scripts.total() < 2 or others < (latin if english_words else latin / 3):
        return None
    script = "HIRAGANA" if scripts["HIRAGANA"] else scripts.most_common(1)[0][0]
    return _SCRIPTS.get(script, f"{script.title()} script")


@lru_cache(maxsize=8192)
def _script(letter: str) -> str:
    plain = unicodedata.normalize("NFKD", letter)[0]
    return re.split("[ -]", unicodedata.name(plain, "LATIN").replace("MODIFIER", "LATIN"))[0]
