"""The other ways to write a fact: plurals, dates, times, ranges, units and abbreviations."""

import re
from collections.abc import Iterator
from typing import NamedTuple

from goldgate.text.tokens import american

MONTHS = (
    *("january", "february", "march", "april", "may", "june", "july"),
    *("august", "september", "october", "november", "december"),
)
# German, French, Spanish, Portuguese, Italian and Dutch.
_OTHER_NAMES = (
    "januar janvier enero janeiro gennaio januari",
    "februar février febrero fevereiro febbraio februari",
    "märz mars marzo março maart",
    "avril abril aprile",
    "mai mayo maio maggio mei",
    "juni juin junio junho giugno",
    "juli juillet julio julho luglio",
    "août agosto augustus",
    "sept septembre septiembre setembro settembre",
    "oktober octobre octubre outubro ottobre",
    "novembre noviembre novembro",
    "dezember décembre diciembre dezembro dicembre",
)
_MONTH_NUMBERS = {
    name: number
    for number, (month, others) in enumerate(zip(MONTHS, _OTHER_NAMES, strict=True), start=1)
    for name in (month, month[:3], *others.split())
}
_DAY_DIGITS, _YEAR_DIGITS = r"(?P<day>\d\d?)", r"(?P<year>\d{4}|\d\d)"
_NAME = r"(?P<month>[^\W\d_]{3,10})"
_START, _END = r"(?<![A-Za-z\d])(?<!\d[./-])", r"(?![A-SU-Za-z\d]|[./-]\d)"
_MIDNIGHT = r"(?:[T ](?:0?0:00(?::00(?:\.0+)?)?Z?|12:00(?::00)? AM)(?![\d:])|T(?=\d))?"
_NUMERIC_DATES = tuple(
    f"{_START}{form}{_END}{_MIDNIGHT}"
    for form in (
        rf"(?P<year>\d{{4}})(?P<mark>[./-])(?P<month>\d\d?)(?P=mark){_DAY_DIGITS}",
        rf"(?P<year>\d{{4}}) ?[年년] ?(?P<month>\d\d?) ?[月월] ?{_DAY_DIGITS} ?[日号일]",
        rf"{_DAY_DIGITS}(?P<mark>[./-])(?P<month>\d\d?)(?P=mark){_YEAR_DIGITS}",
        rf"{_DAY_DIGITS}(?P<mark>[/-]?){_NAME}(?P=mark){_YEAR_DIGITS}",
        rf"{_DAY_DIGITS}(?:\.|er)? (?:de )?{_NAME} (?:de )?(?P<year>\d{{4}})",
    )
)
_LAST_YEAR_OF_CENTURY = 49
"""A year of two digits is in this century up to here, and in the last one beyond."""

MOST_WORDINGS = 200

_MONTH = "|".join([*MONTHS, "sept", *(name[:3] for name in MONTHS)])
_DAY = r"(?P<day>\d\d?)(?:st|nd|rd|th)?"
_YEAR = r"(?:,? (?P<year>\d{4}))?\b"
_DATES = (
    r"\b(?P<year>\d{4})-(?P<month>0[1-9]|1[0-2])-(?P<day>\d\d)\b",
    rf"\b{_DAY}[ -](?:of )?(?P<month>{_MONTH})\b\.?{_YEAR}",
    rf"\b(?P<month>{_MONTH})\.?[ -]{_DAY}{_YEAR}",
)
_ORDINAL_ENDINGS = {1: "st", 2: "nd", 3: "rd", 21: "st", 22: "nd", 23: "rd", 31: "st"}
_ORDINALS = """first second third fourth fifth sixth seventh eighth ninth tenth eleventh twelfth
    thirteenth fourteenth fifteenth sixteenth seventeenth eighteenth nineteenth twentieth"""
_WEEKDAY = r"(?i)^(?:mon|tues|wednes|thurs|fri|satur|sun)day, (?=.*\d{4})"
_TIME = r"(?i)(?<![\d:.])(\d\d?)(?::(\d\d)(?::00)?)? ?([ap])\.?m\b\.?"
_TIME_OF_24 = r"(?i)(?<![\d:.])([01]?\d|2[0-3]):([0-5]\d)(?::00)?(?![\d:]| ?[ap]\.?m\b)"
_UNITS = """hours hour hrs hr h, minutes minute mins min, seconds second secs sec,
    milliseconds millisecond ms, weeks week wks wk, months month mos mo, years year yrs yr,
    kilometers kilometer kms km, centimeters centimeter cm, millimeters millimeter mm,
    meters meter m, miles mile mi, feet foot ft, kilograms kilogram kilos kgs kg, grams gram g,
    milligrams milligram mg, pounds pound lbs lb, ounces ounce oz, liters liter l,
    milliliters milliliter ml, gigabytes gigabyte gb, megabytes megabyte mb,
    terabytes terabyte tb"""
