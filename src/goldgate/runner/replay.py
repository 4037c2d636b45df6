"""Scoring and storing a run together with its model traffic."""

import asyncio
from collections.abc import Callable
from dataclasses import dataclass, field, replace
from typing import Any

from goldgate._util.secrets import mask_credentials
from goldgate._util.serialization import to_data
from goldgate.core.case import Case
from goldgate.core.context import current_context, set_context
from goldgate.core.judge import JudgeContext
from goldgate.core.results import Outcome
from goldgate.core.run import Run
from goldgate.core.score import Score
from goldgate.core.traffic import Change, RecordedResult, Traffic, TrafficCapture
from goldgate.diff.volatile import Mask
from goldgate.recordings.results_file import Line
from goldgate.replay.matching import strip_signatures
from goldgate.runner.recorder import Recorder, Replay
from goldgate.runner.redaction import REDACTED, QuoteScrubber

_NO_LATENCY = Score("skip", reason="model calls were replayed, so the time says nothing")
_NOT_BEHAVIOUR = ("latency", "metadata", "model_calls", "user_calls")
_REUSED = "the baseline's judgment of this same run is used"


@dataclass(slots=True)
class _InProgress:
    replay: Replay
    capture: TrafficCapture
    recording: dict[str, Any] | None = None


@dataclass(slots=True)
class ReplayRecorder(Recorder):
    """The recorder of a suite with `replay`."""

    reuses_judgments: bool = False
    """True for a judge that may cost money, or grade the same run otherwise."""
    _latest: dict[object, _InProgress] = field(default_factory=dict)
    """By task: a run is made and then recorded by one, which makes no other meanwhile."""

    @property
    def _state(self) -> _InProgress | None:
        return self._latest.get(asyncio.current_task())

    def begin(self, replay: Replay | None) -> None:
        replay = replay or Replay()
        context = current_context().copy()
        # Whatever this task calls outside the target, such as the judge, is no part of the run.
        context.replay = "passthrough"
        context.traffic = TrafficCapture(replay.recording, replay.rewrite, replay.is_live)
        set_context(context)
        self._latest[asyncio.current_task()] = _InProgress(replay, context.traffic)

    async def _score(self, case: Case, run: Run, judge_context: JudgeContext) -> dict[str, Score]:
        state = self._state
        traffic = state.capture.traffic if state else None
        if state is None or traffic is None or not traffic.replayed_calls:
            return await self.scorer.score(case, run, judge_context)
        judged = self._earlier_judgments(state.replay, run) if traffic.is_replayed else {}
        context = JudgeContext(barred=_REUSED) if judged else judge_context
        scores = await self.scorer.score(case, run, context) | judged
        if (latency := scores.pop("latency", None)) and latency.decides:
            scores["latency"] = _NO_LATENCY
        return scores

    def _earlier_judgments(self, replay: Replay, run: Run) -> dict[str, Score]:
        if not (self.reuses_judgments and replay.run and replay.outcome):
            return {}
        judged = {name: score for name, score in replay.outcome.scores.items() if score.judged}
        is_whole = all(score.status != "error" for score in judged.values())
        return judged if is_whole and _behaviour(run) == _behaviour(replay.run) else {}

    async def store(self, case: Case, run: Run, outcome: Outcome) -> None:
        state = self._state
        if state and (traffic := state.capture.traffic):
            outcome.traffic = traffic
            traffic.needs_model |= state.capture.needs_model
            _charge(outcome, traffic, run)
            if outcome.status != "error":
                self._compare(state.replay, run, outcome, traffic)
            elif state.replay.outcome:
                traffic.recorded = _recorded_result(state.replay.outcome)
            self._redact_traffic(state, traffic, run)
            for part in (run, *run.turns) if traffic.replayed_calls else ():
                part.latency = None
        await Recorder.store(self, case, run, outcome)
        self._latest.pop(asyncio.current_task(), None)

    def _line(self, outcome: Outcome, run: Run) -> Line:
        line, state = Recorder._line(self, outcome, run), self._state
        if state and outcome.status != "error":
            line.recording = state.recording
            if state.recording and outcome.attempt == 0:
                # A baseline does not keep the order of its runs.
                line.recording = state.recording | {"first": True}
        return line

    def _compare(self, replay: Replay, run: Run, outcome: Outcome, traffic: Traffic) -> None:
        if not (replay.run and replay.outcome):
            return
        traffic.recorded = _recorded_result(replay.outcome)
        if not traffic.is_replayed:
            return
        before, after = (Mask()(_behaviour(each)) for each in (replay.run, run))
        changed = [key for key in before | after if before.get(key) != after.get(key)]
        if not replay.run.metadata.get("redacted"):
            traffic.changes += [Change("code", key, None, None) for key in changed]
        is_broken = replay.outcome.status == "pass" and outcome.status == "fail"
        if outcome.judging and (outcome.judging.calls or outcome.judging.cache_hits):
            failed = (s for s in outcome.scores.values() if s.decides and s.status == "fail")
            traffic.is_exact = is_broken and any(not score.judged for score in failed)
        else:
            # The same run that now fails has met a check that reads something else, or a clock.
            traffic.is_exact = bool(changed) or not is_broken

    def _redact_traffic(self, state: _InProgress, traffic: Traffic, run: Run) -> None:
        """A function of runs may clear a field, so the words that it removed are masked too."""
        scrub = QuoteScrubber(self.redactor, run)
        # It has not seen the tools' results of a run that ended before they were known.
        is_unseen = self.redactor.takes_runs and run.tool_calls is None
        try:
            recording = state.capture.captured.redact(scrub)
            traffic.changes = [_redacted(each, scrub, is_unseen) for each in traffic.changes]
        except Exception:  # The function raised, which makes an error of the run as it is stored.
            traffic.changes = []
        else:
            state.recording, traffic.is_redacted = recording.to_data(), recording.redacted


