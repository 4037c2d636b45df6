"""What scoring adds for traces, which come in great numbers and often with no cases."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, replace

from goldgate._util.disk_buffer import DiskBuffer
from goldgate.checks.run_metrics import MEASURES
from goldgate.core.results import Outcome, Results
from goldgate.core.run import COMPLETED, Run
from goldgate.core.score import Score
from goldgate.core.verdict import Summary
from goldgate.gate.summary import summarise
from goldgate.recordings import RecordedRun

_IDS_NAMED = 3
_SYMPTOMS = {
    "loop_rate": "a loop",
    "tool_error_rate": "a tool error",
    "invalid_call_rate": "an invalid call",
    "blocked_call_rate": "a blocked call",
    "context_growth": f"a context that grew over {MEASURES['context_growth'].limit:g} times",
}


@dataclass(slots=True)
class _RunSummary(RecordedRun):
    """Enough of a run to find its case."""

    ticket: int = 0
    turn: int | None = None


class TracedRuns:
    """Keeps runs on disk between reading and scoring."""

    def __init__(self) -> None:
        self._buffer = DiskBuffer()
        self._last: tuple[int, Run] | None = None
        self.has_evidence = False
        """Some run shows what its answer could be faithful to."""

    def close(self) -> None:
        self._buffer.close()

    def outline(self, recorded: RecordedRun) -> RecordedRun:
        if not recorded.traces:
            return recorded
        run = recorded.run
        self.has_evidence |= bool(run.contexts) or any(
            call.result is not None for call in run.tool_calls or ()
        )
        for trace in recorded.traces:
            trace.tree = ()
        queries = Run(query=run.query, turns=tuple(Run(query=turn.query) for turn in run.turns))
        ticket = self._buffer.put(run)
        place, case_id = recorded.place, recorded.case_id
        return _RunSummary(queries, place, case_id, traces=recorded.traces, ticket=ticket)

    def whole(self, recorded: RecordedRun) -> Run:
        if not isinstance(recorded, _RunSummary):
            return recorded.run
        if self._last is None or self._last[0] != recorded.ticket:
            self._last = recorded.ticket, self._buffer.get(recorded.ticket)
        run = self._last[1]
        return run if recorded.turn is None else run.turns[recorded.turn]


def split_turns(session: RecordedRun) -> Iterator[RecordedRun]:
    assert isinstance(session, _RunSummary)
    for number, (turn, trace) in enumerate(zip(session.run.turns, session.traces, strict=True)):
        place = session.place.replace(session.traces[0].id, trace.id)
        yield replace(session, run=turn, place=place, traces=(trace,), turn=number)


def drop_supported_claims(outcome: Outcome) -> None:
    """A supported answer's claims are as long as the answer, and the results file has them."""
    for name, score in outcome.scores.items():
        if score.details and score.status == "pass":
            outcome.scores[name] = replace(score, details=None)


def regroup(summary: Summary, results: Results, groups: Mapping[str, list[Outcome]]) -> None:
    """Groups are of runs: one case may have been run by several versions."""
    summary.groups = {}
    for name, outcomes in sorted(groups.items()):
        part = summarise(Results({o.case_id: results.cases[o.case_id] for o in outcomes}, outcomes))
        summary.groups[name] = part.counts
        summary.group_metrics[name] = {
            metric: part.metrics[metric] for metric in summary.metrics if metric in part.metrics
        }


def warning_signs(outcomes: Sequence[Outcome]) -> Iterator[str]:
    """Where no case fails, these lead to the runs worth reading."""
    for name, symptom in (*_SYMPTOMS.items(), ("faithfulness", "an unsupported claim")):
        ids = [each.case_id for each in outcomes if _has_problem(name, each.scores.get(name))]
        if ids:
            named = ", ".join(ids[:_IDS_NAMED]) + ", ..." * (len(ids) > _IDS_NAMED)
            yield f"{symptom} in {len(ids):,} of {len(outcomes):,} runs: {named}"


def _has_problem(name: str, score: Score | None) -> bool:
    if score is None or score.value is None:
        return False
    return score.value > (MEASURES[name].limit or 0) if name in MEASURES else score.status == "fail"


def run_warning_signs(run: Run) -> list[str]:
    """What is wrong with a run on its face."""
    found = [
        symptom
        for name, symptom in _SYMPTOMS.items()
        if (MEASURES[name].read(run) or 0) > (MEASURES[name].limit or 0)
    ]
    return found if run.termination in (None, COMPLETED) else [*found, "a bad ending"]
