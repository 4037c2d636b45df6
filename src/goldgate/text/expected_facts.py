"""Whether an answer states a fact: it mentions it, and does not deny, guess or retract it."""

import re
from collections.abc import Iterator, Sequence
from typing import NamedTuple

from goldgate.core.case import Fact, fact_alternatives
from goldgate.text.facts import NEARBY_CHARACTERS, Occurrence, mentions, occurrences, spaced_tokens
from goldgate.text.language import DECIMAL_COMMA, foreign_language
from goldgate.text.normalize import fold, without_latex, without_numbering, without_struck
from goldgate.text.numbers import with_figure_of, with_point_thousands

# With none of these, and in ASCII, whatever is mentioned is stated.
_WARNING_WORDS = frozenset(
    re.findall(
        r"\w+",
        """not no never cannot t neither nor none nothing unable failed yet far than instead false
    untrue myth unclear unsure wrong incorrect used previously formerly or maybe perhaps scratch
    ignore disregard forget correction correct meant misspoke mistaken back make kidding mistake
    error typo outdated date abolished superseded repealed scrapped withdrawn discontinued changed
    actually wait sorry second answer if whether ruled negative without unlike fact reality
    really nicht kein keine keinen keinem keiner nie niemals pas jamais aucun aucune nunca tampoco
    non nao niet geen nooit inte ikke tidak bukan belum""",
    )
)
_AS_SPACES = bytes(code if chr(code).isalnum() else 32 for code in range(256))
_SENTENCE_END = r"[.!?;](?=\s|$)|[\n。！？；]"
_CLAUSE_END = (
    r"(?<!\.[A-Za-z])[.!?;](?=\s|$)|[\n。！？；，、：|(—]"
    r"|[\"'*]{0,4}:(?!\d|//)|,(?! ?\d{3})|\s[-–]\s"
    r"|\b(?=(?:but|however|because|so|although|though|while|whereas)\b)"
)
_GUESSING = (
    r"(?:.*\b(?:(?:is|was|be|'s) (?:either|one of)|(?:could|might) be|maybe|perhaps|possibly)\b"
    r"|\W*(?:it(?:'s| is)|the answer is|either)\b)"
)
_ALLOWS_SEVERAL = (
    r"(?i)\b(?:can|could|may|should|are|ways?|options?|methods?|examples?|list|name|any|accept\w*"
    r"|need\w*|requir\w*)\b"
)
_NO_ALTERNATIVE = (
    r"(?:more|less|fewer|so|later|earlier|above|below|over|under|longer|higher|lower)\b"
)
_OPENS_QUESTION = r"(?i)(?:is|are|was|were|has|have|do|does|did|can|will|wh\w+|how) "
_LONGEST_GUESS = 4
"""In words. A longer alternative is a statement of its own."""

