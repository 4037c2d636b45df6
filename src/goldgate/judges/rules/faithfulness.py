"""Whether contexts support an answer, from what the rules find in each of its claims."""

import math
from collections.abc import Callable, Sequence
from dataclasses import replace

from goldgate.judges.protocol import Claim, JudgeError, Judgment, Submission
from goldgate.judges.rules import coefficients
from goldgate.judges.rules.evidence import Findings, is_general
from goldgate.judges.rules.passages import Passages, words
from goldgate.judges.rules.regression import Assessment
from goldgate.judges.rules.support import (
    THRESHOLD,
    Support,
    as_judgment,
    language_error,
    listed,
    quoted,
)
from goldgate.text.claims import claims, headings, substance
from goldgate.text.clauses import terms
from goldgate.text.json_records import records
from goldgate.text.language import foreign_language
from goldgate.text.sentences import sentences
from goldgate.text.terms import is_among

CLAIMS_NAMED = 3
NOTHING_CLAIMED = Support(THRESHOLD, "the answer only greets, asks or says that it does not know")
"""It passes, but is unsure: "the documents do not say" may itself be false."""

Weigh = Callable[[list[str], Submission], tuple[list[Support], Support]]
"""Gives the support for each claim, and for all of them together."""


def judgment(submission: Submission, weigh: Weigh) -> Judgment:
    """The whole answer decides. If it fails, its weakest claims are the unsupported ones."""
    if not (texts := claims_of(submission.answer)):
        return as_judgment(NOTHING_CLAIMED)
    if language := _language(submission):
        return _of_quotations(texts, submission, language)
    supports, whole = weigh(texts, submission)
    weakest = min(each.score for each in supports)
    held = [whole.supported or (each.supported and each.score > weakest) for each in supports]
    verdicts = tuple(map(Claim, texts, held, (each.reason for each in supports)))
    if whole.supported:
        reason = "the one claim is" if len(texts) == 1 else f"all {len(texts)} claims are"
        doubt = whole.doubt or _new_heading(submission)
        return as_judgment(replace(whole, reason=f"{reason} supported").with_doubt(doubt), verdicts)
    failed = [
        pair
        for pair, holds in zip(zip(texts, supports, strict=True), held, strict=True)
        if not holds
    ]
    failed.sort(key=lambda pair: (not pair[1].settled, pair[1].score))
    named = "; ".join(f"{quoted(text)} ({each.reason})" for text, each in failed[:CLAIMS_NAMED])
    reason = f"{len(failed)} of {len(texts)} claims unsupported: {named}"
    return as_judgment(replace(whole, reason=reason), verdicts)


def claims_of(answer: str) -> list[str]:
    if not sentences(answer):
        raise JudgeError("the answer has no words, so there is no claim to check")
    texts = claims(answer)
    return [text for text in texts if not _is_bare(text)] or texts


def _new_heading(submission: Submission) -> str | None:
    """A heading is not graded, yet one like "Metformin cures cancer" makes a claim."""
    if not (found := headings(submission.answer)):
        return None
    known = Passages([submission.query, *submission.contexts]).places.keys()
    for heading in found:
        specific = [term for term in terms(heading) if not is_general(term)]
        if len(specific) > 2 and sum(not is_among(term, known) for term in specific) > 1:
            return f"the heading {quoted(heading)} was not checked"
    return None


def _is_bare(claim: str) -> bool:
    """A "Yes." or a "Done!" adds nothing to the claims beside it."""
    found = terms(substance(claim))
    return not found or (found[0].kind == "light" and " " not in claim)


def _language(submission: Submission) -> str | None:
    """That of the answer, or else of all the contexts, unless it is English."""
    if not (contexts := [text for text in submission.contexts if text.strip()]):
        return None
    if all(foreign_language(text) and records(text) is None for text in contexts):
        return foreign_language(contexts[0])
    answer = submission.answer
    return foreign_language(answer) or foreign_language(f"{answer} {submission.query}")


def _of_quotations(texts: list[str], submission: Submission, language: str) -> Judgment:
    """In any language, a whole sentence of the context is supported by it."""
    known = [words(sentence) for text in submission.contexts for sentence in sentences(text)]
    if not all(words(substance(text)) in known for text in texts):
        raise language_error("the answer or its context", language)
    support = Support(1.0, "the context says so word for word")
    return as_judgment(support, tuple(Claim(text, True, support.reason) for text in texts))


def support(found: Sequence[Findings]) -> Support:
    """How likely people are to call the claims faithful, and the worst thing in them."""
    worst = max(found, key=lambda each: (bool(each.decisive), each.is_new, each.novelty))
    if worst.decisive and worst.decisive.kind == "no context":
        return Support(0.0, worst.objection, settled=True)
    if all(each.is_quoted for each in found) and not worst.decisive:
        return Support(1.0, "the context says so word for word")
    assessment = assess(found)
    score = assessment.score(coefficients.FAITHFULNESS)
    confidence = coefficients.FAITHFULNESS_CONFIDENCE.of(score, assessment.features)
    if score < THRESHOLD:
        return Support(score, worst.objection, bool(worst.decisive), confidence)
    # The labelled answers about records are long, and say little of one record retold whole.
    if len(found) == 1 and worst.is_from_fields and not (worst.has_mismatch or worst.stray):
        confidence = max(confidence, score)
    most = f", other than {listed(worst.unseen)}" if worst.unseen else ""
    doubt = next(filter(None, (each.doubt for each in found)), None)
    passing = Support(score, f"the context holds its terms{most}", confidence=confidence)
    return passing.with_doubt(doubt)


def assess(found: Sequence[Findings]) -> Assessment:
    """One decisive fault or new claim fails an answer, however long the rest of it is."""
    length = sum(each.words for each in found)
    prose = [each for each in found if not each.of_records]
    retold = [each for each in found if each.of_records]
    faults = sum(fault.decisive for each in found for fault in each.faults)
    newest = max((each.novelty / (each.terms + 2) for each in prose), default=0.0)
    features = {
        "faults": math.log1p(faults),
        "share_with_faults": sum(bool(each.decisive) for each in found) / len(found),
        "share_with_mismatches": sum(each.has_mismatch for each in found) / len(found),
        "stray_terms": math.log1p(sum(each.stray for each in prose)),
        "newest_claim": newest * len(prose) / len(found),
        # Squared, since a few new words are only a way of putting it.
        "new_words": (sum(each.new_words for each in prose) / length) ** 2,
        "novelty_of_records": sum(each.novelty for each in retold)
        / sum(each.terms for each in found),
        # Half of the words that retell a record are new, even in a faithful answer.
        "new_words_of_records": sum(each.new_words - each.words / 2 for each in retold) / length,
        "records": len(retold) / len(found),
        "length": math.log(length),
    }
    if faults or any(each.is_new for each in found):
        return Assessment(features, False)
    is_covered = not any(each.unseen or each.faults or each.is_personal for each in found)
    return Assessment(features, True if is_covered else None)
