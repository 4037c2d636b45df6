"""The judge that reads with an entailment model what the rules leave in doubt."""

from collections.abc import Iterable, Sequence
from functools import partial

from goldgate._util.concurrency import in_thread
from goldgate.core.fingerprint import fingerprint
from goldgate.judges.local import faithfulness
from goldgate.judges.local.correctness import best_agreement
from goldgate.judges.local.entailment import DEFAULT_MODEL, Entailment, TransformersModel
from goldgate.judges.protocol import Judgment, Submission
from goldgate.judges.rules.faithfulness import judgment
from goldgate.judges.rules.judge import CHECKS, RulesJudge, correctness, require_gradable
from goldgate.judges.rules.support import Support

VERSION = 4
"""Raised with any change in this package that can alter a judgment."""


class LocalJudge:
    """`model` is a name on the Hugging Face hub, a folder, or an `Entailment` of your own.

    Raises InputError if it is a name or a folder and the `local` extra is not installed.
    """

    name = "local"

    def __init__(self, model: str | Entailment = DEFAULT_MODEL) -> None:
        self._model = TransformersModel(model) if isinstance(model, str) else model

    @property
    def fingerprint(self) -> str:
        return fingerprint([self.name, VERSION, RulesJudge.fingerprint, self._model.identity])

    @property
    def earlier_fingerprints(self) -> tuple[str, ...]:
        return tuple(
            fingerprint([self.name, version, rules, self._model.identity])
            for version in range(1, VERSION + 1)
            for rules in RulesJudge.earlier_fingerprints
        )

    def can_judge(self, check: str) -> bool:
        return check in CHECKS

    async def judge(self, submission: Submission) -> Judgment:
        require_gradable(self.name, submission)
        return await in_thread(self._judge, submission)

    async def support(
        self, claims: Sequence[str], contexts: Iterable[str], query: str = ""
    ) -> list[Support]:
        """How far the contexts, as prose or JSON, bear out each claim."""
        found = await in_thread(
            faithfulness.check, self._model, claims, contexts, query, len(claims)
        )
        return [faithfulness.support([each]) for each in found]

    def _judge(self, submission: Submission) -> Judgment:
        if submission.check == "answer_correctness":
            return correctness(submission, partial(best_agreement, self._model))
        return judgment(submission, self._weigh)

    def _weigh(self, claims: list[str], submission: Submission) -> tuple[list[Support], Support]:
        found = faithfulness.check(
            self._model, claims, submission.contexts, submission.query, faithfulness.CLAIMS_READ
        )
        return [faithfulness.support([each]) for each in found], faithfulness.support(found)