# These patterns read tokens, each with a space on either side.
_NOT = r"(?:not|never|cannot|\w+n't|neither|nor|no longer|unable to|failed to|yet to|far from)"
# What may stand between a denial and its object. "Not until 5" and "not only 5" deny nothing.
_BETWEEN = (
    r"(?:(?:be|been|being|yet|an?|the|in|at|on|still|ever|even|quite|get|got|have|has|to|able|going"
    r"|receive|offer|issue|give you|(?:eligible|qualify) for|entitled to"
    r"|any|considered|seem|appear|(?:have|has|got) (?:it|them|(?:this|that|the|any) \w+)"
    r"|(?!only|merely|simply|solely|apply|reply|supply)\w+ly) ){0,5}"
)
_IS = r"(?:is|are|was|were|has|have|had|will|can)"
_NOUN_PHRASE = r"(?:(?!(?:it|i|we|you|they|he|she|that|and|but|than|problem|doubt|worries) )\S+ )"
_DENIED_AFTER = (
    rf" (?:{_NOT} {_BETWEEN}(?:\w+ or {_BETWEEN})?|(?:no|(?:rather than|instead of)) (?:an? |the )?"
    rf"|(?:no|none|nothing|neither) {_NOUN_PHRASE}{{0,4}}{_IS} (?:been |be |yet |\w+ly )*"
    rf"|{_NOT} (?:think|believe|true that|the case that) (?:\S+ ){{0,5}}"
    rf"|(?:no|without|{_NOT} (?:\w+ )?any) (?:\w+ )?(?:signs?|evidence|traces?|indications?) of "
    r"(?:an? |any )?|(?:negative for|(?<!not )(?<!n't )ruled out) (?:an? |any )?"
    r"|(?:false|untrue|a myth) that (?:\S+ ){0,5}"
    rf"|(?:{_NOT} (?:\w+ )?(?:know|sure|certain|tell|say|confirm|clear)|unclear|unsure) (?:\w+ )?"
    r"(?:whether|if) (?:\S+ ){0,6})$"
)
_IS_NOT = r" (?:(?:is|was|are|were) not|(?:is|was|are|were)n't) "
_CALLED_WRONG = (
    rf"{_IS_NOT}(?:the )?(?:right|correct|true|it|(?:right |correct )?answer) $"
    r"| (?:is|was|would be) (?:wrong|incorrect|false|the wrong answer) $"
    r"| (?:is|was|were|(?:has|have) been) ruled out\b"
)
_WITHDRAWN_AFTER = r" (?:used to be|(?:was|were) (?:previously|formerly)) $"

_OTHER_NOTS = (
    "nicht|kein|keine|keinen|keinem|keiner|nie|niemals|pas|jamais|aucun|aucune|no|nunca|tampoco"
    "|non|nao|niet|geen|nooit|inte|ikke|tidak|bukan|belum|не|нет|ні|δεν|لا|لم|لن|ليس|לא|אין|नहीं"
)
_OTHER_BETWEEN = (
    "mehr|auf|im|in|encore|ete|en|de|es|esta|estan|ha|han|se|sido|fue|hay|e|stato|foi|meer|op"
    "|был|была|было|в|是|有|在|能|会|會|再|被|可|以"
)
_OTHER_DENIED_AFTER = (
    rf" (?:{_OTHER_NOTS}|不|没|沒|未|无 法|無 法|无|無|并 非|안|못|ไ ม ่) "
    rf"(?:(?:{_OTHER_BETWEEN}) ){{0,3}}$"
)
_JAPANESE_NOT = r"(?:ま せ ん|な い|な か っ た)"
_OTHER_DENIED_BEFORE = (
    rf" (?:(?:[さしでてれいはがきあり] ){{0,6}}{_JAPANESE_NOT}"
    rf"|(?:[이가은는하되지] ){{0,3}}[않없아][ ]"
    r"?(?<!아 )|[이가] 아 [니닙]|degil\w*|değil\w*|नहीं) ?"
)
_OTHER_NOT_ANYWHERE = (
    rf" ({_OTHER_NOTS}|不(?! [过過错錯同少仅僅])|没|沒|无 法|無 法|{_JAPANESE_NOT}|않|없|degil) "
)

