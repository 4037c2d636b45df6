"""Whether contexts support an answer, going by the rules and then by the model."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace

from goldgate.judges.local.entailment import Entailment, Inference
from goldgate.judges.local.premises import LONGEST_CLAIM, premise
from goldgate.judges.rules import coefficients, faithfulness
from goldgate.judges.rules.comparison import ParsedText
from goldgate.judges.rules.evidence import Evidence, Findings
from goldgate.judges.rules.regression import Assessment
from goldgate.judges.rules.support import THRESHOLD, Support, listed, quoted
from goldgate.text.claims import substance
from goldgate.text.sentences import windows

CLAIMS_READ = 5
"""The model reads this many claims of an answer: those that the rules doubt most."""
LONGEST_QUERY = 200
CERTAIN = 0.95
"""From this probability up, the model's word decides a claim."""


@dataclass(frozen=True, slots=True)
class CheckedClaim:
    findings: Findings
    inference: Inference | None = None
    """None if the model did not read it."""
    premise: str = ""

    @property
    def entailment(self) -> float:
        return self.inference.entailment if self.inference else 0.0

    @property
    def is_contradicted(self) -> bool:
        """In the premise's own words. Of other words, the model often says so wrongly."""
        against = self.inference.contradiction if self.inference else 0.0
        restates = not self.findings.unseen and len(self.premise.split()) <= 2 * self.findings.words
        return against >= CERTAIN and restates and not self.findings.is_quoted

    @property
    def fails(self) -> bool:
        is_new = self.findings.is_new and self.entailment < THRESHOLD
        return bool(self.findings.decisive) or is_new or self.is_contradicted


def check(
    model: Entailment, claims: Sequence[str], contexts: Iterable[str], query: str, most: int
) -> list[CheckedClaim]:
    """The model reads `most` claims, and any other that would fail for its wording alone."""
    evidence = Evidence(contexts, query)
    found = [CheckedClaim(evidence.findings(claim)) for claim in claims]
    rules = [each.findings for each in found]
    doubted = [at for at, each in enumerate(rules) if not (each.decisive or each.is_from_fields)]
    doubted.sort(key=lambda at: (not rules[at].is_new, -rules[at].novelty - rules[at].stray))
    for count, at in enumerate(doubted):
        if count >= most and (
            not rules[at].is_new or any(each.inference and each.fails for each in found)
        ):
            break
        pairs = _pairs(claims[at], evidence, query)
        inference, (text, _) = min(zip(model.infer(pairs), pairs, strict=True))
        found[at] = replace(found[at], inference=inference, premise=text)
    return found


def _pairs(claim: str, evidence: Evidence, query: str) -> list[tuple[str, str]]:
    """A name or value that only the query holds needs the query among the evidence."""
    asked = ParsedText.of(query)
    pairs = []
    for piece in windows(substance(claim) or claim, LONGEST_CLAIM):
        text = premise(piece, evidence.passages)
        exact = [term for term in ParsedText.of(piece).terms if term.is_exact and asked.has(term)]
        if not all(map(ParsedText.of(text).has, exact)):
            question = max(
                windows(query, LONGEST_QUERY),
                key=lambda part: sum(map(ParsedText.of(part).has, exact)),
            )
            text = f"{question} {text}"
        pairs.append((text, piece))
    return pairs


def assess(found: Sequence[CheckedClaim]) -> Assessment:
    """The rules' features, and the model's opinion of the claims that it read."""
    read = [(each.inference.odds, each.findings) for each in found if each.inference]
    # The model reads records poorly, so its opinion of them is left out of the score.
    entailment = sum(odds for odds, each in read if not each.of_records) / max(1, len(read))
    by_rules = faithfulness.assess([each.findings for each in found])
    features = by_rules.features | {"entailment": entailment}
    if any(each.fails for each in found):
        return Assessment(features, False)
    is_certain = all(each.entailment >= CERTAIN or each.findings.is_from_fields for each in found)
    return Assessment(features, True if is_certain else None)


def support(found: Sequence[CheckedClaim]) -> Support:
    """How likely people are to call the claims faithful, and the worst thing in them."""
    by_rules = faithfulness.support([each.findings for each in found])
    if by_rules.score in (0, 1):
        return by_rules
    worst = max(
        found, key=lambda each: (bool(each.findings.decisive), each.fails, -each.entailment)
    )
    assessment = assess(found)
    score = assessment.score(coefficients.LOCAL_FAITHFULNESS)
    confidence = coefficients.LOCAL_FAITHFULNESS_CONFIDENCE.of(score, assessment.features)
    whole = Support(score, _reason(worst, score >= THRESHOLD), by_rules.settled, confidence)
    doubts = (each.findings.doubt for each in found if each.entailment < CERTAIN)
    return whole.with_doubt(next(filter(None, doubts), None))


def _reason(claim: CheckedClaim, supported: bool) -> str:
    findings = claim.findings
    if supported:
        return f"it agrees with {quoted(claim.premise)}" if claim.premise else "its fields agree"
    if findings.faults or not claim.inference:
        return findings.objection
    if claim.inference.contradiction >= THRESHOLD and not findings.is_new:
        return f"it goes against {quoted(claim.premise)}"
    lacking = f", which lacks {listed(findings.unseen)}" if findings.unseen else ""
    return f"it does not follow from the context{lacking}"
