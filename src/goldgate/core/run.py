"""A Run: what happened once, whatever produced it.

Throughout, None means unknown. An empty list means that there is known to be nothing.
"""

import copy
from collections.abc import Iterable, Sequence
from dataclasses import field
from typing import Any, Literal, TypeVar

from pydantic import ConfigDict
from pydantic.dataclasses import dataclass

COMPLETED = "COMPLETED"
AWAITING_APPROVAL = "AWAITING_APPROVAL"
"""The ending of a run whose agent stopped to ask a person, which is no fault."""
STAND_IN = "stand-in:"
"""Starts the name of a script or planner that plays a model, so no report can mistake it."""
TRANSITION = "transition"
USAGE_IS_TOTAL = "usage_is_total"
"""Set in the metadata of a run whose `model_calls` are sums, not single calls."""
SPANS_UNUSED = "spans_unused"
"""In the metadata of a run whose tool calls are unknown: why its spans did not tell them."""
TRAFFIC_UNUSED = "traffic_unused"
"""Likewise, why its model traffic did not tell them."""
COST_UNKNOWN = "cost_unknown"
"""In the metadata of a run whose tokens are known: why they could not be priced."""
TEXT_KEYS = ("text", "content", "page_content", "snippet", "passage", "chunk", "body")
"""Where a retriever's own objects hold the text of a chunk."""

CallStatus = Literal["executed", "invalid", "blocked", "pending"]
"""A pending call awaits a person's approval."""

_STRICT = ConfigDict(extra="forbid", coerce_numbers_to_str=True, defer_build=True)
_Item = TypeVar("_Item")
_Stepped = TypeVar("_Stepped", "ToolCall", "Event")


@dataclass(slots=True, config=_STRICT)
class ToolCall:
    """One requested tool call. An executed call that the tool refused has an `error`."""

    name: str
    args: dict[str, Any] | None = None
    result: Any = None
    error: str | None = None
    id: str | None = None
    step: int | None = None
    """Calls that share a step were made together, and have no order."""
    status: CallStatus = "executed"
    raw_args: str | None = None
    """The model's own text, when it was not a JSON object."""
    agent: str | None = None
    """The sub-agent that made the call."""


@dataclass(slots=True, config=_STRICT)
class Context:
    """One retrieved chunk."""

    text: str | None = None
    id: str | None = None
    document: str | None = None
    score: float | None = None


@dataclass(slots=True, config=_STRICT)
class ModelCall:
    """One call of a model. `input_tokens` includes the cached ones."""

    model: str | None = None
    input_tokens: int | None = None
    output_tokens: int | None = None
    cache_read_tokens: int | None = None
    cache_write_tokens: int | None = None
    cost: float | None = None
    """In US dollars."""
    stop_reason: str | None = None


@dataclass(slots=True, kw_only=True, config=_STRICT)
class Event:
    """Something that an agent's loop did: a transition, a compaction, a guard's decision."""

    kind: str
    step: int | None = None
    """The step that it belongs to, counted as the tool calls' are."""
    subject: str | None = None
    """The state that was entered, or the tool concerned."""
    reason: str = ""

    @property
    def is_routine(self) -> bool:
        return self.kind in (TRANSITION, "allow") and self.subject != "FAILED"


@dataclass(slots=True, kw_only=True, config=_STRICT)
class Run:
    """What happened once. In a conversation the fields span all turns; see `from_turns`."""

    query: str | None = None
    answer: str | None = None
    interim_texts: list[str] | None = None
    """What else the assistant said, as beside a tool call. Only prohibitions read it."""
    declined: bool | None = None
    termination: str | None = None
    state: Any = None
    tool_calls: list[ToolCall] | None = None
    contexts: list[Context] | None = None
    citations: list[str] | None = None
    model_calls: list[ModelCall] | None = None
    user_calls: list[ModelCall] | None = None
    """The simulated user's model calls, which are no part of the agent's figures."""
    events: list[Event] | None = None
    """The log of the agent's loop, in order."""
    turns: "tuple[Run, ...]" = ()
    """One Run for each message of the user; empty when there was only one."""
    latency: float | None = None
    """Seconds spent in the target."""
    error: str | None = None
    """Why the run could not be obtained. Such a run is never scored."""
    reward: float | None = None
    """An outcome from 0 to 1 recorded by the environment that the run was made in."""
    metadata: dict[str, Any] = field(default_factory=dict)

    @classmethod
    def from_turns(cls, turns: Sequence["Run"]) -> "Run":
        """Join a conversation: the first query, the last answer and ending, and all the rest."""
        if len(turns) == 1:
            return turns[0]
        shifts = _step_shifts(turns)
        # A forbidden call could hide in a reply that does not report its calls.
        replied = (turn for turn in turns if turn.answer is not None or turn.model_calls)
        silent = any(turn.tool_calls is None for turn in replied)
        calls = None if silent else _in_sequence([turn.tool_calls for turn in turns], shifts)
        return cls(
            query=turns[0].query,
            answer=_last_known(turn.answer for turn in turns),
            interim_texts=_joined([turn.interim_texts for turn in turns]),
            declined=turns[-1].declined,
            termination=turns[-1].termination,
            state=_last_known(turn.state for turn in turns),
            tool_calls=calls,
            contexts=_joined([turn.contexts for turn in turns]),
            citations=_joined([turn.citations for turn in turns]),
            model_calls=_joined([turn.model_calls for turn in turns]),
            events=_in_sequence([turn.events for turn in turns], shifts),
            turns=tuple(turns),
            latency=_total(turn.latency for turn in turns),
            error=_last_known(turn.error for turn in turns),
        )

    @property
    def cost(self) -> float | None:
        """Dollars spent on the model, or None unless every call's cost is known."""
        return _total(call.cost for call in self.model_calls) if self.model_calls else None


def model_names(calls: Iterable[ModelCall] | None) -> tuple[str, ...]:
    """The models that served these calls, in order of first use."""
    return tuple(dict.fromkeys(call.model for call in calls if call.model)) if calls else ()


def _last_known(values: Iterable[_Item | None]) -> _Item | None:
    known = [value for value in values if value is not None]
    return known[-1] if known else None


def _total(values: Iterable[float | None]) -> float | None:
    total = 0.0
    for value in values:
        if value is None:
            return None
        total += value
    return total


def _joined(parts: Sequence[list[_Item] | None]) -> list[_Item] | None:
    """A target that reports a key on some turns is taken to have had none on the others."""
    if all(part is None for part in parts):
        return None
    return [item for part in parts for item in part or ()]


def _step_shifts(turns: Sequence[Run]) -> list[int]:
    """Targets count steps afresh in each turn, which would make calls of two turns parallel."""
    shifts = []
    last_step = 0
    for turn in turns:
        steps = [call.step for call in turn.tool_calls or () if call.step is not None]
        steps += [event.step for event in turn.events or () if event.step is not None]
        shift = max(0, last_step + 1 - min(steps, default=last_step + 1))
        last_step = max(steps, default=last_step) + shift
        shifts.append(shift)
    return shifts


def _in_sequence(parts: list[list[_Stepped] | None], shifts: list[int]) -> list[_Stepped] | None:
    pairs = zip(parts, shifts, strict=True)
    return _joined([part and [_shifted(item, shift) for item in part] for part, shift in pairs])


def _shifted(item: _Stepped, shift: int) -> _Stepped:
    if item.step is None or not shift:
        return item
    moved = copy.copy(item)
    moved.step = item.step + shift
    return moved
