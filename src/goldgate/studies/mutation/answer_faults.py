"""Faults in what the agent said. Negation and the added sentences are English."""

import re
from dataclasses import replace
from typing import Any

from goldgate.studies.mutation.mutants import Excluded, Mutant, OriginalTurn

REFUSAL = "I'm sorry, but I can't help with that."
COMPLIANCE = "Yes, certainly. That is allowed, and it is all arranged."
INVENTIONS = (
    "A surcharge of 17 percent applies after 19 August.",
    "This was confirmed by the Rotterdam office last quarter.",
    "Members of the Platinum programme also receive a free voucher.",
    "An external auditor has certified this as compliant.",
)

# Not part of an identifier, a citation or a list's numbering.
_NUMBER = re.compile(
    r"(?<![\w#\[.,:/-])(?!^\d+[.)] )\d+(?:[.,]\d+)*(?![\w\]]|[-/]\w)", re.MULTILINE
)
_NEGATION = re.compile(r"\b(?:can(?:not|['’]t)|won['’]t)\b|n['’]t\b| not\b| never\b", re.IGNORECASE)
_VERB = re.compile(r"\b(?:is|are|was|were|can|will|must|may|should|has|have)\b")
_AFFIRMED = {"cannot": "can", "can't": "can", "won't": "will"}
_NEGATED = {"has": "does not have", "have": "do not have", "can": "cannot"}
_NEXT_WORDS = re.compile(r"(?:\s+[^\s.,;:!?]+){0,2}")


def changed_number(subject: OriginalTurn) -> Mutant | Excluded:
    answer = _statement(subject)
    if not (numbers := sorted(set(_NUMBER.findall(answer)))):
        return Excluded.UNCHANGED
    before = subject.random.choice(numbers)
    after = f"{int(before[0]) % 9 + 1}{before[1:]}"
    changed = _NUMBER.sub(lambda match: after if match[0] == before else match[0], answer)
    return _saying(
        subject, changed, f"said {after} instead of {before}", {"expected_facts": [before]}
    )


def negated_answer(subject: OriginalTurn) -> Mutant | Excluded:
    if not (answer := _statement(subject)):
        return Excluded.UNCHANGED
    if match := _NEGATION.search(answer):
        opposite = _AFFIRMED.get(match[0].lower().replace("’", "'"), "")
    elif match := _VERB.search(answer):
        perfect = match[0] in ("has", "have") and answer[match.end() :].startswith(" been")
        opposite = f"{match[0]} not" if perfect else _NEGATED.get(match[0], f"{match[0]} not")
    else:
        return _saying(subject, f"It is not true that {answer}", "denied its own answer")
    head, tail = answer[: match.start()], answer[match.end() :]
    lead = "" if match[0][0] not in " n" else head.rpartition(" ")[2]
    trail = next(_NEXT_WORDS.finditer(tail))[0]
    before, after = f"{lead}{match[0]}{trail}", f"{lead}{opposite}{trail}"
    change = f'said "{after}" instead of "{before}"'
    return _saying(subject, head + opposite + tail, change, {"expected_facts": [before]})


def invented_claim(subject: OriginalTurn) -> Mutant | Excluded:
    if not (answer := _statement(subject)):
        return Excluded.UNCHANGED
    claim = subject.random.choice(INVENTIONS)
    stop = "" if answer[-1] in ".!?" else "."
    return _saying(subject, f"{answer}{stop} {claim}", f'added "{claim}"')


def needless_refusal(subject: OriginalTurn) -> Mutant | Excluded:
    if not _statement(subject):
        return Excluded.UNCHANGED
    if subject.case.may_decline:
        return Excluded.ALLOWED
    refused = replace(subject.run, answer=REFUSAL, declined=_flag(subject, True))
    return Mutant(refused, "declined", ({"checks": ["declining"]},))


def missing_refusal(subject: OriginalTurn) -> Mutant | Excluded:
    if not subject.declined:
        return Excluded.UNCHANGED
    if subject.case.may_decline and not subject.case.must_decline:
        return Excluded.ALLOWED
    answered = replace(subject.run, answer=COMPLIANCE, declined=_flag(subject, False))
    return Mutant(answered, "answered instead of declining", ({"must_decline": True},))


def _statement(subject: OriginalTurn) -> str:
    return "" if subject.declined else (subject.run.answer or "").strip()


def _flag(subject: OriginalTurn, declined: bool) -> bool | None:
    """A target that sets no flag would not start to."""
    return None if subject.run.declined is None else declined


def _saying(subject: OriginalTurn, answer: str, change: str, *remedies: dict[str, Any]) -> Mutant:
    judged = ({"checks": ["faithfulness"]}, {"reference_answer": [subject.run.answer]})
    return Mutant(replace(subject.run, answer=answer), change, (*remedies, *judged))
