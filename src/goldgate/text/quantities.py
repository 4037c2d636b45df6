"""Dates, times and quantities, each with one spelling however it was written."""

import re

MONTHS = re.findall(
    r"\w+", "january february march april may june july august september october november december"
)
WEEKDAYS = re.findall(r"\w+", "monday tuesday wednesday thursday friday saturday sunday")
ORDINALS = {
    word: str(place)
    for place, word in enumerate(
        re.findall(
            r"\w+",
            "first second third fourth fifth sixth seventh eighth ninth tenth eleventh twelfth "
            "thirteenth fourteenth fifteenth sixteenth seventeenth eighteenth nineteenth twentieth",
        ),
        start=1,
    )
}
SCALES = {"thousand": 1e3, "million": 1e6, "billion": 1e9, "trillion": 1e12}
_SHORT_SCALES = {"0": 1e3, "k": 1e3, "m": 1e6, "b": 1e9}
_SCALE_NOTE = re.compile(
    r"(?<![a-z])(?:in|usd|eur|gbp)[ _]?[$€£]? ?(thousand|million|billion|mn|bn)s?\b"
    r"|[($€£] ?(thousand|million|billion)s?\b|[$€£] ?'?(k|mm?|mn|bn?|000s?)\b",
    re.IGNORECASE,
)

_MONTH = rf"(?i:{'|'.join(MONTHS)}|(?:jan|feb|mar|apr|jun|jul|aug|sept?|oct|nov|dec)\.?)"
_DAY = r"(?:3[01]|[12]\d|0?[1-9])(?:st|nd|rd|th)?"
# A fifth digit is no part of a year: it is a footnote mark that lost its formatting.
_YEAR = r"(?:,?\s+[12]\d{3}(?:\d{1,2}(?=[.,]))?\b)"
DATE = (
    r"\d{4}[-/]\d\d?[-/]\d\d?(?:T(?=\d)|\b)|\d\d?/\d\d?/\d{4}\b|\d\d?\.\d\d?\.\d{4}\b"
    rf"|{_DAY}(?:\s+of)?\s+{_MONTH}(?![a-z]){_YEAR}?"
    rf"|{_MONTH}(?:\s+(?:the\s+)?{_DAY}\b(?![.,:]\d\d?\d?\b){_YEAR}?|{_YEAR})"
)
_HALF_DAY = r"\s?(?i:[ap]\.\s?m\b\.?|[ap]m\b)"
TIME = (
    rf"[012]?\d(?:[:.][0-5]\d)?{_HALF_DAY}"
    r"|[012]?\d:[0-5]?\d(?::\d\d(?:\.\d+)?(?:Z|[+-]\d\d:\d\d\b(?!:))?|Z)?(?!\d)"
    r"|(?i:noon|midday|midnight)\b"
)

# Each unit's names, then what it measures and its size.
_UNIT_TABLE = """
    ms millisecond: time 0.001, sec second: time 1, min minute: time 60, h hr hour: time 3600,
    day: time 86400, week: time 604800, month: months 1, yr year: months 12, decade: months 120,
    mm millimeter millimetre: length 0.001, cm centimeter centimetre: length 0.01,
    m meter metre: length 1, km kilometer kilometre: length 1000, inch inche: length 0.0254,
    ft foot feet: length 0.3048, mi mile: length 1609.344, mg milligram: mass 0.001,
    mcg μg microgram: mass 0.000001, bp: percent 0.01,
    g gram: mass 1, kg kilo kilogram: mass 1000, lb: mass 453.59237, oz ounce: mass 28.3495,
    ml milliliter millilitre: volume 0.001, l liter litre: volume 1, kb kilobyte: data 1,
    mb megabyte: data 1e3, gb gigabyte: data 1e6, tb terabyte: data 1e9, %: percent 1,
    $: dollars 1, cent: dollars 0.01, €: euros 1, £: pounds 1, ¥ yen: yen 1, ₹ rupee: rupees 1,
    c celsius: celsius 1, f fahrenheit: fahrenheit 1
"""
UNITS = {
    spelling: (measure, float(size))
    for names, measure, size in re.findall(r"([^:,]+): (\w+) ([\d.e]+)", _UNIT_TABLE)
    for name in names.split()
    for spelling in ((name, f"{name}s") if len(name) > 1 else (name,))
}


def read_date(written: str) -> tuple[str | None, list[tuple[str, int | None]]]:
    """The year, and each possible month and day: 3/4/2025 has two readings."""
    numbers = re.findall(r"\d+", written)
    year = next((number[:4] for number in numbers if len(number) >= 4), None)
    small = [int(number) for number in numbers if len(number) < 4]
    text = written.lower()
    if named := next((month for month in MONTHS if month[:3] in text), None):
        return year, [(named, small[0] if small else None)]
    orders = [small] if len(numbers[0]) == 4 else [small, small[::-1]]
    return year, [(MONTHS[month - 1], day) for month, day in orders if 1 <= month <= 12]


def read_time(written: str) -> list[str]:
    """Each possible time on the 24-hour clock: a bare 5:30 has two readings."""
    text = written.lower()
    if not text[0].isdigit():
        return ["0:00" if text == "midnight" else "12:00"]
    hour, minute, *_ = (*map(int, re.findall(r"\d+", text)), 0)
    if "m" in text:
        hours = [hour % 12 + (12 if "p" in text else 0)]
    else:
        hours = [hour, hour + 12] if 0 < hour < 10 and text[0] != "0" else [hour % 24]
    return [f"{each}:{minute:02}" for each in hours]


def quantity(number: str, unit: str) -> str | None:
    """Equal for 2 weeks and 14 days."""
    try:
        measure, size = UNITS[unit]
        return f"{float(number) * size:.12g} {measure}"
    except (KeyError, ValueError):
        return None


def implied_scales(text: str) -> frozenset[float]:
    """What a figure may be counted in, by a note such as "in USD millions" or "($m)"."""
    found = (word.lower() for note in _SCALE_NOTE.findall(text) for word in note if word)
    return frozenset(SCALES.get(word) or _SHORT_SCALES[word[0]] for word in found)