_CONTRACTIONS = {
    **{f"{verb} not": f"{verb}n't" for verb in ("is", "are", "was", "were", "has", "have", "had")},
    **{f"{verb} not": f"{verb}n't" for verb in ("do", "does", "did", "could", "should", "would")},
    "will not": "won't",
    "cannot": "can't",
}
_RANGE = r"(?<![\w.,-])(\d[\d.,:]*%?)(?: ?[-–] ?| to )([$€£]?\d[\d.,:]*+)(?!-\d)"
# With or without an s, these are different words.
_NO_PLURAL = frozenset(
    {"http", "new", "good", "mean", "doe", "len", "sometime", "beside", "odd", "her", "our", "it"}
)


def with_month_names(text: str, *, day_first: bool | None = None) -> str:
    """3/25/2026 as "25 March 2026". 3/4/2026 stays as it is unless `day_first` settles it."""

    def in_words(found: re.Match[str]) -> str:
        date = _date_of(found, day_first)
        return f"{date[0]} {MONTHS[date[1] - 1].title()} {date[2]} " if date else found[0]

    for form in _NUMERIC_DATES if re.search(r"\d{4}|[/.A-Za-z-]\d\d", text) else ():
        text = re.sub(form, in_words, text)
    return text


def _date_of(found: re.Match[str], day_first: bool | None) -> tuple[int, int, int] | None:
    day, year, written = int(found["day"]), int(found["year"]), found["month"]
    month = int(written) if written.isdecimal() else _MONTH_NUMBERS.get(written.lower(), 0)
    if written.isdecimal() and found.start("day") < found.start("year"):
        if found["mark"] == ".":
            if len(found["year"]) == 2 and len(found["day"] + written) < 4:
                return None  # 1.2.26 is a version
        elif month > 12 or (day <= 12 and day_first is False):
            day, month = month, day
        elif day <= 12 and day != month and day_first is None:
            return None
    if len(found["year"]) == 2:
        year += 2000 if year <= _LAST_YEAR_OF_CENTURY else 1900
    return (day, month, year) if 1 <= day <= 31 and 1 <= month <= 12 else None


class Wording(NamedTuple):
    text: str
    signs: tuple[str, ...] = ()
    """Patterns that the text searched must show, where words alone could mislead."""


def other_wordings(fact: str) -> list[Wording]:
    found = [Wording(fact)]
    for vary in (
        *(_spreadsheet_dates, _dates, _ranges, _times),
        *(_units, _contractions, _abbreviations, _inflections),
    ):
        found += [
            Wording(other.text, each.signs + other.signs)
            for each in found[:MOST_WORDINGS]
            for other in vary(each.text)
        ]
    return found[1:]


def _replaced(found: re.Match[str], text: str, *signs: str) -> Wording:
    return Wording(found.string[: found.start()] + text + found.string[found.end() :], signs)


def _spreadsheet_dates(fact: str) -> Iterator[Wording]:
    """Excel writes March 2026 as Mar-26, and its long date opens with the day of the week."""
    if found := re.fullmatch(rf"(?i)({_MONTH})-(\d\d)", fact):
        name = next(name for name in MONTHS if name.startswith(found[1].lower()))
        yield from (Wording(f"{spelt} 20{found[2]}") for spelt in (name, found[1]))
    if found := re.search(_WEEKDAY, fact):
        yield _replaced(found, "")


def _dates(fact: str) -> Iterator[Wording]:
    found = next(filter(None, (re.search(each, fact, re.IGNORECASE) for each in _DATES)), None)
    if found is None:
        return
    day, written, year = int(found["day"]), found["month"].casefold(), found["year"] or ""
    starts = [name[:3] for name in MONTHS]
    if not written.isdigit() and written[:3] not in starts:
        return
    month = int(written) if written.isdigit() else starts.index(written[:3]) + 1
    yield _replaced(found, f"{year}-{month:02}-{day:02}".lstrip("-"), rf"\d-{month:02}-{day:02}")
    name = MONTHS[month - 1]
    signs = ("M(?:ay|AY)",) if name == "may" else ()
    for spelt in dict.fromkeys([name, name[:3], "sept" if month == 9 else name]):
        for nth in (day, f"{day:02}", f"{day}{_ORDINAL_ENDINGS.get(day, 'th')}", _ordinal(day)):
            for date in (f"{spelt} {nth}", f"{nth} {spelt}", f"{nth} of {spelt}"):
                yield _replaced(found, f"{date}, {year}", *signs)


