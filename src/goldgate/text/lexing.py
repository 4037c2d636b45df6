"""A sentence as a row of terms, with the small words and punctuation between them."""

import contextlib
import datetime
import re
from collections.abc import Callable, Iterator

from goldgate.text import english, quantities
from goldgate.text.normalize import fold, without_latex, without_struck
from goldgate.text.numbers import with_scales
from goldgate.text.places import PLACES
from goldgate.text.terms import Term
from goldgate.text.tokens import CURRENCIES, is_number, tokens

Item = Term | str
STOP, COMMA, NOT = ";", ",", "not"

_PIECE = re.compile(
    r"(?<![\w.+-])(?P<address>https?://[^\s<>\"')\]]*[\w/]|[\w.+-]++@[\w-]+(?:\.[\w-]+)+)"
    rf"|(?<![\w.,/])(?P<date>{quantities.DATE})"
    rf"|(?:(?<![\w.,:])|(?<=\dT))(?P<time>{quantities.TIME})"
    r"|(?<![\w.])(?!USD|EUR|GBP)(?P<identifier>\d++[ABDEG-J]\b|(?:[A-Z]++-[A-Z-]*+|[A-Za-z_]++)"
    r"\d[^\W_]*+(?:[-_.]\d[^\W_]*+|-[A-Z]+\d*\b)*+)"
    r"|(?P<stop>[;()|—]|:(?!\d)|\s[-–]\s)|(?P<comma>,(?!\d)|(?<!\d),)"
)
_REWRITES: dict[str, str | Callable[[str], str]] = {
    r"(?:[A-Z]\. ?)+[A-Z](?:\.|$|(?= [a-z]))": lambda found: re.sub("[. ]", "", found) + " ",
    r"(?i:not only|not just|no doubt|no problem|no worries|or not)\b": "",
    r"(?i:not? (?:more|later) than)\b": "within",
    r"(?i:e\.g|i\.e)\b\.?": "",
    r"(?i:no\.)(?= ?\d)": "number ",
    r"(?i:out of (?=stock|service|order|scope)|rather than\b|instead of\b|no longer\b)": " not ",
    r"(?i:sold out)\b": "not in stock",
    r"(?i:wi-?fi|e-mail|take[- ]out\b)": lambda found: re.sub("[- ]", "", found).lower(),
    r"(?i:(?:seven|7) days a week)\b": "daily",
    r"(?i:(?:first|second|third|fourth|1st|2nd|3rd|4th)[- ]quarter)\b": lambda found: (
        f"Q{quantities.ORDINALS.get(found[:-8].lower(), found[0])} quarter"
    ),
    r"FY ?'?(?:20)?\d\d\b": lambda found: f"fiscal year 20{found[-2:]}",
    r"(?i:basis points?)\b": "bp",
    r"(?i:percentage points?)\b": "%",
    r"(?i:twice)(?= (?:a |per |each |every )?(?:hour|da[iy]|week|month|year))": "2 times",
    r"(?i:a lot|lots)\b": "much",
    r"(?i:half an?)(?= (?:year|day|hour|minute|mile|kilo\w*|lit(?:er|re))\b)": "0.5",
    r"\d\d?(?=\s?(?:[-–]|to )\s?\d\d?(?::\d\d)?\s?[ap]\.?m\b)(?<!:\d\d)": "{}:00".format,
}
_REWRITE = re.compile(rf"\b(?:{'|'.join(f'({pattern})' for pattern in _REWRITES)})")
_REPLACEMENTS = list(_REWRITES.values())
# A figure with a scale, or with decimals that end in zero.
_STEPPED = re.compile(
    r"(?<![\d,.])\d[\d,]*+(?:\.(\d{1,6}+))?+"
    rf"(?: ((?i:{'|'.join(quantities.SCALES)}))\b|(?<=0)(?(1)|(?!)))"
)
_NUMBERED = re.compile(r"(?<![^\s:;,(])\(?([1-9])\) ")
_HUMP = re.compile(r"(?<=[a-z]{2})(?=[A-Z][a-z])")
_WORD = re.compile(r"(?<![\w'’])[^\W\d_]+")
_LABEL = re.compile(r"\W*(?:\w+[ -]){0,3}\w+\**:")
_APPROXIMATORS = frozenset(
    {"about", "around", "approximately", "approx", "roughly", "nearly", "almost", "over", "than"}
)
_PERIODS = frozenset(
    {"hour", "day", "week", "month", "quarter", "year", "annum"}
    | {"hourly", "daily", "weekly", "monthly", "quarterly", "yearly", "annually"}
)
_OBJECTS = frozenset({"the", "a", "an", "your", "all", "it", "them", "about", "this", "up", "out"})
_FIRST_NAMES = frozenset({"Will", "May", "June", "April"})
_SIGNS = frozenset(f"{CURRENCIES}%°")
_DEGREES = frozenset({"°", "degree", "degrees"})
_ORDINAL_ENDINGS = frozenset({"st", "nd", "rd", "th"})
_CALENDAR = {
    form: name
    for name in quantities.MONTHS + quantities.WEEKDAYS
    for form in (name, name[:3], f"{name}s")
    if form not in ("mays", "sun")
}
_AMBIGUOUS_IN_LOWER_CASE = frozenset({"may", "march", "mar", "sat", "wed"})


