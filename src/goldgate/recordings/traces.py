"""Spans in any order, and from any number of files, gathered into traces and sessions."""

from array import array
from collections import deque
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, field
from datetime import UTC, datetime
from functools import lru_cache
from pathlib import Path
from typing import Any, NamedTuple

from goldgate._util.disk_buffer import DiskBuffer
from goldgate._util.json_values import as_text
from goldgate._util.phrasing import pluralize
from goldgate.core.errors import Fault, InputError, did_you_mean
from goldgate.core.run import Run
from goldgate.recordings.protocol import RecordingFormat
from goldgate.recordings.recorded_run import RecordedRun, SourceTrace, TraceFilter
from goldgate.tracing.read.conventions import CASE_ID, SESSIONS, is_run_span, span_kind
from goldgate.tracing.read.fields import NANOSECONDS, first_value, timestamp_ns
from goldgate.tracing.read.files import spans_of_file
from goldgate.tracing.read.model_calls import is_same_model_call
from goldgate.tracing.read.runs import run_from_tree, split_turns
from goldgate.tracing.read.tree import SpanNode, span_tree
from goldgate.tracing.span import Span, SpanEvent
from goldgate.transcripts.fields import as_id

MOST_SPANS = 100_000
MOST_TURNS = 1000
NO_GROUP = "(none)"

_NAMES_KEPT = 200
_MOST_AT_ONCE = 256
_CONVENTIONS = "Instrument the agent under the GenAI conventions, OpenInference or OpenLLMetry."


@dataclass(slots=True, eq=False)
class _Trace:
    """All that stays in memory while the spans wait in the buffer."""

    id: str
    file: Path
    tickets: "array[int]" = field(default_factory=lambda: array("q"))
    start: int = 0
    end: int = 0
    is_run: bool = False
    session: tuple[int, str] | None = None
    """That of the earliest span, after its time: a sub-agent may have a session of its own."""


class _Turn(NamedTuple):
    run: Run
    traced: SourceTrace
    file: Path


