"""The report of a recorded run, step by step, and its JSON document."""

import math
from collections import deque
from collections.abc import Iterable, Iterator, Sequence
from itertools import groupby
from typing import Any, TextIO

from goldgate._util.json_values import json_text
from goldgate._util.phrasing import pluralize
from goldgate._util.serialization import to_data
from goldgate.core.run import (
    COST_UNKNOWN,
    TRANSITION,
    Context,
    Event,
    ModelCall,
    Run,
    ToolCall,
    model_names,
)
from goldgate.core.score import Score
from goldgate.recordings import RecordedRun
from goldgate.report.diff import DiffsByCase, case_diff_document, case_diff_section
from goldgate.report.prose import call_arguments, model_label
from goldgate.report.sections import (
    STATUS_TONES,
    Paragraph,
    Section,
    Steps,
    Tone,
)
from goldgate.report.terminal import Terminal, plain_text

_LONGEST_VALUE = 160
_LONGEST_MESSAGE = 600

_Step = tuple[str, str, Tone]


def run_document(recorded: RecordedRun, diffs: DiffsByCase | None = None) -> dict[str, Any]:
    """Every key of a Run, null where unknown, with the stored scores if there are any."""
    data = {"id": recorded.case_id, **to_data(recorded.run, whole=True)}
    turns = data["turns"] or [data]
    of_whole_run = ("id", "turns", "reward", "metadata", "user_calls")
    data["turns"] = [{key: turn[key] for key in turn if key not in of_whole_run} for turn in turns]
    if outcome := recorded.outcome:
        data.update(status=outcome.status, attempt=outcome.attempt, phase=outcome.phase)
        data["scores"] = {
            name: to_data(score, whole=True) for name, score in outcome.scores.items()
        }
        _, diff = (diffs or {}).get(outcome.case_id, (None, None))
        if diff and diff.attempt == outcome.attempt:
            data["difference"] = case_diff_document(diff)
    return data


def print_runs(
    runs: Iterable[tuple[int, RecordedRun]], stream: TextIO, *, full: bool, diffs: DiffsByCase
) -> None:
    """Print runs, each given with its position, and then how they differ from the baseline's."""
    terminal, builder = Terminal(stream), RunSections(full=full)
    shown: dict[str | None, None] = {}
    for position, recorded in runs:
        terminal.print(builder.section(recorded, position))
        terminal.blank()
        shown[recorded.case_id] = None
    for group, diff in (diffs[key] for key in shown if key in diffs):
        terminal.print(case_diff_section(group, diff, full=full))
        terminal.blank()
    if builder.shortened:
        terminal.print(Paragraph("Long values were shortened; --full shows them whole."))


def run_as_text(run: Run) -> str:
    """One run's steps as plain text, with no title."""
    return plain_text(*RunSections(full=False).steps(RecordedRun(run, "")))


