"""Whether each inline citation supports its sentence, by the judge's test of faithfulness."""

from collections.abc import Awaitable, Callable, Sequence
from dataclasses import asdict

from goldgate.checks.scores import format_value, unknown
from goldgate.checks.sources import inline_citations, unresolvable
from goldgate.core.case import Case
from goldgate.core.judge import JudgeRequest
from goldgate.core.run import Context, Run
from goldgate.core.score import Score
from goldgate.judges.protocol import FAITHFULNESS, Claim, Judgment, Submission
from goldgate.judges.rag import CLAIMS_NAMED, ROUNDING
from goldgate.text.claims import claims

MOST_CITATIONS = 200

Ask = Callable[[Submission], Awaitable[Judgment | Score]]


class _UnjudgedError(Exception):
    def __init__(self, score: Score) -> None:
        self.score = score


async def judge_citations(request: JudgeRequest, case: Case, run: Run, ask: Ask) -> Score:
    sentences = inline_citations(run)
    citations = [each for _, cited in sentences for each in cited.items()]
    if len(citations) > MOST_CITATIONS:
        return Score("error", reason=f"the answer has over {MOST_CITATIONS} citations to judge")
    if error := unresolvable(run, (name for name, found in citations if not found)):
        return error
    if any(context.text is None for _, found in citations for context in found):
        return unknown("the `text` of its `contexts`")
    grader = _CitationGrader(case.query or run.query or "", ask)
    try:
        verdicts = [each for pair in sentences for each in await grader.verdicts(*pair)]
    except _UnjudgedError as unjudged:
        return unjudged.score
    faults = [f"{v.reason}: {format_value(v.text)}" for v in verdicts if not v.supported]
    value = 1 - len(faults) / len(verdicts)
    passed = value >= (1 if request.threshold is None else request.threshold) - ROUNDING
    held = f"{len(verdicts) - len(faults)} of {len(verdicts)} citations hold"
    return Score(
        "pass" if passed else "fail",
        value,
        "; ".join([held, *faults[:CLAIMS_NAMED]]),
        None if passed else "hallucination",
        details={"claims": [*map(asdict, verdicts)]},
        judged=("fail" if faults else "pass") if grader.judgments else None,
        sure=all(each.sure for each in grader.judgments.values()),
    )


class _CitationGrader:
    def __init__(self, query: str, ask: Ask) -> None:
        self._query, self._ask = query, ask
        self.judgments: dict[Submission, Judgment] = {}

    async def verdicts(self, sentence: str, cited: dict[str, list[Context]]) -> list[Claim]:
        found = []
        for name, contexts in cited.items():
            others = [each for key, group in cited.items() if key != name for each in group]
            holds = bool(contexts) and await self._is_useful(sentence, contexts, others)
            state = "supports" if holds else "does not support"
            reason = f"[{name}] {state} its sentence" if contexts else f"[{name}] was not retrieved"
            found.append(Claim(sentence, holds, reason))
        return found

    async def _is_useful(self, sentence: str, own: list[Context], others: list[Context]) -> bool:
        """It supports the sentence alone, or the sentence's other citations do so only with it."""
        if not claims(sentence) or await self._supports(sentence, own):
            return True
        return (
            bool(others)
            and await self._supports(sentence, [*own, *others])
            and not await self._supports(sentence, others)
        )

    async def _supports(self, sentence: str, contexts: Sequence[Context]) -> bool:
        texts = tuple(sorted({each.text or "" for each in contexts}))
        asked = Submission(check=FAITHFULNESS, query=self._query, answer=sentence, contexts=texts)
        if asked not in self.judgments:
            outcome = await self._ask(asked)
            if isinstance(outcome, Score):
                raise _UnjudgedError(outcome)
            self.judgments[asked] = outcome
        return self.judgments[asked].passed
