"""Recorded runs, step by step for a terminal, or as JSON."""

import math
from collections import deque
from collections.abc import Iterable, Iterator, Sequence
from itertools import groupby
from typing import Any, TextIO

from rich.console import Console
from rich.text import Text

from goldgate.core.json_values import json_text
from goldgate.core.phrasing import counted
from goldgate.core.run import TRANSITION, Context, Event, ModelCall, Run, ToolCall, model_names
from goldgate.core.score import Score
from goldgate.core.serial import to_data
from goldgate.recordings import RecordedRun
from goldgate.report.escape import for_terminal
from goldgate.report.prose import model_label

_LABEL_WIDTH = 12
_LONGEST_VALUE = 160
_LONGEST_MESSAGE = 600
_STATUS_STYLES = {"pass": "green", "fail": "red", "error": "yellow", "skip": "dim"}


def run_document(recorded: RecordedRun) -> dict[str, Any]:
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
    return data


def print_runs(runs: Iterable[tuple[int, RecordedRun]], stream: TextIO, *, full: bool) -> None:
    """Print runs, each given with its position in the recording."""
    console = Console(file=stream, highlight=False, soft_wrap=True)
    printer = _Printer(console, full)
    for position, recorded in runs:
        with console.capture() as capture:
            console.print(Text("\n").join(printer.lines(position, recorded)), end="\n\n")
        stream.write(capture.get())
    if printer.shortened:
        stream.write("Long values were shortened; --full shows them whole.\n")


def run_as_text(run: Run) -> str:
    """One run's steps as plain text, with no title."""
    lines = _Printer(Console(force_terminal=False), full=False).lines(0, RecordedRun(run, ""))
    return "\n".join(line.plain for line in list(lines)[1:])


