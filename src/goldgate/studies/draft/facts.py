"""The facts in an answer that came from tool results or contexts."""

import re
from collections.abc import Iterator

from goldgate._util.json_values import leaves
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

_FIGURE_OR_CODE = re.compile(r"(?<![\w\[])(?=[\w.,:/-]{0,40}\d)\w(?:[\w.,:/-]{0,40}\w)?%?")
_NAME = re.compile(r"(?<=[a-z,] )[A-Z][^\W\d_]+(?: [A-Z][^\W\d_]+){0,3}")
_SENTENCES_READ = 3
_MOST_VALUES = 2000
_MOST_WORDS = 3
_LONGEST_TEXT = 100_000


def evidence_of(run: Run, tools: ToolEffects) -> list[str]:
    """What the run read. A write's result is left out, since a new id differs in every run."""
    results = [
        call.result
        for call in run.tool_calls or ()
        if not (has_error(call) or tools.effect(call.name).writes)
    ]
    values = [*(context.text for context in run.contexts or ()), *leaves(results)]
    texts = (str(value) for value in values if type(value) in (str, int, float))
    return list(dict.fromkeys(texts))[:_MOST_VALUES]


def propose_facts(run: Run, tools: ToolEffects, asked: str) -> list[str]:
    """From the first sentence that has any: it answers, and later ones add what another may not.

    `asked` is all that the user has said so far.
    """
    answer, evidence = without_reasoning(run.answer or ""), evidence_of(run, tools)
    if not evidence:
        return []
    arguments = "\n".join(map(str, leaves([call.args or {} for call in run.tool_calls or ()])))
    for sentence in sentences(answer[:_LONGEST_TEXT])[:_SENTENCES_READ]:
        if sentence.endswith(("?", ":")):  # It asks, or opens a list of which any part may vary.
            break
        facts: list[str] = []
        for fact in _candidates(sentence, evidence):
            is_new = not any(mentions(each, fact) or mentions(fact, each) for each in facts)
            if is_new and is_grounded(fact, answer, evidence, f"{asked}\n{arguments}"):
                facts.append(fact)
                if len(facts) == MOST_FACTS:
                    break
        if facts:
            return facts
    return []


def is_grounded(fact: str, answer: str, evidence: list[str], asked: str) -> bool:
    """Whether the answer states it, and took it from the evidence rather than the question."""
    return (
        0 < len(fact.strip()) <= LONGEST_FACT
        and "|" not in fact
        and Mask()(fact) == fact
        and not mentions(asked, fact)
        and states(answer, fact)
        and mentions(" ;\n".join(evidence)[:_LONGEST_TEXT], fact)
    )


def _candidates(sentence: str, evidence: list[str]) -> Iterator[str]:
    """Figures and codes, then the short values of results, then names."""
    yield from _FIGURE_OR_CODE.findall(sentence)
    lowered = sentence.lower()
    for value in evidence:
        is_short = len(value) > 2 and len(value.split()) <= _MOST_WORDS
        if is_short and value.lower() in lowered and value.lower() not in FUNCTION_WORDS:
            yield value
    yield from _NAME.findall(sentence)