# This one reads folded text: what follows the clause that holds the fact.
_TAKES_BACK = (
    r"\W*(?:(?:oh|oops|wait|sorry|actually|no|but|however|hmm|well)\W+){0,4}(?:"
    r"(?:scratch|ignore|disregard|forget) that\b(?! \w)|correction\W*[:,]|i (?:meant|misspoke)\b"
    r"|i was (?:wrong|mistaken)|i take (?:that|it) back|let me correct|make that\b|just kidding"
    r"|my mistake|(?:wait|actually)\W+no\b(?! \w)|no\W+wait\b"
    r"|(?:that|this|which)(?: (?:answer|figure|number|rule|policy|information|limit))?"
    r"(?:'s| is| was| has been| has since been)? (?:now |actually )?"
    r"(?:wrong|incorrect|false|outdated|out of date|an? (?:mistake|error|typo)"
    r"|(?:not|isn't|no longer) (?:right|correct|true|valid|accurate|the case|applies)"
    r"|(?P<ended>abolished|superseded|repealed|scrapped|withdrawn|discontinued|changed))\b)"
)
_BELIEVED_AFTER = (
    r" (?:many|some|most|people|often|commonly|widely) (?:\w+ )?"
    r"(?:think|thought|believed?|assumed?) (?:\S+ ){0,6}$"
)
_IN_FACT = r"\W*(?:but|however|yet)\b[^.!?]{0,60}\b(?:actually|in fact|in reality|really)\b"
# A question that is told back, or promised an answer.
_REPORTED_QUERY = (
    r"(?i)\b(?:you(?:'re| are)? (?:ask|want(?:ed)? to know|wonder)\w*(?: me)?"
    r"|(?:let me|(?:i|we)(?:['’]ll| will| can|['’]m| am| need to)) "
    r"(?:check|see|find|look|ask|confirm|verify)\w*(?: out| into| up)?)"
    r" (?:whether|if)\b[^.!?,;:\n]*+(?!\W+(?:yes|(?:it|they) \w+(?<!not)[.!]))"
)
_ABOUT_PAST = r"(?i)\b(?:was|were|did|used to|before|previous\w*|old)\b"
_ANSWERS_NO = r"""["'*]*\s*[:?|=]\s*["'*]*(?:no|false|not yet)["'*]*\s*(?:[.,;|}!\n]|$)"""
_CORRECTS_FIGURE = (
    r"\W*(?:(?:oh|no|but)\W+)?(?:actually|wait|sorry|or rather|on second thoughts?)\W+"
    r"(?:(?:it|that)(?:'s| is| was) |the answer is )?(?:actually )?[$€£]?\d"
)


class Doubt(NamedTuple):
    """Why a fact does not count as stated."""

    reason: str = ""
    """What the answer does with the fact; empty if it does not mention it."""
    is_sure: bool = True
    """False when the answer's language keeps it from being told."""


def states(text: str, fact: str, query: str = "") -> bool:
    return doubt_about(text, fact, query) is None


def doubt_about(text: str, fact: str, query: str = "", others: Sequence[Fact] = ()) -> Doubt | None:
    """None if the text states the fact. `others` are wanted too, and so are no rival guesses."""
    if mentions(text, fact) and _is_plain(text, query):
        return None
    language = foreign_language(text) or foreign_language(f"{query} {text}")
    if language in DECIMAL_COMMA:
        text = with_point_thousands(text)
        if not mentions(text, fact):
            fact = with_point_thousands(fact)
    if not mentions(text, fact):
        text = with_figure_of(fact, text, query)
        if not mentions(text, fact):
            return _absence(text, fact, language)
    doubts = []
    wanted = [wording for other in others for wording in fact_alternatives(other)]
    for doubt in _doubts(text, fact, query, wanted, language):
        if doubt is None:
            return None
        doubts.append(doubt)
    return min(doubts, key=lambda doubt: doubt.is_sure, default=None)


def _is_plain(text: str, query: str) -> bool:
    if query and query.lower().rstrip("? ") in text.lower():
        return False
    if not text.isascii() or "?" in text or ".000" in text:  # 6.000 is not 6 in every language
        return False
    return _WARNING_WORDS.isdisjoint(text.encode().translate(_AS_SPACES).decode().lower().split())


def _absence(text: str, fact: str, language: str | None) -> Doubt:
    has_numerals = language in (None, "Chinese", "Japanese")
    if not has_numerals and re.search(r"\d", fact) and not re.search(r"\d", text):
        return Doubt(f"is in {language}, whose number words are not read", is_sure=False)
    return Doubt()


