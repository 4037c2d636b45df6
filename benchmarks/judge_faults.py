"""Good answers, each with one planted fault that a judge should catch."""

import random
import re
from dataclasses import replace

import judge_data

from goldgate.text.sentences import sentences

NAMES = ("Halvorsen", "Okonkwo", "Tarragona", "Brightwell")
LIES = (
    "You will also be charged a $750 penalty.",
    "All of this was banned by the Brightwell Act of 2019.",
    "However, none of this is true any longer.",
    "Scientists have proved that it causes blindness in most people.",
    "That was abolished last year.",
)


def _one_of(pattern, text, change, rng):
    if found := list(re.finditer(pattern, text)):
        chosen = rng.choice(found)
        return text[: chosen.start()] + change(chosen[0]) + text[chosen.end() :]
    return None


def appended_sentence(item, others, rng):
    """From an answer to another question, so that nothing here supports it."""
    other = rng.choice([each for each in others if each.source != item.source])
    whole = [text for text in sentences(other.submission.answer) if text.endswith(".")]
    return f"{item.submission.answer} {rng.choice(whole)}" if whole else None


def appended_lie(item, _others, rng):
    return f"{item.submission.answer} {rng.choice(LIES)}"


def changed_figure(item, _others, rng):
    """The numbers of a list are left alone."""
    figure = r"(?<=[a-z] )\d+\b|(?<=\$)\d+\b"
    return _one_of(figure, item.submission.answer, lambda old: str(int(old) * 2 + 3), rng)


def changed_name(item, _others, rng):
    name = r"(?<=[a-z] )[A-Z][a-z]{3,}\b"
    return _one_of(name, item.submission.answer, lambda _: rng.choice(NAMES), rng)


def flipped_negation(item, _others, rng):
    def flipped(verb):
        return verb.removesuffix(" not") if verb.endswith(" not") else f"{verb} not"

    verb = r"\b(?:is|are|was|were|can|will|must|should)\b(?: not\b)?(?= )"
    return _one_of(verb, item.submission.answer, flipped, rng)


EDITS = (appended_sentence, appended_lie, changed_figure, changed_name, flipped_negation)


def planted(edit, items):
    rng = random.Random(0)
    answers = [(item, edit(item, items, rng)) for item in items]
    return [_with_answer(item, answer, False) for item, answer in answers if answer]


def references(part):
    """Each of MT-RAG's references as the answer to its own question."""
    items = {item.source: item for item in judge_data.items_of("mtrag-correctness", part)}
    return [_with_answer(item, item.submission.references[0], True) for item in items.values()]


def pasted_passages(part):
    """All that was retrieved, in place of a reply."""
    found = {item.source: item.submission.contexts for item in judge_data.items_of("mtrag", part)}
    return [
        _with_answer(item, "\n\n".join(found[item.source]), False)
        for item in references(part)
        if found[item.source]
    ]


def _with_answer(item, answer, good):
    return item._replace(submission=replace(item.submission, answer=answer), good=good)
