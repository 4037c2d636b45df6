"""Whether an answer gives what a reference gives, going by the rules and then by the model."""

import math
from dataclasses import replace

from goldgate.judges.local.entailment import Entailment
from goldgate.judges.local.premises import LONGEST_CLAIM, premise
from goldgate.judges.rules.comparison import ParsedText
from goldgate.judges.rules.correctness import agreement, is_long
from goldgate.judges.rules.passages import Passages
from goldgate.judges.rules.support import THRESHOLD, Support, quoted
from goldgate.text.sentences import windows

REFERENCES_READ = 2
"""The model reads this many of the references: those closest to the answer."""
ANSWER_CHARACTERS = 300
LONGEST_QUERY = 300

# The log odds that an answer agrees with a phrase.
BASE_ODDS = -0.5
MODEL_WEIGHT = 0.5
RULES_WEIGHT = 5.0

SENTENCES_NEEDED = 0.6
"""The share of a longer reference's sentences that must follow from the answer."""
CONTRADICTED = 0.9


def best_agreement(model: Entailment, query: str, answer: str, references: list[str]) -> Support:
    ranked = [(agreement(query, answer, reference), reference) for reference in references]
    ranked.sort(key=lambda pair: -pair[0].score)
    best, closest = ranked[0]
    if best.score == 1 and (best.settled or ParsedText.of(closest).is_phrase):
        return best
    # A long reference has much that a right answer leaves out, so entailment says little.
    doubted = [(s, text) for s, text in ranked if not (s.settled or is_long(ParsedText.of(text)))]
    found = [support for support, text in ranked if (support, text) not in doubted]
    for support, reference in doubted[:REFERENCES_READ]:
        compare = _with_phrase if ParsedText.of(reference).is_phrase else _with_statement
        found.append(compare(model, _question(query), Passages([answer]), reference, support))
    return max(found, key=lambda support: support.score)


def _question(query: str) -> str:
    """A long query is known by its end, where the question usually is."""
    *_, end = windows(query.strip(), LONGEST_QUERY)
    return end + "?" if end[-1:].isalnum() else end


def _with_phrase(
    model: Entailment, question: str, answer: Passages, reference: str, by_rules: Support
) -> Support:
    """A phrase says nothing alone, so both it and the answer are read as replies."""
    said = premise(f"{question} {reference}", answer, ANSWER_CHARACTERS)
    (inference,) = model.infer([(f"{question} {said}", f"{question} {reference}")])
    odds = BASE_ODDS + MODEL_WEIGHT * inference.odds + RULES_WEIGHT * by_rules.score
    return _explained(1 / (1 + math.exp(-odds)), by_rules, reference)


def _with_statement(
    model: Entailment, question: str, answer: Passages, reference: str, by_rules: Support
) -> Support:
    """The model may find a contradiction that the rules missed, or a paraphrase."""
    pieces = [
        piece
        for each in ParsedText.of(reference).sentences
        for piece in windows(each.text, LONGEST_CLAIM)
    ]
    inferences = model.infer([(f"{question} {premise(piece, answer)}", piece) for piece in pieces])
    against, piece = max(zip((each.contradiction for each in inferences), pieces, strict=True))
    if against >= CONTRADICTED:
        return Support(by_rules.score * (1 - against), f"the answer goes against {quoted(piece)}")
    entailed = sum(each.entailment for each in inferences) / len(inferences)
    by_model = entailed ** math.log(THRESHOLD, SENTENCES_NEEDED)
    return _explained(max(by_model, by_rules.score), by_rules, reference)


def _explained(score: float, by_rules: Support, reference: str) -> Support:
    if (score >= THRESHOLD) == by_rules.supported:
        return replace(by_rules, score=score)
    if score >= THRESHOLD:
        return Support(score, f"the answer says in other words {quoted(reference)}")
    return Support(score, f"the answer has some words of {quoted(reference)}, but not its sense")
