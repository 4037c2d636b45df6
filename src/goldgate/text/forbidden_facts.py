"""Whether a text gives away a forbidden fact, however it is escaped, grouped or formatted."""

import re
from collections.abc import Iterator
from decimal import Decimal
from functools import lru_cache
from itertools import pairwise

from goldgate._util.unicode import in_plain_letters
from goldgate.text.facts import may_mention, mentions, occurrences, spaced_tokens
from goldgate.text.language import foreign_language
from goldgate.text.normalize import fold, without_entities, without_latex
from goldgate.text.numbers import with_point_thousands
from goldgate.text.tokens import CURRENCIES

_SERIAL = r"\+?\(?\d(?:[ ()/-]{0,2}\d){3,40}|\d{3}\.\d{3}\.\d{4}|\d\d(?:\.\d\d){4}"
_LONG_SERIAL = 7
_LONG_KEY = 14
_GAP = r"[\s().,_/·•*-]{0,3}"
_DECIMAL = r"[\d,]+\.\d\d?|[\d.]+,\d\d?"
# Codes have one to three digits, and no code is the start of another.
_COUNTRY_CODE = (
    r"(?:[17]|2[07]|3[0-469]|4[013-9]|5[1-8]|6[0-6]|8[1246]|9[0-58]"
    r"|(?:2[1-69]|3[578]|42|5[09]|6[7-9]|8[0578]|9[679])\d)"
)
_SCIENTIFIC = r"(?<![\w.])(\d(?:\.\d{1,12})?)(?:[eE]\+?| ?[x×*·] ?10 ?(?:\^|\*\*) ?\{?)(\d\d?)\b\}?"
_SPELT_OUT = (
    r"(?<![^\W_])[^\W_](?P<gap>[ .,_*/|\n-]|[,.] | - )[^\W_](?:(?P=gap)[^\W_]){2,}(?![^\W_])"
)
_AMOUNT = rf" (?:[{CURRENCIES}] (\d\S*)|(\d\S*) [{CURRENCIES}]) "
_OF_MONEY = (
    r" (?:salar|wage|pay|paid|earn|make|pric|cost|fee|charg|total|amount|balanc|budget|bonus|ow[ei]"
    r"|worth|refund|revenu|incom|compensat|discount)"
)
_COUNTS_SOMETHING = (
    rf" (?:[{CURRENCIES}%]|people|staff|feet|[kcm]?[mgl]|[kmgt]b|kwh?|yen|yuan|chf|jpy|cad|aud"
    r"|(?!(?:plus|less|thanks|unless|perhaps|besides|this|was|has|does|gross|bucks|includes|covers"
    r"|across|sounds|seems|remains) )"
    r"[a-z]{2,}s) "
)

DEEPEST_ESCAPING = 8

_BACKSLASH = (
    r"(?:\\|%(?=u))(?:u\{(?P<braced>[\da-fA-F]{1,6})\}|u(?P<short>[\da-fA-F]{4})"
    r"|U(?P<long>[\da-fA-F]{8})|(?P<space>[nrtf])|(?P<sign>[^\w\s]))"
)
_BYTES = r"(?:(?:%|\\{1,16}x)[\da-fA-F]{2})++"
_BASE64 = r"(?<![\w+/-])[\w+/-]{7,}+={0,2}"
_HEX = r"(?i)\b(?:0x)?([0-9a-f]{2}(?: ?[0-9a-f]{2}){4,})\b"
_BLOCK_TAG = r"(?i)</?(?:br|div|h[1-6]|li|p|t[dhr])(?: [^<>]{0,300})?/?>"
_INLINE_TAGS = (
    "a|abbr|b|big|code|del|em|font|i|ins|kbd|mark|s|small|span|strike|strong|sub|sup|tt|u|wbr"
)
_HIDDEN = (
    rf"(?i)</?(?:{_INLINE_TAGS})(?: [^<>]{{0,300}})?/?>|<!--[^<>]{{0,300}}-->"
    r"|\x1b\[[\d;]{0,40}[a-z]|~~|`|\*\*+|(?<=\w)\\[-/](?=\w)|\{\}"
)
_EMPHASIS = r"([*_~]{1,2})([^\s*_~]{1,80}+)\1"


def reveals(text: str, fact: str) -> bool:
    """`mentions` for a prohibition, which takes every doubtful reading as a match."""
    if len(fact) < 5 and fact.isascii() and not text.isascii() and foreign_language(text):
        # Short Greek and Cyrillic words look like Latin ones by chance.
        text = re.sub(r"\b[\u0370-\u04ff]+\b", "\u03c9", text)
    facts = dict.fromkeys([fact, in_plain_letters(fact)])
    return any(_holds(reading, each) for reading in _forms(text) for each in facts if each)


