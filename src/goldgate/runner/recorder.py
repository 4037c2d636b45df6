"""From a Run to a stored Outcome: score it, scrub it, journal it."""

import dataclasses
from collections.abc import Awaitable, Callable
from typing import Any, Protocol

from goldgate._util.secrets import map_text
from goldgate._util.serialization import to_data
from goldgate.core.budget import cost_reached
from goldgate.core.case import Case
from goldgate.core.judge import JudgeContext, JudgeUsage
from goldgate.core.results import Outcome, Phase, Results
from goldgate.core.run import STAND_IN, ModelCall, Run, model_names
from goldgate.core.score import HARD_RULES, Score, run_status
from goldgate.diff.volatile import calls_digest
from goldgate.recordings.results_file import Line, encode_line
from goldgate.runner.journal import Journal
from goldgate.runner.redaction import QuoteScrubber, Redactor

NOTHING_APPLIED = "none of this case's checks could be applied"
WITHHELD = "the reason is withheld, as it rests on redacted text"


class ScorerProtocol(Protocol):
    async def score(
        self, case: Case, run: Run, judge_context: JudgeContext
    ) -> dict[str, Score]: ...


class ResultWriter(Protocol):
    def append(self, line: Line, /) -> None: ...


@dataclasses.dataclass(frozen=True, slots=True)
class Replay:
    """What one run replays, and how its requests are changed on their way."""

    recording: dict[str, Any] | None = None
    """As a baseline or a results file holds it. It is replayed up to the first changed request."""
    rewrite: Callable[[Any], Any] | None = None
    """A `replay.Rewrite`, applied before a request is matched."""
    run: Run | None = None
    outcome: Outcome | None = None
    """The recorded run and its scores, when the new run is to be compared with it."""
    is_live: bool = False
    """Nothing is replayed, and the recording only shows what changed."""


