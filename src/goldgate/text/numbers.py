"""One spelling for each number, in digits or in words, and numbers that agree when rounded."""

import re
from decimal import Decimal
from typing import NamedTuple

from goldgate.text.normalize import without_latex

_SMALL = {
    word: value
    for value, word in enumerate(
        re.findall(
            r"\w+",
            "zero one two three four five six seven eight nine ten eleven twelve thirteen "
            "fourteen fifteen sixteen seventeen eighteen nineteen",
        )
    )
}
_TENS = {
    word: 10 * value
    for value, word in enumerate(
        ("twenty", "thirty", "forty", "fifty", "sixty", "seventy", "eighty", "ninety"), start=2
    )
}
_VALUES = _SMALL | _TENS
_SCALES = {"thousand": 10**3, "million": 10**6, "billion": 10**9, "trillion": 10**12}
NUMBER_WORDS = frozenset([*_VALUES, *_SCALES, "hundred", "minus", "negative"])

_DIGIT = "|".join(list(_SMALL)[:10])
_SCALE = "|".join(_SCALES)
_TO_99 = rf"(?:(?:{'|'.join(_TENS)})(?:[ -](?:{_DIGIT})\b)?|{'|'.join(_SMALL)})\b"
_TO_999 = rf"(?:(?:{_TO_99}|a)[ -]hundred\b(?:(?: and)?[ -]{_TO_99}(?! hundred))?|{_TO_99})"
_SPELLED = (
    rf"\b(?<!\bno[ -])(?P<whole>(?:{_TO_999}|a(?= (?:{_SCALE})\b))"
    rf"(?: (?:{_SCALE})\b(?:(?: and)? {_TO_999})?){{0,4}})"
    rf"(?: point(?P<decimals>(?: (?:{_DIGIT})\b){{1,12}}))?(?P<half> and a half\b)?"
)
_SCALED = rf"(?<![\w.,])(\d{{1,9}}(?:[.,]\d{{1,6}})?) (hundred|{_SCALE})\b"
_SIGNED = r"(?<!\d )\b(?:minus|negative) (?=\d)"

_GROUPED = r"[1-9]\d{0,2}(?:(?:,\d{2,3})*,\d{3}|(?:'\d{3})+)(?:\.\d+)?"
_CONTINENTAL = r"[1-9]\d{0,2}(?:(?:\.\d{3})+,\d+|(?:\.\d{3}){2,})|\d+,\d{1,2}|0,\d+"
_DECIMAL = r"\d*\.\d+"

_SHORT_SCALES = {"k": "thousand", "m": "million", "b": "billion", "t": "trillion"}
# Without a currency, 2m is a length and 2B a seat. A 401k is a pension.
_SHORT_SCALE = (
    r"(?<![\w.,])(?!401[kK])(\d+(?:[.,]\d+)?)([kKM]| ?[bmt]n)\b"
    r"|(?<=[$€£¥₹])(\d+(?:[.,]\d+)?) ?((?i:k|m[mn]?|bn?|tn?))\b"
)
_MAY_BE_SCALED = re.compile(r"\d ?[kmbtKMBT]")
_MAY_BE_SPACED = re.compile(r"\d \d")
_FRACTION = r"(?<![\w/.,])(\d{1,3})/(\d{1,3})(?![\w/]|[.,]\d)"
_SPACED_THOUSANDS = r"(?<![\w.,:/)+])(?<!\d[ -])[1-9]\d{0,2}(?: \d{3})++(?![ -]?\d)"
# Only a sign after the figure shows the continental style; a price by the litre has three decimals.
_EURO_THOUSANDS = r"(?<![\w.,])([1-9]\d{0,2})\.(\d{3})(?= ?(?:€|eur\b)(?! ?/| per\b))"
_HAN_DIGITS = {"零": 0, "两": 2, "兩": 2} | {
    sign: n for n, sign in enumerate("〇一二三四五六七八九")
}
_HAN_UNITS = {"十": 10, "百": 100, "千": 1000, "万": 10**4, "萬": 10**4, "亿": 10**8, "億": 10**8}
_HAN_UNIT, _HAN_SIGN = (f"[{''.join(signs)}]" for signs in (_HAN_UNITS, _HAN_DIGITS | _HAN_UNITS))
_HAN_PART = rf"(?<![\d.,])\d{{1,9}}(?:\.\d{{1,9}})?(?= +{_HAN_UNIT})|{_HAN_SIGN}"
_HAN_NUMBER = rf"(?:{_HAN_PART})(?: {{1,3}}(?:{_HAN_PART})){{0,20}}"