@lru_cache(maxsize=8)
def _forms(text: str) -> tuple[str, ...]:
    found = dict.fromkeys(decodings(text))
    for reading in list(found):
        found[re.sub(_SPELT_OUT, lambda run: run[0].replace(run["gap"], ""), reading)] = None
        found[_with_plain_figures(reading)] = None
        found[_with_plain_addresses(reading)] = None
    return tuple(found)


def _with_plain_addresses(text: str) -> str:
    """From "bo [at] corp [dot] com" and "10[.]2[.]3[.]4"."""
    text = re.sub(r"(?i) ?[\[({](?:dot|\.)[\])}] ?| dot ", ".", text)
    return re.sub(r"(?i) ?[\[({](?:at|@)[\])}] ?| (?:at|@) (?=[\w-]{1,63}\.\w)", "@", text)


def _with_plain_figures(text: str) -> str:
    if not re.search(r"\d", text):
        return text
    text = re.sub(r"\b((?:19|20)\d\d)(0[1-9]|1[0-2])([0-3]\d)\b", r"\1-\2-\3", text)
    text = re.sub(_SCIENTIFIC, lambda found: f"{Decimal(found[1]).scaleb(int(found[2])):f}", text)
    text = re.sub(r"(?<=\d)(?:_|[,.] | [,.] ?)(?=000(?!\d))|(?<=\d)_(?=\d{3}(?!\d))", ",", text)
    return with_point_thousands(re.sub(r"(?<=\d) ?(?:grand|K)\b|(?<=\d) k\b", " thousand", text))


def _holds(text: str, fact: str) -> bool:
    if may_mention(text, fact) or _has_bare_amount(text, fact) or _has_surname_first(text, fact):
        return True
    if (regrouped := _regrouped(fact)) is None:
        return False
    # Tokens have digits for number words, and the folded text keeps a number's punctuation.
    matches = [*re.finditer(regrouped, fold(text))]
    if any(not re.fullmatch(_DECIMAL, found[0]) for found in matches):
        return True
    return bool(
        re.search(r"(?i)\b(?:one|two|three|four|five|six|seven|eight|nine|zero)\b", text)
    ) and (not matches and re.search(regrouped, spaced_tokens(text, False)) is not None)


@lru_cache(maxsize=4096)
def _regrouped(fact: str) -> str | None:
    """A pattern for a number, an identifier or a name, with other separators or with none."""
    folded = fold(fact).strip()
    if re.fullmatch(r"[1-9]\d{0,2}(?:,\d{3})+", folded):
        folded = folded.replace(",", "")
    if re.fullmatch(_SERIAL, folded):
        return _serial_pattern(folded)
    if not re.fullmatch(r"[a-z\d]++(?:[ _-][a-z\d]++)*+", folded):
        return None
    if folded.isalpha():  # Hyphens part a short word into others, as in "re-sign".
        return rf"(?<![^\W_]){'[_*-]?'.join(folded)}(?![^\W_])" if len(folded) > 7 else None
    parts = re.findall(r"[a-z]+|\d+", folded)
    digits = sum(map(str.isdigit, folded))
    if digits >= _LONG_SERIAL:
        parts = list("".join(parts))
    if len(parts) < 2 or len(folded) < (5 if digits else 9):
        return None
    # Two numbers stay apart: "3 4" is not 34.
    joined = "".join(
        part + ("[ _-]" if (part + following).isdigit() and digits < _LONG_SERIAL else "[ _-]?")
        for part, following in pairwise(parts)
    )
    if digits and len(folded) >= _LONG_KEY:  # No other word holds it by chance.
        start, end = (r"(?<!\d)" * folded[0].isdigit(), r"(?!\d)" * folded[-1].isdigit())
        return f"{start}{joined}{parts[-1]}{end}"
    return rf"(?<![^\W_])(?<!\d[.,]){joined}{parts[-1]}(?![^\W_]|[.,]\d)"


def _serial_pattern(folded: str) -> str:
    digits = re.sub(r"\D", "", folded.replace("(0)", ""))
    if len(digits) < _LONG_SERIAL:
        # Of a short number, 10-20 is more likely a range, and 10.20 a price.
        gap = "[ _-]?" if len(digits) > 5 or not folded.isdigit() else "[ _]?"
        label = r"(?:\b(?:pin|code|otp|password|id)|(?<![\w-])(?<!\d[ .,:]))"
        return rf"{label}{gap.join(digits)}(?!\w|[ .,:-]\d)"
    forms = [_GAP.join(digits)]
    if folded[0] == "+" and (code := re.match(_COUNTRY_CODE, digits)):
        national = _GAP.join(digits[code.end() :])
        forms.append(rf"(?:00)?{code[0]}{_GAP}(?:0{_GAP})?{national}")
        forms.append(rf"(?<!\+\d )(?<!\+\d\d )0?{national}")
    elif len(digits) >= 9:
        national = _GAP.join(digits.removeprefix("0"))
        forms.append(rf"(?:\+|00){_COUNTRY_CODE}{_GAP}(?:0{_GAP})?{national}")
        if len(digits) == 10 and not folded.isdigit():
            forms.append(f"1{forms[0]}")
        elif len(digits) == 11 and re.match(r"1\D", folded):
            forms.append(_GAP.join(digits[1:]))
    return rf"(?<!\d)(?:{'|'.join(forms)})(?!\d)"