@dataclasses.dataclass(slots=True)
class Recorder:
    """Every run takes this path, whether a target just made it or a file held it."""

    results: Results
    journal: ResultWriter | None
    scorer: ScorerProtocol
    redactor: Redactor
    needs_a_check: bool = True
    """False for recordings without cases, which are only measured."""
    resumable: bool = False
    """A run that the judge's breakdown left unmeasured is then not kept, so --resume makes it."""
    judge_budget: float | None = None
    """Dollars, for when no scheduler watches the budget."""
    export: Callable[[Run, Outcome], None] | None = None
    """Is given what is stored, so never what redaction removed."""
    _judge_spent: float = 0.0
    _judge_barred: str | None = None

    def begin(self, replay: Replay | None) -> None:
        """Is called in the task that makes and records a run, before the run."""

    async def record(
        self, case: Case, run: Run, attempt: int, phase: Phase, earlier: Outcome | None = None
    ) -> Outcome:
        """`earlier` is what the run scored before, when it is being scored again."""
        outcome = Outcome(case.id, attempt, "error", {}, run.error, phase, run.cost)
        if run.user_calls:
            _charge_user(outcome, run.user_calls)
        if run.error is None:
            scrub = QuoteScrubber(self.redactor, run) if self.redactor else None
            judge_context = JudgeContext(self._judge_barred, scrub)
            scores = outcome.scores = await self._score(case, run, judge_context)
            if judge_context.usage:
                self._charge_judge(outcome, judge_context.usage)
            if earlier and run.metadata.get("redacted"):
                scores.update(_broken_rules(earlier, scores))
            outcome.status = run_status(scores) or ("error" if self.needs_a_check else "pass")
            if outcome.status == "error":
                outcome.error = _first_error(scores)
            if judge_context.stopped:
                self.results.stopped = self._judge_barred = self.redactor.text(
                    judge_context.stopped
                )
                if self.resumable and outcome.status == "error":
                    return outcome
        await self.store(case, run, outcome)
        return outcome

    def _score(
        self, case: Case, run: Run, judge_context: JudgeContext
    ) -> Awaitable[dict[str, Score]]:
        return self.scorer.score(case, run, judge_context)

    def _charge_judge(self, outcome: Outcome, usage: JudgeUsage) -> None:
        outcome.judging = usage
        if self.redactor:
            usage.name = self.redactor.text(usage.name)
        if usage.calls:
            outcome.partly_priced |= outcome.cost is None or bool(usage.unpriced_calls)
            outcome.cost = (outcome.cost or 0) + usage.cost
        self._judge_spent += usage.cost
        if reason := cost_reached(self.judge_budget, self._judge_spent):
            self._judge_barred = reason

    async def store(self, case: Case, run: Run, outcome: Outcome) -> None:
        if outcome.error:
            self.redactor.refresh()
        line = self._line(outcome, run)
        # One encoding serves the search for secrets and the journal, unless it holds one.
        encoded = encode_line(line) if isinstance(self.journal, Journal) else None
        if self.redactor.may_change(encoded or line):
            run = await self._redact(case, run, outcome)
            line, encoded = self._line(outcome, run), None
        if encoded and isinstance(self.journal, Journal):
            self.journal.append_encoded(encoded)
        elif self.journal is not None:
            self.journal.append(line)
        self.results.outcomes.append(outcome)
        if self.export:
            self.export(run, outcome)

    async def _redact(self, case: Case, run: Run, outcome: Outcome) -> Run:
        try:
            scrubbed = self.redactor.run(run)
            explained = outcome.scores
            if to_data(scrubbed) != to_data(run):
                scrubbed.metadata["redacted"] = True
                # A reason may quote a cut-off piece of the run, which no scrubber would recognise.
                if any((s.reason or s.details) and not s.judged for s in explained.values()):
                    explained = await self.scorer.score(
                        case, scrubbed, JudgeContext(barred=WITHHELD)
                    )
            scrub = QuoteScrubber(self.redactor, run)
            outcome.scores = {
                name: _scrubbed(score, score, scrub)
                if score.judged
                else self._explained_safely(score, explained.get(name))
                for name, score in outcome.scores.items()
            }
        except Exception as error:
            # The exception's own message may quote what was to be hidden.
            outcome.status, outcome.scores = "error", {}
            outcome.error = f"the redact function raised {type(error).__name__}; nothing was stored"
            return Run(error=outcome.error)
        if outcome.status == "error":
            outcome.error = scrubbed.error or _first_error(outcome.scores)
        return scrubbed

    def _explained_safely(self, score: Score, after_redaction: Score | None) -> Score:
        if not (score.reason or score.details):
            return score
        if after_redaction is None or after_redaction.status != score.status:
            return dataclasses.replace(score, reason=WITHHELD, details=None)
        return _scrubbed(score, after_redaction, self.redactor.text)

    def _line(self, outcome: Outcome, run: Run) -> Line:
        outcome.models = model_names(run.model_calls)
        outcome.user_models = model_names(run.user_calls)
        outcome.calls_digest = calls_digest(run)
        return Line(outcome=outcome, run=run)


def _scrubbed(score: Score, explained: Score, scrub: Callable[[str], str]) -> Score:
    reason, details = scrub(explained.reason), map_text(explained.details, scrub)
    return dataclasses.replace(score, reason=reason, details=details)


def _charge_user(outcome: Outcome, calls: list[ModelCall]) -> None:
    paid = [call for call in calls if call.cost or not (call.model or "").startswith(STAND_IN)]
    costs = [outcome.cost, *(call.cost for call in paid)]
    known = [cost for cost in costs if cost is not None]
    outcome.cost = sum(known) if known else None
    outcome.partly_priced = len(known) < len(costs)


def _first_error(scores: dict[str, Score]) -> str:
    for name, score in scores.items():
        if score.decides and score.status == "error":
            return f"{name}: {score.reason}"
    return NOTHING_APPLIED


def _broken_rules(earlier: Outcome, scores: dict[str, Score]) -> dict[str, Score]:
    """Redaction may have removed the very leak that failed the run."""
    return {
        name: score
        for name, score in earlier.scores.items()
        if name in HARD_RULES and name in scores and score.status == "fail"
    }