def _redacted(change: Change, scrub: Callable[[str], str], is_unseen: bool) -> Change:
    if is_unseen and change.kind in ("tool_result", "context") and change.after:
        change = replace(change, after=REDACTED)
    parts = {key: getattr(change, key) for key in ("name", "before", "after", "location")}
    cleaned: dict[str, Any] = {
        key: scrub(mask_credentials(strip_signatures(text), REDACTED))
        for key, text in parts.items()
        if text
    }
    return replace(change, **cleaned)


def _recorded_result(outcome: Outcome) -> RecordedResult:
    values = {name: s.value for name, s in outcome.scores.items() if s.value is not None}
    return RecordedResult(outcome.attempt, outcome.status, values)


def _behaviour(run: Run) -> dict[str, Any]:
    """What the code made of the model's replies. A baseline keeps no ids of calls."""
    data = to_data(run)
    for part in (data, *data.get("turns", ())):
        for key in _NOT_BEHAVIOUR:
            part.pop(key, None)
        for call in part.get("tool_calls", ()):
            call.pop("id", None)
    return data


def _charge(outcome: Outcome, traffic: Traffic, run: Run) -> None:
    """The budget counts what was paid now. The `cost` metric stays what the run cost when made."""
    if not traffic.replayed_calls:
        traffic.spent = run.cost if traffic.spent is None else traffic.spent
        return
    if run.cost is None:
        if traffic.spent is not None:
            outcome.cost = (outcome.cost or 0) + traffic.spent
        return
    calls = run.model_calls or []
    if not traffic.live_calls and traffic.saved is None:
        traffic.saved = run.cost
    elif traffic.saved is None and len(calls) == traffic.replayed_calls + traffic.live_calls:
        # The target priced the calls itself, and the replayed ones came first.
        traffic.saved = sum(call.cost or 0 for call in calls[: traffic.replayed_calls])
        traffic.spent = run.cost - traffic.saved
    paid = run.cost if traffic.spent is None else traffic.spent
    outcome.cost = max(0.0, (outcome.cost or 0) - run.cost) + paid