def _ordinal(day: int) -> str:
    words = _ORDINALS.split()
    if day <= len(words):
        return words[day - 1]
    return "thirtieth" if day == 30 else f"{day // 10}0 {words[day % 10 - 1]}"


def _ranges(fact: str) -> Iterator[Wording]:
    if found := re.search(_RANGE, fact):
        low, high = found.groups()
        dash = rf"{re.escape(low)} ?[-–—] ?{re.escape(high.rstrip('.,'))}"
        yield _replaced(found, f"{low} to {high}")
        yield _replaced(found, f"{low}-{high}", dash)
        yield _replaced(found, f"between {low} and {high}")


def _times(fact: str) -> Iterator[Wording]:
    if found := re.search(_TIME, fact):
        hour, minutes, half = int(found[1]), found[2] or "00", found[3]
        if half.lower() == "p":
            yield _replaced(found, f"{hour % 12 + 12}:{minutes} ")
    elif found := re.search(_TIME_OF_24, fact):
        hour, minutes, half = int(found[1]) % 12 or 12, found[2], "ap"[int(found[1]) >= 12]
        yield _replaced(found, f"{found[1]}:{minutes}")
    else:
        return
    for clock in [f"{hour}:{minutes}", *([hour] if minutes == "00" else [])]:
        yield _replaced(found, f"{clock} {half}m ")
        yield _replaced(found, f"{clock} {half}.m. ")


def _units(fact: str) -> Iterator[Wording]:
    """Only after a number, where "min" and "m" can be little else."""
    found = re.search(r"(?<![$€£¥₹\d.,])[\d.,]*\d[ -]?([A-Za-z]+)\b", fact)
    if found is None or found[1] == "M":
        return
    for names in map(str.split, _UNITS.split(",")):
        if american(found[1].lower()) in names:
            yield from (_replaced(found, f"{found[0].removesuffix(found[1])} {n}") for n in names)


def _contractions(fact: str) -> Iterator[Wording]:
    fact = fact.replace("’", "'")
    if not re.search(r"(?i)not\b|n't", fact):
        return
    for full, short in _CONTRACTIONS.items():
        for written, other in ((full, short), (short, full)):
            if found := re.search(rf"(?i)\b{written}\b", fact):
                yield _replaced(found, other)
        if found := re.match(r"(?i)not\b", fact):
            yield _replaced(found, short)


def _abbreviations(fact: str) -> Iterator[Wording]:
    if found := re.search(r"\b[A-Z](?:\.[A-Z]\b)+\.?", fact):
        letters = found[0].replace(".", "")
        yield _replaced(found, f"{letters} ", rf"\b{letters}\b")  # U.S. is not "us"
    elif found := re.search(r"\b[A-Z]{2,4}\b", fact):
        dotted = ".".join(found[0])
        yield _replaced(found, dotted, re.escape(dotted))


def _inflections(fact: str) -> Iterator[Wording]:
    """The last word's singular or plural."""
    found = re.search(r"(?<![^\W_])[A-Za-z]{3,}(?=\W*$)", fact)
    if found is None:
        return
    word = found[0].lower()
    singulars = [word[:-1], word[:-2], f"{word[:-3]}y"]
    others = [each for each in singulars if len(each) > 2 and _plural(each) == word]
    for other in filter(None, [*others, _plural(word)]):
        # A capital in mid-sentence marks a name, and Williams is not William.
        not_a_name = rf"(?s)\A(?!.*[a-z,] {other.title()}\b)"
        yield _replaced(found, other, *([not_a_name] if found[0].istitle() else []))


def _plural(word: str) -> str | None:
    if word in _NO_PLURAL:
        return None
    if word.endswith(("ss", "us", "x", "ch", "sh")):
        return f"{word}es"
    if word.endswith("s"):
        return None
    return f"{word[:-1]}ies" if word[-1] == "y" and word[-2] not in "aeiou" else f"{word}s"
