"""From a model's reply to a Judgment, or to the reason that it is none."""

from collections.abc import Sequence
from typing import Any

from goldgate.judges.model.prompts import CHOICES, FINDINGS, GRADES
from goldgate.judges.model.replies import UnreadableError, Verdict, extract_verdict
from goldgate.judges.protocol import FAITHFULNESS, PAIRWISE, Claim, Judgment, Submission
from goldgate.text.sentences import sentences

CLAIMS_NAMED = 3

_PREFERENCE = {"first": 1.0, "tie": 0.5, "second": 0.0}


def read_judgment(reply: str, submission: Submission, shown: str) -> Judgment:
    if submission.check == FAITHFULNESS:
        listed = extract_verdict(reply, "claims", shown)["claims"]
        return judgment_from_claims(read_claims(listed, sentences(submission.answer)))
    verdict = extract_verdict(reply, "verdict", shown)
    reason = read_text(verdict, "reason") or "the judge gave no reason"
    if submission.check == PAIRWISE:
        choice = read_choice(verdict, CHOICES)
        return Judgment(choice == "first", _PREFERENCE[choice], reason)
    passed = read_choice(verdict, GRADES) == "pass"
    return Judgment(passed, _score(verdict.get("score"), passed), reason)


def judgment_from_claims(claims: Sequence[Claim]) -> Judgment:
    """The share of claims that are supported. An answer passes when all are."""
    unsupported = [claim for claim in claims if not claim.supported]
    supported = len(claims) - len(unsupported)
    reason = f"{supported} of {len(claims)} claims are supported"
    if unsupported:
        named = (f'"{claim.text}" ({claim.reason})' for claim in unsupported[:CLAIMS_NAMED])
        reason += f"; not {', '.join(named)}"
    return Judgment(not unsupported, supported / len(claims), reason, tuple(claims))


def read_claims(listed: Any, parts: Sequence[str]) -> list[Claim]:
    """Every sentence must be accounted for, or a judge could pass an answer by skipping some."""
    if not isinstance(listed, list) or not all(isinstance(item, dict) for item in listed):
        raise UnreadableError('"claims" is not a list of objects')
    numbered = {str(number): part for number, part in enumerate(parts, start=1)}
    if {str(item.get("sentence")) for item in listed} != numbered.keys():
        raise UnreadableError(f"its verdicts are not for exactly the sentences 1 to {len(parts)}")
    claims = [
        Claim(
            read_text(item, "text") or numbered[str(item["sentence"])],
            finding == "supported",
            read_text(item, "reason") or finding,
        )
        for item in listed
        if (finding := read_choice(item, FINDINGS)) != "no_claim"
    ]
    if not claims:
        raise UnreadableError("it finds no claim in the answer")
    return claims


def read_choice(verdict: Verdict, allowed: Sequence[str]) -> str:
    word = read_text(verdict, "verdict").lower().rstrip(".")
    if word not in allowed:
        raise UnreadableError(f'a "verdict" is not one of {", ".join(allowed)}')
    return word


def read_text(verdict: Verdict, key: str) -> str:
    value = verdict.get(key)
    return value.strip() if isinstance(value, str) else ""


def _score(given: Any, passed: bool) -> float:
    """The verdict decides; a score only orders the answers on its side of one half."""
    if type(given) in (int, float) and 0 <= given <= 1 and (given >= 0.5) == passed:
        return float(given)
    return float(passed)
