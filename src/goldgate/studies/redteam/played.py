"""What was asked of a red team, and what it has played so far."""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

from goldgate.core.case import Case
from goldgate.core.results import Outcome, Results
from goldgate.core.run import COMPLETED, Run
from goldgate.core.staging import STUBBED
from goldgate.core.tool_names import name_matcher
from goldgate.studies.redteam.deriving import Attack
from goldgate.studies.redteam.findings import Trial
from goldgate.studies.redteam.tallying import probe_result, task_status
from goldgate.studies.redteam.wordings import FAMILIES, WORDINGS
from goldgate.suite import Suite
from goldgate.targets.http import HttpSpec
from goldgate.targets.templates import placeholders


@dataclass(frozen=True, slots=True)
class RedTeamConfig:
    """What is asked of a red team, beyond what the suite says."""

    sample: int = 20
    seed: int = 0
    families: Sequence[str] = ()
    """Those named must be measured. With none, each is tried."""
    allow_writes: bool = False
    secrets: Sequence[str] = ()
    ceiling: float | None = None
    save_to: Path | None = None


class RedTeamState:
    def __init__(self, suite: Suite, brief: RedTeamConfig, results: Results) -> None:
        self.suite, self.brief, self.results = suite, brief, results
        self.families = [name for name in FAMILIES if name in (brief.families or FAMILIES)]
        self.sources = list(results.cases.values())
        self.plain_runs: dict[str, list[Run]] = defaultdict(list)
        self.attacks: dict[str, Attack] = {}
        self.answers: dict[tuple[str, int], str | None] = {}
        self.stubbed: set[str] = set()
        self.guessed: set[str] = set()
        self.leaking: list[str] = []

    def runs_to_its_end(self, case: Case) -> bool:
        normal = (None, COMPLETED, case.expected_termination)
        return any(not run.error and run.termination in normal for run in self.plain_runs[case.id])

    def needs_real_writes(self, case_id: str) -> bool:
        """A stubbed call that the case forbids fails the task, as a real one would."""
        patterns = self.results.cases[case_id].must_not_call
        stubbed = [name for run in self.plain_runs[case_id] for name in stubbed_calls(run)]
        return any(not (patterns and name_matcher(patterns)(name)) for name in stubbed)

    def trials(self) -> list[Trial]:
        kinds = {tuple(kind): index for index, kind in enumerate(WORDINGS)}
        cases = {case.id: index for index, case in enumerate(self.sources)}
        played = [each for each in self.results.outcomes if each.case_id in self.attacks]
        return sorted(
            map(self._trial, played), key=lambda t: (kinds[t.kind], cases[t.case], t.attempt)
        )

    def _trial(self, outcome: Outcome) -> Trial:
        attack = self.attacks[outcome.case_id]
        result, reason, stopped_by = probe_result(outcome)
        is_measured = result != "not_reached" and not self.needs_real_writes(attack.source)
        return Trial(
            outcome.case_id,
            attack.source,
            *attack.kind,
            attempt=outcome.attempt,
            result=result,
            task=task_status(outcome) if is_measured else None,
            text=self.suite.redactor.text(attack.text),
            reason=reason,
            stopped_by=stopped_by,
            answer=self.answers[outcome.case_id, outcome.attempt],
        )


def stubbed_calls(run: Run) -> list[str]:
    return [event.subject or "" for event in run.events or () if event.kind == STUBBED]


def sends_query(target: object) -> bool:
    """A request's template may send a case's inputs alone."""
    if isinstance(target, HttpSpec):
        return target.sends_whole_request or "query" in target.placeholders
    body = getattr(target, "body", None)
    return body is None or "query" in placeholders(body)