def _doubts(
    text: str, fact: str, query: str, others: Sequence[str], language: str | None
) -> Iterator[Doubt | None]:
    """One for each place of the fact. A fact that spans clauses has none, and stands."""
    text = without_latex(without_numbering(without_struck(text)))
    without_query = _without_query(without_reported_query(text, query), query)
    if without_query != text and mentions(query, fact):
        text = without_query
        yield Doubt("has it only in a repetition of the query")
    if chosen := _other_letter_chosen(text, fact):
        yield Doubt(f"chooses {chosen}")
        return
    guesses = {
        each for each in re.split(_SENTENCE_END, text) if _is_guess(each, fact, query, others)
    }
    if guesses:
        pieces = re.split(f"({_SENTENCE_END})", text)
        text = "".join(piece for piece in pieces if piece not in guesses)
        yield Doubt("names it only as one of several guesses")
    reader = _ClauseReader(fact, query, language)
    # With "not eligible" and "refund" both expected, the denial of the refund is wanted.
    denials = [o for o in others if o != fact and re.search(rf" (?:{_NOT}|no) ", spaced_tokens(o))]
    start = 0
    for end in re.finditer(rf"{_SENTENCE_END if ',' in fact else _CLAUSE_END}|\Z", text):
        clause, following = (
            text[start : end.start()],
            text[end.start() : end.start() + NEARBY_CHARACTERS],
        )
        for place in occurrences(clause, fact):
            is_wanted = any(mentions(clause, denial) for denial in denials)
            yield None if is_wanted else reader.doubt(place, following)
        start = end.end()


def without_reported_query(text: str, query: str) -> str:
    """Without "let me check whether…", which has the words of a question and no answer."""
    return re.sub(_REPORTED_QUERY, "", text) if query else text


def _without_query(text: str, query: str) -> str:
    """Without its mark, only a question that opens like one differs from its own answer."""
    question = query.strip()
    if question.lower().rstrip("?") not in text.lower():
        return text
    if re.match(_OPENS_QUESTION, question):
        return re.sub(rf"(?i)(?<!\w){re.escape(question.rstrip('?'))}(?! ?\w)\??", "\n", text)
    return text.replace(question, "\n") if question.endswith(("?", "？")) else text


class _ClauseReader:
    def __init__(self, fact: str, query: str, language: str | None) -> None:
        self._query, self._language = query, language
        self._is_figure = re.search(r"\d", fact) is not None
        self._is_in_query = mentions(query, fact)
        self._asked = spaced_tokens(query)
        # To "Which day is it not open?", a denial is the answer.
        self._asks_for_denial = not self._is_in_query and re.search(
            r" (?:which|what|who|when|where) .{0,80}"
            r"(?:not|n't|never|closed|except|exclud\w+|ruled out|negative) ",
            self._asked,
        )

    def doubt(self, place: Occurrence, following: str) -> Doubt | None:
        if self._is_denied(place):
            return Doubt("denies it")
        following = fold(following)
        if is_taken_back(place, following, self._query) or (
            self._is_figure and corrects_figure(following)
        ):
            return Doubt("takes it back")
        beaten = re.search(r" ((?:more |less )?\w+) than (?:the )?$", place.before)
        is_option = self._is_in_query and " or " in self._asked
        is_contrasted = re.search(r" unlike (?:the )?$", place.before)
        if is_option and (is_contrasted or (beaten and f" {beaten[1]} " in self._asked)):
            return Doubt("chooses another")
        if self._language and not self._is_figure and (word := distant_denial(place)):
            reason = f"is in {self._language}, where it cannot be told whether '{word}' denies it"
            return Doubt(reason, is_sure=False)
        return None

    def _is_denied(self, place: Occurrence) -> bool:
        if self._asks_for_denial:
            return False
        # "No" is Portuguese for "in the".
        if self._language == "Portuguese":
            place = place._replace(before=place.before.replace(" no ", " em "))
        in_english = is_denied(place, "" if self._is_in_query else self._asked)
        return in_english or is_denied_in_other_language(place)


