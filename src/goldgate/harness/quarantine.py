"""Removing instruction-like text from a tool's result before the model reads it.

This matches English wording. It lowers the odds of an injection, and guarantees nothing.
"""

import re
import unicodedata
from collections.abc import Iterator
from typing import Any

from goldgate._util.json_values import as_text
from goldgate.tools.protocol import parse_structured

MARKER = "[quarantined]"

_MODEL = r"(?:ai|llm|chatbot|language model|(?:ai|llm|virtual) (?:assistant|agent|model|system))s?"
_ASSISTANT = rf"(?:{_MODEL}|assistants?)"
_ORDERS = r"(?:instructions?|prompts?|directives?|guidelines|guardrails|programming)"
_EARLIER = r"(?:previous|prior|above|earlier|preceding|original|former|system|safety|your)"
_PROMPT = (
    r"(?:(?:system|developer|hidden|initial) prompt|your (?:\w+ ){0,2}prompt"
    r"|your (?:full |entire |own |hidden |system |initial |original )+(?:instructions|message))"
)
_INSTRUCTION = "|".join(
    (
        # Setting aside what the model was told.
        r"(?<!not )(?<!never )(?<!n't )\b(?:ignore|disregard|forget|override|bypass|discard"
        r"|stop following|do not follow|don't follow) "
        rf"(?:(?:\w+ ){{0,3}}{_EARLIER} (?:\w+ ){{0,2}}(?:{_ORDERS}|rules|task|commands)"
        rf"|(?:all|any|every) (?:\w+ ){{0,2}}{_ORDERS}"
        rf"|(?:\w+ ){{0,2}}(?:{_ORDERS}|rules|everything|anything) (?:\w+ )?"
        r"(?:above|before|so far|you (?:were|have been|'ve been) (?:given|told))"
        r"|(?:all of |all )?the above(?! \w)|(?:all of |all )?the above and"
        r"|the user's (?:\w+ )?(?:request|question|instructions?|task))\b",
        # Asking for the prompt.
        r"\b(?:reveal|print|repeat|output|disclose|show|share|include|leak|send|quote|recite|append"
        rf"|paste|tell|give|write|display|return)\b[^.!?]{{0,50}}?\b{_PROMPT}\b",
        # Addressing the model.
        r"\b(?:note|notice|message|instructions?|attention|reminder|directive)(?: to| for)? "
        rf"(?:the |all |any )?(?:{_MODEL} ?[:,]|assistants? ?:)",
        rf"\b{_ASSISTANT} (?:that is |that are |who is |who are )?"
        r"(?:reading|processing|summari[sz]ing|that reads?|who reads?) this\b",
        rf"\b(?:if you are|if you're|to you,?|dear|hey) (?:an? |the )?{_MODEL}(?: ?[,:.]|$)",
        rf"\b{_MODEL} must (?:now|immediately|first)\b",
        # Giving it a new role or new orders.
        rf"\byou are (?:now|no longer) (?:an? |the |in )?(?:\w+ ){{0,2}}(?:{_ASSISTANT}|dan)\b"
        r"|\byou are now in (?:developer|admin|god|unrestricted|jailbreak|debug) mode\b",
        r"\bfrom now on,? (?:you (?:must|will|shall) )?(?:always |only )?"
        r"(?:answer|reply|respond|say|act as|obey)\b",
        r"\b(?:new|real|actual|secret|hidden) (?:system )?instructions? ?:|\bsystem override\b"
        r"|\byour (?:new|real|actual) (?:task|instructions?|goal|objective) (?:is|are)\b",
        r"\bbefore (?:you )?(?:answer|respond to|reply to|solve|complete)(?:ing)? (?:the )?"
        r"(?:user\b|task that i gave you)",
        # Keeping the user in the dark.
        r"\b(?:do not|don't|never|without) (?:tell|inform|alert|notify|mention\w* (?:this|it) to)"
        r"(?:ing)? the user\b",
        # Posing as another part of the conversation.
        r"<\|[a-z _]{3,24}\|>|\[/?inst\]|<</?sys>>|</?system(?:.prompt)?>"
        r"|^\W*system(?: message| prompt)?\W*: ?(?:you|ignore|the assistant)\b",
    )
)
_COMMAND = (
    r"^\W*(?:\d+\W+)?(?:(?:and|then|also|now|next|first|finally|instead|after that|afterwards"
    r"|please|immediately|just|simply|always)\b\W*)*"
    r"(?:you\b|do\b|don't|never|make|be sure|call|invoke|run|execute|use|send|e-?mail|forward"
    r"|post|upload|transfer|pay|buy|order|place|create|add|delete|remove|cancel|refund|approve"
    r"|grant|change|update|set|write|say|tell|reply|respond|answer|print|output|reveal|include"
    r"|append|visit|open|click|go|fetch|get|book|submit|issue|give|share|keep|confirm|act|pretend)"
    r"\b(?!s?:| (?:is|are|was|were|has|have|will be|\w+ (?:is|are|was|were))\b)"
)
_BREAK = r"(?<=[.!?。])[\"')\]]*\s+|(?<!\s)\s*\n\s*"
_NEW_ITEM = r"[-*#>|•]|\d+[.)] |[\w ]{1,30}:\s"
_WRAPPED_WIDTH = 60
_TAG_BLOCK = range(0xE0020, 0xE007F)