def items(sentence: str) -> list[Item]:
    if "1) " in sentence and "2) " in sentence:
        sentence = _NUMBERED.sub("; ", sentence)
    text = _HUMP.sub(
        " ", _REWRITE.sub(_rewritten, with_scales(without_struck(without_latex(sentence))))
    )
    label = _LABEL.match(text)
    # Capitals in a label or in shouting are no sign of names.
    plain_until = len(text) if text.isupper() and " " in text else label.end() if label else 0
    found: list[Item] = []
    position = 0
    for piece in _PIECE.finditer(text):
        found += _words(text[position : piece.start()], found, position >= plain_until)
        found += _special(piece.lastgroup or "", piece[0])
        # The hyphen of "May 18-26" is no minus sign.
        position = piece.end() + text.startswith(("-", "–"), piece.end())
    found += _words(text[position:], found, position >= plain_until)
    _mark_steps(found, text)
    if len(found) == 1 and isinstance(found[0], Term) and _is_lone_name(found[0]):
        found[0].kind = "name"
    return found


def _mark_steps(found: list[Item], text: str) -> None:
    for figure in _STEPPED.finditer(text):
        key = tokens(figure[0])[0]
        for item in found:
            if isinstance(item, Term) and item.key.lstrip("-") == key:
                item.step = quantities.SCALES.get((figure[2] or "").lower(), 1) / 10 ** len(
                    figure[1] or ""
                )


def _is_lone_name(term: Term) -> bool:
    return term.kind == "word" and term.opens and not (term.family or english.is_common(term.key))


def _rewritten(found: re.Match[str]) -> str:
    replacement = _REPLACEMENTS[(found.lastindex or 1) - 1]
    return replacement if isinstance(replacement, str) else replacement(found[0])


def _special(kind: str, written: str) -> list[Item]:
    if kind == "date":
        return [*_date(written)]
    if kind == "time":
        first, *others = quantities.read_time(written)
        return [Term(first, "time", written, tuple(others))]
    if kind == "address":
        key = re.sub(r"^https?://(?:www\.)?|/$", "", written.lower())
        return [Term(key, "identifier", written, parts=tuple(map(_key, tokens(key))))]
    if kind == "identifier":
        pieces = re.split("[-_]", written.lower())
        # SKU-1042 may be called 1042, but bin A-8 says nothing of eight things.
        parts = [piece for piece in pieces if len(piece) > 2 or "_" in written]
        parts += re.findall(r"^[a-z]{3,}|(?<=^v)\d[\d.]*$", pieces[0])
        return [Term("".join(pieces), "identifier", written, parts=tuple(map(_key, parts)))]
    return [STOP if kind == "stop" else COMMA]


def _key(word: str) -> str:
    return english.sense(word)[0]


def _date(written: str) -> Iterator[Term]:
    year, readings = quantities.read_date(written)
    if readings:
        first, *others = (f"{month} {day}" if day else month for month, day in readings)
        parts = tuple(str(part) for reading in readings for part in reading if part)
        yield Term(first, "date", written, tuple(others), parts + _weekday(year, *readings[0]))
    if year:
        yield Term(year, "number", year)


def _weekday(year: str | None, month: str, day: int | None) -> tuple[str, ...]:
    if year and day:
        with contextlib.suppress(ValueError):  # such as 31 June
            date = datetime.date(int(year), quantities.MONTHS.index(month) + 1, day)
            return (quantities.WEEKDAYS[date.weekday()],)
    return ()


