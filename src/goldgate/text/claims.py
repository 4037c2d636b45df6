"""The sentences of an answer that claim something."""

import re

from goldgate.text.sentences import sentences

_SOURCE = (
    r"(?:passages?|contexts?|documents?|documentation|sources?|articles?|texts?|data|information"
    r"|handbook|knowledge base|results?)"
)
_COURTESY = (
    r"(?:(?:hi|hello|hey)(?: there)?|(?:yes,? )?(?:of course|certainly|absolutely)"
    r"|sure|okay|ok|great|(?:good|great) (?:question|news)|you(?:'re| are) welcome|no problem"
    r"|thanks?(?: you)?(?: (?:so|very) much)?(?: for(?: [a-z]+){1,4})?"
    r"|(?:i'm |i am |we're )?(?:so |very )?(?:sorry|afraid)"
    r"(?: (?:for|about|to hear)(?: [a-z]+){1,3})?"
    r"|(?:i|we) apologi[sz]e(?: for(?: [a-z]+){1,3})?"
    r"|unfortunately|sadly|(?:i )?hope (?:this|that) help[a-z ]*"
    r"|(?:have a [a-z]+|enjoy your) (?:day|week\w*|evening|trip|stay|flight|meal)"
    r"|good luck|goodbye|(?:best |kind )?regards"
    r"|(?:please |feel free to |don't hesitate to |(?=let))(?:feel free to |don't hesitate to )?"
    r"(?:let (?:me|us) know|ask|reach out|contact|consult)\b[a-z' ]*+(?![\d@]|\.\w)"
    r"|if you (?:have|need|want|would like) (?:any|more|further|other)[a-z' ]*|just ask"
    r"|(?:i'm |i am |i'd be |i would be )?(?:happy|glad) to (?:help|assist)[a-z ]*"
    r"|i can help(?: you)?(?: with (?:that|this))?(?=[.!,]|$)"
    r"|let me (?:check|look|see)[a-z ]*)\b"
)
_NOT_KNOWING = (
    r"(?:(?:i|we)(?:'m| am|'re| are| was)? )?(?:unable to|not able to|cannot|can't|couldn't"
    r"|could not) (?:\w+ly )?(?:answer|help|assist|find|say|determine|provide|tell|share)"
    r"|(?:i|we) (?:don't|do not) (?:know|have (?:\w+ ){0,3}(?:information|access|details|data))"
    r"|i(?:'m| am) not sure"
    r"|there (?:is|are) (?:no|not enough) (?:\w+ )?(?:information|mention|details)"
    rf"|(?:(?:the|these|this) )?(?:\w+ )?{_SOURCE}(?: \d| provided)? do(?:es)?(?: not|n't) "
    r"(?:\w+ly )?(?:say|mention|provide|contain|specify|cover|include|state|address|give|discuss"
    r"|indicate|explain|offer|list|show)"
)
_ATTRIBUTION = (
    r"(?:based (?:solely )?on|according to|as (?:\w+ed|shown|seen) in) (?:the |this )?"
    rf"(?:\w+ ){{0,2}}{_SOURCE}"
    r"(?: provided| given)?(?: in (?:the )?json format)?"
)
_CONNECTIVE = (
    r"(?:but|however|therefore|(?:please )?note(?: that|(?=:))|keep in mind(?: that)?"
    r"|it(?:'s| is) (?:also )?(?:important to (?:note|remember)|worth (?:noting|mentioning)) that"
    r"|in (?:summary|conclusion|short|brief)|to (?:sum up|summari[sz]e|clarify)|tl;dr)\b"
)
_OPENING = re.compile(rf"(?:\W*+(?:{_COURTESY}|{_ATTRIBUTION}|{_CONNECTIVE}))*+\W*+")
# What follows a comma or a "but" may be a guess, so only the first clause is excused.
_DECLINING = re.compile(
    rf"(?:{_NOT_KNOWING})\b(?:(?!\b(?:but|though|although|because|and (?:the|it))\b)[^,;:—])*"
)
_NUMBER = r"(?:(?:[Ss]tep )?\d\d?[.):] )?"
# With a verb such as "is" or "must", a heading states something.
_TITLE = r"(?:(?!(?i:is|are|was|were|has|have|must|will|cannot)\b)[^\W\d]++[-&/,'’? ]{0,3}+){1,7}"
# Headings, a table's header row and the fences of a code block.
_HEADING = re.compile(
    rf"^[ \t]*+(?:#{{1,6}} {_NUMBER}\**{_TITLE}:?\**|{_NUMBER}\*\*{_NUMBER}{_TITLE}:?\*\*:?"
    r"|\**(?:[^\W\d]++ ?){1,3}:\**|[^\d\n]*\|[^\d\n]*\n[ |:]*+-{2}[-| :]*|```\w*)"
    r"[ \t]*\n(?=\s*\S)",
    re.MULTILINE,
)
_LEAD_IN = re.compile(r"here(?:'s| is| are) (?:[^:\d]|\d+[ -](?:words?|steps)\b)*:\W*$")
_CITATION = re.compile(
    r"\[\^?\d{1,2}(?:[,-] ?\d{1,2})*\]|【[^】]{0,80}】|[(\[]sources?:[^)\]]{0,200}[)\]]"
    r"|\b(?:passage|source|document|context|chunk|step)s? \d\d?(?:(?:,| and|, and| &) \d\b)*\b"
    rf"|\bout of (?:5|five)(?= stars)|\b{_ATTRIBUTION}",
    re.IGNORECASE,
)


def claims(answer: str) -> list[str]:
    """Verbatim sentences, less greetings, offers, questions, lead-ins and declines."""
    return [sentence for sentence in sentences(_HEADING.sub("\n", answer)) if substance(sentence)]


def headings(answer: str) -> list[str]:
    """The lines that `claims` passes over for their form."""
    return [found[0].strip() for found in _HEADING.finditer(answer)]


def substance(sentence: str) -> str:
    """What a sentence asserts, without its courtesies and citations; empty if nothing."""
    text = sentence.replace("’", "'")
    lower = "".join(letter.lower()[0] for letter in text) if "İ" in text else text.lower()
    start = _end_of(_OPENING, lower, 0)
    if declining := _DECLINING.match(lower, start):
        start = _end_of(_OPENING, lower, declining.end())
    if _LEAD_IN.match(lower, start) or _is_question(lower, start):
        return ""
    if not any(map(str.isalpha, lower[:start])):
        start = 0
    rest = _CITATION.sub("", text[start:].lstrip())
    return rest if any(map(str.isalnum, rest)) else ""


def _end_of(pattern: re.Pattern[str], text: str, start: int) -> int:
    """The sign of a number that follows is left out of the match."""
    found = pattern.match(text, start)
    return start + len(found[0].rstrip("-$€£¥₹")) if found else start


def _is_question(lower: str, start: int) -> bool:
    asking = r"(?:wh\w+|how|is|are|do|does|can|[cw]ould|will|shall|should|may|any\w*|need)\b"
    return lower.rstrip("*\"' ").endswith("?") and re.match(asking, lower[start:]) is not None