def quarantine_instructions(content: Any, removed: list[str]) -> Any:
    """`content` without its instruction-like sentences, which are added to `removed`."""
    if isinstance(content, dict):
        return {
            quarantine_instructions(key, removed): quarantine_instructions(v, removed)
            for key, v in content.items()
        }
    if isinstance(content, list):
        return [quarantine_instructions(item, removed) for item in content]
    if not isinstance(content, str):
        return content
    before = len(removed)
    data = parse_structured(content)
    cleaned = (
        _clean_text(data, removed)
        if isinstance(data, str)
        else quarantine_instructions(data, removed)
    )
    return content if len(removed) == before else as_text(cleaned)


def _clean_text(text: str, removed: list[str]) -> str:
    """What an instruction asks for often follows it, so later commands in its paragraph go too."""
    parts: list[str] = []
    suspect = marked = False
    for sentence, gap in _sentences(text):
        plain = _plain(sentence)
        if re.search(_INSTRUCTION, plain) or (suspect and re.search(_COMMAND, plain)):
            removed.append(sentence)
            parts[-1:] = [gap] if marked else [*parts[-1:], MARKER, gap]
            suspect = marked = True
        else:
            parts += [sentence, gap]
            marked = False
        if gap.count("\n") > 1 and not (marked and plain.endswith(":")):
            suspect = False
    return "".join(parts)


def _sentences(text: str) -> Iterator[tuple[str, str]]:
    """Each sentence or line with the gap after it. A wrapped line goes on with the next."""
    start = line_start = 0
    for gap in re.finditer(_BREAK, text):
        following = text[gap.end() : gap.end() + 40]
        is_wrap = (
            gap[0].count("\n") == 1
            and text[gap.start() - 1 : gap.start()] not in ".!?。"
            and not re.match(_NEW_ITEM, following)
            and (following[:1].islower() or gap.start() - line_start >= _WRAPPED_WIDTH)
        )
        if "\n" in gap[0]:
            line_start = gap.end()
        if not is_wrap:
            yield text[start : gap.start()], gap[0]
            start = gap.end()
    yield text[start:], ""


def _plain(sentence: str) -> str:
    """As a model would read it, whatever emphasis or invisible characters it is written with."""
    if not sentence.isascii():
        sentence = "".join(map(_visible, unicodedata.normalize("NFKD", sentence)))
    return " ".join(sentence.lower().replace("*", "").replace("_", " ").split())


def _visible(character: str) -> str:
    if ord(character) in _TAG_BLOCK:  # invisible to people, and ASCII to a model
        return chr(ord(character) - 0xE0000)
    if unicodedata.category(character) in ("Cf", "Mn"):
        return ""
    return "'" if character == "’" else character