class _Printer:
    def __init__(self, console: Console, full: bool) -> None:
        self._console = console
        self._full = full
        self.shortened = False

    def lines(self, position: int, recorded: RecordedRun) -> Iterator[Text]:
        run, outcome = recorded.run, recorded.outcome
        title = f"Run {position}" if recorded.case_id is None else f"Case {recorded.case_id}"
        yield Text.assemble(
            (for_terminal(title), "bold"), (f"  {for_terminal(recorded.place)}", "dim")
        )
        for number, turn in enumerate(run.turns or (run,), 1):
            if run.turns:
                yield Text(f"Turn {number}", "underline")
            yield from self._turn(turn)
        if run.turns:
            yield Text("Outcome", "underline")
        yield from self._ending(run)
        yield from self._models(run)
        yield from self._spans(recorded)
        if outcome:
            yield self._row("status", outcome.status, _STATUS_STYLES[outcome.status])
            if outcome.error and outcome.error != run.error:
                yield self._row("error", self._message(outcome.error), "yellow")
            for name, score in outcome.scores.items():
                yield self._score(name, score)

    def _turn(self, turn: Run) -> Iterator[Text]:
        if turn.query is not None:
            yield self._row("user", self._message(turn.query), "cyan")
        log = deque(turn.events or ())
        for step, group in groupby(turn.tool_calls or (), key=lambda call: call.step):
            yield from self._events_before(step, log)
            calls = list(group)
            together = step is not None and len(calls) > 1
            if together:
                yield self._row("parallel", f"{len(calls)} calls made together", "dim")
            for call in calls:
                yield from self._call(call, "| " if together else "")
        yield from self._events_before(math.inf, log)
        for context in turn.contexts or ():
            yield self._context(context)
        if turn.answer is not None:
            yield self._row("answer", self._message(turn.answer) or "(empty)")
        if turn.citations:
            yield self._row("citations", self._value(", ".join(turn.citations)))

    def _events_before(self, step: float | None, log: deque[Event]) -> Iterator[Text]:
        """Take from the log what led up to a step's calls. Routine events need --full."""
        while log and step is not None and (log[0].step or 0) <= step:
            event = log.popleft()
            if self._full or not event.is_routine:
                name = "" if event.kind == TRANSITION else f"{event.kind} "
                line = f"{name}{event.subject or ''}".strip() + f": {self._value(event.reason)}"
                label = "event" if event.step is None else f"step {event.step}"
                yield self._row(label, line, "dim" if event.is_routine else "yellow")
            if event.step == step and event.subject == "EXECUTE_TOOLS":
                return

    def _call(self, call: ToolCall, mark: str) -> Iterator[Text]:
        arguments = call.raw_args or "arguments not recorded"
        if call.args is not None:
            arguments = ", ".join(f"{name}={json_text(value)}" for name, value in call.args.items())
        agent = f"{call.agent}: " if call.agent else ""
        line = f"{agent}{call.name}({self._value(arguments)})"
        if call.status == "executed":
            yield self._row(f"{mark}call", line, "magenta")
        else:
            yield self._row(f"{mark}{call.status}", line, "yellow")
        if call.error is not None:
            yield self._row(f"{mark}  error", self._value(call.error), "red")
        elif call.result is not None:
            yield self._row(f"{mark}  result", self._value(call.result) or "(empty)", "dim")

    def _context(self, context: Context) -> Text:
        score = None if context.score is None else f"score {context.score:g}"
        source = ", ".join(filter(None, (context.id or context.document, score)))
        text = "(text not recorded)" if context.text is None else self._value(context.text)
        return self._row("context", f"[{source}] {text}" if source else text, "dim")

    def _ending(self, run: Run) -> Iterator[Text]:
        if run.error is not None:
            yield self._row("error", self._message(run.error), "yellow")
            return
        if run.answer is None:
            yield self._row("answer", "(not recorded)", "dim")
        if run.state is not None:
            yield self._row("state", self._value(run.state))
        facts = [
            run.termination,
            run.declined and "declined",
            run.reward is not None and f"reward {run.reward:g}",
            run.tool_calls is not None and counted(len(run.tool_calls), "tool call"),
            _usage(run.model_calls or ()),
            run.cost is not None and f"${run.cost:.4f}",
            run.latency is not None and f"{run.latency:.2f} s",
        ]
        if known := [fact for fact in facts if isinstance(fact, str)]:
            yield self._row("ending", ", ".join(known))

    def _models(self, run: Run) -> Iterator[Text]:
        if names := model_names(run.model_calls):
            yield self._row("model", self._value(", ".join(map(model_label, names))))
        if names := model_names(run.user_calls):
            facts = [*map(model_label, names), _usage(run.user_calls or ())]
            yield self._row("user model", self._value(", ".join(filter(None, facts))), "dim")
        if run.metadata.get("conversation_ended") == "max_turns":
            yield self._row("cut short", "max_turns was reached before the user was done", "yellow")

    def _spans(self, recorded: RecordedRun) -> Iterator[Text]:
        if not recorded.traces:
            return
        from goldgate.report.spans import span_lines

        if session := recorded.run.metadata.get("session_id"):
            yield self._row("session", self._value(session), "dim")
        for trace in recorded.traces:
            yield self._row("trace", self._value(trace.id), "dim")
            for line, style in span_lines(trace.tree, full=self._full):
                yield Text(" " * (_LABEL_WIDTH + 2) + for_terminal(line), style)

    def _score(self, name: str, score: Score) -> Text:
        line = name if score.value is None else f"{name} {score.value:g}"
        line += f" {score.unit}" if score.unit else ""
        line += f" [{score.failure}]" if score.failure else ""
        line += "" if score.decides else " (metric only)"
        line += f": {self._message(score.reason)}" if score.reason else ""
        return self._row(f"  {score.status}", line, _STATUS_STYLES[score.status])

    def _row(self, label: str, text: str, style: str = "") -> Text:
        """Every line of the text is indented past the labels, so none can pose as a step."""
        indent = " " * (_LABEL_WIDTH + 2)
        parts = [Text(for_terminal(line), style) for line in text.replace("\r\n", "\n").split("\n")]
        if self._console.is_terminal:
            width = max(self._console.width - len(indent), 20)
            parts = [line for part in parts for line in part.wrap(self._console, width)]
        return Text.assemble(
            (f"  {label:<{_LABEL_WIDTH}}", "bold"), Text(f"\n{indent}").join(parts)
        )

    def _message(self, text: str) -> str:
        return self._shorten(text.strip(), _LONGEST_MESSAGE)

    def _value(self, value: Any) -> str:
        text = value if isinstance(value, str) else json_text(value)
        return text if self._full else self._shorten(" ".join(text.split()), _LONGEST_VALUE)

    def _shorten(self, text: str, limit: int) -> str:
        if self._full or len(text) <= limit:
            return text
        self.shortened = True
        return f"{text[:limit]}... (+{counted(len(text) - limit, 'character')})"


def _usage(calls: Sequence[ModelCall]) -> str | None:
    if not calls:
        return None
    text = counted(len(calls), "model call")
    if any(call.input_tokens is None or call.output_tokens is None for call in calls):
        return text
    read = sum(call.input_tokens or 0 for call in calls)
    written = sum(call.output_tokens or 0 for call in calls)
    return f"{text}, {read:,} tokens in and {written:,} out"
