"""How likely a statement is to hold, and the judgment that follows. The local judge shares this."""

import re
from collections.abc import Sequence
from dataclasses import dataclass, replace

from goldgate.judges.protocol import SURE, Claim, JudgeError, Judgment
from goldgate.text.expected_facts import Doubt
from goldgate.text.terms import Term

THRESHOLD = 0.5
"""A judgment passes, and a claim is supported, from this score up."""
UNSURE = 0.6
"""The confidence of a rule that no labels have measured."""

_QUOTED_CHARACTERS = 120
_TERMS_NAMED = 5


@dataclass(frozen=True, slots=True)
class Support:
    """How far a statement is borne out, from 0 to 1, and why."""

    score: float
    reason: str
    settled: bool = False
    """The rules are sure enough that a model should not overrule them."""
    confidence: float | None = None
    """The probability that people would give the same verdict, where the score does not say."""
    doubt: str | None = None
    """Why a pass is unsure. The reason ends with it."""

    @property
    def supported(self) -> bool:
        return self.score >= THRESHOLD

    def with_doubt(self, doubt: str | None) -> "Support":
        """A pass that is unsure, and says why. A fail stays as it is."""
        if doubt is None or not self.supported:
            return self
        confidence = min(UNSURE, self.confidence or UNSURE)
        return replace(self, reason=f"{self.reason}; {doubt}", confidence=confidence, doubt=doubt)


def quoted(text: str) -> str:
    text = " ".join(text.split())
    return f'"{text}"' if len(text) <= _QUOTED_CHARACTERS else f'"{text[:_QUOTED_CHARACTERS]}…"'


def doubted(fact: str, doubt: Doubt) -> str:
    """Such as: the answer denies "30 days"."""
    if re.search(r"\bit\b", doubt.reason):
        verb, rest = re.split(r"\bit\b", doubt.reason, maxsplit=1)
        return f"the answer {verb}{quoted(fact)}{rest}"
    return f"the answer {doubt.reason}, not {quoted(fact)}"


def listed(terms: Sequence[Term]) -> str:
    written = list(dict.fromkeys(term.written for term in terms))
    more = f" and {len(written) - _TERMS_NAMED} more" if len(written) > _TERMS_NAMED else ""
    return ", ".join(map(quoted, written[:_TERMS_NAMED])) + more


def as_judgment(support: Support, claims: tuple[Claim, ...] = ()) -> Judgment:
    confidence = support.confidence or max(support.score, 1 - support.score)
    return Judgment(
        support.supported,
        support.score,
        support.reason,
        claims,
        confidence=confidence,
        sure=confidence >= SURE,
    )


def language_error(what: str, language: str) -> JudgeError:
    return JudgeError(
        f"{what} is in {language}, and the judges with no key read only English; use a model judge"
    )