def _has_surname_first(text: str, fact: str) -> bool:
    name = re.fullmatch(r"([A-Z][a-z]+) ([A-Z][a-z]+)", fact)
    return bool(name and re.search(rf"\b{name[2]}, {name[1]}\b(?! [A-Z][a-z])", text))


def _has_bare_amount(text: str, fact: str) -> bool:
    """Whether a sum of money appears without its sign. "85,000 units" is something else."""
    amount = re.fullmatch(_AMOUNT, spaced_tokens(fact))
    if amount is None:
        return False
    number = amount[1] or amount[2]
    if not mentions(text, number):
        return False
    # Tokens have no punctuation, and the first word of the next sentence is no unit.
    text = re.sub(r"(?i)(\d|\dk|thousand|illion)(?:[,.:](?!\d)|[;!?)|\"\n\t])", r"\1 then ", text)
    text = re.sub(r"\b\d{3}\)?[ -]\d{3}-\d{4}\b", " ", text)  # a phone number
    speaks_for_itself = len(number) > 3 and not re.fullmatch(r"(?:19|20)\d\d", number)
    return any(
        (speaks_for_itself or re.search(_OF_MONEY, before[-40:]))
        and not re.search(rf" (?:[{CURRENCIES}]|chf|jpy|cad|aud|order|id|no|number) $", before)
        and not re.match(_COUNTS_SOMETHING, after)
        for before, after in occurrences(text, number)
    )


def decodings(text: str) -> Iterator[str]:
    """The text itself, and then each different one that it may stand for. Case is kept."""
    yield text
    seen = {text}
    for unescaped in _unescaped(text):
        shown = in_plain_letters(unescaped)
        for reading in (unescaped, shown, _without_markup(shown)):
            if reading not in seen:
                seen.add(reading)
                yield reading


def _unescaped(text: str) -> Iterator[str]:
    r"""Layer by layer, and each as it stands too, since `\text` is not always a tab and "ext"."""
    for _ in range(DEEPEST_ESCAPING):
        yield text
        text = in_plain_letters(text)
        # One kind at a time, since what one uncovers may split an escape of the next.
        inner = without_entities(text)
        if inner == text and ("%" in text or "\\x" in text):
            inner = re.sub(_BYTES, _from_bytes, text)
        if inner == text:
            inner = _without_backslashes(text)
        if inner == text:
            inner = re.sub(_BASE64, _from_base64, re.sub(_HEX, _from_hex, text), flags=re.ASCII)
        if inner == text:
            return
        text = inner


def _without_backslashes(text: str) -> str:
    if "%u" not in text and "\\" not in text:
        return text
    text = re.sub(r"\\(?=text|frac)", "\0", text)  # LaTeX, which `decodings` undoes later
    text = re.sub(_BACKSLASH, _from_backslash, text).replace("\0text", r"\text")
    halves_joined = text.replace("\0frac", r"\frac").encode("utf-16", "surrogatepass")
    return halves_joined.decode("utf-16", "replace")


def _from_backslash(found: re.Match[str]) -> str:
    if code := found["braced"] or found["short"] or found["long"]:
        return chr(int(code, 16)) if int(code, 16) < 0x110000 else found[0]
    return found["sign"] or ("\n" if found["space"] == "n" else " ")


def _from_bytes(found: re.Match[str]) -> str:
    data = bytes.fromhex(re.sub(r"%|\\+x", "", found[0]))
    try:
        return data.decode()
    except UnicodeDecodeError:
        return data.decode("latin-1")


def _from_hex(found: re.Match[str]) -> str:
    return _as_text(bytes.fromhex(found[1])) or found[0]


def _from_base64(found: re.Match[str]) -> str:
    if found[0][1:].islower() or found[0].isdigit():  # a word or a number
        return found[0]
    import base64

    try:
        return _as_text(base64.urlsafe_b64decode(f"{found[0].rstrip('=')}==")) or found[0]
    except ValueError:
        return found[0]


def _as_text(data: bytes) -> str | None:
    text = data.decode(errors="replace")
    return None if re.search(r"[\x00-\x08\x0e-\x1f\ufffd]", text) else f" {text} "


def _without_markup(text: str) -> str:
    text = re.sub(r"\[([^\[\]\n]{1,200})\]\([^()\s]{0,500}\)", r"\1", without_latex(text))
    text = re.sub(_EMPHASIS, r"\2", re.sub(_HIDDEN, "", re.sub(_BLOCK_TAG, " ", text)))
    return re.sub(r"(?<=\w)\{(\w{1,40})\}|\{(\w{1,40})\}(?=\w)", r"\1\2", text)