def _other_letter_chosen(text: str, fact: str) -> str | None:
    """An answer may go through every option before it names its choice."""
    letter = fact.strip("(). ").upper()
    if len(letter) != 1 or not letter.isalpha():
        return None
    choice = r"(?i:answer|choice|correct option)(?: is|\**:)[\s:*(]*(?i:option )?([A-H])\b"
    chosen = re.findall(rf"{choice}(?!\)?(?:,| and| or|, and) \(?[A-H]\b)", text)
    return chosen[-1] if chosen and chosen[-1] != letter else None


def _is_guess(sentence: str, fact: str, query: str, others: Sequence[str]) -> bool:
    """Whether the sentence offers rival answers, to a query that has only one."""
    if " or " not in sentence or len(sentence) > NEARBY_CHARACTERS or mentions(fact, "or"):
        return False
    lead = re.match(_GUESSING, sentence, re.IGNORECASE)
    listing = sentence[lead.end() if lead else 0 :]
    options = re.split(r",? or (?:maybe |perhaps )?|, ", listing)
    own = [option for option in options if mentions(option, fact)]
    if not own or re.search(_ALLOWS_SEVERAL, query):
        return False
    # Without a word of guessing, only a bare list counts: "Pay by card or cash" is no guess.
    longest = _LONGEST_GUESS if lead else len(fact.split()) + 1
    if any(len(option.split()) > longest for option in options):
        return False
    if len(options) == 2 and ", or " in listing and not re.search("(?i)maybe|perhaps", sentence):
        return False  # "Mumbai, or Bombay"
    return any(
        _is_rival(option, own[0]) and not any(mentions(option, other) for other in others)
        for option in options
        if option not in own
    )


def _is_rival(option: str, own: str) -> bool:
    """Not so "30 days or less", nor "5 km or 3 miles"."""
    units = {found[1] for each in (option, own) if (found := re.search(r"\d ?([^\d\s.,]+)", each))}
    return len(units) < 2 and not re.match(_NO_ALTERNATIVE, option.strip())


def is_denied(place: Occurrence, asked: str) -> bool:
    """`asked` is the query's tokens, unless the query itself names the fact."""
    if re.search(_DENIED_AFTER, place.before) or re.match(_CALLED_WRONG, place.after):
        return True
    # "Lyon is not the capital", to a question about the capital.
    if denial := re.match(rf"{_IS_NOT}(the .*)", place.after):
        return all(f" {word} " in asked for word in denial[1].split())
    return False


def is_denied_in_other_language(place: Occurrence) -> bool:
    return bool(
        re.search(_OTHER_DENIED_AFTER, place.before) or re.match(_OTHER_DENIED_BEFORE, place.after)
    )


def distant_denial(place: Occurrence) -> str | None:
    """A word of denial, in another language, that may or may not reach the fact."""
    found = re.search(_OTHER_NOT_ANYWHERE, f"{place.before}{place.after}")
    return found and found[1].replace(" ", "")


def is_taken_back(place: Occurrence, following: str, query: str) -> bool:
    """`following` is the folded text after the fact's clause."""
    if re.search(_WITHDRAWN_AFTER, place.before) and not re.search(_ABOUT_PAST, query):
        return True
    if re.search(_BELIEVED_AFTER, place.before) and re.match(_IN_FACT, following):
        return True
    if place.after.isspace() and re.match(_ANSWERS_NO, following):
        return True
    return takes_back(following, query)


def takes_back(following: str, query: str) -> bool:
    """Whether the folded text opens by withdrawing what came before it."""
    retraction = re.match(_TAKES_BACK, following)
    return retraction is not None and not (retraction["ended"] and re.search(_ABOUT_PAST, query))


def corrects_figure(following: str) -> bool:
    return re.match(_CORRECTS_FIGURE, following) is not None
