"""The facts in an answer that came from tool results or contexts."""

import re
from collections.abc import Iterable, Iterator, Sequence
from functools import partial
from itertools import islice

from goldgate._util.json_values import leaves, parsed_if_json
from goldgate.checks.tool_calls import has_error
from goldgate.core.run import Run
from goldgate.diff.volatile import Mask
from goldgate.studies.draft.tool_effects import ToolEffects
from goldgate.text import mentions, states
from goldgate.text.english import FUNCTION_WORDS
from goldgate.text.reasoning import without_reasoning
from goldgate.text.sentences import sentences

MOST_FACTS = 2
LONGEST_FACT = 60

_MONTH = r"(?:Jan|Feb|Mar|Apr|May|Jun|Jul|Aug|Sep|Oct|Nov|Dec)[a-z]{0,6}"
_FIGURE_OR_CODE = re.compile(
    rf"\b{_MONTH} \d\d?\b|\b\d\d? {_MONTH}\b|\b\d\d?(?::\d\d)? ?(?i:[ap]m)\b"
    r"|(?<![\w\[.,:/-])(?=[\w.,:/-]{0,40}\d)\w(?:[\w.,:/-]{0,40}\w)?(?:%| [mb]illion\b)?",
    re.ASCII,
)
_CAPITALISED = re.compile(r"\b[A-Z][^\W\d_]+(?: [A-Z][^\W\d_]+){0,3}")
_ASKS_FIGURE = re.compile(
    r"(?i)\bhow (?:much|many|long|old|often|far|big|soon)\b|\bwhen (?:is|was|are|were|will|do|did)"
    r"|\b(?:what|tell me|know)\b[^.?!]{0,40}\b(?:total|price|cost|fee|amount|balance|number|rate"
    r"|limit|time|date|year|deadline)\b"
)
_ASKS_NAME = re.compile(r"(?i)\b(?:who|whom|whose|where|which)\b|\bwhat\b.{0,40}\b(?:name|called)")
_ASKS_LIST = re.compile(r"(?i)\b(?:list|show|top|which|who|what are)\b")
_SENTENCES_READ = 3
_BRIEF_ANSWER = 5
"""In sentences."""
_MOST_CANDIDATES = 50
_MOST_VALUES = 2000
_MOST_WORDS = 3
_SHORT_RESULT = 12
"""In words."""
_LONGEST_OPENING = 1000
_LONGEST_TEXT = 100_000


def evidence_of(run: Run, tools: ToolEffects) -> list[str]:
    """What the run read. A write's result is left out, since a new id differs in every run."""
    results = [
        parsed_if_json(call.result)
        for call in run.tool_calls or ()
        if not (has_error(call) or tools.effect(call.name).writes)
    ]
    values = [*(context.text for context in run.contexts or ()), *leaves(results)]
    texts = (str(value) for value in values if type(value) in (str, int, float))
    return list(dict.fromkeys(texts))[:_MOST_VALUES]


def gives_one_figure(turn: Run, asked: str) -> bool:
    """Whether a figure was asked for, and the answer leaves no doubt about which it is."""
    if not _ASKS_FIGURE.search((turn.query or "")[:_LONGEST_TEXT]):
        return False
    opening = without_reasoning(turn.answer or "")[:_LONGEST_OPENING].partition("\n\n")[0]
    return sum(not mentions(asked, each) for each in set(_FIGURE_OR_CODE.findall(opening))) == 1


