"""Swapping the model in an agent's requests, and choosing the cheapest that the gate passes."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field

from goldgate._util.phrasing import format_list
from goldgate.core.results import Results
from goldgate.replay import ModelRequest, Recording
from goldgate.replay.edits import set_model
from goldgate.runner.recorder import Replay
from goldgate.runner.scheduler import Job
from goldgate.studies.rewrites import HOW_TO_BE_SEEN
from goldgate.studies.sweep.findings import Trial


@dataclass(slots=True)
class ModelSwap:
    """One run's rewrite. Embeddings keep their model, which must match the agent's index."""

    old: str
    """Empty for every model."""
    new: str | None
    """None to change nothing."""
    requested: set[str]
    """Gains the models that the agent asked for."""
    was_applied: bool = False

    def __call__(self, request: ModelRequest) -> ModelRequest:
        if request.api == "embeddings" or request.model is None:
            return request
        self.requested.add(request.model)
        if self.new is None or self.old not in ("", request.model):
            return request
        self.was_applied = True
        return set_model(request, self.new)

    def problem(self, answered: Recording) -> str | None:
        if self.new is None:
            return None
        if not self.was_applied:
            hint = HOW_TO_BE_SEEN
            if self.requested:
                hint = f"The agent asked for {format_list(sorted(self.requested))}"
            wanted = self.old or "a model"
            return f"no request to {wanted} was seen, so the run is not {self.new}'s. {hint}"
        if all(each.request.model != self.new for each in answered.exchanges):
            return f"{self.new} answered no request in full. Check that the provider serves it"
        return None


@dataclass(slots=True)
class ModelSwaps:
    """What a sweep has learnt of its agent's models, from the current setting's runs."""

    requested: dict[str, set[str]] = field(default_factory=lambda: defaultdict(set))
    """By case."""

    @property
    def current(self) -> list[str]:
        return sorted(set().union(*self.requested.values()))

    def jobs(self, jobs: Sequence[Job], trial: Trial, *, is_current: bool) -> list[Job]:
        """All are live, since a replayed run has no latency."""

        def swap(job: Job) -> ModelSwap:
            requested = self.requested[job.case.id] if is_current else set()
            return ModelSwap(trial.replaces or "", trial.model, requested)

        return [job._replace(replay=Replay(rewrite=swap(job))) for job in jobs]

    def unaffected(self, trial: Trial, current: Results) -> set[str]:
        """Cases that never ask the model, such as those with a canned answer.

        When they are half the suite or more, the likelier reason is that requests go unseen. They
        are then run, and are errors.
        """
        ids = {
            case_id
            for case_id in current.cases
            if not any(trial.replaces in (None, model) for model in self.requested[case_id])
        }
        return ids if trial.model and 2 * len(ids) < len(current.cases) else set()

    def warnings(self, trial: Trial, current: Results, tried: Results) -> Iterator[str]:
        if trial.model is None:
            return
        if unaffected := self.unaffected(trial, current):
            yield (
                f"{trial.name} leaves out {format_list(sorted(unaffected))}, in which no request to"
                f" {trial.replaces or 'a model'} was seen"
            )
        if len(self.current) > 1 and not trial.replaces:
            yield (
                f"the agent asks for {format_list(self.current)}, and all were replaced. To replace"
                f" one, write --model {self.current[0]}=MODEL"
            )
        before, after = ({m for o in each.outcomes for m in o.models} for each in (current, tried))
        if before == after and trial.verdict == "pass" and trial.model not in self.current:
            yield (
                f"asked for {trial.model}, the provider answered as {format_list(sorted(after))},"
                " as it does now. It may ignore the name"
            )


def cheapest_passing(trials: Sequence[Trial]) -> tuple[str | None, list[str]]:
    """Its name, and a note of those that passed at an unknown cost. The current one competes."""
    passing = [each for each in trials if each.verdict == "pass"]
    priced = [each for each in passing if "cost" in each.metrics]
    cheapest = min(priced, key=lambda each: each.metrics["cost"].value).name if priced else None
    if unpriced := [each.name for each in passing if "cost" not in each.metrics]:
        return cheapest, [
            f"the gate would pass {format_list(unpriced)}, at an unknown cost. Give prices under"
            " `price` to compare them"
        ]
    return cheapest, []