class TraceAssembler:
    """Takes every span first, since any file may hold a part of any trace."""

    def __init__(self, choice: TraceFilter, warnings: list[str]) -> None:
        self._choice = choice
        self._warnings = warnings
        self._shelf = DiskBuffer()
        self._traces: dict[str, _Trace] = {}
        self._files: list[Path] = []
        self._gapped: list[str] = []
        self._names: dict[str, None] = {}
        """Some of the attributes seen, to name in a fault."""

    def close(self) -> None:
        self._shelf.close()

    def add(self, spans: Iterable[Span], file: Path) -> None:
        self._files.append(file)
        for span in spans:
            trace = self._traces.get(span.trace_id)
            if trace is None:
                trace = self._traces[span.trace_id] = _Trace(span.trace_id, file)
            trace.tickets.append(self._shelf.put(_packed(span)))
            if len(trace.tickets) > MOST_SPANS:
                problem = f"trace {trace.id} has over {MOST_SPANS:,} spans"
                raise InputError(Fault(problem, "Start a trace for each request.", file))
            start = span.start or (span.events[0].time if span.events else 0)
            trace.start = min(trace.start or start, start or trace.start)
            trace.end = max(trace.end, span.end)
            trace.is_run = trace.is_run or is_run_span(span)
            if session := as_id(first_value(span.attributes, *SESSIONS)):
                trace.session = min(trace.session or (start, session), (start, session))
            if len(self._names) < _NAMES_KEPT:
                self._names |= dict.fromkeys((*span.attributes, *span.resource))

    def runs(self) -> Iterator[RecordedRun]:
        """In order of time. The traces of one session are the turns of one run."""
        chosen = self._chosen(self._sessions())
        count, is_grouped = 0, False
        while chosen:
            for recorded in self._recorded(chosen.pop()):
                count += 1
                is_grouped |= recorded.traces[0].group != NO_GROUP
                yield recorded
        if not count:
            raise self._not_understood()
        if self._gapped:
            self._warnings.append(
                f"the span around a call is missing in {pluralize(len(self._gapped), 'trace')}, "
                f"so other calls may be missing too; the first is {self._gapped[0]}"
            )
        if not is_grouped and (name := self._choice.group_by):
            hint = did_you_mean(name, self._names)
            raise InputError(Fault(f"no span or resource has the attribute '{name}'", hint))

    def _sessions(self) -> list[list[_Trace]]:
        traces = sorted(
            (trace for trace in self._traces.values() if trace.is_run),
            key=lambda trace: (trace.start, trace.id),
        )
        if not traces:
            raise self._not_understood()
        if others := len(self._traces) - len(traces):
            self._warnings.append(
                f"{others:,} of {len(self._traces):,} traces were left out, "
                "as they show no agent, model, tool or retrieval"
            )
        self._traces.clear()
        sessions: list[list[_Trace]] = []
        by_id: dict[str, list[_Trace]] = {}
        for trace in self._without_echoes(traces):
            earlier = by_id.get(trace.session[1]) if trace.session else None
            if earlier and len(earlier) < MOST_TURNS:
                earlier.append(trace)
                continue
            sessions.append([trace])
            if trace.session:
                by_id[trace.session[1]] = sessions[-1]
        return sessions

    def _without_echoes(self, traces: list[_Trace]) -> Iterator[_Trace]:
        """An SDK's instrumentor, unaware of the framework's, starts a trace for each model call."""
        running: deque[_Trace] = deque(maxlen=_MOST_AT_ONCE)
        model_spans = lru_cache(_MOST_AT_ONCE)(self._model_spans)
        for trace in traces:
            if len(trace.tickets) > 1:
                running.append(trace)
            elif (around := [each for each in running if each.end >= trace.end]) and any(
                is_same_model_call(outer, inner)
                for inner in self._model_spans(trace)
                for each in around
                for outer in model_spans(each)
            ):
                continue
            yield trace

    def _model_spans(self, trace: _Trace) -> list[Span]:
        spans = (_unpacked(trace.id, self._shelf.get(each)) for each in trace.tickets)
        return [span for span in spans if span_kind(span) == "model"]

    def _chosen(self, sessions: list[list[_Trace]]) -> list[list[_Trace]]:
        """Newest first. A session is kept or dropped whole, so that no turn loses its history."""
        choice, total = self._choice, len(sessions)
        if choice.since:
            newest, since = max(each[-1].start for each in sessions), timestamp_ns(choice.since)
            sessions = [each for each in sessions if each[-1].start >= since]
            if not sessions:
                problem = f"no trace began since {choice.since:%Y-%m-%d %H:%M %Z}"
                hint = f"The newest is of {_date(newest)}." if newest else "They have no times."
                raise InputError(Fault(problem, hint, self._files[0]))
        if choice.count or choice.share:
            drawn = choice.sampled([each[0].id for each in sessions])
            sessions = [each for each in sessions if each[0].id in drawn]
        if len(sessions) < total:
            self._warnings.append(f"{len(sessions):,} of {total:,} recorded runs were chosen")
        return sessions[::-1]

    def _recorded(self, session: Sequence[_Trace]) -> Iterator[RecordedRun]:
        """One run, unless the session's turns name several cases."""
        turns: list[_Turn] = []
        case_id = None
        for turn in self._turns(session):
            named = as_id(_outermost(turn.traced.tree, CASE_ID))
            if turns and named not in (None, case_id):
                yield _conversation(turns, case_id, session[0])
                turns = []
            turns.append(turn)
            case_id = named or case_id
        if turns:
            yield _conversation(turns, case_id, session[0])

    def _turns(self, session: Sequence[_Trace]) -> Iterator[_Turn]:
        for trace in session:
            whole = span_tree(_unpacked(trace.id, self._shelf.get(each)) for each in trace.tickets)
            if any(node.is_orphan and node.kind in ("model", "tool") for node in whole):
                self._gapped.append(trace.id)
            for tree in split_turns(whole):
                try:
                    run = run_from_tree(tree)
                except ValueError as error:
                    fault = Fault(str(error), "Fix or remove it.", trace.file, f"trace {trace.id}")
                    raise InputError(fault) from None
                if not _is_empty(run):
                    run.metadata["trace_id"] = trace.id
                    yield _Turn(run, self._traced(trace, tree), trace.file)

    def _traced(self, trace: _Trace, tree: Sequence[SpanNode]) -> SourceTrace:
        traced = SourceTrace(trace.id, tree, is_rerun=_outermost(tree, "goldgate.phase") == "rerun")
        traced.has_failed = _outermost(tree, "goldgate.status") == "fail"
        if name := self._choice.group_by:
            value = _outermost(tree, name)
            traced.group = NO_GROUP if value in (None, "") else as_text(value)
        return traced

    def _not_understood(self) -> InputError:
        problem = "no span here is understood as an agent, a model, a tool or a retrieval"
        if self._names:
            problem += f"; their attributes include {', '.join(self._names):.300}"
        return InputError(Fault(problem, _CONVENTIONS, self._files[0]))


def _conversation(turns: Sequence[_Turn], case_id: str | None, opening: _Trace) -> RecordedRun:
    first, run = turns[0], Run.from_turns([turn.run for turn in turns])
    if run.turns:
        run.metadata = {key: value for turn in run.turns for key, value in turn.metadata.items()}
        run.metadata["trace_id"] = first.traced.id
    if opening.session:
        run.metadata["session_id"] = opening.session[1]
    place = f"{first.file}, trace {first.traced.id}"
    return RecordedRun(run, place, case_id, traces=tuple(turn.traced for turn in turns))


def _is_empty(run: Run) -> bool:
    known = (run.query, run.answer, run.tool_calls, run.model_calls, run.contexts, run.error)
    return run.termination is None and all(each is None for each in known)


def _outermost(tree: Sequence[SpanNode], name: str) -> object:
    for node in tree:
        if (value := node.span.attributes.get(name)) is not None:
            return value
    return next((node.span.resource[name] for node in tree if name in node.span.resource), None)


def _date(nanoseconds: int) -> str:
    return f"{datetime.fromtimestamp(nanoseconds // NANOSECONDS, UTC):%Y-%m-%d %H:%M} UTC"


def _packed(span: Span) -> tuple[object, ...]:
    """Plain tuples are shelved several times faster than objects."""
    events = [(event.name, event.attributes, event.time) for event in span.events]
    return (
        *(span.span_id, span.parent_id, span.name, span.start, span.end, span.attributes, events),
        *(span.status, span.status_message, span.resource, span.scope),
    )


def _unpacked(trace_id: str, fields: tuple[Any, ...]) -> Span:
    span = Span(trace_id, *fields)
    span.events = [SpanEvent(*event) for event in fields[6]]
    return span


TRACES = RecordingFormat(
    lambda file: spans_of_file(file.path),
    suffixes=(".json", ".jsonl", ".ndjson", ".gz", ".pb", ".binpb"),
    gives_spans=True,
)
