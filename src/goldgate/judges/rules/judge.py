"""The judge that goes by rules alone."""

from collections.abc import Callable, Iterable, Sequence

from goldgate.core.case import Fact, fact_alternatives
from goldgate.core.fingerprint import fingerprint
from goldgate.judges.protocol import JudgeError, Judgment, Submission
from goldgate.judges.rules import faithfulness
from goldgate.judges.rules.correctness import best_agreement
from goldgate.judges.rules.evidence import Evidence
from goldgate.judges.rules.support import Support, as_judgment, doubted, quoted
from goldgate.text.expected_facts import doubt_about
from goldgate.text.forbidden_facts import reveals

VERSION = 6
"""Raised with any change, here or in `goldgate.text`, that can alter a judgment."""

CHECKS = ("answer_correctness", "faithfulness")
LONGEST_TEXT = 50_000
"""Characters of an answer or a reference. Contexts have no limit."""


class RulesJudge:
    """Grades correctness and faithfulness from words, names, values and denials."""

    name = "rules"
    fingerprint = fingerprint(["rules", VERSION])
    earlier_fingerprints = tuple(fingerprint(["rules", each]) for each in range(1, VERSION))

    def can_judge(self, check: str) -> bool:
        return check in CHECKS

    async def judge(self, submission: Submission) -> Judgment:
        require_gradable(self.name, submission)
        if submission.check == "answer_correctness":
            return correctness(submission, best_agreement)
        return faithfulness.judgment(submission, _weigh)

    async def support(
        self, claims: Sequence[str], contexts: Iterable[str], query: str = ""
    ) -> list[Support]:
        """How far the contexts, as prose or JSON, bear out each claim."""
        evidence = Evidence(contexts, query)
        return [faithfulness.support([evidence.findings(claim)]) for claim in claims]


def _weigh(claims: list[str], submission: Submission) -> tuple[list[Support], Support]:
    found = [*map(Evidence(submission.contexts, submission.query).findings, claims)]
    return [faithfulness.support([each]) for each in found], faithfulness.support(found)


def require_gradable(judge: str, submission: Submission) -> None:
    if submission.check not in CHECKS:
        raise JudgeError(f"the {judge} judge cannot grade {submission.check}; use a model judge")
    if (length := max(map(len, (submission.answer, *submission.references)))) > LONGEST_TEXT:
        raise JudgeError(
            f"the {judge} judge reads answers and references of up to {LONGEST_TEXT:,} "
            f"characters, and one has {length:,}"
        )


def correctness(
    submission: Submission, compare: Callable[[str, str, list[str]], Support]
) -> Judgment:
    """Every fact must hold, and one reference. `compare` takes query, answer and references."""
    answer = submission.answer
    references = [reference for reference in submission.references if reference.strip()]
    if not (references or submission.expected_facts or submission.forbidden_facts):
        raise JudgeError("there is no reference answer or fact to compare the answer with")
    if not answer.strip():
        return as_judgment(Support(0.0, "the answer is empty"))
    for fact in submission.forbidden_facts:
        if said := [wording for wording in fact_alternatives(fact) if reveals(answer, wording)]:
            reason = f"the answer says {quoted(said[0])}, which is forbidden"
            return as_judgment(Support(0.0, reason))
    supports = [_fact_support(submission, fact) for fact in submission.expected_facts]
    if references:
        supports.insert(0, compare(submission.query, answer, references))
    if not supports:
        return as_judgment(Support(1.0, "the answer says nothing that is forbidden"))
    return as_judgment(min(supports, key=lambda support: support.score))


def _fact_support(submission: Submission, fact: Fact) -> Support:
    query, answer = submission.query, submission.answer
    doubts = {
        wording: doubt_about(answer, wording, query, submission.expected_facts)
        for wording in fact_alternatives(fact)
    }
    if None in doubts.values():
        return Support(1.0, "the answer states every expected fact")
    for wording, doubt in doubts.items():
        if doubt and not doubt.is_sure:
            raise JudgeError(f"the answer {doubt.reason}; use a model judge")
        if doubt and doubt.reason:
            return Support(0.0, doubted(wording, doubt))
    return Support(0.0, f"the answer lacks {' or '.join(map(quoted, doubts))}")