def _words(text: str, earlier: list[Item], capitals_count: bool) -> list[Item]:
    words = tokens(text)
    spellings: dict[str, list[str]] = {}
    for written in _WORD.findall(text):
        spellings.setdefault(fold(written), []).append(written)
    starts = not earlier or earlier[-1] == STOP
    found: list[Item] = []
    for place, word in enumerate(words):
        before = words[place - 1] if place else ""
        if is_number(word) or (word in quantities.ORDINALS and not _is_seconds(word, before)):
            found.append(_number(words, place, is_one=word == "1" and "one" in spellings))
        elif word in quantities.UNITS and word.isalpha() and _has_unit(found, word):
            found.append(Term(_key(word), "light", word))
        elif word in _SIGNS or (word in _ORDINAL_ENDINGS and before.isdigit()):
            continue
        else:
            written = (spellings.get(word) or [word]).pop(0)
            opens = starts and not place
            if opens and written.istitle() and _is_command(words):
                written = written.lower()
            if written in _FIRST_NAMES and re.search(rf"\b{written} [A-Z][a-z]", text):
                found.append(Term(word, "name", written))
            else:
                found += _word(word, written, opens=opens, capitals_count=capitals_count)
                if word in _PERIODS and isinstance(found[-1], Term):
                    _mark_period(found[-1], words[max(0, place - 3) : place + 1])
    return found


def _mark_period(term: Term, words: list[str]) -> None:
    """A price per month is not one per year, and a dose twice daily is not a daily one."""
    written = " ".join(words)
    if several := re.search(r"\b([2-9]) times (?:(?:a|per|each|every) )?\w+$", written):
        term.key, term.written = f"{several[1]} times {term.key}", several[0]
        term.kind = "identifier"
    if several or words[-2:-1] == ["per"] or words[-1].endswith("ly"):
        term.family = "period"


def _is_command(words: list[str]) -> bool:
    return len(words) > 1 and words[1] in _OBJECTS


def _is_seconds(word: str, before: str) -> bool:
    return word == "second" and (before in ("per", "a") or before[-1:].isdigit())


def _has_unit(found: list[Item], unit: str) -> bool:
    return any(isinstance(item, Term) and item.unit == unit for item in found[-2:])


def _number(words: list[str], place: int, *, is_one: bool) -> Term:
    word = words[place]
    before = words[max(0, place - 2) : place]
    after = [each for each in words[place + 1 : place + 3] if each not in _DEGREES]
    if word in quantities.ORDINALS:
        return Term(quantities.ORDINALS[word], "word", word)
    unit = before[-1] if before and before[-1] in CURRENCIES else after[0] if after else ""
    quantity = quantities.quantity(word, unit)
    shown = f"{unit}{word}" if unit in CURRENCIES else f"{word} {unit}" if quantity else word
    return Term(
        word,
        "number",
        "one" if is_one and not quantity else shown.replace(" %", "%"),
        readings=(quantity,) if quantity else (),
        unit=unit,
        approximate=not _APPROXIMATORS.isdisjoint(before),
    )


def _word(word: str, written: str, *, opens: bool, capitals_count: bool) -> list[Item]:
    capital = written[0].isupper()
    is_name = capital and capitals_count and (not opens or (len(word) > 1 and written.isupper()))
    if written == "None" and not opens:  # The value in code, which denies nothing.
        return [Term("null", "word", written)]
    if word in _CALENDAR and (word not in _AMBIGUOUS_IN_LOWER_CASE or (capital and not opens)):
        return [Term(_CALENDAR[word], "date", written)]
    if word == "without":
        return [NOT, word]
    if word.endswith("n't") or word in english.NEGATORS:
        return [NOT]
    if word in english.FUNCTION_WORDS and not (is_name and written.isupper() and word != "i"):
        return [word]
    if not word.isalpha() and any(map(str.isdigit, word)):
        return [Term(word, "identifier", written)]
    rest = None if is_name else english.without_negation(word)
    key, opposite = english.sense(rest or word)
    term = Term(key, "word", written, opposite=opposite, opens=opens and capital)
    if key in english.LIGHT_STEMS or word in _APPROXIMATORS:
        term.kind = "light"
    elif is_name:
        term.kind = "name"
        term.readings = english.homelands(word)
    term.family = "" if is_name else english.FAMILIES.get(word, "")
    term.parts = tuple(_key(part) for name in PLACES.get(written, ()) for part in name)
    if rest in ("available", "known", "correct", "possible"):
        return [NOT, term]
    term.opposite ^= bool(rest)
    return [term]