def propose_facts(turns: Sequence[Run], tools: ToolEffects, asked: str) -> list[str]:
    """For the last of these turns. `asked` is all that the user has given so far.

    An answer's opening gives what was asked for, and the rest adds what another answer may not.
    """
    turn = turns[-1]
    evidence = [text for each in reversed(turns) for text in evidence_of(each, tools)]
    answer, query = without_reasoning(turn.answer or "")[:_LONGEST_TEXT], turn.query or asked
    calls = turn.tool_calls or ()
    has_write = any(tools.effect(call.name).writes for call in calls)
    wants_figure = bool(_ASKS_FIGURE.search(query[:_LONGEST_TEXT]))
    # A good run need not repeat what it did, or the ids by which it looked things up.
    if not evidence or (has_write and not wants_figure):
        return []
    keys = [
        value
        for call in calls
        for name, value in (call.args or {}).items()
        if str(name).lower().endswith(("id", "ids"))
    ]
    known = "\n".join([asked, *map(str, leaves(keys))])
    grounded = partial(_first_grounded, answer=answer, evidence=evidence, asked=known)
    said = sentences(answer)
    if not calls and len(said) > 1 and not (wants_figure or _ASKS_NAME.search(query)):
        return []  # An explanation, in which any one detail may be left out.
    is_brief = bool(calls) and len(said) <= _BRIEF_ANSWER
    for index, sentence in enumerate(said[: _SENTENCES_READ if is_brief or wants_figure else 1]):
        if sentence.endswith("?"):
            break
        figures = _FIGURE_OR_CODE.findall(sentence)
        if facts := grounded(figures):
            return facts
        if sentence.rstrip("*").endswith(":"):
            # A list that was asked for has the same entries in every good answer.
            if calls and (wants_figure or _ASKS_LIST.search(query)):
                return grounded(_entries(said[index + 1 :], evidence, figures_only=wants_figure))
            break
        if not wants_figure and (facts := grounded(_words(sentence, evidence, query))):
            return facts
    return []


def is_grounded(fact: str, answer: str, evidence: list[str], asked: str) -> bool:
    """Whether the answer states it, and took it from the evidence rather than the question."""
    return (
        0 < len(fact.strip()) <= LONGEST_FACT
        and "|" not in fact
        and Mask()(fact) == fact
        and not mentions(asked, fact)
        and states(answer, fact, asked)
        and mentions(" ;\n".join(evidence)[:_LONGEST_TEXT], fact)
    )


def _first_grounded(
    candidates: Iterable[str], answer: str, evidence: list[str], asked: str
) -> list[str]:
    facts: list[str] = []
    for fact in islice(candidates, _MOST_CANDIDATES):
        is_new = not any(mentions(each, fact) or mentions(fact, each) for each in facts)
        if is_new and is_grounded(fact, answer, evidence, asked):
            facts.append(fact)
            if len(facts) == MOST_FACTS:
                break
    return facts


def _words(sentence: str, evidence: list[str], query: str) -> Iterator[str]:
    """A result's short values; the last word of one that is a short sentence; then names."""
    yield from _values(sentence, evidence)
    for words in map(str.split, evidence):
        if _MOST_WORDS < len(words) <= _SHORT_RESULT and len(evidence) == 1:
            last = words[-1].strip(".!")
            yield from [last] * (last.isalpha() and last.lower() not in FUNCTION_WORDS)
    if _ASKS_NAME.search(query):
        yield from _names(sentence, query)


def _values(sentence: str, evidence: list[str]) -> Iterator[str]:
    lowered = sentence.lower()
    for value in evidence:
        is_short = 2 < len(value) <= LONGEST_FACT and len(value.split()) <= _MOST_WORDS
        if is_short and value.lower() in lowered and value.lower() not in FUNCTION_WORDS:
            yield value


def _names(sentence: str, query: str) -> Iterator[str]:
    """Not a fuller form of a name in the question, nor a word that only opens the sentence."""
    for found in _CAPITALISED.finditer(sentence):
        words = [word for word in found[0].split() if word.lower() not in FUNCTION_WORDS]
        is_name = found.start() > 0 or len(words) > 1
        if words and is_name and not any(mentions(query, word) for word in words):
            yield " ".join(words)


def _entries(lines: Sequence[str], evidence: list[str], *, figures_only: bool) -> Iterator[str]:
    """One value from each of a list's first lines. A small whole number may be a mere rank."""
    for line in lines[: 4 * _SENTENCES_READ]:
        figures = [each for each in _FIGURE_OR_CODE.findall(line) if len(each) > 2]
        yield from islice(figures if figures_only else [*_values(line, evidence), *figures], 1)