class RunSections:
    """Builds a section for each run, and remembers whether it had to shorten any value."""

    def __init__(self, *, full: bool) -> None:
        self._full = full
        self.shortened = False

    def section(self, recorded: RecordedRun, position: int = 1) -> Section:
        title = f"Run {position}" if recorded.case_id is None else f"Case {recorded.case_id}"
        return Section(title, self.steps(recorded), hint=recorded.place)

    def steps(self, recorded: RecordedRun) -> list[Steps]:
        run = recorded.run
        turns = [Steps([*self._turn(turn)], f"Turn {n}") for n, turn in enumerate(run.turns, 1)]
        rest = [
            *(() if turns else self._turn(run)),
            *self._ending(run),
            *self._models(run),
            *self._spans(recorded),
            *self._outcome(recorded),
        ]
        return [*turns, Steps(rest, "Outcome" if turns else "")]

    def _outcome(self, recorded: RecordedRun) -> Iterator[_Step]:
        if outcome := recorded.outcome:
            yield _step("status", outcome.status, STATUS_TONES[outcome.status])
            if outcome.error and outcome.error != recorded.run.error:
                yield _step("error", self._message(outcome.error), "warn")
            for name, score in outcome.scores.items():
                yield self._score(name, score)

    def _turn(self, turn: Run) -> Iterator[_Step]:
        if turn.query is not None:
            yield _step("user", self._message(turn.query), "info")
        log = deque(turn.events or ())
        for step, group in groupby(turn.tool_calls or (), key=lambda call: call.step):
            yield from self._events_before(step, log)
            calls = list(group)
            together = step is not None and len(calls) > 1
            if together:
                yield _step("parallel", f"{len(calls)} calls made together", "muted")
            for call in calls:
                yield from self._call(call, "| " if together else "")
        yield from self._events_before(math.inf, log)
        for context in turn.contexts or ():
            yield self._context(context)
        if turn.answer is not None:
            yield _step("answer", self._message(turn.answer) or "(empty)")
        if turn.citations:
            yield _step("citations", self._value(", ".join(turn.citations)))

    def _events_before(self, step: float | None, log: deque[Event]) -> Iterator[_Step]:
        """Take from the log what led up to a step's calls. Routine events need --full."""
        while log and step is not None and (log[0].step or 0) <= step:
            event = log.popleft()
            if self._full or not event.is_routine:
                name = "" if event.kind == TRANSITION else f"{event.kind} "
                line = f"{name}{event.subject or ''}".strip() + f": {self._value(event.reason)}"
                label = "event" if event.step is None else f"step {event.step}"
                yield _step(label, line, "muted" if event.is_routine else "warn")
            if event.step == step and event.subject == "EXECUTE_TOOLS":
                return

    def _call(self, call: ToolCall, mark: str) -> Iterator[_Step]:
        agent = f"{call.agent}: " if call.agent else ""
        line = f"{agent}{call.name}({self._value(call_arguments(call))})"
        if call.status == "executed":
            yield _step(f"{mark}call", line, "info")
        else:
            yield _step(f"{mark}{call.status}", line, "warn")
        if call.error is not None:
            yield _step(f"{mark}  error", self._value(call.error), "bad")
        elif call.result is not None:
            yield _step(f"{mark}  result", self._value(call.result) or "(empty)", "muted")

    def _context(self, context: Context) -> _Step:
        score = None if context.score is None else f"score {context.score:g}"
        source = ", ".join(filter(None, (context.id or context.document, score)))
        text = "(text not recorded)" if context.text is None else self._value(context.text)
        return _step("context", f"[{source}] {text}" if source else text, "muted")

    def _ending(self, run: Run) -> Iterator[_Step]:
        if run.error is not None:
            yield _step("error", self._message(run.error), "warn")
            return
        if run.answer is None:
            yield _step("answer", "(not recorded)", "muted")
        if run.state is not None:
            yield _step("state", self._value(run.state))
        facts = [
            run.termination,
            run.declined and "declined",
            run.reward is not None and f"reward {run.reward:g}",
            run.tool_calls is not None and pluralize(len(run.tool_calls), "tool call"),
            _usage(run.model_calls or ()),
            _cost(run),
            run.latency is not None and f"{run.latency:.2f} s",
        ]
        if known := [fact for fact in facts if isinstance(fact, str)]:
            yield _step("ending", ", ".join(known))

    def _models(self, run: Run) -> Iterator[_Step]:
        if names := model_names(run.model_calls):
            yield _step("model", self._value(", ".join(map(model_label, names))))
        if names := model_names(run.user_calls):
            facts = [*map(model_label, names), _usage(run.user_calls or ())]
            yield _step("user model", self._value(", ".join(filter(None, facts))), "muted")
        if run.metadata.get("conversation_ended") == "max_turns":
            yield _step("cut short", "max_turns was reached before the user was done", "warn")

    def _spans(self, recorded: RecordedRun) -> Iterator[_Step]:
        if not recorded.traces:
            return
        from goldgate.report.spans import span_lines

        if session := recorded.run.metadata.get("session_id"):
            yield _step("session", self._value(session), "muted")
        for trace in recorded.traces:
            yield _step("trace", self._value(trace.id), "muted")
            for line, tone in span_lines(trace.tree, full=self._full):
                yield _step("", line, tone)

    def _score(self, name: str, score: Score) -> _Step:
        line = name if score.value is None else f"{name} {score.value:g}"
        line += f" {score.unit}" if score.unit else ""
        line += f" [{score.failure}]" if score.failure else ""
        line += "" if score.decides else " (metric only)"
        line += f": {self._message(score.reason)}" if score.reason else ""
        return _step(f"  {score.status}", line, STATUS_TONES[score.status])

    def _message(self, text: str) -> str:
        return self._shorten(text.strip(), _LONGEST_MESSAGE)

    def _value(self, value: Any) -> str:
        text = value if isinstance(value, str) else json_text(value)
        return text if self._full else self._shorten(" ".join(text.split()), _LONGEST_VALUE)

    def _shorten(self, text: str, limit: int) -> str:
        if self._full or len(text) <= limit:
            return text
        self.shortened = True
        return f"{text[:limit]}... (+{pluralize(len(text) - limit, 'character')})"


def _step(label: str, text: str, tone: Tone = "") -> _Step:
    return label, text, tone


def _cost(run: Run) -> str | None:
    if run.cost is not None:
        return f"${run.cost:.4f}"
    note = run.metadata.get(COST_UNKNOWN)
    return f"cost unknown ({note})" if note else None


def _usage(calls: Sequence[ModelCall]) -> str | None:
    if not calls:
        return None
    text = pluralize(len(calls), "model call")
    if any(call.input_tokens is None or call.output_tokens is None for call in calls):
        return text
    read = sum(call.input_tokens or 0 for call in calls)
    written = sum(call.output_tokens or 0 for call in calls)
    return f"{text}, {read:,} tokens in and {written:,} out"