_POWERS = {"thousand": 3, "million": 6, "billion": 9, "trillion": 12}
_FIGURE = (
    r"(?i)(?<![\w.,:/])(?P<number>(?:\d{1,3}(?:,\d{3}){1,5}|\d{1,18})(?:\.\d{1,18})?)"
    rf"(?![.,:/]?\d)(?: (?P<scale>{_SCALE})\b)?"
)
_APPROXIMATELY = r"(?i)(?:\b(?:about|around|roughly|approximately|nearly|almost|some) |[~≈] ?)\W?$"
_ASKED_SCALE = rf"(?i)\bin (?:\S{{1,7}} )?({_SCALE})s\b"


def with_digits(folded: str) -> str:
    """Rewrite "minus thirty-two" as -32, and "1.5 million" as 1500000."""
    text = re.sub(_SPELLED, _spelled_value, re.sub(r"[^\S\n]+", " ", folded))
    return re.sub(_SIGNED, "-", re.sub(_SCALED, _scaled_value, text))


def _spelled_value(found: re.Match[str]) -> str:
    total = part = 0
    for word in found["whole"].replace("-", " ").split():
        if word == "hundred":
            part *= 100
        elif word in _SCALES:
            total, part = total + part * _SCALES[word], 0
        elif word != "and":
            part += _VALUES.get(word, 1)
    decimals = "".join(str(_SMALL[word]) for word in (found["decimals"] or "").split())
    decimals = decimals or ("5" if found["half"] else "")
    return f"{total + part}.{decimals}" if decimals else str(total + part)


def _scaled_value(found: re.Match[str]) -> str:
    number = by_value(found[1])
    if " " in number:
        return found[0]
    return f"{Decimal(number) * _SCALES.get(found[2], 100):f}"


def by_value(written: str) -> str:
    """1,250.50 and 1.250,5 both give 1250.5. Leading zeros stay, since 007 is an identifier."""
    if written.isdigit():
        return written
    if written[0] == "-":
        size = by_value(written[1:])
        return size if size == "0" else f"-{size}"
    if ":" in written:
        return written[1:] if written[0] == "0" and written[1] != ":" else written
    if re.fullmatch(_GROUPED, written):
        written = written.replace(",", "").replace("'", "")
    elif re.fullmatch(_CONTINENTAL, written):
        written = written.replace(".", "").replace(",", ".")
    elif "," in written or "'" in written:
        return " ".join(map(by_value, re.split("[,']", written)))
    if not re.fullmatch(_DECIMAL, written):
        return written
    whole, _, decimals = written.partition(".")
    return f"{whole or 0}.{decimals}".rstrip("0").rstrip(".")


def with_scales(text: str) -> str:
    """85k as "85 thousand". Case matters, so this comes before folding."""
    if not _MAY_BE_SCALED.search(text):
        return text
    return re.sub(_SHORT_SCALE, _with_scale, text)


def _with_scale(found: re.Match[str]) -> str:
    return f"{found[1] or found[3]} {_SHORT_SCALES[(found[2] or found[4]).strip()[0].lower()]}"


def with_point_thousands(text: str) -> str:
    """6.000 as 6000, as much of Europe reads it."""
    return re.sub(r"(?<![\w.,])([1-9]\d{0,2})\.(\d{3})(?![.,]?\d)", r"\1\2", text)


def with_whole_figures(folded: str) -> str:
    """Each of 1/8, 1 250 and 三十五 as one token, so that no part of it is taken for a number."""
    if "/" in folded:
        folded = re.sub(_FRACTION, r"\1over\2", folded)
    if _MAY_BE_SPACED.search(folded):
        folded = re.sub(_SPACED_THOUSANDS, lambda found: found[0].replace(" ", ""), folded)
    if "€" in folded or "eur" in folded:
        folded = re.sub(_EURO_THOUSANDS, r"\1\2", folded)
    return folded if folded.isascii() else re.sub(_HAN_NUMBER, _han_value, folded)


def _han_value(found: re.Match[str]) -> str:
    """三十五 as 35, and 1.5万 as 15000. A unit alone is part of a word, as in 千克 and 百货."""
    parts = found[0].split()
    if _HAN_UNITS.get(parts[0], 0) > 10:
        return found[0]
    if _HAN_UNITS.keys().isdisjoint(parts):
        return "".join(str(_HAN_DIGITS[part]) for part in parts)
    total = group = digit = Decimal(0)
    for part in parts:
        unit = _HAN_UNITS.get(part)
        if unit is None:
            digit = Decimal(_HAN_DIGITS.get(part, part))
        elif unit < 10**4:
            group, digit = group + (digit or 1) * unit, Decimal(0)
        else:
            below = group + digit
            total = (total + below) * unit if total < unit else total + below * unit
            group = digit = Decimal(0)
    return f"{(total + group + digit).normalize():f}"


class _Figure(NamedTuple):
    value: Decimal
    """Its exponent is that of the last digit written."""
    is_scaled: bool

    @property
    def is_rounded(self) -> bool:
        """A whole number is taken to be exact, and one digit says too little."""
        _, digits, exponent = self.value.as_tuple()
        return len(digits) > 1 and (self.is_scaled or exponent != 0)

    def is_rounding_of(self, other: "_Figure") -> bool:
        half = Decimal(5).scaleb(int(self.value.as_tuple().exponent) - 1)
        return self.is_rounded and -half <= other.value - self.value < half


def with_figure_of(fact: str, text: str, query: str = "") -> str:
    """The text, with the fact's one figure in place of each figure that agrees with it."""
    fact = with_scales(fact)
    figures = list(re.finditer(_FIGURE, fact))
    if len(figures) != 1:
        return text
    (written,) = figures
    asked = re.search(_ASKED_SCALE, query)
    wanted = _figure(written, None)
    before, after = fact[: written.start()].strip(), fact[written.end() :].strip()

    def agrees(found: re.Match[str]) -> bool:
        if asked and bool(written["scale"]) != bool(found["scale"]):
            stated, said = _figure(written, asked[1]), _figure(found, asked[1])
            return stated.value == said.value or stated.is_rounding_of(said)
        said = _figure(found, None)
        if said.is_rounding_of(wanted):
            lead = found.string[max(0, found.start() - 20) : found.start()]
            if (said.is_scaled and wanted.is_scaled) or re.search(_APPROXIMATELY, lead):
                return True
        # Without a unit, 3.11 may be a version or a section, and $1.54 is an exact price.
        is_measure = wanted.is_scaled or (after and not re.search("[$€£¥₹]", fact))
        is_long = not before and len(found["number"]) > len(written["number"]) + 1
        return wanted.is_rounding_of(said) and bool(is_measure or is_long)

    text = with_scales(without_latex(text))
    return re.sub(_FIGURE, lambda found: written[0] if agrees(found) else found[0], text)


def _figure(found: re.Match[str], default_scale: str | None) -> _Figure:
    power = _POWERS.get((found["scale"] or default_scale or "").lower(), 0)
    return _Figure(Decimal(found["number"].replace(",", "")).scaleb(power), power > 0)
